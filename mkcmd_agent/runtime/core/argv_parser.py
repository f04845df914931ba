"""Sorting tokens into parameters. This knows which flags take a value, and nothing of types."""

from __future__ import annotations

from .arguments import Origin
from .argv_arguments import ArgvArguments
from .parameters import GLOBAL_FLAGS, Parameter, is_flag
from .redaction import quote


class ArgvParser:
    def __init__(self, given: ArgvArguments, tokens: list[str]) -> None:
        self.given, self.command, self.problems = given, given.command, given.problems
        self.tokens = tokens[::-1]  # a stack, with the next one on top

    def parse(self) -> None:
        tokens = self.tokens
        words: list[str] = []
        while tokens:
            token = tokens.pop()
            if token == "--":
                words += reversed(tokens)
                break
            if token[:1] == "-" and is_flag(token):
                self.read_flag(token)
            else:
                words.append(token)
        self.place_positionals(words)

    def place_positionals(self, words: list[str]) -> None:
        for parameter in self.command.positionals:
            if words:
                value, words = (words, []) if parameter.repeats else (words[0], words[1:])
                self.given.give(parameter, value, Origin("argv", parameter.spelling))
        for word in words:
            self.problems.add(f"Unexpected argument: {quote(word)}.")
        self.given.unexpected = words

    def next_token(self) -> str:
        return self.tokens[-1] if self.tokens else ""

    def take_value(self) -> str | None:
        """The next token, unless it is a flag, `--` or not there."""
        if self.tokens and self.next_token() != "--" and not is_flag(self.next_token()):
            return self.tokens.pop()
        return None

    def read_flag(self, token: str) -> None:
        flag, equals, after_equals = token.partition("=")
        attached = after_equals if equals else None
        if spelling := self.command.flags.get(flag):
            self.read_own_flag(flag, attached, spelling.parameter, spelling.stands_for)
        elif self.command.is_built_in_flag(flag):
            self.read_built_in_flag(flag, attached)
        else:
            self.report_unknown(flag)
            if attached is None:
                self.take_value()  # most likely its value, which is no further problem

    def read_own_flag(
        self, flag: str, attached: str | None, parameter: Parameter, stands_for: bool | None
    ) -> None:
        origin = Origin("argv", flag)
        self.given.origins.setdefault(parameter.name, origin)
        if stands_for is not None:
            if self.stands_alone(flag, attached, f", or --no-{parameter.word} to turn it off"):
                self.given.give(parameter, stands_for, origin)
            return
        long_form = parameter.spelling if flag == parameter.short else flag
        value = self.value_of(flag, attached, long_form)
        if value is not None and parameter.repeats:
            self.given.values.setdefault(parameter.name, []).append(value)
        elif value is not None:
            self.given.give(parameter, value, origin)

    def read_built_in_flag(self, flag: str, attached: str | None) -> None:
        built_in = self.given.built_in
        if flag not in GLOBAL_FLAGS or not GLOBAL_FLAGS[flag].value:
            if self.stands_alone(flag, attached):
                built_in[flag] = ""
        elif (value := self.value_of(flag, attached, flag)) is not None:
            if flag in built_in:
                self.problems.add(f"{flag} was given more than once.", "Give it once.")
            built_in[flag] = value

    def stands_alone(self, flag: str, attached: str | None, other_way: str = "") -> bool:
        """Whether a switch has no value, as it must not."""
        if attached is None and self.next_token().lower() not in ("true", "false"):
            return True
        if attached is None:
            self.tokens.pop()
        self.problems.add(f"{flag} takes no value.", f"Write {flag} alone{other_way}.")
        return False

    def value_of(self, flag: str, attached: str | None, long_form: str) -> str | None:
        value = self.take_value() if attached is None else attached
        if value is None:
            following = self.next_token()
            hint = following and f"If {following} is the value, write {long_form}={following}."
            self.problems.add(f"{flag} needs a value.", hint)
        return value

    def report_unknown(self, flag: str) -> None:
        own = self.command.flags
        known = [text for text, spelling in own.items() if spelling.stands_for is not False]
        known += filter(self.command.is_built_in_flag, ["--yes", *GLOBAL_FLAGS])
        meant = self.problems.add_unknown("flag", flag, known)
        if meant in own:
            self.given.origins.setdefault(own[meant].parameter.name, Origin("argv", meant))
