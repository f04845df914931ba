"""A value that may be of one of several types."""

from __future__ import annotations

from .json_data import Mismatch
from .problems import Problems
from .scalars import Choice, field_names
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


def keys_in(value: Any) -> int:
    """How many of the caller's keys a converted value has kept, at any depth."""
    if names := field_names(value):
        value = {name: getattr(value, name, None) for name in names}
    if isinstance(value, dict):
        return len(value) + sum(map(keys_in, value.values()))
    return sum(map(keys_in, value)) if isinstance(value, (list, tuple)) else 0


class OneOf(Shape):
    """A caller's value is of the first member that fits it as it is, or else that can read it."""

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

    def would_coerce(self, value: object) -> bool:
        return False  # its members say

    def read(self, value: Any, where: str, reading: Reading) -> Any:
        digits = value.lstrip("+-") if type(value) is str else ""
        is_code = self.takes_text and digits[:1] == "0" and digits[1:2].isdigit()  # a postcode
        members = [m for m in self.members if not (is_code and m.label in ("integer", "number"))]
        passes = [True] if reading.is_exact else [False] if reading.is_text else [True, False]
        detail = None
        for is_exact in passes:
            fits = []
            for member in sorted(members, key=lateness):
                trial = Reading(Problems(), is_secret=reading.is_secret, confine=reading.confine)
                trial.is_text, trial.is_exact = reading.is_text, is_exact
                converted = trial.convert(member, value, where)
                if not trial.problems.count:
                    fits.append(converted)
                    if not trial.has_made_model:  # a model drops the keys that it does not know
                        break
                    reading.has_made_model = True
                elif not member.is_leaf and isinstance(value, (list, dict)) and not is_exact:
                    detail = detail or f"({trial.problems.messages[0][:200]})"
            if fits:
                return max(fits, key=keys_in) if len(fits) > 1 else fits[0]
        raise Refusal(joined(" ", f"expected {self.expects}", detail))

    def check(self, value: Any) -> None:
        reasons = []
        for member in self.members:
            try:
                return member.check(value)
            except Mismatch as error:
                reasons.append(f"{error.where} {error}".strip()[:500])
        raise Mismatch(f"fits no member of its union ({'; '.join(reasons)})")
