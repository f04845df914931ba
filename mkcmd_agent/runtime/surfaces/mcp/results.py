"""A worker's side of a result: turning it into JSON, without any secret, in flat memory."""

from __future__ import annotations

import re

from ... import core
from ...core import Media, dump_json, load_json
from .wire import MAX_RESULT_BYTES, too_large, utf8_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

JSON_STRING_OR_NUMBER = r'"(?:[^"\\]++|\\.)*+"|[-\d][\d.eE+-]*'


class ResultEncoder:
    """Encodes the result of one call. `send` takes each message that goes before the last."""

    def __init__(self, send: Callable[..., None]) -> None:
        self.send, self.bytes_sent = send, 0

    def encode(self, result: object) -> tuple[str, str]:
        """Return the kind of the last message, and its JSON."""
        if isinstance(result, core.PrintedText):
            pieces = core.redacted_pieces(result.pieces(), self.hide_in_text)
            return "result", self.send_all_but_last(map(dump_json, pieces))
        if isinstance(result, core.MediaResult):
            return "content", f"[{','.join(map(self.content_item, result.items))}]"
        return "result", self.hide_in_json(dump_json(result))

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
        if self.bytes_sent > MAX_RESULT_BYTES:
            raise too_large("the limit is 512 MiB")
        self.send("piece", data)

    def hide_in_text(self, text: str) -> str:
        for secret in core.long_secrets():
            if secret in text:
                text = text.replace(secret, "***")
                self.send("secret")
        return text

    def hide_in_json(self, text: str) -> str:
        """Hide secrets in JSON, or in a piece of an array that ends after an item."""
        forms = [dump_json(secret)[1:-1] for secret in core.long_secrets()]
        if not any(form in text for form in forms):
            return text

        def hide_in_token(match: re.Match[str]) -> str:
            token = match[0]
            if not any(form in token for form in forms):
                return token
            return dump_json(self.hide_in_text(load_json(token) if token[0] == '"' else token))

        return re.sub(JSON_STRING_OR_NUMBER, hide_in_token, text)
