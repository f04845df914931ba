"""Choosing the type of an input from its JSON Schema, and a valid value for its example."""

import math
import re
import warnings
from dataclasses import replace
from typing import NamedTuple

from mkcmd_agent.api.model import ANY, TEXT, Kind, ValueType
from mkcmd_agent.api.openapi.document import Node, as_node, text_of
from mkcmd_agent.api.openapi.schemas import Schemas, choices_of, kind_of
from mkcmd_agent.runtime.core import as_text

MAX_CHOICES = 200
MAX_PATTERN_LENGTH = 200
NO_REAL_LIMIT = 2**31 - 1  # from here on, a maximum only tells the size of the server's integers
MAX_NESTING = 2
KINDS = {"string", "integer", "number", "boolean", "array", "object"}
FORMATS: dict[str, tuple[Kind, str]] = {
    "date": ("date", "2026-01-31"),
    "date-time": ("datetime", "2026-01-31T09:30:00Z"),
    "password": ("password", "PASSWORD"),
    "byte": ("base64", "SGVsbG8="),
    "base64": ("base64", "SGVsbG8="),
}


class Typed(NamedTuple):
    type: ValueType
    sample: list[str] | None  # see `Input`


class TypeChooser:
    """Chooses types.

    `word` is the text to use in an example, and `in_json` is false for a value that is sent as
    text.
    """

    def __init__(self, schemas: Schemas, word: str, *, in_json: bool) -> None:
        self.schemas, self.word, self.in_json = schemas, word, in_json

    def typed(self, schema: object, depth: int = 0) -> Typed:
        """Return the type for a schema: a union, if it allows several JSON types."""
        by_kind: dict[str, list[Node]] = {}
        for variant in self.schemas.values(schema):
            by_kind.setdefault(kind_of(variant), []).append(variant)
        if depth > MAX_NESTING or not by_kind or by_kind.keys() - KINDS:
            return Typed(ANY, ["1"]) if self.in_json else Typed(TEXT, [self.word])
        members = {kind: self.of_kind(kind, found, depth) for kind, found in by_kind.items()}
        text = members["string"].type if "string" in members else None
        if text == TEXT and not self.in_json:
            # On argv, text would be taken for a number, and `1.10` would be sent as `1.1`.
            dropped = ("number", "boolean", "integer")
            members = {kind: each for kind, each in members.items() if kind not in dropped}
        if text and text.pattern and "array" in members:  # the server can say which one it is not
            members["string"] = Typed(TEXT, [self.word])
        first = members[min(members, key=lambda kind: kind in ("array", "object"))]
        if len(members) == 1 and not depth:
            return first
        types = tuple(each.type for each in members.values())
        sample = ["true"] if first.sample == [] else first.sample
        return Typed(ValueType("union", types) if types[1:] else types[0], sample)

    def of_kind(self, kind: str, variants: list[Node], depth: int) -> Typed:
        """Return the type for the variants of a schema that all have one JSON type."""
        only = (
            variants[0] if len(variants) == 1 else {}
        )  # several variants' limits cannot be merged
        if kind in ("string", "integer") and (choice := choice_type(kind, variants)):
            return choice
        if kind == "string":
            return self.text_type(only)
        if kind in ("integer", "number"):
            return self.number_type(kind, only)
        if kind == "array":
            item_schema = self.schemas.items({"anyOf": variants})
            item = self.typed(item_schema, depth + 1)
            if self.in_json and item.type != ANY and self.schemas.is_nullable(item_schema):
                item = item._replace(type=replace(item.type, nullable=True))
            low, high = limits(only, "minItems", "maxItems")
            fits = not item.type.contains("list") and (low or 1) <= 3 and high != 0
            sample = item.sample * int(low or 1) if fits and item.sample else None
            return Typed(ValueType("list", (item.type,), min=low or None, max=high), sample)
        if kind == "object":
            rest = None if "properties" in only else only.get("additionalProperties")
            kinds = self.schemas.kinds(rest) if as_node(rest) else set()
            is_plain = kinds and kinds <= {"string", "integer"}
            value = self.typed(rest, depth + 1).type if is_plain else ANY
            if value != ANY and self.schemas.is_nullable(rest):
                value = replace(value, nullable=True)
            return Typed(ValueType("dict", (value,)), ["{}"])
        return Typed(ValueType("boolean"), [])

    def text_type(self, variant: Node) -> Typed:
        if known := FORMATS.get(text_of(variant.get("format") or variant.get("contentEncoding"))):
            return Typed(ValueType(known[0]), [known[1]])
        low, high = limits(variant, "minLength", "maxLength")
        pattern = usable_pattern(variant)
        samples = [
            text
            for text in (self.word, "1", "example")
            if (low or 0) <= len(text) <= (len(text) if high is None else high)
            and re.search(pattern or "", text)
        ]
        return Typed(
            ValueType("text", min=low or None, max=high, pattern=pattern), samples[:1] or None
        )

    def number_type(self, kind: str, variant: Node) -> Typed:
        low, high = limits(variant, "minimum", "maximum", is_whole=kind == "integer")
        sample = min(max(1, 1 if low is None else low), math.inf if high is None else high)
        own: Kind = "integer" if kind == "integer" else "number"
        return Typed(ValueType(own, min=low, max=high), [str(sample)])


def choice_type(kind: str, variants: list[Node]) -> Typed | None:
    """Return a choice type if each variant is an enum, and there are not too many values."""
    values = [value for each in variants for value in choices_of(each)]
    if not all(map(choices_of, variants)) or len(values) > MAX_CHOICES:
        return None
    if kind == "string" and not any(isinstance(value, (dict, list)) for value in values):
        texts = list(dict.fromkeys(map(as_text, values)))
        return Typed(ValueType("choice", choices=tuple(texts)), texts[:1])
    if kind == "integer" and all(type(value) is int for value in values):
        return Typed(ValueType("choice", choices=tuple(dict.fromkeys(values))), [str(values[0])])
    return None


def limits(
    variant: Node, low_key: str, high_key: str, *, is_whole: bool = True
) -> tuple[float | None, float | None]:
    """Return a schema's inclusive lower and upper limits.

    The server checks a fraction's exclusive one.
    """

    def limit(key: str, inwards: int) -> float | None:
        value, exclusive = variant.get(key), variant.get(f"exclusive{key.title()}")
        if is_number(exclusive):
            value, exclusive = exclusive, True
        if not is_number(value) or abs(value) >= NO_REAL_LIMIT:  # type: ignore[arg-type]
            return None
        number = float(value)  # type: ignore[arg-type]
        if not is_whole:
            return int(number) if number.is_integer() else number
        rounded = math.ceil(number) if inwards > 0 else math.floor(number)
        return rounded + (inwards if exclusive is True and rounded == number else 0)

    low, high = limit(low_key, 1), limit(high_key, -1)
    is_size = low_key != "minimum"
    is_valid = (low is None or high is None or low <= high) and not (
        is_size and min(low or 0, high or 0) < 0
    )
    return (low, high) if is_valid else (None, None)


def is_number(value: object) -> bool:
    return isinstance(value, (int, float)) and type(value) is not bool and value == value


def usable_pattern(variant: Node) -> str | None:
    """Return the schema's pattern, unless Python would reject or misread it."""
    pattern = text_of(variant.get("pattern"))
    if not 0 < len(pattern) <= MAX_PATTERN_LENGTH or pattern[0] == "/":
        return None
    try:
        with warnings.catch_warnings(action="error"):
            re.compile(pattern)
    except (re.error, Warning, OverflowError):
        return None
    return pattern
