"""Finding the command in argv."""

from __future__ import annotations

from .app import CallContext
from .arguments import Origin
from .argv_arguments import ArgvArguments
from .argv_parser import ArgvParser
from .errors import UsageError
from .flags import GLOBAL_FLAGS, looks_like_flag
from .redaction import quote
from .routes import MAX_ROUTE_WORDS, route_name


class CommandLine:
    def __init__(self, argv: list[str]) -> None:
        self.argv = argv
        # A flag is never another's value, so a glance finds these even in a call that is wrong.
        head = argv[: argv.index("--")] if "--" in argv else argv
        self.long_flags = {token.partition("=")[0] for token in head if token[:2] == "--"}
        self.wants_help = "--help" in head or "-h" in head
        self.wants_json = "--json" in self.long_flags or "--json-fields" in self.long_flags
        self.lacks_command = False

    def wants_version(self) -> bool:
        tokens = [token for token in self.argv if token != "--json"]
        if not tokens or tokens[0] not in ("-v", "--version"):
            return False
        if len(tokens) > 1:
            raise UsageError(
                f"Unexpected argument: {quote(tokens[1])}.", f"Give {tokens[0]} alone."
            )
        return True

    def leading_words(self) -> dict[int, str]:
        """The words that may name the command, by index. Global flags can stand among them."""
        words: dict[int, str] = {}
        awaits_value = False
        for index, token in enumerate(self.argv):
            if len(words) > MAX_ROUTE_WORDS:
                break
            if (
                token == "--"
                or (looks_like_flag(token) and not awaits_value)
                or token in GLOBAL_FLAGS
            ):
                if token != "-h" and token.partition("=")[0] not in GLOBAL_FLAGS:
                    break
            elif not awaits_value:
                words[index] = token
            awaits_value = token in GLOBAL_FLAGS and bool(GLOBAL_FLAGS[token].value)
        return words

    def parse(self, ctx: CallContext) -> ArgvArguments:
        """Find the command, name it in `ctx`, and sort its tokens."""
        app, by_index = ctx.app, self.leading_words()
        words = list(by_index.values())
        match = app.router.match(words)
        route, segments = match.route, match.segments
        tokens: list[str | None] = list(self.argv)
        for index in list(by_index)[: match.taken]:
            tokens[index] = None
        if route is None and words[match.taken :]:
            raise app.router.unknown_command(match.name, words[match.taken])
        if route is None and not self.wants_help:
            self.check_bare_group(ctx, match.name, words, [t for t in tokens if t is not None])
            self.lacks_command = True
        if route is None or self.wants_help:
            route, segments, tokens = "help", {}, [*match.name.split(), *self.fields_flag()]
        ctx.command_name = route_name(route)
        given = ArgvArguments(app.argv_command(route), app.name)
        ArgvParser(given, tokens).parse()
        if "--help" in given.built_in and not self.wants_help:  # it was inside a bundle
            self.wants_help = True
            return self.parse(ctx)
        for name, value in segments.items():
            given.give(given.command.parameters[name], value, Origin("argv", f"<{name}>"))
            if not value:  # most likely an unset shell variable
                given.problems.add(f"<{name}> is empty.")
        if given.unexpected and app.router.has_children(match.name):
            given.problems.add_hint(app.router.suggestion(match.name, given.unexpected[-1]))
        return given

    def fields_flag(self) -> list[str]:
        """--json-fields and its value: the one flag that still means something beside --help."""
        if "--json-fields" in self.long_flags:
            for index, token in enumerate(self.argv):
                if token.partition("=")[0] == "--json-fields":
                    return [token] if "=" in token else self.argv[index : index + 2]
        return []

    def check_bare_group(
        self, ctx: CallContext, group: str, words: list[str], tokens: list[str]
    ) -> None:
        """A call that stops short of a command gets help, unless more than that is wrong."""
        router = ctx.app.router
        if words and words[-1] != group.rpartition(" ")[2]:  # a segment's value, or else a typo
            message = f"{quote(words[-1])} is not a command in `{group}`, and none follows it."
            raise UsageError(message, router.suggestion(group, words[-1]))
        hint = router.help_hint(group)
        if stray := [token for token in tokens if token != "--json"]:
            message = f"Expected a command before {quote(stray[0])}."
            raise UsageError(message, f"A command's flags go after its name. {hint}")
        if self.wants_json:
            raise UsageError("Missing command.", hint)
