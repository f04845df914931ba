"""Code from other MCP frameworks assumes one process: the main worker gives it one."""

import json
import os

import pytest

from support import child_pid, is_running, posix_only, wait_until, with_imports, write_tree

RUN_CODE = """
    from my_cli.commands import STATE
    @command(%s)
    def run(code: str) -> Any:
        exec(code, scope := {**globals(), **locals()})
        return scope.get("result")
"""
COMMANDS = {
    "do": RUN_CODE % "",
    "peek": RUN_CODE % "read_only=True",
    "beside": RUN_CODE % "concurrent=True, read_only=True",
    "send": RUN_CODE % "concurrent=True",
    "ticks": """
        from my_cli.commands import STATE
        async def tick():
            while True:
                Path("tick").write_text(str(time.time()))
                time.sleep(0.01)
                await asyncio.sleep(0)
        async def run(wait: float = 0) -> bool:
            STATE[:] = STATE or [asyncio.create_task(tick())]
            Path("waiting").write_text(str(wait))
            await asyncio.sleep(wait)
            return STATE[0].done()
    """,
}
READY = "Path('pid').write_text(str(os.getpid()))\n"


@pytest.fixture
def server(lab, tmp_path):
    if "STATE" not in (registry := lab.commands / "__init__.py").read_text():
        registry.write_text(registry.read_text() + "STATE = []\n")
    with lab.serve("--root", tmp_path) as session:
        yield session


def outcomes(server, count):
    replies = sorted((server.receive() for _ in range(count)), key=lambda reply: reply["id"])
    return [
        json.loads(result["content"][0]["text"])["code"]
        if result.get("isError")
        else result["structuredContent"]["result"]
        for result in (reply["result"] for reply in replies)
    ]


def test_state_lives_through_errors_and_every_read_sees_it(server):
    server.result("do", code="STATE.append('second'); os.environ['DATABASE'] = 'second'")
    assert server.error("do", code="tpyo")["code"] == "internal"
    assert server.error("do", code="sys.exit(3)")["code"] == "error"
    for _ in range(3):
        server.begin("peek", code="result = [*STATE, os.getenv('DATABASE')]")
    assert outcomes(server, 3) == [["second", "second"]] * 3
    assert server.result("beside", code="result = [*STATE, os.getenv('DATABASE')]") == [None]


def test_concurrent_reads_wait_for_nothing_and_all_writes_keep_their_order(server, tmp_path):
    note = "print('%s', file=(f := open('order', 'a'))); f.close()"
    server.begin("do", code="while not Path('go').exists(): time.sleep(0.01)\n" + note % "a")
    for tool, name in (("send", "b"), ("do", "c"), ("send", "d")):
        server.begin(tool, code=note % name)
    server.begin("beside", code="Path('go').touch()")
    assert outcomes(server, 5) == [None] * 5
    assert (tmp_path / "order").read_text().split() == ["a", "b", "c", "d"]
    server.begin("peek", code="while not Path('sent').exists(): time.sleep(0.01)")
    server.begin("send", code="Path('sent').touch()")
    assert outcomes(server, 2) == [None] * 2


def test_after_a_crash_no_call_runs_on_lost_state_without_being_told(server, tmp_path):
    assert server.error("do", code="os._exit(1)")["code"] == "outcome_unknown"
    server.result("do", code="STATE.append(1)")  # the first worker had run nothing else
    for code in ("os._exit(1)", "Path('ran').touch()", "Path('ran').touch()"):
        server.begin("do", code=code)
    assert outcomes(server, 3) == ["outcome_unknown", "state_lost", "state_lost"]
    assert not (tmp_path / "ran").exists()
    assert server.result("peek", code="result = STATE") == []


def test_a_death_while_idle_is_told_once_to_a_call_that_is_not_cancelled(server):
    pid = server.result("do", code="result = os.getpid()")
    os.kill(pid, 9)
    wait_until(lambda: not is_running(pid))
    assert server.result("beside", code="result = 1") == 1
    server.cancel(server.begin("do", code=""))
    server.result("beside", code="time.sleep(0.5)")
    assert server.error("peek", code="")["code"] == "state_lost"
    assert server.result("peek", code="result = 1") == 1


def test_it_survives_a_cancelled_call_and_so_do_its_children(server, tmp_path):
    child = (
        "import subprocess as s; STATE.append(s.Popen([sys.executable, '-c', 'input()'], stdin=-1))"
    )
    server.result("do", code=child)
    id = server.begin("do", code=READY + "time.sleep(600)")
    child_pid(tmp_path / "pid")
    server.cancel(id)
    check = "time.sleep(0.2); result = STATE[0].poll(); STATE[0].communicate(b'\\n')"
    assert server.result("do", code=check) is None


@posix_only
def test_a_cancelled_call_takes_its_own_children_with_it(server, tmp_path):
    server.result("do", code="STATE.append(1)")
    id = server.begin("do", code="os.system('echo $$ > pid; exec sleep 600')")
    pid = child_pid(tmp_path / "pid")
    server.cancel(id)
    assert server.result("peek", code="result = STATE") == [1] and not is_running(pid)


def test_a_cancellation_waits_for_an_import(server, tmp_path):
    wait = f"import os, time\nfrom pathlib import Path\n{READY}time.sleep(0.5)\n"
    write_tree(tmp_path, {"slow/__init__.py": f"from .part import *\n{wait}", "slow/part.py": ""})
    server.result("do", code="STATE.append(1); sys.path.insert(0, os.getcwd())")
    id = server.begin("do", code="import slow; time.sleep(600)")
    child_pid(tmp_path / "pid")
    server.cancel(id)
    code = "import slow; result = [slow.part.__name__, *STATE]"
    assert server.result("peek", code=code) == ["slow.part", 1]


def test_a_call_that_will_not_stop_costs_the_state(server, tmp_path):
    server.result("do", code="STATE.append(1)")
    stubborn = "while True:\n try: time.sleep(600)\n except BaseException: pass"
    id = server.begin("do", code=READY + stubborn)
    child_pid(tmp_path / "pid")
    server.cancel(id)
    assert server.error("peek", code="")["code"] == "state_lost"


def test_a_background_task_runs_between_calls_and_through_a_cancellation(server, tmp_path):
    server.result("ticks")
    (tmp_path / "waiting").unlink()
    seen = set()
    wait_until(lambda: (tmp_path / "tick").exists())
    wait_until(lambda: seen.add((tmp_path / "tick").read_text()) or len(seen) > 3)
    id = server.begin("ticks", wait=600)
    wait_until((tmp_path / "waiting").exists)
    server.cancel(id)
    assert server.result("ticks") is False


LIFESPAN = """
    @dataclass
    class Pool:
        calls: int = 0
    def note(text):
        with open("events", "a") as file:
            print(text, file=file)
    @setup(once=True)
    %s
"""
LIFESPANS = [
    """def open_pool(size: int = 1) -> Iterator[Pool]:
        note(f"open {size}")
        try:
            yield Pool()
        finally:
            note("close")
    """,
    """async def open_pool(size: int = 1) -> AsyncIterator[Pool]:
        note(f"open {size}")
        task = asyncio.current_task()
        async with asyncio.TaskGroup():
            yield Pool()
        note("close" if task is asyncio.current_task() else "another task")
    """,
]
COUNT = """
    from my_cli.commands.db import Pool
    def run(pool: Pool, fail: bool = False) -> int:
        pool.calls += 1
        return 1 // 0 if fail else pool.calls
"""


@pytest.mark.parametrize("source", LIFESPANS, ids=["plain", "async"])
def test_a_once_setup_is_a_lifespan(project, source):
    project.define({"db count": COUNT})
    write_tree(project.commands, {"db/__init__.py": with_imports(LIFESPAN % source)})
    events = project.root / "events"
    with project.serve("--size", 5) as server:
        assert server.result("db_count") == 1
        server.error("db_count", fail=True)
        assert server.result("db_count") == 3 and events.read_text() == "open 5\n"
    assert events.read_text() == "open 5\nclose\n"
    assert project.result("db", "count") == 1 and events.read_text().endswith("open 1\nclose\n")


def test_the_flags_of_groups_setups_reach_the_server_unless_two_have_them(project):
    def setup(variable, more=""):
        return with_imports(f"""
            @dataclass
            class Site:
                url: str
            @setup
            def connect(url: Annotated[str, Param(env="{variable}")] = "", {more}) -> Site:
                return Site(url)
        """)

    show = "from my_cli.commands.a import Site\ndef run(site: Site) -> str: return site.url"
    project.define({"a show": show, "b = b/index.py": show})
    shared = "from my_cli.commands.a import connect"
    write_tree(
        project.commands,
        {"a/__init__.py": setup("A_URL", "region: str = ''"), "b/__init__.py": shared},
    )
    with project.serve("--url", "x") as server:
        assert server.result("a_show") == server.result("b") == "x"
    config = ["mcp", "config", "--host", "cursor"]
    assert '"--region=x"' in project(*config, "--region", "x").stdout
    assert "your setup" in project.error(*config, "--url", "https://api.example")["message"]
    assert "--url" in project("mcp", "serve", "--help").stdout
    project.define({"a show": show, "c = c/index.py": "def run(): ..."})
    write_tree(project.commands, {"c/__init__.py": setup("C_URL")})
    assert "A_URL and C_URL" in project.error("mcp", "serve", "--url", "x")["hint"]


def test_a_once_setup_takes_nothing_that_differs_from_call_to_call(project):
    outer = "class Client: ...\n@setup\ndef each() -> Client: ...\n"
    inner = "from my_cli.commands.a import Client\n@setup(once=True)\n"
    inner += "def start(client: Client, n: Annotated[int, Param(mcp=True)] = 1): ..."
    project.define({"a b go": "def run(): ..."})
    files = {"a/__init__.py": with_imports(outer), "a/b/__init__.py": with_imports(inner)}
    write_tree(project.commands, files)
    message = project.error("a", "b", "go", code="invalid_command")["message"]
    assert "runs for each call" in message and "Param(mcp=True)" in message


TRANSACTION = """
import sqlite3
@setup(once=True)
%s open_database(ctx: Context) -> %s[sqlite3.Connection]:
    with sqlite3.connect("rows.db") as connection:
        connection.execute("create table if not exists rows(name)")
        sys.kept = ctx
        yield connection
"""


@pytest.mark.parametrize("kind", [("def", "Iterator"), ("async def", "AsyncIterator")])
def test_a_lifespan_commits_nothing_of_a_concurrent_write_that_failed(project, tmp_path, kind):
    insert = """
        import sqlite3
        @command(concurrent=True)
        def run(db: sqlite3.Connection, name: str) -> list[Any]:
            db.execute("insert into rows values (?)", [name])
            assert name != "bad"
            return db.execute("select * from rows").fetchall()
    """
    project.define({"insert": insert})
    registry = project.commands / "__init__.py"
    registry.write_text(registry.read_text() + with_imports(TRANSACTION % kind))
    with project.serve("--root", tmp_path) as server:
        server.error("insert", name="bad")
        assert server.result("insert", name="good") == [["good"]]


def test_a_cancelled_call_ends_neither_a_lifespans_ctx_nor_shows_its_prints(project, tmp_path):
    chatter = """
        async def chatter():
            while True:
                print("earlier")
                await asyncio.sleep(0.01)
        async def run(wait: float) -> None:
            sys.tasks = getattr(sys, "tasks", None) or [asyncio.create_task(chatter())]
            Path("ready").touch()
            await asyncio.sleep(wait)
            print(sys.kept.cancelled)
    """
    project.define({"talk": chatter})
    registry = project.commands / "__init__.py"
    registry.write_text(registry.read_text() + with_imports(TRANSACTION % ("def", "Iterator")))
    with project.serve("--root", tmp_path) as server:
        number = server.begin("talk", wait=60)
        wait_until((tmp_path / "ready").exists)
        server.cancel(number)
        assert server.result("talk", wait=0.1) == "False\n"
