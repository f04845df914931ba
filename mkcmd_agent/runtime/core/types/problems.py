"""Collecting the problems with a caller's arguments, so that one error can list them all."""

from __future__ import annotations

from ..base.errors import UsageError
from ..base.redaction import quote
from ..base.text import closest_match

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

MAX_PROBLEMS = 20


class Problems:
    """The messages and hints that will make up one UsageError."""

    def __init__(self) -> None:
        self.count = 0
        self.messages: list[str] = []  # problems past the limit are only counted
        self.hints: list[str] = []

    def add(self, message: str, *hints: str | None) -> None:
        self.count += 1
        if self.count <= MAX_PROBLEMS:
            self.messages.append(message)
            for hint in filter(None, hints):
                self.add_hint(hint)

    def add_hint(self, hint: str, *, last: bool = False) -> None:
        """Add a hint once. With `last`, move it to the end if it is there already."""
        if last and hint in self.hints:
            self.hints.remove(hint)
        if hint not in self.hints:
            self.hints.append(hint)

    def is_full(self) -> bool:
        return self.count >= MAX_PROBLEMS

    def add_unknown(
        self, kind: str, name: str, known: Collection[str], meant: str | None = None
    ) -> str | None:
        """Report a name that is not among `known`, and return the one that was likely meant."""
        if not meant and not self.is_full():
            meant = closest_match(name, known)
        self.add(
            f"Unknown {kind}: {quote(name)}.",
            meant and f"Did you mean {meant}?",
            f"Valid names: {', '.join(known) or 'none'}.",
        )
        return meant

    def as_error(self, fallback_hint: str) -> UsageError:
        lines = list(self.messages)
        if self.count > len(lines):
            lines.append(f"And {self.count - len(lines)} more.")
        return UsageError("\n".join(lines), " ".join(self.hints) or fallback_hint)
