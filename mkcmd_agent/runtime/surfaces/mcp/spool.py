"""Where a result that is too large for one reply waits to be read, page by page."""

from __future__ import annotations

import json
import os
import threading

from ...core import CliError, UsageError, command, dump_json, error_json, object_schema, quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import BinaryIO

    from ...core import JsonObject

READER = "result_read"
MAX_REPLY_BYTES = 32 * 1024
MAX_STORE_BYTES = 512 * 1024 * 1024
MAX_RESULTS = 128  # each holds a descriptor, and macOS allows a process 256
SPOOLED_SCHEMA = {
    "description": "Replaces a large result. Give `ref` to result_read.",
    **object_schema(
        {"ref": {"type": "string"}, "bytes": {"type": "integer"}, "preview": {"type": "string"}},
        ["ref", "bytes", "preview"],
    ),
}


def text_block(text: str) -> str:
    return f'{{"type":"text","text":{json.encoder.encode_basestring(text)}}}'


class Spool:
    """The files have no name, so nobody else can open them, and they go however we exit."""

    def __init__(self) -> None:
        self.files: dict[str, tuple[BinaryIO, int]] = {}  # least recently used first
        self.lock = threading.Lock()

    def tool_result(self, kind: str, data: bytes) -> str:
        """A CallToolResult as JSON text, from the JSON of a "result" or an "error"."""
        is_large = len(data) > MAX_REPLY_BYTES
        if kind == "error":
            text = self.short_error(data) if is_large else data.decode()
            return f'{{"content":[{text_block(text)}],"isError":true}}'
        try:
            text = (
                dump_json({"spooled": self.keep(data)})
                if is_large
                else f'{{"result":{data.decode()}}}'
            )
        except CliError as error:
            return self.tool_result("error", dump_json(error_json(error)).encode())
        return f'{{"content":[{text_block(text)}],"structuredContent":{text}}}'

    def short_error(self, data: bytes) -> str:
        short = {key: part[:2000] for key, part in json.loads(data).items() if key != "details"}
        try:
            return dump_json({**short, "details": {"spooled": self.keep(data)}})
        except CliError:
            return dump_json(short)

    def keep(self, data: bytes) -> JsonObject:
        import tempfile

        def too_large(reason: object) -> CliError:
            message = f"The command did run, but its {len(data)} bytes cannot be kept: {reason}."
            hint = "Ask for less, or run it from the command line."
            return CliError(message, code="result_too_large", hint=hint)

        if len(data) > MAX_STORE_BYTES:
            raise too_large("the limit is 512 MiB")
        ref = os.urandom(8).hex()
        with self.lock:
            room = MAX_STORE_BYTES - len(data)
            while len(self.files) >= MAX_RESULTS or sum(n for _, n in self.files.values()) > room:
                self.files.pop(next(iter(self.files)))[0].close()
            try:
                file = tempfile.TemporaryFile()
                file.write(data)
                file.flush()
            except OSError as error:
                raise too_large(error.strerror) from None
            self.files[ref] = (file, len(data))
        return {"ref": ref, "bytes": len(data), "preview": data[:1024].decode(errors="ignore")}

    def page(self, ref: str, offset: int) -> JsonObject:
        with self.lock:
            if ref not in self.files:
                message = f"No result is kept as {quote(ref)}; newer ones may have pushed it out."
                raise CliError(message, code="unknown_ref", hint="Call the tool again.")
            file, size = self.files[ref] = self.files.pop(ref)
            file.seek(min(max(offset, 0), size))
            data = file.read(MAX_REPLY_BYTES)
        if not 0 <= offset <= size or (data and data[0] & 0xC0 == 0x80):
            raise UsageError(f"No page starts at offset {offset}.", "Use 0, or a `next_offset`.")
        text = data.decode(errors="ignore")  # drops only a character that the page's end cut
        room = MAX_REPLY_BYTES - 256
        while (length := len(dump_json(text).encode())) > room:  # escapes made it grow
            text = text[: len(text) * room // length]
        end = offset + len(text.encode())
        return {"text": text, "next_offset": end if end < size else None, "bytes": size}

    def reader(self) -> Callable[..., JsonObject]:
        @command(read_only=True, errors={"unknown_ref": "The result is no longer kept."})
        def result_read(ref: str, offset: int = 0) -> dict[str, str | int | None]:
            """Read one page of a result that came back as `spooled`.

            Call it again with each `next_offset` until that is null. The `text` of all pages,
            joined, is the result as JSON.

            Args:
                ref: The `ref` of the spooled result.
                offset: 0, or the last page's `next_offset`.
            """
            return self.page(ref, offset)

        return result_read

    def close(self) -> None:
        for file, _ in list(self.files.values()):
            file.close()
