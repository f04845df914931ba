"""JSON-RPC for any transport, in MCP's two eras: stateless (2026-07-28) and `initialize`."""

from __future__ import annotations

import json
import re
import sys
import threading

from ... import core
from ...core import dump_json, load_json, quote, without_none
from .content import content_result, tool_result
from .pool import Job, Pool
from .spool import RESULT_READER, SpoolFile
from .tools import CommandCall, tool_hint
from .wire import GRACE_SECONDS, utf8_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ...core import JsonObject
    from .tools import Toolbox, ToolSet

    Reply = Callable[[str | None], None]  # None: this message gets no reply

STATELESS_VERSION = "2026-07-28"
HANDSHAKE_VERSIONS = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"]
VERSIONS = [STATELESS_VERSION, *HANDSHAKE_VERSIONS]
BATCH_VERSION = "2025-03-26"  # the one revision with batches
AUDIO_VERSION = "2025-03-26"  # the first with audio content
OPTIONAL_ID_VERSION = "2025-11-25"  # before it, an error cannot do without an id
META = "io.modelcontextprotocol/"
PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND = -32700, -32600, -32601
INVALID_PARAMS, INTERNAL_ERROR, UNSUPPORTED_VERSION = -32602, -32603, -32022

MAX_WAITING_BYTES = 128 * 1024 * 1024
CALL_BYTES = 2048  # what a waiting call costs beyond its own text


class ProtocolError(Exception):
    def __init__(self, code: int, message: str, data: object = None) -> None:
        self.code = code
        self.error = without_none({"code": code, "message": message, "data": data})

    def reply_text(self, id: object) -> str:
        return dump_json(without_none({"jsonrpc": "2.0", "id": id, "error": self.error}))


class TooBusy(ProtocolError):
    def __init__(self) -> None:
        super().__init__(INTERNAL_ERROR, "Too many calls are waiting; this did not run.")


class Request:
    def __init__(self, id: str | int, meta: JsonObject, reply: Reply, size: int) -> None:
        self.id, self.meta, self.reply, self.size = id, meta, reply, size
        self.is_stateless = META + "protocolVersion" in meta


class ToolCall(Job):
    """A job that sends its progress and its result to the host, as JSON-RPC messages."""

    def __init__(self, connection: Connection, request: Request, call: CommandCall) -> None:
        toolbox, tool = connection.toolbox, call.tool
        record = toolbox.records.get(tool)  # a broken command has none
        super().__init__(
            toolbox.routes[tool],
            call.arguments,
            may_write=not (record and record.get("readOnly")),
            is_concurrent=not record or "concurrent" in record,
        )
        self.connection, self.request, self.fields = connection, request, call.fields
        self.token = request.meta.get("progressToken")
        self.wants_progress = type(self.token) in (str, int)
        self.spool_file: SpoolFile | None = None

    def add_piece(self, data: bytes) -> None:
        self.spool_file = self.spool_file or SpoolFile()
        self.spool_file.write(data)

    def progress(self, done: float, total: float | None, message: str) -> None:
        params = {"progressToken": self.token, "progress": done, "total": total}
        params = without_none({**params, "message": message or None})
        notice = {"jsonrpc": "2.0", "method": "notifications/progress", "params": params}
        if not self.cancelled:
            self.connection.send(dump_json(notice))

    def finish(self, kind: str, data: bytes) -> None:
        """Stop tracking this call, and send its outcome to the host unless it was cancelled."""
        connection, request = self.connection, self.request
        with connection.service.lock:
            if connection.calls.get(request.id) is self:
                del connection.calls[request.id]
            connection.service.waiting_bytes -= request.size
        if self.cancelled:
            if self.spool_file:
                self.spool_file.discard()
            return request.reply(None)
        spool, notes = connection.toolbox.spool, list(self.notes)
        if kind == "content":
            has_audio = request.is_stateless or str(connection.agreed_version) >= AUDIO_VERSION
            return connection.respond(request, content_result(data, notes, has_audio=has_audio))
        connection.respond(
            request, tool_result(spool, kind, data, self.spool_file, notes, self.preview)
        )


class Service:
    """What all connections share: the tools, the workers, and the limits on waiting calls."""

    def __init__(self, toolbox: Toolbox, tools: ToolSet, pool: Pool) -> None:
        self.toolbox, self.tools, self.pool = toolbox, tools, pool
        self.info = {"name": toolbox.app.name, "version": toolbox.app.version}
        stateless_keys = {"resultType": "complete", "_meta": {META + "serverInfo": self.info}}
        self.stateless_keys = dump_json(stateless_keys)  # added to each stateless result
        self.secret_headers: dict[str, str] = {}  # by variable: those that each caller must send
        self.max_calls = sys.maxsize  # that are running or waiting
        self.waiting_bytes, self.lock = 0, threading.Lock()

    def close(self) -> None:
        self.pool.cancel_all()
        self.pool.drain(GRACE_SECONDS)
        self.pool.close()
        self.toolbox.spool.close()


class Connection:
    """The messages of one client. A transport implements `send`, and calls `read_message`."""

    def __init__(self, service: Service) -> None:
        self.service, self.toolbox, self.tools = service, service.toolbox, service.tools
        self.agreed_version: str | None = None
        self.calls: dict[object, ToolCall] = {}
        self.secrets: dict[str, str] = {}  # the caller's own, by variable

    def send(self, text: str | None) -> None:
        """Send a notification to the client, from any thread."""
        raise NotImplementedError

    def cancel_all(self) -> None:
        with self.service.pool.lock:  # and the latest first, so that none starts in between
            for call in reversed(list(self.calls.values())):
                self.service.pool.cancel(call)

    def read_message(self, data: bytes, reply: Reply) -> None:
        """Handle a message, or a batch of them. `reply` is called exactly once."""
        try:
            message = load_json(data)
        except ValueError as reason:
            error = ProtocolError(PARSE_ERROR, f"Invalid JSON: {reason}.")
            return reply(self.error_reply(salvage_id(data, data), error))
        if type(message) is list and message and self.agreed_version == BATCH_VERSION:
            collect = self.batch_reply(len(message), reply)
            for batch_item in message:
                self.receive(batch_item, collect, len(data) // len(message))
        else:
            self.receive(message, reply, len(data))

    def batch_reply(self, count: int, reply: Reply) -> Reply:
        """Return a function that collects the replies to a batch, and sends them after the last."""
        texts: list[str | None] = []

        def collect(text: str | None) -> None:
            with self.service.lock:
                texts.append(text)
                complete = len(texts) == count
            if complete:
                reply(f"[{','.join(filter(None, texts))}]" if any(texts) else None)

        return collect

    def receive(self, message: Any, reply: Reply, size: int) -> None:
        """Handle one JSON-RPC message. `size` is its length in bytes."""
        id = message.get("id") if type(message) is dict else None
        id = id if type(id) in (str, int) else None
        try:
            if type(message) is not dict or message.get("jsonrpc") != "2.0":
                raise ProtocolError(INVALID_REQUEST, "Expected a JSON-RPC 2.0 object.")
            method, params = message.get("method"), message.get("params")
            if method is None and ("result" in message or "error" in message):
                return reply(None)  # a response, although we send no requests
            if type(method) is not str or (id is None and "id" in message):
                raise ProtocolError(INVALID_REQUEST, "Expected a method, and a text or integer id.")
            if id is None:
                if method == "notifications/cancelled" and type(params) is dict:
                    self.cancel(params.get("requestId"))
                return reply(None)
            params = self.validate_params(method, params)
            request = Request(id, params["_meta"], reply, size + CALL_BYTES)
            if method == "tools/call":
                return self.call_tool(request, params.get("name"), params.get("arguments"))
            self.respond(request, dump_json(self.answer(method, params, request.is_stateless)))
        except ProtocolError as error:
            reply(self.error_reply(id, error))
        except Exception as error:  # one bad message must not stop the server
            reply(self.error_reply(id, ProtocolError(INTERNAL_ERROR, quote(error))))

    def validate_params(self, method: str, params: Any) -> JsonObject:
        """Validate a request's `params` and protocol version, and return them with a `_meta`."""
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
            raise unsupported_version(version)
        elif version != STATELESS_VERSION:
            data = {"supported": [STATELESS_VERSION], "requested": version}
            message = f"Revision {version} has no version in `_meta`; open it with `initialize`."
            raise ProtocolError(UNSUPPORTED_VERSION, message, data)
        elif type(meta.get(META + "clientCapabilities")) is not dict:
            raise ProtocolError(INVALID_PARAMS, f"`_meta` lacks {META}clientCapabilities.")
        return params

    def answer(self, method: str, params: JsonObject, is_stateless: bool) -> JsonObject:
        """Return the result of any request other than `tools/call`."""
        cache_keys = {"ttlMs": 0, "cacheScope": "private"} if is_stateless else {}
        if method == "initialize" and not is_stateless:
            requested_version = params.get("protocolVersion")
            self.agreed_version = (
                requested_version
                if requested_version in HANDSHAKE_VERSIONS
                else HANDSHAKE_VERSIONS[0]
            )
            return {
                "protocolVersion": self.agreed_version,
                "serverInfo": self.service.info,
                **self.about(),
            }
        if method == "ping" and not is_stateless:
            return {}
        if method == "server/discover":
            return {"supportedVersions": VERSIONS, **self.about(), **cache_keys}
        if method == "tools/list":
            if params.get("cursor"):
                raise ProtocolError(INVALID_PARAMS, "Unknown cursor: the list has one page.")
            return {"tools": self.tools.listing(), **cache_keys}
        raise ProtocolError(METHOD_NOT_FOUND, f"Unknown method: {quote(method)}.")

    def about(self) -> JsonObject:
        """Return the keys that describe the server in `initialize` and `server/discover`."""
        return {"capabilities": {"tools": {}}, "instructions": self.toolbox.instructions()}

    def respond(self, request: Request, result: str) -> None:
        """Send a success reply. `result` is the text of a JSON object."""
        if request.is_stateless:
            # Merge the two JSON objects as text, so that a large result is not parsed again.
            result = f"{result[:-1]},{self.service.stateless_keys[1:]}"
        id = request.id if type(request.id) is int else dump_json(request.id)
        request.reply(f'{{"jsonrpc":"2.0","id":{id},"result":{result}}}')

    def error_reply(self, id: object, error: ProtocolError) -> str | None:
        """Return the JSON text of an error reply.

        If there is no id and the protocol version requires one, log the error and return None.
        """
        if id is None and (self.agreed_version or OPTIONAL_ID_VERSION) < OPTIONAL_ID_VERSION:
            core.write_stderr(f"warning: {error.error['message']}\n")
            return None
        return error.reply_text(id)

    def call_tool(self, request: Request, tool: object, arguments: object) -> None:
        """Handle `tools/call`: queue a command for a worker, or answer a built-in tool here."""
        arguments = {} if arguments is None else arguments
        if not isinstance(tool, str) or not isinstance(arguments, dict):
            raise ProtocolError(INVALID_PARAMS, "Expected a `name` and an object of `arguments`.")
        if tool not in self.tools.names():
            hint = tool_hint(tool, self.tools.names(), self.toolbox.app.built_in.surface("search"))
            raise ProtocolError(
                INVALID_PARAMS, core.join_nonempty(" ", f"Unknown tool: {quote(tool)}.", hint)
            )
        try:
            if tool == RESULT_READER:
                return self.respond_at_once(request, "result", self.read_spool(arguments))
            target = self.tools.resolve(tool, arguments)
            secrets = self.secrets_for(target.tool) if isinstance(target, CommandCall) else {}
        except core.CliError as error:
            return self.respond_at_once(request, "error", core.error_json(error))
        if not isinstance(target, CommandCall):
            return self.respond_at_once(request, "result", target)
        call = ToolCall(self, request, target)
        call.secrets = secrets
        with self.service.lock:
            if request.id in self.calls and not self.calls[request.id].cancelled:
                raise ProtocolError(INVALID_REQUEST, "A call with this id is still running.")
            is_full = self.service.pool.unfinished >= self.service.max_calls
            if is_full or self.service.waiting_bytes + request.size > MAX_WAITING_BYTES:
                raise TooBusy
            self.calls[request.id] = call
            self.service.waiting_bytes += request.size
        self.service.pool.submit(call)

    def secrets_for(self, tool: str) -> dict[str, str]:
        """Return the caller's secrets that a command reads. Raise CliError if one is missing."""
        headers, record = self.service.secret_headers, self.toolbox.records.get(tool)
        declared = record.get("secrets") if record and headers else None
        names = [secret["name"] for secret in declared or () if secret["name"] in headers]
        for name in names:
            if name not in self.secrets:
                message = f"The call did not run, since it lacks the {headers[name]} header."
                hint = f"In the MCP host's settings, send your own {name} in that header."
                raise core.CliError(message, code="unauthorized", hint=hint)
        return {name: self.secrets[name] for name in names}

    def respond_at_once(self, request: Request, kind: str, value: object) -> None:
        """Reply to a tool call that needs no worker. `kind` is "result" or "error"."""
        self.respond(request, tool_result(self.toolbox.spool, kind, utf8_json(dump_json(value))))

    def read_spool(self, arguments: JsonObject) -> object:
        """Run the tool that reads part of a large result which was saved to a file."""
        reader_arguments = core.Arguments(self.toolbox.reader)
        reader_arguments.take_json(arguments)
        return core.execute(
            reader_arguments, core.CallContext(self.toolbox.app, sys.stderr, read_only=True)
        )

    def cancel(self, id: object) -> None:
        if type(id) in (str, int) and (call := self.calls.get(id)):
            self.service.pool.cancel(call)


def unsupported_version(requested: object) -> ProtocolError:
    data = {"supported": VERSIONS, "requested": str(requested)}
    return ProtocolError(UNSUPPORTED_VERSION, "Unsupported protocol version.", data)


def salvage_id(start: bytes, end: bytes) -> object:
    """Find the id of a message that we cannot parse, so that its sender still gets an error."""
    try:  # it may only have a repeated key, or be a little too deep
        parsed_id = json.loads(start)["id"]
        return parsed_id if type(parsed_id) in (str, int) else None
    except (ValueError, LookupError, TypeError, RecursionError):
        pass
    id_pattern = rb'"id"\s*:\s*(-?[1-9]\d{0,17}|0|"[\w.:-]*")\s*'
    opening_pattern = rb'\s*\{(?:\s*"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*,)*\s*'
    match = re.match(opening_pattern + id_pattern + b",", start[:200])
    match = match or re.search(rb'[\]}"]\s*,\s*' + id_pattern + rb"\}\s*$", end[-200:])
    return load_json(match[1]) if match else None
