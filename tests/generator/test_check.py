import json
import re

import pytest

from mkcmd_agent.checks import findings
from support import BIN, REPO, posix_only, snapshot, succeed, write_tree


def faults(mkcmd, project, *words):
    error = mkcmd.error("check", "--dir", project.root, *words, code="check_failed")
    assert all(each["fix"] and each["message"] for each in error["details"]["findings"])
    return [each for each in error["details"]["findings"] if each["severity"] == "error"]


def test_a_fresh_project_is_clean_and_untouched(mkcmd, project):
    before = snapshot(project.root)
    assert mkcmd.result("check", "--dir", project.root) == {"commands": 1, "findings": []}
    assert snapshot(project.root) == before


def test_a_registry_that_is_not_utf_8_is_named(mkcmd, project):
    for encoding, cause in (("utf-16", "saved as UTF-16"), ("cp1252", "not UTF-8")):
        (project.commands / "__init__.py").write_text('COMMANDS = ["hello"]  # é', encoding)
        assert cause in str(faults(mkcmd, project))
        error = mkcmd.error("add", "--name", "a", cwd=project.root, code="registry_unrecognised")
        assert cause in error["message"] and error["hint"] == "Save it as UTF-8."


def test_every_fault_in_one_run(mkcmd, project):
    project.define(
        {
            "wrong": "def run(x): ...",
            "a-b": "def run(): open('ran', 'w')",
            "a b": "def run(): ...",
            "twin": "def run(): ...",
            "shadow": "def run(): ...",
            "spaced": "@command(tool='a b')\ndef run(é: str): ...",
            "long": "@command(tool='t' * 52)\ndef run(): ...",
            "result-read": "def run(): ...",
            "stale": """
                @command(examples=["my-cli stale --cont 1", "my-cli stale --count x", "other",
                                   "my-cli stale", "my-cli stale '"])
                def run(count: int): open('ran', 'w')
            """,
        }
    )
    routes = json.loads((project.commands / "__init__.py").read_text().partition("=")[2])
    project.register(*routes, "twin <id>", "absent", "Bad")
    orphan = "def run(): ..."
    write_tree(project.commands, {"orphan.py": orphan, "Odd.py": orphan, "shadow/x.py": ""})
    found = faults(mkcmd, project)
    assert sorted((each["code"], each["file"].split("commands/")[1]) for each in found) == [
        ("invalid_argument_name", "spaced.py"),
        ("invalid_command", "wrong.py"),
        *[("invalid_example", "stale.py")] * 5,
        ("invalid_route", "Odd.py"),
        ("invalid_route", "__init__.py"),
        ("invalid_tool_name", "long.py"),
        ("invalid_tool_name", "spaced.py"),
        ("missing_module", "absent.py"),
        ("route_collision", "__init__.py"),
        ("route_collision", "shadow.py"),
        ("tool_collision", "a/b.py"),
        ("tool_collision", "result_read.py"),
        ("unregistered_module", "orphan.py"),
    ]
    assert not (project.root / "ran").exists()
    text = mkcmd("check", "--dir", project.root).stdout
    assert "wrong.py: error invalid_command: parameter `x`" in text and "  fix: " in text


def test_examples_may_use_the_shell_and_the_environment(mkcmd, project):
    source = """
        @command(destructive=True, examples=[
            "TOKEN=x my-cli use --n 1 --yes | jq . > out  # it's a comment",
            "cat a | .venv/bin/my-cli use --n $N 2>/dev/null",
            "my-cli use --n 1 --text-file absent && my-cli use --help",
            "my-cli use --n 1 --text '|' --json-fields a",
            "my-cli use --n 1 --text '#1'",
        ])
        def run(n: int, token: Annotated[str, Param(env="TOKEN", secret=True)],
                text: Annotated[str, Flag(from_file=True)] = ""):
            '''%s'''
    """
    project.define({"use": source % ("long " * 500)})
    found = mkcmd.result("check", "--dir", project.root)["findings"]
    assert [each["code"] for each in found] == ["long_description", "missing_help"]


def test_fix_registers_commands_but_no_helpers(mkcmd, project):
    run = "def run(): ..."
    files = ["import_.py", "sync_users.py", "users/index.py", "users/list.py", "_h.py", "_p/x.py"]
    helpers = {"util.py": "from subprocess import run", "uses.py": "from ._h import run; X = run()"}
    write_tree(project.commands, {**dict.fromkeys(files, run), **helpers})
    write_tree(project.commands, {"alias.py": "from ._h import run"})
    result = mkcmd.result("check", "--fix", "--dir", project.root)
    assert result["registered"] == ["alias", "import", "sync-users", "users", "users list"]
    assert project.json("users", "list")["ok"]
    assert mkcmd.result("check", "--fix", "--dir", project.root)["registered"] == []


@pytest.mark.parametrize(
    ("file", "source", "code"),
    [
        ("commands/hello.py", "import os; os._exit(9)", "project_unloadable"),
        ("__main__.py", "import absent", "project_unloadable"),
        ("commands/__init__.py", "COMMANDS = ['hello'] + []", "registry_unrecognised"),
    ],
)
def test_a_project_that_does_not_load(mkcmd, project, file, source, code):
    write_tree(project.source, {file: source})
    (found,) = faults(mkcmd, project)
    assert (found["code"], found["file"]) == (code, f"src/my_cli/{file}")


def test_without_an_environment_it_sees_only_declared_libraries(mkcmd, project):
    project.define({"uses": "import yaml\ndef run(): ..."})
    assert "No module named 'yaml'" in faults(mkcmd, project)[0]["message"]
    file = project.root / "pyproject.toml"
    file.write_text(file.read_text().replace("dependencies = []", 'dependencies = ["pyyaml"]'))
    assert mkcmd.result("check", "--dir", project.root)["commands"] == 2


def test_a_default_from_this_machine_is_named_but_never_shown(mkcmd, project):
    project.define(
        {
            "direct": "def run(token: str = os.environ.get('API_TOKEN', '')): ...",
            "unset": "def run(a: int, *, key: str | None = os.getenv('UNSET')): ...",
            "short": "PIN = os.environ.get('PIN', '')\ndef run(pin: str = PIN): ...",
            "dated": "def run(day: date = date.today()): ...",
            "literal": "def run(stage: str = 'production'): ...",
        }
    )
    env = {"API_TOKEN": "hunter2hunter2", "PIN": "9713", "STAGE": "production"}
    found = mkcmd.result("check", "--dir", project.root, env=env)["findings"]
    messages = [each["message"] for each in found if each["code"] == "machine_dependent"]
    assert [message.split("`")[1] for message in messages] == ["direct", "unset", "short", "dated"]
    assert 'token: Annotated[TYPE, Param(env="API_TOKEN")]' in messages[0]
    assert "hunter2" not in str(found) and "9713" not in str(found)


@posix_only
def test_it_uses_the_projects_own_environment(mkcmd, project):
    project.define({"uses": "import only_here\ndef run(): ..."})
    assert faults(mkcmd, project)[0]["code"] == "invalid_command"
    succeed(BIN / "python", "-m", "venv", "--without-pip", project.root / ".venv")
    (next(project.root.glob(".venv/lib/*/site-packages")) / "only_here.py").touch()
    assert mkcmd.result("check", "--dir", project.root)["commands"] == 2


RECORDS = """
from dataclasses import make_dataclass
class Empty(TypedDict): ...
class One(TypedDict):
    k: int
class Maybe(TypedDict):
    k: NotRequired[int]
class Two(One):
    j: str
Careful, Careless = (make_dataclass("D", [("dry", bool, value)]) for value in (True, False))
Letters, FewLetters = (Annotated[str, Param(pattern=f"(?i)[a-{last}]")] for last in "zc")
Brief, Briefer = (Annotated[timedelta, Param(max=most)] for most in ("10h", "9h"))
EnvA, EnvB = (Annotated[str, Param(env=name)] for name in "AB")
KeyA, KeyB = (Annotated[str, Param(env=name, secret=True)] for name in "AB")
"""
CHANGES = [  # the old signature, the new one, and the findings
    ("(a: int = 1)", "()", "flag_removed"),
    ("(a: Annotated[int, Flag(short='a')])", "(a: int)", "flag_removed"),
    ("(a: int)", "(b: Annotated[int, Flag(name='a')])", "newly_required flag_removed"),
    ("(a: Annotated[int, Param(env='A')] = 1)", "(a: int = 1)", "flag_removed"),
    ("(a: Annotated[int, Param(env='A')] = 1, /)", "(a: int = 1, /)", "flag_removed"),
    ("(a: int, b: int, /)", "(b: int, a: int, /)", "flag_removed flag_removed"),
    ("(a: Literal['x', 'y'])", "(a: Literal['x'])", "choice_removed"),
    ("(a: list[Literal[1, 2]])", "(a: list[Literal[1]])", "choice_removed"),
    ("()", "(a: int)", "newly_required"),
    ("(a: int = 1)", "(a: int)", "newly_required"),
    ("()", "(a: int, /)", "newly_required"),
    ("()", "(t: Annotated[str, Param(env='T', secret=True)])", "newly_required"),
    ("()", "@command(destructive=True)\n()", "newly_required"),
    ("(a: Empty)", "(a: One)", "newly_required"),
    ("(a: float)", "(a: int)", "type_narrowed"),
    ("(a: str)", "(a: date)", "type_narrowed"),
    ("(a: str)", "(a: Literal['x'])", "type_narrowed"),
    ("(a: list[str])", "(a: str)", "type_narrowed"),
    ("(a: dict[str, Any])", "(a: dict[str, int])", "type_narrowed"),
    ("(a: Annotated[int, Param(max=9)])", "(a: Annotated[int, Param(max=8)])", "type_narrowed"),
    ("(a: str)", "(a: Annotated[str, Param(pattern='x')])", "type_narrowed"),
    ("()", "@command(tool='other')\n()", "command_removed"),
    ("()", "@command(cli=False)\n()", "command_removed"),
    ("() -> list[Two]", "() -> list[One]", "result_field_removed"),
    ("() -> One | None", "() -> Maybe | None", "result_field_removed"),
    ("() -> int", "() -> str", "result_type_changed"),
    ("() -> int", "() -> int | None", "result_type_changed"),
    ("() -> int", "()", "result_type_changed"),
    (
        "(a: Annotated[int, Flag(short='n')], b: int)",
        "(a: int, b: Annotated[int, Flag(short='n')])",
        "flag_removed",
    ),
    ("(f: str = '')", "(f: bool = False)", "type_narrowed type_narrowed default_changed"),
    ("(a: EnvA, b: EnvB)", "(a: EnvB, b: EnvA)", "flag_removed flag_removed"),
    ("(a: KeyA, b: KeyB)", "(a: KeyB, b: KeyA)", "flag_removed flag_removed"),
    ("(dry_run: bool = True)", "(dry_run: bool = False)", "default_changed"),
    ("(a: int | None = None)", "(a: int = 5)", "default_changed"),
    ("(a: list[int | None])", "(a: list[int])", "type_narrowed"),
    ("(a: int | None)", "(a: int)", "type_narrowed"),
    ("@command(confirm=bool)\n()", "@command(confirm=True)\n()", "newly_required"),
    ("@command(errors={'a': 'A.'})\n()", "()", "error_code_removed"),
    ("(a: EnvA = '')", "(a: EnvA = '', key: KeyB = '')", "flag_removed"),
    ("(a: str)", "(a: Annotated[str, Param(pattern='(?i)x')])", "type_narrowed"),
    (
        "(a: Annotated[int, Param(max=9)] = 1)",
        "(a: Annotated[Decimal, Param(max=9)] = Decimal(1))",
        "",
    ),
    ("(a: int)", "(a: int = 1, b: bool = False, c: str = '')", ""),
    ("(a: int)", "(a: Annotated[float, Flag(name='b', aliases=['a'], short='a')])", ""),
    ("(a: Literal['x'], d: date)", "(a: Literal['x', 'y'], d: str)", ""),
    ("(a: Annotated[Decimal, Param(max=9)])", "(a: Annotated[Decimal, Param(max=10)])", ""),
    ("(a: Careful)", "(a: Careless)", "default_changed"),
    ("(a: list[Letters])", "(a: list[FewLetters])", "type_narrowed"),
    ("(a: int | str)", "(a: int)", "type_narrowed"),
    ("(a: int | Literal['x', 'y'])", "(a: int | Literal['x'])", "choice_removed"),
    ("(a: tuple[str, float])", "(a: tuple[str, int])", "type_narrowed"),
    ("(a: tuple[int, int])", "(a: tuple[int, int, int])", "type_narrowed type_narrowed"),
    ("(a: bytes)", "(a: timedelta)", "type_narrowed"),
    ("(a: Brief)", "(a: Briefer)", "type_narrowed"),
    ("(a: Enum('E', 'LOW'))", "(a: Enum('E', 'LEAST'))", "choice_removed"),
    ("() -> tuple[int, str]", "() -> tuple[str, int]", "result_type_changed result_type_changed"),
    ("() -> Iterator[Two]", "() -> Iterator[One]", "result_field_removed"),
    ("(a: int, b: Briefer, c: list[int])", "(a: int | Literal['all'], b: Brief, c: set[int])", ""),
    ("() -> list[One]", "() -> Iterator[Two]", ""),
    ("(a: int, /)", "(a: int, b: int = 0, /)", ""),
    ("() -> One | None", "() -> Two", ""),
    ("()", "() -> int", ""),
    ("() -> None", "() -> str", ""),
    ("() -> None", "() -> int", "result_type_changed"),
    ("() -> str", "() -> Media | str", "result_type_changed"),
    ("(a: bool, b: bool)", "@command(exclusive=[('a', 'b')])\n(a: bool, b: bool)", "type_narrowed"),
    ("(a: bool)", "@command(exclusive=[('a', 'b')], hidden=True)\n(a: bool, b: bool)", ""),
    ("(a: list[str], /)", "(a: Annotated[list[str], Flag(rest=True)], /)", "type_narrowed"),
]


@pytest.mark.long
def test_against_catches_each_break_and_passes_additions(mkcmd, project, tmp_path):
    def define(column, extra):
        sources = {}
        for n, change in enumerate(CHANGES):
            decorator, _, signature = change[column].rpartition("\n")
            sources[f"c{n}"] = f"{RECORDS}{decorator}\ndef run{signature}: ..."
        project.define({**sources, extra: "def run(): ..."})

    define(0, "old")
    saved = tmp_path / "saved.json"
    saved.write_bytes(project("describe").stdout.encode("utf-16"))  # as PowerShell saves it
    assert mkcmd.json("check", "--dir", project.root, "--against", saved)["ok"]
    (project.commands / "old.py").unlink()
    define(1, "new")
    seen = {}
    for each in faults(mkcmd, project, "--against", saved):
        seen.setdefault(each["message"].split("`")[1], []).append(each["code"])
    expected = {f"c{n}": change[2].split() for n, change in enumerate(CHANGES) if change[2]}
    assert seen == {**expected, "old": ["command_removed"]}


@pytest.mark.parametrize("route", ["dd <b> <a> go", "dd <a> go <b>", "dd <a> go"])
def test_against_catches_a_moved_segment(mkcmd, project, tmp_path, route):
    project.define({"dd <a> <b> go": "def run(a: str, b: str): ..."})
    (tmp_path / "saved").write_text(project("describe").stdout)
    project.define({route: "def run(a: str, b: str): ..."})
    assert [f["code"] for f in faults(mkcmd, project, "--against", "saved")] == ["command_removed"]


@pytest.mark.parametrize("text", [None, "", "[]", '{"commands": [{"name": "x"}]}'])
def test_against_a_file_that_is_no_describe(mkcmd, project, tmp_path, text):
    if text is not None:
        (tmp_path / "saved").write_text(text)
    assert "saved" in mkcmd.error("check", "--dir", project.root, "--against", "saved")["message"]


def test_the_docs_list_every_code():
    rows = re.findall(r"^\| `(\w+)` \| (\w+) \|", (REPO / "docs/maintaining.md").read_text(), re.M)
    codes = {code.name.lower(): code.severity for code in findings.Code}
    assert dict(rows) == codes
