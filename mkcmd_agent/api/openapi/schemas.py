"""What a JSON Schema allows, through its `$ref`s, `allOf`s and unions."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from mkcmd_agent.api.openapi.document import Document, Node, Unsupported, as_list, as_node, text_of

MAX_VARIANTS = 300
MAX_INHERITANCE = 4  # levels
UNION_KEYS = ("oneOf", "anyOf")
JSON_TYPES = {str: "string", bool: "boolean", int: "integer", list: "array", dict: "object"}
T = TypeVar("T")


class ObjectFields(NamedTuple):
    schemas: Node  # by name
    required: frozenset[str]


def kind_of(variant: Node) -> str:
    """Return a schema's JSON type, declared or implied. "" means any type."""
    if kind := text_of(variant.get("type")):
        return kind
    if "properties" in variant or "additionalProperties" in variant:
        return "object"
    kinds = {JSON_TYPES.get(type(value), "number") for value in choices_of(variant)}
    return "array" if "items" in variant else kinds.pop() if len(kinds) == 1 else ""


def choices_of(variant: Node) -> list[Any]:
    values = [variant["const"]] if "const" in variant else as_list(variant.get("enum"))
    return [value for value in values if value is not None]


def is_null(variant: Node) -> bool:
    says_only_that = variant.get("nullable") is True and set(variant) <= {"nullable", "enum"}
    has_only_null = variant.get("enum") == [None] or variant.get("const", "") is None
    return (
        variant.get("type") == "null"
        or has_only_null
        or (says_only_that and not choices_of(variant))
    )


def is_binary(variant: Node) -> bool:
    marks = (variant.get("format"), variant.get("contentEncoding"))
    is_encoded = "contentEncoding" in variant or variant.get("format") in ("byte", "base64")
    is_media = "contentMediaType" in variant and not is_encoded and "contentSchema" not in variant
    return variant.get("type") == "file" or "binary" in marks or is_media


class Schemas:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.known: dict[tuple[str, int], tuple[object, Any]] = {}

    def cached(self, question: str, schema: Node, answer: Callable[[], T], in_a_cycle: T) -> T:
        """Cache the answer to a question about a schema. A recursive question gets `in_a_cycle`."""
        key = (question, id(schema))
        if key not in self.known:
            self.known[key] = (schema, in_a_cycle)  # holding the schema keeps its id its own
            try:
                self.known[key] = (schema, answer())
            except (Unsupported, RecursionError):
                del self.known[key]
                raise
        found: T = self.known[key][1]
        return found

    def members(self, schema: Node) -> list[Any]:
        """Return the other schemas that a value must match: the `$ref` and the `allOf` members."""
        reference = schema.get("$ref")
        named = [self.document.target(reference)] if isinstance(reference, str) else []
        return named + as_list(schema.get("allOf"))

    def flat(self, schema: object) -> Node:
        """Merge a schema with its `$ref` and `allOf` members. Its own keywords win."""
        node = as_node(schema)

        def merge() -> Node:
            merged: Node = {}
            for member in reversed(self.members(node)):
                merged |= self.flat(member)
            return {k: v for k, v in (merged | node).items() if k not in ("$ref", "allOf")}

        return self.cached("flat", node, merge, {}) if "$ref" in node or "allOf" in node else node

    def variants(self, schema: object) -> list[Node]:
        """Return one flat schema for each type that a value may have, including null."""
        node = as_node(schema)
        return self.cached("variants", node, lambda: self.split(self.flat(node)), [{}])

    def split(self, flat: Node) -> list[Node]:
        shared = {k: v for k, v in flat.items() if k not in (*UNION_KEYS, "nullable")}
        members = as_list(flat.get("oneOf")) or as_list(flat.get("anyOf"))
        if is_null(flat):
            return [{"type": "null"}]
        found = [shared | each for member in members for each in self.variants(member)] or [shared]
        found = [
            each | {"type": kind}
            for each in found
            for kind in (each["type"] if as_list(each.get("type")) else [kind_of(each)])
        ]
        found = found if len(found) <= MAX_VARIANTS else [{"type": ""}]
        is_nullable = True in (flat.get("nullable"), flat.get("x-nullable"))
        return found + ([{"type": "null"}] if is_nullable else [])

    def values(self, schema: object) -> list[Node]:
        """Return the variants of a schema other than null."""
        return [each for each in self.variants(schema) if each.get("type") != "null"]

    def kinds(self, schema: object) -> set[str]:
        return set(map(kind_of, self.values(schema)))

    def is_nullable(self, schema: object) -> bool:
        return any(each.get("type") == "null" for each in self.variants(schema))

    def items(self, schema: object) -> Node:
        arrays = [each for each in self.values(schema) if kind_of(each) == "array"]
        return any_of([as_node(each.get("items")) for each in arrays])

    def fields(self, schema: object) -> ObjectFields:
        """Return the fields of all objects that a schema allows.

        One is required if all require it.
        """
        node = as_node(schema)
        return self.cached("fields", node, lambda: self.gather(node), ObjectFields({}, frozenset()))

    def gather(self, node: Node) -> ObjectFields:
        own = frozenset(name for name in as_list(node.get("required")) if isinstance(name, str))
        parts = [
            *map(self.fields, self.members(node)),
            ObjectFields(as_node(node.get("properties")), own),
        ]
        for key in UNION_KEYS:
            members = [each for each in as_list(node.get(key)) if self.kinds(each) & {"object", ""}]
            if options := list(map(self.fields, members)):
                needed = frozenset.intersection(*(each.required for each in options))
                parts.append(ObjectFields(by_name(options, any_of), needed))
        required = frozenset().union(*(each.required for each in parts))
        return ObjectFields(by_name(parts, all_of), required)

    def allows_other_fields(self, schema: object) -> bool:
        """Whether an object may have undeclared fields, as it may unless its schema forbids it."""
        return any(
            False not in (each.get("additionalProperties"), each.get("unevaluatedProperties"))
            for each in self.values(schema)
            if kind_of(each) in ("object", "")
        )

    def with_subtypes(self, schema: object) -> object:
        """Widen a schema that has a `discriminator` to a union with the schemas that extend it."""
        node = as_node(schema)
        own = self.document.resolved(node)
        if "discriminator" not in own or not own.keys().isdisjoint(UNION_KEYS):
            return schema

        def widen() -> Node:
            named = self.document.named_schemas()
            subtypes = [each for each in named.values() if self.extends(as_node(each), own, 0)]
            for name in as_node(as_node(own["discriminator"]).get("mapping")).values():
                subtypes.append(named.get(text_of(name)) or {"$ref": text_of(name)})
            return {"anyOf": [node, *subtypes]}

        return self.cached("subtypes", node, widen, node)

    def extends(self, schema: Node, base: Node, depth: int) -> bool:
        """Whether a schema includes another through `allOf`, directly or not."""
        try:
            members = list(map(self.document.resolved, as_list(schema.get("allOf"))))
        except Unsupported:
            return False
        return depth < MAX_INHERITANCE and any(
            each.get("discriminator") is base["discriminator"]
            or self.extends(each, base, depth + 1)
            for each in members
        )

    def password_keys(self, schemas: list[object]) -> list[str]:
        """Return the keys, at any depth of these schemas, that have `format: password`."""
        keys, seen, waiting = set(), set(), list(schemas)
        while waiting:
            schema = as_node(waiting.pop())
            if id(schema) in seen:
                continue
            seen.add(id(schema))
            with suppress(Unsupported):
                for name, field in as_node(schema.get("properties")).items():
                    if any(each.get("format") == "password" for each in self.values(field)):
                        keys.add(name)
                    waiting.append(field)
                waiting += self.members(schema)
            waiting += [each for key in UNION_KEYS for each in as_list(schema.get(key))]
            waiting += filter(None, map(schema.get, ("items", "additionalProperties")))
        return sorted(keys)


def by_name(parts: list[ObjectFields], combine: Callable[[list[Node]], Node]) -> Node:
    schemas: dict[str, list[Node]] = {}
    for part in parts:
        for name, schema in part.schemas.items():
            if schema is not False:
                schemas.setdefault(name, []).append(as_node(schema))
    return {name: combine(found) for name, found in schemas.items()}


def any_of(schemas: list[Node]) -> Node:
    return schemas[0] if len(schemas) == 1 else {"anyOf": schemas}


def all_of(schemas: list[Node]) -> Node:
    """Combine schemas that must all match. The keywords of a later one win."""
    return schemas[0] if len(schemas) == 1 else {"allOf": schemas[::-1]}
