"""What Windows does differently. scripts/test-windows runs these under Wine."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import BIN, ENV, IS_WINDOWS, RUNTIME_PYTHON, Program, child_pid, is_running, wait_until

pytestmark = pytest.mark.skipif(not IS_WINDOWS, reason="it is about Windows")

COMMANDS = {
    "do": """
        def run(ctx: Context, code: str) -> Any:
            exec(compile(code, "", "exec"), scope := {**globals(), **locals()})
            return scope.get("result")
    """,
    "exec": """
        def run(
            ctx: Context, words: list[str], /,
            cwd: str | None = None, size: int = 0, timeout: float = 60,
        ) -> str:
            return ctx.exec(words, cwd=cwd, input="x" * size or None, timeout=timeout).stdout
    """,
}
NAP = "import os, time; open('pid', 'w').write(str(os.getpid())); time.sleep(600)"
START_A_NAP = f"import subprocess, sys; subprocess.Popen([sys.executable, '-c', {NAP!r}])"


@pytest.fixture
def cli(lab, tmp_path):
    return lab.at(tmp_path)


def test_pipes_carry_utf8(cli):
    assert cli("hello", "--name", "Zoë 日本").stdout == "Hello, Zoë 日本!\n"
    assert "Zoë 日本" in cli("hello", "--name", "Zoë 日本", "--json").stdout
    assert "'日本'" in cli("日本").stderr
    assert cli.result("do", "--code", "result = input()", input="Zoë 日本") == "Zoë 日本"
    assert cli.result("exec", "--", RUNTIME_PYTHON, "-c", "print(end='Zoë 日本')") == "Zoë 日本"


@pytest.mark.parametrize(("code", "size"), [(NAP, 200_000), (START_A_NAP, 0)], ids=range(2))
def test_a_timeout_holds_and_leaves_nothing_running(cli, code, size):
    words = ["exec", "--size", size, "--timeout", 3, "--", RUNTIME_PYTHON, "-c", code]
    cli.error(*words, code="program_timeout", timeout=60)
    pid = child_pid(cli.cwd / "pid")
    wait_until(lambda: not is_running(pid))


def test_a_batch_file_runs_but_no_argument_becomes_a_command(cli):
    (cli.cwd / "bin").mkdir()
    (cli.cwd / "bin/npm.cmd").write_text("@echo [%1]\n")
    (cli.cwd / "bin/npm").write_text("#!/bin/sh\n")
    env = {"PATH": f"{cli.cwd / 'bin'};{ENV['PATH']}"}
    for word in ("a b", "k=v", "a,b", "a;b", ""):
        assert cli.result("exec", "npm", word, env=env) == f'["{word}"]\r\n'
    for word in ("a&mkdir pwned", "a&b", "%PATH%", '"'):
        assert (
            "cmd.exe" in cli.error("exec", "npm", word, code="program_failed", env=env)["message"]
        )
    assert not (cli.cwd / "pwned").exists()


def test_a_program_is_found_as_on_linux(cli):
    (cli.cwd / "sub").mkdir()
    shutil.copy(BIN / "ruff.exe", cli.cwd / "here.exe")
    shutil.copy(BIN / "ruff.exe", cli.cwd / "sub/tool.exe")
    cli.error("exec", "here", code="program_not_found")
    cli.error("exec", "--cwd", "sub", "./here.exe", code="program_not_found")
    for name in ("./tool.exe", ".\\tool"):
        assert cli.result("exec", "--cwd", "sub", "--", name, "-V").startswith("ruff ")


@pytest.mark.parametrize("ending", ["cancelled", "crash", "killed"])
def test_nothing_that_a_tool_starts_outlives_it(cli, ending):
    wait = "while not Path('pid').exists() or not Path('pid').read_text(): time.sleep(0.01)"
    code = f"ctx.exec([sys.executable, '-c', {START_A_NAP!r}])"
    code = f"{START_A_NAP}\n{wait}\nos._exit(1)" if ending == "crash" else code
    with cli.serve() as server:
        id = server.begin("do", code=code)
        pid = child_pid(cli.cwd / "pid")
        if ending == "killed":
            server.process.kill()
        elif ending == "cancelled":
            server.cancel(id)
        else:
            assert "outcome_unknown" in str(server.receive())
        wait_until(lambda: not is_running(pid))
        assert ending == "killed" or server.result("do", code="result = 1") == 1


def test_cancelling_lets_a_tool_clean_up(cli):
    with cli.serve() as server:
        id = server.begin("do", code=f"try: {NAP}\nfinally: Path('clean').touch()")
        child_pid(cli.cwd / "pid")
        server.cancel(id)
        assert server.result("do", code="result = Path('clean').exists()") is True


def test_ctrl_c_gives_the_envelope(cli):
    code = "import signal; signal.raise_signal(signal.SIGINT); time.sleep(600)"
    done = cli("do", "--code", code, "--json")
    assert (done.returncode, json.loads(done.stdout)["error"]["code"]) == (130, "interrupted")


def test_no_spelling_of_a_path_leaves_the_root(cli):
    with cli.serve() as server:
        for path in ("..\\x", "\\x", "Z:x", "C:/windows", "~\\x", "%TEMP%\\x", "sub\\..\\..\\x"):
            assert server.error("do", code=f"ctx.path({path!r})")["code"] == "outside_root", path
        inside = str(cli.cwd).upper().replace("\\", "/")
        assert server.result("do", code=f"ctx.path({inside!r} + '/x')") is None


def test_a_wrapped_program_keeps_its_backslashes(mkcmd, project):
    template = f'"{BIN}\\ruff.exe" check --isolated src\\my_cli\\{{name}}'
    mkcmd.result("add", "--name", "lint", "--wrap", template, "--dir", project.root)
    assert "passed" in project.result("lint", "--name", "__main__.py")["stdout"]


def test_a_new_project_installs_runs_serves_and_passes_its_tests(mkcmd, tmp_path):
    result = mkcmd.result("init", "--name", "my-cli", "--dir", "Zoë's cli", "--install")
    root = Path(result["dir"])
    quoted = str(root).replace("'", "''")
    assert result["next"][1] == f"cd -LiteralPath '{quoted}' -ea Stop; & '.venv/Scripts/pytest.exe'"
    subprocess.run([root / ".venv/Scripts/pytest.exe", "-q"], cwd=root, check=True, input=b"")
    program = Program([root / ".venv/Scripts/my-cli.exe"], tmp_path)
    config = json.loads(program("mcp", "config", "--host", "cursor").stdout)["mcpServers"]["my-cli"]
    assert os.path.samefile(config["command"], program.argv[0])
    with program.serve() as server:
        assert server.result("hello", name="Zoë") == {"greeting": "Hello, Zoë!"}
    built = mkcmd.result("build", "--dir", root)
    packed = Program([sys.executable, built["pyz"]], tmp_path)
    assert packed("hello", "--name", "Ada").stdout == "Hello, Ada!\n"
