"""MCP over HTTP: the protocol, each guard, and replicas behind nginx."""

import itertools
import json
import re
import shutil
import socket
import subprocess
import threading
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from mcp_over_http import TOKEN, HttpClient, HttpServer, tool_request

from support import REPO, Program, child_pid, is_running, need, wait_until, with_imports, write_tree

RUN_CODE = """
    @command(%s)
    def run(ctx: Context, code: str) -> Any:
        exec(code, scope := {**globals(), **locals()})
        return scope.get("result")
"""
COMMANDS = {
    "do": RUN_CODE % "",
    "beside": RUN_CODE % "concurrent=True",
    "as-user": """
        def run(code: str, token: Annotated[str, Param(env="API_TOKEN", secret=True)]) -> Any:
            exec(code, dict(globals()))
    """,
    "log": "def run(code: str) -> None: exec(code)",
    "cat": "def run(files: dict[str, list[Path]]) -> int: return 1",
    "whoami": """
        os.environ["API_TOKEN"] = "from-a-dotenv-file"
        @command(concurrent=True)
        def run(note: str = "",
                token: Annotated[str, Param(env="API_TOKEN", secret=True)] = "a default") -> Any:
            if note:
                with open("ran", "a") as file:
                    print(note, file=file)
            return [token[::-1], note, os.getenv("API_TOKEN")]
    """,
}
SECRET_HEADER = ["--secret-header", "API_TOKEN=X-Api-Token"]
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
READY = "Path('pid').write_text(str(os.getpid()))\n"
WAIT = "while not Path('go').exists(): time.sleep(0.01)\n"


@pytest.fixture(scope="module")
def shared(lab):
    flags = [*SECRET_HEADER, "--allow-host", "tools.example"]
    with HttpServer(lab, *flags, env={"API_TOKEN": "the-servers"}) as server:
        yield server
    assert TOKEN.encode() not in b"".join(server.log)


@pytest.fixture
def server(lab, tmp_path):
    with HttpServer(lab, "--root", tmp_path) as server:
        yield server


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Authorization": f"bearer  {TOKEN}", "Host": "Tools.Example:443"}, 200),
        ({"Origin": "https://tools.example", "Host": "[::1]:1"}, 200),
        ({"Authorization": None}, 401),
        ({"Authorization": f"Bearer {TOKEN}x"}, 401),
        ({"Authorization": f"Basic {TOKEN}"}, 401),
        ({"Authorization": "Bearer é"}, 401),
        ({"Origin": "https://evil.example"}, 403),
        ({"Origin": "http://localhost.evil.example"}, 403),
        ({"Origin": "http://localhost@evil.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "evil.example"}, 403),
        ({"Content-Type": "text/plain"}, 415),
        ({"MCP-Protocol-Version": "1999-01-01"}, 400),
        ({"Content-Length": str(2**24 + 1)}, 413),
    ],
)
def test_each_guard(shared, headers, status):
    assert shared.post(PING, headers)[0] == status


def test_other_paths_and_methods(shared):
    assert shared.post(b"", {"Authorization": None}, method="GET", path="/healthz")[0] == 200
    assert [shared.post(b"", method=each)[0] for each in ("GET", "DELETE")] == [405, 405]
    assert (shared.post(PING, path="/")[0], shared.post(b"{bad")[0]) == (404, 400)
    notice = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
    assert shared.post(notice) == (202, []) and shared.post([])[0] == 400
    assert shared.post([PING, notice]) == (200, [[{"jsonrpc": "2.0", "id": 1, "result": {}}]])


def test_the_headers_must_say_what_the_body_says(shared):
    body, headers = tool_request("hello", {"name": "Ada"})
    assert shared.post(body, headers | {"Mcp-Name": "=?base64?aGVsbG8=?="})[0] == 200
    for name, value in itertools.product(headers, (None, "2025-11-25")):
        status, [reply] = shared.post(body, headers | {name: value})
        assert (status, reply["error"]["code"]) == (400, -32020), name
    status, [reply] = shared.post(body | {"method": "a/b"}, headers | {"Mcp-Method": "a/b"})
    assert (status, reply["error"]["code"]) == (404, -32601)


def test_a_body_past_the_limit_with_no_length(shared):
    head = f"POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n"
    head += "Content-Type: application/json\r\nTransfer-Encoding: chunked\r\n\r\n"
    with socket.create_connection(("127.0.0.1", shared.port)) as connection:
        connection.sendall(head.encode() + (b"100000\r\n" + b" " * 2**20 + b"\r\n") * 17)
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_with_no_root_no_path_is_taken(shared, server):
    assert shared.tools() == ["hello", "do", "beside", "as_user", "log", "whoami"]
    assert "cat" in server.tools()
    assert shared.error("do", code="ctx.path('README.md')")["code"] == "outside_root"
    assert server.error("cat", files={"a": ["../x"]})["code"] == "outside_root"


def test_a_secret_comes_from_each_request_and_is_then_forgotten(shared):
    for headers in ({}, {"X-Api-Token": "${API_TOKEN}"}):
        assert shared.error("whoami", headers)["code"] == "unauthorized"
    accented = {"X-Api-Token": "voilà".encode().decode("latin-1")}  # its last byte is a space there
    assert shared.result("whoami", accented)[0] == "àliov"
    for token in ("adas-own-long-token", "bobs"):
        assert shared.result("whoami", {"X-Api-Token": token}) == [token[::-1], "", None]
    code = "from my_cli import core; result = str([core.known_secrets.values, os.environ])[::-1]"
    for tool in ("do", "beside"):
        known = shared.result(tool, {"X-Api-Token": "adas-own-long-token"}, code=code)[::-1]
        assert not re.search("adas|bobs|the-servers", known)


def test_a_secret_stays_hidden_while_a_thread_of_its_call_runs(shared):
    start = "import threading; sys.go = threading.Event()\n"
    start += "def late(): sys.go.wait(); print('late', 'adas-own-' + 'long-token', flush=True)\n"
    start += "sys.late = threading.Thread(target=late); sys.late.start()"
    shared.result("as_user", {"X-Api-Token": "adas-own-long-token"}, code=start)
    shared.result("do", code="")
    shared.result("do", code="sys.go.set(); sys.late.join()")
    wait_until(lambda: b"late ***\n" in shared.log)
    known = "from my_cli import core; result = str(core.known_secrets.values)[::-1]"
    assert "adas" not in shared.result("do", code=known)[::-1]


def test_c_output_is_withheld_while_a_native_thread_of_an_earlier_call_runs(server):
    start = """
import ctypes
sys.libc, sys.thread = ctypes.CDLL(None), ctypes.c_ulong()
sys.libc.pthread_create(ctypes.byref(sys.thread), None, sys.libc.sleep, 600)
"""
    assert server.result("log", code="print(1)") == "1\n"
    assert server.result("log", code="os.write(1, b'2')") == "2"  # nothing else is running yet
    assert server.result("log", code=start) is None
    reply = server.call("log", code="print('mine'); sys.libc.puts(b'whose?')")
    assert reply["structuredContent"]["result"] == "mine\n"
    assert "server's log" in reply["content"][1]["text"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (
            "import asyncio; sys.loop = asyncio.new_event_loop(); sys.loop.call_soon(print, 'A')",
            "sys.loop.call_soon(sys.loop.stop); sys.loop.run_forever()",
        ),
        (
            "import gc; gc.disable(); a = type('A', (), {'__del__': lambda _: print('A')})()"
            "; a.cycle = a",
            "__import__('gc').collect()",
        ),
    ],
)
def test_callbacks_and_finalizers_of_one_call_print_into_no_other(server, first, second):
    assert server.result("log", code=first) is None
    assert server.result("log", code=f"{second}; print('mine')") == "mine\n"
    wait_until(lambda: b"A\n" in server.log)


@pytest.mark.slow
def test_a_stopping_server_waits_for_a_slow_reader(server):
    with closing(server.send(*tool_request("do", {"code": "result = 'x' * 12_000_000"}))) as sent:
        response = sent.getresponse()
        size = len(response.read(1))
        server.process.terminate()
        while piece := response.read(100_000):
            size += len(piece)
            threading.Event().wait(0.06)
        assert server.process.wait(60) == 0 and size > 24_000_000


def test_results_come_whole_up_to_a_limit_and_progress_comes_as_events(shared):
    assert shared.result("do", code="result = 'x' * 10**7") == "x" * 10**7
    assert shared.error("do", code="result = 'x' * 2**24")["code"] == "result_too_large"
    request = tool_request("do", {"code": "ctx.progress(1, 2); result = 3"}, progressToken=7)
    _, [notice, reply] = shared.post(*request)
    assert (notice["params"]["progress"], reply["result"]["structuredContent"]) == (
        1,
        {"result": 3},
    )


def test_hanging_up_cancels_a_call_only_in_the_stateless_revision(server, tmp_path):
    code = f"{READY}{WAIT}Path('done').touch()"
    with closing(server.send(*tool_request("do", {"code": code}))):
        child_pid(tmp_path / "pid")
    assert server.result("do", code="os.remove('pid'); result = os.listdir()") == []
    with closing(server.send(*tool_request("do", {"code": code}, version="2025-11-25"))):
        child_pid(tmp_path / "pid")
    server.result("beside", code="time.sleep(0.2); Path('go').touch()")
    wait_until((tmp_path / "done").exists)


def test_concurrent_writes_run_side_by_side_and_a_full_queue_is_refused(server, tmp_path):
    code = f"Path(str(os.getpid())).touch()\n{WAIT}"
    waiting = [server.send(*tool_request("beside", {"code": code})) for _ in range(512)]
    wait_until(lambda: len(list(tmp_path.iterdir())) == 8)
    wait_until(lambda: server.post(*tool_request("hello", {"name": "Ada"}))[0] == 503)
    (tmp_path / "go").touch()
    for connection in waiting:
        with closing(connection), connection.getresponse() as response:
            assert response.status == 200


@pytest.mark.parametrize("signal", ["-TERM", "-HUP"])
def test_a_signal_lets_a_running_call_finish(server, tmp_path, signal):
    with closing(server.send(*tool_request("do", {"code": f"{READY}{WAIT}result = 1"}))) as call:
        worker = child_pid(tmp_path / "pid")
        subprocess.run(["kill", str(worker)], check=True)
        subprocess.run(["kill", signal, str(server.process.pid)], check=True)
        wait_until(lambda: not is_listening(server.port))
        (tmp_path / "go").touch()
        assert json.load(call.getresponse())["result"]["structuredContent"] == {"result": 1}
    assert server.process.wait(30) == 0 and not is_running(worker)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.slow
def test_clients_that_stall_hold_up_no_other_and_no_stop(server):
    stalled = server.send(b"{", {"Content-Length": "9"})
    deaf = server.send(*tool_request("beside", {"code": "result = 'x' * 10**7"}))
    with closing(stalled), closing(deaf), socket.create_connection(("127.0.0.1", server.port)):
        assert server.result("do", code="result = 1") == 1
        long = tool_request("do", {"code": "time.sleep(16)"})
        with closing(server.send(*long)) as call, call.getresponse() as response:
            assert response.headers["Content-Type"] == "application/json"
            assert response.read().startswith(b' {"jsonrpc"')
        assert stalled.getresponse().status == 408
        server.process.terminate()
        assert server.process.wait(60) == 1  # one reply was never read


def test_it_does_not_start_unless_it_is_safe(project):
    once = "@setup(once=True)\ndef log_in(key: Annotated[str, Param(env='KEY', secret=True)]): ..."
    project.define({"a go": "def run(): ..."})
    write_tree(project.commands, {"a/__init__.py": with_imports(once)})
    env = {"MY_CLI_MCP_TOKEN": TOKEN}
    assert "MY_CLI_MCP_TOKEN" in project.error("mcp", "serve", "--http", 0)["hint"]
    for flags, cause in {
        "--http 0 --no-auth": "cannot be used with",
        "--http 0 --secret-header KEY=authorization": "must not be passed on",
        "--http 0 --secret-header KEY=X-Key": "once=True",
        "--http 0 --secret-header KYE=X-Key": "no command has the secret",
        "--http 0 --allow-host https://a": "--allow-host",
        "--http 99999": "--http",
        "--workers 2": "needs --http",
    }.items():
        assert cause in project.error("mcp", "serve", *flags.split(), env=env)["message"]
    bare = Program([project.argv[0], "-S", *project.argv[1:]], project.root, project.env | env)
    error = bare.error("mcp", "serve", "--http", 0, code="missing_dependency")
    assert "pip install '.[http]'" in error["hint"]
    with HttpServer(project, "--no-auth", env={"MY_CLI_MCP_TOKEN": ""}) as server:
        assert server.post(PING, {"Authorization": None})[0] == 200
        project.error("mcp", "serve", "--http", server.port, code="listen_failed", env=env)
    shutil.rmtree(project.source / "surfaces/mcp_http")
    assert "deleted" in project.error("mcp", "serve", "--http", 0, env=env)["message"]
    with project.serve() as stdio:
        assert stdio.result("hello", name="Ada")


def test_a_hosts_entry(lab):
    def entry(host, *flags):
        text = lab("mcp", "config", "--host", host, *flags).stdout
        [servers] = (tomllib if host == "codex" else json).loads(text).values()
        return servers["my-cli"]

    flags = ["--url", "https://tools.example/mcp", *SECRET_HEADER]
    headers = {"Authorization": "Bearer ${MY_CLI_MCP_TOKEN}", "X-Api-Token": "${API_TOKEN}"}
    assert entry("claude-code", *flags) == {"type": "http", "url": flags[1], "headers": headers}
    assert entry("codex", *flags)["env_http_headers"] == {"X-Api-Token": "API_TOKEN"}
    assert entry("claude-desktop")["env"] == {"API_TOKEN": ""}
    lab.error("mcp", "config", "--host", "claude-desktop", *flags)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def memory_of(server):
    pids = [server.process.pid]
    for file in Path(f"/proc/{pids[0]}/task").glob("*/children"):
        pids += file.read_text().split()
    texts = [Path(f"/proc/{pid}/status").read_text() for pid in pids]
    return sum(int(text.partition("VmRSS:")[2].split()[0]) for text in texts)


@pytest.mark.slow
def test_two_replicas_behind_the_manuals_nginx_while_one_restarts(lab, tmp_path):
    need(nginx := shutil.which("nginx"), "nginx")
    flags, port = ["--root", tmp_path, *SECRET_HEADER], free_port()
    replicas = [HttpServer(lab, *flags), HttpServer(lab, *flags, port=free_port())]
    [site] = re.findall(r"```nginx\n(.*?)```", (REPO / "docs/mcp-http.md").read_text(), re.S)
    ports = {"8000": port, "8001": replicas[0].port, "8002": replicas[1].port}
    site = re.sub(r"\b800\d\b", lambda found: str(ports[found[0]]), site)
    folders = "".join(
        f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    settings = "daemon off; master_process off; pid pid; events {} "
    settings += f"http {{ access_log off; {folders} {site} }}"
    (tmp_path / "nginx.conf").write_text(settings)
    client, memory, refused = HttpClient(port), [], []
    answered, restart = itertools.count(1), threading.Event()

    def caller(name):
        for number in range(200):
            token, note = f"token-{name}-{number}", f"{name}-{number}"
            body, headers = tool_request("whoami", {"note": note})
            # nginx answers 502 if the port closes under a connection that was not accepted yet.
            while (reply := client.post(body, headers | {"X-Api-Token": token}))[0] == 502:
                refused.append(note)
            assert reply[1][0]["result"]["structuredContent"]["result"] == [token[::-1], note, None]
            if next(answered) == 3000:
                restart.set()

    with subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "errors"]) as proxy:
        try:
            wait_until(lambda: is_listening(port))
            with ThreadPoolExecutor(50) as callers:
                outcomes = callers.map(caller, range(50))
                assert restart.wait(120)
                memory.append(memory_of(replicas[0]))
                replicas[1].__exit__()
                assert replicas[1].process.returncode == 0
                replicas[1] = HttpServer(lab, *flags, port=replicas[1].port)
                list(outcomes)
            memory.append(memory_of(replicas[0]))
        finally:
            proxy.terminate()
            for replica in replicas:
                replica.__exit__()
    ran = (tmp_path / "ran").read_text().split()
    assert len(ran) == len(set(ran)) == 10_000 and len(refused) <= 50
    assert memory[1] < memory[0] * 1.2
