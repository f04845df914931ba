"""A `concurrent` command is a one-shot program, and the MCP server's workers run it that way."""

import json
import os
import random
import signal
import uuid
from pathlib import Path

import jsonschema
import pytest

from support import (
    IS_WINDOWS,
    REPO,
    child_pid,
    is_running,
    need,
    posix_only,
    wait_until,
    write_tree,
)

RUN_CODE = """
    def run(ctx: Context, code: str) -> Any:
        exec(compile(code, "", "exec"), scope := {**globals(), **locals()})
        return scope.get("result")
"""
COMMANDS = {
    "do": "\n    @command(concurrent=True)" + RUN_CODE,
    "peek": "\n    @command(read_only=True, concurrent=True)" + RUN_CODE,
    "nap": """
        @command(read_only=True, concurrent=True)
        async def run(seconds: float): await asyncio.sleep(seconds)
    """,
    "main": "\n    STATE = []" + RUN_CODE,
    "shared": """
        import sqlite3
        os.environ["AT_IMPORT"] = "kept"
        DB, LOOPS = sqlite3.connect(":memory:"), set()
        __import__("atexit").register(DB.close)
        @command(read_only=True, concurrent=True)
        async def run():
            LOOPS.add(asyncio.get_running_loop())
            return [DB.execute("SELECT 1").fetchone()[0], len(LOOPS), os.environ["AT_IMPORT"]]
    """,
    "insert": """
        import sqlite3
        DB = sqlite3.connect(os.environ.get("DB", ":memory:"))
        __import__("atexit").register(DB.close)
        @command(concurrent=True)
        def run(name: str):
            DB.execute("CREATE TABLE IF NOT EXISTS names (name)")
            DB.execute("INSERT INTO names VALUES (?)", [name])
            if name == "bad":
                raise CliError("No.")
            DB.commit()
            return DB.execute("SELECT * FROM names").fetchall()
    """,
    "files ask": """
        @command(read_only=True, confirm=lambda _: False, open_world=False)
        def run(day: date, n: Annotated[int, Param("How many.", min=1, max=9)] = 3,
                tags: list[Annotated[str, Param(max=5)] | None] = []) -> list[int]:
            return [n]
    """,
}
COUNT = "STATE.append(0); result = len(STATE)"
HOLDS_THE_GIL = "import re; re.match('(a*)*b', 'a' * 99)"
NOTE_PID = "Path('pid').write_text(str(os.getpid()))\n"


def processes_with(mark):
    def has_mark(pid):
        try:
            return mark.encode() in Path(f"/proc/{pid}/environ").read_bytes()
        except OSError:
            return False

    return [pid for pid in os.listdir("/proc") if pid.isdigit() and has_mark(pid)]


def can_delete(file):
    try:
        file.unlink()
    except PermissionError:
        return False
    return True


@pytest.fixture
def server(lab, tmp_path, tmp_path_factory):
    """However it ends, none of its processes may stay."""
    need(IS_WINDOWS or os.path.exists("/proc/self/environ"), "/proc")
    mark = uuid.uuid4().hex
    env = {"MARK": mark, "DB": str(tmp_path.with_suffix(".db"))}
    if IS_WINDOWS:  # it has no /proc, but refuses to delete a file that each Python holds open
        held = tmp_path_factory.mktemp("site") / "sitecustomize.py"
        held.write_text("import os; os.open(__file__, os.O_RDONLY)")
        env["PYTHONPATH"] = f"{lab.env['PYTHONPATH']};{held.parent}"
    with lab.serve("--root", tmp_path, env=env) as session:
        assert not can_delete(held) if IS_WINDOWS else processes_with(mark)
        session.mark = mark
        yield session
    wait_until(lambda: can_delete(held) if IS_WINDOWS else not processes_with(mark))


def test_a_readers_folder_is_not_a_writers(server, tmp_path):
    write_tree(tmp_path, {"a.txt": "", "sub/a.txt": ""})
    wait = "while not Path('%s').exists(): time.sleep(0.01)"
    server.begin("do", code=wait % (tmp_path / "sub/in").as_posix() + "\nos.remove('a.txt')")
    server.begin("peek", code="os.chdir('sub'); Path('in').touch()\n" + wait % "../go")
    server.receive()
    (tmp_path / "go").touch()
    assert (tmp_path / "sub/a.txt").exists() and not (tmp_path / "a.txt").exists()


def test_each_call_starts_afresh_but_keeps_its_modules(server):
    state = "result = [os.getpid(), os.getenv('A'), os.getenv('MARK'), os.umask(0o77)]"
    first = server.result("do", code=f"{state}; os.environ['A'] = '1'; del os.environ['MARK']")
    assert server.result("do", code=state) == first and first[0] != server.process.pid
    assert [server.result("shared") for _ in range(3)] == [[1, 1, "kept"]] * 3


@posix_only
@pytest.mark.parametrize("code", ["os._exit(0)", "import ctypes; ctypes.string_at(0)"])
def test_a_crash_costs_that_call_alone(server, tmp_path, code):
    child = "import subprocess\n"
    child += "subprocess.Popen(['sh', '-c', 'echo $$ > pid; exec sleep 600'])\n"
    wait = "while not Path('pid').exists() or not Path('pid').read_text(): time.sleep(0.01)\n"
    error = server.error("do", code=child + wait + code)
    assert error["code"] == "outcome_unknown" and "outcome is unknown" in error["message"]
    assert server.result("do", code="result = 1") == 1
    assert not is_running(child_pid(tmp_path / "pid"))


def test_a_worker_that_died_while_idle_fails_no_call(server):
    pid = server.result("do", code="result = os.getpid()")
    os.kill(pid, 9)
    wait_until(lambda: not is_running(pid))
    assert server.result("do", code="result = 1") == 1


STUBBORN = "while True:\n try: time.sleep(600)\n except BaseException: pass"
IN_A_THREAD = """
import threading
threading.Thread(target=lambda: (time.sleep(600), Path("late").touch())).start()
%stime.sleep(600)
"""


@pytest.mark.parametrize(
    "code",
    [
        NOTE_PID + "time.sleep(600)",
        pytest.param("os.system('echo $PPID > pid; exec sleep 600')", marks=posix_only),
        IN_A_THREAD % NOTE_PID,
        NOTE_PID + STUBBORN,
        NOTE_PID + HOLDS_THE_GIL,
    ],
    ids=range(5),
)
def test_a_cancelled_writer_makes_way(server, tmp_path, code):
    id = server.begin("do", code=code)
    pid = child_pid(tmp_path / "pid")
    server.cancel(id)
    assert server.result("do", code="result = os.getpid()") != pid and not is_running(pid)


def test_a_call_cancelled_inside_an_import_spoils_no_later_one(server, tmp_path):
    wait = "import os, time\nif not os.path.exists('pid'):\n"
    wait += "    print(os.getpid(), file=open('pid', 'w', buffering=1))\n    time.sleep(600)\n"
    write_tree(tmp_path, {"slow/__init__.py": f"from .part import *\n{wait}", "slow/part.py": ""})
    code = "sys.path.insert(0, ''); import slow; result = slow.part.__name__"
    id = server.begin("peek", code=code)
    pid = child_pid(tmp_path / "pid")
    server.cancel(id)
    wait_until(lambda: not is_running(pid))
    assert server.result("peek", code=code) == "slow.part"


def test_no_call_commits_what_a_failed_one_left(server):
    assert server.error("insert", name="bad")["code"] == "error"
    assert server.result("insert", name="good") == [["good"]]


def test_an_import_sets_variables_for_its_own_command_alone(server, tmp_path):
    write_tree(tmp_path, {"lazy.py": "import os; os.environ.setdefault('LAZY', 'set')"})
    lazily = "sys.path.append(os.getcwd()); import lazy; result = os.getenv('LAZY')"
    for _ in range(2):
        assert server.result("shared")[2] == "kept"
        assert server.result("peek", code="result = os.getenv('AT_IMPORT')") is None
        assert server.result("peek", code=lazily) == "set"


def test_eight_cancelled_readers_make_way(server, tmp_path):
    ids = [server.begin("peek", code=f"Path('{n}').touch(); time.sleep(600)") for n in range(8)]
    wait_until(lambda: len(os.listdir(tmp_path)) == 8)
    for id in ids:
        server.cancel(id)
    assert server.result("peek", code="result = 1") == 1


def test_a_leftover_thread_does_not_keep_the_server(server):
    code = "import threading; threading.Thread(target=time.sleep, args=[600]).start(); result = 1"
    assert server.result("do", code=code) == 1
    assert server.finish() == [] and server.process.returncode == 0


@posix_only
@pytest.mark.parametrize("number", ["SIGKILL", "SIGTERM"])
def test_no_worker_outlives_the_server(server, tmp_path, number):
    codes = [
        "Path('0').touch(); import ctypes; ctypes.PyDLL(None).sleep(600)",
        "Path('1').touch()\n" + STUBBORN,
        "ctx.exec(['sh', '-c', 'trap \"\" INT TERM; touch 2; sleep 600'], timeout=None)",
        "os.system('touch 3; sleep 600')",
    ]
    for code in codes:
        server.begin("peek", code=code)
    wait_until(lambda: len(os.listdir(tmp_path)) == len(codes))
    server.result("do", code="")
    server.process.send_signal(signal.Signals[number])
    wait_until(lambda: not processes_with(server.mark))


def test_what_the_host_is_told(lab):
    write_tree(lab.commands, {"files/__init__.py": '"""Things on disk."""'})
    with lab.serve() as server:
        assert server.opening["instructions"] == "A command-line tool.\nfiles_*: Things on disk."
        tool = server.tools()["files_ask"]
    assert tool["annotations"] == {"openWorldHint": False}
    assert tool["_meta"] == {"anthropic/requiresUserInteraction": True}
    assert [each["description"] for each in tool["inputSchema"]["properties"].values()] == [
        "(date)",
        "How many. (default 3, min 1, max 9)",
        "(default [], each max length 5)",
    ]


def test_the_instructions_of_a_large_program_fit(project):
    project.define({f"g{n} go": "def run(): ..." for n in range(60)})
    write_tree(project.commands, {f"g{n}/__init__.py": repr("é" * 40) for n in range(60)})
    with project.serve() as server:
        assert 1500 < len(server.opening["instructions"].encode()) <= 2048


SCHEMAS = Path(os.environ.get("MCP_SCHEMAS", REPO / ".venv/mcp-schemas"))
REVISIONS = sorted(file.stem for file in SCHEMAS.glob("20*.json")) or [None]


@pytest.mark.parametrize("revision", REVISIONS)
@pytest.mark.long
@pytest.mark.slow
def test_every_message_fits_the_schema_of_its_revision(lab, revision):
    need(revision, "the schemas that .ci/run fetches")
    schema = json.loads((SCHEMAS / f"{revision}.json").read_text())
    definitions = "$defs" if "$defs" in schema else "definitions"

    def validate(value, name):
        jsonschema.validate(value, {**schema, "$ref": f"#/{definitions}/{name}"})

    is_stateless = revision >= "2026"
    meta = {"progressToken": 1}
    if is_stateless:
        meta["io.modelcontextprotocol/protocolVersion"] = revision
        meta["io.modelcontextprotocol/clientCapabilities"] = {}
    codes = ["result = 1", "result = 'x' * 99999", "1 / 0", "os._exit(1)", "result = '\\udcff'"]
    media = "from my_cli.core import Media; result = ['a', *(Media(b'a', t + '/x') for t in %s)]"
    codes += [media % ["image", "audio", "text", "application"]]
    codes += ["ctx.progress(Decimal(1), 2, 'a'); raise CliError('No.', details='d' * 99999)"]
    with lab.serve(version=None if is_stateless else revision) as server:
        kinds = {server.send("tools/list", _meta=meta): "ListToolsResult"}
        if is_stateless:
            kinds[server.send("server/discover", _meta=meta)] = "DiscoverResult"
        else:
            kinds |= {1: "InitializeResult", server.send("ping"): "EmptyResult"}
        for name, arguments in [*(("do", {"code": c}) for c in codes), ("result_read", {})]:
            kinds[server.send("tools/call", name=name, arguments=arguments, _meta=meta)] = (
                "CallToolResult"
            )
        server.send("tools/call", name="absent", _meta=meta), server.send("absent", _meta=meta)
        server.send("tools/list", _meta={"io.modelcontextprotocol/protocolVersion": "1"})
        server.write(b"{bad"), server.write(b"7")
        server.finish()
    for message in server.received:
        validate(message, "JSONRPCMessage")
        if "method" in message:
            validate(message, "ProgressNotification")
        elif "result" in message:
            validate(message["result"], kinds.pop(message["id"]))
    assert not kinds and any("method" in message for message in server.received)


@posix_only
@pytest.mark.parametrize("ending", ["stdin closes", "killed"])
@pytest.mark.slow
def test_ten_thousand_mixed_calls(server, tmp_path, ending):
    def server_memory():
        text = Path(f"/proc/{server.process.pid}/status").read_text()
        return int(text.partition("VmRSS:")[2].split()[0])

    here = f"assert os.getcwd() == {str(tmp_path)!r}"
    kinds = {  # the call and whether it fails (None: it is cancelled), by its weight
        ("peek", here, False): 300,
        ("nap", 0.001, False): 100,
        ("peek", "time.sleep(0.002)", False): 100,
        ("do", f"{here}; os.chdir('/'); print('noise')", False): 200,
        ("peek", "1 / 0", True): 100,
        ("do", "1 / 0", True): 5,
        ("peek", "sys.exit(3)", True): 100,
        ("do", "os._exit(1)", True): 2,
        ("peek", "os.kill(os.getpid(), 11)", True): 2,
        ("nap", 600, None): 40,
        ("peek", "time.sleep(600)", None): 40,
        ("do", "ctx.exec(['sleep', '600'])", None): 10,
        ("main", COUNT, False): 300,
        ("main", "1 / 0", True): 50,
        ("main", "os._exit(1)", True): 1,
        ("main", "time.sleep(600)", None): 20,
    }
    chance, memory, counted, lost = random.Random(ending), [], [0], []

    def receive(expected):
        """Check the next reply. The count may start again only after a caller has been told."""
        reply = server.receive()
        result, (tool, fails) = reply["result"], expected.pop(reply["id"], ("main", None))
        if tool == "main" and '"state_lost"' in result["content"][0]["text"]:  # may cross a cancel
            counted[0] = 0
            return lost.append(reply["id"])
        assert result.get("isError", False) is fails
        if tool == "main" and not fails:
            counted[0] += 1
            assert result["structuredContent"]["result"] == counted[0]

    for _ in range(20 if ending == "stdin closes" else 2):
        expected = {}
        for tool, value, fails in chance.choices(list(kinds), list(kinds.values()), k=500):
            id = server.begin(tool, **{"seconds" if tool == "nap" else "code": value})
            if fails is not None:
                expected[id] = tool, fails
                continue
            if chance.random() < 0.3:  # some are cancelled only once they run
                while expected:
                    receive(expected)
            server.cancel(id)
        while expected:
            receive(expected)
        assert len(processes_with(server.mark)) <= 1 + 10 + 1  # the last may be a `sleep`
        memory.append(server_memory())
    if ending == "killed":
        for tool, value, _ in kinds:
            server.begin(tool, **{"seconds" if tool == "nap" else "code": value})
        server.receive()
        server.process.kill()
    else:
        assert server.finish() == [] and memory[-1] < memory[4] * 1.2 and lost
