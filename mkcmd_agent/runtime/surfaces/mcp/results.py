"""A worker's side of a result: turning it into JSON, without any secret, in flat memory."""

from __future__ import annotations

import re

from ... import core
from ...core import Media, dump_json, load_json
from .wire import WorkerSettings, over_the_limit, utf8_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

MAX_PREVIEW_ROWS = 200
SECRET_NOTE = "A secret in this result was replaced with ***. Do not write that back in its place."
JSON_STRING_OR_NUMBER = r'"(?:[^"\\]++|\\.)*+"|[-\d][\d.eE+-]*'


def secret_forms() -> list[str]:
    """Return each long secret, also as it looks in text that `json.dumps` or `repr` has made."""
    return [
        form
        for secret in core.long_secrets()
        for escaped in (dump_json(secret), dump_json(secret, ascii=True), repr(secret))
        for form in dict.fromkeys([escaped[1:-1], secret])
    ]


class ResultEncoder:
    """Runs one call, and encodes its result. `send` takes each message before the last."""

    def __init__(
        self,
        arguments: core.Arguments,
        ctx: core.CallContext,
        send: Callable[..., None],
        settings: WorkerSettings,
    ) -> None:
        self.arguments, self.ctx, self.send = arguments, ctx, send
        self.max_result, self.max_kept = settings.max_result, settings.max_kept
        self.bytes_sent = 0

    def run(self) -> tuple[str, str]:
        """Return the kind of the last message, and its JSON."""
        command, fields = self.arguments.command, self.arguments.fields
        if command.stream_item:
            return "result", self.run_stream()
        result = core.execute(self.arguments, self.ctx)
        if isinstance(result, core.PrintedText):
            pieces = core.redacted_pieces(result.pieces(), self.hide_in_text)
            return "result", self.send_all_but_last(map(dump_json, pieces))
        if self.ctx.has_exited and not command.prints:
            return "result", ""  # null would not fit its output schema
        if isinstance(result, core.MediaResult):
            items = core.process_result(lambda _: list(map(self.content_item, result.items)), None)
            text = f"[{','.join(items)}]"
            if len(text) > self.max_kept:
                raise over_the_limit(self.max_kept)
            is_only_text = all(item.startswith('"') for item in items)
            can_be_spooled = is_only_text and len(utf8_json(text)) > self.max_result
            return "result" if can_be_spooled else "content", text
        picked = fields.pick(result) if fields else result
        text = self.hide_in_json(core.process_result(dump_json, picked))
        self.send_preview(picked, text)
        return "result", text

    def run_stream(self) -> str:
        array = core.JsonArray(lambda piece: self.send_piece(self.hide_in_json(piece)))
        fields = self.arguments.fields
        first_items: list[object] = []

        def add(item: object) -> None:
            item = fields.pick_item(item) if fields else item
            if len(first_items) < MAX_PREVIEW_ROWS:  # as a copy, since the command may reuse it
                first_items.append(core.as_json_types(item))
            array.add(item)

        core.execute(self.arguments, self.ctx, add)
        if fields:
            fields.require_seen()
        text = self.hide_in_json(array.finish())
        self.send_preview(first_items, text, count=self.ctx.items_sent)
        return text

    def send_preview(self, result: object, text: str, count: int | None = None) -> None:
        """If a result has rows, and may be spooled, send a summary of them."""
        if self.bytes_sent + len(text) * (1 if text.isascii() else 4) <= self.max_result:
            return
        rows, arguments = self.ctx.app.built_in.surface("rows"), self.arguments
        columns = () if arguments.fields else arguments.command.options.get("columns", ())
        if summary := rows and rows.preview(result, columns, self.max_result // 4):
            summary["count"] = count or summary["count"]
            self.send("preview", utf8_json(self.hide_in_json(dump_json(summary))))

    def content_item(self, item: object) -> str:
        """Return a Media as a JSON object, and anything else as a JSON string."""
        if isinstance(item, Media):
            return dump_json(core.media_json(item))
        text = self.hide_in_json(dump_json(item))
        return text if text.startswith('"') else dump_json(text)

    def send_all_but_last(self, pieces: Iterable[str]) -> str:
        last = ""
        for piece in pieces:
            if last:
                self.send_piece(last)
            last = piece
        return last

    def send_piece(self, text: str) -> None:
        data = utf8_json(text)
        self.bytes_sent += len(data)
        if self.bytes_sent > self.max_kept:
            raise over_the_limit(self.max_kept)
        self.send("piece", data)

    def hide_in_text(self, text: str) -> str:
        for secret in secret_forms():
            if secret in text:
                text = text.replace(secret, "***")
                self.send("note", SECRET_NOTE)
        return text

    def hide_in_json(self, text: str) -> str:
        """Hide secrets in JSON, or in a piece of an array that ends after an item."""
        forms = [dump_json(secret)[1:-1] for secret in secret_forms()]
        if not any(form in text for form in forms):
            return text

        def hide_in_token(match: re.Match[str]) -> str:
            token = match[0]
            if not any(form in token for form in forms):
                return token
            return dump_json(self.hide_in_text(load_json(token) if token[0] == '"' else token))

        return re.sub(JSON_STRING_OR_NUMBER, hide_in_token, text)
