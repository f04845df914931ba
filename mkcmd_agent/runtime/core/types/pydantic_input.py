"""Preparing a caller's JSON for pydantic, whose validators may open a path straight away."""

from __future__ import annotations

from ..base.json_data import JsonFloat
from ..base.shims import import_module
from .scalars import ScalarShape
from .shapes import InputConverter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..base.shims import JsonObject


PATH_FORMATS = ("path", "file-path", "directory-path")
EXACT_FLOAT_DIGITS = 15


class PydanticInput:
    """Walks a value along its pydantic schema, to check each path and keep a Decimal's digits."""

    def __init__(self, schema: JsonObject) -> None:
        self.schema = schema
        self.definitions = schema.get("$defs", {})

    def union_members(self, schema: Any) -> list[JsonObject]:
        """Return the members of a union schema, or the schema itself, with each `$ref` resolved."""
        if type(schema) is not dict:
            return []
        if "$ref" in schema:
            return self.union_members(self.definitions[schema["$ref"].rpartition("/")[2]])
        members = schema.get("anyOf") or schema.get("oneOf")
        return (
            [form for each in members for form in self.union_members(each)] if members else [schema]
        )

    def prepared(self, value: Any, schema: Any, where: str, converter: InputConverter) -> Any:
        forms = self.union_members(schema)
        if type(value) is dict and forms:
            return {
                key: self.prepared(
                    item, member_schema(forms, key), f"{where}.{key[:60]}", converter
                )
                for key, item in value.items()
            }
        if type(value) is list and forms:
            return [
                self.prepared(item, member_schema(forms, n), f"{where}[{n}]", converter)
                for n, item in enumerate(value)
            ]
        texts = [form for form in forms if form.get("type") == "string" and "enum" not in form]
        if type(value) is JsonFloat and len(value.text) > EXACT_FLOAT_DIGITS:
            is_decimal = texts and any(form.get("type") == "number" for form in forms)
            return value.text if is_decimal and value.text != repr(value) else value
        if type(value) is str and texts and all(f.get("format") in PATH_FORMATS for f in texts):
            return str(ScalarShape(import_module("pathlib").Path).read(value, where, converter))
        return value


def member_schema(forms: list[JsonObject], place: str | int) -> JsonObject | None:
    """Return the schema of one key of an object, or of one item of an array."""
    parts = []
    for form in forms:
        if isinstance(place, str):
            parts.append(form.get("properties", {}).get(place) or form.get("additionalProperties"))
        else:
            fixed = form.get("prefixItems", ())
            parts.append(fixed[place] if place < len(fixed) else form.get("items"))
    known = [part for part in parts if type(part) is dict and part]
    return {"anyOf": known} if known else None
