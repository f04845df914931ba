"""`Param(pattern=)`: Python's regular expressions, in a schema that JavaScript reads too."""

from __future__ import annotations

from ..base.text import join_nonempty

TYPE_CHECKING = False
if TYPE_CHECKING:
    from re import Pattern

    from ..base.shims import JsonObject


# An escape, a class, the opening of a group, a count, or one character.
PATTERN_TOKEN = r"(?s)\\.|\[\^?\]?(?:\\.|[^\]])*\]|\(\?<?.|(?:[*+?]|\{\d+,?\d*\})[+?]?|."
SHARED_ESCAPE = r"\\[dDtnrfvxu^$\\.*+?()\[\]{}|/]"
SHARED_TOKEN = (
    rf"(?s){SHARED_ESCAPE}|\[\^?(?:{SHARED_ESCAPE}|\\-|[^\\\]])+\]|\(\?(?::|<?[=!])"
    r"|(?:[*+?]|\{\d+,?\d*\})\??|[^\\\[\]{}]"
)
ASCII_DIGITS = {r"\d": "0-9", r"\D": r"\x00-/:-\U0010ffff"}


def compile_pattern(pattern: str) -> Pattern[str]:
    """Compile a pattern with JSON Schema's meaning: digits are ASCII, and `$` is the very end."""
    import re

    try:
        is_multiline = re.compile(pattern).flags & re.MULTILINE
    except re.error as error:
        raise TypeError(f"`pattern` is not a valid regular expression: {error}") from None
    tokens = re.findall(PATTERN_TOKEN, pattern)
    for index, token in enumerate(tokens):
        if token == "$" and not is_multiline:
            tokens[index] = r"\Z"
        elif token in ASCII_DIGITS:
            tokens[index] = f"[{ASCII_DIGITS[token]}]"
        elif token.startswith("["):
            tokens[index] = re.sub(r"\\.", lambda m: ASCII_DIGITS.get(m[0], m[0]), token)
    return re.compile("".join(tokens))


def means_the_same_in_javascript(pattern: str) -> bool:
    import re

    return all(re.fullmatch(SHARED_TOKEN, token) for token in re.findall(PATTERN_TOKEN, pattern))


def portable_pattern(schema: JsonObject) -> JsonObject:
    """Move a schema's pattern to its description if JavaScript would read it differently."""
    if "pattern" in schema and not means_the_same_in_javascript(schema["pattern"]):
        pattern = schema["x-pattern"] = schema.pop("pattern")  # for `check --against`
        rule = f"Must match {pattern} (Python)."
        schema["description"] = join_nonempty(" ", schema.get("description"), rule)
    return schema
