"""The stdio transport: one connection, with a message on each line.

The main thread reads requests, and answers all but the calls of commands, which go to the workers.
"""

from __future__ import annotations

import threading

from ...core import MAX_INPUT_BYTES, write_all
from .protocol import INVALID_REQUEST, Connection, ProtocolError, Service, salvage_id
from .wire import utf8_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from io import FileIO
    from typing import BinaryIO


class StdioConnection(Connection):
    def __init__(self, service: Service, replies: FileIO) -> None:
        super().__init__(service)
        self.replies, self.write_lock = replies, threading.Lock()
        self.host_has_gone = False

    def run(self, requests: BinaryIO) -> None:
        """Serve until stdin ends and every accepted call has its reply, or until a signal."""
        try:
            while not self.host_has_gone and (line := requests.readline(MAX_INPUT_BYTES + 2)):
                if len(line) > MAX_INPUT_BYTES and len(line.rstrip(b"\r\n")) > MAX_INPUT_BYTES:
                    self.reject_long_line(line, requests)
                elif not line.isspace():
                    self.read_message(line, self.send)
            self.service.pool.drain()
        finally:
            self.cancel_all()
            self.service.close()

    def send(self, text: str | None) -> None:
        """Write one message to the host. If the host has gone, cancel all calls."""
        if text is None or self.host_has_gone:
            return
        data = utf8_json(text + "\n")
        try:
            with self.write_lock:
                write_all(self.replies.write, data)
        except OSError:
            self.host_has_gone = True
            self.cancel_all()

    def reject_long_line(self, start: bytes, requests: BinaryIO) -> None:
        """Skip the rest of a line that is too long, and reply with an error."""
        end = start
        while not end.endswith(b"\n") and (more := requests.readline(1 << 20)):
            end = end[-200:] + more
        error = ProtocolError(INVALID_REQUEST, "The message is over 16 MiB.")
        self.send(self.error_reply(salvage_id(start[:200], end), error))
