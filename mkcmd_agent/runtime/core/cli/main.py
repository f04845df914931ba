"""The entry point."""

from __future__ import annotations

import os
import sys

from ..base.collector import skip_collecting_at_exit, skip_collecting_start_up
from ..base.stdio import claim_stdout
from ..base.text import join_nonempty
from ..declare.loading import PackageCommands
from ..describe.catalog import MANIFEST_FILE
from ..describe.version import find_version
from ..run.app import App
from .built_in import built_in_commands
from .call import CliCall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def run_cli(
    *,
    name: str,
    about: str,
    commands: str,
    version: str = "",
    distribution: str = "",
    single: bool = False,
) -> int:
    """Run the program on `sys.argv`, and return its exit code.

    This takes over the process's stdout and signal handlers, so call it once, from `main`.

    Args:
        name: The program's name, as users type it.
        about: One line that says what the program does.
        commands: The package whose `COMMANDS` lists the routes, such as "my_cli.commands".
        version: The program's version. By default, the version of `distribution`.
        distribution: The name under which the program is installed. By default, `name`.
        single: The program has one command, which callers do not name, as in `black FILE`.
    """

    def program_version() -> str:
        known_version = version or app.catalog.manifest().get("programVersion")
        return known_version or find_version(distribution or name, import_root())

    package_commands = PackageCommands(commands, is_single=single)
    built_in = built_in_commands(join_nonempty(".", __spec__.parent, "surfaces"), package_commands)
    app = App(
        name,
        about,
        program_version,
        package_commands,
        built_in,
        read_manifest_file,
        is_single=single,
    )
    if app_inspectors:
        app_inspectors.pop()(app)
        return 0
    return run_app(app, sys.argv[1:])


def run_app(app: App, argv: list[str]) -> int:
    """Run one call of the program in this process, and return its exit code."""
    stdout = claim_stdout()
    skip_collecting_start_up()
    status = CliCall(app, argv, stdout).run()
    skip_collecting_at_exit()
    return status


app_inspectors: list[Callable[[App], object]] = []


def inspect_next_app(inspector: Callable[[App], object]) -> None:
    """Make the next `run_cli` pass its App to `inspector` instead of running it, for `check`."""
    app_inspectors.append(inspector)


def import_root() -> str:
    """Return the folder that holds the program's top-level package."""
    folder = os.path.abspath(__file__)
    for _ in __name__.split("."):
        folder = os.path.dirname(folder)
    return folder


def read_manifest_file() -> bytes | None:
    """Return the manifest of a built program, or None. The loader can read it inside a zip."""
    try:
        file = os.path.join(os.path.dirname(__file__), MANIFEST_FILE)
        data: bytes = __spec__.loader.get_data(file)  # type: ignore[union-attr]
    except OSError:
        return None
    return data
