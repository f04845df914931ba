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
            [resolved for member in members for resolved in self.union_members(member)]
            if members
            else [schema]
        )

    def prepared(self, value: Any, schema: Any, where: str, converter: InputConverter) -> Any:
        """Return the value with each path checked, and each long Decimal as text.

        As a float, a Decimal would lose digits. `where` names the value in error messages.
        """
        members = self.union_members(schema)
        if type(value) is dict and members:
            return {
                key: self.prepared(
                    item, member_schema(members, key), f"{where}.{key[:60]}", converter
                )
                for key, item in value.items()
            }
        if type(value) is list and members:
            return [
                self.prepared(item, member_schema(members, index), f"{where}[{index}]", converter)
                for index, item in enumerate(value)
            ]
        string_schemas = [
            member for member in members if member.get("type") == "string" and "enum" not in member
        ]
        if type(value) is JsonFloat and len(value.text) > EXACT_FLOAT_DIGITS:
            is_decimal = string_schemas and any(
                member.get("type") == "number" for member in members
            )
            return value.text if is_decimal and value.text != repr(value) else value
        if (
            type(value) is str
            and string_schemas
            and all(candidate.get("format") in PATH_FORMATS for candidate in string_schemas)
        ):
            return str(ScalarShape(import_module("pathlib").Path).read(value, where, converter))
        return value


def member_schema(union_members: list[JsonObject], key_or_index: str | int) -> JsonObject | None:
    """Return the schema of one key of an object, or of one item of an array."""
    parts = []
    for member in union_members:
        if isinstance(key_or_index, str):
            parts.append(
                member.get("properties", {}).get(key_or_index) or member.get("additionalProperties")
            )
        else:
            tuple_items = member.get("prefixItems", ())
            parts.append(
                tuple_items[key_or_index]
                if key_or_index < len(tuple_items)
                else member.get("items")
            )
    known = [part for part in parts if type(part) is dict and part]
    return {"anyOf": known} if known else None
