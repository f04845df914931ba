"""Finding the command in argv."""

from __future__ import annotations

from ..base.errors import UsageError
from ..base.redaction import quote
from ..declare.flag_syntax import GLOBAL_FLAGS, looks_like_flag, split_short_flags
from ..declare.routes import MAX_ROUTE_WORDS, route_name
from ..parse.arguments import ValueOrigin
from ..parse.argv_arguments import ArgvArguments
from ..parse.argv_parser import ArgvParser
from ..run.app import App, CallContext


class CommandLine:
    """The tokens of one call, before it is known which command they belong to."""

    def __init__(self, argv: list[str]) -> None:
        self.argv = argv
        # A flag is never another flag's value, so we can find these even in an invalid call.
        before_double_dash = argv[: argv.index("--")] if "--" in argv else argv
        self.long_flags = {
            token.partition("=")[0] for token in before_double_dash if token[:2] == "--"
        }
        self.wants_help = "--help" in before_double_dash or "-h" in before_double_dash
        self.wants_lines = "--json-lines" in self.long_flags and "--json" not in self.long_flags
        self.lacks_command = False

    def wants_json(self) -> bool:
        return self.wants_lines or not self.long_flags.isdisjoint(["--json", "--json-fields"])

    def wants_version(self) -> bool:
        """Whether the call is just `--version`. With more words, `-v` may be a setup's flag."""
        tokens = [token for token in self.argv if token not in ("--json", "--json-lines")]
        if tokens[:1] == ["--version"] and tokens[1:]:
            raise UsageError(f"Unexpected argument: {quote(tokens[1])}.", "Give --version alone.")
        return tokens in (["-v"], ["-V"], ["--version"])

    def leading_words(self, app: App) -> dict[int, str]:
        """Return the words that may name the command, by index, skipping the flags among them."""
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
        """Return how many of the next tokens are the values of a global or shared flag.

        Return None for any other flag, which must belong to a command.
        """
        flag, equals, _ = token.partition("=")
        if flag in GLOBAL_FLAGS or flag == "-h":
            return int(flag != "-h" and bool(GLOBAL_FLAGS[flag].value) and not equals)
        shared = app.commands.shared_flags(self.argv[: 4 * MAX_ROUTE_WORDS])
        if flag in shared:
            return max(shared[flag].width - len(equals), 0)
        widths = {text: spelling.width for text, spelling in shared.items()}
        if bundle := split_short_flags(token, widths.get):
            last, attached = bundle[-1]
            return max(widths[last] - (attached is not None), 0)
        return None

    def parse(self, ctx: CallContext) -> ArgvArguments:
        """Find the command, record its name in `ctx`, and parse the other tokens for it."""
        app = ctx.app
        words_by_index = self.leading_words(app)
        words = list(words_by_index.values())
        match = app.router.match(words)
        route, segments = match.route, match.segments
        tokens: list[str | None] = list(self.argv)
        for index in list(words_by_index)[: match.taken]:
            tokens[index] = None
        if route is None and words[match.taken :]:
            previous = words[match.taken - 1] if match.taken else None
            raise app.router.unknown_command(match.name, words[match.taken :], previous)
        if route is None and not self.wants_help:
            self.check_bare_group(ctx, match.name, words, [t for t in tokens if t is not None])
            self.lacks_command = True
        if route is None or self.wants_help:
            route, segments = "help", {}
            tokens = [*match.name.split(), *self.fields_flag()]
        ctx.command_name = route_name(route)
        arguments = ArgvArguments(app.argv_command(route), app.name)
        self.wants_lines &= (
            "--json-lines" not in arguments.command.flags
        )  # unless the command has one
        ArgvParser(arguments, tokens).parse()
        if "--help" in arguments.built_in and not self.wants_help:  # as in `-vh`
            self.wants_help = True
            return self.parse(ctx)
        if "--json" in arguments.built_in and "--json-lines" in arguments.built_in:
            arguments.problems.add(
                "--json-lines cannot be used with --json.", "Give one of the two."
            )
        for name, value in segments.items():
            arguments.set_value(
                arguments.command.parameters[name], value, ValueOrigin("argv", f"<{name}>")
            )
            if not value:  # most likely an unset shell variable
                arguments.problems.add(f"<{name}> is empty.")
        if arguments.unexpected and app.router.has_children(match.name):
            arguments.problems.add_hint(
                app.router.suggestion(match.name, arguments.unexpected[-1:])
            )
        return arguments

    def fields_flag(self) -> list[str]:
        """Return --json-fields and its value, the only flag that still applies with --help."""
        if "--json-fields" in self.long_flags:
            for index, token in enumerate(self.argv):
                if token.partition("=")[0] == "--json-fields":
                    return [token] if "=" in token else self.argv[index : index + 2]
        return []

    def check_bare_group(
        self, ctx: CallContext, group: str, words: list[str], tokens: list[str]
    ) -> None:
        """Check a call that has no command. Raise UsageError unless it is just a group's name."""
        router = ctx.app.router
        if words and words[-1] != group.rpartition(" ")[2]:  # a segment's value, or else a typo
            message = (
                f"{quote(words[-1])} is not a command in `{group}`, and no command follows it."
            )
            raise UsageError(message, router.suggestion(group, words[-1:]))
        hint = router.help_hint(group)
        for token in tokens:
            if token == "--" or (looks_like_flag(token) and self.width_of(token, ctx.app) is None):
                message = f"Expected a command before {quote(token)}."
                raise UsageError(message, f"A command's flags go after its name. {hint}")
        if tokens:
            raise UsageError("Missing command.", hint)
