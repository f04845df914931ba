import pytest

from support import posix_only, snapshot, write_tree


@pytest.fixture
def add(mkcmd, project):
    def add(name, *words, code=None):
        if code is None:
            return mkcmd.result("add", f"--name={name}", *words, cwd=project.root)
        before = snapshot(project.root.parent)
        error = mkcmd.error("add", f"--name={name}", *words, cwd=project.root, code=code)
        assert error["hint"] and snapshot(project.root.parent) == before
        return error

    return add


def test_a_new_command(add, project):
    before = snapshot(project.root)
    preview = add("sync", "--dry-run", "--dir", "src/my_cli")
    assert snapshot(project.root) == before
    result = add("sync", "--summary", "Sync it.")
    assert preview == {**result, "dryRun": True}
    assert list(result) == ["command", "dryRun", "files", "next"]
    after = snapshot(project.root)
    assert sorted(result["files"]) == sorted(k for k in after if after[k] != before.get(k))
    project.error("sync", code="not_implemented")
    assert project.describe()["commands"][1]["summary"] == "Sync it."


@pytest.mark.long
def test_a_tree_in_any_order_stays_green(add, project, mkcmd):
    routes = ["list", "import", "type", "users", "users list", "users <user_id> show"]
    routes += ["users list all", "class <from_> try", "class", "build dist", "sync-users", "mcp"]
    for route in routes:
        assert add(route)["command"] == " ".join(w for w in route.split() if w[0] != "<")
    for file in ("import_.py", "users/index.py", "users/list/index.py", "class_/index.py"):
        assert (project.commands / file).exists()
    assert [entry.get("route", entry["name"]) for entry in project.describe()["commands"]] == [
        "hello",
        *routes,
    ]
    project.assert_green()
    findings = mkcmd.result("check", cwd=project.root)["findings"]
    assert [each["code"] for each in findings] == ["not_implemented"] * len(routes)


def test_a_command_that_gains_children_moves_whole(add, project):
    source = (project.commands / "hello.py").read_bytes()
    assert add("hello world")["removed"] == ["src/my_cli/commands/hello.py"]
    assert (project.commands / "hello/index.py").read_bytes() == source
    assert project("hello", "--name", "Ada").stdout == "Hello, Ada!\n"


@pytest.mark.parametrize(
    ("file", "line"),
    [
        ("src/my_cli/commands/hello.py", "from ..core import command"),
        ("src/my_cli/commands/hello.py", "__file__"),
        ("src/my_cli/commands/hello.py", "__package__"),
        ("src/my_cli/commands/hello.py", "__name__"),
        ("tests/test_unit.py", "'my_cli.commands.hello.run'"),
        ("src/my_cli/commands/_other.py", "from .hello import run"),
        ("src/my_cli/commands/a/b.py", "from .. import hello"),
        ("tests/test_unit.py", "from my_cli.commands.hello import run"),
        ("tests/test_unit.py", "import my_cli.commands.hello"),
    ],
)
def test_a_move_that_would_break_imports_names_them(add, project, file, line):
    write_tree(project.root, {file: line})
    assert f"{file}:1: {line}" in add("hello world", code="move_breaks_imports")["message"]


@pytest.mark.parametrize(
    "name",
    ["Sync", "2fa", "a_b", "", "describe", "help me", "<id> a", "a <class>", "a <x> <x>", "../x"],
)
def test_a_bad_name(add, name):
    assert "lowercase" in add(name, code="usage")["hint"]


@pytest.mark.parametrize(
    ("first", "second"),
    [("a show", "a <id> show"), ("a-b", "a b"), ("a", "a index"), ("import", "import-")],
)
def test_a_collision_names_both_sides_even_with_force(add, first, second):
    add(first)
    message = add(second, "--force", code="route_collision")["message"]
    assert f"`{first}`" in message and f"`{second}`" in message


def test_collisions_with_a_renamed_tool_and_with_a_helper(add, project):
    project.define({"other": "@command(tool='sync')\ndef run(): ..."})
    assert "`other`" in add("sync", code="route_collision")["message"]
    add("result-read", code="route_collision")
    write_tree(project.commands, {"util.py": "X = 1"})
    assert "util.py" in add("util clean", code="route_collision")["message"]


@pytest.mark.long
def test_comments_and_loggers_say_nothing_of_a_module(add, project, mkcmd):
    source = """
        import logging
        log = logging.getLogger(__name__)  # tool="sync", code="not_implemented", __file__
        def run():
            "Not tool='sync'."
    """
    project.define({"other": source})
    add("sync"), add("other thing")
    found = mkcmd.result("check", cwd=project.root)["findings"]
    assert [each["message"].split("`")[1] for each in found] == ["sync", "other thing"]


def test_an_existing_command(add, project):
    source = (project.commands / "hello.py").read_text()
    add("hello", code="command_exists")
    write_tree(project.root, {"tests/test_sync.py": "mine"})
    add("sync", "--dry-run", code="command_exists")
    backups = add("hello", "--force")["backups"]
    assert len(backups) == 2 and (project.root / backups[0]).read_text() == source
    assert [entry["name"] for entry in project.describe()["commands"]] == ["hello"]
    assert add("hello", "--force")["backups"] == []


def test_a_registry_that_we_cannot_patch(add, project):
    (project.commands / "__init__.py").write_text("COMMANDS = base + extra\n")
    assert '"sync",' in add("sync", code="registry_unrecognised")["hint"]


def test_outside_a_project(add, project):
    add("sync", "--dir", "..", code="not_a_project")
    add("sync", "--dir", "absent", code="not_a_project")
    (project.root / "pyproject.toml").write_text("[broken")
    assert "pyproject.toml" in add("sync", code="not_a_project")["message"]


@posix_only
def test_no_write_goes_through_a_symlink(add, project, tmp_path):
    (project.root / "tests").rename(tmp_path / "outside")
    (project.root / "tests").symlink_to(tmp_path / "outside")
    add("sync", code="unsafe_path")


def test_ten_at_once_all_land(mkcmd, project):
    names = [f"group c{n}" for n in range(10)]
    for process in [mkcmd.start("add", "--name", n, "--dir", project.root) for n in names]:
        _, stderr = process.communicate()
        assert process.returncode == 0, stderr
    assert sorted(entry["name"] for entry in project.describe("group")["commands"]) == names
