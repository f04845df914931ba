"""The shape of JSON objects: dicts, TypedDicts and dataclasses."""

from __future__ import annotations

from ..base.json_data import OutputError, as_json_type, load_json
from ..base.redaction import quote
from ..base.text import join_nonempty
from .docstrings import Docstring
from .shapes import InputConverter, InputError, Shape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..base.shims import JsonObject


def as_container(value: object, kind: type) -> Any:
    """Return the value as a list or dict, parsing it first if it is JSON text.

    Argv has only text, and models often send JSON as text too.
    """
    if isinstance(value, str):
        try:
            value = load_json(value)
        except ValueError as error:
            noun = "array" if kind is list else "object"
            why = f" ({error})" if "[" in value or "{" in value else ""
            raise InputError(f"expected a JSON {noun}{why}") from None
    if type(value) is not kind:
        raise ValueError
    return value


def object_schema(properties: JsonObject, required: list[str]) -> JsonObject:
    """Return the JSON Schema of an object that allows only these properties."""
    required_keyword = {"required": required} if required else {}
    return {
        "type": "object",
        "properties": properties,
        **required_keyword,
        "additionalProperties": False,
    }


def with_field_help(schema: JsonObject, doc: str | None, *, summarise: bool = False) -> JsonObject:
    """Add to an object's schema the help that its class's docstring gives for each field."""
    docstring = Docstring(doc, schema["properties"])
    for name, text in docstring.entries.items():
        schema["properties"][name].setdefault("description", text)
    if summarise:
        schema["description"] = join_nonempty("\n\n", docstring.summary, docstring.description)
    return schema


class ObjectShape(Shape):
    """A `TypedDict` or dataclass (`named` keys), or a `dict[str, X]` (`rest`)."""

    expects, opener = "a JSON object", "{"

    def __init__(
        self, build: Callable[..., object] = dict, rest: Shape | None = None, doc: str | None = None
    ) -> None:
        self.build, self.doc = build, doc
        self.rest = rest
        self.named: dict[str, Shape] = {}
        self.required: list[str] = []
        self.defaults: JsonObject = {}
        self.is_being_described = self.is_recursive = False
        if rest and rest.is_leaf:
            self.repeats, self.label = True, f"key={rest.label}"

    def schema(self, output: bool) -> JsonObject:
        if self.rest:
            return {"type": "object", "additionalProperties": self.rest.schema(output) or True}
        if self.is_being_described or self.is_recursive:
            self.is_recursive = True  # with no `$ref`, expand a recursive type only once
            return {"type": "object"}
        self.is_being_described = True
        properties = {name: shape.schema(output) for name, shape in self.named.items()}
        self.is_being_described = False
        for name, default in self.defaults.items():
            properties[name]["default"] = default
        return with_field_help(object_schema(properties, self.required), self.doc)

    def from_words(self, words: Any) -> Any:
        """Read `A=1 B=2` as a dict. Each word may also be a JSON object."""
        if not self.repeats or type(words) not in (str, list):
            return words
        entries: JsonObject = {}
        for word in [words] if type(words) is str else words:
            key, equals, text = word.partition("=")
            is_json = word.lstrip("\ufeff \t\r\n").startswith("{")
            if not (is_json or (key and equals)):
                raise InputError("expected KEY=VALUE, or a JSON object")
            new_entries = as_container(word, dict) if is_json else {key: text}
            if repeated := entries.keys() & new_entries.keys():
                raise InputError(f"the key {quote(repeated.pop())} appears twice")
            entries |= new_entries
        return entries

    def read(self, value: Any, where: str, converter: InputConverter) -> Any:
        """Convert a JSON object to the declared type, recording problems in `converter`."""
        problems = converter.problems
        problems_before = problems.count
        converted = {}
        for key, item in as_container(value, dict).items():
            shape = self.named.get(key, self.rest)
            if shape is None:
                problems.add_unknown(f"key in {where}", key, self.named)
            elif item is not None or self.rest or shape.nullable:  # else null is "not given"
                converted[key] = converter.convert(shape, item, f"{where}.{key[:60]}")
        for key in self.required:
            if key not in converted:
                problems.add(f"Missing required key: {where}.{key}.")
        if problems.count > problems_before or self.build is dict:
            return converted
        try:
            return self.build(**converted)
        except (ValueError, AssertionError) as error:  # from its `__post_init__`
            raise InputError(str(error).rstrip(".") or "its `__post_init__` rejected it") from error

    def check(self, value: Any) -> None:
        """Raise OutputError if a result's keys or values do not match this shape."""
        if type(value) is not dict:
            value = as_json_type(value)
            if type(value) is not dict:
                raise self.mismatch(value)
        named, value_shape, key = self.named, self.rest, ""
        nested = []  # checked last, so that a union rejects a wrong member before it recurses
        try:
            for key, item in value.items():
                shape = named.get(key, value_shape)
                if shape is None:
                    raise OutputError("is not a declared key")
                if value_shape and not isinstance(key, str):
                    raise OutputError("has a key that is not a string, which JSON requires")
                if type(item) is shape.native:
                    continue
                if shape.is_leaf:
                    shape.check(item)
                else:
                    nested.append((key, shape))
            if len(value) < len(named):
                for key in self.required:
                    if key not in value:
                        raise OutputError("is missing")
            for key, shape in nested:
                shape.check(value[key])
        except OutputError as error:
            error.where = f".{key}{error.where}"
            raise
