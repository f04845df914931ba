"""Models, `Field` and constrained types. pydantic is imported only for a command that has them."""

from __future__ import annotations

from ..base.json_data import OutputError, as_json_types, dump_json
from ..base.shims import import_module
from ..base.text import join_nonempty
from .limits import TEXT_LIMIT_LABELS
from .objects import as_container, with_field_help
from .patterns import portable_pattern
from .pydantic_input import PydanticInput
from .scalars import number_as_text, with_checked_paths
from .shapes import InputConverter, InputError, Shape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..base.shims import JsonObject


RESULT_KEYWORDS = "type properties required items additionalProperties anyOf enum description"
LIMIT_KEYWORDS = """minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength
    minItems maxItems minProperties maxProperties pattern x-pattern format""".split()

TEXT_LIMITS = {
    "ge": "formatMinimum",
    "le": "formatMaximum",
    "gt": "formatExclusiveMinimum",
    "lt": "formatExclusiveMaximum",
}


class PydanticShape(Shape):
    """A type that pydantic validates.

    `inner` is our own shape for the same type, if we have one. It decides how the value is written
    on argv, and gives the schema apart from the limits. With `converts_first`, it also converts the
    value before pydantic applies the limits.
    """

    def __init__(self, annotation: Any, inner: Shape | None, *, converts_first: bool) -> None:
        self.pydantic = import_module("pydantic")
        self.adapter = self.pydantic.TypeAdapter(annotation)
        self.inner, self.converts_first = inner, converts_first
        self.native = annotation if isinstance(annotation, type) else None
        self.json_type = None
        self.input_schema: JsonObject = {}
        if inner:
            self.label, self.expects, self.is_leaf = inner.label, inner.expects, inner.is_leaf
            self.repeats, self.width, self.opener = inner.repeats, inner.width, inner.opener
        else:
            self.json_type = self.schema(output=False).get("type")
            self.is_leaf = self.json_type in ("string", "integer", "number")
            self.label = str(self.json_type) if self.is_leaf else "json"
            self.expects = f"a JSON {self.json_type or 'value'}"
            self.opener = {"object": "{", "array": "["}.get(str(self.json_type), "")
        self.inputs: list[PydanticInput] = []

    def validation_schema(self) -> JsonObject:
        """Return pydantic's own schema for an argument, which is slow to build."""
        if not self.input_schema:
            self.input_schema = self.adapter.json_schema()
        return self.input_schema

    def schema(self, output: bool) -> JsonObject:
        """Return the JSON Schema: pydantic's, or the inner shape's with pydantic's limits."""
        pydantic_schema = (
            self.adapter.json_schema(mode="serialization") if output else self.validation_schema()
        )
        schema = SchemaInliner(pydantic_schema.get("$defs", {}), output).inline(pydantic_schema)
        if self.inner is None:
            return schema
        limits = {key: schema[key] for key in (*LIMIT_KEYWORDS, "description") if key in schema}
        if self.label in TEXT_LIMIT_LABELS and not output:
            limits |= text_limits(self.adapter.core_schema)
        if self.label == "base64":  # its lengths count bytes, not the text that carries them
            limits = {key: limit for key, limit in limits.items() if "Length" not in key}
        return limits | self.inner.schema(output)

    def from_words(self, words: Any) -> Any:
        return self.inner.from_words(words) if self.inner else words

    def read(self, value: Any, where: str, converter: InputConverter) -> Any:
        """Validate and convert a caller's value with pydantic.

        A problem with the whole value raises InputError. Problems in its fields go to `converter`.
        """
        problems_before = converter.problems.count
        try:
            if self.inner and self.converts_first:
                value = self.inner.read(value, where, converter)
                is_valid = converter.problems.count == problems_before
                return self.adapter.validate_python(value) if is_valid else value
            if self.json_type in ("object", "array") and type(value) is str:
                value = as_container(value, dict if self.json_type == "object" else list)
            text = dump_json(self.prepared(value, where, converter), ascii=True)
            converter.has_made_model = True
            return with_checked_paths(self.adapter.validate_json(text), where, converter)
        except self.pydantic.ValidationError as error:
            problems = error.errors(include_url=False)
        if not problems[0]["loc"]:
            raise InputError(problems[0]["msg"].rstrip("."))
        for problem in problems:
            place = where + location_text(problem["loc"])
            converter.problems.add(f"Invalid value for {place}: {problem['msg'].rstrip('.')}.")
        return value

    def prepared(self, value: Any, where: str, converter: InputConverter) -> Any:
        """Check the paths in a value before pydantic sees it.

        Fields may come by alias or by name.
        """
        if not self.inputs:
            schemas = [self.validation_schema(), self.adapter.json_schema(by_alias=False)]
            self.inputs = list(map(PydanticInput, schemas[: 1 if schemas[0] == schemas[1] else 2]))
        for walker in self.inputs:
            value = walker.prepared(value, walker.schema, where, converter)
        return number_as_text(value) if self.label == "string" else value

    def check(self, value: Any) -> None:
        """Raise OutputError if pydantic rejects a result, or if it has undeclared keys."""
        is_declared = self.native is not None and isinstance(value, self.native)
        try:
            model = value
            if not is_declared:
                text = dump_json(as_json_types(value), ascii=True)
                model = self.adapter.validate_json(text, strict=True)
            declared = self.adapter.dump_python(model, mode="json", by_alias=True, warnings="error")
        except self.pydantic.ValidationError as error:
            problem = error.errors()[0]
            mismatch = OutputError(f"is invalid: {problem['msg']}")
            mismatch.where = location_text(problem["loc"])
            raise mismatch from None
        except OutputError:
            raise
        except ValueError as error:  # a field no longer has its declared type
            raise OutputError(f"is invalid: {' '.join(str(error).split())[:300]}") from None
        if type(value) is not self.native or not hasattr(value, "__pydantic_serializer__"):
            reject_undeclared_keys(as_json_types(value), declared, "")

    def bare(self) -> Shape:
        return self.inner.bare() if self.inner else self


def text_limits(core_schema: JsonObject) -> JsonObject:
    """Return the limits of a date or Decimal, which pydantic leaves out of its JSON Schema."""
    limits = {keyword: core_schema.get(key) for key, keyword in TEXT_LIMITS.items()}
    return {key: str(as_json_types(limit)) for key, limit in limits.items() if limit is not None}


def reject_undeclared_keys(value: Any, declared: Any, where: str) -> None:
    """Raise OutputError for a key that the declared model lacks, as a subclass may have."""
    if type(value) is list and type(declared) is list:
        for index, (item, counterpart) in enumerate(zip(value, declared, strict=False)):
            reject_undeclared_keys(item, counterpart, f"{where}[{index}]")
    elif type(value) is dict and type(declared) is dict:
        for key, item in value.items():
            if key not in declared:
                mismatch = OutputError("is not a declared key")
                mismatch.where = f"{where}.{key}"
                raise mismatch
            reject_undeclared_keys(item, declared[key], f"{where}.{key}")


def location_text(location: tuple[int | str, ...]) -> str:
    """Format the location in a pydantic error as `.rows[0].name`."""
    return "".join(f"[{part}]" if type(part) is int else f".{part}" for part in location)


def merge_schemas(type_schema: JsonObject, local_keywords: JsonObject) -> JsonObject:
    """Merge a type's schema with the keywords from where it is used. Keep both descriptions."""
    description = join_nonempty(
        " ", local_keywords.get("description"), type_schema.get("description")
    )
    return type_schema | local_keywords | ({"description": description} if description else {})


class SchemaInliner:
    """Makes pydantic's schema like our own: with no `$ref`, no titles, and no union with null."""

    def __init__(self, definitions: JsonObject, output: bool) -> None:
        self.definitions, self.output = definitions, output
        self.in_progress: list[str] = []
        self.recursive: set[str] = set()

    def inline(self, source: JsonObject) -> JsonObject:
        """Return a simplified copy of a pydantic schema, with each `$ref` expanded."""
        dropped = ("title", "discriminator", "$defs")
        schema = {key: value for key, value in source.items() if key not in dropped}
        if "const" in schema:
            schema["enum"] = [schema.pop("const")]
        if "oneOf" in schema:
            schema["anyOf"] = schema.pop("oneOf")
        for key, value in schema.items():
            if key in ("anyOf", "prefixItems"):
                schema[key] = list(map(self.inline, value))
            elif key in ("items", "additionalProperties") and type(value) is dict:
                schema[key] = self.inline(value)
            elif key == "properties":
                schema[key] = {name: self.inline(field) for name, field in value.items()}
        if "prefixItems" in schema:
            schema.setdefault("items", {"anyOf": schema["prefixItems"]})
        if "properties" in schema and "description" in schema:
            schema = with_field_help(schema, schema["description"], summarise=True)
        if "$ref" in schema:
            schema = merge_schemas(self.definition(schema.pop("$ref").rpartition("/")[2]), schema)
        if self.output:  # limits are for arguments; MCP clients would enforce them on a result
            return {key: schema[key] for key in RESULT_KEYWORDS.split() if key in schema}
        if {"type": "null"} in schema.get("anyOf", ()):
            members = [member for member in schema.pop("anyOf") if member != {"type": "null"}]
            schema = merge_schemas(members[0] if len(members) == 1 else {"anyOf": members}, schema)
            schema["nullable"] = True
        if schema.get("default", "") is None:
            del schema["default"]
        return portable_pattern(schema)

    def definition(self, name: str) -> JsonObject:
        """Return the inlined schema of the type that has this name in `$defs`."""
        source = self.definitions[name]
        if name in self.in_progress or name in self.recursive:  # expand a recursive type only once
            self.recursive.add(name)
            return {"type": source["type"]} if "type" in source else {}
        self.in_progress.append(name)
        schema = self.inline(source)
        self.in_progress.pop()
        return schema
