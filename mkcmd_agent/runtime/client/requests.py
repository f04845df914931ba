"""One request: sending it once, and following a redirect."""

from __future__ import annotations

from contextlib import closing

from ..core import CliError
from .bodies import build_body, is_json_type
from .connections import Exchange
from .errors import CHECK_FIRST, unexpected_reply
from .event_streams import is_stream_type, stream_items
from .replies import ApiError, Download, Reply, UnreadableReply, read_bytes
from .styles import header_texts
from .urls import is_safe_step, origin_of, resolved

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from http.client import HTTPResponse
    from typing import Any

    from .values import Parts


USUAL_ACCEPT = "application/json, */*;q=0.8"


class Request:
    """One request. Its URL and headers have no credentials: `Session` adds those to send it."""

    def __init__(self, method: str, url: str, parts: Parts, *, writes: bool) -> None:
        self.method, self.url, self.parts, self.writes = method, url, parts, writes
        self.body = build_body(method, parts)
        self.download = Download(parts["save_to"]) if "save_to" in parts else None
        self.is_stream = False  # its items are passed on as they arrive
        self.was_redirected = False
        accept = parts.get("accept", "*/*" if self.download else USUAL_ACCEPT)
        self.headers = {"Accept": USUAL_ACCEPT if accept == "application/json" else accept}
        if self.body:
            self.headers["Content-Type"] = self.body.content_type
            self.headers["Content-Length"] = str(sum(map(len, self.body.pieces)))
        self.own_headers = header_texts(parts.get("headers", {}))

    def __str__(self) -> str:
        return f"{self.method} {self.url.partition('?')[0]}"

    def send(self, exchange: Exchange, headers: dict[str, str]) -> Reply:
        """Send the request once, and return the reply whatever its status."""
        reply = None
        try:
            response = exchange.send(self.method, headers, self.body, is_read=not self.writes)
            reply = Reply(response, self.url)
            is_success = 200 <= reply.status < 300
            if is_success and self.is_stream and is_stream_type(reply.media_type):
                exchange.lift_deadline()
                reply.body = self.items_as_they_arrive(exchange, response, reply)
                return reply
            reply.problem = self.problem_with(reply) if is_success else None
            if is_success and self.download and not reply.problem:
                exchange.lift_deadline()
                reply.body = self.download.save(response)
            elif is_success and is_stream_type(reply.media_type):
                reply.body = list(stream_items(response, limit_total=True))
            else:
                reply.decode(read_bytes(response))
            if not self.writes:
                exchange.keep_connection()
        except BaseException as error:
            exchange.close()
            if not (reply and isinstance(error, UnreadableReply)):
                raise
            reply.problem = str(error)
        exchange.close()
        return reply

    def problem_with(self, reply: Reply) -> str | None:
        """Return why a successful reply is not what was asked for, as far as its headers tell."""
        if self.download and reply.status in (202, 204):
            return "without the file, which may not be ready yet"
        if self.download:
            is_unwanted = self.was_redirected and not self.download.has_extension(".html", ".htm")
        else:
            accept = self.parts.get("accept")
            is_unwanted = is_json_type(accept) or is_stream_type(accept)
        has_body = self.method != "HEAD" and reply.headers.get("Content-Length") != "0"
        if is_unwanted and has_body and reply.status != 204 and reply.media_type == "text/html":
            return "with a web page, which may be a login page"
        return None

    def items_as_they_arrive(
        self, exchange: Exchange, response: HTTPResponse, reply: Reply
    ) -> Iterator[Any]:
        from http.client import HTTPException

        try:
            with closing(exchange):
                yield from stream_items(response, limit_total=False)
        except UnreadableReply as error:
            reply.body = None
            raise unexpected_reply(str(self), reply, str(error), writes=self.writes) from None
        except (OSError, HTTPException) as error:
            raise self.unanswered(error, has_connected=True) from error

    def unanswered(self, cause: Exception, *, has_connected: bool) -> CliError:
        """Return the error for a request that got no reply, or only part of one."""
        reason = str(getattr(cause, "strerror", None) or cause).rstrip(".")
        message = f"{self} got no answer: {reason}."
        if self.writes and has_connected:
            return ApiError(message, code="outcome_unknown", hint=CHECK_FIRST)
        hint = "Check the URL and the network." + (" Nothing was sent." if self.writes else "")
        return ApiError(message, code="unreachable", hint=hint)

    def follow(self, reply: Reply) -> None:
        """Point the request at a redirect's target. A write is repeated only at its own origin."""
        target = resolved(self.url, reply.headers["Location"])
        is_repeatable = reply.status in (307, 308) and origin_of(target) == origin_of(self.url)
        is_plain_read = not (self.writes or self.body or self.method == "POST")
        if is_safe_step(self.url, target) and (is_repeatable or is_plain_read):
            self.url, self.was_redirected = target, True
            return
        location = target.partition("?")[0]
        message = f"{self} was redirected to {location}, which is not safe to follow."
        details = {**reply.details(), "location": location}
        if self.writes and reply.status in (302, 303):
            raise ApiError(message, code="outcome_unknown", hint=CHECK_FIRST, details=details)
        hint = "Nothing was done. If the API has moved, set its new URL."
        raise ApiError(message, code="redirected", hint=hint, details=details)
