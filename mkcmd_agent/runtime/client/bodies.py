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
from .styles import Styled, query_text, unstyled
from .values import NULL, wire_text, wire_value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    from .values import Parts, Values


CHUNK_BYTES = 256 * 1024
ANY_BYTES = "application/octet-stream"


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
        self.shown = shown  # what a dry run shows

    def chunks(self) -> Iterator[bytes]:
        for piece in self.pieces:
            yield from piece.chunks() if isinstance(piece, Upload) else [piece]


def build_body(method: str, parts: Parts) -> Body | None:
    """Build the body that the keywords of a request describe, or return None if it has none."""
    fields = without_none({**parts.get("fields", {}), **parts.get("form", {})})
    fields |= without_none({**parts.get("multipart", {}), **parts.get("files", {})})
    if parts.get("json") is not None and fields:
        raise UsageError("The body is given both whole and by its fields.", "Give one of the two.")
    if parts.get("optional_body") and not fields and parts.get("json") is None:
        return None
    if "multipart" in parts or without_none(parts.get("files", {})):
        return multipart_body(fields, parts.get("part_types", {}))
    body = plain_body(method, parts, fields)
    if body and "content_type" in parts:
        body.content_type = concrete_type(parts["content_type"], parts.get("content"))
    return body


def plain_body(method: str, parts: Parts, fields: Values) -> Body | None:
    """Build a body that is a form, a file, text or JSON."""
    if "form" in parts:
        shown = {name: unstyled(value) for name, value in fields.items() if value != []}
        return Body("application/x-www-form-urlencoded", [query_text(fields).encode()], shown)
    content = parts.get("content")
    if isinstance(content, os.PathLike):
        return Body(ANY_BYTES, [Upload(content)], content)
    if isinstance(content, str):
        raw = content.encode(errors="surrogateescape")
        return Body("text/plain; charset=utf-8", [raw], content)
    if content is not None:
        return Body(ANY_BYTES, [content], content)
    data = fields if "fields" in parts and parts.get("json") is None else parts.get("json")
    if data is None or (data == {} and method not in ("POST", "PUT", "PATCH", "QUERY")):
        return None
    return Body("application/json", [dump_json(wire_value(data), ascii=True).encode()], data)


def concrete_type(declared: str, file: object) -> str:
    """Choose a file's media type, by its name, among declared ones such as `image/*, text/csv`."""
    if "*" not in declared and "," not in declared:
        return declared
    from fnmatch import fnmatch
    from mimetypes import guess_type

    allowed = [each.strip() for each in declared.split(",")]
    guessed, compression = guess_type(os.path.basename(str(file)))
    for candidate in (None if compression else guessed, ANY_BYTES):
        if candidate and any(fnmatch(candidate, pattern) for pattern in allowed):
            return candidate
    message = f"The API takes {declared}, and the name {str(file)!r} shows no such type."
    raise UsageError(message, "Give the file the usual extension for its type.")


def multipart_body(fields: Values, part_types: Mapping[str, str]) -> Body:
    """Build a multipart form. Each item of a list is a part of its own."""

    def quoted(text: str) -> str:  # as browsers do it
        return '"' + re.sub(r'["\r\n\\]', lambda found: quote(found[0]), text) + '"'

    boundary = os.urandom(16).hex()
    pieces: list[bytes | Upload] = []
    for name, value in fields.items():
        if value is NULL:
            message = f"{name} cannot be null in a request that uploads a file."
            raise UsageError(message, "Clear it in a call of its own.")
        if isinstance(value, Styled):
            value = value.text(name, str, with_name=False)
        for item in value if isinstance(value, list) else [value]:
            head = f"--{boundary}\r\nContent-Disposition: form-data; name={quoted(name)}"
            media_type = part_types.get(name)
            content: bytes | Upload
            if isinstance(item, os.PathLike):
                content, media_type = Upload(item), concrete_type(media_type or "*/*", item)
                head += f"; filename={quoted(os.path.basename(item))}"
            else:
                if isinstance(item, (dict, list)):
                    media_type = media_type or "application/json"
                text = dump_json(wire_value(item)) if is_json_type(media_type) else wire_text(item)
                content = text.encode(errors="surrogateescape")
            head += f"\r\nContent-Type: {media_type}" if media_type else ""
            pieces += [f"{head}\r\n\r\n".encode(errors="surrogateescape"), content, b"\r\n"]
    pieces.append(f"--{boundary}--\r\n".encode())
    shown = {name: unstyled(value) for name, value in fields.items()}
    return Body(f"multipart/form-data; boundary={boundary}", pieces, shown)


def bare_media_type(media_type: str | None) -> str:
    """Return a media type in lowercase, without its parameters."""
    return (media_type or "").partition(";")[0].strip().lower()


def is_json_type(media_type: str | None) -> bool:
    return bare_media_type(media_type).endswith(("/json", "+json"))
