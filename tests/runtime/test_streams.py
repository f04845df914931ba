"""A command that yields."""

import json
import os

import pytest

from support import need, one_envelope, posix_only, wait_until

COMMANDS = {
    "rows": """
        class Row(TypedDict):
            id: int
            name: NotRequired[str]
        @command(read_only=True)
        def run(count: int = 2, then: str = "") -> Iterator[Row]:
            try:
                for id in range(count):
                    yield {"id": id, "name": "a\\tb"} if id else {"id": id}
                if then:
                    yield eval(then)
            finally:
                Path("closed").touch()
    """,
    "ticks": """
        async def run(count: int) -> AsyncIterator[int]:
            try:
                for n in range(count):
                    yield n
                    await asyncio.sleep(0)
            finally:
                await asyncio.sleep(0)
                Path("closed").touch()
    """,
    "loose": "def run(code: str, /) -> Iterator[Any]: return iter(eval(code))",
    "shown": """
        @command(render=lambda item, csv: ("," if csv else " ").join(item))
        def run(csv: Annotated[bool, Param(mcp=False)] = False):
            yield from ("ab", "cd")
    """,
    "list": "def run(value: Any, /): return value",
    "own": "def run(json_lines: bool = False): return json_lines",
}
ROWS = [{"id": 0}, {"id": 1, "name": "a\tb"}]
ENDLESS = 10**15


@pytest.fixture
def cli(lab, tmp_path):
    return lab.at(tmp_path)


def lines_of(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_its_result_is_the_list_of_its_items(cli):
    assert cli.result("rows") == lines_of(cli("rows", "--json-lines")) == ROWS
    assert cli.result("rows", "--count", 0) == [] and cli.result("ticks", "--count", 2) == [0, 1]
    with cli.serve() as server:
        assert server.result("rows") == ROWS and server.result("ticks", count=2) == [0, 1]
    entry = cli.result("rows", "--help")
    assert entry["stream"] and entry["outputSchema"]["type"] == "array"


def test_text(cli):
    assert cli("rows").stdout == "id\tname\n0\t\n1\ta\\tb\n"
    assert (
        cli("loose", "[{'a': 1}, {'b': [{}]}, 'x', (1, 2)]").stdout
        == "a\n1\na\tb\n\t[{}]\nx\n1\t2\n"
    )
    assert (cli("shown").stdout, cli("shown", "--csv").stdout) == ("a b\nc d\n", "a,b\nc,d\n")


def test_json_lines(cli):
    assert lines_of(cli("list", "[1, {}]", "--json-lines")) == [1, {}]
    assert lines_of(cli("--json-lines", "list", "{}")) == [{}]
    assert "cannot be used with" in cli.error("rows", "--json-lines")["message"]
    assert (
        cli("own", "--json-lines").stdout == "true\n" and cli.result("own", "--json-lines") is True
    )
    done = cli("rows", "--bad", "--json-lines")
    assert (done.returncode, done.stdout, json.loads(done.stderr)["error"]["code"]) == (
        2,
        "",
        "usage",
    )


def test_json_fields(cli):
    assert cli.result("rows", "--json-fields", "id") == [{"id": 0}, {"id": 1}]
    assert lines_of(cli("loose", "[{'a': 1}, {'b': 2}]", "--json-lines", "--json-fields=b")) == [
        {},
        {"b": 2},
    ]
    cli.error("rows", "--json-fields", "nmae")
    cli.error("loose", "[{'a': 1}]", "--json-fields", "b", code="unknown_field")


@pytest.mark.parametrize(
    ("then", "code", "message"),
    [("1 / 0", "internal", "ZeroDivisionError"), ("{'id': 'x'}", "invalid_output", "result[2].id")],
)
def test_a_failure_midway(cli, then, code, message):
    error = cli.error("rows", "--then", then, code=code)
    assert message in error["message"] and error["hint"].startswith(
        "The command failed after 2 items"
    )
    done = cli("rows", "--then", then, "--json-lines")
    assert (done.returncode, lines_of(done), json.loads(done.stderr)["error"]) == (1, ROWS, error)
    done = cli("rows", "--then", then)
    assert done.returncode == 1 and len(done.stdout.splitlines()) == 3 and message in done.stderr
    with cli.serve() as server:
        assert server.error("rows", then=then) == error
        assert server.error("rows", count=99_999, then=then)["code"] == code


@pytest.mark.parametrize("mode", [[], ["--json-lines"]])
def test_each_item_comes_at_once(cli, mode):
    with cli.start("rows", "--count", 1, "--then", "time.sleep(600)", *mode) as process:
        assert b"id" in process.stdout.readline()
        process.kill()


@pytest.mark.parametrize("name", ["rows", "ticks"])
@pytest.mark.parametrize("mode", [[], ["--json-lines"]])
def test_a_closed_pipe_closes_the_generator(cli, name, mode):
    with cli.start(name, "--count", ENDLESS, *mode) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
    assert (cli.cwd / "closed").exists()


@posix_only
@pytest.mark.parametrize("name", ["rows", "ticks"])
def test_an_endless_one_can_be_cancelled(cli, name):
    need(os.path.exists("/proc/self/fd"), "/proc")
    with cli.serve(env={"TMPDIR": str(cli.cwd)}) as server:

        def has_a_draft():
            folder = f"/proc/{server.process.pid}/fd"
            return any(
                str(cli.cwd) in os.path.realpath(f"{folder}/{n}") for n in os.listdir(folder)
            )

        id = server.begin(name, count=ENDLESS)
        wait_until(has_a_draft)
        server.cancel(id)
        wait_until(lambda: (cli.cwd / "closed").exists() and not has_a_draft())
        assert server.result("rows") == ROWS


PEAK = "{'id': int(Path('/proc/self/status').read_text().partition('VmHWM:')[2].split()[0])}"


@posix_only
@pytest.mark.slow
def test_a_million_rows_in_flat_memory(cli):
    def peak_kib(count, *mode):
        done = cli("rows", "--count", count, "--then", PEAK, *mode)
        if mode == ("--json",):
            assert len(one_envelope(done)["result"]) == count + 1
        return int("".join(filter(str.isdigit, done.stdout[-12:].split("\n")[-2])))

    for mode in ([], ["--json"], ["--json-lines"]):
        assert peak_kib(1_000_000 if mode else 200_000, *mode) < peak_kib(2, *mode) + 10_000
    with cli.serve() as server:
        small = server.result("rows", then=PEAK)[-1]["id"]
        spooled = server.call("rows", count=1_000_000, then=PEAK)["structuredContent"]["spooled"]
        end = server.result("result_read", ref=spooled["ref"], offset=spooled["bytes"] - 40)["text"]
        assert spooled["bytes"] > 25_000_000 and spooled["preview"]["count"] == 1_000_001
        assert [row[0] for row in spooled["preview"]["rows"][:2]] == [0, 1]
        assert json.loads(end[end.rindex("{") : -1])["id"] < small + 10_000
