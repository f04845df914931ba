"""Writing a result to stdout: as text, as one JSON envelope, or as JSON lines."""

from __future__ import annotations

from ..base.errors import CliError, process_result
from ..base.json_data import as_json_type, as_json_types, dump_json, json_dumper
from ..base.media import Media, MediaResult
from ..base.stdio import stdout_writer
from ..context.progress import progress_bar
from ..parse.argv_arguments import ArgvArguments
from ..parse.field_selection import declared_keys, is_page
from ..run.app import CallContext
from ..run.printed import PrintedText
from .render import default_text, result_text
from .streams import JsonArray, TabSeparated, TempFileBuffer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence


def with_final_newline(text: str) -> str:
    """Add a final newline to text that is not empty and lacks one."""
    return text if not text or text.endswith("\n") else text + "\n"


class TextOutput:
    """Text output. `emit` takes each item of a stream, and `finish` returns the remaining text."""

    def __init__(self, arguments: ArgvArguments, ctx: CallContext) -> None:
        self.arguments, self.command, self.ctx = arguments, arguments.command, ctx
        self.write = stdout_writer(ctx.real_stdout, is_json=ctx.json)
        self.table: TabSeparated | None = None

    def emit(self, item: object) -> None:
        """Write one item of a stream, with the command's `render` or as a tab-separated line."""
        if "render" in self.command.options:
            if (rendered := self.rendered(item)) is None:
                return
            text = with_final_newline(rendered) or "\n"
        else:
            if self.table is None:
                keys = declared_keys(self.command.output_schema()) or ()
                self.table = TabSeparated(keys, self.ctx.layout)
            text = self.table.text(item) + "\n"
        progress_bar.clear()
        self.write(text)

    def rendered(self, result: object) -> str | None:
        return result_text(self.command, result, self.arguments.bound, self.ctx.layout)

    def finish(self, result: object) -> Iterable[str]:
        if isinstance(result, PrintedText):
            return result.pieces()
        if self.command.stream_item or self.ctx.has_exited:
            return []
        if isinstance(result, MediaResult) and "render" not in self.command.options:
            return self.write_media(result.items)
        if is_page(result) and "render" not in self.command.options and type(self) is TextOutput:
            if rows := self.ctx.app.built_in.surface("rows"):
                texts: Iterable[str] = rows.RowOutput(self.arguments, self.ctx).finish(result)
                return texts
        return [with_final_newline(process_result(self.rendered, result) or "")]

    def write_media(self, items: Sequence[object]) -> list[str]:
        """Write a file's bytes, and the text beside it to stderr. A terminal gets only text."""
        layout, files = self.ctx.layout, [item for item in items if isinstance(item, Media)]
        if files[1:] and not layout.at_terminal:
            message = f"The command ran, but its {len(files)} files cannot share stdout."
            raise CliError(message, code="invalid_output", hint="Use --json to get them all.")
        lines = []
        for item in items:
            if not isinstance(item, Media):
                lines.append(default_text(process_result(as_json_types, item), layout) + "\n")
            elif layout.at_terminal:
                what = f"{layout.data(item.mime_type)}, {len(item.data):,} bytes"
                lines.append(f"[{what}: redirect stdout to a file to save it]\n")
        if layout.at_terminal or not files:
            return lines
        for line in lines:
            self.ctx.log(line.removesuffix("\n"))
        self.ctx.real_stdout.buffer.write(files[0].data)
        return []

    def printed_as_json(self, before: str, printed: PrintedText, after: str) -> Iterator[str]:
        if self.arguments.fields:
            self.arguments.fields.pick("".join(printed.pieces()))  # raises: text has no fields
        return json_string(before, printed.pieces(), after, self.ctx)

    def close(self) -> None:
        pass


class JsonLinesOutput(TextOutput):
    """Output for --json-lines: each item of a list, a page or a stream on a line of its own."""

    def __init__(self, arguments: ArgvArguments, ctx: CallContext) -> None:
        super().__init__(arguments, ctx)
        self.dump = json_dumper(ctx.needs_ascii())

    def emit(self, item: object) -> None:
        fields = self.arguments.fields
        self.write(self.dump(fields.pick_item(item) if fields else item) + "\n")

    def finish(self, result: object) -> Iterable[str]:
        """Return the result as JSON lines. The items of a stream have been written already."""
        fields = self.arguments.fields
        if self.command.stream_item:
            if fields:
                fields.require_seen()
            return []
        if isinstance(result, PrintedText):
            return self.printed_as_json("", result, "\n")
        if more := self.arguments.next_page_hint(result):
            self.ctx.log(more)
        was_page = is_page(result)
        result = process_result(as_json_type, fields.pick(result) if fields else result)
        if was_page and isinstance(result, dict):
            result = result.get("items", result)
        items = result if type(result) is list else [result]
        try:
            return ["".join([self.dump(item) + "\n" for item in items])]
        except (ValueError, TypeError, RecursionError):
            process_result(as_json_types, result)  # raises an error that names the invalid part
            raise


class JsonOutput(TextOutput):
    """Output for --json. A stream is held back until its end, since it may still fail."""

    def __init__(self, arguments: ArgvArguments, ctx: CallContext) -> None:
        super().__init__(arguments, ctx)
        self.overflow = TempFileBuffer()
        self.array = JsonArray(self.overflow.write, ascii=ctx.needs_ascii())

    def emit(self, item: object) -> None:
        fields = self.arguments.fields
        self.array.add(fields.pick_item(item) if fields else item)

    def finish(self, result: object) -> Iterable[str]:
        """Return the success envelope, as pieces of text to write in order."""
        fields = self.arguments.fields
        if isinstance(result, PrintedText):
            return self.printed_as_json(envelope_opening(self.ctx), result, "}\n")
        if not self.command.stream_item:
            fields = None if self.ctx.has_exited else fields
            return [success_envelope(self.ctx, fields.pick(result) if fields else result)]
        if fields:
            fields.require_seen()
        return self.pieces()

    def pieces(self) -> Iterator[str]:
        """Yield the success envelope of a stream, piece by piece."""
        yield envelope_opening(self.ctx)
        yield from self.overflow.pieces()
        yield self.array.finish() + "}\n"

    def close(self) -> None:
        self.overflow.close()


def json_string(before: str, pieces: Iterable[str], after: str, ctx: CallContext) -> Iterator[str]:
    """Yield a long text as one JSON string, between two other pieces of JSON."""
    dump = json_dumper(ctx.needs_ascii())
    yield f'{before}"'
    for piece in pieces:
        yield dump(piece)[1:-1]
    yield f'"{after}'


def envelope_opening(ctx: CallContext) -> str:
    """Return the JSON of a success envelope, up to where the result's value starts."""
    return f'{{"ok":true,"command":{dump_json(ctx.command_name, ascii=True)},"result":'


def success_envelope(ctx: CallContext, result: object) -> str:
    return f"{envelope_opening(ctx)}{process_result(json_dumper(ctx.needs_ascii()), result)}}}\n"
