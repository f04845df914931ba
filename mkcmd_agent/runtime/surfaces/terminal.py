"""Help, tables and errors as a person at a terminal sees them. Piped output never loads this."""

from __future__ import annotations

import os

from ..core import Layout, display_width, escape_controls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

BOLD, RED, CYAN, YELLOW = "1", "1;31", "36", "33"
WIDEST_PROSE = 100
NARROWEST_COLUMN = 6
GAP = "  "


def cut(text: str, width: int) -> str:
    """Shorten text to `width` columns, with an ellipsis if anything is left out."""
    if display_width(text) <= width:
        return text
    return split_at(text, width - 1)[0] + "…"


def split_at(text: str, width: int) -> tuple[str, str]:
    """Split text in two, so that the first part takes at most `width` columns."""
    used = 0
    for index, character in enumerate(text):
        used += display_width(character)
        if used > width and index:
            return text[:index], text[index:]
    return text, ""


def padded(text: str, width: int) -> str:
    return text + " " * (width - display_width(text))


def wrapped(words: Sequence[str], width: int) -> list[str]:
    """Fill lines with words.

    A word that is wider than a line is split, as in Chinese or Japanese.
    """
    lines = [""]
    for word in words:
        if lines[-1] and display_width(f"{lines[-1]} {word}") > width:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".lstrip()
        while display_width(lines[-1]) > width > 1:
            lines[-1:] = split_at(lines[-1], width)
    return lines


def hanging(opening: str, words: Sequence[str], width: int, indent: int) -> list[str]:
    """Wrap words in a block to the right of `opening`, which is `indent` columns wide."""
    first, *rest = wrapped(words, max(width - indent, 10))
    return [(opening + first).rstrip(), *(" " * indent + line for line in rest)]


class TerminalLayout(Layout):
    """Wraps and colours text for the width of a terminal."""

    def __init__(self, descriptor: int) -> None:
        super().__init__(at_terminal=True)
        columns = os.environ.get("COLUMNS", "")
        self.width = int(columns) if columns.isdigit() else os.get_terminal_size(descriptor).columns
        self.width = max(self.width or 80, 20)
        self.has_colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"

    def coloured(self, text: str, colour: str) -> str:
        return f"\x1b[{colour}m{text}\x1b[0m" if self.has_colour and text else text

    def prose(self, text: str) -> list[str]:
        """Wrap paragraphs again. Indented lines and list items keep their own line breaks."""
        units: list[str] = []
        for line in escape_controls(text).split("\n"):
            starts_anew = not line or line[0] in " -*#`|" or line.partition(".")[0].isdigit()
            if units and not starts_anew and units[-1][:1].isalpha() and units[-1][-1] != ":":
                units[-1] += f" {line}"
            else:
                units.append(line)
        lines = []
        for unit in units:
            margin = unit[: len(unit) - len(unit.lstrip())]
            width = min(self.width, WIDEST_PROSE)
            fits = display_width(unit) <= (self.width if margin else width)
            lines += [unit] if fits else hanging(margin, unit.split(), width, len(margin))
        return lines

    def usage(self, line: str) -> list[str]:
        words: list[str] = []
        for word in line.split():  # a flag and its value stay together
            if words and word[0] == "<" and words[-1].lstrip("[").startswith("-"):
                words[-1] += f" {word}"
            else:
                words.append(word)
        return hanging(self.coloured("Usage:", BOLD) + " ", words, self.width, len("Usage: "))

    def section(self, title: str, rows: Sequence[Sequence[str]]) -> list[str]:
        lines = ["", self.coloured(f"{title}:", BOLD)]
        if len(rows[0]) == 1:  # examples are not wrapped, so that they can be pasted
            return lines + [GAP + row[0] for row in rows]
        widths = [display_width(name) for name, _ in rows]
        column = max((width for width in widths if width <= self.width * 2 // 5), default=4)
        indent = column + 2 * len(GAP)
        for (name, about), width in zip(rows, widths, strict=True):
            opening = GAP + self.coloured(name, CYAN) + " " * (column - width) + GAP
            if width > column and about:
                lines.append(opening.rstrip())
                opening = " " * indent
            lines += hanging(opening, escape_controls(about).split(), self.width, indent)
        return lines

    def table(self, columns: list[list[str]], indent: int) -> list[str]:
        """Fit a table to the terminal by cutting its widest columns.

        Return no lines if it cannot fit.
        """
        widths = [max(map(display_width, column)) for column in columns]
        room = self.width - indent - len(GAP) * (len(columns) - 1)
        widest = min(max(widths), room)
        while widest >= NARROWEST_COLUMN and sum(min(width, widest) for width in widths) > room:
            widest -= 1
        if widest < min(NARROWEST_COLUMN, max(widths)):
            return []
        cells = [
            [padded(cut(text, widest), min(width, widest)) for text in column]
            for column, width in zip(columns, widths, strict=True)
        ]
        header, *rows = (GAP.join(row).rstrip() for row in zip(*cells, strict=True))
        return [self.coloured(header, BOLD), *rows]

    def error(self, message: str, hint: str | None) -> str:
        lines: list[str] = []
        for line in escape_controls(message).split("\n"):
            opening = " " * len("error: ") if lines else self.coloured("error:", RED) + " "
            fits = display_width(line) + len("error: ") <= self.width
            lines += (
                [opening + line]
                if fits
                else hanging(opening, line.split(" "), self.width, len("error: "))
            )
        advice, found, example = escape_controls(hint or "").partition("Example: ")
        opening = self.coloured("hint:", YELLOW) + " "
        if advice:
            lines += hanging(opening, advice.split(), self.width, len("hint: "))
        if found:  # not wrapped, so that it can be pasted
            lines.append((" " * len("hint: ") if advice else opening) + found + example)
        return "\n".join(lines) + "\n"
