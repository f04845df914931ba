"""Reading a --wrap template: a command line whose `{placeholders}` become parameters."""

import itertools
import re
import shlex
import sys
from collections.abc import Callable
from typing import NamedTuple

from mkcmd_agent.codegen.interpreters import PLACEHOLDER_MARK, runs_a_value
from mkcmd_agent.codegen.stubs import flag_word, parameter_name_problem
from mkcmd_agent.runtime.core import UsageError
from mkcmd_agent.runtime.core.types.scalars import ScalarShape

KINDS = {"str": str, "int": int, "float": float, "bool": bool, "path": str}
BRACES = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]")
PLACEHOLDER = re.compile(
    r"(?:(?P<option>-[\w-]+) +)?(?P<name>\w{1,40})(?::(?P<kind>\w+))?(?P<many>\.\.\.)?"
    r"(?:(?P<optional>\?)|=(?P<default>.*))?",
    re.DOTALL,
)
QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
SYNTAX = (
    "Write {name}, {name:int=10}, {name:path?} (optional), {names...} (list), {--all name:bool} or"
    " {-e name?}; the types are str, int, float, bool and path. {{ and }} are literal braces."
)


class Placeholder(NamedTuple):
    name: str
    kind: str
    option: str | None  # a word that goes before the value, and is left out with it
    many: bool
    optional: bool
    default: str | None

    @property
    def varies(self) -> bool:
        """Whether the placeholder's word may be left out of the command line, or repeated."""
        return self.many or self.optional or self.kind == "bool"


Word = list[str | Placeholder]


def invalid(reason: str, hint: str = SYNTAX) -> UsageError:
    return UsageError(f"Invalid value for --wrap: {reason}.", hint)


def parse_template(template: str) -> list[Word]:
    """Split a template into words, each a list of text and placeholders, and validate it."""
    all_placeholders: list[Placeholder] = []

    def replace_with_marker(match: re.Match[str]) -> str:
        """Replace a placeholder with its index between NULs, so that shlex cannot split it."""
        if match[0] in ("{{", "}}"):
            return match[0][0]
        all_placeholders.append(parse_placeholder(match[0]))
        return f"\0{len(all_placeholders) - 1}\0"

    marked = BRACES.sub(replace_with_marker, template)
    lexer = shlex.shlex(marked, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32" or re.match(r"""\s*["']?[A-Za-z]:\\""", template):
        lexer.escape = ""  # in a Windows path, a backslash is a separator
    try:
        texts = list(lexer)
    except ValueError as error:
        raise invalid(str(error).lower()) from None
    if operator := re.search(r"[|&;<>`$]", QUOTED.sub("", marked)):
        hint = "No shell runs it. Quote the character to pass it on, or wrap a script instead."
        raise invalid(f"`{operator[0]}` needs a shell", hint)
    words: list[Word] = [
        [
            all_placeholders[int(part)] if n % 2 else part
            for n, part in enumerate(text.split("\0"))
            if part
        ]
        for text in texts
    ]
    if not words or not words[0] or placeholders(words[0]) or re.match(r"\w+=", texts[0]):
        raise invalid("it must start with the program's name")
    for previous_word, word in itertools.pairwise(words):
        check_word(word, previous_word)
    refuse_values_as_code(words)
    return words


def parse_placeholder(text: str, make_error: Callable[[str], UsageError] = invalid) -> Placeholder:
    """Parse text such as `{name:int=10}`. If it is invalid, raise `make_error(reason)`."""
    match = PLACEHOLDER.fullmatch(text[1:-1])
    if not match or (kind := match["kind"] or "str") not in KINDS:
        raise make_error(f"{text} is not a placeholder")
    name, default, many = match["name"], match["default"], bool(match["many"])
    if problem := parameter_name_problem(name):
        raise make_error(problem)
    if (many and default is not None) or (kind == "bool" and (many or match["optional"])):
        raise make_error(
            f"in {text}, a list cannot have a default, and a bool cannot have `...` or `?`"
        )
    try:
        if default is not None:
            ScalarShape(KINDS[kind]).parse(default)
    except ValueError:
        raise make_error(f"the default in {text} is not of type {kind}") from None
    option = match["option"]
    if kind == "bool" and not option:
        option = f"--{flag_word(name)}"
    return Placeholder(name, kind, option, many, bool(match["optional"]), default)


def default_value(placeholder: Placeholder) -> str | float:
    value: str | float = ScalarShape(KINDS[placeholder.kind]).parse(placeholder.default)
    return value


def placeholders(word: Word) -> list[Placeholder]:
    return [part for part in word if isinstance(part, Placeholder)]


def refuse_values_as_code(words: list[Word]) -> None:
    """Raise UsageError if a placeholder's value would be run as code, as after `sh -c`."""

    def sample_text(part: str | Placeholder) -> str:
        if isinstance(part, str):
            return part
        return PLACEHOLDER_MARK if part.kind in ("str", "path") else "1"  # numbers are safe

    texts = []
    for word in words:
        word_placeholders = placeholders(word)
        texts += [placeholder.option for placeholder in word_placeholders if placeholder.option]
        if not any(placeholder.kind == "bool" for placeholder in word_placeholders):
            texts.append("".join(map(sample_text, word)))
    if program := runs_a_value(texts):
        hint = "Pass it after a script's file, or as in sh -c 'echo \"$1\"' sh {name}."
        raise invalid(f"a value would be run as code by {program}", hint)


def check_word(word: Word, previous_word: Word) -> None:
    """Refuse a template in which a value could end up as an option."""
    word_placeholders = placeholders(word)
    if not word_placeholders:
        return
    name = word_placeholders[0].name
    flag = flag_word(name)
    previous_text = (
        previous_word[0] if len(previous_word) == 1 and isinstance(previous_word[0], str) else ""
    )
    if len(word) > 1 and any(placeholder.option for placeholder in word_placeholders):
        raise invalid("a bool, or a placeholder with its own option, must be a whole word")
    if len(word_placeholders) > 1 and any(placeholder.varies for placeholder in word_placeholders):
        raise invalid("an optional or list placeholder cannot be joined to another; add a space")
    first_part = word[0]
    if (
        isinstance(first_part, str)
        and first_part[0] == "-"
        and not re.match(r"-[^=]+=|-\w", first_part)
    ):
        raise invalid(f"{{{name}}} would be part of an option's name", "Put it after an `=`.")
    if (
        word_placeholders[0].varies
        and not word_placeholders[0].option
        and previous_text in (f"--{flag}", f"-{flag}")
    ):
        hint = f"Move the option inside the braces, as in {{{previous_text} {name}?}}."
        raise invalid(
            f"{previous_text} would be passed exactly once, even if {{{name}}} has no value"
            " or several",
            hint,
        )
