"""The records of many commands: from the manifest if the program was built, else from the code."""

from __future__ import annotations

from .base import TypedDict
from .errors import CliError, InvalidCommand
from .loading import Commands
from .records import Broken, Heading, Record, record_of, tool_name
from .redaction import private_texts
from .routes import is_under, parents, route_name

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
    commands: dict[str, Record]  # by route
    groups: dict[str, str]


def parse_manifest(data: bytes | None) -> Manifest:
    if data is None:
        return {"version": MANIFEST_VERSION, "commands": {}, "groups": {}}
    import json

    try:
        manifest: Manifest = json.loads(data)
        version: object = manifest["version"]
    except (ValueError, TypeError, KeyError):
        version = "unreadable"
    if version != MANIFEST_VERSION:
        message = f"The version of {MANIFEST_FILE} is {version}; this one reads {MANIFEST_VERSION}."
        raise CliError(message, code="invalid_manifest", hint="Build and install it again.")
    return manifest


class ToolCollision(CliError):
    def __init__(self, first: str, second: str, tool: str) -> None:
        self.first, self.second = first, second
        message = f"`{first}` and `{second}` are both the MCP tool `{tool}`."
        hint = "Rename one, or give it another name with @command(tool=...)."
        super().__init__(message, code="invalid_command", hint=hint)


def tool_collisions(claims: Iterable[tuple[str, str | None]]) -> list[ToolCollision]:
    """From pairs of a command and its tool, if it has one."""
    owners: dict[str, str] = {}
    collisions = []
    for name, tool in claims:
        if tool in owners:
            collisions.append(ToolCollision(owners[tool], name, tool))
        elif tool:
            owners[tool] = name
    return collisions


def refuse_tool_collisions(records: Iterable[Record]) -> None:
    if collisions := tool_collisions((each["name"], tool_name(each)) for each in records):
        raise collisions[0]


class Listing:
    """Some commands in the registry's order, and the summaries of their groups."""

    def __init__(self, entries: list[Record | Broken], summarise: Callable[[str], str]) -> None:
        self.entries = entries
        self.records = [each for each in entries if not isinstance(each, Broken)]
        self.broken = [each for each in entries if isinstance(each, Broken)]
        self.headings: list[Heading] = [
            each.heading() if isinstance(each, Broken) else each for each in entries
        ]
        self.groups: dict[str, str] = {}
        for heading in self.headings:
            for group in parents(heading["name"]):
                if group not in self.groups:
                    self.groups[group] = summarise(group)

    def for_argv(self) -> Listing:
        entries = [e for e in self.entries if isinstance(e, Broken) or e.get("cli") is not False]
        if len(entries) == len(self.entries):
            return self
        return Listing(entries, lambda group: self.groups[group])


class Catalog:
    def __init__(
        self, program: str, commands: Commands, read_manifest: Callable[[], bytes | None]
    ) -> None:
        self.program, self.commands, self.read_manifest = program, commands, read_manifest
        self.parsed: Manifest | None = None

    def manifest(self) -> Manifest:
        self.parsed = self.parsed or parse_manifest(self.read_manifest())
        return self.parsed

    def entry(self, route: str, private: Collection[str] = ()) -> Record | Broken:
        """From the code."""
        try:
            return record_of(self.commands.load(route), self.program, private)
        except InvalidCommand as error:
            return Broken(route, error)

    def group_summary(self, group: str) -> str:
        summaries = self.manifest().get("groups", {})
        return summaries[group] if group in summaries else self.commands.group_summary(group)

    def listing(self, *topics: str) -> Listing:
        """The commands at or under these names; all of them, if none is given."""
        stored = self.manifest().get("commands", {})
        routes = self.commands.routes()
        if any(topics):
            routes = [r for r in routes if any(is_under(route_name(r), each) for each in topics)]
        for route in routes:  # first, as an import may load a `.env` file
            if route not in stored:
                self.commands.try_loading(route)
        private = private_texts()
        entries = [stored.get(route) or self.entry(route, private) for route in routes]
        listing = Listing(entries, self.group_summary)
        refuse_tool_collisions(listing.records)
        return listing
