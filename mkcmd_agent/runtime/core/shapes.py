"""A shape is one type. It writes the JSON Schema, reads a caller's value and checks a result."""

from __future__ import annotations

from .json_data import JsonFloat, Mismatch, as_json_type, as_json_types, load_json
from .problems import Problems
from .redaction import quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from pathlib import Path
    from typing import Any

    from .base import JsonObject


class Refusal(ValueError):
    """Why a caller's value is wrong, where there is more to say than its shape's `expects`."""


class Reading:
    """What the shapes need to know while they read the value of one parameter."""

    def __init__(
        self,
        problems: Problems,
        *,
        from_argv: bool = False,
        is_secret: bool = False,
        confine: Callable[[Path], object] | None = None,
    ) -> None:
        self.problems = problems
        self.from_argv = from_argv  # there, the items of a list have no indexes to name
        self.is_secret = is_secret
        self.confine = confine  # raises for a path that the caller may not name
        self.is_text = False  # the value is words from argv or a variable, which have no type
        self.is_exact = False  # a union is looking for a member of the value's own JSON type
        self.has_made_model = False

    def convert(self, shape: Shape, value: object, where: str, *, is_text: bool = False) -> Any:
        """The value in its Python type; or else as it was, with a problem noted."""
        was_text = self.is_text
        if is_text or (was_text and shape.opener):
            self.is_text = not is_json_text(value, shape.opener)
        try:
            if self.is_exact and shape.would_coerce(value):
                raise ValueError
            data = shape.from_words(value) if is_text else value
            return shape.read(data if type(data) is JsonFloat else as_json_type(data), where, self)
        except (ValueError, ArithmeticError) as error:
            reason = error if isinstance(error, Refusal) else f"expected {shape.expects}"
            shown = "" if self.is_secret else f", got {quote(value)}"
            self.problems.add(f"Invalid value for {where}: {reason}{shown}.")
            return value
        finally:
            self.is_text = was_text


def is_json_text(words: object, opener: str) -> bool:
    first = words[0] if type(words) is list and words else words
    return bool(opener) and type(first) is str and first.lstrip().startswith(opener)


class Shape:
    """Any JSON value, and the base of the narrower shapes."""

    label = "json"  # its name in help and describe
    expects = "a JSON value with finite numbers"
    nullable = False
    is_leaf = False
    repeats = False  # its flag may be given again
    width = 1  # how many words its flag takes
    opener = ""  # the bracket that starts it, where it is given as JSON text
    native: type | None = None  # a result of exactly this type needs no further check

    def schema(self, output: bool) -> JsonObject:
        return {}

    def from_words(self, words: Any) -> Any:
        """What argv or a variable gave, as JSON would have it."""
        if type(self) is not Shape or type(words) is not str:
            return words
        try:
            return as_json_types(load_json(words))
        except ValueError:  # it is plain text
            return words

    def read(self, value: Any, where: str, reading: Reading) -> Any:
        """Convert a caller's value, or raise ValueError."""
        return as_json_types(value)

    def would_coerce(self, value: object) -> bool:
        """Whether reading it would make text into something else, or a number into text."""
        if isinstance(value, str):
            return bool(self.opener) or self.label in ("integer", "number", "boolean")
        return self.label in ("string", "path")

    def check(self, value: Any) -> None:
        """Raise Mismatch unless `value`, as JSON, fits the output schema."""

    def bare(self) -> Shape:
        """This shape without `| None` and `Param`."""
        return self

    def mismatch(self, value: object) -> Mismatch:
        return Mismatch(f"should be {self.expects}, not {quote(value)}")
