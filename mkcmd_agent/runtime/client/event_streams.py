"""Replies that are a stream of items: server-sent events and JSON lines."""

from __future__ import annotations

import re

from ..core import without_none
from .bodies import bare_media_type
from .replies import (
    MAX_REPLY_BYTES,
    UnreadableReply,
    body_chunks,
    json_or_text,
    parse_json,
    too_large_error,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from http.client import HTTPResponse
    from typing import Any

EVENT_STREAM = "text/event-stream"


def is_stream_type(media_type: str | None) -> bool:
    endings = ("jsonl", "jsonlines", "ndjson", "json-seq", "stream+json")
    return (bare := bare_media_type(media_type)) == EVENT_STREAM or bare.endswith(endings)


def stream_items(response: HTTPResponse, *, limit_total: bool) -> Iterator[Any]:
    """Yield each item as soon as it has arrived. The size limit is for each, or for the total."""
    media_type = bare_media_type(response.headers.get("Content-Type"))
    if media_type == EVENT_STREAM:
        lines = split_body(response, b"\r\n|\n|\r", limit_total)
        # The standard for events says to replace bytes that are not UTF-8.
        yield from events_in((line.decode(errors="replace") for line in lines), response.status)
        return
    separator = rb"\x1e" if media_type.endswith("json-seq") else rb"\n"
    for record in split_body(response, separator, limit_total):
        try:
            if record.strip():
                yield parse_json(record.decode())
        except ValueError as error:
            raise UnreadableReply(f"an item is cut off or is not JSON ({error})") from None


def split_body(response: HTTPResponse, separator: bytes, limit_total: bool) -> Iterator[bytes]:
    """Yield the bytes between the separators of a body, and last whatever follows them."""
    pending, size, ends_in_return = bytearray(), 0, False
    for chunk in filter(None, body_chunks(response)):
        size += len(chunk)
        if ends_in_return and b"\r" in separator:  # a CRLF was split between two chunks
            chunk = chunk.removeprefix(b"\n")
        ends_in_return = chunk.endswith(b"\r")
        *finished, rest = re.split(separator, chunk)
        for ending in finished:
            yield bytes(pending + ending)
            pending.clear()
        pending += rest
        if (size if limit_total else len(pending)) > MAX_REPLY_BYTES:
            raise too_large_error(response.status)
    yield bytes(pending)


def events_in(lines: Iterator[str], status: int) -> Iterator[dict[str, Any]]:
    """Parse server-sent events into `{"event", "id", "data"}`. Data that is JSON is parsed too."""
    fields: dict[str, str] = {}
    data: list[str] = []
    size = 0
    for line in lines:
        name, _, value = line.lstrip("\ufeff").partition(":")
        value = value.removeprefix(" ")
        if name == "data":
            data.append(value)
            if (size := size + len(line)) > MAX_REPLY_BYTES:
                raise too_large_error(status)
        elif line:
            fields |= {name: value} if name in ("event", "id") else {}
        else:
            if data:
                text = "\n".join(data)
                parsed = json_or_text(text) if text.startswith(("{", "[")) else text
                named = {"event": fields.get("event"), "id": fields.get("id")}
                yield {**without_none(named), "data": parsed}
            fields, data, size = {}, [], 0
    if data:
        raise UnreadableReply("its last event is cut off")
