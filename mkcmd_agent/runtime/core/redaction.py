"""Keeping secrets out of errors and logs."""

from __future__ import annotations

import io
import os
import sys

from .text import as_text, safely

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_QUOTE_LENGTH = 200
MIN_PART_LENGTH = 8  # a piece of a secret that is any shorter says little, and is often a word
MIN_UNBOUNDED_LENGTH = 6  # a shorter secret is hidden only where it stands as a whole word


class Secrets:
    """Their spellings are worked out on first use, as most calls write no error and no log."""

    def __init__(self) -> None:
        self.values: set[str] = set()
        self.spelled: set[str] = set()
        self.spellings: list[str] = []  # longest first, so that none is cut up by a shorter one

    def redact(self, text: str) -> str:
        if new := self.values - self.spelled:
            spellings = set(self.spellings)
            for secret in new:
                spellings.update(*map(spellings_of, parts_of(secret)))
            self.spellings = sorted(spellings, key=len, reverse=True)
            self.spelled |= new
        for spelling in self.spellings:
            if spelling in text:
                text = without_spelling(text, spelling)
        return text


known_secrets = Secrets()


def redact(text: str) -> str:
    return known_secrets.redact(text) if known_secrets.values else text


def without_spelling(text: str, spelling: str) -> str:
    if len(spelling) >= MIN_UNBOUNDED_LENGTH:
        return text.replace(spelling, "***")
    import re

    # One character is a word in too many sentences, so it must be quoted, or be all there is.
    neighbour = r"\w" if len(spelling) > 1 else r"[^'\"\n]"
    return re.sub(f"(?<!{neighbour}){re.escape(spelling)}(?!{neighbour})", "***", text)


def parts_of(secret: str) -> set[str]:
    """A secret, and the pieces of it that libraries put into their errors."""
    import re
    from urllib.parse import unquote

    parts = {secret, secret.strip()}
    pieces = [line.strip() for line in secret.splitlines()]  # a traceback may indent each
    pieces += secret.split()[-1:]  # after `Bearer`
    if "://" not in secret:
        pieces.append(secret.partition(":")[2])  # after a user's name
    # An `@` after a `?` may be in the query, or end a password that was not quoted.
    for login_pattern in ("[^?#]*", ".*"):
        if url := re.fullmatch(rf"[\w+.-]+://(?:({login_pattern})@)?[^/?#]*(.*)", secret.strip()):
            login, path_and_query = url[1] or "", url[2]
            password = login.partition(":")[2] or login
            parts |= {password, unquote(password), *re.split("[:@/?#]", password)[:1]}
            parts |= {
                each for each in (path_and_query, *path_and_query.split("?")) if len(each) > 1
            }
            pieces += re.split(
                "[:@/?#&=;]", f"{password}/{path_and_query}/{unquote(path_and_query)}"
            )
    return parts | {piece for piece in pieces if len(piece) >= MIN_PART_LENGTH}


def spellings_of(part: str) -> set[str]:
    """As it is, and as `repr`, JSON, a URL, a shell or base64 would spell it."""
    import json
    import shlex
    from urllib import parse

    raw = part.encode(errors="surrogatepass")
    spellings = {part, parse.quote(raw), parse.quote(raw, ""), parse.quote_plus(raw)}
    spellings |= {repr(raw)[2:-1], ascii(part)[1:-1], shlex.quote(part).strip("'")}
    spellings |= {repr(part)[1:-1], repr('"' + part)[2:-1]}  # without and with `\'`
    spellings |= {json.dumps(part)[1:-1], json.dumps(part, ensure_ascii=False)[1:-1]}
    spellings |= {repr(each)[1:-1] for each in spellings}  # an escaped form inside an exception
    encoding = getattr(sys.stderr, "encoding", None) or "utf-8"
    spellings |= {each.encode(encoding, "backslashreplace").decode(encoding) for each in spellings}
    return {each for each in spellings | base64_spellings(raw) if each.strip()}


def base64_spellings(raw: bytes) -> set[str]:
    """Alone, and inside longer data such as `user:password`, where it may start at any byte."""
    from base64 import b64encode, urlsafe_b64encode

    spellings = set()
    for encode in (b64encode, urlsafe_b64encode):
        spellings.add(encode(raw).decode())
        for before in range(3):
            # A character holds six bits. Those at the two ends also hold the neighbours'.
            first, last = (before * 8 + 5) // 6, (before + len(raw)) * 8 // 6
            if last - first >= MIN_UNBOUNDED_LENGTH:
                spellings.add(encode(bytes(before) + raw).decode()[first:last])
    return spellings


def private_texts() -> set[str]:
    """The values of variables, any of which may be a token that nobody has declared."""
    return {text for value in os.environ.values() if len(text := value.strip()) >= MIN_PART_LENGTH}


def keep_secret(value: object) -> None:
    """Hide a JSON value, or each string inside it, from here on."""
    if isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            if isinstance(item, (str, dict, list)):
                keep_secret(item)
    elif value not in (None, ""):
        known_secrets.values.add(as_text(value))
        redact_standard_streams()


class RedactingStream(io.BufferedWriter):
    """The bytes under a text stream, with secrets taken out."""

    def __init__(self, descriptor: int, encoding: str) -> None:
        super().__init__(open(descriptor, "wb", buffering=0, closefd=False))
        self.text_encoding = encoding

    def write(self, data: Any, /) -> int:
        text = redact(str(data, self.text_encoding, "surrogateescape"))
        super().write(text.encode(self.text_encoding, "surrogateescape"))
        self.flush()
        return memoryview(data).nbytes


def redact_standard_streams() -> None:
    """Threads, asyncio and `logging` print tracebacks of their own, which we never see."""
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        if not isinstance(stream, io.TextIOWrapper):
            continue
        try:
            if isinstance(stream.buffer, RedactingStream) or stream.fileno() not in (1, 2):
                continue
            stream.flush()
            encoding = stream.encoding
            below = RedactingStream(stream.fileno(), encoding)
        except (OSError, ValueError):  # closed, or not a file
            continue
        # In place, since a log handler may hold this very object already.
        io.TextIOWrapper.__init__(stream, below, encoding, "backslashreplace", write_through=True)


def quote(value: object) -> str:
    """A value as an error shows it: quoted, redacted, on one line, and short."""
    is_word = value is None or type(value) is bool
    text = redact(as_text(value) if is_word else safely(repr, value))
    return text if len(text) <= MAX_QUOTE_LENGTH else f"{text[:MAX_QUOTE_LENGTH]}..."
