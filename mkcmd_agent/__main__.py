"""The process entry point."""

import sys

from mkcmd_agent import __version__, cli
from mkcmd_agent.adapter import app_from_typer
from mkcmd_agent.runtime.core.cli.main import run_app


def main() -> None:
    sys.exit(run_app(app_from_typer(cli.app, "mkcmd-agent", __version__), sys.argv[1:]))


if __name__ == "__main__":
    main()
