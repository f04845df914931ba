"""Results and errors in text mode."""

from __future__ import annotations

from ..base.errors import CliError
from ..base.json_data import ALWAYS_VALID, as_json_types
from ..base.media import MediaResult
from ..base.text import as_text, one_line
from ..declare.commands import Command
from ..parse.arguments import Arguments
from ..run.layout import Layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..base.shims import JsonObject, Values


def result_text(command: Command, result: object, values: Values, layout: Layout) -> str | None:
    """Format a result as text, with the command's `render` function if it has one."""
    data = as_json_types(result, allow_nan=True)  # also with `render`, which may hide a wrong type
    if render := command.options.get("render"):
        value = result.value if isinstance(result, MediaResult) else result
        rendered = render(value, **{name: values[name] for name in command.render_names})
        if isinstance(rendered, bytes):
            raise TypeError("`render` must return text, not bytes")
        return None if rendered is None else str(rendered)
    return default_text(data, layout)


def default_text(data: object, layout: Layout) -> str:
    return "\n".join(text_lines(data, layout, 0))


def details_text(
    arguments: Arguments | None, error: CliError, redacted: object, layout: Layout
) -> str:
    """Format an error's details as text. If they are a valid result, `render` formats them."""
    if arguments and "render" in arguments.command.options and redacted is not None:
        try:
            if shape := arguments.command.stream_item or arguments.command.output:
                shape.check(error.details)
            if as_json_types(error.details) == redacted:  # else it could show part of a secret
                return result_text(arguments.command, error.details, arguments.bound, layout) or ""
        except Exception:
            pass  # the details are not a result, or `render` failed
    return default_text(redacted, layout)


def text_lines(value: Any, layout: Layout, indent: int) -> list[str]:
    """Format JSON data as lines of text.

    An object becomes `key: value` lines, and a list of flat objects becomes a table.
    """
    if type(value) is dict:
        return object_lines(value, layout, indent)
    if type(value) is list:
        return table_lines(value, layout, indent) or list_lines(value, layout, indent)
    return [] if value is None else layout.data(as_text(value)).split("\n")


def is_container(value: object) -> bool:
    return type(value) in (dict, list)


def object_lines(entries: JsonObject, layout: Layout, indent: int) -> list[str]:
    """Format an object as `key: value` lines, with nested values indented below their key."""
    lines = []
    for name, item in entries.items():
        key = layout.data(name)
        value_lines = [str(item)] if item in ([], {}) else text_lines(item, layout, indent + 2)
        if len(value_lines) > 1 or (item and is_container(item)):
            lines.append(f"{key}:")
            lines += [f"  {line}" if line else "" for line in value_lines]
        else:
            lines.append(
                f"{key}: {value_lines[0]}" if value_lines and value_lines[0] else f"{key}:"
            )
    return lines


def list_lines(items: list[object], layout: Layout, indent: int) -> list[str]:
    """Format a list item by item, with blank lines between them if any is a list or object."""
    needs_gaps = any(map(is_container, items))
    lines: list[str] = []
    for item in items:
        if needs_gaps and lines:
            lines.append("")
        lines += text_lines(item, layout, indent) or [""]
    return lines


def table_lines(rows: list[Any], layout: Layout, indent: int) -> list[str]:
    """Format a list of flat objects as a table. Return no lines if a table does not suit it."""
    keys: JsonObject = {}
    for row in rows:
        if type(row) is not dict:
            return []
        keys.update(row)
    if len(keys) * len(rows) > 4 * sum(map(len, rows)):  # it would be mostly blanks
        return []
    columns = []
    for key in keys:
        column = [key, *[row.get(key) for row in rows]]
        if not all(is_flat(value) for value in column if type(value) not in ALWAYS_VALID):
            return []
        columns.append(list(map(cell_text, column)))
    return layout.table(columns, indent) if columns else []


def is_flat(value: object) -> bool:
    """Whether a value fits in one cell of a table: a single value, or a list of single values."""
    if type(value) is list:
        return not any(map(is_container, value))
    return type(value) is not dict


def cell_text(value: object) -> str:
    if type(value) in (int, float):
        return str(value)
    if type(value) is list:
        return ", ".join(map(cell_text, value))
    return "" if value is None else one_line(as_text(value))
