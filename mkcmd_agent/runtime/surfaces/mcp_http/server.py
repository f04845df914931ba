"""Running the ASGI app on uvicorn: the address, and stopping without losing a call."""

from __future__ import annotations

import asyncio
import re
import signal
import socket
import sys
import threading
from functools import partial

from ...core import CliError, UsageError, quote, write_stderr
from .app import McpApp
from .guards import Guards, allowed_hosts, check_secret_headers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..mcp.pool import WorkerProcess
    from ..mcp.protocol import Service

# After the port is closed, a caller that has just connected gets this long to send its request.
ARRIVAL_SECONDS = 0.3
DELIVERY_SECONDS = 10  # after the last call has ended, for a caller to read more of its reply


def serve(service: Service, address: str, token: str | None, extra_hosts: list[str]) -> None:
    """Serve until SIGTERM or Ctrl-C, and then until the accepted calls have their replies."""
    host, port = parse_address(address)
    check_secret_headers(service.secret_headers, service.toolbox.records.values())
    guards = Guards(token, allowed_hosts(host, extra_hosts), service.secret_headers)
    try:
        import uvicorn  # type: ignore[import-not-found, unused-ignore]  # pyright: ignore
    except ImportError:
        hint = "In the project, run `pip install '.[http]'`. Or run `pip install uvicorn`."
        raise CliError("--http needs uvicorn.", code="missing_dependency", hint=hint) from None
    config = uvicorn.Config(
        McpApp(service, guards),
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        workers=1,  # whatever WEB_CONCURRENCY says
        timeout_keep_alive=75,  # longer than a proxy's, so that it never sends on a closing one
    )
    server: Any = uvicorn.Server(config)
    stop_gently(server, service)
    with listen(host, port) as listener:
        place = f"{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        write_stderr(f"Serving MCP at http://{place}/mcp\n")

        async def run() -> None:
            if sys.platform != "win32":  # its loop cannot watch a pipe
                service.pool.listen_to = partial(listen_on, asyncio.get_running_loop())
            try:
                await server.serve([listener])
            finally:
                await asyncio.to_thread(service.close)  # the loop must still hear the workers

        asyncio.run(run())
    if server.has_dropped_calls:
        raise CliError(
            "The server was stopped before each call had its whole reply.", code="interrupted"
        )


def listen_on(loop: asyncio.AbstractEventLoop, worker: WorkerProcess) -> None:
    """Read a worker's messages on the event loop, which spares each call a switch of threads."""

    def read() -> None:
        if not worker.read_messages():
            loop.remove_reader(worker.output)
            threading.Thread(target=worker.end, daemon=True).start()

    loop.call_soon_threadsafe(loop.add_reader, worker.output, read)


def parse_address(address: str) -> tuple[str, int]:
    match = re.fullmatch(r"(?:(?:\[([^\]]+)\]|([^:\[\]]+)):)?([0-9]{1,5})", address)
    if not match or int(match[3]) > 65535:
        hint = "Give a port such as 8000, or HOST:PORT such as 0.0.0.0:8000."
        raise UsageError(f"Invalid value for --http: {quote(address)}.", hint)
    return match[1] or match[2] or "127.0.0.1", int(match[3])


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
        if sys.platform != "win32":  # there, it would let two servers share the port
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            listener.bind((host, port))
            listener.listen(2048)
        except BaseException:
            listener.close()
            raise
    except (OSError, TypeError) as error:
        message = f"Cannot listen on {host}:{port}: {getattr(error, 'strerror', None) or error}."
        raise CliError(message, code="listen_failed", hint="Choose another address.") from None
    return listener


def stop_gently(server: Any, service: Service) -> None:
    """Make the first signal let the calls finish, and the second stop at once."""
    usual_shutdown = server.shutdown

    def unsent_bytes() -> int:
        connections = server.server_state.connections
        return sum(each.transport.get_write_buffer_size() for each in connections)

    def handle_exit(*_: object) -> None:
        server.force_exit, server.should_exit = server.should_exit, True
        server.has_dropped_calls |= bool(
            server.force_exit and (service.pool.unfinished or unsent_bytes())
        )

    async def shutdown(sockets: object = None) -> None:
        for each in server.servers:
            each.close()
        await asyncio.sleep(ARRIVAL_SECONDS)
        closing, idle_seconds = asyncio.ensure_future(usual_shutdown(sockets)), 0.0
        unsent = unsent_bytes()
        while not (await asyncio.wait([closing], timeout=0.1))[0]:
            unsent, earlier = unsent_bytes(), unsent
            idle_seconds = 0 if service.pool.unfinished or unsent != earlier else idle_seconds + 0.1
            if server.force_exit or idle_seconds > DELIVERY_SECONDS:
                server.force_exit = True
                server.has_dropped_calls |= bool(unsent)
                for connection in list(server.server_state.connections):
                    connection.transport.abort()

    server.handle_exit, server.shutdown, server.has_dropped_calls = handle_exit, shutdown, False
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, handle_exit)  # uvicorn takes only SIGINT and SIGTERM
