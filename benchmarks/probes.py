"""One sample of one program."""

import http.client
import json
import os
import ssl
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from subjects import ENV

Argv = tuple[str | Path, ...]
CALLS = 500


def wall_time(argv: Argv) -> dict[str, float]:
    words = [str(word) for word in argv]
    quiet = [(os.POSIX_SPAWN_OPEN, number, os.devnull, os.O_RDWR, 0) for number in (0, 1, 2)]
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(words[0], words, ENV, file_actions=quiet), 0)
    elapsed = time.perf_counter() - start
    if status:
        raise RuntimeError(f"{words[:6]} failed")
    return {"ms": elapsed * 1000}


def peak_of_stream(argv: Argv) -> dict[str, float]:
    """Read near the end of its output, where it waits for us."""
    with subprocess.Popen(argv, stdout=subprocess.PIPE, env=ENV) as program:
        assert program.stdout
        start = time.perf_counter()
        for _ in range(990_000):
            program.stdout.readline()
        peak = peak_memory(program.pid)
        program.stdout.read()
    return {"ms": (time.perf_counter() - start) * 1000, "MiB": peak / 1024}


@contextmanager
def mcp_client(argv: Argv) -> Iterator[tuple[int, Callable[..., Any]]]:
    """The server's pid, and `send`. All get this bare client, so the figures are their own."""
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=quiet, env=ENV) as server:

        def send(method: str, id: int | None = None, **params: object) -> Any:
            assert server.stdin and server.stdout
            message = {"jsonrpc": "2.0", "method": method, "params": params}
            server.stdin.write(json.dumps(message | ({"id": id} if id else {})).encode() + b"\n")
            server.stdin.flush()
            return json.loads(server.stdout.readline())["result"] if id else None

        client = {"name": "benchmark", "version": "0"}
        send("initialize", 1, protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        send("notifications/initialized")
        yield server.pid, send


def mcp_session(argv: Argv) -> dict[str, float]:
    start = time.perf_counter()
    with mcp_client(argv) as (pid, send):
        assert send("tools/list", 2)["tools"]
        listed = time.perf_counter() - start
        calls = []
        for id in range(3, 3 + CALLS):
            start = time.perf_counter()
            result = send("tools/call", id, name="hello", arguments={"name": "Ada"})
            calls.append(time.perf_counter() - start)
            assert "Hello, Ada!" in result["content"][0]["text"]
        peak = peak_memory(pid)
    return {"ms": listed * 1000, "µs": statistics.median(calls) * 1e6, "MiB": peak / 1024}


def tool_call(argv: Argv) -> dict[str, float]:
    """A warm server's time for the call that the last two words give: a tool, and its JSON."""
    *server, tool, arguments = argv
    with mcp_client(tuple(server)) as (_, send):
        for id in (2, 3):
            start = time.perf_counter()
            result = send("tools/call", id, name=tool, arguments=json.loads(str(arguments)))
            elapsed = time.perf_counter() - start
            assert not result.get("isError"), result
    return {"ms": elapsed * 1000}


def round_trip(_: Argv) -> dict[str, float]:
    """The time of a small request over the slow link, on a connection that is already open."""
    trusting = ssl.create_default_context(cafile=ENV["SSL_CERT_FILE"])
    host = ENV["FAR_URL"].removeprefix("https://")
    with closing(http.client.HTTPSConnection(host, context=trusting)) as connection:
        for _attempt in range(2):
            start = time.perf_counter()
            connection.request("GET", "/rows/1")
            connection.getresponse().read()
    return {"ms": (time.perf_counter() - start) * 1000}


def peak_memory(pid: int) -> int:
    """In KiB, of a process and all below it. Pages that they share count for each."""
    own = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]
    children = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(stat.read_text().rpartition(")")[2].split()[1]) == pid:
                children.append(int(stat.parent.name))
    return int(own) + sum(map(peak_memory, children))
