"""The entry point."""

from __future__ import annotations

import os
import sys

from .app import App
from .built_in import built_in_commands
from .call import Call
from .catalog import MANIFEST_FILE
from .collector import skip_collecting_at_exit, skip_collecting_start_up
from .loading import PackageCommands
from .stdio import claim_stdout
from .text import joined
from .version import find_version

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def run_cli(
    *, name: str, about: str, commands: str, version: str = "", distribution: str = ""
) -> int:
    """Run the program on `sys.argv` and return its exit status. It takes over the process.

    Without a `version`, that of the `distribution` is looked up when it is needed.
    """

    def own_version() -> str:
        known = version or app.catalog.manifest().get("programVersion")
        return known or find_version(distribution or name, import_root())

    own = PackageCommands(commands)
    built_in = built_in_commands(joined(".", __spec__.parent, "surfaces"), own)
    app = App(name, about, own_version, own, built_in, read_manifest_file)
    if app_inspectors:
        app_inspectors.pop()(app)
        return 0
    return run_app(app, sys.argv[1:])


def run_app(app: App, argv: list[str]) -> int:
    answer = claim_stdout()
    skip_collecting_start_up()
    status = Call(app, argv, answer).run()
    skip_collecting_at_exit()
    return status


app_inspectors: list[Callable[[App], object]] = []


def inspect_next_app(inspector: Callable[[App], object]) -> None:
    """Have the next `run_cli` hand its program to `inspector`, and run nothing."""
    app_inspectors.append(inspector)


def import_root() -> str:
    folder = os.path.abspath(__file__)
    for _ in __name__.split("."):
        folder = os.path.dirname(folder)
    return folder


def read_manifest_file() -> bytes | None:
    """A checkout has none. It is read through the loader, so that it works inside a zip."""
    try:
        file = os.path.join(os.path.dirname(__file__), MANIFEST_FILE)
        data: bytes = __spec__.loader.get_data(file)  # type: ignore[union-attr]
    except OSError:
        return None
    return data
