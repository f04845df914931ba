"""A caller's JSON on its way to pydantic, whose validators may act on it at once."""

from __future__ import annotations

from .base import import_module
from .json_data import JsonFloat
from .scalars import Scalar
from .shapes import Reading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .base import JsonObject

PATH_FORMATS = ("path", "file-path", "directory-path")
EXACT_FLOAT_DIGITS = 15


class ModelInput:
    """Follows pydantic's schema to confine each path, and to keep a Decimal's digits."""

    def __init__(self, schema: JsonObject) -> None:
        self.schema = schema
        self.definitions = schema.get("$defs", {})

    def forms_of(self, schema: Any) -> list[JsonObject]:
        """Every member of a union, with references followed."""
        if type(schema) is not dict:
            return []
        if "$ref" in schema:
            return self.forms_of(self.definitions[schema["$ref"].rpartition("/")[2]])
        members = schema.get("anyOf") or schema.get("oneOf")
        return [form for each in members for form in self.forms_of(each)] if members else [schema]

    def prepared(self, value: Any, schema: Any, where: str, reading: Reading) -> Any:
        forms = self.forms_of(schema)
        if type(value) is dict and forms:
            return {
                key: self.prepared(item, part_of(forms, key), f"{where}.{key[:60]}", reading)
                for key, item in value.items()
            }
        if type(value) is list and forms:
            return [
                self.prepared(item, part_of(forms, n), f"{where}[{n}]", reading)
                for n, item in enumerate(value)
            ]
        texts = [form for form in forms if form.get("type") == "string" and "enum" not in form]
        if type(value) is JsonFloat and len(value.text) > EXACT_FLOAT_DIGITS:
            is_decimal = texts and any(form.get("type") == "number" for form in forms)
            return value.text if is_decimal and value.text != repr(value) else value
        if type(value) is str and texts and all(f.get("format") in PATH_FORMATS for f in texts):
            return str(Scalar(import_module("pathlib").Path).read(value, where, reading))
        return value


def part_of(forms: list[JsonObject], place: str | int) -> JsonObject | None:
    """The schema of an object's key, or of an array's item."""
    parts = []
    for form in forms:
        if isinstance(place, str):
            parts.append(form.get("properties", {}).get(place) or form.get("additionalProperties"))
        else:
            fixed = form.get("prefixItems", ())
            parts.append(fixed[place] if place < len(fixed) else form.get("items"))
    known = [part for part in parts if type(part) is dict and part]
    return {"anyOf": known} if known else None
