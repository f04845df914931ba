import random
import re
import stat
import tomllib

import pytest
from markdown_it import MarkdownIt

from mkcmd_agent.codegen import template
from mkcmd_agent.jobs import init
from mkcmd_agent.project import runtime_files
from mkcmd_agent.project.names import project_names
from mkcmd_agent.runtime.core import Context
from support import BIN, IS_WINDOWS, Project, posix_only, snapshot, succeed, write_tree

OWN_FILES = """
    .gitattributes .github/workflows/ci.yml
    .gitignore AGENTS.md CLAUDE.md README.md pyproject.toml src/my_cli/__init__.py
    src/my_cli/__main__.py src/my_cli/commands/__init__.py src/my_cli/commands/hello.py
    tests/conftest.py tests/test_hello.py
""".split()
AWKWARD = 'Says "hi" \\ {{ x }} {% y %} 🙂 \'\'\'""" <b>\n```python\nx=1\n```\t\x7f\u202e\\'


def test_the_result_and_the_files(mkcmd, tmp_path):
    preview = mkcmd.result("init", "--name", "my-cli", "--dry-run")
    assert snapshot(tmp_path) == {}
    result = mkcmd.result("init", "--name", "my-cli", umask=-1 if IS_WINDOWS else 0o027)
    assert preview == {**result, "dryRun": True}
    root = tmp_path / "my-cli"
    names = {"name": "my-cli", "bin": "my-cli", "package": "my_cli", "dir": str(root)}
    assert list(result) == [*names, "dryRun", "files", "next"] and names.items() <= result.items()
    runtime = {f"src/my_cli/{name}": source for name, source in runtime_files.shipped().items()}
    written = {name: data for name, data in snapshot(root).items() if data is not None}
    assert sorted(written) == result["files"] == sorted([*OWN_FILES, *runtime])
    assert runtime.items() <= written.items()
    modes = {stat.S_IMODE((root / name).stat().st_mode) for name in written}
    assert modes == {0o666 if IS_WINDOWS else 0o640}
    assert tomllib.loads(written["pyproject.toml"].decode())["project"]["dependencies"] == []


@pytest.mark.parametrize(
    ("name", "distribution", "command", "package"),
    [
        ("@acme/tool", "acme-tool", "tool", "acme_tool"),
        ("calendar", "calendar", "calendar", "calendar_cli"),
        ("class", "class", "class", "class_cli"),
        ("2fa", "2fa", "2fa", "cli_2fa"),
        ("tests", "tests", "tests", "tests_cli"),
        ("1." + "x" * 62, "1." + "x" * 62, "1." + "x" * 62, "cli_1_" + "x" * 62),
    ],
    ids=range(6),
)
@pytest.mark.long
@pytest.mark.slow
def test_any_name_gives_a_green_project(mkcmd, name, distribution, command, package):
    made = mkcmd.result("init", "--name", name, "--description", AWKWARD)
    assert (made["name"], made["bin"], made["package"]) == (distribution, command, package)
    project = Project(mkcmd.cwd / command, package)
    for route in ("sync", "w" * 64 + " <some_id> " + "z" * 64):
        mkcmd.result("add", "--name", route, "--summary", AWKWARD + '"', "--dir", project.root)
    project.assert_green()
    document = project.describe()
    assert (document["name"], document["about"]) == (command, AWKWARD)
    assert document["commands"][1]["summary"] == " ".join(AWKWARD.split()) + '"'


@pytest.mark.long
@pytest.mark.slow
def test_any_description_survives(tmp_path):
    chance = random.Random(2)
    pieces = [*"\"'\\{}%#$`*_-[]<>&!|~=+:. \n\t\r\x1b\x7f\x85\u2028é🙂a1", '"""', "{{", "{%", "---"]
    texts = [
        "no",
        "",
        "1. one",
        "null",
        *("".join(chance.choices(pieces, k=12)) for _ in range(25)),
    ]
    for index, text in enumerate(texts):
        root = tmp_path / str(index)
        init.init_project(
            Context(), "my-cli", text, root, force=False, dry_run=False, install=False
        )
        assert (
            tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]["description"]
            == text
        )
        assert Project(root).describe()["about"] == text
        if text.split():
            tokens = MarkdownIt().parse((root / "README.md").read_text("utf-8"))[4].children
            assert [(t.type, t.content) for t in tokens] == [("text", " ".join(text.split()))]
    succeed(BIN / "ruff", "format", "--diff", "--no-cache", *tmp_path.glob("*/src/*/__main__.py"))


@pytest.mark.parametrize(
    "name",
    [
        "My CLI",
        "",
        "../x",
        "a/b",
        "-",
        "é",
        "x" * 65,
        "a\n",
        "python",
        "python3.12",
        "Pytest",
        "nul",
    ],
)
def test_a_bad_name_gets_a_good_one_as_its_hint(mkcmd, name):
    hint = mkcmd.error("init", f"--name={name}")["hint"]
    assert "lowercase" in hint and snapshot(mkcmd.cwd) == {}
    assert project_names(re.search(r"--name (\S+)\.$", hint)[1])


def test_a_name_that_shells_use_gets_a_warning(mkcmd):
    assert "full path" in mkcmd("init", "--name", "time").stderr


def test_a_projects_tests_do_not_see_the_developers_variables(project):
    write_tree(project.commands, {"hello.py": "import os\ndef run(): return os.getenv('TOKEN')"})
    test = "def test(cli): assert cli.json('hello')['result'] is None"
    write_tree(project.root, {"tests/test_hello.py": test})
    succeed(BIN / "pytest", cwd=project.root, env={"TOKEN": "real"})


@posix_only
def test_a_flag_is_never_taken_for_the_description(mkcmd):
    mkcmd.error("init", "--name", "x", "--description", "--dry-run")
    mkcmd.error("init", "--name", "x", "--description", "\udcff")
    assert snapshot(mkcmd.cwd) == {}


@posix_only
def test_a_used_folder(mkcmd, tmp_path):
    words = ["init", "--name", "my-cli", "--dir", "."]
    succeed("git", "init", tmp_path)
    mkcmd.result(*words)
    write_tree(tmp_path, {"README.md": "first", "notes.txt": "mine"})
    before = snapshot(tmp_path)
    for extra in ([], ["--dry-run"]):
        mkcmd.error(*words, *extra, code="target_not_empty")
    assert mkcmd.result(*words, "--force", "--dry-run")["backups"] and snapshot(tmp_path) == before
    (first,) = mkcmd.result(*words, "--force")["backups"]
    write_tree(tmp_path, {"README.md": "second"})
    (second,) = mkcmd.result(*words, "--force")["backups"]
    texts = [(tmp_path / name).read_text() for name in (first, second, "notes.txt")]
    assert texts == ["first", "second", "mine"]
    (tmp_path / ".gitignore").unlink()
    assert "backup" not in succeed("git", "status", "--short", cwd=tmp_path)


def test_force_keeps_what_the_folder_ignored(mkcmd, tmp_path):
    (tmp_path / ".gitignore").write_bytes(b".env\r\nsecrets/")
    for _ in range(2):
        mkcmd.result("init", "--name", "my-cli", "--dir", ".", "--force")
    lines = (tmp_path / ".gitignore").read_bytes().split(b"\r\n")
    assert lines[:2] == [b".env", b"secrets/"] and b"/.venv/" in lines
    assert len(lines) == len(set(lines))


@posix_only
@pytest.mark.parametrize(("link", "file"), [("CLAUDE.md", "AGENTS.md"), ("AGENTS.md", "CLAUDE.md")])
def test_force_over_linked_instructions(mkcmd, tmp_path, pristine, link, file):
    (tmp_path / file).write_text("mine")
    (tmp_path / link).symlink_to(file)
    mkcmd.result("init", "--name", "my-cli", "--dir", ".", "--force")
    assert (tmp_path / link).is_symlink()
    assert (tmp_path / link).read_text() == (pristine.root / "AGENTS.md").read_text()
    (tmp_path / "README.md").unlink()
    (tmp_path / "README.md").symlink_to("pyproject.toml")
    mkcmd.error("init", "--name", "my-cli", "--dir", ".", "--force", code="unsafe_path")


@posix_only
def test_uv_and_coverage_work_as_usual(project):
    assert "3 passed" in succeed(
        "sh", "-c", f"{BIN}/uv sync && {BIN}/uv run pytest", cwd=project.root
    )
    report = succeed(project.root / ".venv/bin/pytest", "--cov", cwd=project.root)
    assert re.search(r"hello.py +\d+ +0 +100%", report)
    assert "core.py" not in report and "surfaces" not in report
    succeed(BIN / "uv", "version", "--bump", "minor", "--no-sync", cwd=project.root)
    assert succeed(project.root / ".venv/bin/my-cli", "--version") == "my-cli 0.2.0\n"


def test_the_owners_lint_rules_do_not_reach_the_runtime(pristine):
    runtime = [pristine.source / "core.py", pristine.source / "surfaces"]
    succeed(BIN / "ruff", "check", "--no-cache", "--select", "ALL", *runtime, cwd=pristine.root)


@posix_only
@pytest.mark.parametrize("dry_run", ["--dry-run", "--no-dry-run"])
@pytest.mark.parametrize(
    ("prepare", "code"),
    [
        (lambda root: (root / "tests").symlink_to(root.parent), "unsafe_path"),
        (lambda root: (root / "README.md").symlink_to(root.parent / "new"), "unsafe_path"),
        (lambda root: (root / "tests").touch(), "write_failed"),
        (lambda root: (root / "pyproject.toml").mkdir(), "write_failed"),
        (lambda root: (root.rmdir(), root.touch()), "write_failed"),
    ],
)
def test_something_in_the_way(mkcmd, tmp_path, prepare, code, dry_run):
    (tmp_path / "x").mkdir()
    prepare(tmp_path / "x")
    before = snapshot(tmp_path)
    assert mkcmd.error("init", "--name", "x", "--force", dry_run, code=code)["hint"]
    assert snapshot(tmp_path) == before


@pytest.mark.filterwarnings("ignore")
def test_a_render_error_leaves_the_folder_as_it_was(tmp_path, monkeypatch):
    write_tree(tmp_path, {"old/a": "mine", "bad/a.jinja": "new", "bad/z.jinja": "{{ 1 / 0 }}"})
    write_tree(tmp_path, {"bad/parts/guide.md": ""})
    monkeypatch.setattr(template, "TEMPLATE", tmp_path / "bad")
    before, folder = snapshot(tmp_path), tmp_path / "missing/../old"
    with pytest.raises(ZeroDivisionError):
        init.init_project(Context(), "x", "", folder, force=True, dry_run=False, install=False)
    assert snapshot(tmp_path) == before


@posix_only
def test_the_next_commands_work_when_pasted(mkcmd, tmp_path):
    folder = "it's $HOME é/my cli"
    steps = mkcmd.result("init", "--name", "my-cli", "--dir", folder)["next"]
    added = mkcmd.result("add", "--name", "users <id> show", "--dir", folder)["next"]
    assert added[0] == steps[0]  # there is no .venv yet, so both start by making it
    steps += added[1:]
    outputs = [succeed("sh", "-c", step, cwd="/") for step in steps]
    assert outputs[1] == "Hello, Ada!\n" and "1 passed" in outputs[-1]


def test_a_failed_install_keeps_the_project(mkcmd, tmp_path):
    env = {"UV_OFFLINE": "1", "UV_CACHE_DIR": str(tmp_path / "empty")}
    error = mkcmd.error("init", "--name", "my-cli", "--install", code="install_failed", env=env)
    assert "network was disabled" in error["message"] and "pip install" in error["hint"]
    assert Project(tmp_path / "my-cli").json("hello", "--name", "Ada")["ok"]


@pytest.mark.parametrize("words", ["describe", "add --name sync", "check", "upgrade"])
def test_only_init_imports_copier(mkcmd, project, words):
    done = mkcmd(*words.split(), cwd=project.root, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0 and " typer\n" in done.stderr
    assert not re.search(r" (copier|rich)\n", done.stderr)
    assert words == "upgrade" or " jinja2\n" not in done.stderr  # it renders AGENTS.md
    assert words != "describe" or " pydantic\n" not in done.stderr  # Typer converts values with it
