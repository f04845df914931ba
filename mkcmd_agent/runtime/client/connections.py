"""Connections to servers and proxies. Those of reads are kept open for the next read."""

from __future__ import annotations

import atexit
import io
import os
import sys
import time
from functools import cache
from urllib.parse import unquote, urlsplit

from .bodies import Body
from .urls import origin_of
from .values import basic

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from http.client import HTTPConnection, HTTPResponse
    from typing import Any

MAX_IDLE_SECONDS = 50  # after that, a router may have dropped the connection without telling us
MAX_IDLE_CONNECTIONS = 8

# Each with its origin and proxy, and when it was last used. Single list operations are atomic.
idle_connections: list[tuple[object, float, HTTPConnection]] = []


class DeadlineReader(io.RawIOBase):
    """Reads from a socket until a deadline. A timeout alone would let a reply trickle for ever."""

    def __init__(self, raw: Any, socket: Any, seconds: float) -> None:
        self.raw, self.socket, self.timeout = raw, socket, socket.gettimeout()
        self.seconds = seconds
        self.deadline: float | None = time.monotonic() + seconds

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> Any:
        left = self.timeout if self.deadline is None else self.deadline - time.monotonic()
        try:
            if left <= 0:
                raise TimeoutError
            self.socket.settimeout(min(left, self.timeout))
            return self.raw.readinto(buffer)
        except TimeoutError:
            if left >= self.timeout:
                raise
            raise TimeoutError(f"the reply was not complete after {self.seconds:g} s") from None

    def close(self) -> None:
        self.raw.close()
        super().close()


@cache
def response_class() -> Any:
    from http.client import HTTPResponse

    class FinalResponse(HTTPResponse):
        """Skips every 1xx reply, where `http.client` skips only 100."""

        def begin(self) -> None:
            super().begin()
            while 101 < self.status < 200:
                self.headers = None  # type: ignore[assignment]
                super().begin()

    return FinalResponse


@cache
def tls_context() -> Any:
    import ssl

    return ssl.create_default_context()


def proxy_for(url: str) -> str | None:
    """Return the URL of the proxy for a request, by the rules of `urllib`."""
    if sys.platform == "linux" and not any(name.lower().endswith("_proxy") for name in os.environ):
        return None  # this spares the import
    from urllib.request import getproxies, proxy_bypass

    parts = urlsplit(url)
    proxy = getproxies().get(parts.scheme)
    if not proxy or proxy_bypass(parts.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


class Exchange:
    """One request and its reply, on a connection that nothing else is using."""

    def __init__(self, url: str, timeout: float, deadline: float) -> None:
        self.url, self.timeout, self.deadline = urlsplit(url), timeout, deadline
        proxy = proxy_for(url)
        self.proxy = urlsplit(proxy) if proxy else None
        self.route = (origin_of(url), proxy)
        self.connection: HTTPConnection | None = None
        self.response: HTTPResponse | None = None
        self.has_connected = False  # if it is false, the server has certainly seen nothing

    def send(
        self, method: str, headers: dict[str, str], body: Body | None, *, is_read: bool
    ) -> HTTPResponse:
        """Send the request, and return the reply once its headers have come.

        A server may close a kept connection at any moment. A read is then simply sent again. A
        write could not be, so it always gets a new connection.
        """
        from http.client import HTTPException

        while is_read and (kept := self.take_idle_connection()):
            try:
                response = self.send_on(kept, method, headers, body)
                if response.status != 408:  # how some servers announce that they are closing it
                    return response
            except TimeoutError:
                raise
            except (OSError, HTTPException):
                pass
            self.close()
        self.has_connected = False
        self.connection = self.new_connection()
        self.connection.connect()
        return self.send_on(self.connection, method, headers, body)

    def take_idle_connection(self) -> HTTPConnection | None:
        """Return a kept connection to the same place, if one is still open and silent."""
        for entry in idle_connections[::-1]:
            route, last_used, connection = entry
            if route == self.route and remove_idle(entry):
                if time.monotonic() - last_used < MAX_IDLE_SECONDS and is_silent(connection):
                    return connection
                connection.close()
        return None

    def new_connection(self) -> HTTPConnection:
        import http.client

        target = self.proxy or self.url
        host, timeout = target.netloc.rpartition("@")[2], self.timeout
        if "https" not in (self.url.scheme, target.scheme):
            return http.client.HTTPConnection(host, timeout=timeout)
        connection = http.client.HTTPSConnection(host, timeout=timeout, context=tls_context())
        if self.proxy and self.url.scheme == "https":
            connection.set_tunnel(self.url.netloc, headers=self.proxy_headers())
        return connection

    def proxy_headers(self) -> dict[str, str]:
        login = unquote(self.proxy.netloc.rpartition("@")[0]) if self.proxy else ""
        return {"Proxy-Authorization": str(basic(login))} if login else {}

    def send_on(
        self, connection: HTTPConnection, method: str, headers: dict[str, str], body: Body | None
    ) -> HTTPResponse:
        self.connection, self.has_connected = connection, True
        target = self.url._replace(scheme="", netloc="").geturl() or "/"
        if self.proxy and self.url.scheme == "http":
            target, headers = self.url.geturl(), headers | self.proxy_headers()
        connection.sock.settimeout(self.timeout)
        chunks: Iterable[bytes] | None = body.chunks() if body else None
        try:
            connection.request(method, target, chunks, headers)
        except TimeoutError:
            raise
        except OSError:  # a server may refuse an upload halfway, and its reply then says why
            pass
        connection.response_class = self.new_response  # type: ignore[assignment]
        try:
            self.response = connection.getresponse()
        finally:
            del connection.response_class  # or a kept connection would keep this reply alive
        return self.response

    def new_response(self, socket: Any, **options: Any) -> Any:
        response = response_class()(socket, **options)
        self.reader = DeadlineReader(response.fp.detach(), socket, self.deadline)
        response.fp = io.BufferedReader(self.reader)
        return response

    def lift_deadline(self) -> None:
        """Let the body take as long as it needs, for a download or a stream."""
        self.reader.deadline = None

    def keep_connection(self) -> None:
        """Keep the connection for a later read. Call this only after reading the whole reply."""
        if self.connection and self.response and not self.response.will_close:
            self.response.close()
            idle_connections.append((self.route, time.monotonic(), self.connection))
            self.connection = None
            for entry in filter(remove_idle, idle_connections[:-MAX_IDLE_CONNECTIONS]):
                entry[2].close()

    def close(self) -> None:
        for each in (self.response, self.connection):
            if each:
                each.close()
        self.response = self.connection = None


def remove_idle(entry: tuple[object, float, HTTPConnection]) -> bool:
    """Take an idle connection out of the list. Return False if another thread was quicker."""
    try:
        idle_connections.remove(entry)
    except ValueError:
        return False
    return True


def is_silent(connection: HTTPConnection) -> bool:
    """Whether the server has neither closed an idle connection nor sent anything on it."""
    import ssl

    try:
        connection.sock.settimeout(0)
        connection.sock.recv(1)
    except (BlockingIOError, ssl.SSLWantReadError):
        return True
    except OSError:
        pass
    return False


def close_idle_connections() -> None:
    while idle_connections:
        idle_connections.pop()[2].close()


atexit.register(close_idle_connections)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=close_idle_connections)  # or two would share a connection
