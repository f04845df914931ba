"""Keeping secrets out of errors and logs."""

from __future__ import annotations

import io
import os
import sys

from .text import as_text, safe_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

MAX_QUOTE_LENGTH = 200
MIN_PART_LENGTH = 8  # a piece of a secret that is any shorter says little, and is often a word
MIN_UNBOUNDED_LENGTH = 6  # a shorter secret is hidden only where it stands as a whole word
MIN_HIDDEN_IN_RESULTS = 16  # a shorter secret may be an ordinary word, which a result must keep
MIN_CREDENTIAL_LENGTH = 3  # for a variable whose name has one of these endings
CREDENTIAL_ENDINGS = ("PASSWORD", "PASSWD", "PASS", "_PWD", "PIN", "SECRET", "TOKEN", "KEY")
MAX_SECRET_LENGTH = 64 * 1024


class Secrets:
    """The secret values seen so far.

    Their encoded forms are computed on first use, since most calls write no error and no log.
    """

    def __init__(self) -> None:
        self.values: set[str] = set()
        self.encoded_values: set[str] = set()
        self.forms: list[str] = []  # longest first, so that none is cut up by a shorter one

    def redact(self, text: str) -> str:
        """Replace each form of each secret with `***`, after encoding any new secrets."""
        if new_secrets := self.values - self.encoded_values:
            forms = set(self.forms)
            for secret in new_secrets:
                forms.update(*map(encoded_forms, secret_parts(secret)))
            self.forms = sorted(forms, key=len, reverse=True)
            self.encoded_values |= new_secrets
        for form in self.forms:
            if form in text:
                text = redact_form(text, form)
        return text

    def keep_only(self, values: set[str]) -> None:
        """Forget every other secret."""
        if not self.values <= values:
            self.values, self.encoded_values, self.forms = self.values & values, set(), []


known_secrets = Secrets()


def redact(text: str) -> str:
    """Replace each known secret in the text, in any of its encoded forms, with `***`."""
    return known_secrets.redact(text) if known_secrets.values else text


def redacted_pieces(pieces: Iterable[str], hide: Callable[[str], str]) -> Iterator[str]:
    """Apply `hide` to a long text, also where a secret lies across two of its pieces."""
    rest = ""
    for piece in pieces:
        text = hide(rest + piece)
        rest = text[-MAX_SECRET_LENGTH:]
        if len(text) > len(rest):
            yield text[:-MAX_SECRET_LENGTH]
    yield rest


def long_secrets() -> list[str]:
    """Return the secrets that MCP results must not have, longest first."""
    values = {each for value in known_secrets.values for each in (value, value.strip())}
    return sorted((each for each in values if len(each) >= MIN_HIDDEN_IN_RESULTS), key=len)[::-1]


def redact_form(text: str, form: str) -> str:
    """Replace one form of a secret with `***`. A short one must stand as a whole word."""
    if len(form) >= MIN_UNBOUNDED_LENGTH:
        return text.replace(form, "***")
    import re

    # A secret of one character would match too often, so it must be in quotes or alone on its line.
    neighbour = r"\w" if len(form) > 1 else r"[^'\"\n]"
    return re.sub(f"(?<!{neighbour}){re.escape(form)}(?!{neighbour})", "***", text)


def secret_parts(secret: str) -> set[str]:
    """Return a secret, and the parts of it that an error may show, such as a URL's password."""
    import re
    from urllib.parse import unquote

    parts = {secret, secret.strip()}
    pieces = [line.strip() for line in secret.splitlines()]  # a traceback may indent the lines
    pieces += secret.split()[-1:]  # the token in `Bearer TOKEN`
    if "://" not in secret:
        pieces.append(secret.partition(":")[2])  # the password in `user:password`
    # An `@` after a `?` may be in the query, or end a password that was not quoted.
    for login_pattern in ("[^?#]*", ".*"):
        if url := re.fullmatch(rf"[\w+.-]+://(?:({login_pattern})@)?[^/?#]*(.*)", secret.strip()):
            login, path_and_query = url[1] or "", url[2]
            password = login.partition(":")[2] or login
            parts |= {password, unquote(password), *re.split("[:@/?#]", password)[:1]}
            parts |= {
                part for part in (path_and_query, *path_and_query.split("?")) if len(part) > 1
            }
            pieces += re.split(
                "[:@/?#&=;]", f"{password}/{path_and_query}/{unquote(path_and_query)}"
            )
    return parts | {piece for piece in pieces if len(piece) >= MIN_PART_LENGTH}


def encoded_forms(part: str) -> set[str]:
    """Return the text as it is, and as `repr`, JSON, a URL, a shell or base64 would encode it."""
    import json
    import shlex
    from urllib import parse

    raw = part.encode(errors="surrogatepass")
    forms = {part, parse.quote(raw), parse.quote(raw, ""), parse.quote_plus(raw)}
    forms |= {repr(raw)[2:-1], ascii(part)[1:-1], shlex.quote(part).strip("'")}
    forms |= {repr(part)[1:-1], repr('"' + part)[2:-1]}  # without and with `\'`
    forms |= {json.dumps(part)[1:-1], json.dumps(part, ensure_ascii=False)[1:-1]}
    forms |= {repr(form)[1:-1] for form in forms}  # an escaped form inside an exception
    encoding = getattr(sys.stderr, "encoding", None) or "utf-8"
    forms |= {form.encode(encoding, "backslashreplace").decode(encoding) for form in forms}
    return {form for form in forms | base64_forms(raw) if form.strip()}


def base64_forms(raw: bytes) -> set[str]:
    """Return the base64 of some bytes, both alone and at any offset in longer data."""
    from base64 import b64encode, urlsafe_b64encode

    forms = set()
    for encode in (b64encode, urlsafe_b64encode):
        forms.add(encode(raw).decode())
        for offset in range(3):
            # A base64 character holds six bits. Leave out the characters at each end that also
            # hold bits of the surrounding data.
            first, last = (offset * 8 + 5) // 6, (offset + len(raw)) * 8 // 6
            if last - first >= MIN_UNBOUNDED_LENGTH:
                forms.add(encode(bytes(offset) + raw).decode()[first:last])
    return forms


def environment_values() -> set[str]:
    """Return the values of the environment variables. Any of them may be an undeclared token."""
    values = set()
    for name, value in os.environ.items():
        is_credential = name.upper().endswith(CREDENTIAL_ENDINGS)
        min_length = MIN_CREDENTIAL_LENGTH if is_credential else MIN_PART_LENGTH
        if len(text := value.strip()) >= min_length:
            values.add(text)
    return values


def register_secret(value: object) -> None:
    """Register a JSON value, or each string inside it, as a secret that `redact` hides."""
    if isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            if isinstance(item, (str, dict, list)):
                register_secret(item)
    elif value not in (None, ""):
        known_secrets.values.add(as_text(value))
        redact_standard_streams()


class RedactingStream(io.BufferedWriter):
    """The binary layer under stdout or stderr, which redacts all that is written."""

    spares_stdout = False  # true while descriptor 1 carries a command's result

    def __init__(self, descriptor: int, encoding: str) -> None:
        super().__init__(open(descriptor, "wb", buffering=0, closefd=False))
        self.text_encoding = encoding

    def write(self, data: Any, /) -> int:
        if self.spares_stdout and self.fileno() == 1:
            return super().write(data)
        text = redact(str(data, self.text_encoding, "surrogateescape"))
        super().write(text.encode(self.text_encoding, "surrogateescape"))
        self.flush()
        return memoryview(data).nbytes


def redact_standard_streams() -> None:
    """Redact stdout and stderr, where threads, asyncio and `logging` print their own tracebacks."""
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        if not isinstance(stream, io.TextIOWrapper):
            continue
        try:
            if isinstance(stream.buffer, RedactingStream) or stream.fileno() not in (1, 2):
                continue
            stream.flush()
            encoding = stream.encoding
            redacting_buffer = RedactingStream(stream.fileno(), encoding)
        except (OSError, ValueError):  # closed, or not a file
            continue
        # Change the stream in place, since a log handler may already refer to this object.
        io.TextIOWrapper.__init__(
            stream, redacting_buffer, encoding, "backslashreplace", write_through=True
        )


def quote(value: object) -> str:
    """Format a value for an error message: quoted, redacted, on one line, and short."""
    is_null_or_bool = value is None or type(value) is bool
    text = redact(as_text(value) if is_null_or_bool else safe_text(repr, value))
    return text if len(text) <= MAX_QUOTE_LENGTH else f"{text[:MAX_QUOTE_LENGTH]}..."
