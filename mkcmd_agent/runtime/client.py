"""The HTTP client behind this program's API commands.

`mkcmd-agent upgrade` replaces this file. The URL and the credentials are in the setup that makes
the `Api`, which is yours to edit. A call starts at the bottom, in `Api`. `urllib` is imported only
for a request, so that help and listings stay quick.
"""

from __future__ import annotations

import json
import os
import re
import time
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict
from urllib.parse import parse_qs, quote, urlencode, urljoin, urlsplit

from .core import (
    CliError,
    Context,
    UsageError,
    as_json_types,
    as_text,
    dump_json,
    ignore_os_error,
    is_finite,
    redact,
    redact_json,
    without_none,
)

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from http.client import HTTPResponse
    from pathlib import Path
    from typing import Unpack

    Values = Mapping[str, Any]

    class Parts(TypedDict, total=False):
        """What a request may have. A value that is None is not sent."""

        path: Values  # for the `{name}` and `{name:path}` in the template
        query: Values  # a list repeats its name, and a dict is sent as `name[key]`
        headers: Values
        fields: Values  # of a JSON object
        json: object  # a whole JSON body, with any null that it holds
        form: Values
        multipart: Values  # a Path is sent as a file
        content: Path | str | bytes | None  # the whole body
        content_type: str
        save_to: Path  # a new file, for the reply
        dry_run: bool


__all__ = ["Api", "ByCursor", "ById", "ByOffset", "ByPage", "Page"]
__all__ += ["as_json", "basic", "bearer", "cookies", "delimited", "unless_dry_run", "with_nulls"]

CHUNK_BYTES = 256 * 1024
MAX_REPLY_BYTES = 256 * 1024 * 1024  # of one that is not saved to a file
MAX_SHOWN_TEXT = 4000
MAX_REDIRECTS = 10
MAX_RETRIES = 3
MAX_RETRY_AFTER = 30  # seconds
MAX_EMPTY_PAGES = 100  # in a row, each with a new cursor
MAX_EMPTY_NUMBERS = 3  # the same for page numbers, past whose end some servers link on for ever
COOKIE_SIGNS = "!#$%&'()*+/:<=>?@[]^`{|}"  # those that RFC 6265 allows in a value
NULL = object()  # a body field that is sent as null


# ==== values ======================================================================================


def bearer(token: str | None, scheme: str = "Bearer") -> str | None:
    """An Authorization header. A token that brings its own scheme keeps it."""
    words = (token or "").split()
    return " ".join([scheme, *words][-2:]) if words else None


def basic(login: str | None) -> str | None:
    """An Authorization header, from `user:password`."""
    from base64 import b64encode

    user, _, password = (login or "").strip().partition(":")
    return f"Basic {b64encode(f'{user}:{password}'.encode()).decode()}" if login else None


def cookies(values: Values) -> str | None:
    pairs = [f"{name}={quote(text, safe=COOKIE_SIGNS)}" for name, text in pairs_of(values)]
    return "; ".join(pairs) or None


def delimited(values: Any, separator: str = ",") -> str | None:
    """A list, or a dict's keys and values in turn, as one text."""
    if isinstance(values, dict):
        values = [part for pair in values.items() for part in pair]
    return None if values is None else separator.join(map(wire_text, values))


def as_json(value: object) -> str | None:
    return None if value is None else dump_json(wire_value(value))


def with_nulls(fields: Values | None) -> dict[str, Any]:
    """For `fields={**with_nulls(more)}`: a null that the caller wrote is sent."""
    return {key: NULL if value is None else value for key, value in (fields or {}).items()}


def unless_dry_run(arguments: dict[str, Any]) -> bool:
    """For `@command(confirm=...)`."""
    return not arguments["dry_run"]


def wire_value(value: Any) -> Any:
    """As JSON. A time with no zone is the caller's local time, and APIs want to be told which."""
    if isinstance(value, dict):
        return {key: wire_value(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [wire_value(item) for item in value]
    if hasattr(value, "astimezone") and value.tzinfo is None:
        value = value.astimezone()
    return None if value is NULL else as_json_types(value)


def wire_text(value: object) -> str:
    value = wire_value(value)
    return dump_json(value) if isinstance(value, (dict, list)) else as_text(value)


def pairs_of(values: Values) -> Iterator[tuple[str, str]]:
    """For a query or a form."""
    for name, value in values.items():
        if isinstance(value, dict):
            yield from pairs_of({f"{name}[{key}]": item for key, item in value.items()})
        elif isinstance(value, (list, tuple)):
            for index, item in enumerate(value):
                yield from pairs_of({f"{name}[{index}]" if isinstance(item, dict) else name: item})
        elif value is not None:
            yield name, wire_text(value)


def encoded(values: Values) -> str:
    return urlencode(list(pairs_of(values)), quote_via=quote, errors="surrogateescape")


def filled_path(template: str, values: Values) -> str:
    """No value can lead to another endpoint."""

    def segments(placeholder: re.Match[str]) -> str:
        name = placeholder[1]
        value = values[name]
        text = str(delimited(value)) if isinstance(value, (list, dict)) else wire_text(value)
        parts = text.split("/") if placeholder[2] else [text]
        if value is None or not {"", ".", ".."}.isdisjoint(parts):
            message = f"Invalid value for {name}: {text!r} would lead to another endpoint."
            raise UsageError(message, "No part of a URL's path may be empty, `.` or `..`.")
        return "/".join(quote(part, safe="", errors="surrogateescape") for part in parts)

    return re.sub(r"\{([^{}]+?)(:path)?\}", segments, template)


def header_texts(values: Values) -> dict[str, str]:
    headers = {}
    for name, value in without_none(values).items():
        text = (str(delimited(value)) if isinstance(value, list) else wire_text(value)).strip()
        if not text.isprintable():
            message = f"The value for the header {name} holds a line break or a control character."
            raise UsageError(message, "Give it as one line.")
        headers[name.title()] = text.encode().decode("latin-1")  # so that it goes out as UTF-8
    return headers


# ==== bodies ======================================================================================


class Upload:
    def __init__(self, path: os.PathLike[str]) -> None:
        self.path = os.fspath(path)
        if not os.path.isfile(path) or not os.access(path, os.R_OK):
            message = f"Cannot upload {self.path!r}: it is no file that can be read."
            raise UsageError(message, "Name a regular file.")
        self.size = os.path.getsize(path)

    def __len__(self) -> int:
        return self.size

    def chunks(self) -> Iterator[bytes]:
        """A failure here leaves the request short of its length, so the server discards it."""
        try:
            with open(self.path, "rb") as file:
                left = self.size
                while left and (chunk := file.read(min(left, CHUNK_BYTES))):
                    left -= len(chunk)
                    if not left and file.read(1):
                        raise OSError(0, "it grew meanwhile")
                    yield chunk
            if left:
                raise OSError(0, "it shrank meanwhile")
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


# ==== replies =====================================================================================


class Download:
    """The file gets its name only once it is whole."""

    def __init__(self, path: Path) -> None:
        self.path = path
        folder = os.path.dirname(path) or "."
        self.draft = os.path.join(folder, f".download-{os.urandom(6).hex()}")
        if os.fspath(path) == "-" or os.path.lexists(path):
            why = "stdout carries only the result" if os.fspath(path) == "-" else "it exists"
            raise UsageError(f"Cannot save to {os.fspath(path)!r}: {why}.", "Name a new file.")
        if not os.path.isdir(folder) or not os.access(folder, os.W_OK):
            message = f"Cannot save to {os.fspath(path)!r}: {folder} is no folder to write in."
            raise UsageError(message, "Create the folder first.")

    def attempt(self, action: Any, *arguments: object) -> Any:
        """A full disk must not pass for a lost connection."""
        try:
            return action(*arguments)
        except OSError as error:
            message = f"Cannot save to {os.fspath(self.path)!r}: {error.strerror}."
            raise CliError(message, code="file_error") from None

    def save(self, response: HTTPResponse) -> dict[str, object]:
        try:
            with self.attempt(open, self.draft, "wb") as file:
                size = sum(self.attempt(file.write, chunk) for chunk in chunks_of(response))
                self.attempt(file.close)
            self.attempt(open, self.path, "xb").close()  # fails if the name was taken meanwhile
            self.attempt(os.replace, self.draft, self.path)
        finally:
            ignore_os_error(os.unlink, self.draft)
        content_type = response.headers.get("Content-Type")
        return {"file": os.fspath(self.path), "bytes": size, "content_type": content_type}


def chunks_of(response: HTTPResponse) -> Iterator[bytes]:
    while chunk := response.read(CHUNK_BYTES):
        yield chunk
    if response.length:
        raise ConnectionError("the reply broke off")


def read_body(response: HTTPResponse) -> object:
    """JSON, text or None; anything else in base64, so that no byte is lost."""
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
    """The text itself, if it is no JSON. So too a number that JSON cannot hold."""

    def number(digits: str) -> object:
        return value if is_finite(value := float(digits)) else digits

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
        """Some APIs answer 200 whatever happens, and say the rest in the body."""
        body = self.body if isinstance(self.body, dict) else {}
        is_denied = body.get("ok") is False or body.get("success") is False
        says_so = is_denied and bool(body.get("error") or body.get("errors"))
        return says_so or (self.status >= 300 and self.status != 304)

    def details(self) -> dict[str, object]:
        body = redact(self.body)[:MAX_SHOWN_TEXT] if isinstance(self.body, str) else self.body
        return {"status": self.status, "body": body}

    def complaint(self) -> str:
        """The server's own words, on one line."""
        said = self.body
        while said and isinstance(said, (dict, list)):
            entries = said if isinstance(said, dict) else {"error": said[0]}
            said = next((entries[key] for key in COMPLAINT_KEYS if entries.get(key)), None)
        is_prose = isinstance(said, str) and not said.lstrip().startswith("<")
        return " ".join(redact(said).split())[:300].rstrip(".") if is_prose else ""


COMPLAINT_KEYS = "message msg detail error_description error errors title status".split()
QUOTED = r'"(?:\\.|[^"\\])*+"'


def links_in(header: str) -> dict[str, str]:
    """The targets of a `Link` header (RFC 8288), by relation."""
    links: dict[str, str] = {}
    for target, parameters in re.findall(rf'<([^<>]*)>((?:[^,"<]|{QUOTED})*+)', header):
        pairs = re.findall(rf";\s*+([^=;\s]*+)\s*+(?:=\s*+({QUOTED}|[^;]*))?", parameters)
        relations = next((value for name, value in pairs if name.lower() == "rel"), "")
        for relation in relations.strip("\"' ").lower().split():
            links.setdefault(relation, target.strip())
    return links


CODES = {401: "unauthorized", 403: "forbidden", 404: "not_found", 410: "not_found"}
CODES |= {409: "conflict", 412: "conflict", 429: "rate_limited"}
CHECK_FIRST = "It may have been done. Check before you run it again."


def failure(request: Request, reply: Reply, secrets: list[str]) -> CliError:
    code = CODES.get(reply.status, "server_error" if reply.status >= 500 else "invalid")
    if code == "forbidden" and reply.headers.get("X-RateLimit-Remaining") == "0":
        code = "rate_limited"
    hint = None
    if code in ("unauthorized", "forbidden") and secrets:
        hint = f"Check {' and '.join(secrets)}."
    elif code == "rate_limited":
        wait = reply.retry_after()
        hint = f"Try again in {wait:.0f} s." if wait else "Try again later."
    elif code == "server_error" and request.writes:
        hint = CHECK_FIRST
    outcome = f"answered {reply.status}" if reply.status >= 300 else "failed"
    message = f"{request} {outcome}: {reply.complaint()}".removesuffix(": ")
    return CliError(f"{message}.", code=code, hint=hint, details=reply.details())


# ==== requests ====================================================================================


class Request:
    """Its URL and headers hold no credentials. They are added on the way out, for one origin."""

    def __init__(self, method: str, url: str, parts: Parts, *, writes: bool) -> None:
        self.method, self.url, self.writes = method, url, writes
        self.body = body_of(method, parts)
        self.download = Download(parts["save_to"]) if "save_to" in parts else None
        self.headers = {"Accept": "*/*" if self.download else "application/json, */*;q=0.8"}
        if self.body:
            self.headers["Content-Type"] = parts.get("content_type", self.body.content_type)
            self.headers["Content-Length"] = str(sum(map(len, self.body.pieces)))
        self.own_headers = header_texts(parts.get("headers", {}))
        self.has_connected = False

    def __str__(self) -> str:
        return f"{self.method} {self.url.partition('?')[0]}"

    def exchange(self, url: str, headers: dict[str, str], timeout: float) -> Reply:
        """One try. Any status is a reply, and no redirect is followed."""
        import http.client
        import urllib.request

        def connection(kind: Any, host: str, **options: Any) -> Any:
            made = kind(host, **options)
            made.request = partial(self.send, made, made.request)
            return made

        class Handler(urllib.request.AbstractHTTPHandler):
            http_request = https_request = urllib.request.AbstractHTTPHandler.do_request_

            def http_open(self, outgoing: Any) -> Any:
                return self.do_open(partial(connection, http.client.HTTPConnection), outgoing)

            def https_open(self, outgoing: Any) -> Any:
                secure = partial(connection, http.client.HTTPSConnection, context=tls_context())
                return self.do_open(secure, outgoing)

        opener = urllib.request.OpenerDirector()
        for handler in (urllib.request.ProxyHandler(), Handler(), urllib.request.UnknownHandler()):
            opener.add_handler(handler)
        self.has_connected = False
        chunks = self.body.chunks() if self.body else None
        outgoing = urllib.request.Request(url, chunks, headers, method=self.method)
        with opener.open(outgoing, timeout=timeout) as response:
            if self.download and 200 <= response.status < 300:
                return Reply(response, self.url, self.download.save(response))
            return Reply(response, self.url, read_body(response))

    def send(self, connection: Any, send: Any, *arguments: Any, **options: Any) -> None:
        connection.connect()
        self.has_connected = True
        try:
            send(*arguments, **options)
        except TimeoutError:
            raise
        except OSError:  # a server may refuse an upload halfway, and its reply then says why
            pass

    def unanswered(self, cause: object) -> CliError:
        reason = str(getattr(cause, "strerror", None) or cause).rstrip(".")
        if self.writes and self.has_connected:
            message = f"{self} got no answer: {reason}."
            return CliError(message, code="outcome_unknown", hint=CHECK_FIRST)
        hint = "Check the URL and the network." + (" Nothing was sent." if self.writes else "")
        return CliError(f"{self} got no answer: {reason}.", code="unreachable", hint=hint)

    def follow(self, reply: Reply) -> None:
        """A write is repeated whole, at its own origin, or not at all."""
        target = resolved(self.url, reply.headers["Location"])
        is_repeatable = reply.status in (307, 308) and origin_of(target) == origin_of(self.url)
        if is_safe_step(self.url, target) and (is_repeatable or not (self.writes or self.body)):
            self.url = target
            return
        location = target.partition("?")[0]
        message = f"{self} was redirected to {location}, which is not safe to follow."
        details = {**reply.details(), "location": location}
        if self.writes and reply.status in (302, 303):
            raise CliError(message, code="outcome_unknown", hint=CHECK_FIRST, details=details)
        hint = "Nothing was done. If the API has moved, set its new URL."
        raise CliError(message, code="redirected", hint=hint, details=details)


@cache
def tls_context() -> Any:
    import ssl

    return ssl.create_default_context()


def origin_of(url: str) -> tuple[str, str, int] | None:
    """None, unless it is a plain HTTP or HTTPS URL."""
    try:
        parts = urlsplit(url)
        port = parts.port or {"http": 80, "https": 443}.get(parts.scheme)
        (parts.hostname or "").encode("idna")
    except ValueError:
        return None
    is_plain = parts.scheme in ("http", "https") and not re.search(r"[@\\%\s]", parts.netloc)
    return (parts.scheme, parts.hostname, port) if is_plain and parts.hostname and port else None


def resolved(url: str, reference: str, encoding: str = "latin-1") -> str:
    """Servers leave spaces and letters unescaped. Headers reach us as Latin-1."""
    escaped = quote(reference.strip().encode(encoding, "replace"), safe="%/:?&=@+,;$!*'()[]#")
    try:
        return urljoin(url, escaped).partition("#")[0]
    except ValueError:
        return escaped


def is_safe_step(url: str, target: str) -> bool:
    origin = origin_of(target)
    return origin is not None and (origin[0] == "https" or urlsplit(url).scheme == "http")


def with_query(url: str, query: str) -> str:
    return f"{url}{'&' if '?' in url else '?'}{query}" if query else url


# ==== pages =======================================================================================


class Page(TypedDict):
    """Part of a list, or all of it.

    Attributes:
        next: The arguments for the next page, or null at the end.
        meta: What else the reply held.
    """

    items: list[Any]
    next: dict[str, Any] | None
    meta: NotRequired[dict[str, Any]]


# Keys of a reply, as `plain_name` spells them.
PAGING_OBJECTS = re.compile(r".*(meta|metadata|pagination|paging|page|info|links|cursors?)")
NEXT_KEYS = "nextlink odatanextlink nexturl nexturi nextpageurl nextpageuri nextpage next"
CURSOR_KEYS = f"""nextcursor nextpagetoken nexttoken nextmarker nextcontinuationtoken {NEXT_KEYS}
    endcursor continuationtoken lastid after"""
MORE_KEYS = "hasmore hasnext hasnextpage moreresults istruncated"
PICKING_NAMES = "page perpage pagesize pagenumber limit offset skip cursor size count"
TOTAL_KEYS = "totalcount total totalresults totalitems totalelements totalsize totalrecords"


def plain_name(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def member(value: Any, path: str) -> Any:
    """`a.b` of a JSON value, or None."""
    for key in [path] if isinstance(value, dict) and path in value else path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def whole_number(value: object) -> int | None:
    return int(str(value)) if re.fullmatch(r"[0-9]{1,30}", str(value)) else None


def first_whole_number(*values: object) -> int:
    return next(each for each in map(whole_number, values) if each is not None)


class Sheet:
    """One reply as a list, and what it says of the rest."""

    def __init__(self, request: Request, reply: Reply, key: str | None, is_key_sure: bool) -> None:
        body = parsed_json(reply.body) if isinstance(reply.body, str) else reply.body
        if not isinstance(body, (list, dict, type(None))):
            message = f"{request} answered {reply.status}, but not with a list."
            hint = "Check the URL: this may be a login page."
            raise CliError(message, code="server_error", hint=hint, details=reply.details())
        self.reply, self.key = reply, key
        self.rest: dict[str, Any] = body if isinstance(body, dict) else {}
        self.items: list[Any] = body if isinstance(body, list) else self.take_list(is_key_sure)
        self.facts: dict[str, Any] = {}
        for name, value in self.rest.items():
            if isinstance(value, dict) and PAGING_OBJECTS.fullmatch(plain_name(name)):
                self.facts |= {plain_name(inner): fact for inner, fact in value.items()}
        self.facts |= {plain_name(name): value for name, value in self.rest.items()}

    def take_list(self, is_key_sure: bool) -> list[Any]:
        """The one at `key`. Where that may be wrong, the longest, whose key is then noted."""
        places = {name: (self.rest, name) for name in self.rest}
        for outer, value in self.rest.items():
            if isinstance(value, dict):
                places |= {f"{outer}.{name}": (value, name) for name in value}
        lists = {k: owner[n] for k, (owner, n) in places.items() if isinstance(owner[n], list)}
        if self.key not in places and not is_key_sure:
            # An API may leave an empty list out, so only records can overrule a document.
            likely = [k for k, v in lists.items() if not self.key or v and isinstance(v[0], dict)]
            self.key = max(likely, key=lambda key: len(lists[key]), default=self.key)
        if self.key is None or self.key not in lists:
            return []
        owner, name = places[self.key]
        return list(owner.pop(name))

    def fact(self, names: str) -> Any:
        return next((self.facts[name] for name in names.split() if name in self.facts), None)

    def total_in_header(self) -> int | None:
        headers = self.reply.headers
        return whole_number(headers.get("X-Total-Count") or headers.get("X-Total"))

    def total(self) -> int | None:
        total = self.total_in_header()
        return whole_number(self.fact(TOTAL_KEYS)) if total is None else total

    def has_reached_total(self, count: int) -> bool:
        total = self.total()
        return total is not None and count >= total

    def next_link(self) -> str | None:
        if link := self.reply.links().get("next"):
            return resolved(self.reply.url, link)
        link = self.fact(NEXT_KEYS)
        if isinstance(link, dict):
            link = link.get("href") or link.get("uri") or link.get("url")
        if isinstance(link, str) and re.match(r"https?://|[^?\s]*\?[^=\s]+=", link):
            return resolved(self.reply.url, link, "utf-8")
        return None

    def links_to_no_more(self) -> bool:
        """For one with no next link: whether it shows that it would have had one."""
        is_blank = any(not self.facts.get(key, True) for key in NEXT_KEYS.split())
        return is_blank or not self.reply.links().keys().isdisjoint(["first", "prev", "last"])

    def meta(self) -> dict[str, Any]:
        used = f"{CURSOR_KEYS} {MORE_KEYS}".split()
        return {key: value for key, value in self.rest.items() if plain_name(key) not in used}


class Paging:
    """How an API that sends no `Link` header is asked for its next page."""

    def __init__(self, name: str) -> None:
        self.name = name  # in the query

    def after(self, sheet: Sheet, pager: Pager) -> Values | None:
        """What to change in the query; None at the end."""
        raise NotImplementedError


class ByPage(Paging):
    def __init__(self, name: str, first: int = 1) -> None:
        self.name, self.first = name, first

    def after(self, sheet: Sheet, pager: Pager) -> Values | None:
        echo = sheet.fact(f"{plain_name(self.name)} number pagenumber currentpage")
        number = first_whole_number(pager.query.get(self.name), echo, self.first)
        at_least = max(len(pager.items), (number - max(self.first, 1) + 1) * len(sheet.items))
        pages = whole_number(sheet.fact("totalpages pagecount pages lastpage")) or 0
        is_last = sheet.has_reached_total(at_least) and number - self.first + 1 >= pages
        return None if is_last else {self.name: number + 1}


class ByOffset(Paging):
    def __init__(self, name: str, first: int = 0) -> None:
        self.name, self.first = name, first

    def after(self, sheet: Sheet, pager: Pager) -> Values | None:
        echo = sheet.fact(plain_name(self.name))
        offset = first_whole_number(pager.query.get(self.name), echo, self.first) + len(sheet.items)
        may_count_from_1 = self.first or "index" in self.name.lower()
        at_least = max(len(pager.items), offset - bool(may_count_from_1))
        return None if sheet.has_reached_total(at_least) else {self.name: offset}


class ByCursor(Paging):
    """`key` is where the reply has the cursor, if that is under none of the usual names."""

    def __init__(self, name: str, key: str | None = None) -> None:
        self.name, self.key = name, key

    def after(self, sheet: Sheet, pager: Pager) -> Values | None:
        usual = f"{CURSOR_KEYS} {plain_name(self.name)}"
        cursor = member(sheet.rest, self.key) if self.key else sheet.fact(usual)
        cursor = cursor.get(self.name) if isinstance(cursor, dict) else cursor
        if re.search(r"(?i)cursor|token|marker", self.name):
            headers = {plain_name(name): text for name, text in sheet.reply.headers.items()}
            named = (text for name, text in headers.items() if name.endswith(plain_name(self.name)))
            cursor = cursor or next(named, None)
        if sheet.items and sheet.fact(MORE_KEYS):
            for name, value in pager.query.items():
                goes_back = isinstance(value, str) and plain_name(name) in (
                    "before",
                    "endingbefore",
                )
                if goes_back and (first := member(sheet.items[0], "id")):
                    return {name: first}
            cursor = cursor or member(sheet.items[-1], "id")
        is_stuck = not sheet.items and cursor == pager.query.get(self.name)
        return {self.name: cursor} if cursor and not is_stuck else None


class ById(Paging):
    """By the highest number so far. An API that also has `before` may list the newest first."""

    def __init__(self, name: str, before: str | None = None, key: str = "id") -> None:
        self.name, self.before, self.key = name, before, key

    def after(self, sheet: Sheet, pager: Pager) -> Values | None:
        ids = [member(item, self.key) for item in sheet.items]
        if not ids or None in ids:
            raise pager.stuck(f"a page has no item with an `{self.key}`")
        for each in set(map(wire_text, ids)):
            pager.refuse_repeat((self.key, each))
        if None in map(whole_number, ids):
            return {self.name: ids[-1]}
        if self.before and pager.query.get(self.name) is None:
            older = {self.before: min(ids, key=int)}
            is_asked_for = pager.query.get(self.before) is not None
            if is_asked_for or pager.fetched(pager.request_with(older)).items:
                return older
        return {self.name: max(ids, key=int)}


class Pager:
    """Reads on until it can tell the caller how to, or to the end."""

    def __init__(
        self, api: Api, template: str, parts: Parts, by: Paging | None, key: str | None
    ) -> None:
        self.api, self.template, self.parts, self.by, self.key = api, template, parts, by, key
        self.query = dict(parts.get("query", {}))
        self.request = api.prepare("GET", template, parts, writes=False)
        self.items: list[Any] = []
        self.meta: dict[str, Any] = {}
        self.next = self.arguments({})  # for the first page that is not in `items`, if known
        self.seen: set[object] = set()
        self.changing: set[str] = set()  # the keys of `meta` that tell only of one page
        self.total = self.pages = self.empty_pages = 0
        self.follows_links = self.is_stuck = False

    def read(self, reply: Reply, *, to_the_end: bool) -> Page:
        sheet = Sheet(self.request, reply, self.key, is_key_sure=False)
        if sheet.key is None and sheet.rest and self.by is None:  # one thing, where a list was due
            sheet.items, sheet.rest = [sheet.rest], {}
        is_from_start = self.by is not None and self.query.get(self.by.name) is None
        count, arguments = 0, self.next  # the latest place that a caller could go on from
        try:
            while self.take(sheet):
                if self.next is not None:
                    count, arguments = len(self.items), self.next
                    if sheet.items and not to_the_end:
                        break
                self.api.ctx.progress(len(self.items), sheet.total(), "items")
                sheet = self.fetched(self.request)
            if self.is_stuck and to_the_end:
                raise self.stuck("the API has more, but does not say how to ask for it")
        except CliError as error:
            count = len(self.items) if error.code == "incomplete_list" and not count else count
            known = error.details if isinstance(error.details, dict) else {}
            error.details = {**known, "items": self.items[:count], "next": arguments}
            raise
        meta = {key: value for key, value in self.meta.items() if key not in self.changing}
        lacks_some = is_from_start and self.next is None and self.total > len(self.items)
        meta |= {"incomplete": True} if self.is_stuck or lacks_some else {}
        page: Page = {"items": self.items, "next": self.next}
        return {**page, "meta": redact_json(meta)} if meta else page

    def take(self, sheet: Sheet) -> bool:
        """Keep a page, and aim the request at the next. False at the end."""
        self.pages += 1
        if sheet.items and self.pages > 1:
            self.refuse_repeat(hash(dump_json(sheet.items)))
        self.empty_pages = 0 if sheet.items else self.empty_pages + 1
        self.items += sheet.items
        if sheet.items:
            self.key, self.total = sheet.key, sheet.total() or self.total
        for key, value in sheet.meta().items() if sheet.items or self.pages == 1 else ():
            if isinstance(value, list) and isinstance(self.meta.get(key), list):
                self.meta[key] += value if value != self.meta[key] else []
            elif self.meta.setdefault(key, value) != value:
                self.changing.add(key)
        url, self.next = self.request.url, None
        if not self.aim_past(sheet):
            return False
        if self.pages == 1:  # only now, as most lists have no second page
            self.seen |= {url, hash(dump_json(sheet.items))}
        self.refuse_repeat(self.request.url)
        if self.empty_pages > MAX_EMPTY_PAGES:
            raise self.stuck(f"{MAX_EMPTY_PAGES} pages in a row were empty")
        return True

    def refuse_repeat(self, mark: object) -> None:
        if mark in self.seen:
            raise self.stuck("the API repeats a page")
        self.seen.add(mark)

    def stuck(self, reason: str) -> CliError:
        message = f"{self.request} cannot be read to its end: {reason}."
        return CliError(message, code="incomplete_list", hint="`details` has the items so far.")

    def aim_past(self, sheet: Sheet) -> bool:
        has_more, link = sheet.fact(MORE_KEYS), sheet.next_link()
        may_skip = isinstance(self.by, ByCursor) or has_more  # a filter may empty one page of many
        is_numbered = re.search(r"(?i)(page|offset|skip|start)\w*=\d+(&|$)", link or "")
        links_on = link and not (is_numbered and self.empty_pages >= MAX_EMPTY_NUMBERS)
        if has_more is False or not (sheet.items or may_skip or links_on):
            return False
        counts = isinstance(self.by, (ByPage, ByOffset))
        if counts and 0 < (sheet.total_in_header() or 0) <= len(self.items):
            return False  # even if it links on, as a server may that has sent the whole list
        if link:
            self.follow(link)
            return True
        if self.follows_links or (sheet.links_to_no_more() and not may_skip):
            return False
        changes = self.by.after(sheet, self) if self.by else None
        if changes is None:
            has_more = has_more or (sheet.items and sheet.fact(NEXT_KEYS))
            self.is_stuck = bool(has_more) or (not self.by and self.total > len(self.items))
            return False
        self.query |= changes
        self.request, self.next = self.request_with({}), self.arguments(changes)
        return True

    def request_with(self, changes: Values) -> Request:
        parts: Parts = {**self.parts, "query": {**self.query, **changes}}
        return self.api.prepare("GET", self.template, parts, writes=False)

    def fetched(self, request: Request) -> Sheet:
        return Sheet(request, self.api.fetch(request), self.key, is_key_sure=bool(self.items))

    def follow(self, link: str) -> None:
        if not is_safe_step(self.request.url, link):
            raise self.stuck("its next link is not safe to follow")
        self.follows_links = True
        own, linked = urlsplit(self.request_with({}).url), urlsplit(link)
        before, after = parse_qs(own.query), parse_qs(linked.query)
        changes = {
            name: texts[-1]
            for name, texts in after.items()
            if texts != before.get(name) and name not in self.api.query
        }
        known = {name: text for name, text in changes.items() if self.parameter(name)}
        has_moved_on = self.by and self.by.name in known
        if has_moved_on or (known and known == changes and own.path == linked.path):
            self.query |= known
            self.next = self.arguments(known)
            if origin_of(link) != origin_of(own.geturl()):  # a server that mistakes its own name
                link = self.request_with(changes).url
        self.request.url = link

    def parameter(self, name: str) -> Any:
        """The command's own, for a single value in the query."""
        call = self.api.ctx._arguments
        own = call.command.own.values() if call else ()
        by_name = {plain_name(each.key): each for each in own if not each.repeats}
        found = by_name.get(f"query{plain_name(name)}") or by_name.get(plain_name(name))
        return found if name in self.parts.get("query", {}) else None

    def arguments(self, changes: Values) -> dict[str, Any] | None:
        """The caller's own with these changes, as JSON. None if the command cannot take them."""
        call = self.api.ctx._arguments
        if call is None or not all(map(self.parameter, changes)):
            return None
        given = [each for name, each in call.command.own.items() if name in self.api.ctx.given]
        values = {each.key: as_json_types(call.bound[each.name]) for each in given}
        for name, value in self.query.items():
            if value is not self.parts.get("query", {}).get(name) and (own := self.parameter(name)):
                number = whole_number(value) if own.shape.label == "integer" else None
                is_exact = number is not None and number < 2**53  # also in a host's JavaScript
                values[own.key] = number if is_exact else wire_text(value)
        return without_none(values)


# ==== the client ==================================================================================


class Api:
    """One API. Its `headers` and `query` go with each request, but only to the origin of `url`.

    `base_path` is added to a `url` that lacks it. `timeout` is how long a server may be silent.
    """

    def __init__(
        self,
        ctx: Context,
        url: str,
        *,
        base_path: str = "",
        headers: Values | None = None,
        query: Values | None = None,
        timeout: float = 60,
    ) -> None:
        self.ctx, self.url, self.base_path = ctx, url.strip(), base_path.rstrip("/")
        self.headers, self.query = without_none(headers or {}), without_none(query or {})
        self.timeout = timeout

    def get(self, template: str, **parts: Unpack[Parts]) -> Any:
        """The reply, which is never silently short where its `Link` header says there is more.

        A list is then read whole, unless `query` picks a page. An object gains the key `next`.
        """
        pager = Pager(self, template, parts, None, None)
        reply = self.fetch(pager.request)
        link = None if pager.request.download else reply.links().get("next")
        picks_a_page = set(map(plain_name, without_none(pager.query))) & set(PICKING_NAMES.split())
        if link and isinstance(reply.body, list) and not picks_a_page:
            return pager.read(reply, to_the_end=True)["items"]
        if link and isinstance(reply.body, dict):
            pager.next = None
            pager.follow(resolved(reply.url, link))
            return {"next": pager.next, **reply.body} if pager.next else reply.body
        return reply.body

    def page(
        self,
        template: str,
        *,
        by: Paging | None = None,
        items: str | None = None,
        all: bool = False,
        **parts: Unpack[Parts],
    ) -> Page:
        """One page of a list, or `all` of them. `items` is its key, if it comes in an object."""
        pager = Pager(self, template, parts, by, items)
        return pager.read(self.fetch(pager.request), to_the_end=all)

    def post(self, template: str, **parts: Unpack[Parts]) -> Any:
        return self.write("POST", template, **parts)

    def put(self, template: str, **parts: Unpack[Parts]) -> Any:
        return self.write("PUT", template, **parts)

    def patch(self, template: str, **parts: Unpack[Parts]) -> Any:
        return self.write("PATCH", template, **parts)

    def delete(self, template: str, **parts: Unpack[Parts]) -> Any:
        return self.write("DELETE", template, **parts)

    def read(self, method: str, template: str, **parts: Unpack[Parts]) -> Any:
        """A request that changes nothing, so that it may be retried. HEAD gives the headers."""
        reply = self.fetch(self.prepare(method, template, parts, writes=False))
        return dict(reply.headers) if method == "HEAD" else reply.body

    def write(self, method: str, template: str, **parts: Unpack[Parts]) -> Any:
        """A request that may change something, whatever its method."""
        request = self.prepare(method, template, parts, writes=True)
        return self.preview(request) if parts.get("dry_run") else self.fetch(request).body

    def nullable(self, name: str, value: object) -> object:
        """For a body field: null if the caller gave the parameter `name` as null."""
        return NULL if value is None and name in self.ctx.given else value

    def prepare(self, method: str, template: str, parts: Parts, *, writes: bool) -> Request:
        if parts.get("dry_run") and not writes:
            raise TypeError("`dry_run` fits only a write; use api.write()")
        url = f"{self.base()}/{filled_path(template, parts.get('path', {})).removeprefix('/')}"
        url = with_query(resolved("", url, "utf-8"), encoded(parts.get("query", {})))
        return Request(method, url, parts, writes=writes)

    def base(self) -> str:
        if not origin_of(self.url) or "?" in self.url or "#" in self.url:
            variables = " or ".join(self.variables(secret=False)) or "it in the setup"
            fault = "is not a plain http:// or https:// URL" if self.url else "is not set"
            raise UsageError(f"The API's URL {fault}.", f"Set {variables}, with no login or query.")
        url = self.url.rstrip("/")
        path = urlsplit(url).path
        if f"{self.base_path}/".startswith(f"{path}/"):
            return url + self.base_path.removeprefix(path)
        return url if path.endswith(self.base_path) else url + self.base_path

    def variables(self, *, secret: bool) -> list[str]:
        """Those that the setups read the credentials, or else the URL, from."""
        setups = self.ctx._arguments.command.setups if self.ctx._arguments else ()
        params = [each.param for setup in setups for each in setup.own.values()]
        return [
            each.env
            for each in params
            if each.env and (each.secret if secret else each.env.endswith("URL"))
        ]

    def preview(self, request: Request) -> Any:
        hidden_query = "&".join(f"{quote(name)}=***" for name in self.query)
        hidden_headers = dict.fromkeys(map(str.title, self.headers), "***")
        shown = {
            "method": request.method,
            "url": with_query(request.url, hidden_query),
            "headers": request.headers | request.own_headers | hidden_headers,
            "body": wire_value(request.body.shown) if request.body else None,
        }
        return redact_json({"dry_run": True, **shown})

    def fetch(self, request: Request) -> Reply:
        for _ in range(MAX_REDIRECTS + 1):
            reply = self.with_retries(request)
            if reply.status not in (301, 302, 303, 307, 308) or "Location" not in reply.headers:
                if reply.has_failed():
                    raise failure(request, reply, self.variables(secret=True))
                return reply
            request.follow(reply)
        message = f"{request} was redirected over {MAX_REDIRECTS} times."
        raise CliError(message, code="redirected", details=reply.details())

    def with_retries(self, request: Request) -> Reply:
        from http.client import HTTPException

        retries = 0
        while True:
            wait = 0.25 * 2**retries
            try:
                reply = request.exchange(*self.addressed(request), self.timeout)
            except (OSError, HTTPException) as error:
                cause = getattr(error, "reason", error) if hasattr(error, "filename") else error
                was_lost = request.has_connected and not isinstance(cause, TimeoutError)
                if request.writes or not was_lost or retries == MAX_RETRIES:
                    raise request.unanswered(cause) from error
            else:
                passing = (429,) if request.writes else (429, 502, 503, 504)
                if reply.status not in passing or retries == MAX_RETRIES:
                    return reply
                wait = asked if (asked := reply.retry_after()) is not None else wait
                if wait > MAX_RETRY_AFTER:
                    return reply
            time.sleep(wait)
            retries += 1

    def addressed(self, request: Request) -> tuple[str, dict[str, str]]:
        """Its URL and headers, with the credentials only if it goes to our own origin."""
        headers = {"User-Agent": __package__.partition(".")[0], **request.headers}
        url, _, query = request.url.partition("?")
        credentials = {name: wire_text(value).strip() for name, value in self.query.items()}
        if credentials:  # a server may have copied them into a link
            ours = [{name: [text]} for name, text in credentials.items()]
            query = "&".join(pair for pair in query.split("&") if parse_qs(pair) not in ours)
        url = with_query(url, query)
        if origin_of(url) != origin_of(self.url):
            return url, headers
        shared = header_texts(self.headers)
        headers |= shared | request.own_headers
        if "Cookie" in shared and "Cookie" in request.own_headers:
            headers["Cookie"] += f"; {shared['Cookie']}"
        return with_query(url, encoded(credentials)), headers
