"""A schema as a Python annotation, with a value for an example."""

import math
import re
import warnings
from typing import NamedTuple

from mkcmd_agent.codegen.quoting import python_string
from mkcmd_agent.openapi.document import Node, as_node, text_of
from mkcmd_agent.openapi.schemas import Schemas, choices_of, is_binary, kind_of
from mkcmd_agent.runtime.core import as_text

MAX_CHOICES = 200
MAX_PATTERN_LENGTH = 200
NO_REAL_LIMIT = 2**31 - 1  # from here on, a maximum only tells the size of the server's integers
MAX_NESTING = 2
KINDS = {"string", "integer", "number", "boolean", "array", "object"}
FORMATS = {"date": ("date", "2026-01-31"), "date-time": ("datetime", "2026-01-31T09:30:00Z")}


class Typed(NamedTuple):
    annotation: str
    sample: list[str] | None  # see `Input`


ANY = Typed("Any", ["1"])


class Annotator:
    """`word` stands for a text in an example. `in_json` is false where all is sent as text."""

    def __init__(self, schemas: Schemas, word: str, *, in_json: bool, takes_files: bool) -> None:
        self.schemas, self.word = schemas, word
        self.in_json, self.takes_files = in_json, takes_files

    def typed(self, schema: object, depth: int = 0) -> Typed:
        by_kind: dict[str, list[Node]] = {}
        for variant in self.schemas.values(schema):
            by_kind.setdefault(kind_of(variant), []).append(variant)
        if self.takes_files and any(
            map(is_binary, by_kind.get("string", []) + by_kind.get("file", []))
        ):
            has_list = "array" in by_kind
            return Typed("list[Path]" if has_list else "Path", ["FILE"])
        if depth > MAX_NESTING or not by_kind or by_kind.keys() - KINDS:
            return ANY
        members = {kind: self.of_kind(kind, found, depth) for kind, found in by_kind.items()}
        # On argv a text would pass for a number, and `1.10` would go out as `1.1`.
        if members.get("string", ANY).annotation == "str" and not self.in_json:
            members = {
                k: v for k, v in members.items() if k not in ("number", "boolean", "integer")
            }
        elif (
            members.keys() == {"number", "string"} and "Literal" not in members["string"].annotation
        ):
            del members["number"]  # as a decimal is declared
        first = members[min(members, key=lambda kind: kind in ("array", "object"))]
        sample = ["true"] if first.sample == [] and (depth or len(members) > 1) else first.sample
        return Typed(" | ".join(each.annotation for each in members.values()), sample)

    def of_kind(self, kind: str, variants: list[Node], depth: int) -> Typed:
        only = variants[0] if len(variants) == 1 else {}  # the limits of several would not add up
        if kind in ("string", "integer") and (literal := literal_type(kind, variants)):
            return literal
        if kind == "string":
            return self.text_type(only)
        if kind in ("integer", "number"):
            return self.number_type(kind, only)
        if kind == "array":
            item = self.typed(self.schemas.items({"anyOf": variants}), depth + 1)
            low, high = limits(only, "minItems", "maxItems")
            fits = "list[" not in item.annotation and (low or 1) <= 3 and high != 0
            sample = item.sample * int(low or 1) if fits and item.sample else None
            return Typed(limited(f"list[{item.annotation}]", low or None, high), sample)
        if kind == "object":
            rest = None if "properties" in only else only.get("additionalProperties")
            kinds = self.schemas.kinds(rest) if as_node(rest) else set()
            is_plain = kinds and kinds <= {"string", "integer"}
            value = self.typed(rest, depth + 1).annotation if is_plain else "Any"
            or_null = " | None" if value != "Any" and self.schemas.is_nullable(rest) else ""
            return Typed(f"dict[str, {value}{or_null}]", ["{}"])
        return Typed("bool", [])

    def text_type(self, variant: Node) -> Typed:
        if known := FORMATS.get(text_of(variant.get("format"))):
            return Typed(known[0], [known[1]])
        low, high = limits(variant, "minLength", "maxLength")
        pattern = usable_pattern(variant)
        samples = [
            text
            for text in (self.word, "1", "example")
            if (low or 0) <= len(text) <= (len(text) if high is None else high)
            and re.search(pattern or "", text)
        ]
        return Typed(limited("str", low or None, high, pattern), samples[:1] or None)

    def number_type(self, kind: str, variant: Node) -> Typed:
        low, high = limits(variant, "minimum", "maximum", is_whole=kind == "integer")
        sample = min(max(1, 1 if low is None else low), math.inf if high is None else high)
        # A Decimal keeps each digit of a number that is really an id, such as a time stamp.
        name = "int" if kind == "integer" else "float" if self.in_json else "Decimal"
        return Typed(limited(name, low, high), [str(sample)])


def literal_type(kind: str, variants: list[Node]) -> Typed | None:
    values = [value for each in variants for value in choices_of(each)]
    if not all(map(choices_of, variants)) or len(values) > MAX_CHOICES:
        return None
    if kind == "string" and not any(isinstance(value, (dict, list)) for value in values):
        texts = list(dict.fromkeys(map(as_text, values)))
        return Typed(f"Literal[{', '.join(map(python_string, texts))}]", texts[:1])
    if kind == "integer" and all(type(value) is int for value in values):
        texts = list(dict.fromkeys(map(str, values)))
        return Typed(f"Literal[{', '.join(texts)}]", texts[:1])
    return None


def limits(
    variant: Node, low_key: str, high_key: str, *, is_whole: bool = True
) -> tuple[float | None, float | None]:
    """An exclusive limit of a fraction is left to the server."""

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
    is_sound = (low is None or high is None or low <= high) and not (
        is_size and min(low or 0, high or 0) < 0
    )
    return (low, high) if is_sound else (None, None)


def is_number(value: object) -> bool:
    return isinstance(value, (int, float)) and type(value) is not bool and value == value


def usable_pattern(variant: Node) -> str | None:
    """One that Python reads, and reads as meant. The server is left to check any other."""
    pattern = text_of(variant.get("pattern"))
    if not 0 < len(pattern) <= MAX_PATTERN_LENGTH or pattern[0] == "/":
        return None
    try:
        with warnings.catch_warnings(action="error"):
            re.compile(pattern)
    except (re.error, Warning, OverflowError):
        return None
    return pattern


def limited(
    annotation: str, low: float | None, high: float | None, pattern: str | None = None
) -> str:
    said = {"min": low, "max": high, "pattern": pattern and python_string(pattern)}
    keywords = ", ".join(f"{key}={value}" for key, value in said.items() if value is not None)
    return f"Annotated[{annotation}, Param({keywords})]" if keywords else annotation
