"""A shape with `| None`, or with the limits of a `Param`."""

from __future__ import annotations

from .declarations import Param
from .json_data import as_json_type, without_none
from .patterns import compile_pattern, portable_pattern
from .scalars import Scalar
from .sequences import ListOf
from .shapes import Reading, Refusal, Shape
from .text import joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .base import JsonObject

LIMITS = {  # by label: JSON Schema's keywords for `min` and `max`, and what they count
    "integer": ("minimum", "maximum", ""),
    "number": ("minimum", "maximum", ""),
    "string": ("minLength", "maxLength", " characters"),
    "list": ("minItems", "maxItems", " items"),
    **dict.fromkeys(
        ["date", "date-time", "time", "duration", "decimal"], ("formatMinimum", "formatMaximum", "")
    ),
}


class Refined(Shape):
    """Limits bind callers, not results."""

    def __init__(self, inner: Shape, nullable: bool, param: Param) -> None:
        self.inner, self.nullable, self.param = inner, nullable, param
        self.label, self.expects = inner.label, inner.expects
        self.native, self.is_leaf = inner.native, inner.is_leaf
        self.repeats, self.width, self.opener = inner.repeats, inner.width, inner.opener
        kind = {ListOf: "list", Scalar: inner.label}.get(type(inner.bare()), "")
        self.low_key, self.high_key, self.unit = LIMITS.get(kind, ("", "", ""))
        self.low, self.high = self.parse_limit(param.min), self.parse_limit(param.max)
        if self.low is not None and self.high is not None and self.low > self.high:
            raise TypeError("its `min` is over its `max`; swap them")
        if param.pattern is not None and kind not in ("string", "path"):
            raise TypeError("`pattern` fits str and Path; in a list, annotate the items")
        self.pattern = None if param.pattern is None else compile_pattern(param.pattern)

    def parse_limit(self, limit: Any) -> Any:
        if limit is None:
            return None
        try:
            if self.unit:
                return Scalar(int).parse(limit)
            if self.low_key and isinstance(bare := self.bare(), Scalar):
                return bare.parse(as_json_type(limit))
        except (ValueError, ArithmeticError):
            pass
        raise TypeError(f"the limit {limit!r} does not fit its type; change or remove it")

    def schema(self, output: bool) -> JsonObject:
        schema = self.inner.schema(output)
        if not output:
            return portable_pattern(schema | self.input_keywords(schema))
        if self.nullable and "type" in schema and "enum" not in schema:
            schema["type"] = [schema["type"], "null"]
        elif self.nullable and schema:
            schema = {"anyOf": [schema, {"type": "null"}]}
        return schema | without_none({"description": self.param.help})

    def input_keywords(self, inner_schema: JsonObject) -> JsonObject:
        keywords = {
            self.low_key: as_json_type(self.low),
            self.high_key: as_json_type(self.high),
            "pattern": self.param.pattern,
            # Hosts want one plain `type`, so this is said as OpenAPI 3.0 says it.
            "nullable": (self.nullable and type(self.inner) is not Shape) or None,
            "description": joined(" ", self.param.help, inner_schema.get("description")) or None,
        }
        return without_none(keywords)

    def from_words(self, words: Any) -> Any:
        return self.inner.from_words(words)

    def read(self, value: Any, where: str, reading: Reading) -> Any:
        if value is None and self.nullable:
            return None
        value = self.inner.read(value, where, reading)
        self.check_bounds(len(value) if self.unit else value)
        if self.pattern and not self.pattern.search(str(value)):
            raise Refusal(f"expected a match for {self.param.pattern}")
        return abs(value) if self.low == 0 and value == 0 else value  # not even `-0.0`

    def check_bounds(self, size: Any) -> None:
        try:
            if self.low is not None and size < self.low:
                raise Refusal(f"expected at least {as_json_type(self.low)}{self.unit}")
            if self.high is not None and size > self.high:
                raise Refusal(f"expected at most {as_json_type(self.high)}{self.unit}")
        except TypeError:  # only one of two times has a zone
            wanted = "without" if size.tzinfo else "with"
            raise Refusal(f"expected a time {wanted} a zone") from None

    def check(self, value: Any) -> None:
        if value is not None or not self.nullable:
            self.inner.check(value)

    def bare(self) -> Shape:
        return self.inner.bare()
