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
            raise self.unknown_command(match.name, words[match.taken])
        return match

    def has_children(self, name: str) -> bool:
        return any(name in parents(route_name(route)) for route in self.own.routes())

    def help_hint(self, group: str) -> str:
        return f"Run `{joined(' ', self.program, group)} --help` for the commands."

    def suggestion(self, group: str, word: str) -> str:
        """A hint for a word that is no command of the group."""
        depth, children = len(group.split()), []
        for route in (*self.own.routes(), *self.built_in.routes()):
            name = route_name(route)
            if not group or is_under(name, group):
                children += name.split()[depth : depth + 1]
        meant = nearest(word, children)
        return joined(" ", meant and f"Did you mean {meant}?", self.help_hint(group))

    def unknown_command(self, group: str, word: str) -> UsageError:
        place = f" in `{group}`" if group else ""
        return UsageError(f"Unknown command{place}: {quote(word)}.", self.suggestion(group, word))
