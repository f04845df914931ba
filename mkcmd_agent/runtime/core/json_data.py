"""Python values to JSON, and callers' JSON to Python values."""

from __future__ import annotations

import sys

from .base import import_module
from .redaction import quote
from .text import as_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .base import JsonObject, T

MAX_INPUT_BYTES = 16 * 1024 * 1024
MAX_INPUT_DEPTH = 100
INFINITY = float("inf")
ALWAYS_VALID = {str, int, bool, type(None)}
JSON_TYPES = {*ALWAYS_VALID, float, list, dict}
CONVERTERS: dict[str, Callable[[Any], object]] = {  # the first that is among a type's bases wins
    "enum.Enum": lambda member: as_json_type(member.value),
    "datetime.date": lambda day: day.isoformat(),
    "datetime.time": lambda moment: moment.isoformat(),
    "datetime.timedelta": lambda length: iso_duration(length),
    "builtins.bytes": lambda data: import_module("base64").b64encode(data).decode(),
    "builtins.set": lambda items: in_order(items),
    "builtins.frozenset": lambda items: in_order(items),
    "decimal.Decimal": lambda number: str(number) if number.is_finite() else float("nan"),
    "pathlib.PurePath": str,
    "uuid.UUID": str,
    "builtins.str": str.__str__,
    "builtins.int": int,
    "builtins.float": float,
    "builtins.tuple": list,
    "builtins.list": list,
    "builtins.dict": dict,
}
converters_by_type: dict[type, Callable[[Any], object]] = {}


class Mismatch(ValueError):
    """A result is not what it should be. `where` grows as the error passes each container."""

    where = ""


def type_name(kind: object) -> str:
    """Name a type without importing it: `pathlib.Path`."""
    package = getattr(kind, "__module__", "").partition(".")[0]
    return f"{package}.{getattr(kind, '__name__', '')}"


def is_finite(number: float) -> bool:
    return -INFINITY < number < INFINITY


def without_none(entries: T) -> T:
    """A copy of a dict, less the keys that have nothing to say."""
    return {key: value for key, value in entries.items() if value is not None}  # type: ignore


def as_json_type(value: Any) -> Any:
    """Convert the outermost layer of a value."""
    kind = type(value)
    if kind in JSON_TYPES:
        return value
    if kind not in converters_by_type:
        converters_by_type[kind] = converter_for(kind)
    return converters_by_type[kind](value)


def converter_for(kind: type) -> Callable[[Any], object]:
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
    raise Mismatch(f"holds a value of type {kind.__name__}, which is not JSON")


def in_order(items: set[Any]) -> list[object]:
    try:
        return sorted(items)
    except TypeError:
        return sorted(items, key=repr)


def iso_duration(length: Any) -> str:
    sign, length = "-" if length.days < 0 else "", abs(length)
    minutes, seconds = divmod(length.seconds, 60)
    exact_seconds = f"{seconds}.{length.microseconds:06}".rstrip("0").rstrip(".")
    parts = [f"{minutes // 60}H", f"{minutes % 60}M", f"{exact_seconds}S"]
    clock = "".join(part for part in parts if part[:-1] != "0")
    days = f"{length.days}D" if length.days else ""
    return f"{sign}P{days}" + (f"T{clock or '0S'}" if clock or not days else "")


def as_json_types(value: Any) -> Any:
    """Convert a value throughout."""
    value = as_json_type(value)
    if type(value) is dict:
        entries = {}
        for key, item in value.items():
            name = key if type(key) is str else as_json_key(key)
            entries[name] = item if type(item) in ALWAYS_VALID else as_json_member(name, item)
        return entries
    if type(value) is list:
        return [
            item if type(item) in ALWAYS_VALID else as_json_member(index, item)
            for index, item in enumerate(value)
        ]
    if type(value) is float and not is_finite(value):
        raise Mismatch("holds a number that is not finite")
    return value


def as_json_member(place: str | int, value: object) -> Any:
    try:
        return as_json_types(value)
    except Mismatch as error:
        error.where = (f"[{place}]" if type(place) is int else f".{place}") + error.where
        raise


def strings_in(value: object) -> list[str]:
    """Those of a JSON value, at any depth."""
    if isinstance(value, (dict, list)):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in strings_in(item)]
    return [value] if isinstance(value, str) else []


def as_json_key(key: object) -> str:
    """The keys that `json` takes, spelled as it spells them."""
    if key is not None and not isinstance(key, (str, int, float)):
        raise Mismatch("holds a key that is not a string")
    return as_text(as_json_types(key))


def dump_json(value: object, *, ascii: bool = False, indent: int | None = None) -> str:
    return json_dumper(ascii, indent)(value)


json_dumpers: dict[tuple[bool, int | None], Callable[[object], str]] = {}


def json_dumper(ascii: bool, indent: int | None = None) -> Callable[[object], str]:
    """`json.dumps` sets its encoder up for each value, which is half the time of a short one."""
    if (ascii, indent) in json_dumpers:
        return json_dumpers[ascii, indent]
    import json
    import re

    module: Any = json.encoder
    encode = module.JSONEncoder(
        ensure_ascii=ascii,
        allow_nan=False,
        check_circular=False,  # a cycle ends in RecursionError, and the rest go faster
        indent=indent,
        separators=(",", ": " if indent else ":"),
        default=as_json_type,
    ).iterencode
    if module.c_make_encoder and not indent:
        text = module.encode_basestring_ascii if ascii else module.encode_basestring
        encode = module.c_make_encoder(
            None, as_json_type, text, None, ":", ",", False, False, False
        )

    def dump(value: object) -> str:
        try:
            text = "".join(encode(value, 0))
        except (ValueError, TypeError):
            as_json_types(value)  # slower, but its error says where the fault is
            raise
        if text.isascii() or text.isprintable():
            return text
        # A terminal acts on these, or a reader splits lines at them.
        return re.sub("[\x80-\x9f\u2028\u2029]", lambda c: f"\\u{ord(c[0]):04x}", text)

    return json_dumpers.setdefault((ascii, indent), dump)


class JsonFloat(float):
    """A JSON number that remembers its digits, in case a Decimal wants them."""

    def __init__(self, text: str) -> None:
        self.text = text


def load_json(data: str | bytes) -> Any:
    """Parse a caller's JSON. Raises ValueError for a repeated key or too deep a nesting."""
    import json

    try:
        value = json.loads(data, parse_float=JsonFloat, object_pairs_hook=with_unique_keys)
        has_room_to_nest = len(data) > 2 * MAX_INPUT_DEPTH
        if not (has_room_to_nest and is_too_deep(value)):
            return value
    except RecursionError:
        pass
    raise ValueError(f"it is nested over {MAX_INPUT_DEPTH} deep")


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
    entries = dict(pairs)
    if len(entries) < len(pairs):
        seen = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"the key {quote(key)} appears twice")
            seen.add(key)
    return entries
