"""Plain text, which is never wrapped, cut or coloured. The `terminal` surface builds on it."""

from __future__ import annotations

from .errors import ErrorJson
from .text import aligned, escape_controls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


class Layout:
    def __init__(self, *, at_terminal: bool = False) -> None:
        self.at_terminal = at_terminal

    def data(self, text: str) -> str:
        return escape_controls(text) if self.at_terminal else text

    def prose(self, text: str) -> list[str]:
        return [text]

    def usage(self, line: str) -> list[str]:
        return [f"Usage: {line}"]

    def section(self, title: str, rows: Sequence[Sequence[str]]) -> list[str]:
        return ["", f"{title}:", *aligned(list(zip(*rows, strict=True)), "  ")]

    def table(self, columns: list[list[str]], indent: int) -> list[str]:
        return aligned(columns)

    def error(self, error: ErrorJson) -> str:
        message = error["message"].replace("\n", "\n       ")
        hint = f"hint: {error['hint']}\n" if error.get("hint") else ""
        return escape_controls(f"error: {message}\n{hint}")
