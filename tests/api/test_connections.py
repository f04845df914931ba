"""Kept connections, and replies that are too large, too slow or preceded by others."""

import contextlib
import gzip
import json
import random
import socket
import socketserver
import threading

import pytest

from mkcmd_agent.project.runtime_files import shipped_file
from support import IS_WINDOWS, PRELUDE, Program, posix_only, run, wait_until

SETUP = """
from typing import Annotated
from my_cli.client import Api
from my_cli.core import Context, Param, setup

@setup
def connect(
    ctx: Context,
    url: Annotated[str, Param(env="URL")] = "",
    deadline: Annotated[float, Param(env="DEADLINE")] = 300,
) -> Api:
    return Api(ctx, url, deadline=deadline)
"""
COMMANDS = {
    "get": """
        @command(read_only=True)
        def run(api: Api, id: str) -> Any:
            return api.get("/{id}", path={"id": id})
    """,
    "post": """
        def run(api: Api, id: str) -> Any:
            return api.post("/{id}", path={"id": id})
    """,
}


def reply(content, status=200, headers=""):
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    head = f"HTTP/1.1 {status} X\r\nContent-Length: {len(data)}\r\n{headers}"
    return f"{head}Content-Type: application/json\r\n\r\n".encode() + data


class RawServer(socketserver.ThreadingTCPServer):
    """Reads requests without bodies. `answer` writes to the socket, and says if it stays open."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), None)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.requests, self.connections = [], 0
        self.answer = lambda client, name: client.sendall(reply(name)) or True
        threading.Thread(target=self.serve_forever, args=[0.005]).start()

    def finish_request(self, client, _):
        self.connections += 1
        with client.makefile("rb") as lines, contextlib.suppress(OSError):
            while words := lines.readline().decode().split():
                while lines.readline().strip():
                    pass
                self.requests.append((words[0], words[1]))
                if not self.answer(client, words[1].rpartition("/")[2]):
                    break


@pytest.fixture
def server():
    with RawServer() as running:
        yield running
        running.shutdown()


@pytest.fixture(scope="module")
def project(pristine, tmp_path_factory):
    project = pristine.copy(tmp_path_factory.mktemp("connections") / "my-cli")
    project.define(COMMANDS, PRELUDE + "from {package}.client import Api\n")
    (project.source / "client.py").write_bytes(shipped_file("client.py"))
    with open(project.commands / "__init__.py", "a") as registry:
        registry.write(SETUP)
    return project


@pytest.fixture
def cli(project, server, tmp_path):
    return Program(project.argv, tmp_path, {**project.env, "URL": server.url, "no_proxy": "*"})


@pytest.mark.parametrize("through_a_proxy", [False, True])
def test_reads_share_a_connection_and_each_write_has_its_own(cli, server, through_a_proxy):
    proxy = {"URL": "http://api.invalid", "http_proxy": server.url, "no_proxy": ""}
    with cli.serve(env=proxy if through_a_proxy else None) as mcp:
        assert [mcp.result("get", id=name) for name in "abc"] == ["a", "b", "c"]
        assert server.connections == 1
        assert [mcp.result("post", id=name) for name in "de"] == ["d", "e"]
        assert server.connections == 3
    assert server.requests[1] == ("GET", "http://api.invalid/b" if through_a_proxy else "/b")


def test_a_server_may_close_at_any_moment(cli, server):
    choices, troubled = random.Random(3), set()

    def answer(client, name):
        whole = reply(name)
        kinds = ["keep", "keep", "close after", "close before", "cut off", "408 after", "extra"]
        kind = "keep" if name in troubled else choices.choice(kinds)
        troubled.add(name)
        sent = {"close before": b"", "cut off": whole[:-2], "408 after": whole + reply("", 408)}
        client.sendall((sent | {"extra": whole + reply("stray")}).get(kind, whole))
        return kind in ("keep", "extra")

    server.answer = answer
    with cli.serve() as mcp:
        for number in range(30):
            assert mcp.result("get", id=f"r{number}") == f"r{number}"
        for number in range(8):
            text = mcp.call("post", id=f"w{number}")["content"][0]["text"]
            assert text == f"w{number}" or "outcome_unknown" in text
    writes = [target for method, target in server.requests if method == "POST"]
    assert writes == [f"/w{number}" for number in range(8)]


def test_the_reply_to_a_cancelled_call_reaches_no_other(cli, server):
    is_cancelled = threading.Event()

    def answer(client, name):
        if name == "slow":
            is_cancelled.wait(20)
        client.sendall(reply(name))
        return True

    server.answer = answer
    with cli.serve() as mcp:
        mcp.result("get", id="first")
        call = mcp.begin("get", id="slow")
        wait_until(lambda: len(server.requests) == 2)
        mcp.cancel(call)
        if IS_WINDOWS:  # nothing interrupts a socket there, so the worker is replaced
            assert mcp.error("get", id="second")["code"] == "state_lost"
        assert mcp.result("get", id="second") == "second"
        is_cancelled.set()
        assert [mcp.result("get", id=name) for name in "abc"] == ["a", "b", "c"]


def test_early_hints_are_not_the_reply(cli, server):
    hints = b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n"
    server.answer = lambda client, _: client.sendall(hints + reply({}, 500))
    cli.error("post", "--id", "a", code="server_error")


def test_a_reply_that_trickles_ends_at_the_deadline(cli, server):
    def trickle(client, _):
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        while not threading.Event().wait(0.02):
            client.sendall(b" ")

    server.answer = trickle
    for name, code in (("get", "unreachable"), ("post", "outcome_unknown")):
        error = cli.error(name, "--id", "a", code=code, env={"DEADLINE": "0.3"})
        assert "not complete after 0.3 s" in error["message"]


@posix_only
def test_a_gzip_bomb_is_refused_in_bounded_memory(cli, server):
    bomb = gzip.compress(bytes(2**24)) * 256  # 4 GiB
    server.answer = lambda client, _: client.sendall(reply(bomb, 200, "Content-Encoding: gzip\r\n"))
    peak = "import resource as r, subprocess as s, sys; s.call(sys.argv[1:]);"
    peak += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    done = run(cli.argv[0], "-c", peak, *cli.argv, "get", "--id", "a", "--json", env=cli.env)
    envelope, kilobytes = done.stdout.splitlines()
    assert json.loads(envelope)["error"]["code"] == "reply_too_large"
    assert int(kilobytes) < 400_000


def test_https_goes_through_a_tunnel_with_the_proxys_login(cli):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        address = f"http://ada:pw@127.0.0.1:{proxy.getsockname()[1]}"
        env = {"URL": "https://api.invalid", "https_proxy": address, "no_proxy": ""}
        with cli.start("post", "--id", "a", "--json", env=env) as process:
            with proxy.accept()[0] as client:
                request = client.recv(4096)
                client.sendall(reply({}, 403))
            error = json.loads(process.stdout.read())["error"]
    assert request.startswith(b"CONNECT api.invalid:443") and b"Basic YWRhOnB3" in request
    assert error["code"] == "unreachable" and "Nothing was sent" in error["hint"]
