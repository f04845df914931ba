"""A value that may be of one of several types."""

from __future__ import annotations

from ..base.json_data import OutputError, is_canonical_number
from ..base.text import join_nonempty
from .problems import Problems
from .scalars import ChoiceShape, field_names
from .shapes import InputConverter, InputError, Shape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..base.shims import JsonObject


# Members of these types are tried last, in this order, since they accept almost any value.
LATE_LABELS = {"number": 1, "decimal": 1, "base64": 2, "path": 3, "string": 4}


def union_order(shape: Shape) -> int:
    """Return a sort key for the order in which a union's members are tried."""
    return 0 if isinstance(shape.bare(), ChoiceShape) else LATE_LABELS.get(shape.label, 0)


def count_keys(value: Any) -> int:
    """Count the keys in a converted value, at any depth. The member that keeps the most wins."""
    if names := field_names(value):
        value = {name: getattr(value, name, None) for name in names}
    if isinstance(value, dict):
        return len(value) + sum(map(count_keys, value.values()))
    return sum(map(count_keys, value)) if isinstance(value, (list, tuple)) else 0


class UnionShape(Shape):
    """A union.

    The first member that matches a value's JSON type wins, or else the first that can convert it.
    """

    def __init__(self, members: list[Shape]) -> None:
        self.members = members
        self.choices = [
            each for member in members if isinstance(each := member.bare(), ChoiceShape)
        ]
        labels = [m.label for m in members if not isinstance(m.bare(), ChoiceShape)]
        labels += [spelling for choice in self.choices for spelling in choice.spellings]
        self.label = "|".join(dict.fromkeys(labels))
        self.expects = ", or ".join(dict.fromkeys(member.expects for member in members))
        self.is_leaf = all(member.is_leaf for member in members)
        self.repeats = any(member.repeats and member.width == 1 for member in members)
        self.takes_text = any(union_order(member) == LATE_LABELS["string"] for member in members)

    def schema(self, output: bool) -> JsonObject:
        return {"anyOf": [member.schema(output) for member in self.members]}

    def from_words(self, words: Any) -> Any:
        """Treat one word as a single value if the union allows that, and several as a list."""
        if type(words) is list and len(words) == 1:
            if words[0][:1] in ("[", "{") or any(member.is_leaf for member in self.members):
                return words[0]
        return words

    def would_coerce(self, value: object) -> bool:
        return False  # each member is asked in turn

    def has_type_of(self, value: object) -> bool:
        return any(member.has_type_of(value) for member in self.members)

    def read(self, value: Any, where: str, converter: InputConverter) -> Any:
        # If the union allows text, `007` and `1.10` are text: as numbers they would change.
        is_text = self.takes_text and type(value) is str and not is_canonical_number(value)
        members = [m for m in self.members if not (is_text and m.label in ("integer", "number"))]
        passes = [True] if converter.is_exact else [False] if converter.is_text else [True, False]
        detail = None
        for is_exact in passes:
            fits = []
            for member in sorted(members, key=union_order):
                trial = InputConverter(
                    Problems(), is_secret=converter.is_secret, confine=converter.confine
                )
                trial.is_text, trial.is_exact = converter.is_text, is_exact
                converted = trial.convert(member, value, where)
                if not trial.problems.count:
                    fits.append(converted)
                    if not trial.has_made_model:  # a model drops the keys that it does not know
                        break
                    converter.has_made_model = True
                elif not member.is_leaf and isinstance(value, (list, dict)) and not is_exact:
                    detail = detail or f"({trial.problems.messages[0][:200]})"
            if fits:
                return max(fits, key=count_keys) if len(fits) > 1 else fits[0]
        raise InputError(join_nonempty(" ", f"expected {self.expects}", detail))

    def check(self, value: Any) -> None:
        reasons = []
        for member in self.members:
            try:
                return member.check(value)
            except OutputError as error:
                reasons.append(f"{error.where} {error}".strip()[:500])
        raise OutputError(f"matches none of the types in its union ({'; '.join(reasons)})")
