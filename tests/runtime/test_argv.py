"""What a caller types is taken as meant, or refused."""

import json
import random

import pytest

from support import Program, at_terminal, posix_only, write_tree

COMMANDS = {
    "prune": """
        def run(names: list[str] = [], /, dry_run: Annotated[bool, Flag(short="n")] = False,
                verbose: Annotated[bool, Flag(short="v")] = False, force: bool = False,
                depth: Annotated[str, Flag(short="d")] = "", title: str = ""):
            return {key: value for key, value in locals().items() if value}
    """,
    "light": """
        def run(state: Literal['on', 'off'], n: list[int] = [], /, soft: bool = False): return n
    """,
    "drop": "def run(id: str, /, force: bool = False): return id",
    "value": """
        def run(ctx: Context, at: datetime | None = None, day: date | None = None,
                id: UUID | None = None, out: Path | None = None, text: str | None = None,
                code: Literal["7", "x"] | None = None):
            return [value for value in (at, day, id, out, text, code) if value is not None][0]
    """,
    "home": """
        def run(ctx: Context, file: Path = Path("~/default"), name: str = ".",
                body: Annotated[str, Flag(from_file=True)] = ""):
            return [file.expanduser(), ctx.path(name), body]
    """,
    "save": "def run(out: Path): out.write_text('data')",
    "say": "def run(code: str, /): return eval(code)",
    "fail": "def run(text: str, /): raise CliError(text, hint=text, details=text)",
    "shown": "@command(render=lambda value: value)\ndef run(code: str, /): return eval(code)",
}


@pytest.mark.parametrize(
    ("words", "result"),
    [
        (["-nv", "old"], {"names": ["old"], "dry_run": True, "verbose": True}),
        (["-d2"], {"depth": "2"}),
        (["-d=2"], {"depth": "2"}),
        (["-nd", "2", "old"], {"names": ["old"], "dry_run": True, "depth": "2"}),
        (["-vd-1"], {"verbose": True, "depth": "-1"}),
        (["--title", "-x"], {"title": "-x"}),
        (["--title", "-nope"], {"title": "-nope"}),
        (["-10", "- a", "-n v", "-", "—"], {"names": ["-10", "- a", "-n v", "-", "—"]}),
        (["--force", "--", "no", "-nv"], {"names": ["no", "-nv"], "force": True}),
    ],
)
def test_flags_as_posix_has_them(lab, words, result):
    assert lab.result("prune", *words) == result


@pytest.mark.parametrize(
    ("words", "said"),
    [
        *(
            ([word, "old"], "Did you mean --dry-run?")
            for word in ("-dry-run", "—dry-run", "–dry-run", "---dry-run", "--dry-run\r")
        ),
        *(([word, "old"], "put `--` before it") for word in ("-nx", "-old", "–n", "--a.b", "—x")),
        *((["--force", word], "--force takes no value") for word in ("no", "Off", "0", "yes")),
        (["-vn", "no"], "-n takes no value"),
        (["-n=0"], "-n takes no value"),
        (["--dry-run --force", "old"], "several flags in one word"),
        (["-n", "--no-dry-run"], "more than once"),
        (["--title", "-nv"], "--title needs a value"),
        (["--title", "—dry-run"], "--title needs a value"),
        (["-nd"], "-d needs a value"),
    ],
)
def test_a_mistyped_flag_never_becomes_an_argument(lab, words, said):
    error = lab.error("prune", *words)
    assert said in error["message"] + error["hint"]


def test_a_word_after_a_switch_that_can_only_be_an_argument(lab):
    assert lab.result("light", "--soft", "on") == []
    assert lab.result("light", "on", "--soft", 1, 0) == [1, 0]
    assert lab.result("drop", "--force", 1) == "1"
    assert lab.result("drop", "true") == "true"


def test_help_in_a_bundle(lab):
    assert lab("prune", "-nh", "old").stdout == lab("prune", "--help").stdout


@pytest.mark.long
def test_a_bundle_equals_its_flags_apart(lab):
    chance = random.Random(8)
    for _ in range(25):
        letters = chance.sample("nv", chance.randint(0, 2))
        value = chance.choice(["2", "nv", "é", "-1", "a=b"])
        apart = [*(f"-{letter}" for letter in letters), f"--depth={value}"]
        assert lab.result("prune", f"-{''.join(letters)}d{value}") == lab.result("prune", *apart)


@pytest.mark.parametrize(
    ("flag", "text", "value"),
    [
        ("day", "2026-1-5", "2026-01-05"),
        ("day", "20260105", "2026-01-05"),
        ("day", "2026010512", None),
        ("day", "26-1-5", None),
        ("at", "2026-1-5", "2026-01-05T00:00:00"),
        ("at", "2026-01-05 9:30", "2026-01-05T09:30:00"),
        ("at", "2026-01-05t09:30:00z", "2026-01-05T09:30:00+00:00"),
        ("at", "2026-01-05 09:30:00.5 +0200", "2026-01-05T09:30:00.500000+02:00"),
        ("at", "20260105T093000Z", "2026-01-05T09:30:00+00:00"),
        ("at", "2026-01-05+02:00", None),
        ("at", "2026-01-05-02:00", None),
        ("at", "2026-01-05 09.30", None),
        ("at", "2026-01-05 09:30+02:75", None),
        ("id", "{" + "A" * 32 + "}", "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa"),
        *(("id", odd + "a" * 30, None) for odd in ("a_", "+a", " a", "0x", "١a")),
    ],
)
def test_a_value_is_read_as_meant_or_refused(lab, flag, text, value):
    envelope = lab.json("value", f"--{flag}={text}")
    assert envelope.get("result") == value
    assert value or envelope["error"]["code"] == "usage"


def test_a_json_number_for_a_text_keeps_its_digits(lab):
    for key, number in [("text", "94107"), ("text", "1.10"), ("out", "2026"), ("code", "7")]:
        assert lab.result("value", "--json-input", f'{{"{key}": {number}}}') == number
    with lab.serve() as server:
        call = '{"jsonrpc":"2.0","id":0,"method":"tools/call","params":%s}'
        server.write((call % '{"name":"value","arguments":{"text":1.10}}').encode())
        assert server.receive()["result"]["structuredContent"] == {"result": "1.10"}


@posix_only
def test_a_tilde_is_home_only_when_it_stands_alone(lab, tmp_path):
    home, here = str(tmp_path), str(lab.cwd)
    write_tree(tmp_path, {"body": "text", "in.json": '{"name": "~"}'})

    def result(*words):
        return lab.result("home", *words, env={"HOME": home})

    assert result("--file=~/x", "--name=~/y") == [f"{home}/x", f"{home}/y", ""]
    assert result("--body-file=~/body", "--json-input=@~/in.json") == [
        f"{home}/default",
        home,
        "text",
    ]
    for name in ("~$a.docx", "~root", "./~"):
        literal = f"{here}/{name.removeprefix('./')}"
        assert result("--file", name, "--name", name)[:2] == [literal, literal]
    assert lab.result("value", "--out=~/x", env={"HOME": home}) == f"{home}/x"


@posix_only
def test_no_reading_of_a_path_leaves_the_root(lab, tmp_path):
    root = tmp_path / "root"
    (root / "a/b").mkdir(parents=True)
    (root / "deep").symlink_to("a/b")
    with lab.serve("--root", root, env={"HOME": str(tmp_path)}) as server:
        for path in ("~/key", "~", "$HOME/key", "deep/../../key"):
            assert server.error("home", file=path)["code"] == "outside_root"
            assert server.error("home", name=path)["code"] == "outside_root"
        for path in ("~root/key", "./~/key", "a/../~/key"):
            assert server.result("home", file=path)[0].startswith(f"{root}/")


@posix_only
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "link"])
def test_stdout_as_a_file_spoils_no_log(lab, tmp_path, name):
    (tmp_path / "link").symlink_to("/dev/stdout")
    (tmp_path / "log").write_text("earlier\n")
    shell = Program(["sh", "-c", 'exec "$@" >data 2>>log', "sh", *lab.argv], tmp_path, lab.env)
    assert shell("save", "--out", name).returncode == 2
    assert (tmp_path / "log").read_text().startswith("earlier\nerror: ")


def test_control_characters_do_not_reach_a_terminal(lab):
    assert at_terminal(lab, "say", ascii("a\u202eb")) == "a\\u202eb\n"
    raw, shown = "a\x1b[2J\r\x9bb", "a\\x1b[2J\\r\\x9bb"
    assert at_terminal(lab, "say", repr(raw + "\n\tc")) == shown + "\n\tc\n"
    assert at_terminal(lab, "say", repr({raw: [raw]})) == f"{shown}:\n  {shown}\n"
    plain = at_terminal(lab, "fail", raw, env={"NO_COLOR": "1"})
    assert plain == f"{shown}\nerror: {shown}\nhint: {shown}\n"
    assert json.loads(text := at_terminal(lab, "say", repr(raw), "--json"))["result"] == raw
    assert text.isascii()
    assert at_terminal(lab, "shown", repr(raw)) == raw + "\n"
    assert lab("say", repr([{"k": raw}])).stdout == f"k\n{shown}\n"
    with lab.start("say", repr(raw)) as process:
        assert process.communicate()[0] == raw.encode() + b"\n"


def test_render_may_return_zero(lab):
    assert [lab("shown", code).stdout for code in ("0", "''", "None")] == ["0\n", "", ""]


def test_a_number_that_is_not_finite_is_named_by_its_key(lab):
    code, place = "{'rows': [{'ratio': float('nan')}]}", "result.rows[0].ratio"
    assert place in lab.error("say", code, code="invalid_output")["message"]
    with lab.serve() as server:
        assert place in server.error("say", code=code)["message"]
