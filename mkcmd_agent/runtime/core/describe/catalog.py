"""The records of many commands: from the manifest if the program was built, else from the code."""

from __future__ import annotations

from ..base.errors import CliError, InvalidCommand
from ..base.redaction import environment_values
from ..base.shims import TypedDict
from ..declare.commands import Command
from ..declare.loading import CommandSource
from ..declare.routes import Program, parent_groups
from .records import BrokenCommand, CommandRecord, CommandSummary, command_record, tool_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable
    from typing import NotRequired

MANIFEST_FILE = "_manifest.json"
MANIFEST_VERSION = 1


class Manifest(TypedDict):
    """What `mkcmd-agent build` stores, so that listings import no command."""

    version: int
    programVersion: NotRequired[str]
    commands: dict[str, CommandRecord]  # by route
    groups: dict[str, str]


def parse_manifest(data: bytes | None) -> Manifest:
    """Parse the manifest, or return an empty one for None. Raise CliError if it is unusable."""
    if data is None:
        return {"version": MANIFEST_VERSION, "commands": {}, "groups": {}}
    import json

    try:
        manifest: Manifest = json.loads(data)
        if (version := manifest["version"]) == MANIFEST_VERSION:
            return manifest
    except (ValueError, TypeError, KeyError):
        message = f"{MANIFEST_FILE} is damaged."
    else:
        message = (
            f"{MANIFEST_FILE} has version {version}, but this program reads version"
            f" {MANIFEST_VERSION}."
        )
    raise CliError(message, code="invalid_manifest", hint="Build and install it again.")


class ToolCollision(CliError):
    def __init__(self, first: str, second: str, tool: str) -> None:
        self.second = second
        message = f"`{first}` and `{second}` have the same MCP tool name, `{tool}`."
        hint = "Rename one, or give it another name with @command(tool=...)."
        super().__init__(message, code="invalid_command", hint=hint)


def tool_collisions(claims: Iterable[tuple[str, str | None]]) -> list[ToolCollision]:
    """Find the commands whose MCP tool name is already taken, from pairs of command and tool."""
    owners: dict[str, str] = {}
    collisions = []
    for name, tool in claims:
        if tool in owners:
            collisions.append(ToolCollision(owners[tool], name, tool))
        elif tool:
            owners[tool] = name
    return collisions


class Listing:
    """Some commands in the registry's order, and the summaries of their groups."""

    def __init__(
        self, entries: list[CommandRecord | BrokenCommand], summarise: Callable[[str], str]
    ) -> None:
        self.entries = entries
        self.records = [entry for entry in entries if not isinstance(entry, BrokenCommand)]
        self.broken = [entry for entry in entries if isinstance(entry, BrokenCommand)]
        self.headings: list[CommandSummary] = [
            entry.heading() if isinstance(entry, BrokenCommand) else entry for entry in entries
        ]
        self.groups: dict[str, str] = {}
        for heading in self.headings:
            for group in parent_groups(heading["name"]):
                if group not in self.groups:
                    self.groups[group] = summarise(group)

    def for_argv(self) -> Listing:
        """Return the listing without the commands that are only MCP tools."""
        return self.without(lambda record: record.get("cli") is False)

    def shown(self) -> Listing:
        """Return the listing without the hidden commands."""
        return self.without(lambda record: "hidden" in record)

    def without(self, is_unwanted: Callable[[CommandRecord], bool]) -> Listing:
        entries = [
            entry
            for entry in self.entries
            if isinstance(entry, BrokenCommand) or not is_unwanted(entry)
        ]
        if len(entries) == len(self.entries):
            return self
        return Listing(entries, lambda group: self.groups[group])


class Catalog:
    def __init__(
        self, program: Program, commands: CommandSource, read_manifest: Callable[[], bytes | None]
    ) -> None:
        self.program, self.commands, self.read_manifest = program, commands, read_manifest
        self.parsed: Manifest | None = None

    def manifest(self) -> Manifest:
        self.parsed = self.parsed or parse_manifest(self.read_manifest())
        return self.parsed

    def entry(self, route: str, private: Collection[str] = ()) -> CommandRecord | BrokenCommand:
        """Build a command's record from its code, ignoring the manifest."""
        try:
            return command_record(self.commands.load(route), self.program, private)
        except InvalidCommand as error:
            return BrokenCommand(route, error)

    def group_summary(self, group: str) -> str:
        summaries = self.manifest().get("groups", {})
        return summaries[group] if group in summaries else self.commands.group_summary(group)

    def listing(self, *topics: str, extra: Iterable[Command] = ()) -> Listing:
        """List the commands in these groups, or all of them, followed by the `extra` commands."""
        stored = self.manifest().get("commands", {})
        routes = self.commands.routes_in(topics) if any(topics) else self.commands.routes()
        for route in routes:  # import before reading the environment: it may load a `.env` file
            if route not in stored:
                self.commands.try_loading(route)
        env_values = environment_values()
        entries = [stored.get(route) or self.entry(route, env_values) for route in routes]
        entries += [command_record(command, self.program) for command in extra]
        listing = Listing(entries, self.group_summary)
        if collisions := tool_collisions(
            (record["name"], tool_name(record)) for record in listing.records
        ):
            raise collisions[0]
        return listing
