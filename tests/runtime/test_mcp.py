"""The server, on the wire."""

import json
import os
import signal
from pathlib import Path

import jsonschema
import pytest

from support import IS_WINDOWS, child_pid, is_running, posix_only, wait_until

COMMANDS = {
    "echo": """
        @command(read_only=True, concurrent=True)
        def run(n: int = 5, items: list[str] = ["d"], text: str = "", on: bool = False):
            items.append("x")
            return [n, items, text, on]
    """,
    "do": """
        def run(ctx: Context, code: str,
                token: Annotated[str, Param(env="TOKEN", secret=True)] = ""):
            exec(compile(code, "", "exec"), scope := {**globals(), **locals()})
            return scope.get("result")
    """,
    "peek": """
        @command(read_only=True, concurrent=True)
        def run(ctx: Context, code: str) -> Any:
            exec(compile(code, "", "exec"), scope := {**globals(), **locals()})
            return scope.get("result")
    """,
    "nap": """
        @command(read_only=True, concurrent=True)
        async def run(seconds: float, mark: str = ""):
            if mark:
                Path(mark).write_text("1")
            await asyncio.sleep(seconds)
    """,
    "files read": """
        class Spec(TypedDict):
            paths: list[Path]
        @command(read_only=True, idempotent=True, deprecated="Use peek.", errors={"gone": "Gone."})
        def run(ctx: Context, spec: Spec | None = None, name: str = ".",
                path: Annotated[Path, Param(env="FILE")] = Path("/etc/passwd")) -> str:
            "Read a file."
            ctx.path(name)
            return path.read_text()[:6]
    """,
    "files wipe": "@command(destructive=True, tool='wipe')\ndef run() -> None: ...",
    "local": "@command(mcp=False)\ndef run(): ...",
    "remote": "@command(cli=False)\ndef run(ctx: Context): return [ctx.surface, ctx.json]",
    "broken": "def run(x): ...",
}
META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


@pytest.fixture
def server(lab, tmp_path):
    with lab.serve("--root", tmp_path) as session:
        yield session


@pytest.mark.parametrize("version", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "9"])
def test_the_handshake(lab, version):
    with lab.serve(version=version) as server:
        assert server.opening["protocolVersion"] == ("2025-11-25" if version == "9" else version)
        assert server.opening["serverInfo"] == {"name": "my-cli", "version": "0.1.0"}
        assert server.request("ping")["result"] == {}
        assert server.request("prompts/list")["error"]["code"] == -32601
        assert server.finish() == [] and server.process.returncode == 0


def test_the_stateless_revision(lab):
    with lab.serve(version=None) as server:
        for method in ("server/discover", "tools/list"):
            result = server.request(method, _meta=META)["result"]
            assert (result["resultType"], result["ttlMs"]) == ("complete", 0)
            assert server.request(method)["error"]["code"] == -32602
        called = server.request("tools/call", name="echo", _meta=META)["result"]
        assert called["_meta"]["io.modelcontextprotocol/serverInfo"]["name"] == "my-cli"
        for gone in ("ping", "initialize"):
            assert server.request(gone, _meta=META)["error"]["code"] == -32601
        version = "io.modelcontextprotocol/protocolVersion"
        error = server.request("tools/list", _meta={**META, version: "1999"})["error"]
        assert (error["code"], error["data"]["requested"]) == (-32022, "1999")
        error = server.request("tools/list", _meta={**META, version: "2024-11-05"})["error"]
        assert (error["code"], error["data"]["supported"]) == (-32022, ["2026-07-28"])
        assert (
            server.request("tools/list", _meta={version: "2026-07-28"})["error"]["code"] == -32602
        )


def test_batches_in_the_one_revision_that_has_them(lab, server):
    ping = {"jsonrpc": "2.0", "id": "a", "method": "ping"}
    call = {**ping, "id": "b", "method": "tools/call", "params": {"name": "echo"}}
    batch = json.dumps([ping, {"jsonrpc": "2.0", "method": "notifications/x"}, call]).encode()
    with lab.serve(version="2025-03-26") as old:
        old.write(batch)
        assert [reply["id"] for reply in old.receive()] == ["a", "b"]
    server.write(batch)
    assert server.receive()["error"]["code"] == -32600


def test_the_listing(server):
    tools = server.tools()
    names = "hello echo do peek nap files_read wipe remote result_read"
    assert list(tools) == names.split()
    assert tools["files_read"]["annotations"] == {"readOnlyHint": True, "idempotentHint": True}
    assert tools["files_read"]["description"].startswith("Deprecated. Use peek.\n\nRead a file.")
    assert tools["wipe"]["annotations"] == {"destructiveHint": True}
    assert "annotations" not in tools["do"] and "token" not in json.dumps(tools["do"])
    for tool in tools.values():
        for key in {"inputSchema", "outputSchema"} & tool.keys():
            jsonschema.Draft202012Validator.check_schema(tool[key])
    assert server.result("wipe") is None
    assert server.result("remote") == ["mcp", True]
    assert server.error("broken")["code"] == "invalid_command"
    assert server.request("tools/call", name="local")["error"]["code"] == -32602


def test_arguments_as_models_send_them(server):
    sent = {"n": "7", "items": '["a"]', "text": '["a"]', "on": "true"}
    assert server.result("echo", **sent) == [7, ["a", "x"], '["a"]', True]
    for _ in range(2):
        assert server.result("echo", n=None) == [5, ["d", "x"], "", False]
    error = server.error("echo", itms=[], n="x")
    assert "'itms'" in error["message"] and "for n:" in error["message"]
    assert "n, items, text, on" in error["hint"]
    assert server.error("hello")["message"] == "Missing required argument: name."
    assert server.error("do", code="", token="x")["code"] == "usage"


@pytest.mark.parametrize(
    "code",
    [
        "sys.exit(3)",
        "exit(3)",
        "raise KeyboardInterrupt",
        "print('noise'); os.system('echo noise'); 1 / 0",
        "sys.stdout.close(); sys.stderr.close(); os.chdir('/'); 1 / 0",
        "result = float('nan')",
        "raise type('Mine', (CliError,), {'__init__': lambda self: None})()",
        "raise CliError('No.', details=[10**9999])",
        "raise CliError('\\udcff')",
    ],
)
def test_no_call_ends_the_server_or_spoils_the_next(server, tmp_path, code):
    assert server.error("do", code=code)["code"]
    after = "print('ok'); result = [os.getcwd(), sys.stdin.read()]"
    assert server.result("do", code=after) == [str(tmp_path), ""]


def test_an_error_that_cannot_be_reported_still_gets_a_reply(server):
    code = "raise type('Mine', (CliError,), {'__getattribute__': lambda *_: 1 / 0})('x')"
    for tool in ("do", "peek"):
        assert server.error(tool, code=code)["code"] == "internal"


def test_a_reader_does_not_move_a_writer(server, tmp_path):
    (tmp_path / "sub").mkdir()
    wait = "while not Path('go').exists(): time.sleep(0.01)"
    server.begin("do", code=f"os.chdir('sub'); Path('there').touch()\n{wait}\nPath('out').touch()")
    wait_until((tmp_path / "sub/there").exists)
    server.result("echo")
    (tmp_path / "go").touch(), (tmp_path / "sub/go").touch()
    server.finish()
    assert (tmp_path / "sub/out").exists()


def test_a_tool_that_reads_stdin_takes_no_request(server):
    first = server.begin("do", code="time.sleep(0.1); os.system('cat'); result = sys.stdin.read()")
    second = server.begin("do", code="result = 2")
    results = {r["id"]: r["result"]["structuredContent"]["result"] for r in server.finish()}
    assert results == {first: "", second: 2}


def test_a_secret_is_hidden(lab):
    with lab.serve(env={"TOKEN": "hunter2"}) as server:
        assert server.error("do", code="raise KeyError(token)")["message"] == "KeyError: '***'"


@pytest.mark.parametrize(
    ("line", "id", "code"),
    [
        (b"{bad", None, -32700),
        (b"\xff\xfe\xfd", None, -32700),
        (b'{"a": 1, "id": 7, "a": 2}', 7, -32700),
        (b"[]", None, -32600),
        (b'{"id": 7, "method": "ping"}', 7, -32600),
        (b'{"jsonrpc": "2.0", "id": true, "method": "ping"}', None, -32600),
        (b'{"jsonrpc": "2.0", "id": 7, "method": "ping", "params": []}', 7, -32602),
        (b'{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":[]}}', 7, -32602),
        (b'{"jsonrpc":"2.0","id":7,"params":' + b"[" * 150 + b"]" * 150 + b"}", 7, -32700),
        (b'{"params":' + b"[" * 99_999 + b"]" * 99_999 + b',"id":"z"}', "z", -32700),
        (b'{"params":"' + b"x" * 17 * 2**20 + b'","jsonrpc":"2.0","id":7}', 7, -32600),
    ],
    ids=range(11),
)
def test_a_bad_line_gets_an_error_and_the_server_goes_on(server, line, id, code):
    server.write(line)
    reply = server.receive()
    assert (reply.get("id", "none"), reply["error"]["code"]) == (id or "none", code)
    assert server.request("ping")["result"] == {}


def test_writers_run_one_at_a_time_in_order(server, tmp_path):
    (tmp_path / "log").write_text("")
    for n in range(20):
        edit = "log = Path('log'); old = log.read_text(); time.sleep(0.005); log.write_text"
        server.begin("do", code=f"{edit}(old + ' {n}')")
    assert len(server.finish()) == 20
    assert (tmp_path / "log").read_text().split() == [str(n) for n in range(20)]


def test_readers_and_pings_do_not_wait_for_a_call(server, tmp_path):
    blocked = "while not Path('go').exists(): time.sleep(0.01)"
    server.begin("do", code=blocked), server.begin("peek", code=blocked)
    assert server.request("ping")["result"] == {} and server.tools()
    assert server.result("echo")[0] == 5
    (tmp_path / "go").touch()
    assert len(server.finish()) == 2


def test_progress(server):
    code = "for done in (1, 1, 2, 0): ctx.progress(done, 2, 'step')"
    server.send("tools/call", name="do", arguments={"code": code}, _meta={"progressToken": 0})
    notices = [server.receive()["params"] for _ in range(2)]
    assert notices == [
        {"progressToken": 0, "progress": done, "total": 2, "message": "step"} for done in (1, 2)
    ]
    assert "result" in server.receive()
    assert server.result("do", code=code) is None
    endless = {"code": "ctx.progress(1, float('inf'))"}
    server.send("tools/call", name="do", arguments=endless, _meta={"progressToken": 0})
    assert server.receive()["params"] == {"progressToken": 0, "progress": 1}


@posix_only
def test_cancelling_reaches_a_loop_a_coroutine_a_child_and_the_queue(server, tmp_path):
    loop = "Path('loop').write_text('1')\nwhile not ctx.cancelled: time.sleep(0.01)"
    child = "ctx.exec(['sh', '-c', 'sleep 600 & echo $! > child; wait'], timeout=None)"
    ids = [
        server.begin("do", code=loop),
        server.begin("do", code="Path('queued').touch()"),
        server.begin("nap", seconds=600, mark="nap"),
        server.begin("peek", code=child),
    ]
    *_, pid = (child_pid(tmp_path / name) for name in ("loop", "nap", "child"))
    for id in reversed(ids):
        server.cancel(id)
    assert server.finish() == []
    assert not (tmp_path / "queued").exists()
    wait_until(lambda: not is_running(pid))


@posix_only
def test_a_signal_ends_the_server_and_its_children(server, tmp_path):
    server.begin("peek", code="ctx.exec(['sh', '-c', 'sleep 600 & echo $! > child; wait'])")
    pid = child_pid(tmp_path / "child")
    server.process.send_signal(signal.SIGTERM)
    assert server.process.wait(30) == -signal.SIGTERM and server.finish() == []
    wait_until(lambda: not is_running(pid))


@posix_only
def test_paths_stay_inside_the_root(lab, tmp_path):
    root = tmp_path / "root"
    root.mkdir()
    (root / "in").write_text("inside")
    (tmp_path / "root2").write_text("beyond")
    (root / "link").symlink_to(tmp_path)
    with lab.serve("--root", root) as server:
        for path in ("in", str(root / "in"), "link/root/in"):
            assert server.result("files_read", path=path) == "inside"
        assert server.result("files_read") == Path("/etc/passwd").read_text()[:6]
        for path in ("../root2", str(tmp_path / "root2"), "link/root2", "new/../../root2"):
            for arguments in ({"path": path}, {"name": path}, {"spec": {"paths": ["in", path]}}):
                assert server.error("files_read", **arguments)["code"] == "outside_root"
    with lab.serve("--root", root, env={"FILE": "../root2"}) as server:
        assert server.result("files_read") == "beyond"
    lab.error("mcp", "serve", "--root", tmp_path / "absent")


@pytest.mark.parametrize(("args", "env"), [(["--read-only"], {}), ([], {"MY_CLI_READ_ONLY": "1"})])
def test_read_only(lab, args, env):
    with lab.serve(*args, env=env) as server:
        assert "wipe" not in server.tools() and "echo" in server.tools()
        assert server.error("wipe")["code"] == "read_only"


def test_only(lab):
    with lab.serve("--only", "files", "--only", "echo") as server:
        assert list(server.tools()) == ["echo", "files_read", "wipe", "result_read"]
        assert "error" in server.request("tools/call", name="do")
    assert "files" in lab.error("mcp", "serve", "--only", "file")["hint"]


def read_back(server, spooled):
    pages, offset = [], 0
    while offset is not None:
        reply = server.call("result_read", ref=spooled["ref"], offset=offset)
        assert len(reply["content"][0]["text"].encode()) <= 32 * 1024
        page = reply["structuredContent"]["result"]
        pages.append(page["text"])
        offset = page["next_offset"]
    assert len("".join(pages).encode()) == spooled["bytes"]
    text, preview = "".join(pages), spooled["preview"]
    value = json.loads(text) if text[0] in "[{" else text  # a string comes as it is
    assert preview["count"] == len(value) if type(preview) is dict else text.startswith(preview)
    return value


@pytest.mark.parametrize(
    "code",
    [
        "[{'id': n, 'text': 'é' * 240} for n in range(100_000)]",
        "{str(n): 'x' * 500 for n in range(100_000)}",
        "'🙂\"\\\\\\n é' * 5_000_000",
    ],
)
@pytest.mark.slow
def test_fifty_megabytes_come_back_whole(server, code):
    spooled = server.call("peek", code=f"result = {code}")["structuredContent"]["spooled"]
    assert spooled["bytes"] >= 50_000_000
    assert read_back(server, spooled) == eval(code)


def test_the_store(lab, tmp_path):
    with lab.serve(env={"TMPDIR": str(tmp_path)}) as server:

        def spool():
            return server.call("do", code="result = 'é' * 20_000")["structuredContent"]["spooled"]

        assert len(server.result("do", code="result = 'x' * 32_766")) == 32_766
        first = spool()
        assert os.listdir(tmp_path) == [] or IS_WINDOWS  # there, an open file keeps its name
        for offset in (1, -1, 10**30):
            assert server.error("result_read", ref=first["ref"], offset=offset)["code"] == "usage"
        error = server.error("do", code="raise CliError('Big.', details='d' * 99_999)")
        assert read_back(server, error["details"]["spooled"])["details"] == "d" * 99_999
        for _ in range(128):
            spool()
        assert server.error("result_read", ref=first["ref"])["code"] == "unknown_ref"
