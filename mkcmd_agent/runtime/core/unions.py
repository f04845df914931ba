"""A value that may be of one of several types."""

from __future__ import annotations

from .json_data import Mismatch
from .problems import Problems
from .scalars import Choice
from .shapes import Reading, Refusal, Shape
from .text import joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .base import JsonObject

# These come last, in this order, as each takes values that fit another member better.
LATE_LABELS = {"number": 1, "decimal": 1, "base64": 2, "path": 3, "string": 4}


def lateness(shape: Shape) -> int:
    return 0 if isinstance(shape.bare(), Choice) else LATE_LABELS.get(shape.label, 0)


class OneOf(Shape):
    """A caller's value is of the first member that fits."""

    def __init__(self, members: list[Shape]) -> None:
        self.members = members
        self.choices = [each for member in members if isinstance(each := member.bare(), Choice)]
        labels = [m.label for m in members if not isinstance(m.bare(), Choice)]
        labels += [spelling for choice in self.choices for spelling in choice.spellings]
        self.label = "|".join(dict.fromkeys(labels))
        self.expects = ", or ".join(dict.fromkeys(member.expects for member in members))
        self.is_leaf = all(member.is_leaf for member in members)
        self.repeats = any(member.repeats and member.width == 1 for member in members)
        self.takes_text = any(lateness(member) == LATE_LABELS["string"] for member in members)

    def schema(self, output: bool) -> JsonObject:
        return {"anyOf": [member.schema(output) for member in self.members]}

    def from_words(self, words: Any) -> Any:
        """One word is a single value where it can be, and several are a list."""
        if type(words) is list and len(words) == 1:
            if words[0][:1] in ("[", "{") or any(member.is_leaf for member in self.members):
                return words[0]
        return words

    def read(self, value: Any, where: str, reading: Reading) -> Any:
        has_leading_zero = type(value) is str and value[:1] == "0" and value[1:2].isdigit()
        detail = None
        for member in sorted(self.members, key=lateness):
            if self.takes_text and has_leading_zero and member.label in ("integer", "number"):
                continue  # a postcode, not a number
            trial = Reading(Problems(), is_secret=reading.is_secret, confine=reading.confine)
            converted = trial.convert(member, value, where)
            if not trial.problems.count:
                return converted
            if not member.is_leaf and isinstance(value, (list, dict)):
                detail = detail or f"({trial.problems.messages[0][:200]})"
        raise Refusal(joined(" ", f"expected {self.expects}", detail))

    def check(self, value: Any) -> None:
        reasons = []
        for member in self.members:
            try:
                return member.check(value)
            except Mismatch as error:
                reasons.append(f"{error.where} {error}".strip()[:500])
        raise Mismatch(f"fits no member of its union ({'; '.join(reasons)})")

    def fields(self) -> list[str] | None:
        keys = []
        for member in self.members:
            own_keys = member.fields()
            if own_keys is None:
                return None
            keys += own_keys
        return list(dict.fromkeys(keys))
