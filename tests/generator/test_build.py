import json
import re
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from support import BIN, REPO, Program, need, run, snapshot, succeed, write_tree

TRACE = "import os\nif log := os.environ.get('IMPORT_LOG'): open(log, 'a').close()\n"
COMMANDS = {
    "users <user_id> show": TRACE
    + "import iniconfig\n"
    + "def run(user_id: int, token: Annotated[str, Param(env='TOKEN', secret=True)] = '') -> str:\n"
    + "    return iniconfig.__name__ + os.environ.get('LD_LIBRARY_PATH', '')",
    "libraries": """
        def run():
            import certifi, pydantic, pytz, requests
            beside_source = Path(pytz.__file__).parent / "zoneinfo/UTC"
            return [pydantic.TypeAdapter(int).validate_python("7"), beside_source.exists(),
                    requests.Request("GET", "http://a/b c").prepare().url,
                    Path(certifi.where()).exists()]
    """,
    "pool": """
        import multiprocessing
        def double(n):
            return 2 * n
        def run():
            with multiprocessing.get_context("spawn").Pool(2) as pool:
                return pool.map(double, [1, 2])
    """,
}


def depend_on(project, *requirements):
    file = project.root / "pyproject.toml"
    file.write_text(
        file.read_text().replace("dependencies = []", f"dependencies = {json.dumps(requirements)}")
    )


@pytest.fixture(scope="module")
def built(lab):
    write_tree(lab.commands, {"users/__init__.py": '"""People."""\n' + TRACE})
    depend_on(lab, "iniconfig", "requests", "pydantic", "pytz")
    return Program([BIN / "mkcmd-agent"], lab.root).result("build")


BINARIES = [pytest.param(name, marks=pytest.mark.slow) for name in ("binary", "binaryDir")]


@pytest.fixture(params=["wheel", "pyz", *BINARIES])
def artifact(request, lab, built, tmp_path):
    if request.param.startswith("binary"):
        flag = "--binary" if request.param == "binary" else "--binary-dir"
        write_tree(lab.root, {"dist/my-cli-dir/_internal/stale.so": ""})
        reply = Program([BIN / "mkcmd-agent"], lab.root).json("build", flag)
        need("libpython" not in str(reply.get("error")), "a Python with a shared library")
        program = reply["result"][request.param]
        if flag == "--binary-dir":
            program = shutil.copytree(program, tmp_path / "moved") / "my-cli"
            assert not list(program.parent.rglob("stale.so"))
        return Program([program], tmp_path, {"PATH": ""})
    file = built[request.param]
    succeed(BIN / "python", "-m", "venv", "--without-pip", tmp_path / "venv")
    if request.param == "pyz":
        return Program(
            [file], tmp_path, {"PATH": str(tmp_path / "venv/bin"), "HOME": str(tmp_path)}
        )
    succeed(BIN / "uv", "pip", "install", "--python", tmp_path / "venv", file)
    return Program([tmp_path / "venv/bin/my-cli"], tmp_path)


def test_it_runs_elsewhere_and_lists_without_importing(lab, artifact, tmp_path):
    log = tmp_path / "imported"
    artifact.env |= {"IMPORT_LOG": str(log), "LD_LIBRARY_PATH": "/own"}
    listings = ["--help", "describe", "help users", "users 1 show -h", "completions zsh", "skill"]
    for words in listings:
        assert artifact(*words.split()).stdout == lab(*words.split()).stdout != ""
    entry = json.loads(artifact("mcp", "config", "--host", "cursor").stdout)["mcpServers"]["my-cli"]
    hosted = Program([entry["command"], *entry["args"][:-4]], "/", artifact.env)
    with hosted.serve() as server, lab.serve() as live:
        assert server.tools() == live.tools()
        assert not log.exists()
        assert server.result("users_show", user_id=1) == "iniconfig/own"
    assert artifact.result("users", 1, "show") == "iniconfig/own" and log.exists()
    assert artifact.result("libraries") == [7, True, "http://a/b%20c", True]
    assert artifact.result("pool") == [2, 4]


def test_the_checkout_stays_live_and_native_code_is_named(lab, built):
    assert not list(lab.source.rglob("_manifest.json"))
    assert "pydantic_core" in built["warnings"][-1]


def test_a_pyz_with_no_dependency_is_a_plain_zip_with_bytecode(mkcmd, project, tmp_path):
    project.define({"pool": COMMANDS["pool"]})
    file = mkcmd.result("build", "--dir", project.root)["pyz"]
    with zipfile.ZipFile(file) as pyz:
        assert "my_cli/core.pyc" in pyz.namelist()
    assert str(project.root).encode() not in Path(file).read_bytes()
    with Program([sys.executable, file], tmp_path).serve() as server:
        assert server.result("pool") == [2, 4]
    old_python = REPO / ".venv/python-3.9/bin/python"
    need(old_python.exists(), "the Python 3.9 that .ci/run installs")
    done = run(old_python, file, "--help")
    assert done.returncode == 1 and done.stderr.startswith("my-cli needs Python 3.11")


def names_in(file):
    if str(file).endswith(".tar.gz"):
        with tarfile.open(file) as archive:
            return " ".join(archive.getnames())
    with zipfile.ZipFile(file) as archive:
        return " ".join(archive.namelist())


@pytest.mark.parametrize("settings", ["today's", "none"])
def test_every_command_ships_and_no_litter(mkcmd, project, settings):
    project.define({"env show": "def run(): ...", "build all": "def run(): ..."})
    litter = [
        ".env",
        ".env.local",
        ".core.py.swp",
        "core.py.orig",
        "core.py~",
        "#core.py#",
        ".env-prod",
    ]
    write_tree(project.source, dict.fromkeys(litter, "x"))
    write_tree(project.root, {".gitignore": "env/\nbuild\n", ".env": "x"})
    succeed("git", "init", project.root)
    if settings == "none":  # as in a project from 0.1.0
        file = project.root / "pyproject.toml"
        file.write_text(re.sub(r"(?m)^(exclude|artifacts) = .*", "", file.read_text()))
    else:
        succeed(BIN / "uv", "build", "--out-dir", "plain", cwd=project.root)
    result = mkcmd.result("build", "--dir", project.root)
    for file in (result["wheel"], result["pyz"], *project.root.glob("plain/my_cli*")):
        names = names_in(file)
        assert "commands/env/show.py" in names and "commands/build/all.py" in names
        assert not [name for name in litter if name in names]


@pytest.mark.parametrize("fault", ["a development tool", "an ignored module"])
def test_a_command_that_would_not_import_fails_the_build(mkcmd, project, fault):
    succeed(BIN / "python", "-m", "venv", "--without-pip", project.root / ".venv")
    folder = project.source if "ignored" in fault else next(project.root.glob(".venv/lib/*/site-*"))
    write_tree(folder, {"only_here.py": ""})
    write_tree(project.root, {".gitignore": "only_here.py"})
    module = "my_cli.only_here" if "ignored" in fault else "only_here"
    project.define({"uses": f"import {module}\n@command(cli=False)\ndef run(): ..."})
    message = mkcmd.error("build", "--dir", project.root, code="build_failed")["message"]
    assert "uses" in message and module in message and not (project.root / "dist").exists()


def test_what_the_backend_leaves_out_is_named(mkcmd, project):
    project.define({"uses": "def run():\n from my_cli.build import steps"})
    write_tree(project.source, {"build/steps.py": "", "build/__init__.py": ""})
    write_tree(project.root, {".gitignore": "build/"})
    assert (
        "my_cli.build"
        in mkcmd.error("build", "--dir", project.root, code="build_failed")["message"]
    )
    project.define({"uses": "def run(): ..."})
    assert "build/steps.py" in str(mkcmd.result("build", "--dir", project.root)["warnings"])


@pytest.mark.parametrize("way", [[], ["--editable"]])
@pytest.mark.slow
def test_a_local_fork_is_not_swapped_for_the_original(mkcmd, project, tmp_path, way):
    fork = {
        "pyproject.toml": "[project]\nname = 'tabulate'\nversion = '0.9.0'",
        "tabulate.py": "F = 1",
    }
    write_tree(tmp_path / "fork", fork)
    project.define({"table": "import tabulate\ndef run(): return tabulate.F"})
    depend_on(project, "tabulate")
    succeed(BIN / "uv", "venv", "--python", sys.executable, cwd=project.root)
    succeed(
        BIN / "uv",
        "pip",
        "install",
        "--python",
        ".venv",
        *way,
        "../fork",
        "-e",
        ".",
        cwd=project.root,
    )
    pyz = mkcmd.result("build", "--dir", project.root)["pyz"]
    assert (
        Program([sys.executable, "-S", pyz], tmp_path, {"HOME": str(tmp_path)}).result("table") == 1
    )


@pytest.mark.parametrize("source", ["uv.lock", "poetry.lock", "environment", "dynamic"])
@pytest.mark.slow
def test_the_tested_versions_ship(mkcmd, project, source):
    project.define({"table": "import tabulate\ndef run(): return tabulate.__version__"})
    depend_on(project, "tabulate")
    file = project.root / "pyproject.toml"
    if source == "uv.lock":
        succeed(BIN / "uv", "lock", "--upgrade-package", "tabulate==0.8.10", cwd=project.root)
    elif source == "poetry.lock":
        write_tree(project.root, {source: '[[package]]\nname = "tabulate"\nversion = "0.8.10"'})
    else:
        succeed(BIN / "uv", "venv", "--python", sys.executable, cwd=project.root)
        succeed(
            BIN / "uv", "pip", "install", "--python", ".venv", "tabulate==0.8.10", cwd=project.root
        )
    if source == "dynamic":
        text = file.read_text().replace('dependencies = ["tabulate"]', 'dynamic = ["dependencies"]')
        text = re.sub(r"requires = .*", 'requires = ["setuptools"]', text)
        text = text.replace("hatchling.build", "setuptools.build_meta")
        file.write_text(text + '[tool.setuptools.dynamic]\ndependencies = { file = "needs.txt" }\n')
        write_tree(project.root, {"needs.txt": "tabulate"})
    pyz = mkcmd.result("build", "--dir", project.root)["pyz"]
    program = Program([sys.executable, "-S", pyz], project.root, {"HOME": str(project.root)})
    assert program.result("table") == "0.8.10"


@pytest.mark.parametrize("text", ['{"version": 2}', "[]", "{cut"])
def test_a_manifest_of_an_unknown_version_is_refused(project, text):
    (project.source / "_manifest.json").write_text(text)
    project.error("describe", code="invalid_manifest")


def test_nothing_of_this_machine_gets_into_the_manifest(mkcmd, project, tmp_path):
    project.define(
        {
            "leaky": "def run(key: str = os.environ.get('KEY', 'unset')): ...",
            "needy": "KEY = os.environ['KEY']\n@command(errors={'a': KEY})\ndef run(): ...",
            "dotenv": """
                file = Path(__file__).parents[3] / ".env"
                def run(key: str = file.read_text() if file.exists() else ""): ...
            """,
            "homely": "def run(at: Path = Path.home()): ...",
            "absolute": f"def run(key: str = Path({str(tmp_path / 'key')!r}).read_text()): ...",
            "dated": "from datetime import UTC\ndef run(day: date = datetime.now(UTC).date()): ...",
            "yearly": "def run(year: int = date.today().year): ...",
            "counted": "def run(jobs: int = os.cpu_count()): ...",
            "asked": "def run(at: str = subprocess.getoutput('uname')): ...",
            "proper": "def run(key: Annotated[str, Param(env='KEY')] = ''): ...",
        }
    )
    write_tree(project.root, {".env": "hunter2", "../key": "hunter2"})
    result = mkcmd.result("build", "--dir", project.root, env={"KEY": "hunter2"})
    with zipfile.ZipFile(project.root / result["wheel"]) as wheel:
        assert list(json.loads(wheel.read("my_cli/_manifest.json"))["commands"]) == [
            "hello",
            "proper",
        ]
    assert b"hunter2" not in (project.root / result["pyz"]).read_bytes()
    assert "`leaky` is declared differently" in str(result["warnings"])
    (project.root / ".env").unlink()
    pyz = Program([project.argv[0], project.root / result["pyz"]], tmp_path)
    assert pyz.describe(env={"KEY": "other"}) == project.describe(env={"KEY": "other"})


def test_a_failure_writes_nothing(mkcmd, project):
    project.register("hello", "absent")
    before = snapshot(project.root)
    mkcmd.error("build", "--dir", project.root, code="check_failed")
    assert snapshot(project.root) == before
    project.register("hello")
    (project.root / "README.md").unlink()
    assert "README" in mkcmd.error("build", "--dir", project.root, code="build_failed")["message"]
    assert not (project.root / "dist").exists()


def test_plain_uv_build_and_pip_install(project, tmp_path):
    succeed(BIN / "uv", "build", project.root)
    succeed(BIN / "python", "-m", "venv", "--without-pip", tmp_path / "venv")
    succeed(BIN / "pip", "--python", tmp_path / "venv", "install", project.root)
    assert succeed(tmp_path / "venv/bin/my-cli", "hello", "--name", "Ada") == "Hello, Ada!\n"
