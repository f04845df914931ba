"""Python values to JSON, and callers' JSON to Python values."""

from __future__ import annotations

import sys

from .media import MEDIA_PLACES, Media, MediaResult, foreign_content_problem
from .redaction import quote
from .shims import import_module
from .text import as_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .shims import JsonObject, T


MAX_INPUT_BYTES = 16 * 1024 * 1024
MAX_INPUT_DEPTH = 100
INFINITY = float("inf")
ALWAYS_VALID = {str, int, bool, type(None)}


class ExactNumber(float):
    """A number that is written with its original digits, such as `1.10`. Make it by `exact_number`.

    The C encoder cannot write it, so JSON takes a slower path while any of these is alive.
    """

    alive: list[None] = []  # a counter that threads can share

    def __new__(cls, text: str | float) -> ExactNumber:
        cls.alive.append(None)
        return super().__new__(cls, text)

    def __init__(self, text: str) -> None:
        self.text = text

    def __del__(self) -> None:
        self.alive.pop()

    def __repr__(self) -> str:
        return self.text


def exact_number(text: str) -> float:
    """Parse a JSON number that has a fraction or an exponent, without losing any of its digits."""
    number = float(text)
    return number if repr(number) == text else ExactNumber(text)


JSON_TYPES = {*ALWAYS_VALID, float, ExactNumber, list, dict}
CONVERTERS: dict[str, Callable[[Any], object]] = {  # the first that is among a type's bases wins
    "enum.Enum": lambda member: as_json_type(member.value),
    "datetime.date": lambda day: day.isoformat(),
    "datetime.time": lambda moment: moment.isoformat(),
    "datetime.timedelta": lambda length: iso_duration(length),
    "builtins.bytes": lambda data: import_module("base64").b64encode(data).decode(),
    "builtins.set": lambda items: sorted_set(items),
    "builtins.frozenset": lambda items: sorted_set(items),
    "decimal.Decimal": lambda number: str(number) if number.is_finite() else float(number),
    "pathlib.PurePath": str,
    "uuid.UUID": str,
    "builtins.str": str.__str__,
    "builtins.int": int,
    "builtins.float": float,
    "builtins.tuple": list,
    "builtins.list": list,
    "builtins.dict": dict,
}
converters_by_type: dict[type, Callable[[Any], object]] = {MediaResult: MediaResult.as_json}


class OutputError(ValueError):
    """A command's result does not match its declared type, or cannot be written as JSON.

    `where` is the path to the wrong part, such as `.rows[0]`. Each container adds its own step as
    the error passes through it.
    """

    where = ""


def type_name(kind: object) -> str:
    """Name a type without importing it: `pathlib.Path`."""
    package = getattr(kind, "__module__", "").partition(".")[0]
    return f"{package}.{getattr(kind, '__name__', '')}"


def is_finite(number: float) -> bool:
    return -INFINITY < number < INFINITY


def without_none(entries: T) -> T:
    """Return a copy of a dict without the keys whose value is None."""
    return {key: value for key, value in entries.items() if value is not None}  # type: ignore


def as_json_type(value: Any) -> Any:
    """Convert a value to a JSON type, but leave the items inside a list or dict as they are."""
    kind = type(value)
    if kind in JSON_TYPES:
        return value
    if kind not in converters_by_type:
        converters_by_type[kind] = converter_for(kind)
    return converters_by_type[kind](value)


def converter_for(kind: type) -> Callable[[Any], object]:
    """Return the function that converts values of this class to a JSON type."""
    if problem := MEDIA_PLACES if issubclass(kind, Media) else foreign_content_problem(kind):
        raise OutputError(f"cannot be sent: {problem}")
    bases = {type_name(base) for base in kind.__mro__}
    is_pydantic = any(base.startswith(("pydantic.", "pydantic_core.")) for base in bases)
    if is_pydantic or hasattr(kind, "__pydantic_serializer__"):
        return lambda value: sys.modules["pydantic_core"].to_jsonable_python(value, by_alias=True)
    if hasattr(kind, "__dataclass_fields__") and "enum.Enum" not in bases:
        keys = [field.name for field in sys.modules["dataclasses"].fields(kind)]
        return lambda instance: {key: getattr(instance, key) for key in keys}
    for name, converter in CONVERTERS.items():
        if name in bases:
            return converter
    raise OutputError(f"holds a value of type {kind.__name__}, which cannot be written as JSON")


def sorted_set(items: set[Any]) -> list[object]:
    """Sort a set, so that its JSON is the same on each run."""
    try:
        return sorted(items)
    except TypeError:
        return sorted(items, key=repr)


def iso_duration(length: Any) -> str:
    """Format a timedelta in ISO 8601, such as `PT1H30M`."""
    sign, length = "-" if length.days < 0 else "", abs(length)
    minutes, seconds = divmod(length.seconds, 60)
    exact_seconds = f"{seconds}.{length.microseconds:06}".rstrip("0").rstrip(".")
    parts = [f"{minutes // 60}H", f"{minutes % 60}M", f"{exact_seconds}S"]
    clock = "".join(part for part in parts if part[:-1] != "0")
    days = f"{length.days}D" if length.days else ""
    return f"{sign}P{days}" + (f"T{clock or '0S'}" if clock or not days else "")


def as_json_types(value: Any, allow_nan: bool = False) -> Any:
    """Convert a value, and everything inside it, to JSON types."""
    value = as_json_type(value)
    if type(value) is dict:
        entries = {}
        for key, item in value.items():
            name = key if type(key) is str else as_json_key(key)
            is_valid = type(item) in ALWAYS_VALID
            entries[name] = item if is_valid else as_json_member(name, item, allow_nan)
        return entries
    if type(value) is list:
        return [
            item if type(item) in ALWAYS_VALID else as_json_member(index, item, allow_nan)
            for index, item in enumerate(value)
        ]
    if type(value) is float and not (allow_nan or is_finite(value)):
        raise OutputError("holds a number that is not finite")
    return value


def as_json_member(place: str | int, value: object, allow_nan: bool) -> Any:
    """Convert one item of a list or dict, and add its index or key to any error."""
    try:
        return as_json_types(value, allow_nan)
    except OutputError as error:
        error.where = (f"[{place}]" if type(place) is int else f".{place}") + error.where
        raise


def strings_in(value: object) -> list[str]:
    """Return all the strings in a JSON value, at any depth."""
    if isinstance(value, (dict, list)):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in strings_in(item)]
    return [value] if isinstance(value, str) else []


def as_json_key(key: object) -> str:
    """Convert a dict's key to text, as the `json` module does."""
    if key is not None and not isinstance(key, (str, int, float)):
        raise OutputError("holds a key that is not a string")
    return as_text(as_json_types(key))


def dump_json(value: object, *, ascii: bool = False) -> str:
    return json_dumper(ascii)(value)


json_dumpers: dict[bool, Callable[[object], str]] = {}
# A terminal acts on these characters, or a reader splits lines at them.
UNSAFE_IN_JSON = "[\x80-\x9f\u2028\u2029]"


def json_dumper(ascii: bool) -> Callable[[object], str]:
    """Return a function that writes a value as one line of compact JSON.

    It calls the C encoder behind `json.dumps` directly. That saves importing `json` and `re`, a
    quarter of a short run, and setting an encoder up again for each item of a stream.
    """
    if ascii in json_dumpers:
        return json_dumpers[ascii]
    c_json = import_module("_json")
    encode_text = c_json.encode_basestring_ascii if ascii else c_json.encode_basestring
    encode = c_json.make_encoder(
        markers=None,  # no check for cycles: one ends in RecursionError, and the rest go faster
        default=as_json_type,
        encoder=encode_text,
        indent=None,
        key_separator=":",
        item_separator=",",
        sort_keys=False,
        skipkeys=False,
        allow_nan=False,
    )

    def encode_exactly(value: Any) -> str:
        value = as_json_type(value)
        if type(value) is dict:
            keys = [encode_text(key if type(key) is str else as_json_key(key)) for key in value]
            members = zip(keys, map(encode_exactly, value.values()), strict=True)
            return "{" + ",".join(map(":".join, members)) + "}"
        if type(value) is list:
            return "[" + ",".join(map(encode_exactly, value)) + "]"
        return value.text if type(value) is ExactNumber else "".join(encode(value, 0))

    def dump(value: object) -> str:
        try:
            text = encode_exactly(value) if ExactNumber.alive else "".join(encode(value, 0))
        except (ValueError, TypeError):
            as_json_types(value)  # slower, but its error says which part is wrong
            raise
        if text.isascii() or text.isprintable():
            return text
        import re

        return re.sub(UNSAFE_IN_JSON, lambda found: f"\\u{ord(found[0]):04x}", text)

    return json_dumpers.setdefault(ascii, dump)


class JsonFloat(float):
    """A JSON number that remembers its digits, in case a Decimal wants them."""

    def __init__(self, text: str) -> None:
        self.text = text


def is_canonical_number(word: str) -> bool:
    """Whether a word is a number that would be written back the same: `1.5`, but not `1.10`."""
    try:
        return word == str(int(word) if word.lstrip("-").isdigit() else float(word))
    except ValueError:
        return False


def load_json(data: str | bytes) -> Any:
    """Parse a caller's JSON. Raises ValueError for a repeated key or too deep a nesting."""
    import json

    try:
        value = json.loads(data, parse_float=JsonFloat, object_pairs_hook=with_unique_keys)
        brackets = sum(map(data.count, "[{" if isinstance(data, str) else b"[{"))  # type: ignore
        if brackets <= MAX_INPUT_DEPTH or not is_too_deep(value):
            return value
    except RecursionError:
        pass
    raise ValueError(f"it is nested more than {MAX_INPUT_DEPTH} levels deep")


def is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_INPUT_DEPTH + 1):
        containers = [each for each in level if type(each) is dict or type(each) is list]
        if not containers:
            return False
        level = []
        for container in containers:
            level.extend(container.values() if isinstance(container, dict) else container)
    return True


def with_unique_keys(pairs: list[tuple[str, object]]) -> JsonObject:
    """Build a dict from a JSON object's pairs, and raise ValueError for a repeated key."""
    entries = dict(pairs)
    if len(entries) < len(pairs):
        seen = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"the key {quote(key)} appears twice")
            seen.add(key)
    return entries
