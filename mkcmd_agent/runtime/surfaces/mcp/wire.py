"""What the server and its workers both need to write."""

from __future__ import annotations

import os
import re

from ...core import CliError

GRACE_SECONDS = 3  # for a cancelled call to stop; `ctx.exec` gives its program two of them
ANY_COMMAND, THIS_COMMAND, NO_COMMAND, AT_ONCE = "any", "this", "none", "at once"
MAX_RESULT_BYTES = 512 * 1024 * 1024


def too_large(reason: object) -> CliError:
    message = f"The command did run, but its result cannot be kept: {reason}."
    hint = "Ask for less, or run it from the command line."
    return CliError(message, code="result_too_large", hint=hint)


def write_all(descriptor: int, data: bytes) -> None:
    written = os.write(descriptor, data)
    rest = memoryview(data)[written:] if written < len(data) else b""
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def utf8_json(text: str) -> bytes:
    """Clients drop a whole message over one lone surrogate, so each is spelled out instead."""

    def spelled(match: re.Match[str]) -> str:
        code = ord(match[0])
        return f"\\\\x{code - 0xDC00:02x}" if 0xDC80 <= code <= 0xDCFF else f"\\\\u{code:04x}"

    try:
        return text.encode()
    except UnicodeEncodeError:
        return re.sub("[\ud800-\udfff]", spelled, text).encode()
