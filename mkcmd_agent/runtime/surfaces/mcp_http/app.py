"""Streamable HTTP as an ASGI app. It keeps no session, so any replica can answer any request."""

from __future__ import annotations

import asyncio

from ...core import MAX_INPUT_BYTES
from ..mcp.protocol import INVALID_REQUEST, ProtocolError, Service
from ..mcp.wire import utf8_json
from .exchange import Exchange
from .guards import Guards, Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable, Iterable
    from typing import Any

    Receive = Callable[[], Awaitable[Any]]
    Send = Callable[[Any], Awaitable[None]]

STALL_SECONDS = 20  # for the next part of a body to come
KEEP_ALIVE_SECONDS = 15  # proxies drop a response that is silent for a minute
WATCH_AFTER_SECONDS = 0.02  # a quicker call is spared the task that watches for a hang-up
EVENT_STREAM = {"content-type": "text/event-stream", "x-accel-buffering": "no"}
EVENT_STREAM |= {"cache-control": "no-store"}
CHUNKED_JSON = EVENT_STREAM | {"content-type": "application/json"}
SINGLE_HEADERS = {
    "host",
    "origin",
    "authorization",
    "mcp-protocol-version",
    "mcp-method",
    "mcp-name",
}


class McpApp:
    def __init__(self, service: Service, guards: Guards) -> None:
        self.service, self.guards = service, guards
        self.single_headers = SINGLE_HEADERS | {h.lower() for h in guards.secret_headers.values()}

    async def __call__(self, scope: Any, receive: Receive, send: Send) -> None:
        if scope["path"] == "/healthz":
            return await respond(send, 200, b'{"ok":true}')
        try:
            headers = self.read_headers(scope["headers"])
            self.guards.check(headers)
            if scope["path"] not in ("/mcp", "/mcp/"):
                raise Refusal(404, "The MCP endpoint is /mcp.")
            if scope["method"] != "POST":
                raise Refusal(
                    405, "This server has no sessions, and takes only POST.", allow="POST"
                )
            # A web page can send other types without asking first.
            if headers.get("content-type", "").lower().split(";")[0].strip() != "application/json":
                raise Refusal(415, "The Content-Type must be application/json.")
            body = await read_body(receive, headers)
        except Refusal as refusal:
            text = ProtocolError(INVALID_REQUEST, refusal.message).reply_text(None)
            extra = {name.replace("_", "-"): value for name, value in refusal.headers.items()}
            extra |= {"connection": "close"} if refusal.status == 408 else {}
            return await respond(send, refusal.status, text.encode(), extra)
        exchange = Exchange(self.service, headers, self.guards.secrets_in(headers))
        exchange.start(body)
        may_stream = b"progressToken" in body and "text/event-stream" in headers.get("accept", "")
        del body
        await Response(exchange, receive, send, may_stream=may_stream).run()

    def read_headers(self, pairs: Iterable[tuple[bytes, bytes]]) -> dict[str, str]:
        headers: dict[str, str] = {}
        for raw_name, value in pairs:
            name = raw_name.decode("latin-1").lower()
            if name in headers and name in self.single_headers:
                raise Refusal(400, f"The {name} header was sent twice.")
            headers[name] = value.decode("latin-1").strip(" \t")
        return headers


async def read_body(receive: Receive, headers: dict[str, str]) -> bytes:
    too_large = Refusal(413, "The message is over 16 MiB.")
    length = headers.get("content-length", "")
    if length.isdecimal() and (len(length) > 20 or int(length) > MAX_INPUT_BYTES):
        raise too_large
    body = bytearray()
    while True:
        try:
            async with asyncio.timeout(STALL_SECONDS):
                message = await receive()
        except TimeoutError:
            raise Refusal(408, f"The body stalled for {STALL_SECONDS} seconds.") from None
        if message["type"] == "http.disconnect":
            raise Refusal(400, "The body was cut off.")
        body += message.get("body", b"")
        if len(body) > MAX_INPUT_BYTES:
            raise too_large
        if not message.get("more_body"):
            return bytes(body)


async def start_response(send: Send, status: int, headers: dict[str, str]) -> None:
    pairs = [(name.encode(), value.encode()) for name, value in headers.items()]
    await send({"type": "http.response.start", "status": status, "headers": pairs})


async def respond(send: Send, status: int, body: bytes, more: dict[str, str] | None = None) -> None:
    headers = {"content-length": str(len(body)), **(more or {})}
    await start_response(
        send, status, headers | ({"content-type": "application/json"} if body else {})
    )
    await send({"type": "http.response.body", "body": body})


class Response:
    """One JSON reply, or else an event stream if there is progress.

    JSON is preferred, as some clients limit the size of an event. Spaces keep a slow reply alive.
    """

    def __init__(
        self, exchange: Exchange, receive: Receive, send: Send, *, may_stream: bool
    ) -> None:
        self.exchange, self.receive, self.send = exchange, receive, send
        self.may_stream, self.is_streaming = may_stream, False
        self.watcher: asyncio.Task[None] | None = None
        self.timer = exchange.loop.call_later(WATCH_AFTER_SECONDS, self.start_watching)

    def start_watching(self) -> None:
        if self.exchange.is_stateless:  # in earlier revisions, a hang-up cancels nothing
            self.watcher = self.exchange.loop.create_task(self.cancel_on_hang_up())
        self.timer = self.exchange.loop.call_later(KEEP_ALIVE_SECONDS, self.keep_alive)

    def keep_alive(self) -> None:
        self.exchange.put("notice", None)
        self.timer = self.exchange.loop.call_later(KEEP_ALIVE_SECONDS, self.keep_alive)

    async def cancel_on_hang_up(self) -> None:
        while (await self.receive())["type"] != "http.disconnect":
            pass
        self.exchange.cancel_all()

    async def run(self) -> None:
        try:
            # An accepted call's status is 200, so its headers can travel while the worker runs.
            if self.exchange.calls and not (self.may_stream or self.exchange.is_batch):
                await self.start_streaming()
            while (event := await self.exchange.events.get())[0] == "notice":
                if self.may_stream or event[1] is None:
                    await self.send_event(event[1], is_last=False)
        finally:
            self.timer.cancel()
            if self.watcher:
                self.watcher.cancel()
        text, status = event[1], self.exchange.status
        if self.is_streaming:
            await self.send_event(text, is_last=True)
        elif text is None:
            await respond(self.send, 202, b"")
        else:
            await respond(
                self.send, status, utf8_json(text), {"retry-after": "1"} if status == 503 else {}
            )

    async def start_streaming(self) -> None:
        self.is_streaming = True
        await start_response(self.send, 200, EVENT_STREAM if self.may_stream else CHUNKED_JSON)

    async def send_event(self, text: str | None, *, is_last: bool) -> None:
        if not self.is_streaming:
            await self.start_streaming()
        data = b" " if text is None else utf8_json(text)
        if self.may_stream:
            data = b":\n\n" if text is None else b"event: message\ndata: %s\n\n" % data
        await self.send({"type": "http.response.body", "body": data, "more_body": not is_last})
