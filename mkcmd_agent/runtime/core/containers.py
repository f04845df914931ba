"""The shapes that hold other shapes."""

from __future__ import annotations

from .json_data import Mismatch, as_json_type, load_json
from .shapes import Reading, Refusal, Shape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .base import JsonObject


def as_container(value: object, kind: type) -> Any:
    """A list or dict. Argv has only text, and models often send JSON as text too."""
    if isinstance(value, str):
        try:
            value = load_json(value)
        except ValueError as error:
            noun = "array" if kind is list else "object"
            raise Refusal(f"expected a JSON {noun} ({error})") from None
    if type(value) is not kind:
        raise ValueError
    return value


def object_schema(properties: JsonObject, required: list[str]) -> JsonObject:
    needed = {"required": required} if required else {}
    return {"type": "object", "properties": properties, **needed, "additionalProperties": False}


class ListOf(Shape):
    expects = "a JSON array"

    def __init__(self, item: Shape) -> None:
        self.item = item

    def schema(self, output: bool) -> JsonObject:
        return {"type": "array", "items": self.item.schema(output)}

    def read(self, value: Any, where: str, reading: Reading) -> Any:
        items = as_container(value, list)
        if reading.from_argv:
            return [reading.convert(self.item, item, where) for item in items]
        return [reading.convert(self.item, item, f"{where}[{n}]") for n, item in enumerate(items)]

    def check(self, value: Any) -> None:
        value = as_json_type(value)
        if type(value) is not list:
            raise self.mismatch(value)
        native, check_item = self.item.native, self.item.check
        for index, item in enumerate(value):
            try:
                if type(item) is not native:
                    check_item(item)
            except Mismatch as error:
                error.where = f"[{index}]{error.where}"
                raise

    def fields(self) -> list[str] | None:
        return [] if isinstance(self.item.bare(), ListOf) else self.item.fields()


class Object(Shape):
    """A `TypedDict` or dataclass (`named` keys), or a `dict[str, X]` (`rest`)."""

    expects = "a JSON object"

    def __init__(self, build: Callable[..., object] = dict, rest: Shape | None = None) -> None:
        self.build = build
        self.rest = rest
        self.named: dict[str, Shape] = {}
        self.required: list[str] = []
        self.is_being_described = self.is_recursive = False

    def schema(self, output: bool) -> JsonObject:
        if self.rest:
            return {"type": "object", "additionalProperties": self.rest.schema(output) or True}
        if self.is_being_described or self.is_recursive:
            self.is_recursive = True  # with no `$ref`, such a type is spelled out only once
            return {"type": "object"}
        self.is_being_described = True
        properties = {name: shape.schema(output) for name, shape in self.named.items()}
        self.is_being_described = False
        return object_schema(properties, self.required)

    def read(self, value: Any, where: str, reading: Reading) -> Any:
        problems = reading.problems
        problems_before = problems.count
        converted = {}
        for key, item in as_container(value, dict).items():
            shape = self.named.get(key, self.rest)
            if shape is None:
                problems.add_unknown(f"key in {where}", key, self.named)
            elif item is not None or self.rest or shape.nullable:  # else null is "not given"
                converted[key] = reading.convert(shape, item, f"{where}.{key[:60]}")
        for key in self.required:
            if key not in converted:
                problems.add(f"Missing required key: {where}.{key}.")
        if problems.count > problems_before or self.build is dict:
            return converted
        try:
            return self.build(**converted)
        except (ValueError, AssertionError) as error:  # from its `__post_init__`
            raise Refusal(str(error).rstrip(".") or "a check of its fields failed") from error

    def check(self, value: Any) -> None:
        if type(value) is not dict:
            value = as_json_type(value)
            if type(value) is not dict:
                raise self.mismatch(value)
        named, rest = self.named, self.rest
        deeper = []  # last, so that a union drops a wrong member before it descends
        try:
            for key, item in value.items():
                shape = named.get(key, rest)
                if shape is None or (rest and not isinstance(key, str)):
                    raise Mismatch("is not a declared key")
                if type(item) is shape.native:
                    continue
                if shape.is_leaf:
                    shape.check(item)
                else:
                    deeper.append((key, shape))
            if len(value) < len(named):
                for key in self.required:
                    if key not in value:
                        raise Mismatch("is missing")
            for key, shape in deeper:
                shape.check(value[key])
        except Mismatch as error:
            error.where = f".{key}{error.where}"
            raise

    def fields(self) -> list[str] | None:
        return None if self.rest else list(self.named)


class OneOf(Shape):
    """A union. Only a result may be one, since an input must have a single plain type."""

    def __init__(self, members: list[Shape]) -> None:
        self.members = members

    def schema(self, output: bool) -> JsonObject:
        return {"anyOf": [member.schema(output) for member in self.members]}

    def check(self, value: Any) -> None:
        reasons = []
        for member in self.members:
            try:
                return member.check(value)
            except Mismatch as error:
                reasons.append(f"{error.where} {error}".strip()[:500])
        raise Mismatch(f"fits no member of its union ({'; '.join(reasons)})")

    def fields(self) -> list[str] | None:
        keys = []
        for member in self.members:
            own_keys = member.fields()
            if own_keys is None:
                return None
            keys += own_keys
        return list(dict.fromkeys(keys))
