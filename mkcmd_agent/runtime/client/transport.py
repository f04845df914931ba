"""Sending requests to one API: its URL and credentials, redirects, retries and the debug trace."""

from __future__ import annotations

import time
from urllib.parse import parse_qs, quote, urljoin, urlsplit

from ..core import (
    CallContext,
    CliError,
    Context,
    UsageError,
    one_line,
    redact_json,
    register_secret,
    without_none,
)
from .caller import hide_values_at, reject_empty_lists, with_cleared_fields
from .connections import Exchange
from .errors import failure, unexpected_reply
from .replies import ApiError, Reply
from .requests import Request
from .styles import filled_path, header_texts, query_text
from .urls import origin_of, resolved, with_query
from .values import wire_text, wire_value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

    from .values import Parts, Values


MAX_REDIRECTS = 10
MAX_RETRIES = 3
MAX_RETRY_AFTER = 30  # seconds
SECRET_HEADERS = ("Authorization", "Cookie", "Set-Cookie")


class Session:
    """An API's URL and credentials, and the sending of requests to it."""

    def __init__(
        self,
        ctx: Context,
        url: str,
        *,
        base_path: str = "",
        headers: Values | None = None,
        query: Values | None = None,
        other_credentials: Mapping[str, Values] | None = None,
        timeout: float = 60,
        deadline: float = 300,
    ) -> None:
        self.ctx, self.url, self.base_path = ctx, url.strip(), base_path.rstrip("/")
        self.headers, self.query = without_none(headers or {}), without_none(query or {})
        self.other_credentials = other_credentials or {}
        self.timeout, self.deadline = timeout, deadline
        self.running = ctx.running if isinstance(ctx, CallContext) else None
        self.traces = isinstance(ctx, CallContext) and ctx.app.setting("DEBUG")
        self.was_rate_limited = False
        if authorization := str(self.headers.get("Authorization", "")).strip():
            register_secret(authorization.split()[-1])  # the setup may have fetched it

    def prepare(self, method: str, template: str, parts: Parts, *, writes: bool) -> Request:
        """Check what the caller gave, and build the request."""
        if parts.get("dry_run") and not writes:
            raise TypeError("`dry_run` works only on a write; use api.write()")
        values = [parts.get(key) for key in ("query", "fields", "json", "form", "multipart")]
        hide_values_at(parts.get("hidden", ()), values)
        reject_empty_lists(parts.get("query", {}), "query", self.running)
        reject_empty_lists(parts.get("form", {}), "body", self.running)
        if "multipart" in parts or without_none(parts.get("files", {})):
            fields = {**parts.get("fields", {}), **parts.get("multipart", {})}
            reject_empty_lists({k: v for k, v in fields.items() if v == []}, "body", self.running)
        if "fields" in parts:
            parts = {**parts, "fields": with_cleared_fields(parts, self.running)}
        base = urljoin(f"{self.base_url()}/", parts.get("base", "")).rstrip("/")
        path = filled_path(template, parts.get("path", {}), is_read=not writes)
        url = f"{base}/{path.removeprefix('/')}"
        url = with_query(resolved("", url, "utf-8"), query_text(parts.get("query", {})))
        return self.request_to(method, url, parts, writes=writes)

    def request_to(self, method: str, url: str, parts: Parts, *, writes: bool) -> Request:
        request = Request(method, url, parts, writes=writes)
        if request.download and request.download.is_stdout:
            if self.ctx.json:
                message = "Cannot save to '-': with --json, stdout is reserved for the result."
                raise UsageError(message, "Name a new file, or leave --json out.")
            request.download.stdout = self.ctx.stdout.buffer
        return request

    def base_url(self) -> str:
        """Return the API's URL with its base path. Raise UsageError if it is not set properly."""
        if not origin_of(self.url) or "?" in self.url or "#" in self.url:
            variables = " or ".join(self.variables(secret=False)) or "it in the setup"
            problem = "is not a plain http:// or https:// URL" if self.url else "is not set"
            hint = f"Set {variables}, with no login or query."
            raise UsageError(f"The API's URL {problem}.", hint)
        url = self.url.rstrip("/")
        path = urlsplit(url).path
        if f"{self.base_path}/".startswith(f"{path}/"):
            return url + self.base_path.removeprefix(path)
        return url if path.endswith(self.base_path) else url + self.base_path

    def variables(self, *, secret: bool) -> list[str]:
        """Return the environment variables that hold the credentials, or else the URL."""
        variables = self.running.setup_variables() if self.running else {}
        return [
            name
            for name, is_secret in variables.items()
            if (is_secret if secret else name.endswith("URL"))
        ]

    def shared_headers(self, request: Request) -> dict[str, str]:
        """Return the setup's headers, with the other credentials that the request asks for."""
        name = request.parts.get("auth")
        if name is not None and name not in self.other_credentials:
            message = f"This command needs the credentials {name!r}, which the setup lacks."
            hint = f"In _api.py, give the Api other_credentials={{{name!r}: {{HEADER: VALUE}}}}."
            raise CliError(message, code="invalid_command", hint=hint)
        headers = {**self.headers, **self.other_credentials.get(name or "", {})}
        return header_texts({name.title(): value for name, value in headers.items()})

    def preview(self, request: Request) -> Any:
        """Describe a request for a dry run, with its credentials hidden."""
        body = wire_value(request.body.shown) if request.body else None
        hidden_headers = dict.fromkeys(self.shared_headers(request), "***")
        shown = {
            "method": request.method,
            "url": with_query(request.url, "&".join(f"{quote(name)}=***" for name in self.query)),
            "headers": request.headers | request.own_headers | hidden_headers,
            "body": hide_values_at(request.parts.get("hidden", ()), body),
        }
        return redact_json({"dry_run": True, **shown})

    def fetch(self, request: Request) -> Reply:
        """Send a request and follow its redirects. Raise CliError if it has failed."""
        details = None
        for _ in range(MAX_REDIRECTS + 1):
            reply = self.send_with_retries(request)
            if reply.status in (301, 302, 303, 307, 308) and "Location" in reply.headers:
                request.follow(reply)
                details = reply.details()
            elif reply.has_failed():
                secrets = self.variables(secret=True)
                sent = self.with_credentials(request)[1].get("Authorization", "")
                raise failure(str(request), reply, secrets, sent, writes=request.writes)
            elif reply.problem:
                raise unexpected_reply(str(request), reply, reply.problem, writes=request.writes)
            else:
                return reply
        message = f"{request} was redirected over {MAX_REDIRECTS} times."
        raise ApiError(message, code="redirected", details=details)

    def send_with_retries(self, request: Request) -> Reply:
        from http.client import HTTPException

        url, headers = self.with_credentials(request)
        retries = 0
        while True:
            wait = 0.25 * 2**retries
            exchange = Exchange(url, self.timeout, self.deadline)
            self.trace(">", f"{request.method} {url}", headers.items(), request)
            try:
                reply = request.send(exchange, headers)
            except (OSError, HTTPException) as error:
                was_lost = exchange.has_connected and not isinstance(error, TimeoutError)
                was_lost &= not (request.download and request.download.has_printed)
                if request.writes or not was_lost or retries == MAX_RETRIES:
                    raise request.unanswered(error, has_connected=exchange.has_connected) from error
            else:
                self.trace("<", f"{reply.status} {request}", reply.headers.items(), request)
                retryable = (429,) if request.writes else (429, 502, 503, 504)
                if reply.status not in retryable or retries == MAX_RETRIES:
                    return reply
                self.was_rate_limited = True
                wait = asked if (asked := reply.retry_after()) is not None else wait
                if wait > MAX_RETRY_AFTER:
                    return reply
            time.sleep(wait)
            retries += 1

    def with_credentials(self, request: Request) -> tuple[str, dict[str, str]]:
        """Return the URL and headers to send. They have credentials only for the API's origin."""
        headers = {"User-Agent": __name__.partition(".")[0], **request.headers}
        if not (request.download or request.is_stream):  # servers hold compressed events back
            headers["Accept-Encoding"] = "gzip"
        url, _, query = request.url.partition("?")
        credentials = {name: wire_text(value).strip() for name, value in self.query.items()}
        if credentials:  # a server may have copied them into a link
            ours = [{name: [text]} for name, text in credentials.items()]
            query = "&".join(pair for pair in query.split("&") if parse_qs(pair) not in ours)
        url = with_query(url, query)
        if origin_of(url) != origin_of(self.url):
            return url, headers
        shared = self.shared_headers(request)
        headers |= shared | request.own_headers
        if "Cookie" in shared and "Cookie" in request.own_headers:
            headers["Cookie"] += f"; {shared['Cookie']}"
        return with_query(url, query_text(credentials)), headers

    def trace(
        self, arrow: str, line: str, headers: Iterable[tuple[str, str]], request: Request
    ) -> None:
        """In debug mode, log a request or a reply.

        Bodies may hold new secrets, so they stay out.
        """
        if self.traces:
            hidden = {*SECRET_HEADERS, *self.shared_headers(request)}
            for name, value in self.query.items():
                line = line.replace(query_text({name: value}), f"{name}=***")
            lines = [f"{k}: {'***' if k.title() in hidden else text}" for k, text in headers]
            self.ctx.log("\n".join(f"{arrow} {one_line(each)}" for each in (line, *lines)))
