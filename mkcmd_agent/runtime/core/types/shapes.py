"""`Shape`, the base class of all parameter and result types."""

from __future__ import annotations

from ..base.json_data import (
    JsonFloat,
    OutputError,
    as_json_type,
    as_json_types,
    is_canonical_number,
    load_json,
)
from ..base.redaction import quote
from .problems import Problems

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from pathlib import Path
    from typing import Any

    from ..base.shims import JsonObject


class InputError(ValueError):
    """A caller's value is invalid, for a more specific reason than its type."""


class InputConverter:
    """Converts the value of one parameter, and holds the state that its shapes need."""

    def __init__(
        self,
        problems: Problems,
        *,
        from_argv: bool = False,
        is_secret: bool = False,
        confine: Callable[[Path], object] | None = None,
    ) -> None:
        self.problems = problems
        self.from_argv = from_argv  # errors then name a list's flag, not an index in it
        self.is_secret = is_secret
        self.confine = confine  # raises for a path that the caller may not name
        self.is_text = False  # the value came from argv or the environment, so it has no type
        self.is_exact = False  # a union is looking for a member of the value's own JSON type
        self.has_made_model = False  # pydantic has built a model, which may have dropped keys

    def convert(self, shape: Shape, value: object, where: str, *, is_text: bool = False) -> Any:
        """Return the value as its Python type. If it is invalid, record a problem instead."""
        was_text = self.is_text
        if is_text or (was_text and shape.opener):
            self.is_text = not is_json_text(value, shape.opener)
        try:
            if self.is_exact and shape.would_coerce(value):
                raise ValueError
            data = shape.from_words(value) if is_text else value
            return shape.read(data if type(data) is JsonFloat else as_json_type(data), where, self)
        except (ValueError, ArithmeticError) as error:
            reason = error if isinstance(error, InputError) else f"expected {shape.expects}"
            text = quote(value)
            shown = "" if self.is_secret or may_hold_a_password(text) else f", got {text}"
            self.problems.add(f"Invalid value for {where}: {reason}{shown}.")
            return value
        finally:
            self.is_text = was_text


def may_hold_a_password(quoted: str) -> bool:
    """Whether a value is an object, perhaps malformed, in which a key may name a credential."""
    _, _, members = quoted.upper().partition("{")
    return "PASS" in members or "SECRET" in members or "TOKEN" in members


def is_json_text(words: object, opener: str) -> bool:
    """Whether the caller's first word starts with `opener`, the bracket of a JSON value."""
    first = words[0] if type(words) is list and words else words
    return bool(opener) and type(first) is str and first.lstrip().startswith(opener)


class Shape:
    """A type: it has a JSON Schema, converts a caller's value, and validates a result."""

    label = "json"  # its name in help and describe
    expects = "a JSON value with finite numbers"  # completes "expected ..." in an error
    nullable = False
    is_leaf = False  # it is a single value, not a list or object
    repeats = False  # its flag may be given again
    width = 1  # how many words its flag takes
    opener = ""  # the bracket that starts it, where it is given as JSON text
    native: type | None = None  # a result of exactly this type needs no further check

    def schema(self, output: bool) -> JsonObject:
        """Return the JSON Schema for a result if `output` is true, or else for an argument."""
        return {}

    def from_words(self, words: Any) -> Any:
        """Turn text from argv or the environment into the JSON value that it stands for."""
        return words

    def read(self, value: Any, where: str, converter: InputConverter) -> Any:
        """Convert a caller's JSON value to the Python type, or raise ValueError."""
        return as_json_types(value)

    def would_coerce(self, value: object) -> bool:
        """Whether `read` would change the value's JSON type: text to number, or the reverse."""
        if isinstance(value, str):
            return bool(self.opener) or self.label in ("integer", "number", "boolean")
        return self.label in ("string", "path")

    def has_type_of(self, value: object) -> bool:
        """Whether a JSON value is of this shape's JSON type, whether or not it is valid."""
        if value is None:
            return self.nullable
        if self.opener or isinstance(value, (list, dict)):
            return isinstance(value, {"[": list, "{": dict}.get(self.opener, ()))
        is_text_type = self.label not in ("integer", "number", "boolean", "decimal", "json")
        return not self.would_coerce(value) and (isinstance(value, str) or not is_text_type)

    def check(self, value: Any) -> None:
        """Raise OutputError unless a result matches the output schema."""

    def bare(self) -> Shape:
        """Return the underlying shape, without `| None` and the limits of a `Param`."""
        return self

    def mismatch(self, value: object) -> OutputError:
        return OutputError(f"should be {self.expects}, not {quote(value)}")


class AnyShape(Shape):
    """Any JSON value. A word on the command line is JSON if it parses, and otherwise text."""

    def from_words(self, words: Any) -> Any:
        if type(words) is not str:
            return words
        try:
            value = load_json(words)
            as_json_types(value)  # refuses NaN and infinity
        except ValueError:
            return words
        is_number = isinstance(value, (int, float)) and type(value) is not bool
        return words if is_number and not is_canonical_number(words.strip()) else value

    def has_type_of(self, value: object) -> bool:
        return True
