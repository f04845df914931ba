"""Reading a reply, into memory or into a file."""

from __future__ import annotations

import json
import math
import os
import re
import time
from contextlib import suppress

from ..core import CliError, UsageError, as_json_types, exact_number, redact
from .bodies import CHUNK_BYTES, bare_media_type, is_json_type

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from http.client import HTTPResponse
    from pathlib import Path
    from typing import Any

MAX_REPLY_BYTES = 256 * 1024 * 1024  # once decompressed, of a reply that is not saved to a file
MAX_SHOWN_TEXT = 4000
MESSAGE_KEYS = "message msg detail error_description error errors title status".split()
QUOTED_STRING = r'"(?:\\.|[^"\\])*+"'


class ApiError(CliError):
    """A failed request. Its details are no result, so they stay out of a redirected stdout."""

    details_on_stderr = True


class UnreadableReply(Exception):
    """The body of a reply is not what its headers say.

    The message continues "answered 200, but".
    """


class Download:
    """Saves a reply to stdout, or to a new file, which gets its name only once it is complete."""

    def __init__(self, path: Path) -> None:
        self.path = path
        folder = os.path.dirname(path) or "."
        self.temporary = os.path.join(folder, f".download-{os.urandom(6).hex()}")
        self.is_stdout, self.has_printed = os.fspath(path) == "-", False
        self.stdout: Any = None  # the session sets it
        if self.is_stdout:
            return
        if os.path.lexists(path):
            message = f"Cannot save to {os.fspath(path)!r}: it already exists."
            raise UsageError(message, "Name a new file.")
        if not os.path.isdir(folder) or not os.access(folder, os.W_OK):
            message = f"Cannot save to {os.fspath(path)!r}: {folder} is not a writable folder."
            raise UsageError(message, "Create the folder first.")

    def has_extension(self, *extensions: str) -> bool:
        return os.fspath(self.path).lower().endswith(extensions)

    def attempt(self, action: Any, *arguments: object) -> Any:
        """Call a file function, and raise its OSError as one that no network error looks like."""
        try:
            return action(*arguments)
        except OSError as error:
            message = f"Cannot save to {os.fspath(self.path)!r}: {error.strerror}."
            raise CliError(message, code="file_error") from None

    def save(self, response: HTTPResponse) -> dict[str, object] | None:
        if self.is_stdout:
            for chunk in body_chunks(response):
                self.has_printed = True
                self.attempt(self.stdout.write, chunk)
            return None
        # Servers label a .tar.gz as gzip-encoded, though the caller wants it as it is.
        read = received_chunks if self.has_extension(".gz", ".tgz") else body_chunks
        try:
            with self.attempt(open, self.temporary, "wb") as file:
                size = sum(self.attempt(file.write, chunk) for chunk in read(response))
                self.attempt(file.close)
            self.attempt(open, self.path, "xb").close()  # fails if the name was taken meanwhile
            self.attempt(os.replace, self.temporary, self.path)
        finally:
            with suppress(OSError):
                os.unlink(self.temporary)
        content_type = response.headers.get("Content-Type")
        return {"file": os.fspath(self.path), "bytes": size, "content_type": content_type}


def received_chunks(response: HTTPResponse) -> Iterator[bytes]:
    """Yield the bytes of a body as they arrive."""
    while chunk := response.read1(CHUNK_BYTES):
        yield chunk
    if response.length:
        raise ConnectionError("the reply was cut off")


def body_chunks(response: HTTPResponse) -> Iterator[bytes]:
    """Yield a body, decompressed, in chunks of a bounded size."""
    encoding = response.headers.get("Content-Encoding", "").strip().lower()
    if encoding in ("br", "zstd", "compress"):
        raise UnreadableReply(f"it is compressed with {encoding}, which we did not ask for")
    if encoding not in ("gzip", "x-gzip", "deflate"):
        yield from received_chunks(response)
        return
    import zlib

    inflater = None
    for data in received_chunks(response):
        while data:
            if inflater is None or inflater.eof:  # gzip data may have several members
                inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
            try:
                chunk = inflater.decompress(data, CHUNK_BYTES)
                while len(chunk) == CHUNK_BYTES and not inflater.eof:
                    yield chunk
                    chunk = inflater.decompress(inflater.unconsumed_tail, CHUNK_BYTES)
            except zlib.error:
                raise UnreadableReply(f"it is not valid {encoding} data") from None
            yield chunk
            data = inflater.unused_data
    if inflater and not inflater.eof:
        raise ConnectionError("the reply was cut off")


def too_large_error(status: int) -> CliError:
    message = f"The API answered {status}, with over 256 MiB."
    return ApiError(message, code="reply_too_large", hint="Ask for less.")


def read_bytes(response: HTTPResponse) -> bytearray:
    data = bytearray()
    for chunk in body_chunks(response):
        data += chunk
        if max(len(data), response.length or 0) > MAX_REPLY_BYTES:
            raise too_large_error(response.status)
    return data


def parse_json(text: str) -> Any:
    """Parse JSON, and keep the digits of its numbers. NaN and infinity become text."""

    def number(digits: str) -> object:
        return exact_number(digits) if math.isfinite(float(digits)) else digits

    try:
        return json.loads(text.lstrip("\ufeff"), parse_constant=str, parse_float=number)
    except RecursionError:
        raise ValueError("it is nested too deep") from None


def json_or_text(text: str) -> Any:
    try:
        return parse_json(text)
    except ValueError:
        return text


class Reply:
    """A reply whose body is JSON data, text, None if it is empty, or else its bytes in base64."""

    def __init__(self, response: HTTPResponse, url: str) -> None:
        self.status, self.headers, self.url = response.status, response.headers, url
        self.media_type = bare_media_type(self.headers.get("Content-Type"))
        self.body: Any = None
        self.size = 0
        self.data: bytes | bytearray = b""  # the body as it came, unless it is JSON
        self.is_binary = False
        self.problem: str | None = None  # why the body is not what was asked for

    def decode(self, data: bytes | bytearray) -> None:
        """Set the body from its bytes."""
        self.size = len(data)
        self.data = b"" if is_json_type(self.media_type) else data
        try:
            text = data.decode(self.headers.get_content_charset() or "utf-8")
        except (ValueError, LookupError):
            content_type = self.headers.get("Content-Type")
            self.body = {"content_type": content_type, "base64": as_json_types(bytes(data))}
            self.is_binary = True
            if is_json_type(self.media_type):
                self.problem = "its JSON is not UTF-8"
            return
        self.body = text or None
        try:
            if text and "json" in (self.media_type or "json"):
                self.body = parse_json(text)
        except ValueError as error:
            if self.media_type and text.lstrip("\ufeff \r\n").startswith(("{", "[", '"')):
                self.problem = f"its JSON is cut off or invalid ({error})"

    def retry_after(self) -> float | None:
        """Return the seconds to wait that the Retry-After header asks for, if it does."""
        from email.utils import mktime_tz, parsedate_tz

        text = self.headers.get("Retry-After", "").strip()
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
            return float(text)
        try:
            return max(mktime_tz(parsedate_tz(text)) - time.time(), 0)  # type: ignore[arg-type]
        except (TypeError, ValueError, OverflowError):
            return None

    def links(self) -> dict[str, str]:
        headers = self.headers.get_all("Link")
        return links_in(", ".join(headers)) if headers else {}

    def has_failed(self) -> bool:
        """Whether the status, or a body like `{"ok": false, "error": ...}`, reports a failure."""
        body = self.body if isinstance(self.body, dict) else {}
        is_denied = body.get("ok") is False or body.get("success") is False
        says_so = is_denied and bool(body.get("error") or body.get("errors"))
        return says_so or not (200 <= self.status < 300 or self.status == 304)

    def details(self) -> dict[str, object]:
        """Return the `details` of an error about this reply."""
        body = redact(self.body)[:MAX_SHOWN_TEXT] if isinstance(self.body, str) else self.body
        details = {"status": self.status, "body": body}
        for name, value in self.headers.items():
            if re.search(r"(?i)(request|correlation)-?id$", name):
                details.setdefault("request_id", value)
        if challenges := self.headers.get_all("WWW-Authenticate"):
            details["www_authenticate"] = ", ".join(challenges)
        return details

    def error_message(self) -> str:
        """Return the error message in the body, on one line, or "" if there is none."""
        value = self.body
        while value and isinstance(value, (dict, list)):
            entries = value if isinstance(value, dict) else {"error": value[0]}
            value = next((entries[key] for key in MESSAGE_KEYS if entries.get(key)), None)
        if not isinstance(value, str) or value.lstrip().startswith("<"):  # HTML is no message
            return ""
        return " ".join(redact(value).split())[:300].rstrip(".")


def links_in(header: str) -> dict[str, str]:
    """Return the targets of a `Link` header (RFC 8288), by relation."""
    links: dict[str, str] = {}
    for target, parameters in re.findall(rf'<([^<>]*)>((?:[^,"<]|{QUOTED_STRING})*+)', header):
        pairs = re.findall(rf";\s*+([^=;\s]*+)\s*+(?:=\s*+({QUOTED_STRING}|[^;]*))?", parameters)
        relations = next((value for name, value in pairs if name.lower() == "rel"), "")
        for relation in relations.strip("\"' ").lower().split():
            links.setdefault(relation, target.strip())
    return links
