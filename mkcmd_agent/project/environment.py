"""Running uv, which makes every environment and every distribution."""

import sys
from pathlib import Path

from uv import find_uv_bin

from mkcmd_agent.runtime.core import CliError, Context

TIMEOUT_SECONDS = 900


def uv(*arguments: str | Path) -> list[str]:
    return [find_uv_bin(), *map(str, arguments)]


def setup_steps() -> list[list[str]]:
    """What makes a project's .venv, with its development tools and a pip to add more."""
    return [
        uv("venv", "--allow-existing", "--python", sys.executable, ".venv"),
        uv("pip", "install", "--python", ".venv", "--editable", ".[dev]", "pip"),
    ]


def run_tool(ctx: Context, argv: list[str], folder: Path, *, code: str, hint: str) -> str:
    """Run a build or install step. Its failure keeps the tool's own words."""
    try:
        return ctx.exec(argv, cwd=folder, env={"NO_COLOR": "1"}, timeout=TIMEOUT_SECONDS).stdout
    except CliError as error:
        raise CliError(error.message, code=code, hint=hint) from None
