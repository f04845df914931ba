"""A shape with `| None`, or with the limits of a `Param`."""

from __future__ import annotations

from ..base.json_data import as_json_type, without_none
from ..base.text import join_nonempty
from .arrays import ListShape
from .param import Param
from .patterns import compile_pattern, portable_pattern
from .scalars import ScalarShape
from .shapes import AnyShape, InputConverter, InputError, Shape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..base.shims import JsonObject


TEXT_LIMIT_LABELS = ("date", "date-time", "time", "duration", "decimal")
LIMITS = {  # by label: JSON Schema's keywords for `min` and `max`, and what they count
    "integer": ("minimum", "maximum", ""),
    "number": ("minimum", "maximum", ""),
    "string": ("minLength", "maxLength", " characters"),
    "list": ("minItems", "maxItems", " items"),
    **dict.fromkeys(TEXT_LIMIT_LABELS, ("formatMinimum", "formatMaximum", "")),
}


class LimitedShape(Shape):
    """Wraps a shape to allow None, or to apply a `Param`'s limits. Results are not limited."""

    def __init__(self, inner: Shape, nullable: bool, param: Param) -> None:
        self.inner, self.nullable, self.param = inner, nullable, param
        self.label, self.expects = inner.label, inner.expects
        self.native, self.is_leaf = inner.native, inner.is_leaf
        self.repeats, self.width, self.opener = inner.repeats, inner.width, inner.opener
        kind = inner.label if isinstance(inner.bare(), ScalarShape) else ""
        kind = "list" if isinstance(inner.bare(), ListShape) else kind
        self.low_key, self.high_key, self.unit = LIMITS.get(kind, ("", "", ""))
        self.low, self.high = self.parse_limit(param.min), self.parse_limit(param.max)
        if self.low is not None and self.high is not None and self.low > self.high:
            raise TypeError("`min` is greater than `max`; swap them")
        if param.pattern is not None and kind not in ("string", "path"):
            raise TypeError(
                "`pattern` works only on str and Path; for a list, put it on the item type"
            )
        self.pattern = None if param.pattern is None else compile_pattern(param.pattern)

    def parse_limit(self, limit: Any) -> Any:
        if limit is None:
            return None
        try:
            if self.unit:
                return ScalarShape(int).parse(limit)
            if self.low_key and isinstance(bare := self.bare(), ScalarShape):
                return bare.parse(as_json_type(limit))
        except (ValueError, ArithmeticError):
            pass
        raise TypeError(f"the limit {limit!r} is not valid for this type; change or remove it")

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
            # MCP hosts want a single `type`, so we use OpenAPI 3.0's keyword for null.
            "nullable": (self.nullable and not isinstance(self.inner, AnyShape)) or None,
            "description": join_nonempty(" ", self.param.help, inner_schema.get("description"))
            or None,
        }
        return without_none(keywords)

    def from_words(self, words: Any) -> Any:
        return self.inner.from_words(words)

    def read(self, value: Any, where: str, converter: InputConverter) -> Any:
        """Convert a value, and check its limits and its pattern."""
        if value is None and self.nullable:
            return None
        value = self.inner.read(value, where, converter)
        self.check_bounds(len(value) if self.unit else value)
        if self.pattern and not self.pattern.search(str(value)):
            raise InputError(f"expected a match for {self.param.pattern}")
        is_negative_zero = self.low == 0 and value == 0 and str(value).startswith("-")
        return abs(value) if is_negative_zero else value

    def has_type_of(self, value: object) -> bool:
        return self.nullable if value is None else self.inner.has_type_of(value)

    def check_bounds(self, size: Any) -> None:
        try:
            if self.low is not None and size < self.low:
                raise InputError(f"expected at least {as_json_type(self.low)}{self.unit}")
            if self.high is not None and size > self.high:
                raise InputError(f"expected at most {as_json_type(self.high)}{self.unit}")
        except TypeError:  # only one of two times has a zone
            wanted = "without" if size.tzinfo else "with"
            raise InputError(f"expected a time {wanted} a zone") from None

    def check(self, value: Any) -> None:
        if value is not None or not self.nullable:
            self.inner.check(value)

    def bare(self) -> Shape:
        return self.inner.bare()
