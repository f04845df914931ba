"""Running uv, which makes every environment and every distribution."""

import os
import sys
from pathlib import Path

from uv import find_uv_bin

from mkcmd_agent.project.layout import Project
from mkcmd_agent.runtime.core import CliError, Context

TIMEOUT_SECONDS = 900


def uv(*arguments: str | Path) -> list[str]:
    return [find_uv_bin(), *map(str, arguments)]


def setup_steps(project: Project) -> list[list[str]]:
    """What makes a project's .venv, with its development tools and a pip to add more."""
    venv = ".venv" if project.workspace == project.root else project.workspace / ".venv"
    wanted = [".", "pytest"] if project.is_embedded else [".[dev]"]
    install = uv("pip", "install", "--python", venv, "--editable", *wanted, "pip")
    if project.has_environment():
        return [install]
    return [uv("venv", "--allow-existing", "--python", sys.executable, venv), install]


def mend_editable_paths(project: Project) -> None:
    """On Windows, Python 3.11 reads a .pth in the code page, and would not find C:\\Users\\Zoë."""
    source = project.root / project.import_root
    for file in project.workspace.glob(".venv/Lib/site-packages/*.pth"):
        if not str(source).isascii() and file.read_bytes().strip() == str(source).encode():
            file.write_text(os.path.relpath(source, file.parent), "utf-8")


def run_tool(ctx: Context, argv: list[str], folder: Path, *, code: str, hint: str) -> str:
    """Run a build or install step. Its failure keeps the tool's own words."""
    try:
        return ctx.exec(argv, cwd=folder, env={"NO_COLOR": "1"}, timeout=TIMEOUT_SECONDS).stdout
    except CliError as error:
        raise CliError(error.message, code=code, hint=hint) from None
