"""Running uv, which makes every environment and every distribution."""

import os
import sys
from pathlib import Path

from uv import find_uv_bin

from mkcmd_agent.project.layout import Project
from mkcmd_agent.runtime.core import CliError, Context

TIMEOUT_SECONDS = 900


def uv(*arguments: str | Path) -> list[str]:
    """Return the command line that runs uv with these arguments."""
    return [find_uv_bin(), *map(str, arguments)]


def setup_steps(project: Project) -> list[list[str]]:
    """Return the commands that create a project's .venv, with its development tools and pip."""
    venv = ".venv" if project.workspace == project.root else project.workspace / ".venv"
    requirements = [".", "pytest"] if project.is_embedded else [".[dev]"]
    install = uv("pip", "install", "--python", venv, "--editable", *requirements, "pip")
    if project.has_environment():
        return [install]
    return [uv("venv", "--allow-existing", "--python", sys.executable, venv), install]


def fix_editable_paths(project: Project) -> None:
    """Make the source path in an editable install's .pth file relative, if it is not ASCII.

    Python 3.11 on Windows misreads non-ASCII paths in those files.
    """
    source = project.root / project.import_root
    for file in project.workspace.glob(".venv/Lib/site-packages/*.pth"):
        if not str(source).isascii() and file.read_bytes().strip() == str(source).encode():
            file.write_text(os.path.relpath(source, file.parent), "utf-8")


def run_tool(ctx: Context, argv: list[str], folder: Path, *, code: str, hint: str) -> str:
    """Run a build or install step. On failure, raise a CliError with the tool's own output."""
    try:
        return ctx.exec(argv, cwd=folder, env={"NO_COLOR": "1"}, timeout=TIMEOUT_SECONDS).stdout
    except CliError as error:
        raise CliError(error.message, code=code, hint=hint) from None
