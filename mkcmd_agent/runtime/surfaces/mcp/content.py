"""A worker's outcome as MCP's CallToolResult, which is built as text to spare parsing it."""

from __future__ import annotations

import json

from ...core import CliError, dump_json, exact_number
from .spool import Spool, SpoolFile
from .wire import error_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ...core import JsonObject


def text_block(text: str) -> str:
    return f'{{"type":"text","text":{json.encoder.encode_basestring(text)}}}'


def tool_result(
    spool: Spool,
    kind: str,
    data: bytes,
    pieces: SpoolFile | None = None,
    notes: Sequence[str] = (),
    preview: bytes | None = None,
) -> str:
    """Return the reply for a "result" or an "error". `pieces` has what came before `data`.

    If the result is spooled, `preview` is the JSON to show in place of its first bytes.
    """
    if kind == "error":
        blocks = ",".join(map(text_block, [error_text(spool, data, pieces), *notes]))
        return f'{{"content":[{blocks}],"isError":true}}'
    try:
        if pieces:
            pieces.write(data)
            data = whole_or_nothing(spool, pieces)
        if (pieces and not data) or len(data) > spool.max_reply:
            kept = spool.keep(pieces) if pieces and not data else spool.keep_json(data)
            if preview:
                kept["preview"] = json.loads(preview, parse_float=exact_number)
            structured = dump_json({"spooled": kept})
            block = text_block(structured)
        else:
            text = data.decode()
            structured = f'{{"result":{text}}}' if text else "{}"
            is_text = text.startswith('"')
            block = f'{{"type":"text","text":{text}}}' if is_text else text_block(structured)
    except CliError as error:
        return tool_result(spool, "error", error_bytes(error))
    blocks = ",".join([block, *map(text_block, notes)])
    return f'{{"content":[{blocks}],"structuredContent":{structured}}}'


def whole_or_nothing(spool: Spool, pieces: SpoolFile) -> bytes:
    """Return the JSON of what came in pieces, if it fits in one reply after all."""
    return pieces.take_json() if pieces.size <= spool.max_reply and not pieces.problem else b""


def error_text(spool: Spool, data: bytes, pieces: SpoolFile | None) -> str:
    """Return an error's JSON. Any text in `pieces` was printed, and becomes its `details`."""
    printed = pieces if pieces and pieces.is_text else None
    if pieces and not printed:
        pieces.discard()
    if printed and (details := whole_or_nothing(spool, printed)):
        data, printed = b'%s,"details":%s}' % (data[:-1], details), None
    if len(data) <= spool.max_reply and not printed:
        return data.decode()
    short = {key: part[:2000] for key, part in json.loads(data).items() if key != "details"}
    try:
        kept = spool.keep(printed) if printed else spool.keep_json(data)
    except CliError:
        return dump_json(short)
    return dump_json({**short, "details": {"spooled": kept}})


def content_result(data: bytes, notes: Sequence[str], *, has_audio: bool) -> str:
    """Return the reply for a list of texts and files."""
    blocks = [
        {"type": "text", "text": item}
        if isinstance(item, str)
        else media_block(item, number, has_audio)
        for number, item in enumerate([*json.loads(data), *notes], 1)
    ]
    return dump_json({"content": blocks})


def media_block(media: JsonObject, number: int, has_audio: bool) -> JsonObject:
    kind = media["mimeType"].partition("/")[0].lower()
    if kind == "image" or (kind == "audio" and has_audio):
        return {"type": kind, **media}
    content = {"blob": media["data"]}
    if kind == "text":  # a model cannot read a blob
        from base64 import b64decode
        from contextlib import suppress

        with suppress(UnicodeDecodeError):
            content = {"text": b64decode(media["data"]).decode()}
    resource = {"uri": f"result:///{number}", "mimeType": media["mimeType"], **content}
    return {"type": "resource", "resource": resource}
