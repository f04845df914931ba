"""Reading and patching `COMMANDS = [...]`. A patch changes only its own routes."""

import ast
import codecs
import itertools
import re
from collections.abc import Sequence

from mkcmd_agent.project.merge_markers import reject_merge_markers
from mkcmd_agent.runtime.core import CliError


class UnrecognisedRegistry(CliError):
    pass


class Registry:
    def __init__(self, source: bytes, file: str, adding: Sequence[str] = ()) -> None:
        """`adding` is used only in the hint, if the file cannot be patched."""
        self.source, self.file = source, file
        try:
            if source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise ValueError("it is saved as UTF-16, which Python cannot import")
            source.decode()  # `ast` counts columns in UTF-8 bytes
            reject_merge_markers(source)
            self.node = literal_list(ast.parse(source))
        except (SyntaxError, ValueError) as error:
            lines = " ".join(f'"{route}",' for route in adding)
            hint = f"Add this line to the list yourself: {lines}" if adding else ""
            reason = "it is not UTF-8" if isinstance(error, UnicodeError) else str(error)
            hint = "Save it as UTF-8." if "UTF-" in reason else hint
            raise UnrecognisedRegistry(
                f"Cannot read the registry in {file}: {reason}.",
                code="registry_unrecognised",
                hint=hint or 'Make it a plain list, such as COMMANDS = ["hello"].',
            ) from None
        self.routes: list[str] = ast.literal_eval(self.node)
        self.line_starts = [0, *itertools.accumulate(map(len, source.splitlines(keepends=True)))]
        if source.startswith(codecs.BOM_UTF8):
            self.line_starts[0] = len(codecs.BOM_UTF8)

    def start(self, node: ast.expr) -> int:
        return self.line_starts[node.lineno - 1] + node.col_offset

    def end(self, node: ast.expr) -> int:
        return self.line_starts[(node.end_lineno or 0) - 1] + (node.end_col_offset or 0)

    def with_routes(self, routes: Sequence[str]) -> bytes:
        """Return the source with these routes added after the last item, in the same layout."""
        source, close = self.source, self.end(self.node) - 1
        last = self.node.elts[-1] if self.node.elts else None
        mark = "'" if last and source[self.end(last) - 1] == ord("'") else '"'
        items = [f"{mark}{route}{mark}".encode() for route in routes]

        after_last = self.end_of_code(self.end(last) if last else self.start(self.node) + 1, close)
        has_comma = last is None or source[after_last - 1] == ord(",")
        comma, trailing = (b"", b",") if has_comma else (b",", b"")

        closing_line = self.line_starts[(self.node.end_lineno or 0) - 1]
        if closing_line > after_last and not source[closing_line:close].strip():
            newline = b"\r\n" if source[:closing_line].endswith(b"\r\n") else None
            newline = newline or source[closing_line - 1 : closing_line]
            indent = self.indent(last) or source[closing_line:close] + b"    "
            block = indent + (b"," + newline + indent).join(items) + trailing + newline
            middle = source[after_last:closing_line]
            return source[:after_last] + comma + middle + block + source[closing_line:]
        inline = comma + b" " + b", ".join(items) + trailing if last else b", ".join(items)
        return source[:after_last] + inline + source[after_last:]

    def without_routes(self, routes: Sequence[str]) -> bytes:
        """Return the source without these routes, their commas and their empty lines.

        Comments stay.
        """
        source, unwanted = self.source, set(routes)
        kept, position = [], 0
        stops = [*map(self.start, self.node.elts[1:]), self.end(self.node) - 1]
        for item, route, stop in zip(self.node.elts, self.routes, stops, strict=False):
            if route not in unwanted:
                continue
            start, end = self.start(item), self.end(item)
            after = re.sub(rb"(#[^\r\n]*)|, *", rb"\1", source[end:stop])
            if re.search(rb"[()]", re.sub(rb"#[^\r\n]*", b"", after)):
                raise UnrecognisedRegistry(
                    f'Cannot take "{route}" out of {self.file}, since it is inside parentheses.',
                    code="registry_unrecognised",
                    hint="Make each item of COMMANDS a plain string.",
                )
            is_first_on_line = not source[self.line_starts[item.lineno - 1] : start].strip()
            if is_first_on_line and (blank := re.match(rb"[ \t]*(\r\n|\r|\n)([ \t]*)", after)):
                is_last = stop == stops[-1] and blank.end() == len(after)
                kept.append(source[position:start])
                if is_last or after[blank.end() :]:  # what follows has an indent of its own
                    kept = [b"".join(kept).rstrip(b" \t"), after[blank.end(1) :]]
            else:
                kept += [source[position:start], after]
            position = stop
        return b"".join([*kept, source[position:]])

    def end_of_code(self, start: int, stop: int) -> int:
        """Return where the last bracket or comma between two offsets ends, ignoring comments."""
        end = line_start = start
        for line in self.source[start:stop].splitlines(keepends=True):
            if code := line.partition(b"#")[0].rstrip(b" \t\f\r\n\\"):
                end = line_start + len(code)
            line_start += len(line)
        return end

    def indent(self, item: ast.expr | None) -> bytes:
        if item is None:
            return b""
        before = self.source[self.line_starts[item.lineno - 1] : self.start(item)]
        return before[: len(before) - len(before.lstrip())]


def literal_list(module: ast.Module) -> ast.List:
    """Return the list that COMMANDS is set to. Raise ValueError if other code could change it."""
    uses = [node for node in ast.walk(module) if isinstance(node, ast.Name)]
    uses = [node for node in uses if node.id == "COMMANDS"]
    for statement in module.body:
        match statement:
            case (
                ast.Assign(targets=[ast.Name(id="COMMANDS")], value=value)
                | ast.AnnAssign(target=ast.Name(id="COMMANDS"), value=value)
            ):
                if not isinstance(value, ast.List) or not all(map(is_string, value.elts)):
                    raise ValueError("COMMANDS is not a literal list of strings")
                if len(uses) > 1:
                    raise ValueError("other code in the file uses COMMANDS, and may change it")
                return value
    raise ValueError("it does not assign COMMANDS at the top level")


def is_string(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)
