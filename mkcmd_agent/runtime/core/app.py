"""One program: its name, its settings, and the parts that find and list its commands."""

from __future__ import annotations

import os

from .catalog import Catalog, Listing
from .commands import Command
from .context import Context
from .errors import UsageError
from .event_loop import EventLoop
from .layout import Layout
from .loading import BuiltInCommands, Commands
from .router import Router
from .text import FALSE_WORDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TextIO

    from .base import Values


def env_prefix(program: str) -> str:
    prefix = "".join(c if c.isalnum() else "_" for c in program.upper())
    return f"CLI_{prefix}" if prefix[:1].isdigit() else prefix


def no_manifest() -> None:
    return None


class App:
    def __init__(
        self,
        name: str,
        about: str,
        find_version: Callable[[], str],
        commands: Commands,
        built_in: BuiltInCommands,
        read_manifest: Callable[[], bytes | None] = no_manifest,
    ) -> None:
        self.name, self.about, self.find_version = name, about, find_version
        self.env_prefix = env_prefix(name)
        self.commands, self.built_in = commands, built_in
        self.router = Router(name, commands, built_in)
        self.catalog = Catalog(
            name, commands, no_manifest if self.setting("LIVE") else read_manifest
        )
        self.built_in_catalog = Catalog(name, built_in, no_manifest)

    @property
    def version(self) -> str:
        return self.find_version()

    def setting(self, name: str) -> bool:
        """Whether MY_CLI_<name> is on. An unclear value counts as on, the safe side."""
        return os.environ.get(f"{self.env_prefix}_{name}", "").lower() not in ("", *FALSE_WORDS)

    def layout_for(self, descriptor: int) -> Layout:
        if not os.isatty(descriptor):
            return Layout()
        terminal = self.built_in.surface("terminal")
        return terminal.TerminalLayout(descriptor) if terminal else Layout(at_terminal=True)

    def argv_command(self, route: str) -> Command:
        source = self.built_in if self.built_in.offers(route) else self.commands
        loaded = source.load(route)
        if loaded.options.get("cli") is False:
            raise UsageError(
                f"`{loaded.name}` is only an MCP tool.", f"Run `{self.name} mcp serve`."
            )
        return loaded

    def argv_listing(self, topic: str = "") -> Listing:
        """The commands and groups that argv can reach, at or under a topic."""
        if self.built_in.starting_with(topic.partition(" ")[0]):
            return self.built_in_catalog.listing(topic)
        return self.catalog.listing(topic).for_argv()


class CallContext(Context):
    """The `ctx` of a real call. Built-in commands ask for this type, to reach the program."""

    def __init__(self, app: App, answer: TextIO, *, read_only: bool) -> None:
        super().__init__()
        self.app, self.read_only = app, read_only
        self.answer = answer  # the real stdout
        self.command_name: str | None = None  # for the envelope
        self.event_loop, self.layout = EventLoop(), Layout()
        self.has_begun_to_write = False
        self.items_sent = 0  # of a stream
        self.passed_on: Values = {}  # the program's flags that `mcp serve` was given, as text

    def needs_ascii(self) -> bool:
        """JSON is UTF-8, so a stream in another encoding gets escapes, which read alike in all."""
        return str(self.answer.encoding).lower().replace("-", "") != "utf8"
