"""The process entry point."""

import sys

from mkcmd_agent import __version__, cli
from mkcmd_agent.adapter import under_contract
from mkcmd_agent.runtime.core import run_app


def main() -> None:
    sys.exit(run_app(under_contract(cli.app, "mkcmd-agent", __version__), sys.argv[1:]))


if __name__ == "__main__":
    main()
