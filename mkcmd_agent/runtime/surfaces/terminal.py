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
WIDEST_WORD = 40  # up to here, a value with no space may be an id, which is useless once it is cut
NARROWEST_PROSE = (32, 14)  # in the first column that has any, and in the others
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


def short_time(text: str) -> str:
    """Shorten a timestamp to its minute, in the local zone. Other text stays as it is."""
    if text[4:5] + text[10:11] + text[13:14] != "-T:":
        return text
    from datetime import datetime

    try:
        moment = datetime.fromisoformat(text)
        return f"{moment.astimezone() if moment.tzinfo else moment:%Y-%m-%d %H:%M}"
    except (ValueError, OverflowError, OSError):
        return text


def wrap_words(words: Sequence[str], width: int) -> list[str]:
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


def wrap_with_hanging_indent(
    opening: str, words: Sequence[str], width: int, indent: int
) -> list[str]:
    """Wrap words in a block to the right of `opening`, which is `indent` columns wide."""
    first, *rest = wrap_words(words, max(width - indent, 10))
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
        paragraphs: list[str] = []
        for line in escape_controls(text).split("\n"):
            starts_paragraph = not line or line[0] in " -*#`|" or line.partition(".")[0].isdigit()
            if (
                paragraphs
                and not starts_paragraph
                and paragraphs[-1][:1].isalpha()
                and paragraphs[-1][-1] != ":"
            ):
                paragraphs[-1] += f" {line}"
            else:
                paragraphs.append(line)
        lines = []
        for paragraph in paragraphs:
            margin = paragraph[: len(paragraph) - len(paragraph.lstrip())]
            width = min(self.width, WIDEST_PROSE)
            fits = display_width(paragraph) <= (self.width if margin else width)
            lines += (
                [paragraph]
                if fits
                else wrap_with_hanging_indent(margin, paragraph.split(), width, len(margin))
            )
        return lines

    def usage(self, line: str) -> list[str]:
        """Wrap the usage line to the terminal's width."""
        words: list[str] = []
        for word in line.split():  # a flag and its value stay together
            if words and word[0] == "<" and words[-1].lstrip("[").startswith("-"):
                words[-1] += f" {word}"
            else:
                words.append(word)
        return wrap_with_hanging_indent(
            self.coloured("Usage:", BOLD) + " ", words, self.width, len("Usage: ")
        )

    def section(self, title: str, rows: Sequence[Sequence[str]]) -> list[str]:
        """Format a help section: a title, then names with their wrapped descriptions."""
        lines = ["", self.coloured(f"{title}:", BOLD)]
        if len(rows[0]) == 1:  # examples are not wrapped, so that they can be pasted
            return lines + [GAP + row[0] for row in rows]
        widths = [display_width(name) for name, _ in rows]
        name_column_width = max(
            (width for width in widths if width <= self.width * 2 // 5), default=4
        )
        indent = name_column_width + 2 * len(GAP)
        for (name, description), width in zip(rows, widths, strict=True):
            prefix = GAP + self.coloured(name, CYAN) + " " * (name_column_width - width) + GAP
            if width > name_column_width and description:
                lines.append(prefix.rstrip())
                prefix = " " * indent
            lines += wrap_with_hanging_indent(
                prefix, escape_controls(description).split(), self.width, indent
            )
        return lines

    def table(self, columns: list[list[str]], indent: int) -> list[str]:
        """Fit a table to the terminal by cutting its widest columns.

        Return no lines if it cannot fit.
        """
        widths = [max(map(display_width, column)) for column in columns]
        available_width = self.width - indent - len(GAP) * (len(columns) - 1)
        width_limit = min(max(widths), available_width)
        while (
            width_limit >= NARROWEST_COLUMN
            and sum(min(width, width_limit) for width in widths) > available_width
        ):
            width_limit -= 1
        if width_limit < min(NARROWEST_COLUMN, max(widths)):
            return []
        return self.table_lines(columns, [min(width, width_limit) for width in widths])

    def row_table(self, columns: list[list[str]], *, may_drop: bool) -> list[str]:
        """Fit rows to one line each. Prose is cut first, and then the last columns are dropped."""
        columns = [column for column in columns if any(column[1:]) or not may_drop] or columns
        widths: list[int] = []
        least: list[int] = []  # the width that each column cannot do without
        for column in columns:
            is_prose = any(" " in text or len(text) > WIDEST_WORD for text in column[1:])
            column[1:] = map(short_time, column[1:]) if may_drop else column[1:]
            widths.append(max(map(display_width, column)))
            has_cut_one = least != widths[:-1]
            least.append(min(widths[-1], NARROWEST_PROSE[has_cut_one]) if is_prose else widths[-1])
        count = len(columns)
        while may_drop and count > 2 and sum(least[:count]) + len(GAP) * (count - 1) > self.width:
            count -= 1
        columns, fitted = columns[:count], least[:count]
        room = self.width - len(GAP) * (count - 1) - sum(fitted)
        if room < 0:
            return self.table(columns, 0) or super().row_table(columns, may_drop=may_drop)
        while room and (cut_ones := [n for n in range(count) if fitted[n] < widths[n]][:room]):
            for index in cut_ones:
                fitted[index] += 1
            room -= len(cut_ones)
        return self.table_lines(columns, fitted)

    def table_lines(self, columns: list[list[str]], widths: list[int]) -> list[str]:
        cells = [
            [padded(cut(text, width), width) for text in column]
            for column, width in zip(columns, widths, strict=True)
        ]
        header, *rows = (GAP.join(row).rstrip() for row in zip(*cells, strict=True))
        return [self.coloured(header, BOLD), *rows]

    def error(self, message: str, hint: str | None) -> str:
        """Format an error and its hint, coloured and wrapped to the terminal's width."""
        lines: list[str] = []
        for line in escape_controls(message).split("\n"):
            prefix = " " * len("error: ") if lines else self.coloured("error:", RED) + " "
            fits = display_width(line) + len("error: ") <= self.width
            lines += (
                [prefix + line]
                if fits
                else wrap_with_hanging_indent(prefix, line.split(" "), self.width, len("error: "))
            )
        advice, example_label, example = escape_controls(hint or "").partition("Example: ")
        prefix = self.coloured("hint:", YELLOW) + " "
        if advice:
            lines += wrap_with_hanging_indent(prefix, advice.split(), self.width, len("hint: "))
        if example_label:  # not wrapped, so that it can be pasted
            lines.append((" " * len("hint: ") if advice else prefix) + example_label + example)
        return "\n".join(lines) + "\n"
