"""Assigning the tokens of argv to parameters. Values stay text; `Arguments` converts them."""

from __future__ import annotations

from ..base.redaction import quote
from ..base.text import FALSE_WORDS, TRUE_WORDS
from ..declare.flag_syntax import (
    DASHES,
    GLOBAL_FLAGS,
    is_long_flag,
    looks_like_flag,
    split_short_flags,
)
from ..declare.parameters import ParameterFlag
from ..declare.routes import BUILT_IN_WORDS
from ..types.scalars import ChoiceShape
from .arguments import ValueOrigin
from .argv_arguments import ArgvArguments

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any


class ArgvParser:
    def __init__(self, arguments: ArgvArguments, tokens: Sequence[str | None]) -> None:
        """In `tokens`, each word of the command's name is replaced with None."""
        self.arguments, self.command, self.problems = (
            arguments,
            arguments.command,
            arguments.problems,
        )
        self.tokens = list(reversed(tokens))  # a stack, with the next one on top

    def parse(self) -> None:
        """Read all tokens into `self.arguments`, and record each problem instead of raising."""
        tokens = self.tokens
        words: list[str] = []
        has_rest = any(parameter.flag.rest for parameter in self.command.positionals)
        while tokens:
            token = tokens.pop()
            if token == "--":
                words += [word for word in reversed(tokens) if word is not None]
                break
            if token and token[0] in DASHES and looks_like_flag(token):
                self.read_flags(token)
            elif token and token[:2] == "--" and sum(map(self.is_declared, token.split())) > 1:
                self.problems.add(
                    f"{quote(token)} is several flags in one word.", "Drop the quotes."
                )
                self.hint_at_double_dash(token)
            elif token is not None:
                words.append(token)
                if has_rest and len(words) > self.words_before_rest():
                    self.arguments.rest_length = len(tokens)
                    words += [word for word in reversed(tokens) if word is not None]
                    break
        self.place_positionals(words)

    def words_before_rest(self) -> int:
        others = self.command.positionals[:-1]
        return sum(each.shape.width for each in others if each.name not in self.arguments.values)

    def place_positionals(self, words: list[str]) -> None:
        """Assign the words to the positional parameters in order, and report any extra words."""
        for parameter in self.command.positionals:
            if words and parameter.name not in self.arguments.values:  # not already set by a flag
                width = parameter.shape.width
                word_count = len(words) if parameter.repeats else width
                values: list[Any] = words[:word_count]
                if width > 1:
                    values = [
                        values[start : start + width] for start in range(0, word_count, width)
                    ]
                value, words = values if parameter.repeats else values[0], words[word_count:]
                self.arguments.set_value(parameter, value, ValueOrigin("argv", parameter.spelling))
        for word in words:
            self.problems.add(f"Unexpected argument: {quote(word)}.")
        self.arguments.unexpected = words

    def next_token(self) -> str | None:
        return self.tokens[-1] if self.tokens else None

    def take_value(self) -> str | None:
        """Consume and return the next token, unless it is `--` or may be meant as a flag."""
        token = self.next_token()
        if token is None or token == "--" or is_long_flag(token):
            return None
        if looks_like_flag(token):
            with_one_dash = "-" + token.lstrip(DASHES)
            if self.intended_long_flag(token) or split_short_flags(with_one_dash, self.width_of):
                return None
        return self.tokens.pop()

    def is_declared(self, flag: str) -> bool:
        return flag in self.command.flags or self.command.is_built_in_flag(flag)

    def intended_long_flag(self, token: str) -> str | None:
        """Return the long flag that was typed with the wrong dashes, such as `-dry-run`, if any."""
        word = token.lstrip(DASHES).partition("=")[0].strip()
        return f"--{word}" if len(word) > 1 and self.is_declared(f"--{word}") else None

    def width_of(self, flag: str) -> int | None:
        """Return how many values a short flag takes, or None if the command has no such flag."""
        spelling = self.command.flags.get(flag)
        return spelling.width if spelling else 0 if flag == "-h" else None

    def read_flags(self, token: str) -> None:
        """Read a token that is one flag or a bundle such as `-abc`, or report it as unknown."""
        flag, equals, attached = token.partition("=")
        if self.is_declared(flag):
            return self.read_flag(flag, attached if equals else None)
        if is_long_flag(token) and (spelling := self.other_spelling(flag)):
            return self.read_own_flag(spelling, attached if equals else None)
        intended_flag = self.intended_long_flag(token)
        if (
            token[0] == "-"
            and not intended_flag
            and (bundle := split_short_flags(token, self.width_of))
        ):
            self.tokens.append(None)  # only the last flag of a bundle may take the next token
            for letter, value in bundle[:-1]:
                self.read_flag(letter, value)
            self.tokens.pop()
            return self.read_flag(*bundle[-1])
        self.report_unknown(flag, attached if equals else self.next_token())
        if not equals and flag not in ("--force", "-y", "--yes"):
            self.take_value()  # probably its value, which needs no error of its own

    def other_spelling(self, flag: str) -> ParameterFlag | None:
        """Find the parameter for a flag that is spelled another way, such as `--dry_run`.

        The name of a positional or of a JSON key is accepted as a flag too.
        """
        dashed = flag.replace("_", "-")
        if known := self.command.flags.get(dashed):
            return known
        for parameter in self.command.by_key.values():
            names = (parameter.word, parameter.key.replace("_", "-"))
            if dashed[2:] in names and not self.is_declared(dashed):
                return ParameterFlag(flag, parameter, parameter.flag_width())
        return None

    def read_flag(self, flag: str, attached: str | None) -> None:
        """Read one declared flag. `attached` is the value in the same token, as in `--a=1`."""
        if spelling := self.command.flags.get(flag):
            self.read_own_flag(spelling, attached)
        else:
            self.read_built_in_flag("--help" if flag == "-h" else flag, attached)

    def read_own_flag(self, spelling: ParameterFlag, attached: str | None) -> None:
        """Read one of the command's own flags, and store the value of its parameter."""
        flag, parameter, values = spelling.text, spelling.parameter, self.arguments.values
        origin = ValueOrigin("argv", flag)
        self.arguments.origins.setdefault(parameter.name, origin)
        if parameter.flag.count:
            if attached is None or self.check_no_value(flag, attached, ", once for each step"):
                values[parameter.name] = values.get(parameter.name, 0) + 1
        elif not spelling.width:
            if self.check_no_value(flag, attached, f", or --no-{parameter.word} to turn it off"):
                is_on = not spelling.negates
                if values.get(parameter.name) is not is_on:  # saying the same twice is no error
                    self.arguments.set_value(parameter, is_on, origin)
        elif (value := self.take_flag_words(spelling, attached)) is not None:
            if not parameter.repeats or flag == parameter.file_flag:
                self.arguments.set_value(parameter, value, origin)
            elif type(values.setdefault(parameter.name, [])) is list:
                values[parameter.name].append(value)
            else:  # --NAME-file has set this parameter too
                self.arguments.set_value(parameter, value, origin)

    def take_flag_words(
        self, spelling: ParameterFlag, attached: str | None
    ) -> str | list[str] | None:
        """Consume the value of a flag: one word, or a list of words for a tuple."""
        flag, parameter = spelling.text, spelling.parameter
        first = self.take_flag_value(
            flag, attached, parameter.spelling if flag == parameter.short else flag
        )
        if first is None or spelling.width == 1:
            return first
        words = [first]
        while len(words) < spelling.width and (word := self.take_value()) is not None:
            words.append(word)
        if len(words) < spelling.width and (following := self.next_token()):
            self.problems.add_hint(f"If {following} is a value of {flag}, use --json-input.")
        return words

    def read_built_in_flag(self, flag: str, attached: str | None) -> None:
        """Read a flag that the core handles, such as `--json`, into `arguments.built_in`."""
        built_in = self.arguments.built_in
        if flag not in GLOBAL_FLAGS or not GLOBAL_FLAGS[flag].value:
            if self.check_no_value(flag, attached):
                built_in[flag] = ""
        elif (value := self.take_flag_value(flag, attached, flag)) is not None:
            if flag in built_in:
                self.problems.add(f"{flag} was given more than once.", "Give it once.")
            built_in[flag] = value

    def check_no_value(self, flag: str, attached: str | None, other_way: str = "") -> bool:
        """Whether a boolean flag was given without a value. If it has one, record a problem."""
        following = self.next_token() or ""
        if attached is None and not self.looks_like_boolean_value(flag, following):
            return True
        self.problems.add(f"{flag} takes no value.", f"Write {flag} alone{other_way}.")
        if attached is None:
            self.tokens.pop()
            self.hint_at_double_dash(following)
        return False

    def looks_like_boolean_value(self, switch: str, word: str) -> bool:
        """Whether the word after a boolean flag looks like its value, as in `--force no`."""
        if word.lower() in ("true", "false"):
            return True
        if switch in GLOBAL_FLAGS or word.lower() not in TRUE_WORDS + FALSE_WORDS:
            return False
        positionals = self.command.positionals
        if any(
            isinstance(positional.item, ChoiceShape) and word in positional.item.spellings
            for positional in positionals
        ):
            return False
        if word.isdigit() and positionals:  # 0 or 1 may be a positional, such as an id
            # Treat it as a mistake only if an optional or repeated non-number could absorb it.
            open_ended = [
                positional
                for positional in positionals
                if positional.repeats or not self.arguments.is_required(positional)
            ]
            return any(
                positional.item.label not in ("integer", "number", "decimal")
                for positional in open_ended
            )
        return True

    def take_flag_value(self, flag: str, attached: str | None, long_form: str) -> str | None:
        """Return the flag's attached value or the next token.

        If it has neither, record a problem.
        """
        value = self.take_value() if attached is None else attached
        if value is None:
            following = self.next_token()
            hint = following and f"If {following} is the value, write {long_form}={following}."
            self.problems.add(f"{flag} needs a value.", hint)
        return value

    def hint_for_common_flag(self, flag: str, following: str | None) -> str | None:
        """Return a hint for a flag that other programs have, such as `--format json`."""
        if self.arguments.program.is_single and flag[2:] in BUILT_IN_WORDS:
            return f"{flag} must be the first argument."
        if flag in ("--format", "--output", "--output-format", "-o", "-f") and following:
            if following.lower() in ("json", "jsonl", "ndjson"):
                return "Use --json." if following.lower() == "json" else "Use --json-lines."
        if flag in ("--force", "-f", "-y", "--yes", "--confirm", "--no-confirm", "--assume-yes"):
            return (
                "Use --yes."
                if self.command.confirm
                else "It needs no confirmation; leave that out."
            )
        return "Use --json-fields a,b." if flag in ("--fields", "--jq", "--select") else None

    def report_unknown(self, flag: str, following: str | None) -> None:
        """Record an unknown flag as a problem, with a hint about what was probably meant."""
        if hint := self.hint_for_common_flag(flag, following):
            return self.problems.add(f"Unknown flag: {quote(flag)}.", hint)
        command_flags = self.command.flags
        known = [
            text
            for text, spelling in command_flags.items()
            if not (spelling.negates or spelling.parameter.flag.hidden)
        ]
        known += filter(self.command.is_built_in_flag, ["--yes", *GLOBAL_FLAGS])
        intended_flag = self.problems.add_unknown(
            "flag", flag, known, self.intended_long_flag(flag)
        )
        if intended_flag in command_flags:  # do not also report that flag as missing
            self.arguments.origins.setdefault(
                command_flags[intended_flag].parameter.name, ValueOrigin("argv", intended_flag)
            )
        self.hint_at_double_dash(flag)

    def hint_at_double_dash(self, word: str) -> None:
        """Suggest `--` before a word, if it could have been meant as a positional."""
        if self.command.positionals and not self.problems.is_full():
            self.problems.add_hint(f"If {quote(word)} is an argument, put `--` before it.")
