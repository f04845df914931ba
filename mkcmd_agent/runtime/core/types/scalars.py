"""The shapes of single values."""

from __future__ import annotations

import sys

from ..base.json_data import (
    ExactNumber,
    JsonFloat,
    OutputError,
    as_json_type,
    as_json_types,
    converter_for,
    converters_by_type,
    is_finite,
    type_name,
)
from ..base.paths import expand_home, is_stdout_path, path_from_text
from ..base.shims import import_module
from ..base.text import FALSE_WORDS, TRUE_WORDS, as_text
from .shapes import InputConverter, InputError, Shape
from .times import iso_clock, parse_date, parse_datetime, parse_duration

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from ..base.shims import JsonObject


SCALARS = {  # by type: its label, its JSON type, what an error says was expected
    "builtins.str": ("string", "string", "a string"),
    "builtins.int": ("integer", "integer", "an integer"),
    "builtins.float": ("number", "number", "a finite number"),
    "builtins.bool": ("boolean", "boolean", "true or false"),
    "builtins.NoneType": ("null", "null", "null"),
    "pathlib.Path": ("path", "string", "a path"),
    "datetime.date": ("date", "string", "a date such as 2026-01-31"),
    "datetime.datetime": ("date-time", "string", "a time such as 2026-01-31T09:30:00Z"),
    "datetime.time": ("time", "string", "a time of day such as 09:30"),
    "datetime.timedelta": ("duration", "string", "a duration such as 90s, 5m, 2h, 7d or PT1H30M"),
    "builtins.bytes": ("base64", "string", "base64"),
    "decimal.Decimal": ("decimal", "string", "a finite decimal number"),
    "uuid.UUID": ("uuid", "string", "a UUID"),
}
# Clients enforce an output's format, and `date-time` would reject a time with no zone.
OUTPUT_FORMATS = ("date", "uuid")
LARGEST_EXACT_FLOAT = 2**53


class ScalarShape(Shape):
    """One of the types in SCALARS."""

    is_leaf = True

    def __init__(self, kind: Any) -> None:
        self.kind = self.native = kind
        self.label, self.json_type, self.expects = SCALARS[type_name(kind)]
        self.has_format = self.label != self.json_type  # it travels as text

    def schema(self, output: bool) -> JsonObject:
        if self.kind is bytes:
            return {"type": "string", "contentEncoding": "base64"}
        if self.has_format and (not output or self.label in OUTPUT_FORMATS):
            return {"type": self.json_type, "format": self.label}
        return {"type": self.json_type}

    def read(self, value: Any, where: str, converter: InputConverter) -> Any:
        converted = self.parse(value)
        if self.label == "path":
            if converter.confine:
                if str(converted) == "-":
                    raise InputError(
                        "expected a file, since an MCP tool has no standard input or output"
                    )
                converter.confine(converted)
            if is_stdout_path(str(converted)):
                raise InputError("expected a file, since stdout is reserved for the result")
        return converted

    def parse(self, value: Any) -> Any:
        """Convert text or a JSON value to this type, or raise ValueError."""
        kind, label = self.kind, self.label
        if type(value) is kind and kind is not float:
            return value
        if kind is int and type(value) is str and value.isascii() and value.isdigit():
            return int(value)  # the usual case, kept quick for long lists
        if label in ("integer", "number", "decimal"):
            return self.parse_number(value)
        value = number_as_text(value) if self.json_type == "string" else value
        if type(value) is str and kind is str:
            return value
        if (
            type(value) is not str
            or not (value or kind is bytes)
            or "\0" in value
            or label == "null"
        ):
            raise ValueError
        return TEXT_PARSERS[label](kind, value)

    def parse_number(self, value: Any) -> Any:
        if self.kind is int and isinstance(value, float):
            if value.is_integer() and abs(value) < LARGEST_EXACT_FLOAT:
                return int(value)
        text = str(number_as_text(value))
        # Python alone would also take `1_0`, ` 1` and the digits of other scripts.
        if not text.isascii() or "_" in text or text != text.strip():
            raise ValueError
        number: Any = self.kind(text)
        if not (number.is_finite() if self.kind not in (int, float) else is_finite(number)):
            raise ValueError
        return number

    def check(self, value: Any) -> None:
        if type(value) is self.kind:
            return
        value = as_json_type(value)
        if type(value) is self.kind or (self.kind is float and type(value) in (int, ExactNumber)):
            return
        if not (self.has_format and type(value) is str and self.is_valid_text(value)):
            raise self.mismatch(value)

    def is_valid_text(self, text: str) -> bool:
        """Whether text is a valid value of this type. A database row may hold a date as text."""
        try:
            usual_spelling = as_json_type(self.parse(text))
        except (ValueError, ArithmeticError):
            return False
        return usual_spelling == text or self.label not in OUTPUT_FORMATS


class PathTextShape(ScalarShape):
    """A str with `Param(path=True)`: a path that keeps its spelling."""

    def __init__(self) -> None:
        super().__init__(str)
        self.label, _, self.expects = SCALARS["pathlib.Path"]
        self.has_format = True

    def parse(self, value: Any) -> Any:
        text = super().parse(value)
        if not text or "\0" in text:
            raise ValueError
        return expand_home(text)


def number_as_text(value: object) -> object:
    """Return a JSON number as the text that was written, and any other value unchanged.

    Models often send `94107` for a parameter that is text.
    """
    if type(value) is JsonFloat:
        return value.text
    return str(value) if type(value) is int else value


def parse_uuid(kind: Any, text: str) -> object:
    parsed = kind(text)
    # `UUID` hands its digits to `int`, which would skip a `_`, a sign or a space.
    if parsed.hex != text.lower().removeprefix("urn:uuid:").strip("{}").replace("-", ""):
        raise ValueError
    return parsed


def parse_boolean(text: str) -> bool:
    if text.lower() not in TRUE_WORDS + FALSE_WORDS:
        raise ValueError
    return text.lower() in TRUE_WORDS


TEXT_PARSERS: dict[str, Callable[[Any, str], object]] = {  # by label; each gets the type too
    "boolean": lambda _, text: parse_boolean(text),
    "path": path_from_text,
    "date": lambda _, text: parse_date(text),
    "date-time": lambda _, text: parse_datetime(text),
    "time": lambda kind, text: kind.fromisoformat(iso_clock(text)),
    "duration": lambda _, text: parse_duration(text),
    "base64": lambda _, text: import_module("base64").b64decode(
        "".join(text.split()), validate=True
    ),
    "uuid": parse_uuid,
}


class ChoiceShape(Shape):
    """A `Literal` or an `Enum`. Callers give the value, in any letter case that is unambiguous."""

    is_leaf = True

    def __init__(self, members: Iterable[Any]) -> None:
        self.members = {as_json_types(member): member for member in members}
        self.spellings = {as_text(value): member for value, member in self.members.items()}
        self.kinds = {type(value) for value in self.members}
        if not self.kinds or not self.kinds <= {str, int, float, bool}:
            raise TypeError("choices must be strings, numbers or booleans")
        self.is_mixed = len(self.kinds) > 1
        self.label = "json" if self.is_mixed else ScalarShape(*self.kinds).label
        has_names = str not in self.kinds and all(hasattr(m, "name") for m in self.members.values())
        self.names = {m.name.lower(): m for m in self.members.values()} if has_names else {}
        self.expects = "one of " + ", ".join([*self.names, *self.spellings])

    def schema(self, output: bool) -> JsonObject:
        typed = {} if self.is_mixed else {"type": self.label}
        names = ", ".join(f"{member.value} is {name}" for name, member in self.names.items())
        described = {"description": f"{names}."} if names and not output else {}
        return {**typed, "enum": list(self.members), **described}

    def read(self, value: Any, where: str, converter: InputConverter) -> Any:
        if type(value) is str and value not in self.spellings:
            spellings = self.spellings | self.names
            alike = [m for text, m in spellings.items() if text.casefold() == value.casefold()]
            if len(alike) == 1:
                return alike[0]
        spelling = as_text(ScalarShape(*self.kinds).parse(value))
        if spelling not in self.spellings:
            raise ValueError
        return self.spellings[spelling]

    def check(self, value: Any) -> None:
        value = as_json_type(value)
        if type(value) not in self.kinds or value not in self.members:
            raise self.mismatch(value)


class CustomShape(Shape):
    """Any other type: `Param(parse=...)` makes it from text, and `str` turns it back into text."""

    label, expects, is_leaf = "string", "a string", True

    def __init__(self, parse: Callable[[str], object], kind: object) -> None:
        self.parse = parse
        try:
            if isinstance(kind, type):
                converter_for(kind)
        except OutputError:
            converters_by_type[kind] = str  # type: ignore[index]

    def schema(self, output: bool) -> JsonObject:
        return {} if output else {"type": "string"}

    def read(self, value: Any, where: str, converter: InputConverter) -> Any:
        text = ScalarShape(str).parse(value)
        try:
            return with_checked_paths(self.parse(text), where, converter)
        except ValueError as error:
            raise InputError(str(error).rstrip(".") or "it cannot be parsed") from error


def field_names(value: object) -> Iterable[str]:
    """Return the fields that were set on a pydantic model, or all fields of a dataclass."""
    return getattr(value, "model_fields_set", None) or getattr(value, "__dataclass_fields__", ())


def with_checked_paths(value: Any, where: str, converter: InputConverter) -> Any:
    """Apply our rules for paths (`~`, the MCP root) to each Path in a value that other
    code built.
    """
    if hasattr(value, "__fspath__") and hasattr(value, "parts"):
        return ScalarShape(sys.modules["pathlib"].Path).read(str(value), where, converter)
    if type(value) is dict:
        return {
            with_checked_paths(k, where, converter): with_checked_paths(v, where, converter)
            for k, v in value.items()
        }
    if hasattr(value, "get_secret_value"):
        with_checked_paths(value.get_secret_value(), where, converter)
    if type_name(type(value)) == "collections.deque":
        return type(value)(
            [with_checked_paths(each, where, converter) for each in value], value.maxlen
        )
    if type(value) in (list, tuple, set, frozenset) or hasattr(value, "_make"):
        items = [with_checked_paths(item, where, converter) for item in value]
        return value._make(items) if hasattr(value, "_make") else type(value)(items)
    for name in field_names(value):
        member = getattr(value, name, None)
        if (read := with_checked_paths(member, where, converter)) != member:
            object.__setattr__(value, name, read)
    return value
