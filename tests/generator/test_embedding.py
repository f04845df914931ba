"""`init --package`: a CLI inside a project that exists."""

import sys
import tomllib

import pytest

from mkcmd_agent.project.pyproject import Pyproject
from mkcmd_agent.runtime.core import Context
from support import BIN, NO_PLUGINS, REPO, Program, need, run, snapshot, succeed, write_tree

PROJECT = '[project]  # ours\nname = "billing"\nversion = "2.5"\n'
HOSTS = {
    "setuptools, src": ("src/", PROJECT + '\n[project.scripts]\nold = "billing:main"  # keep\n'),
    "flit, flat": (
        "",
        '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n'
        + PROJECT
        + 'description = ""\n[tool.ruff]\nline-length = 60\n',
    ),
    "poetry": (
        "",
        '[build-system]\nrequires = ["poetry-core"]\nbuild-backend = "poetry.core.masonry.api"\n'
        '[tool.poetry]\nname = "billing"\nversion = "2.5"\ndescription = ""\nauthors = []\n',
    ),
}
INIT = ["init", "--name", "bill", "--package", "billing.agent"]


def write_host(root, source, pyproject):
    files = {
        "pyproject.toml": pyproject,
        f"{source}billing/__init__.py": "RATE = 7\n",
        f"{source}billing/core.py": "",
        f"{source}billing/commands/__init__.py": "",
        "tests/conftest.py": 'import pytest\n\n\n@pytest.fixture\ndef cli():\n    return "own"\n',
        "tests/test_hello.py": 'def test_own(cli):\n    assert cli == "own"\n',
    }
    write_tree(root, files)


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.slow
def test_from_init_to_build(mkcmd, tmp_path, host):
    source, pyproject = HOSTS[host]
    write_host(tmp_path, source, pyproject)
    before = snapshot(tmp_path)
    made = mkcmd.result(*INIT)
    after = snapshot(tmp_path)
    assert [name for name in before if before[name] != after[name]] == ["pyproject.toml"]
    package = f"{source}billing/agent/"
    others = [name for name in made["files"] if not name.startswith(package)]
    assert others == ["pyproject.toml", "tests/test_agent_hello.py"]
    assert f"{package}AGENTS.md" in made["files"]

    mkcmd.result("add", "--name", "rate", cwd=tmp_path / "tests")
    mkcmd.result("add", "--name", "top lines", "--wrap", "head {file:path}")
    tests = [BIN / "pytest", "-o", f"pythonpath={source or '.'}"]
    assert "7 passed" in succeed(*tests, cwd=tmp_path, env=NO_PLUGINS)
    succeed(BIN / "ruff", "format", "--check", "--no-cache", cwd=tmp_path)
    write_tree(
        tmp_path, {f"{package}commands/rate.py": "import billing\ndef run(): return billing.RATE"}
    )
    assert mkcmd.result("check")["commands"] == 3 and mkcmd.result("upgrade")["files"] == []
    built = mkcmd.result("build")
    assert Program([sys.executable, "-S", built["pyz"]], "/").result("rate") == 7
    succeed(BIN / "uv", "venv", "--python", sys.executable, tmp_path / "elsewhere")
    succeed(BIN / "uv", "pip", "install", "--python", tmp_path / "elsewhere", built["wheel"])
    assert succeed(tmp_path / "elsewhere/bin/bill", "--version") == "bill 2.5\n"


def test_its_tests_skip_on_a_python_that_only_the_host_supports(mkcmd, tmp_path):
    old_python = REPO / ".venv/python-3.9/bin/python"
    need(old_python.exists(), "the Python 3.9 that .ci/run installs")
    write_host(tmp_path, "", PROJECT)
    mkcmd.result(*INIT)
    code = "import test_agent_hello as tests; tests.test_needs_a_name('.')"
    done = run(old_python, "-c", code, cwd=tmp_path, env={"PYTHONPATH": "tests"})
    assert done.stderr.splitlines()[-1].startswith("unittest.case.SkipTest")


def test_in_a_uv_workspace(mkcmd, tmp_path):
    backend = '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
    needs = 'dependencies = ["rates"]\n[tool.uv.sources]\nrates = { workspace = true }\n'
    write_host(tmp_path / "packages/billing", "src/", backend + PROJECT + needs)
    files = {
        "pyproject.toml": '[tool.uv.workspace]\nmembers = ["packages/*"]\n',
        "packages/rates/pyproject.toml": backend + PROJECT.replace("billing", "rates"),
        "packages/rates/rates/__init__.py": "RATE = 8\n",
    }
    write_tree(tmp_path, files)
    assert "packages/billing" in mkcmd.error(*INIT, code="not_a_project")["hint"]
    mkcmd.result(*INIT, "--dir", "packages/billing")
    succeed(BIN / "uv", "sync", "--all-packages", "--python", sys.executable, cwd=tmp_path)
    added = mkcmd.result("add", "--name", "rate")
    write_tree(
        tmp_path / "packages/billing",
        {added["files"][0]: "import rates\ndef run(): return rates.RATE"},
    )
    assert "Usage: bill rate" in succeed("sh", "-c", added["next"][0])
    pyz = mkcmd.result("build")["pyz"]
    assert Program([sys.executable, "-S", pyz], "/", {"HOME": str(tmp_path)}).result("rate") == 8


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("--name old --package billing.agent", "name_taken"),
        ("--name bill --package billing.core", "name_taken"),
        ("--name bill --package billing.commands", "name_taken"),
        ("--name bill --package billing.other", "name_taken"),
        ("--name bill --package absent.agent", "usage"),
        ("--name bill --package agent", "usage"),
        ("--name bill --package billing.class", "usage"),
        ("--name bill --package billing.agent --force", "usage"),
        ("--name bill --package billing.agent --dir tests", "not_a_project"),
        ("--name bill --dir .", "target_not_empty"),
    ],
)
def test_what_is_taken_or_wrong_writes_nothing(mkcmd, tmp_path, words, code):
    write_host(tmp_path, *HOSTS["setuptools, src"])
    write_tree(tmp_path, {"tests/test_other_hello.py": ""})
    before = snapshot(tmp_path)
    hint = mkcmd.error("init", *words.split(), code=code)["hint"]
    assert snapshot(tmp_path) == before
    assert code != "target_not_empty" or ("--package" in hint and "--force" not in hint)


def test_two_programs_in_one_project(mkcmd, tmp_path):
    write_host(tmp_path, *HOSTS["setuptools, src"])
    mkcmd.result(*INIT), mkcmd.result("init", "--name", "admin", "--package", "billing.admin")
    assert "src/billing/admin" in mkcmd.error("add", "--name", "x", code="not_a_project")["hint"]
    assert (
        mkcmd.result("add", "--name", "x", "--dir", "src/billing/admin")["files"][1]
        == "tests/test_admin_x.py"
    )


@pytest.mark.parametrize(
    "text",
    [
        PROJECT.rstrip(),
        "\ufeff"
        + (PROJECT + "[project.scripts]\na = 'b:c'\n\n# about x\n[tool.x]\n").replace("\n", "\r\n"),
        PROJECT + "scripts = { a = 'b:c' }\n",
        PROJECT + "scripts.a = 'b:c'\n",
        PROJECT + "[tool.x]\ny  =  [1,2 ,]\n[project.urls]\na = 'b'\n[[tool.z]]\n",
        PROJECT + "[tool.x]\n[project.scripts]\na = 'b:c'",
        PROJECT + "[[tool.a]]\nx = 1\n[tool.b]\n[[tool.a]]\nx = 2\n[project.scripts]\na = 'b:c'\n",
    ],
)
def test_every_other_byte_of_pyproject_stays(tmp_path, text):
    (tmp_path / "pyproject.toml").write_bytes(text.encode())
    new = Pyproject(Context(), tmp_path).with_script("my.cli", "a.b:main").decode()
    assert tomllib.loads(new.removeprefix("\ufeff"))["project"]["scripts"]["my.cli"] == "a.b:main"
    added = len(new) - len(text)
    assert any(new[:n] + new[n + added :] == text for n in range(len(text) + 1))
    assert "\r\n" not in text or "\n" not in new.replace("\r\n", "")
