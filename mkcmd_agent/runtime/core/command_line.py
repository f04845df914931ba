"""Finding the command in argv."""

from __future__ import annotations

from .app import App, CallContext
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
        self.wants_lines = "--json-lines" in self.long_flags and "--json" not in self.long_flags
        self.lacks_command = False

    def wants_json(self) -> bool:
        return self.wants_lines or not self.long_flags.isdisjoint(["--json", "--json-fields"])

    def wants_version(self) -> bool:
        """With more words, `-v` may be a flag of a setup."""
        tokens = [token for token in self.argv if token not in ("--json", "--json-lines")]
        if tokens[:1] == ["--version"] and tokens[1:]:
            raise UsageError(f"Unexpected argument: {quote(tokens[1])}.", "Give --version alone.")
        return tokens in (["-v"], ["-V"], ["--version"])

    def leading_words(self, app: App) -> dict[int, str]:
        """The words that may name the command, by index. Shared flags can stand among them."""
        words: dict[int, str] = {}
        index = 0
        while index < len(self.argv) and len(words) <= MAX_ROUTE_WORDS:
            token = self.argv[index]
            if token == "--":
                break
            if not looks_like_flag(token):
                words[index] = token
            elif app.router.match(list(words.values())).is_final:
                break
            elif (width := self.width_of(token, app)) is None:
                break
            else:
                index += width
            index += 1
        return words

    def width_of(self, token: str, app: App) -> int | None:
        """How many words belong to a flag; None if it is neither global nor a setup's."""
        flag, equals, _ = token.partition("=")
        if flag in GLOBAL_FLAGS or flag == "-h":
            return int(flag != "-h" and bool(GLOBAL_FLAGS[flag].value) and not equals)
        shared = app.commands.shared_flags(self.argv[: 4 * MAX_ROUTE_WORDS])
        if flag in shared:
            return max(shared[flag].width - len(equals), 0)
        for index, letter in enumerate(token[1:], 2):  # a bundle
            spelling = shared.get(f"-{letter}")
            if spelling is None:
                return None
            if spelling.width:
                return spelling.width - bool(token[index:])
        return 0

    def parse(self, ctx: CallContext) -> ArgvArguments:
        """Find the command, name it in `ctx`, and sort its tokens."""
        app = ctx.app
        by_index = self.leading_words(app)
        words = list(by_index.values())
        match = app.router.match(words)
        route, segments = match.route, match.segments
        tokens: list[str | None] = list(self.argv)
        for index in list(by_index)[: match.taken]:
            tokens[index] = None
        if route is None and words[match.taken :]:
            raise app.router.unknown_command(match.name, words[match.taken :], words[: match.taken])
        if route is None and not self.wants_help:
            self.check_bare_group(ctx, match.name, words, [t for t in tokens if t is not None])
            self.lacks_command = True
        if route is None or self.wants_help:
            route, segments, tokens = "help", {}, [*match.name.split(), *self.fields_flag()]
        ctx.command_name = route_name(route)
        given = ArgvArguments(app.argv_command(route), app.name)
        self.wants_lines &= "--json-lines" not in given.command.flags  # its own flag wins
        ArgvParser(given, tokens).parse()
        if "--help" in given.built_in and not self.wants_help:  # it was inside a bundle
            self.wants_help = True
            return self.parse(ctx)
        if "--json" in given.built_in and "--json-lines" in given.built_in:
            given.problems.add("--json-lines does not go with --json.", "Give one of the two.")
        for name, value in segments.items():
            given.give(given.command.parameters[name], value, Origin("argv", f"<{name}>"))
            if not value:  # most likely an unset shell variable
                given.problems.add(f"<{name}> is empty.")
        if given.unexpected and app.router.has_children(match.name):
            given.problems.add_hint(app.router.suggestion(match.name, given.unexpected[-1:]))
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
            raise UsageError(message, router.suggestion(group, words[-1:]))
        hint = router.help_hint(group)
        for token in tokens:
            if token == "--" or (looks_like_flag(token) and self.width_of(token, ctx.app) is None):
                message = f"Expected a command before {quote(token)}."
                raise UsageError(message, f"A command's flags go after its name. {hint}")
        if tokens:
            raise UsageError("Missing command.", hint)
