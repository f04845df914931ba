"""Sorting tokens into parameters. This knows which flags take a value, and little of types."""

from __future__ import annotations

from .arguments import Origin
from .argv_arguments import ArgvArguments
from .flags import DASHES, GLOBAL_FLAGS, is_long_flag, looks_like_flag
from .parameters import FlagSpelling
from .redaction import quote
from .scalars import Choice
from .text import FALSE_WORDS, TRUE_WORDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any


class ArgvParser:
    def __init__(self, given: ArgvArguments, tokens: Sequence[str | None]) -> None:
        """None stands where one of the command's own words was."""
        self.given, self.command, self.problems = given, given.command, given.problems
        self.tokens = list(reversed(tokens))  # a stack, with the next one on top

    def parse(self) -> None:
        tokens = self.tokens
        words: list[str] = []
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
        self.place_positionals(words)

    def place_positionals(self, words: list[str]) -> None:
        for parameter in self.command.positionals:
            if words and parameter.name not in self.given.values:  # else its flag gave it
                width = parameter.shape.width
                taken = len(words) if parameter.repeats else width
                values: list[Any] = words[:taken]
                if width > 1:
                    values = [values[start : start + width] for start in range(0, taken, width)]
                value, words = values if parameter.repeats else values[0], words[taken:]
                self.given.give(parameter, value, Origin("argv", parameter.spelling))
        for word in words:
            self.problems.add(f"Unexpected argument: {quote(word)}.")
        self.given.unexpected = words

    def next_token(self) -> str | None:
        return self.tokens[-1] if self.tokens else None

    def take_value(self) -> str | None:
        """The next token, unless it is `--` or may be meant as a flag."""
        token = self.next_token()
        if token is None or token == "--" or is_long_flag(token):
            return None
        if looks_like_flag(token):
            with_one_dash = "-" + token.lstrip(DASHES)
            if self.long_flag_meant_by(token) or self.split_bundle(with_one_dash):
                return None
        return self.tokens.pop()

    def is_declared(self, flag: str) -> bool:
        return flag in self.command.flags or self.command.is_built_in_flag(flag)

    def long_flag_meant_by(self, token: str) -> str | None:
        """`-dry-run`, or the `--dry-run` that an editor has given one long dash."""
        word = token.lstrip(DASHES).partition("=")[0].strip()
        return f"--{word}" if len(word) > 1 and self.is_declared(f"--{word}") else None

    def split_bundle(self, token: str) -> list[tuple[str, str | None]]:
        """`-rd2` as `-r` and `-d` with 2; nothing, unless it is all declared flags."""
        flags: list[tuple[str, str | None]] = []
        for index, letter in enumerate(token[1:], 2):
            flag, rest = f"-{letter}", token[index:]
            if not self.is_declared(flag):
                return []
            takes_value = flag != "-h" and self.command.flags[flag].width > 0
            if rest and (takes_value or rest[0] == "="):
                return [*flags, (flag, rest.removeprefix("="))]
            flags.append((flag, None))
        return flags

    def read_flags(self, token: str) -> None:
        flag, equals, attached = token.partition("=")
        if self.is_declared(flag):
            return self.read_flag(flag, attached if equals else None)
        if is_long_flag(token) and (spelling := self.other_spelling(flag)):
            return self.read_own_flag(spelling, attached if equals else None)
        meant = self.long_flag_meant_by(token)
        if token[0] == "-" and not meant and (bundle := self.split_bundle(token)):
            self.tokens.append(None)  # only the last of them stands before the next token
            for letter, value in bundle[:-1]:
                self.read_flag(letter, value)
            self.tokens.pop()
            return self.read_flag(*bundle[-1])
        self.report_unknown(flag, attached if equals else self.next_token())
        if not equals and flag not in ("--force", "-y", "--yes"):
            self.take_value()  # most likely its value, which is no further problem

    def other_spelling(self, flag: str) -> FlagSpelling | None:
        """One that can mean only one thing: `--dry_run`, or a positional or a JSON key by name."""
        dashed = flag.replace("_", "-")
        if known := self.command.flags.get(dashed):
            return known
        for each in self.command.by_key.values():
            names = (each.word, each.key.replace("_", "-"))
            if dashed[2:] in names and not self.is_declared(dashed):
                return FlagSpelling(flag, each, each.flag_width())
        return None

    def read_flag(self, flag: str, attached: str | None) -> None:
        if spelling := self.command.flags.get(flag):
            self.read_own_flag(spelling, attached)
        else:
            self.read_built_in_flag("--help" if flag == "-h" else flag, attached)

    def read_own_flag(self, spelling: FlagSpelling, attached: str | None) -> None:
        flag, parameter, values = spelling.text, spelling.parameter, self.given.values
        origin = Origin("argv", flag)
        self.given.origins.setdefault(parameter.name, origin)
        if parameter.flag.count:
            if attached is None or self.stands_alone(flag, attached, ", once for each step"):
                values[parameter.name] = values.get(parameter.name, 0) + 1
        elif not spelling.width:
            if self.stands_alone(flag, attached, f", or --no-{parameter.word} to turn it off"):
                self.given.give(parameter, not spelling.negates, origin)
        elif (value := self.words_of(spelling, attached)) is not None:
            if not parameter.repeats or flag == parameter.file_flag:
                self.given.give(parameter, value, origin)
            elif type(values.setdefault(parameter.name, [])) is list:
                values[parameter.name].append(value)
            else:  # its file was given too
                self.given.give(parameter, value, origin)

    def words_of(self, spelling: FlagSpelling, attached: str | None) -> str | list[str] | None:
        flag, parameter = spelling.text, spelling.parameter
        first = self.value_of(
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
        following = self.next_token() or ""
        if attached is None and not self.may_answer(flag, following):
            return True
        self.problems.add(f"{flag} takes no value.", f"Write {flag} alone{other_way}.")
        if attached is None:
            self.tokens.pop()
            self.hint_at_double_dash(following)
        return False

    def may_answer(self, switch: str, word: str) -> bool:
        """Whether the word after a switch reads as its value: `--force no`."""
        if word.lower() in ("true", "false"):
            return True
        if switch in GLOBAL_FLAGS or word.lower() not in TRUE_WORDS + FALSE_WORDS:
            return False
        positionals = self.command.positionals
        if any(isinstance(p.item, Choice) and word in p.item.spellings for p in positionals):
            return False
        if word.isdigit() and positionals:  # an id, unless it could slip in beside the others
            open_ended = [p for p in positionals if p.repeats or not self.given.is_required(p)]
            return any(p.item.label not in ("integer", "number", "decimal") for p in open_ended)
        return True

    def value_of(self, flag: str, attached: str | None, long_form: str) -> str | None:
        value = self.take_value() if attached is None else attached
        if value is None:
            following = self.next_token()
            hint = following and f"If {following} is the value, write {long_form}={following}."
            self.problems.add(f"{flag} needs a value.", hint)
        return value

    def habit_hint(self, flag: str, following: str | None) -> str | None:
        """For what works in other programs."""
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
        if hint := self.habit_hint(flag, following):
            return self.problems.add(f"Unknown flag: {quote(flag)}.", hint)
        own = self.command.flags
        known = [text for text, spelling in own.items() if not spelling.negates]
        known += filter(self.command.is_built_in_flag, ["--yes", *GLOBAL_FLAGS])
        meant = self.problems.add_unknown("flag", flag, known, self.long_flag_meant_by(flag))
        if meant in own:
            self.given.origins.setdefault(own[meant].parameter.name, Origin("argv", meant))
        self.hint_at_double_dash(flag)

    def hint_at_double_dash(self, word: str) -> None:
        if self.command.positionals and not self.problems.is_full():
            self.problems.add_hint(f"If {quote(word)} is an argument, put `--` before it.")
