"""Finding the command that the first words of argv name, and suggesting one if there is none."""

from __future__ import annotations

from ..base.errors import UsageError
from ..base.redaction import quote
from ..base.text import closest_match, join_nonempty
from ..declare.loading import BuiltInCommands, CommandSource
from ..declare.routes import Program, is_in_group, parent_groups, route_name
from .route_tree import RouteMatch, RouteNode, match_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

MAX_LISTED_COMMANDS = 40  # commands


class Router:
    def __init__(self, program: Program, own: CommandSource, built_in: BuiltInCommands) -> None:
        self.program, self.own, self.built_in = program, own, built_in
        self.trees: dict[str, RouteNode] = {}  # a tree for each first word, built when it is needed

    def has_many_commands(self) -> bool:
        """Whether help and the skill should point to the search instead of listing them all."""
        return len(self.own.routes()) > MAX_LISTED_COMMANDS

    def match(self, words: list[str]) -> RouteMatch:
        """Return the built-in or project command, or the group, that the first words name."""
        first = words[0] if words else ""
        if first not in self.trees:
            routes = self.built_in.starting_with(first) or self.own.starting_with(first)
            self.trees[first] = RouteNode.root(routes)
        return match_words(self.trees[first], words)

    def topic(self, texts: Sequence[str]) -> RouteMatch:
        """Return the command or group that these words name, or raise UsageError."""
        words = " ".join(texts).split()
        match = self.match(words)
        if match.taken < len(words):
            raise self.unknown_command(match.name, words[match.taken :])
        return match

    def has_children(self, name: str) -> bool:
        return any(name in parent_groups(route_name(route)) for route in self.own.routes())

    def help_hint(self, group: str) -> str:
        return f"Run `{self.program.call_of(group)} --help` for the commands."

    def suggestion(self, group: str, words: list[str], previous: str | None = None) -> str:
        """Return a hint for `words`, the first of which is not a command in `group`.

        `previous` is the word before them. If it filled a segment, it may be a mistyped verb.
        """
        search = self.built_in.surface("search")

        def similar_command(entered_words: list[str], names: Iterable[str]) -> str | None:
            """Find a command with similar words, but not the group that the caller is in."""
            similar: str | None = (
                search.intended_command([group, *entered_words], names) if search else None
            )
            return similar if similar and not is_in_group(group, similar) else None

        routes = {route_name(route): route for route in self.own.routes()}
        if previous is not None and previous not in group.split():
            if intended := similar_command([previous], routes):
                return f"Did you mean {routes[intended]}?"
        name = join_nonempty(" ", group, words[0])
        if name == "version":
            return "Use --version."
        if self.own.has_module(name) and not self.own.starting_with(words[0]):
            remedy = f'add "{name}" to COMMANDS, or run `mkcmd-agent check --fix`'
            return f"Its module exists, but is not registered: {remedy}."
        names = [*routes, *map(route_name, self.built_in.routes())]
        if intended := similar_command(words, names):
            intended = intended.removeprefix(f"{group} ")
        else:
            depth = len(group.split())
            names_in_group = [
                full_name.split()[depth:]
                for full_name in names
                if not group or is_in_group(full_name, group)
            ]
            intended = closest_match(words[0], [rest[0] for rest in names_in_group if rest])
        hint = self.help_hint(group)
        if search and not intended and len(names) > MAX_LISTED_COMMANDS:
            hint = f"Run `{self.program.name} help --search WORDS` to find the command."
        return join_nonempty(" ", intended and f"Did you mean {intended}?", hint)

    def unknown_command(
        self, group: str, words: list[str], previous: str | None = None
    ) -> UsageError:
        place = f" in `{group}`" if group else ""
        message = f"Unknown command{place}: {quote(words[0])}."
        return UsageError(message, self.suggestion(group, words, previous))
