"""The rows of a list, a stream or a page, as a table or as CSV."""

from __future__ import annotations

from .. import core
from ..core import CliError, FieldSelection, TextOutput, as_json_types, process_result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from typing import Any

    from ..core import JsonObject

FORMULA_SIGNS = "=+-@\t\r＝＋－＠"
NUMBER = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
WRAPPER_KEYS = {"ok", "success", "count", "total", "total_count", "totalCount"}
MAX_PREVIEW_CELL = 120  # characters


def rows_of(result: object) -> list[Any]:
    """Return the items of a list or a page. Any other value is one row, and null is none."""
    value = core.as_json_type(result)
    items = value["items"] if core.is_page(value) else [] if value is None else value
    items = items if type(items) is list else [items]
    return items if set(map(type, items)) <= {dict} else list(map(core.as_json_type, items))


def unwrapped(result: object, names: Sequence[str]) -> object:
    """Return the list in a reply such as `{"total": 2, "data": [...]}`, unless `names` say no."""
    if type(result) is not dict or any(name.partition(".")[0] in result for name in names):
        return result
    others = [value for key, value in result.items() if key not in WRAPPER_KEYS]
    is_wrapper = len(others) == 1 < len(result) and type(others[0]) is list
    return others[0] if is_wrapper else result


def chosen_columns(rows: list[Any], declared: Sequence[str]) -> list[str]:
    first = rows[0] if rows and type(rows[0]) is dict else {}
    if any(name.partition(".")[0] in first for name in declared):
        return list(declared)  # the usual case, which needs no import
    from .columns import SAMPLE_SIZE, columns_for

    return columns_for(as_json_types(rows[:SAMPLE_SIZE], allow_nan=True), declared)


def column_values(rows: list[Any], name: str) -> list[Any]:
    if "." in name or not set(map(type, rows)) <= {dict}:
        return [core.value_in(row, name) for row in rows]
    return [row.get(name) for row in rows]


def cell(value: object) -> str:
    """Return a value as the text of one cell. A plain list has commas between its items."""
    if type(value) is str:
        return value
    data = as_json_types(value, allow_nan=True)
    if not core.is_flat(data):
        return core.nested_text(data)
    if type(data) is not list:
        return "" if data is None else core.as_text(data)
    texts = list(map(core.as_text, data))
    is_ambiguous = None in data or any("," in text or not text for text in texts)
    return core.dump_json(data) if is_ambiguous else ", ".join(texts)


class RowOutput(TextOutput):
    """Output for `--columns`, `--csv`, a command with `columns`, and a page."""

    def __init__(self, arguments: Any, ctx: core.CallContext) -> None:
        super().__init__(arguments, ctx)
        self.is_csv = "--csv" in arguments.built_in
        self.declared: Sequence[str] = self.command.options.get("columns", ())
        self.schema = core.rows_schema(self.command.output_schema())
        self.selection: FieldSelection | None = None
        if (text := arguments.built_in.get("--columns")) is not None:
            self.selection = FieldSelection(text, self.schema, flag="--columns")
        self.header: list[str] | None = None  # of a stream

    def columns(self, rows: list[Any], result: object = None) -> list[str]:
        """Return the names of the columns. Rows that are no objects have none."""
        if selection := self.selection:
            for row in rows:
                if not selection.unconfirmed:
                    break
                selection.pick_item(row)
            if not self.command.stream_item:
                is_repeatable = self.command.options.get("read_only")
                try:
                    selection.require_seen(None if is_repeatable else result)
                except CliError as error:
                    error.details_on_stderr = True  # stdout may be going to a CSV file
                    raise
            return selection.names
        if self.declared or not self.is_csv:
            return chosen_columns(rows, self.declared)
        keys: JsonObject = dict(core.declared_keys(self.schema) or {})
        for row in () if keys else rows:
            keys.update(row if type(row) is dict else ())
        return list(keys)

    def emit(self, item: object) -> None:
        rows = [core.as_json_type(item)]
        names, is_first = self.columns(rows), self.header is None
        header = self.header = names if self.header is None else self.header
        if self.is_csv and not (self.selection or self.declared) and set(names) - set(header):
            new = ", ".join(name for name in names if name not in header)
            message = f"A row has a key that the CSV's header lacks: {new}."
            raise CliError(message, code="unknown_field", hint="Name every column with --columns.")
        if self.is_csv:
            return self.write(self.csv_text(header, rows, with_header=is_first))
        cells = [cell(core.value_in(rows[0], name)) for name in header] or [cell(rows[0])]
        lines = [header, cells] if is_first and header else [cells]
        self.write("".join("\t".join(map(core.one_line, line)) + "\n" for line in lines))

    def finish(self, result: object) -> Iterable[str]:
        if self.command.stream_item:
            if self.selection:
                self.selection.require_seen()
            return []
        if isinstance(result, (core.PrintedText, core.MediaResult)) or self.ctx.has_exited:
            return super().finish(result)
        is_asked_for = self.is_csv or self.selection
        if is_asked_for and not core.declared_keys(self.schema):
            result = unwrapped(result, self.selection.names if self.selection else self.declared)
        rows = process_result(rows_of, result)
        if not (is_asked_for or core.is_page(result) or isinstance(result, (list, tuple))):
            return super().finish(result)
        names = self.columns(rows, result)
        formatter = self.csv_text if self.is_csv else self.table_text
        text = process_result(lambda _: formatter(names, rows), result)
        return self.with_footer(text, self.footer(names, rows, result))

    def with_footer(self, text: str, footer: str) -> Iterator[str]:
        yield text
        if footer:
            self.ctx.log(footer)

    def footer(self, names: list[str], rows: list[Any], result: object) -> str:
        """Say how many rows came, and how to get the rest of them and of their fields."""
        keys = rows[0] if rows and type(rows[0]) is dict else ()
        has_more_fields = not self.selection and not set(keys) <= set(names)
        how = "Use --columns A,B.C to choose fields, or --json for all." if has_more_fields else ""
        more = self.arguments.next_page_hint(result)
        if self.is_csv and not (how or more):
            return ""
        return core.join_nonempty(" ", f"{len(rows)} row{'s' * (len(rows) != 1)}.", more, how)

    def table_text(self, names: list[str], rows: list[Any]) -> str:
        if not (names and rows):
            return "".join(core.one_line(cell(row)) + "\n" for row in rows)
        columns = [
            [core.one_line(text) for text in (name, *map(cell, column_values(rows, name)))]
            for name in names
        ]
        lines = self.ctx.layout.row_table(columns, may_drop=not self.selection)
        return "\n".join(lines) + "\n"

    def csv_text(self, names: list[str], rows: list[Any], *, with_header: bool = True) -> str:
        import _csv  # `csv` itself imports `re`
        import io

        text = io.StringIO()
        writer = _csv.writer(text)
        if names:
            writer.writerows([csv_cells(names)] if with_header else [])
            writer.writerows(zip(*(csv_cells(column_values(rows, n)) for n in names), strict=True))
        else:
            has_header = with_header and rows and type(rows[0]) is not list
            writer.writerows([["value"]] if has_header else [])
            writer.writerows(csv_cells(row if type(row) is list else [row]) for row in rows)
        if self.ctx.layout.at_terminal:
            return core.escape_controls(text.getvalue().replace("\r\n", "\n"))
        return text.getvalue()


def csv_cells(values: list[Any]) -> list[Any]:
    """Prepare values for the CSV writer. No text may run as a formula in a spreadsheet."""
    kinds = set(map(type, values))
    if kinds <= {int, float, type(None)}:
        return values
    if kinds <= {bool, type(None)}:
        return list(map({True: "true", False: "false"}.get, values))
    texts = values if kinds == {str} else list(map(cell, values))
    if {text[:1] for text in texts}.isdisjoint(f"{FORMULA_SIGNS} \n"):
        return texts
    import re

    def is_formula(text: str) -> bool:
        start = text.lstrip(" \n")[:1]
        return bool(start) and start in FORMULA_SIGNS and not re.fullmatch(NUMBER, text)

    return [f"'{text}" if is_formula(text) else text for text in texts]


def preview(result: object, declared: Sequence[str], max_bytes: int) -> JsonObject | None:
    """Summarise rows that are too large for an MCP reply. Return None if they have no columns."""
    is_page = core.is_page(result)
    rows = rows_of(result) if is_page or isinstance(result, (list, tuple)) else []
    names = chosen_columns(rows, declared)
    if not (names and rows):
        return None
    shown = []
    for row in rows:
        values = [as_json_types(core.value_in(row, name)) for name in names]
        values = [v if len(cell(v)) <= MAX_PREVIEW_CELL else cut(cell(v)) for v in values]
        max_bytes -= len(core.dump_json(values).encode(errors="replace")) + 1
        if max_bytes < 0:
            break
        shown.append(values)
    summary: JsonObject = {"count": len(rows), "columns": names, "rows": shown}
    if isinstance(result, dict):
        summary["next"] = result["next"]
        summary |= {"meta": {"incomplete": True}} if core.is_incomplete(result) else {}
    keys = rows[0] if type(rows[0]) is dict else ()
    return summary | {"otherKeys": [key for key in keys if key not in names][:100]}


def cut(text: str) -> str:
    return text[: MAX_PREVIEW_CELL - 1] + "…"
