"""JSON-RPC on stdio, in both of MCP's eras: stateless (2026-07-28) and `initialize` (earlier).

One thread reads requests and answers all but tool calls at once. Calls that may write run on the
main thread, in order, as they would from a shell. Read-only calls share a pool.
"""

from __future__ import annotations

import json
import os
import re
import sys
import threading
import time
from queue import SimpleQueue

from ...core import (
    MAX_INPUT_BYTES,
    CallContext,
    dump_json,
    load_json,
    nearest,
    quote,
    redact,
    without_none,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, BinaryIO

    from ...core import JsonObject
    from .tools import Toolbox

    Reply = Callable[[str | None], None]  # None: this message gets no reply

STATELESS_VERSION = "2026-07-28"
HANDSHAKE_VERSIONS = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"]
VERSIONS = [STATELESS_VERSION, *HANDSHAKE_VERSIONS]
BATCH_VERSION = "2025-03-26"  # the one revision with batches
META = "io.modelcontextprotocol/"
PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND = -32700, -32600, -32601
INVALID_PARAMS, INTERNAL_ERROR, UNSUPPORTED_VERSION = -32602, -32603, -32022

POOL_SIZE = 8
MAX_WAITING_BYTES = 128 * 1024 * 1024
CALL_BYTES = 2048  # what a waiting call costs beyond its own text


class ProtocolError(Exception):
    def __init__(self, code: int, message: str, data: object = None) -> None:
        self.error = without_none({"code": code, "message": message, "data": data})


class ToolCall(CallContext):
    """One `tools/call`, which is also the `ctx` of the command that serves it."""

    surface = "mcp"
    json = True

    def __init__(
        self, server: Server, id: object, params: JsonObject, reply: Reply, size: int
    ) -> None:
        super().__init__(server.toolbox.app, sys.stderr, read_only=server.toolbox.read_only)
        self.root = server.toolbox.root
        self.server, self.id, self.params, self.reply, self.size = server, id, params, reply, size
        self.token = params["_meta"].get("progressToken")
        self.last_done, self.last_time, self.notices = float("-inf"), 0.0, 0

    def progress(self, done: float, total: float | None = None, message: str = "") -> None:
        if self.token is None or self.cancelled or not self.last_done < done < float("inf"):
            return
        now = time.monotonic()
        if self.notices >= 100 and now - self.last_time < 0.1 and done != total:
            return
        self.last_done, self.last_time, self.notices = done, now, self.notices + 1
        params = {"progressToken": self.token, "progress": done, "total": total}
        if total is not None and not abs(total) < float("inf"):
            del params["total"]
        params = without_none({**params, "message": redact(message) or None})
        notice = {"jsonrpc": "2.0", "method": "notifications/progress", "params": params}
        self.server.send(dump_json(notice))


class Server:
    def __init__(self, toolbox: Toolbox, requests: BinaryIO, replies: int) -> None:
        self.toolbox, self.requests, self.replies = toolbox, requests, replies
        self.info = {"name": toolbox.app.name, "version": toolbox.app.version}
        stamp = {"resultType": "complete", "_meta": {META + "serverInfo": self.info}}
        self.stamp = dump_json(stamp)  # the keys that each stateless result must have
        self.agreed_version: str | None = None
        self.calls: dict[object, ToolCall] = {}
        self.in_order: SimpleQueue[ToolCall | None] = SimpleQueue()
        self.shared: SimpleQueue[ToolCall | None] = SimpleQueue()
        self.pool: list[threading.Thread] = []
        self.shared_calls = self.waiting_bytes = 0
        self.counting, self.writing = threading.Lock(), threading.Lock()
        self.stopped = False

    def run(self) -> None:
        """Serve until stdin ends and every accepted call has its reply."""
        threading.Thread(target=self.read_all, daemon=True).start()
        try:
            self.work(self.in_order)
        finally:
            for _ in self.pool:
                self.shared.put(None)
            deadline = time.monotonic() + 1
            for worker in self.pool:
                worker.join(max(deadline - time.monotonic(), 0) if self.stopped else None)

    def stop(self) -> None:
        """Give up on all calls. A signal handler calls this, so it takes no lock."""
        self.stopped = True
        for call in list(self.calls.values()):
            call.cancel()
        self.in_order.put(None)

    def send(self, text: str | None) -> None:
        if text is None:
            return
        try:
            data = (text + "\n").encode()
        except UnicodeEncodeError:  # clients drop a whole message over one lone surrogate
            data = re.sub("[\ud800-\udfff]", "\ufffd", text + "\n").encode()
        try:
            with self.writing:
                while data:
                    data = data[os.write(self.replies, data) :]
        except OSError:  # the host has gone
            self.stop()

    def read_all(self) -> None:
        try:
            while line := self.requests.readline(MAX_INPUT_BYTES + 2):
                if len(line) > MAX_INPUT_BYTES and len(line.rstrip(b"\r\n")) > MAX_INPUT_BYTES:
                    self.refuse_long(line)
                elif not line.isspace():
                    self.read_line(line)
        finally:
            self.in_order.put(None)

    def refuse_long(self, start: bytes) -> None:
        end = start
        while not end.endswith(b"\n") and (more := self.requests.readline(1 << 20)):
            end = end[-200:] + more
        error = ProtocolError(INVALID_REQUEST, "The message is over 16 MiB.")
        self.send(error_reply(salvage_id(start[:200], end), error))

    def read_line(self, line: bytes) -> None:
        try:
            message = load_json(line)
        except ValueError as reason:
            error = ProtocolError(PARSE_ERROR, f"Invalid JSON: {reason}.")
            return self.send(error_reply(salvage_id(line, line), error))
        if type(message) is list and message and self.agreed_version == BATCH_VERSION:
            reply = self.batch_reply(len(message))
            for each in message:
                self.receive(each, reply, len(line) // len(message))
        else:
            self.receive(message, self.send, len(line))

    def batch_reply(self, count: int) -> Reply:
        texts: list[str | None] = []

        def collect(text: str | None) -> None:
            with self.counting:
                texts.append(text)
                complete = len(texts) == count
            if complete and any(texts):
                self.send(f"[{','.join(filter(None, texts))}]")

        return collect

    def receive(self, message: Any, reply: Reply, size: int) -> None:
        id = message.get("id") if type(message) is dict else None
        id = id if type(id) in (str, int) else None
        try:
            if type(message) is not dict or message.get("jsonrpc") != "2.0":
                raise ProtocolError(INVALID_REQUEST, "Expected a JSON-RPC 2.0 object.")
            method, params = message.get("method"), message.get("params")
            if method is None and ("result" in message or "error" in message):
                return reply(None)  # a response, though we ask nothing
            if type(method) is not str or (id is None and "id" in message):
                raise ProtocolError(INVALID_REQUEST, "Expected a method, and a text or integer id.")
            if id is None:
                if method == "notifications/cancelled" and type(params) is dict:
                    self.cancel(params.get("requestId"))
                return reply(None)
            params = self.checked_params(method, params)
            if method == "tools/call":
                return self.accept(ToolCall(self, id, params, reply, size + CALL_BYTES))
            reply(self.result_reply(id, params, dump_json(self.answer(method, params))))
        except ProtocolError as error:
            reply(error_reply(id, error))
        except Exception as error:  # no line may end the server
            reply(error_reply(id, ProtocolError(INTERNAL_ERROR, quote(error))))

    def checked_params(self, method: str, params: Any) -> JsonObject:
        params = {} if params is None else params
        if type(params) is not dict or type(meta := params.get("_meta") or {}) is not dict:
            raise ProtocolError(INVALID_PARAMS, "`params` and its `_meta` must be objects.")
        params["_meta"] = meta
        version = meta.get(META + "protocolVersion")
        if version is None:
            if method == "server/discover" or (method[:6] == "tools/" and not self.agreed_version):
                message = f"Put {META}protocolVersion in `_meta`, or send `initialize` first."
                raise ProtocolError(INVALID_PARAMS, message)
        elif version not in VERSIONS:
            data = {"supported": VERSIONS, "requested": str(version)}
            raise ProtocolError(UNSUPPORTED_VERSION, "Unsupported protocol version.", data)
        elif type(meta.get(META + "clientCapabilities")) is not dict:
            raise ProtocolError(INVALID_PARAMS, f"`_meta` lacks {META}clientCapabilities.")
        return params

    def answer(self, method: str, params: JsonObject) -> JsonObject:
        about = {"capabilities": {"tools": {}}, "instructions": self.toolbox.app.about}
        stateless = META + "protocolVersion" in params["_meta"]
        cache = {"ttlMs": 0, "cacheScope": "private"} if stateless else {}
        if method == "initialize":
            asked = params.get("protocolVersion")
            self.agreed_version = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[0]
            return {"protocolVersion": self.agreed_version, "serverInfo": self.info, **about}
        if method == "server/discover":
            return {"supportedVersions": VERSIONS, **about, **cache}
        if method == "tools/list":
            if params.get("cursor"):
                raise ProtocolError(INVALID_PARAMS, "Unknown cursor: the list has one page.")
            return {"tools": self.toolbox.listing(), **cache}
        if method == "ping":
            return {}
        raise ProtocolError(METHOD_NOT_FOUND, f"Unknown method: {quote(method)}.")

    def result_reply(self, id: object, params: JsonObject, result: str) -> str:
        if META + "protocolVersion" in params["_meta"]:
            result = self.stamp if result == "{}" else f"{result[:-1]},{self.stamp[1:]}"
        return (
            f'{{"jsonrpc":"2.0","id":{id if type(id) is int else dump_json(id)},"result":{result}}}'
        )

    def accept(self, call: ToolCall) -> None:
        name, arguments = call.params.get("name"), call.params.get("arguments")
        if type(name) is not str or not (arguments is None or type(arguments) is dict):
            raise ProtocolError(INVALID_PARAMS, "Expected a `name` and an object of `arguments`.")
        if name not in self.toolbox.routes:
            meant = nearest(name, self.toolbox.routes)
            hint = f" Did you mean {meant}?" if meant else ""
            raise ProtocolError(INVALID_PARAMS, f"Unknown tool: {quote(name)}.{hint}")
        if type(call.token) not in (str, int):
            call.token = None
        shares = self.toolbox.is_read_only(name)
        with self.counting:
            if call.id in self.calls and not self.calls[call.id].cancelled:
                raise ProtocolError(INVALID_REQUEST, "A call with this id is still running.")
            if self.waiting_bytes + call.size > MAX_WAITING_BYTES:
                raise ProtocolError(INTERNAL_ERROR, "Too many calls are waiting; this did not run.")
            self.calls[call.id] = call
            self.waiting_bytes += call.size
            self.shared_calls += shares
        if shares and len(self.pool) < min(self.shared_calls, POOL_SIZE):
            worker = threading.Thread(target=self.work, args=[self.shared], daemon=True)
            worker.start()
            self.pool.append(worker)
        (self.shared if shares else self.in_order).put(call)

    def cancel(self, id: object) -> None:
        if type(id) in (str, int) and (call := self.calls.get(id)):
            call.cancel()

    def work(self, queue: SimpleQueue[ToolCall | None]) -> None:
        while not self.stopped and (call := queue.get()):
            name, arguments = call.params["name"], call.params.get("arguments") or {}
            try:
                result = "" if call.cancelled else self.toolbox.call(name, arguments, call)
                text = self.result_reply(call.id, call.params, result)
            except Exception as error:  # reporting the command's failure failed too
                text = error_reply(call.id, ProtocolError(INTERNAL_ERROR, quote(error)))
            call.token = None
            with self.counting:
                if self.calls.get(call.id) is call:
                    del self.calls[call.id]
                self.waiting_bytes -= call.size
                self.shared_calls -= queue is self.shared
            call.reply(None if call.cancelled else text)
            del call, arguments  # an idle worker should not hold on to 16 MiB


def error_reply(id: object, error: ProtocolError) -> str:
    return dump_json({"jsonrpc": "2.0", "id": id, "error": error.error})


def salvage_id(start: bytes, end: bytes) -> object:
    """The id of a message that we will not parse, so that its sender is not left waiting."""
    try:  # it may only have a repeated key, or be a little too deep
        found = json.loads(start)["id"]
        return found if type(found) in (str, int) else None
    except (ValueError, LookupError, TypeError, RecursionError):
        pass
    id = rb'"id"\s*:\s*(-?[1-9]\d{0,17}|0|"[\w.:-]*")\s*'
    before = rb'\s*\{(?:\s*"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*,)*\s*'
    match = re.match(before + id + b",", start[:200])
    match = match or re.search(rb'[\]}"]\s*,\s*' + id + rb"\}\s*$", end[-200:])
    return load_json(match[1]) if match else None
