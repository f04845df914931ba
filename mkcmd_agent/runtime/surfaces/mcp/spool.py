"""Where a result that is too large for one reply waits to be read, page by page."""

from __future__ import annotations

import json
import os
import threading

from ...core import (
    CliError,
    FieldSelection,
    UsageError,
    command,
    dump_json,
    exact_number,
    quote,
    write_all,
)
from .wire import MAX_RESULT_BYTES, over_the_limit, too_large

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, BinaryIO

    from ...core import JsonObject

RESULT_READER = "result_read"
MAX_RESULTS = 128  # each holds a descriptor, and macOS allows a process 256


class SpoolFile:
    """The temporary file that a large result is written to while it arrives.

    A text arrives as JSON strings, and is stored without their escapes.
    """

    def __init__(self) -> None:
        self.file: Any = None
        self.size, self.start = 0, b""
        self.problem: str | None = None
        self.is_text = False

    def write(self, data: bytes) -> None:
        import tempfile

        if data.startswith(b'"'):
            self.is_text, data = True, json.loads(data).encode()
        self.size, self.start = self.size + len(data), self.start or data[:1024]
        try:
            if self.size > MAX_RESULT_BYTES:
                self.problem = "the limit is 512 MiB"
            elif not self.problem:
                self.file = self.file or tempfile.TemporaryFile(buffering=0)
                write_all(self.file.write, data)
        except OSError as error:
            self.problem = error.strerror

    def take_json(self) -> bytes:
        """Return all that was written as JSON, and discard the file."""
        self.file.seek(0)
        data: bytes = self.file.read()
        self.discard()
        return dump_json(data.decode()).encode() if self.is_text else data

    def discard(self) -> None:
        if self.file:
            self.file.close()


class Spool:
    """Keeps large results in temporary files.

    These have no name, so no other process can open them, and they vanish however the server exits.
    """

    def __init__(self, max_reply: int, *, keeps_results: bool) -> None:
        self.max_reply = max_reply  # in bytes
        self.keeps_results = keeps_results  # not over HTTP, where another replica may be asked
        self.files: dict[str, tuple[BinaryIO, int]] = {}  # least recently used first
        self.lock = threading.Lock()
        self.last_picked = ("", "", "")  # the last ref and `fields`, and the ref of that selection

    def keep(self, spool_file: SpoolFile) -> JsonObject:
        """Store a result, evicting the least recently used ones if needed.

        Return its `spooled` object.
        """
        if not self.keeps_results:
            spool_file.discard()
            raise over_the_limit(self.max_reply)
        if spool_file.problem or not spool_file.file:
            spool_file.discard()
            raise too_large(spool_file.problem)
        ref = os.urandom(8).hex()
        with self.lock:
            room = MAX_RESULT_BYTES - spool_file.size
            while len(self.files) >= MAX_RESULTS or sum(n for _, n in self.files.values()) > room:
                self.files.pop(next(iter(self.files)))[0].close()
            self.files[ref] = (spool_file.file, spool_file.size)
        return {
            "ref": ref,
            "bytes": spool_file.size,
            "preview": spool_file.start.decode(errors="ignore"),
        }

    def keep_json(self, data: bytes) -> JsonObject:
        spool_file = SpoolFile()
        spool_file.write(data)
        return self.keep(spool_file)

    def entry(self, ref: str) -> tuple[BinaryIO, int]:
        """Return a result's file and size, and mark it as recently used.

        Hold the lock to call this.
        """
        if ref not in self.files:
            message = f"No result is kept as {quote(ref)}; newer ones may have pushed it out."
            raise CliError(message, code="unknown_ref", hint="Call the tool again.")
        entry = self.files[ref] = self.files.pop(ref)
        return entry

    def picked(self, ref: str, fields: str) -> str:
        """Store a copy of a result with only these fields, and return the copy's ref."""
        if self.last_picked[:2] != (ref, fields) or self.last_picked[2] not in self.files:
            with self.lock:
                file, _ = self.entry(ref)
                file.seek(0)
                data = file.read()
            try:
                kept = FieldSelection(fields, {}).pick(json.loads(data, parse_float=exact_number))
            except json.JSONDecodeError:
                raise UsageError("That result is text.", "Leave `fields` out.") from None
            except CliError as error:  # its details would be the whole result again
                raise UsageError(f"Unknown field in {quote(fields)}.", error.hint) from None
            self.last_picked = (ref, fields, self.keep_json(dump_json(kept).encode())["ref"])
        return self.last_picked[2]

    def page(self, ref: str, offset: int) -> JsonObject:
        """Return one page of a stored result's text, starting at a byte offset."""
        with self.lock:
            file, size = self.entry(ref)
            file.seek(min(max(offset, 0), size))
            data = file.read(self.max_reply)
        if not 0 <= offset <= size or (data and data[0] & 0xC0 == 0x80):
            raise UsageError(f"No page starts at offset {offset}.", "Use 0, or a `next_offset`.")
        text = data.decode(errors="ignore")  # drops only a character that the page's end cut
        room = self.max_reply - 256
        while (length := len(dump_json(text).encode())) > room:  # escapes made it grow
            text = text[: len(text) * room // length]
        end = offset + len(text.encode())
        return {"text": text, "next_offset": end if end < size else None, "bytes": size}

    def reader(self) -> Callable[..., object]:
        @command(read_only=True)
        def result_read(ref: str, offset: int = 0, fields: str | None = None) -> object:
            """Read a `spooled` result, page by page. `fields` keeps keys: id,a.b"""
            return self.page(self.picked(ref, fields) if fields else ref, offset)

        return result_read

    def close(self) -> None:
        for file, _ in list(self.files.values()):
            file.close()
