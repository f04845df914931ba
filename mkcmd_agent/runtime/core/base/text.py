"""Formatting values as text."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

TRUE_WORDS = ("true", "1", "yes", "on")
FALSE_WORDS = ("false", "0", "no", "off")
MAX_COLUMN_WIDTH = 80  # one long cell must not pad every row
LAYOUT_CHARACTERS = "\u2028\u2029\u202d\u202e"  # they break a line, or force its direction


def as_text(value: object) -> str:
    """Like `str`, but with JSON's words for None, True and False."""
    if value is None:
        return "null"
    return str(value).lower() if type(value) is bool else str(value)


def escape_controls(text: str, keep: str = "\n\t") -> str:
    """Replace control characters, except those in `keep`, with escapes such as `\\x1b`."""
    if text.isprintable():
        return text
    controls = [c for c in set(text) if c not in keep and is_control(c)]
    return text.translate({ord(c): repr(c)[1:-1] for c in controls})


def is_control(c: str) -> bool:
    """Whether a character is a control character, a lone surrogate or in LAYOUT_CHARACTERS."""
    return c < " " or "\x7f" <= c <= "\x9f" or c in LAYOUT_CHARACTERS or "\ud800" <= c <= "\udfff"


def one_line(text: str) -> str:
    """Escape line breaks and other control characters, so that the text takes one line."""
    return text if text.isprintable() else escape_controls(text, keep="")


def join_nonempty(separator: str, *parts: str | None) -> str:
    """Join the parts that are neither empty nor None."""
    return separator.join(filter(None, parts))


def safe_text(show: Callable[[object], str], value: object) -> str:
    """Return `show(value)`, or the value's type if that raises.

    Reporting an error must not fail.
    """
    try:
        return show(value)
    except Exception:
        return f"<{type(value).__name__}>"


def exception_text(error: BaseException) -> str:
    return f"{type(error).__name__}: {safe_text(str, error)}".removesuffix(": ")


def closest_match(name: str, known: Iterable[str]) -> str | None:
    """Return the known name that a mistyped or shortened name most likely means, if any."""
    from difflib import get_close_matches

    by_stem = {candidate.lstrip("-"): candidate for candidate in known}
    stem = name.lstrip("-")[:100]
    completions = [
        candidate for candidate in by_stem if len(stem) > 1 and candidate.startswith(stem)
    ]
    matches = completions or get_close_matches(stem, by_stem, n=1, cutoff=0.7)
    return by_stem[matches[0]] if matches else None


def display_width(text: str) -> int:
    """Return how many terminal columns the text takes."""
    from unicodedata import combining, east_asian_width

    return sum(2 if east_asian_width(c) in "WF" else 1 for c in text if not combining(c))


def align_columns(
    columns: Sequence[Sequence[str]], indent: str = "", max_width: int = MAX_COLUMN_WIDTH
) -> list[str]:
    """Lay columns out as the lines of a table. A cell that is over `max_width` juts out."""
    padded: list[Sequence[str]] = []
    for column in columns[:-1]:
        widths = [len(text) if text.isascii() else display_width(text) for text in column]
        widest = max((width for width in set(widths) if width <= max_width), default=0)
        cells = zip(column, widths, strict=True)
        padded.append([text + " " * (widest - width) + "  " for text, width in cells])
    rows = zip(*padded, *columns[-1:], strict=True)
    return [(indent + "".join(row)).rstrip() for row in rows]
