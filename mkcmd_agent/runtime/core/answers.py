"""A result on its way to stdout: as text, as one envelope, or as JSON lines."""

from __future__ import annotations

from .app import CallContext
from .argv_arguments import ArgvArguments
from .errors import after_run
from .fields import declared_keys
from .json_data import as_json_type, as_json_types, dump_json, json_dumper
from .render import result_text
from .stdio import answer_writer
from .streams import JsonArray, Overflow, TabSeparated

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator


def ended(text: str) -> str:
    return text if not text or text.endswith("\n") else text + "\n"


class TextAnswer:
    """`emit` takes each item of a stream, and `finish` gives all that is still to be written."""

    def __init__(self, given: ArgvArguments, ctx: CallContext) -> None:
        self.given, self.command, self.ctx = given, given.command, ctx
        self.write = answer_writer(ctx.answer, is_json=ctx.json)
        self.table: TabSeparated | None = None

    def emit(self, item: object) -> None:
        if "render" in self.command.options:
            text = ended(self.rendered(item))
        else:
            if self.table is None:
                keys = declared_keys(self.command.output_schema()) or ()
                self.table = TabSeparated(keys, self.ctx.layout)
            text = self.table.text(item) + "\n"
        self.ctx._clear_bar()
        self.write(text)

    def rendered(self, result: object) -> str:
        return result_text(self.command, result, self.given.bound, self.ctx.layout)

    def finish(self, result: object) -> Iterable[str]:
        return [] if self.command.stream_item else [ended(after_run(self.rendered, result))]

    def close(self) -> None:
        pass


class LinesAnswer(TextAnswer):
    def __init__(self, given: ArgvArguments, ctx: CallContext) -> None:
        super().__init__(given, ctx)
        self.dump = json_dumper(ctx.needs_ascii())

    def emit(self, item: object) -> None:
        fields = self.given.fields
        self.write(self.dump(fields.pick_item(item) if fields else item) + "\n")

    def finish(self, result: object) -> Iterable[str]:
        fields = self.given.fields
        if self.command.stream_item:
            if fields:
                fields.require_seen()
            return []
        result = after_run(as_json_type, fields.pick(result) if fields else result)
        items = result if type(result) is list else [result]
        try:
            return ["".join([self.dump(item) + "\n" for item in items])]
        except (ValueError, TypeError, RecursionError):
            after_run(as_json_types, result)  # this says where the fault is
            raise


class EnvelopeAnswer(TextAnswer):
    def __init__(self, given: ArgvArguments, ctx: CallContext) -> None:
        super().__init__(given, ctx)
        self.overflow = Overflow()
        self.array = JsonArray(self.overflow.write, ascii=ctx.needs_ascii())

    def emit(self, item: object) -> None:
        fields = self.given.fields
        self.array.add(fields.pick_item(item) if fields else item)

    def finish(self, result: object) -> Iterable[str]:
        fields = self.given.fields
        if not self.command.stream_item:
            return [success_envelope(self.ctx, fields.pick(result) if fields else result)]
        if fields:
            fields.require_seen()
        return self.pieces()

    def pieces(self) -> Iterator[str]:
        yield envelope_opening(self.ctx)
        yield from self.overflow.pieces()
        yield self.array.finish() + "}\n"

    def close(self) -> None:
        self.overflow.close()


def envelope_opening(ctx: CallContext) -> str:
    return f'{{"ok":true,"command":{dump_json(ctx.command_name, ascii=True)},"result":'


def success_envelope(ctx: CallContext, result: object) -> str:
    return f"{envelope_opening(ctx)}{after_run(json_dumper(ctx.needs_ascii()), result)}}}\n"
