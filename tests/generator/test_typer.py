"""Typer declares, converts and calls the generator's commands."""

import json
import os
import signal
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from mkcmd_agent.cli import app
from support import Program, child_pid, write_tree

PROGRAM = """
    import sys
    from pathlib import Path
    from typing import Annotated
    import typer
    from mkcmd_agent.adapter import app_from_typer
    from mkcmd_agent.runtime.core.cli.main import run_app

    app = typer.Typer(help="Demo.", add_completion=False, rich_markup_mode=None)

    def even(value: int) -> int:
        if value % 2:
            raise typer.BadParameter("it is odd")
        return value

    @app.command()
    def show(
        ctx: typer.Context,
        who: Annotated[str, typer.Option("--name", "--nick", "-n", envvar="WHO", help="Whom.")],
        word: Annotated[str, typer.Option(parser=str.upper)] = "a",
        count: Annotated[int, typer.Option(callback=even)] = 0,
        tag: list[Path] | None = None,
        loud: bool = True,
    ) -> list[object]:
        return [ctx.command_path, who, word, tag, loud]

    @app.command()
    def other(ctx: typer.Context) -> None: ...

    sys.exit(run_app(app_from_typer(app, "demo", "1"), sys.argv[1:]))
"""


@pytest.fixture
def demo(tmp_path):
    write_tree(tmp_path, {"demo.py": PROGRAM})
    return Program([sys.executable, "demo.py"], tmp_path)


def test_typers_declarations_take_effect(demo):
    flag = demo.describe("show")["commands"][0]["flags"][0]
    assert (flag["name"], flag["short"], flag["aliases"]) == ("--name", "-n", ["--nick"])
    assert (flag["env"], flag["description"]) == ("WHO", "Whom.")
    assert (
        demo.result("show", "-n", "Ada")[1] == demo.result("show", env={"WHO": "Ada"})[1] == "Ada"
    )


def test_typer_converts_and_calls_on_every_surface(demo):
    expected = ["demo show", "--x", "É B", ["a", "b"], False]
    words = ["--name=--x", "--word", "é b", "--tag", "a", "--tag", "b", "--no-loud"]
    arguments = {"who": "--x", "word": "é b", "tag": ["a", "b"], "loud": False}
    assert demo.result("show", *words) == expected
    assert demo.result("show", "--json-input", json.dumps(arguments)) == expected
    with demo.serve() as server:
        assert server.result("show", **arguments) == expected
    assert "it is odd" in demo.error("show", "-n", "x", "--count", 1)["message"]


def test_cli_runner_drives_the_app(tmp_path):
    root = tmp_path / "tool"
    assert CliRunner().invoke(app, ["init", "--name", "tool", "--dir", str(root)]).exit_code == 0
    added = CliRunner().invoke(app, ["add", "--name=sync", f"--dir={root}"], standalone_mode=False)
    assert (root / added.return_value["files"][0]).exists()
    assert "One line for help." in CliRunner().invoke(app, ["add", "--help"]).output
    assert CliRunner().invoke(app, ["add"]).exit_code == 2


def test_a_folder_whose_name_is_not_utf_8(mkcmd):
    name = os.fsdecode(b"caf\xe9")
    assert Path(mkcmd.result("init", "--name", "x", "--dir", name)["dir"]).name == name


def test_a_signal_is_not_lost_in_typer(mkcmd, project):
    project.define({"slow": "Path('pid').write_text(str(os.getpid())); time.sleep(600)"})
    with mkcmd.start("check", "--json", "--dir", project.root) as process:
        child_pid(project.root / "pid")
        process.send_signal(signal.SIGTERM)
        stdout, _ = process.communicate(timeout=30)
    assert (json.loads(stdout)["error"]["code"], process.returncode) == ("interrupted", -15)
