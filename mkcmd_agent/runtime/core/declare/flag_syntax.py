"""The syntax of flags, and the global flags that every command has."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# Editors and chat programs turn `--` into one of the longer ones.
DASHES = "-\u2010\u2011\u2012\u2013\u2014\u2015\u2212\uff0d"


class GlobalFlag:
    def __init__(self, about: str, *, value: str = "", short: str = "") -> None:
        self.about, self.short = about, short
        self.value = value  # its name in help; empty if the flag takes none


GLOBAL_FLAGS = {
    "--json": GlobalFlag("Print one line of JSON."),
    "--json-input": GlobalFlag(
        "Take arguments from a JSON object; flags win.", value="JSON|@FILE|-"
    ),
    "--json-fields": GlobalFlag("Keep only these keys of the result; implies --json.", value="A,B"),
    "--json-lines": GlobalFlag("Print each row as one line of JSON."),
    "--columns": GlobalFlag("Show rows as a table with these columns.", value="A,B.C"),
    "--csv": GlobalFlag("Print rows as CSV."),
    "--help": GlobalFlag("Show help.", short="-h"),
}
YIELDING_FLAGS = ("--json-lines", "--columns", "--csv", "-h")  # a command's own wins over these


def is_long_flag(token: str) -> bool:
    """Whether a token is `--word` or `--word=...`."""
    if not token.startswith("--"):
        return False
    word = token[2:].partition("=")[0]
    return word[:1].isalnum() and word.replace("-", "").replace("_", "").isalnum()


def is_short_flag(token: str) -> bool:
    return len(token) == 2 and token[0] == "-" and token[1].isalpha()


def looks_like_flag(token: str) -> bool:
    """Whether a token is dashes and then a letter. Negative numbers and sentences are values."""
    if is_long_flag(token):
        return True
    word = token.lstrip(DASHES)
    return word != token and word[:1].isalpha() and len(word.partition("=")[0].split()) == 1


def split_short_flags(
    token: str, width_of: Callable[[str], int | None]
) -> list[tuple[str, str | None]]:
    """Split bundled short flags: `-rd2` is `-r`, and `-d` with the value `2`.

    `width_of` returns how many values a flag takes, or None for an unknown flag. The result is
    empty unless every flag is known.
    """
    flags: list[tuple[str, str | None]] = []
    for index, letter in enumerate(token[1:], 2):
        flag, rest = f"-{letter}", token[index:]
        width = width_of(flag)
        if width is None:
            return []
        if rest and (width or rest[0] == "="):
            return [*flags, (flag, rest.removeprefix("="))]
        flags.append((flag, None))
    return flags
