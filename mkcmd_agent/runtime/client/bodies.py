"""The body of a request: JSON, a form, or files that are read as they are sent."""

from __future__ import annotations

import os
import re
from urllib.parse import quote

from ..core import (
    CliError,
    UsageError,
    dump_json,
    without_none,
)
from .values import encoded, wire_text, wire_value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .values import Parts, Values


CHUNK_BYTES = 256 * 1024


class Upload:
    """A file that is sent in chunks."""

    def __init__(self, path: os.PathLike[str]) -> None:
        self.path = os.fspath(path)
        if not os.path.isfile(path) or not os.access(path, os.R_OK):
            message = f"Cannot upload {self.path!r}: it is not a readable file."
            raise UsageError(message, "Name a regular file.")
        self.size = os.path.getsize(path)

    def __len__(self) -> int:
        return self.size

    def chunks(self) -> Iterator[bytes]:
        """Read the file. On a failure the request stays incomplete, so the server discards it."""
        try:
            with open(self.path, "rb") as file:
                left = self.size
                while left and (chunk := file.read(min(left, CHUNK_BYTES))):
                    left -= len(chunk)
                    if not left and file.read(1):
                        raise OSError(0, "it grew during the upload")
                    yield chunk
            if left:
                raise OSError(0, "it shrank during the upload")
        except OSError as error:
            message = f"Cannot upload {self.path!r}: {error.strerror}."
            raise CliError(message, code="file_error") from None


class Body:
    def __init__(self, content_type: str, pieces: list[bytes | Upload], shown: object) -> None:
        self.content_type, self.pieces = content_type, pieces
        self.shown = shown  # in a dry run

    def chunks(self) -> Iterator[bytes]:
        for piece in self.pieces:
            yield from piece.chunks() if isinstance(piece, Upload) else [piece]


def body_of(method: str, parts: Parts) -> Body | None:
    """Build the body that the keywords of a request describe, or return None if it has none."""
    if "multipart" in parts:
        return multipart_body(without_none(parts["multipart"]))
    if "form" in parts:
        form = {name: value for name, value in parts["form"].items() if value not in (None, [])}
        return Body("application/x-www-form-urlencoded", [encoded(form).encode()], form)
    content, data = parts.get("content"), parts.get("json")
    if isinstance(content, os.PathLike):
        return Body("application/octet-stream", [Upload(content)], content)
    if isinstance(content, str):
        raw = content.encode(errors="surrogateescape")
        return Body("text/plain; charset=utf-8", [raw], content)
    if content is not None:
        return Body("application/octet-stream", [content], content)
    if "fields" in parts:
        data = without_none(parts["fields"])
    if data is None or (data == {} and method not in ("POST", "PUT", "PATCH")):
        return None
    return Body("application/json", [dump_json(wire_value(data), ascii=True).encode()], data)


def multipart_body(fields: Values) -> Body:
    from mimetypes import guess_type

    def quoted(text: str) -> str:  # as browsers do it
        return '"' + re.sub(r'["\r\n\\]', lambda found: quote(found[0]), text) + '"'

    boundary = os.urandom(16).hex()
    pieces: list[bytes | Upload] = []
    for name, value in fields.items():
        for item in value if isinstance(value, list) else [value]:
            head = f"--{boundary}\r\nContent-Disposition: form-data; name={quoted(name)}"
            content: bytes | Upload
            if isinstance(item, os.PathLike):
                content, file_name = Upload(item), os.path.basename(item)
                kind, compression = guess_type(file_name)
                kind = kind if kind and not compression else "application/octet-stream"
                head += f"; filename={quoted(file_name)}\r\nContent-Type: {kind}"
            else:
                content = wire_text(item).encode(errors="surrogateescape")
                head += "\r\nContent-Type: application/json" if isinstance(item, dict) else ""
            pieces += [f"{head}\r\n\r\n".encode(errors="surrogateescape"), content, b"\r\n"]
    pieces.append(f"--{boundary}--\r\n".encode())
    return Body(f"multipart/form-data; boundary={boundary}", pieces, fields)
