"""Sending a request: credentials, redirects and retries."""

from __future__ import annotations

import time
from functools import cache, partial
from urllib.parse import parse_qs, quote, urlsplit

from ..core import (
    CallContext,
    CliError,
    Context,
    UsageError,
    redact_json,
    without_none,
)
from .bodies import body_of
from .errors import CHECK_FIRST, failure
from .replies import Download, Reply, read_body
from .urls import is_safe_step, origin_of, resolved, with_query
from .values import encoded, filled_path, header_texts, wire_text, wire_value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .values import Parts, Values


MAX_REDIRECTS = 10
MAX_RETRIES = 3
MAX_RETRY_AFTER = 30  # seconds


class Request:
    """One request.

    Its URL and headers hold no credentials: `Session` adds those when it is sent.
    """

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
        """Send the request once, and return the reply whatever its status.

        This follows no redirect.
        """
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
        """Return the error for a request that got no reply."""
        reason = str(getattr(cause, "strerror", None) or cause).rstrip(".")
        if self.writes and self.has_connected:
            message = f"{self} got no answer: {reason}."
            return CliError(message, code="outcome_unknown", hint=CHECK_FIRST)
        hint = "Check the URL and the network." + (" Nothing was sent." if self.writes else "")
        return CliError(f"{self} got no answer: {reason}.", code="unreachable", hint=hint)

    def follow(self, reply: Reply) -> None:
        """Point the request at a redirect's target. A write is repeated only at its own origin."""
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
        timeout: float = 60,
    ) -> None:
        self.ctx, self.url, self.base_path = ctx, url.strip(), base_path.rstrip("/")
        self.headers, self.query = without_none(headers or {}), without_none(query or {})
        self.timeout = timeout
        self.running = ctx.running if isinstance(ctx, CallContext) else None

    def prepare(self, method: str, template: str, parts: Parts, *, writes: bool) -> Request:
        if parts.get("dry_run") and not writes:
            raise TypeError("`dry_run` works only on a write; use api.write()")
        url = f"{self.base()}/{filled_path(template, parts.get('path', {})).removeprefix('/')}"
        url = with_query(resolved("", url, "utf-8"), encoded(parts.get("query", {})))
        return Request(method, url, parts, writes=writes)

    def base(self) -> str:
        """Return the API's URL with its base path, or raise UsageError if it is not set
        properly.
        """
        if not origin_of(self.url) or "?" in self.url or "#" in self.url:
            variables = " or ".join(self.variables(secret=False)) or "it in the setup"
            problem = "is not a plain http:// or https:// URL" if self.url else "is not set"
            raise UsageError(
                f"The API's URL {problem}.", f"Set {variables}, with no login or query."
            )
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

    def preview(self, request: Request) -> Any:
        """Describe a request for a dry run, with its credentials hidden."""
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
        """Send a request and follow its redirects. Raise CliError if the API reports a failure."""
        details = None
        for _ in range(MAX_REDIRECTS + 1):
            reply = self.with_retries(request)
            if reply.status not in (301, 302, 303, 307, 308) or "Location" not in reply.headers:
                if reply.has_failed():
                    raise failure(
                        str(request), reply, self.variables(secret=True), writes=request.writes
                    )
                return reply
            request.follow(reply)
            details = reply.details()
        message = f"{request} was redirected over {MAX_REDIRECTS} times."
        raise CliError(message, code="redirected", details=details)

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
                retryable = (429,) if request.writes else (429, 502, 503, 504)
                if reply.status not in retryable or retries == MAX_RETRIES:
                    return reply
                wait = asked if (asked := reply.retry_after()) is not None else wait
                if wait > MAX_RETRY_AFTER:
                    return reply
            time.sleep(wait)
            retries += 1

    def addressed(self, request: Request) -> tuple[str, dict[str, str]]:
        """Return the URL and headers to send, with credentials only if they go to the
        API's origin.
        """
        headers = {"User-Agent": __name__.partition(".")[0], **request.headers}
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
