"""Reading a reply, into memory or into a file."""

from __future__ import annotations

import json
import math
import os
import re
import time
from contextlib import suppress

from ..core import (
    CliError,
    UsageError,
    as_json_types,
    redact,
)
from .bodies import CHUNK_BYTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from http.client import HTTPResponse
    from pathlib import Path
    from typing import Any


MAX_REPLY_BYTES = 256 * 1024 * 1024  # of one that is not saved to a file
MAX_SHOWN_TEXT = 4000


class Download:
    """Saves a reply to a new file, which gets its final name only once it is complete."""

    def __init__(self, path: Path) -> None:
        self.path = path
        folder = os.path.dirname(path) or "."
        self.temporary = os.path.join(folder, f".download-{os.urandom(6).hex()}")
        if os.fspath(path) == "-" or os.path.lexists(path):
            why = (
                "stdout is reserved for the result"
                if os.fspath(path) == "-"
                else "it already exists"
            )
            raise UsageError(f"Cannot save to {os.fspath(path)!r}: {why}.", "Name a new file.")
        if not os.path.isdir(folder) or not os.access(folder, os.W_OK):
            message = f"Cannot save to {os.fspath(path)!r}: {folder} is not a writable folder."
            raise UsageError(message, "Create the folder first.")

    def attempt(self, action: Any, *arguments: object) -> Any:
        """Call a file function.

        Its OSError becomes a CliError, so it is not taken for a network error.
        """
        try:
            return action(*arguments)
        except OSError as error:
            message = f"Cannot save to {os.fspath(self.path)!r}: {error.strerror}."
            raise CliError(message, code="file_error") from None

    def save(self, response: HTTPResponse) -> dict[str, object]:
        try:
            with self.attempt(open, self.temporary, "wb") as file:
                size = sum(self.attempt(file.write, chunk) for chunk in chunks_of(response))
                self.attempt(file.close)
            self.attempt(open, self.path, "xb").close()  # fails if the name was taken meanwhile
            self.attempt(os.replace, self.temporary, self.path)
        finally:
            with suppress(OSError):
                os.unlink(self.temporary)
        content_type = response.headers.get("Content-Type")
        return {"file": os.fspath(self.path), "bytes": size, "content_type": content_type}


def chunks_of(response: HTTPResponse) -> Iterator[bytes]:
    while chunk := response.read(CHUNK_BYTES):
        yield chunk
    if response.length:
        raise ConnectionError("the reply was cut off")


def read_body(response: HTTPResponse) -> object:
    """Read a reply as JSON, text or None. Anything else is returned in base64."""
    raw = bytearray()
    for chunk in chunks_of(response):
        raw += chunk
        if max(len(raw), response.length or 0) > MAX_REPLY_BYTES:
            message = f"The API answered {response.status}, with over 256 MiB."
            raise CliError(message, code="reply_too_large", hint="Ask for less.")
    kind = response.headers.get("Content-Type")
    try:
        text = raw.decode(response.headers.get_content_charset() or "utf-8")
    except (ValueError, LookupError):
        return {"content_type": kind, "base64": as_json_types(bytes(raw))}
    return parsed_json(text) if "json" in (kind or "json").lower() else text or None


def parsed_json(text: str) -> Any:
    """Parse JSON, or return the text itself if it is not JSON. NaN and infinity stay text."""

    def number(digits: str) -> object:
        return value if math.isfinite(value := float(digits)) else digits

    try:
        return json.loads(text.lstrip("\ufeff") or "null", parse_constant=str, parse_float=number)
    except (ValueError, RecursionError):
        return text


class Reply:
    def __init__(self, response: HTTPResponse, url: str, body: Any) -> None:
        self.status, self.headers = response.status, response.headers
        self.url, self.body = url, body

    def retry_after(self) -> float | None:
        from email.utils import mktime_tz, parsedate_tz

        text = self.headers.get("Retry-After", "").strip()
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
            return float(text)
        try:
            return max(mktime_tz(parsedate_tz(text)) - time.time(), 0)  # type: ignore[arg-type]
        except (TypeError, ValueError, OverflowError):
            return None

    def links(self) -> dict[str, str]:
        return links_in(", ".join(self.headers.get_all("Link", [])))

    def has_failed(self) -> bool:
        """Whether the status, or a body such as `{"ok": false, "error": ...}`, reports
        a failure.
        """
        body = self.body if isinstance(self.body, dict) else {}
        is_denied = body.get("ok") is False or body.get("success") is False
        says_so = is_denied and bool(body.get("error") or body.get("errors"))
        return says_so or (self.status >= 300 and self.status != 304)

    def details(self) -> dict[str, object]:
        body = redact(self.body)[:MAX_SHOWN_TEXT] if isinstance(self.body, str) else self.body
        return {"status": self.status, "body": body}

    def error_message(self) -> str:
        """Return the error message in the body, on one line, or "" if there is none."""
        value = self.body
        while value and isinstance(value, (dict, list)):
            entries = value if isinstance(value, dict) else {"error": value[0]}
            value = next((entries[key] for key in MESSAGE_KEYS if entries.get(key)), None)
        if not isinstance(value, str) or value.lstrip().startswith("<"):  # HTML is no message
            return ""
        return " ".join(redact(value).split())[:300].rstrip(".")


MESSAGE_KEYS = "message msg detail error_description error errors title status".split()
QUOTED = r'"(?:\\.|[^"\\])*+"'


def links_in(header: str) -> dict[str, str]:
    """Return the targets of a `Link` header (RFC 8288), by relation."""
    links: dict[str, str] = {}
    for target, parameters in re.findall(rf'<([^<>]*)>((?:[^,"<]|{QUOTED})*+)', header):
        pairs = re.findall(rf";\s*+([^=;\s]*+)\s*+(?:=\s*+({QUOTED}|[^;]*))?", parameters)
        relations = next((value for name, value in pairs if name.lower() == "rel"), "")
        for relation in relations.strip("\"' ").lower().split():
            links.setdefault(relation, target.strip())
    return links
