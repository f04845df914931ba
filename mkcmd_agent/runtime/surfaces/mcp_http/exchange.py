"""One POST as a connection of the protocol: its headers must agree with its body."""

from __future__ import annotations

import asyncio
import base64
from contextlib import suppress
from threading import get_ident

from ...core import quote
from ..mcp.protocol import (
    BATCH_VERSION,
    HANDSHAKE_VERSIONS,
    INVALID_PARAMS,
    INVALID_REQUEST,
    META,
    METHOD_NOT_FOUND,
    PARSE_ERROR,
    STATELESS_VERSION,
    UNSUPPORTED_VERSION,
    Connection,
    ProtocolError,
    Service,
    TooBusy,
    unsupported_version,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ...core import JsonObject
    from ..mcp.protocol import Reply

HEADER_MISMATCH = -32020
STATUSES = dict.fromkeys([PARSE_ERROR, INVALID_REQUEST, UNSUPPORTED_VERSION, HEADER_MISMATCH], 400)
STATELESS_STATUSES = {**STATUSES, INVALID_PARAMS: 400, METHOD_NOT_FOUND: 404}


class Exchange(Connection):
    """Any thread may put its messages on `events`: ("notice", text), and last ("reply", text)."""

    def __init__(self, service: Service, headers: dict[str, str], secrets: dict[str, str]) -> None:
        super().__init__(service)
        self.headers, self.secrets = headers, secrets
        self.version = headers.get("mcp-protocol-version")
        self.is_stateless = self.version not in (None, *HANDSHAKE_VERSIONS)
        self.agreed_version = None if self.is_stateless else self.version or BATCH_VERSION
        self.status, self.is_batch = 200, False
        self.loop, self.loop_thread = asyncio.get_running_loop(), get_ident()
        self.events: asyncio.Queue[tuple[str, str | None]] = asyncio.Queue()

    def put(self, kind: str, text: str | None) -> None:
        if get_ident() == self.loop_thread:
            return self.events.put_nowait((kind, text))
        with suppress(RuntimeError):  # the server was stopped by force, and its loop is closed
            self.loop.call_soon_threadsafe(self.events.put_nowait, (kind, text))

    def send(self, text: str | None) -> None:
        self.put("notice", text)

    def start(self, body: bytes) -> None:
        self.read_message(body, lambda text: self.put("reply", text))

    def batch_reply(self, count: int, reply: Reply) -> Reply:
        self.is_batch = True
        return super().batch_reply(count, reply)

    def validate_params(self, method: str, params: Any) -> JsonObject:
        meta = params.get("_meta") if type(params) is dict else None
        stated = meta.get(META + "protocolVersion") if type(meta) is dict else None
        if stated is not None:
            self.require_header("MCP-Protocol-Version", stated)
        if self.is_stateless and self.version != STATELESS_VERSION:
            raise unsupported_version(self.version)
        if self.is_stateless and stated is None:
            raise ProtocolError(INVALID_PARAMS, f"`_meta` lacks {META}protocolVersion.")
        checked = super().validate_params(method, params)
        if self.is_stateless:
            self.require_header("Mcp-Method", method)
            if method == "tools/call" and isinstance(checked.get("name"), str):
                self.require_header("Mcp-Name", checked["name"])
        return checked

    def require_header(self, name: str, expected: object) -> None:
        """A gateway may decide by a header, so it must say what the body says."""
        value = self.headers.get(name.lower())
        if name == "Mcp-Name" and value and value.startswith("=?base64?") and value.endswith("?="):
            with suppress(ValueError):
                value = base64.b64decode(value[9:-2], validate=True).decode()
        if value != expected:
            message = f"The {name} header must be {quote(expected)}, as in the body."
            raise ProtocolError(HEADER_MISMATCH, message)

    def error_reply(self, id: object, error: ProtocolError) -> str | None:
        statuses = STATELESS_STATUSES if self.is_stateless else STATUSES
        if not self.is_batch:  # there, other calls may have run, and must not be sent again
            self.status = 503 if isinstance(error, TooBusy) else statuses.get(error.code, 200)
        return error.reply_text(id)
