"""One sample of an MCP server on HTTP. Its port is added to its argv."""

import http.client
import json
import socket
import statistics
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

from probes import CALLS, Argv
from subjects import ENV

STATELESS_VERSION, HANDSHAKE_VERSION = "2026-07-28", "2025-11-25"
META = {
    "io.modelcontextprotocol/protocolVersion": STATELESS_VERSION,
    "io.modelcontextprotocol/clientCapabilities": {},
}
CALLERS, CALLS_EACH = 50, 4


def call_tool(
    connection: http.client.HTTPConnection, version: str, tool: str, **arguments: str
) -> float:
    """Return the seconds that one call takes."""
    meta = META if version == STATELESS_VERSION else {}
    params = {"name": tool, "arguments": arguments, "_meta": meta}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    headers = {"MCP-Protocol-Version": version, "Mcp-Method": "tools/call", "Mcp-Name": tool}
    headers |= {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    start = time.perf_counter()
    connection.request("POST", "/mcp", body.encode(), headers)
    result = json.loads(connection.getresponse().read())["result"]
    assert not result.get("isError"), result
    return time.perf_counter() - start


@contextmanager
def http_server(argv: Argv) -> Iterator[int]:
    """Yield the server's port as soon as it is open."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    quiet = subprocess.DEVNULL
    with subprocess.Popen([*argv, str(port)], stdout=quiet, stderr=quiet, env=ENV) as server:
        try:
            while not is_open(port):
                assert server.poll() is None, argv
                time.sleep(0.002)
            yield port
        finally:
            server.terminate()


def is_open(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def one_caller(argv: Argv) -> dict[str, float]:
    start = time.perf_counter()
    with (
        http_server(argv) as port,
        closing(http.client.HTTPConnection("127.0.0.1", port)) as connection,
    ):
        call_tool(connection, STATELESS_VERSION, "hello", name="Ada")
        figures = {"ms": (time.perf_counter() - start) * 1000}
        for version in (STATELESS_VERSION, HANDSHAKE_VERSION):
            calls = [call_tool(connection, version, "hello", name="Ada") for _ in range(CALLS)]
            figures[f"µs in {version}"] = statistics.median(calls) * 1e6
    return figures


def many_callers(argv: Argv) -> dict[str, float]:
    """A warm server's time to answer all its callers."""
    with http_server(argv) as port, ThreadPoolExecutor(CALLERS) as threads:

        def caller(_: int) -> None:
            with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
                for _call in range(CALLS_EACH):
                    call_tool(connection, STATELESS_VERSION, "wait")

        for _round in range(2):
            start = time.perf_counter()
            list(threads.map(caller, range(CALLERS)))
            elapsed = time.perf_counter() - start
    return {"ms": elapsed * 1000}
