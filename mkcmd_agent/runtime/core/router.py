"""From a call's leading words to a route."""

from __future__ import annotations

from .errors import UsageError
from .loading import BuiltInCommands, Commands
from .redaction import quote
from .routes import Match, Place, is_under, match_words, parents, route_name, start_of
from .text import joined, nearest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

MAX_LISTED = 40  # with more commands, help lists their groups and points to the search


class Router:
    def __init__(self, program: str, own: Commands, built_in: BuiltInCommands) -> None:
        self.program, self.own, self.built_in = program, own, built_in
        self.starts: dict[str, Place] = {}  # by first word, so that a call meets few routes

    def match(self, words: list[str]) -> Match:
        first = words[0] if words else ""
        if first not in self.starts:
            routes = self.built_in.starting_with(first) or self.own.starting_with(first)
            self.starts[first] = start_of(routes)
        return match_words(self.starts[first], words)

    def topic(self, texts: Sequence[str]) -> Match:
        """The command or group that all of these words name."""
        words = " ".join(texts).split()
        match = self.match(words)
        if match.taken < len(words):
            raise self.unknown_command(match.name, words[match.taken :])
        return match

    def has_children(self, name: str) -> bool:
        return any(name in parents(route_name(route)) for route in self.own.routes())

    def help_hint(self, group: str) -> str:
        return f"Run `{joined(' ', self.program, group)} --help` for the commands."

    def suggestion(self, group: str, words: list[str]) -> str:
        """A hint for words of which the first is no command of the group."""
        name = joined(" ", group, words[0])
        if name == "version":
            return "Use --version."
        if self.own.has_module(name) and not self.own.starting_with(words[0]):
            remedy = f'add "{name}" to COMMANDS, or run `mkcmd-agent check --fix`'
            return f"Its module has no route: {remedy}."
        names = [route_name(route) for route in (*self.own.routes(), *self.built_in.routes())]
        search = self.built_in.surface("search")
        meant = search.meant_by([group, *words], names) if search else None
        if meant and not is_under(group, meant):
            meant = meant.removeprefix(f"{group} ")
        else:
            depth = len(group.split())
            below = [each.split()[depth:] for each in names if not group or is_under(each, group)]
            meant = nearest(words[0], [rest[0] for rest in below if rest])
        hint = self.help_hint(group)
        if search and not meant and len(names) > MAX_LISTED:
            hint = f"Run `{self.program} help --search WORDS` to find the command."
        return joined(" ", meant and f"Did you mean {meant}?", hint)

    def unknown_command(
        self, group: str, words: list[str], before: Sequence[str] = ()
    ) -> UsageError:
        place = f" in `{group}`" if group else ""
        message = f"Unknown command{place}: {quote(words[0])}."
        search = self.built_in.surface("search")
        if search and before and before[-1] not in group.split():  # a verb passed for a segment
            routes = {route_name(route): route for route in self.own.routes()}
            meant = search.meant_by([group, before[-1]], routes)
            if meant and not is_under(group, meant):
                return UsageError(message, f"Did you mean {routes[meant]}?")
        return UsageError(message, self.suggestion(group, words))
