"""One program: its name, its settings, and the parts that find and list its commands."""

from __future__ import annotations

import os

from ..base.errors import UsageError
from ..base.text import FALSE_WORDS
from ..context.cancellation import Cancellation
from ..context.context import Context
from ..context.event_loop import EventLoop
from ..declare.commands import Command
from ..declare.loading import BuiltInCommands, CommandSource
from ..declare.routes import Program
from ..describe.catalog import Catalog, Listing
from ..parse.router import Router
from .layout import Layout
from .printed import PrintedText
from .running_command import RunningCommand

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TextIO

    from ..base.shims import Values


def env_prefix(program: str) -> str:
    """Return the prefix of a program's environment variables: `MY_CLI` for `my-cli`."""
    prefix = "".join(c if c.isalnum() else "_" for c in program.upper())
    return f"CLI_{prefix}" if prefix[:1].isdigit() else prefix


def no_manifest() -> None:
    return None


class App:
    """One program: its name, its commands, and the router and catalog that find and list them."""

    def __init__(
        self,
        name: str,
        about: str,
        find_version: Callable[[], str],
        commands: CommandSource,
        built_in: BuiltInCommands,
        read_manifest: Callable[[], bytes | None] = no_manifest,
        *,
        is_single: bool = False,
    ) -> None:
        self.name, self.about, self.find_version = name, about, find_version
        self.env_prefix = env_prefix(name)
        self.commands, self.built_in = commands, built_in
        self.program = Program(name, is_single=is_single)
        self.router = Router(self.program, commands, built_in)
        self.catalog = Catalog(
            self.program, commands, no_manifest if self.setting("LIVE") else read_manifest
        )
        self.built_in_catalog = Catalog(self.program, built_in, no_manifest)

    @property
    def version(self) -> str:
        return self.find_version()

    def setting(self, name: str) -> bool:
        """Whether the variable MY_CLI_<name> is on.

        An unclear value counts as on, which is safer.
        """
        return os.environ.get(f"{self.env_prefix}_{name}", "").lower() not in ("", *FALSE_WORDS)

    def layout_for(self, descriptor: int) -> Layout:
        """Return the layout for a file descriptor: one for a terminal, or else plain text."""
        if not os.isatty(descriptor):
            return Layout()
        terminal = self.built_in.surface("terminal")
        return terminal.TerminalLayout(descriptor) if terminal else Layout(at_terminal=True)

    def argv_command(self, route: str) -> Command:
        """Load a command, and raise UsageError if it is only an MCP tool."""
        source = self.built_in if self.built_in.offers(route) else self.commands
        loaded = source.load(route)
        if loaded.options.get("cli") is False:
            hint = f"Run `{self.program.call_of('mcp serve')}`."
            raise UsageError(f"`{loaded.name}` is only an MCP tool.", hint)
        return loaded

    def argv_listing(self, topic: str = "") -> Listing:
        """List the commands of a group, or of the program, that the command line can run."""
        if self.built_in.starting_with(topic.partition(" ")[0]):
            return self.built_in_catalog.listing(topic)
        return self.catalog.listing(topic).for_argv()


class CallContext(Context):
    """The `ctx` of a real call. Built-in commands ask for this type, to reach the program."""

    def __init__(
        self,
        app: App,
        real_stdout: TextIO,
        *,
        read_only: bool,
        cancellation: Cancellation | None = None,
    ) -> None:
        super().__init__(cancellation)
        self.running: RunningCommand | None = None  # set once the arguments are converted
        self.app, self.read_only = app, read_only
        self.real_stdout = real_stdout
        self.command_name: str | None = None  # for the envelope
        self.event_loop, self.layout = EventLoop(), Layout()
        self.has_begun_to_write = False  # a command that is not read-only has started
        self.has_exited = False  # it has ended with `sys.exit(0)`, and so has no result
        self.printed: PrintedText | None = None
        self.lifespan: Any = None  # an MCP worker's, which keeps the results of `once` setups
        self.items_sent = 0  # of a stream
        self.forwarded: Values = {}  # the program's flags that `mcp serve` was given, as text

    @property
    def cancellation(self) -> Cancellation:
        return self._cancellation

    @cancellation.setter
    def cancellation(self, cancellation: Cancellation) -> None:
        self._cancellation = cancellation

    def capture_prints(self) -> PrintedText:
        return PrintedText(None)

    def needs_ascii(self) -> bool:
        """Whether JSON must escape non-ASCII characters, because stdout is not UTF-8."""
        return str(self.real_stdout.encoding).lower().replace("-", "") != "utf8"
