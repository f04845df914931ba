"""`init --single`: a program of one command, through every surface and every job."""

import json

import pytest

from support import REPO, Program, new_project, snapshot, write_tree

FORMAT = """
    @command(examples=["my-cli a.py --check"], read_only=True)
    def run(files: list[str] = [], /, check: bool = False, version: int = 0,
            verbose: Annotated[bool, Flag(short="v")] = False) -> list[Any]:
        '''Format files.'''
        return [files, check, version, verbose]
"""


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    return new_project(tmp_path_factory.mktemp("single"), "my-cli", "--single")


@pytest.fixture
def single(fresh, tmp_path):
    project = fresh.copy(tmp_path / "my-cli").define({"my-cli": FORMAT})
    project.register("my-cli")
    return project


def test_a_new_one_is_green_and_its_readme_is_true(fresh, mkcmd, tmp_path):
    project = fresh.copy(tmp_path / "my-cli")
    project.assert_green()
    assert project("--name", "Ada").stdout == "Hello, Ada!\n"
    assert mkcmd.result("check", "--dir", project.root)["findings"] == []
    readme = (project.root / "README.md").read_text()
    rows = [line.split("`")[1] for line in readme.splitlines() if "| `my" in line]
    assert [project(*row.split()[1:]).returncode for row in rows] == [0] * 6


def test_all_words_are_the_commands(single):
    words = ["help", "describe", "mcp", "my-cli"]
    assert single.json(*words) == {
        "ok": True,
        "command": "my-cli",
        "result": [words, False, 0, False],
    }
    assert single.result() == [[], False, 0, False]
    assert (single.result("-v")[3], single.result("--version", 3)[2]) == (True, 3)
    assert single("--version").stdout == "my-cli 0.1.0\n"
    assert "must be the first argument" in single.error("a", "--describe")["hint"]
    assert "Run `my-cli --help`" in single.error("--version", "x")["hint"]


def test_help_describe_and_the_skill_spell_its_calls(single):
    shown = single("--help").stdout
    assert "Usage: my-cli [<files>]... [--check]" in shown and "--mcp serve" in shown
    assert "Usage: my-cli --mcp serve [--root" in single("--mcp", "serve", "--help").stdout
    assert "Usage: my-cli --mcp <command>" in single("--mcp").stdout
    assert "`my-cli --mcp --help`" in single("--mcp", "sevre").stderr
    described = json.loads(single("--describe").stdout)
    assert all(each["usage"].startswith("my-cli --") for each in described["builtins"])
    skill = single("--skill").stdout
    assert "`my-cli --describe`" in skill and "my-cli describe" not in skill


def test_its_mcp_config_starts_its_server(single):
    config = json.loads(single("--mcp", "config", "--host", "cursor").stdout)
    assert config["mcpServers"]["my-cli"]["args"][2:4] == ["--mcp", "serve"]
    with single.serve(words=["--mcp", "serve"]) as server:
        assert list(server.tools()) == ["my_cli", "result_read"]
        assert server.result("my_cli", files=["a"])[0] == ["a"]


def test_add_says_how_to_get_sub_commands_and_that_works(single, mkcmd):
    (single.root / "released.json").write_text(single("--describe").stdout)
    write_tree(single.commands, {"other.py": "def run(): ..."})
    before = snapshot(single.root)
    shop = REPO / "tests/api/shop.yaml"
    for words in (["add", "--name", "sync"], ["openapi", "--file", shop], ["check", "--fix"]):
        error = mkcmd.error(*words, "--dir", single.root, code="single_command")
        assert "remove `single=True` from src/my_cli/__main__.py" in error["hint"]
    assert snapshot(single.root) == before
    main = single.source / "__main__.py"
    main.write_text(main.read_text().replace("single=True,", ""))
    mkcmd.result("add", "--name", "sync", "--dir", single.root)
    assert single.result("my-cli", "a")[0] == ["a"]
    error = mkcmd.error("check", "--against", "released.json", cwd=single.root, code="check_failed")
    assert "now needs its command word" in str(error["details"])


def test_a_second_route_or_a_built_in_flag_is_an_error_that_says_why(single):
    single.define({"my-cli": "def run(skill: str): ..."}).register("my-cli")
    assert "built-in --skill" in single.error(code="invalid_command")["message"]
    single.register("my-cli", "other")
    assert "single=True" in single.error(code="invalid_command")["message"]


@pytest.mark.slow
def test_it_builds_and_upgrades(single, mkcmd):
    (single.source / "surfaces/mcp/content.py").unlink()
    assert mkcmd.result("upgrade", "--dir", single.root)["files"]
    pyz = Program([single.argv[0], mkcmd.result("build", "--dir", single.root)["pyz"]], single.root)
    assert pyz.result("a", "-v") == [["a"], False, 0, True]
    assert pyz("--help").stdout == single("--help").stdout
    with pyz.serve(words=["--mcp", "serve"]) as server:
        assert server.result("my_cli", check=True)[1] is True
