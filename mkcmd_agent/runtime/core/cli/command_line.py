"""Finding the command in argv."""

from __future__ import annotations

from ..base.errors import UsageError
from ..base.redaction import quote
from ..declare.commands import Command
from ..declare.flag_syntax import GLOBAL_FLAGS, looks_like_flag, split_short_flags
from ..declare.routes import BUILT_IN_WORDS, MAX_ROUTE_WORDS, route_name
from ..describe.records import argument_records
from ..parse.arguments import ValueOrigin
from ..parse.argv_arguments import ArgvArguments
from ..parse.argv_parser import ArgvParser
from ..parse.route_tree import RouteMatch
from ..run.app import App, CallContext


class CommandLine:
    """The tokens of one call, before it is known which command they belong to."""

    def __init__(self, argv: list[str], app: App) -> None:
        self.argv, self.app = argv, app
        self.lacks_command = False
        self.find_global_flags(argv)

    def find_global_flags(self, tokens: list[str]) -> None:
        # A flag is never another flag's value, so we can find these even in an invalid call.
        before_double_dash = tokens[: tokens.index("--")] if "--" in tokens else tokens
        self.long_flags = {
            token.partition("=")[0] for token in before_double_dash if token[:2] == "--"
        }
        self.wants_help = "--help" in before_double_dash or "-h" in before_double_dash
        self.wants_lines = "--json-lines" in self.long_flags and "--json" not in self.long_flags

    def wants_json(self) -> bool:
        return self.wants_lines or not self.long_flags.isdisjoint(["--json", "--json-fields"])

    def wants_version(self) -> bool:
        """Whether the call is just `--version`. With more words, `-v` may be a setup's flag."""
        tokens = [token for token in self.argv if token not in ("--json", "--json-lines")]
        if self.app.program.is_single:  # there, `-v` and `--version 2` are the command's
            return tokens == ["--version"]
        if tokens[:1] == ["--version"] and tokens[1:]:
            raise UsageError(f"Unexpected argument: {quote(tokens[1])}.", "Give --version alone.")
        return tokens in (["-v"], ["-V"], ["--version"])

    def leading_words(self) -> dict[int, str]:
        """Return the words that may name the command, by index, skipping the flags among them."""
        words: dict[int, str] = {}
        index = 0
        while index < len(self.argv) and len(words) <= MAX_ROUTE_WORDS:
            token = self.argv[index]
            if token == "--":
                break
            if not looks_like_flag(token):
                words[index] = token
            elif self.app.router.match(list(words.values())).is_final:
                break
            elif (width := self.width_of(token)) is None:
                break
            else:
                index += width
            index += 1
        return words

    def width_of(self, token: str) -> int | None:
        """Return how many of the next tokens are the values of a global or shared flag.

        Return None for any other flag, which must belong to a command.
        """
        flag, equals, _ = token.partition("=")
        width = int(bool(GLOBAL_FLAGS[flag].value) and not equals) if flag in GLOBAL_FLAGS else None
        if width is not None and flag not in ("--columns", "--csv"):  # a setup may have those
            return width
        if self.argv == ["-h"]:
            return 0  # help must work even if the program's setup is broken
        shared = self.app.commands.shared_flags(self.argv[: 4 * MAX_ROUTE_WORDS])
        if flag in shared:
            return max(shared[flag].width - len(equals), 0)
        widths = {text: spelling.width for text, spelling in shared.items()}
        if bundle := split_short_flags(token, widths.get):
            last, attached = bundle[-1]
            return max(widths[last] - (attached is not None), 0)
        return 0 if flag == "-h" else width

    def add_command_word(self) -> None:
        """Rewrite the call of a single-command program as a call of an ordinary one."""
        flag, equals, value = self.argv[0].partition("=") if self.argv else ("", "", "")
        word = flag.removeprefix("--")
        if word != flag and word in BUILT_IN_WORDS and self.app.built_in.starting_with(word):
            self.argv = [word, *([value] if equals else []), *self.argv[1:]]
        else:
            self.argv = [self.app.commands.routes()[0], *self.argv]

    def parse(self, ctx: CallContext) -> ArgvArguments:
        """Find the command, record its name in `ctx`, and parse the other tokens for it."""
        app = ctx.app
        if app.program.is_single:
            self.add_command_word()
        words_by_index = self.leading_words()
        words = list(words_by_index.values())
        match = app.router.match(words)
        tokens: list[str | None] = list(self.argv)
        for index in list(words_by_index)[: match.taken]:
            tokens[index] = None
        if match.route is None and words[match.taken :]:
            previous = words[match.taken - 1] if match.taken else None
            raise app.router.unknown_command(match.name, words[match.taken :], previous)
        if match.route is None and not self.wants_help:
            self.check_bare_group(ctx, match.name, words, [t for t in tokens if t is not None])
            self.lacks_command = True
        if match.route and match.route.startswith("mcp ") and app.built_in.offers(match.route):
            flags = None if self.wants_help else self.argv
            app.built_in.surface("mcp serve").add_group_flags(app, match.route, flags)
        if match.route and not (self.wants_help and self.is_surely_help(match.route)):
            arguments = self.parse_for(match, tokens, ctx)
            if "--help" not in arguments.built_in and not self.wants_help:
                return arguments
        help_match = RouteMatch("help", "help", 1, {})
        return self.parse_for(help_match, [*match.name.split(), *self.fields_flag()], ctx)

    def is_surely_help(self, route: str) -> bool:
        """Whether `-h` and `--help` are ours for this command. A built program imports nothing."""
        if self.app.built_in.offers(route):
            return "-h" not in self.app.built_in.load(route).flags
        if record := self.app.catalog.manifest().get("commands", {}).get(route):
            entries = argument_records(record)
            return not any("rest" in each or each.get("short") == "-h" for each in entries)
        command = self.app.commands.try_loading(route)
        return not (isinstance(command, Command) and command.takes_help_flags())

    def parse_for(
        self, match: RouteMatch, tokens: list[str | None], ctx: CallContext
    ) -> ArgvArguments:
        """Parse the tokens for one command, and settle which global flags were meant for us."""
        app = self.app
        ctx.command_name = route_name(str(match.route))
        arguments = ArgvArguments(app.argv_command(str(match.route)), app.program)
        command = arguments.command
        ArgvParser(arguments, tokens).parse()
        if command.takes_help_flags():
            self.find_global_flags(self.argv[: len(self.argv) - arguments.rest_length])
            if "-h" in command.flags:  # alone, it is incomplete, and so it can only be ours
                is_alone = [token for token in tokens if token is not None] == ["-h"]
                is_ours = is_alone and command.flags["-h"].width > 0
                self.wants_help = is_ours or "--help" in self.long_flags
        self.wants_lines &= "--json-lines" not in command.flags  # unless the command has one
        ctx.json = self.wants_json()
        if "--json" in arguments.built_in and "--json-lines" in arguments.built_in:
            arguments.problems.add(
                "--json-lines cannot be used with --json.", "Give one of the two."
            )
        for name, value in match.segments.items():
            arguments.set_value(command.parameters[name], value, ValueOrigin("argv", f"<{name}>"))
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
            if token == "--" or (looks_like_flag(token) and self.width_of(token) is None):
                message = f"Expected a command before {quote(token)}."
                raise UsageError(message, f"A command's flags go after its name. {hint}")
        if tokens:
            raise UsageError("Missing command.", hint)
