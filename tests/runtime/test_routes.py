"""Command trees, and how argv differs from the operation behind it."""

import json
import shutil

import pytest

from support import write_tree

COMMANDS = {
    "users = users/index.py": "def run(all: bool = False):\n 'Count users.'\n return 'index'",
    "users list": "def run(): return 'list'",
    "users <user_id> show": "def run(user_id: int, wide: bool = False): return user_id",
    "users <user_id> keys <key> drop": "def run(user_id: str, key: str): return [user_id, key]",
    "users admin grant": "def run(): return 'grant'",
    "import = import_.py": "def run(): return 'import'",
    "type": "def run(): return 'type'",
    "sync-users": "@command(deprecated='Use import.', read_only=True)\ndef run(): return 1",
    "hidden": "@command(cli=False)\ndef run(): return 1",
    "submit": """
        def fill(given):
            if given.get("cwd") == "raise":
                raise KeyError("nope")
            return {"cwd": "/mapped", **given, "seen": json.dumps(given, sort_keys=True)}

        @command(tool="queue_submit", destructive=True, map_input=fill)
        def run(
            argv: list[str], /,
            lane_key: Annotated[str, Param(max=5, env="LANE"),
                                Flag(name="lane", short="l", aliases=["queue"], default="main")],
            cwd: Annotated[str, Flag(required=False)],
            tags: Annotated[list[str] | None, Flag(name="tag")] = None,
            note: Annotated[str, Flag(from_file=True)] = "",
            count: int = 3, loud: bool = False, seen: str = "",
        ):
            return locals()
    """,
    "wipe": """
        @command(confirm=lambda arguments: arguments["count"] > 1)
        def run(count: int = 1, yes_: Annotated[bool, Flag(name="sure")] = False): return count
    """,
    "ask": "def run(yes: bool, why: Annotated[str, Flag(required=True)] = 'x'): return yes",
    "rows": """
        @dataclass
        class Row:
            id: int
            title: str
        def run() -> list[Row]:
            print("ran")
            return [Row(1, "a")]
    """,
    "loose": "def run(value: str, /): return json.loads(value)",
}


@pytest.mark.parametrize(
    ("words", "name", "result"),
    [
        ("users", "users", "index"),
        ("users --all", "users", "index"),
        ("users list", "users list", "list"),
        ("users 7 show", "users show", 7),
        ("users -7 show --wide", "users show", -7),
        ("users show --user-id 7", "users show", 7),
        ("users --json 7 show", "users show", 7),
        ('users show --json-input {"user_id":7}', "users show", 7),
        ("users ada keys k1 drop", "users keys drop", ["ada", "k1"]),
        ("users keys k1 drop --user-id list", "users keys drop", ["list", "k1"]),
        ("users admin grant", "users admin grant", "grant"),
        ("import", "import", "import"),
        ("type", "type", "type"),
    ],
)
def test_routes(lab, words, name, result):
    assert lab.json(*words.split()) == {"ok": True, "command": name, "result": result}


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("users list show", "Unexpected argument: 'show'"),
        ("users x show", "Invalid value for <user_id>"),
        ("users show --user-id x", "Invalid value for --user-id"),
        ("users 7 show --user-id 8", "more than once"),
        ("users show", "Missing required flag: --user-id"),
        ("users lsit", "Did you mean list?"),
        ("users 7 shwo", "Did you mean show?"),
        ("users admin", "Missing command"),
        ("users ada keys dorp --x", "Did you mean drop?"),
        ("users show 3", "`users <user_id> show`"),
        ("users admin grnt", "Did you mean grant?"),
        ("users admin --x grant", "flags go after"),
        ("hidden", "only an MCP tool"),
        ("help users nothing else", "Unknown command in `users`"),
    ],
)
def test_wrong_routes(lab, words, said):
    assert said in json.dumps(lab.error(*words.split()))


def test_an_empty_segment(lab):
    assert lab.error("users", "", "keys", "k", "drop")["message"] == "<user_id> is empty."


@pytest.mark.long
def test_groups_in_help_and_describe(lab):
    write_tree(lab.commands, {"users/admin/__init__.py": '"""Admin things."""'})
    top = lab("--help").stdout
    assert "users <user_id> show" in top and "Admin things." in top and "hidden" not in top
    assert "(deprecated)" in top
    group = lab("users", "admin")
    assert group.returncode == 2 and group.stdout == lab("help", "users", "admin").stdout
    assert "users admin grant" in group.stdout and "users list" not in group.stdout
    index = lab("users", "--help").stdout
    assert "Count users." in index and "--all" in index and "users list" in index
    names = ["users", "users list", "users show", "users keys drop", "users admin grant"]
    assert [entry["name"] for entry in lab.describe("users")["commands"]] == names
    assert lab.describe("users show") == lab.describe("users", "<user_id>", "show")
    assert lab.result("users", 7, "show", "-h") == lab.describe("users show")["commands"][0]


def test_a_command_hides_no_name_in_its_package(project):
    user = "from my_cli.commands.g import Row, today\ndef run() -> Row: return {'ids': [today()]}"
    project.define({"g list": "def run(): ...", "g date": "def run(): ...", "g use": user})
    shared = """
        from __future__ import annotations
        from datetime import date
        from typing import TypedDict
        class Row(TypedDict):
            ids: list[date]
        def today():
            return date(*list((2026, 1, 2)))
    """
    write_tree(project.commands, {"g/__init__.py": shared})
    with project.serve() as server:
        assert server.result("g_use") == {"ids": ["2026-01-02"]}


@pytest.mark.parametrize(
    "routes", [("a show", "a <id> show"), ("a", "a index"), ("import", "import-"), ("a", "a")]
)
def test_two_routes_with_one_module(project, routes):
    project.register("hello", *routes)
    message = project.error(*routes[0].split(), code="invalid_command")["message"]
    assert f"`{routes[0]}` and `{routes[1]}`" in message
    assert project.json("hello", "--name", "Ada")["ok"]


def test_two_routes_with_one_tool(project):
    project.define({"a-b": "def run(): ...", "a b": "def run(): ..."})
    for words in (["describe"], ["--help"], ["mcp", "serve"]):
        assert "`a-b` and `a b`" in project.error(*words, code="invalid_command")["message"]
    project.define({"a-b": "@command(tool='other')\ndef run(): ...", "a b": "def run(): ..."})
    assert len(project.describe()["commands"]) == 3


def test_running_imports_no_neighbour(project):
    project.define({"slow": "open('imported', 'w').close()\nos._exit(9)"})
    assert project.json("hello", "--name", "Ada")["ok"] and project.json("hello", "-h")["ok"]
    assert not (project.root / "imported").exists()


def test_the_order_of_defaults(lab):
    def submit(*words, **options):
        return lab.result("submit", "--yes", "x", *words, **options)

    plain = submit("--count", 5, "--tag", "a")
    assert json.loads(plain["seen"]) == {
        "argv": ["x"],
        "count": "5",
        "lane_key": "main",
        "tags": ["a"],
    }
    assert (plain["cwd"], plain["count"], plain["loud"], plain["note"]) == ("/mapped", 5, False, "")
    env, given = {"LANE": "env"}, '{"lane_key": "json", "loud": true}'
    assert submit(env=env)["lane_key"] == "env"
    assert submit("--json-input", given, env=env)["lane_key"] == "json"
    both = submit("--json-input", given, "--queue", "flag", env=env)
    assert (both["lane_key"], both["loud"]) == ("flag", True)
    assert "nope" in lab.error("submit", "x", "--yes", "--cwd", "raise")["message"]


@pytest.mark.parametrize(
    ("words", "spelling"),
    [
        (["-l", "toolong"], "-l"),
        (["--queue=toolong"], "--queue"),
        (["--json-input", '{"lane_key": "toolong"}'], "lane_key"),
    ],
)
def test_an_error_uses_the_callers_spelling(lab, words, spelling):
    assert f"for {spelling}:" in lab.error("submit", "x", "--yes", *words)["message"]


def test_a_value_from_a_file(lab, tmp_path):
    words, file = ["submit", "x", "--yes", "--note-file"], tmp_path / "note"
    file.write_bytes("é\r\ntwo\r".encode("utf-8-sig"))
    assert lab.result(*words, file)["note"] == "é\ntwo\n"
    assert lab.result(*words, "-", input="piped")["note"] == "piped"
    assert "more than once" in lab.error(*words, file, "--note", "x")["message"]
    assert "Only one" in lab.error(*words, "-", "--json-input", "-")["message"]
    for encoding in ("utf-16", "utf-16-le", "cp1252"):
        file.write_bytes("café".encode(encoding))
        assert "not UTF-8" in lab.error(*words, file)["message"]


def test_confirmation(lab):
    assert "--yes" in lab.error("submit", "x")["hint"]
    assert lab.result("wipe") == 1
    lab.error("wipe", "--count", 2, "--sure")
    lab.error("wipe", "--count", 2, "--json-input", '{"yes": true}')
    assert lab.result("wipe", "--count", 2, "--yes") == 2
    assert lab.result("ask", "--yes", "--why", "y") is True
    assert "--why" in lab.error("ask")["message"]
    lab.error("type", "--yes")


def test_read_only_mode_and_deprecation(lab):
    env = {"MY_CLI_READ_ONLY": "1"}
    lab.error("type", code="read_only", env=env)
    assert lab.result("type", env={"MY_CLI_READ_ONLY": "0"}) == "type"
    assert lab.result("type", "--help", env=env)["name"] == "type"
    done = lab("sync-users", env=env)
    assert (done.stdout, done.stderr) == ("1\n", "warning: `sync-users`: Deprecated. Use import.\n")


def test_json_fields(lab):
    assert json.loads(lab("rows", "--json-fields", "title").stdout)["result"] == [{"title": "a"}]
    early = lab("rows", "--json-fields=id,titel")
    assert early.returncode == 2 and "id, title" in early.stdout and "ran" not in early.stderr
    assert lab.result("loose", '{"a": 1, "b": 2}', "--json-fields", "b") == {"b": 2}
    assert lab.result("loose", '[{"a": 1}, {"b": 2}]', "--json-fields", "b") == [{}, {"b": 2}]
    assert lab.result("rows", "--help", "--json-fields", "name") == {"name": "rows"}
    assert lab.result("loose", "[]", "--json-fields", "b") == []
    late = lab.error("loose", '{"a": 1}', "--json-fields", "b", code="unknown_field")
    assert "command ran" in late["message"] and late["details"] == {"a": 1} and "a" in late["hint"]


def test_the_cli_works_without_its_surfaces(project):
    (project.source / "surfaces/skill.py").unlink()
    assert "skill" not in project("--help").stdout and "mcp serve" in project("--help").stdout
    shutil.rmtree(project.source / "surfaces")
    assert [each["name"] for each in project.describe()["builtins"]] == ["describe", "help"]
    assert project.json("hello", "--name", "Ada")["ok"]
    project.error("mcp", "serve")


def test_a_projects_command_replaces_a_built_in(project):
    project.define({"skill": "def run(): return 'own'", "mcp serve": "def run(): return 'own'"})
    assert project.result("skill") == project.result("mcp", "serve") == "own"
    builtins = [each["name"] for each in project.describe()["builtins"]]
    assert builtins == ["describe", "help", "completions"]


def test_one_long_name_does_not_widen_every_row_of_help(project):
    source = 'def run() -> None:\n    """Do it."""'
    project.define({"a": source, "a-command-whose-name-goes-on-and-on-and-on-and-on": source})
    assert "\n  a      Do it.\n" in project("--help").stdout
