"""Plain text, which is never wrapped, cut or coloured. The `terminal` surface builds on it."""

from __future__ import annotations

from ..base.text import align_columns, escape_controls, join_nonempty

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


MAX_NAME_WIDTH = 36  # in help


class Layout:
    """Formats help, tables and errors as plain text."""

    def __init__(self, *, at_terminal: bool = False) -> None:
        self.at_terminal = at_terminal

    def data(self, text: str) -> str:
        """Prepare a value from a result for printing. At a terminal, escape control characters."""
        return escape_controls(text) if self.at_terminal else text

    def prose(self, text: str) -> list[str]:
        """Return the lines for paragraphs of help. Only the terminal's layout wraps them."""
        return [text]

    def usage(self, line: str) -> list[str]:
        return [f"Usage: {line}"]

    def section(self, title: str, rows: Sequence[Sequence[str]]) -> list[str]:
        columns = list(zip(*rows, strict=True))
        return ["", f"{title}:", *align_columns(columns, "  ", MAX_NAME_WIDTH)]

    def table(self, columns: list[list[str]], indent: int) -> list[str]:
        return align_columns(columns)

    def row_table(self, columns: list[list[str]], *, may_drop: bool) -> list[str]:
        """Return a header, and one line for each row. A terminal may drop what it cannot fit."""
        return align_columns(columns)

    def error(self, message: str, hint: str | None) -> str:
        lines = ["error: " + message.replace("\n", "\n       "), f"hint: {hint}" if hint else None]
        return escape_controls(join_nonempty("\n", *lines) + "\n")
