"""The changes between two JSON Schemas that break a caller of the older one."""

from collections.abc import Iterator
from datetime import timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from mkcmd_agent.checks.findings import Code
from mkcmd_agent.runtime.core import as_text
from mkcmd_agent.runtime.core.types.scalars import ScalarShape

Schema = dict[str, Any]
LOWER_LIMITS = (
    "minimum",
    "minLength",
    "minItems",
    "formatMinimum",
    "formatExclusiveMinimum",
    "exclusiveMinimum",
    "minProperties",
)
UPPER_LIMITS = (
    "maximum",
    "maxLength",
    "maxItems",
    "formatMaximum",
    "formatExclusiveMaximum",
    "exclusiveMaximum",
    "maxProperties",
)
WIDENINGS = [  # a text, or a Decimal, takes a JSON number too
    ("integer", "number"),
    *((number, text) for number in ("integer", "number") for text in ("decimal", "string")),
]


class Break(NamedTuple):
    code: Code
    change: str
    key: str | None = None  # the parameter that is gone or newly required, as JSON spells it


def input_breaks(old: Any, new: Any, where: str, *, is_optional: bool = False) -> Iterator[Break]:
    """Yield the ways in which `new` rejects a value that `old` accepted.

    For an optional key, null means "not given", so it is always accepted.
    """
    old, new = as_schema(old), as_schema(new)
    if "anyOf" in old or "anyOf" in new:
        yield from union_breaks(old, new, where)
        return
    if "x-pattern" in new and "pattern" in old:  # 0.1.0 saved every pattern under this keyword
        old = {"x-pattern": old["pattern"], **old}
    old_type, new_type = type_label(old), type_label(new)
    is_wider = new_type in ("any", old.get("type")) or (old_type, new_type) in WIDENINGS
    if old_type != new_type and not is_wider:
        yield Break(Code.TYPE_NARROWED, f"{where} was {old_type} and is now {new_type}")
        return
    if old.get("nullable") and new and not new.get("nullable") and not is_optional:
        yield Break(Code.TYPE_NARROWED, f"{where} no longer takes null")
    if new_type == "decimal":  # a Decimal's limits are called formatMinimum and formatMaximum
        old = old | {f"format{k.title()}": str(old[k]) for k in ("minimum", "maximum") if k in old}
    if "enum" in new and "enum" not in old:
        yield Break(Code.TYPE_NARROWED, f"{where} now takes only listed choices")
    for choice in old.get("enum", ()):
        if choice not in new.get("enum", [choice]):
            yield Break(Code.CHOICE_REMOVED, f"{where} no longer takes {as_text(choice)}")
    for key in (*LOWER_LIMITS, *UPPER_LIMITS, "pattern", "x-pattern", "multipleOf"):
        if key in new and old.get(key) != new[key] and not is_looser(key, old, new):
            yield Break(Code.TYPE_NARROWED, f"{where} has a new {key}, {new[key]}")
    prefix = f"{where}." if where else ""
    for key in new.get("required", ()):
        if key not in old.get("required", ()):
            yield Break(
                Code.NEWLY_REQUIRED,
                f"{prefix}{key} is now required in JSON arguments",
                prefix + key,
            )
    for key, schema in old.get("properties", {}).items():
        if (successor := schema_for_key(new, key)) is False:
            yield Break(
                Code.FLAG_REMOVED, f"{prefix}{key} is gone from the JSON arguments", prefix + key
            )
        else:
            defaults = as_schema(schema).get("default"), as_schema(successor).get("default")
            if where and None not in defaults and defaults[0] != defaults[1]:
                yield Break(Code.DEFAULT_CHANGED, f"{prefix}{key} has a different default")
            optional = key not in new.get("required", ())
            yield from input_breaks(schema, successor, prefix + key, is_optional=optional)
    allowed_other_keys = old.get("additionalProperties", "properties" in old)
    if allowed_other_keys and new.get("additionalProperties") is False:
        yield Break(Code.TYPE_NARROWED, f"{where} now takes only listed keys")
    if "prefixItems" in old or "prefixItems" in new:
        for index, (old_item, new_item) in enumerate(pair_item_schemas(old, new)):
            yield from input_breaks(old_item, new_item, f"{where}[{index}]")
        return
    for key in ("items", "additionalProperties"):
        if old.get(key, False) is not False and new.get(key):
            yield from input_breaks(old[key], new[key], f"{where}[]")


def union_breaks(old: Schema, new: Schema, where: str) -> Iterator[Break]:
    """Yield the breaks for each old member of a union that no new member accepts."""
    for old_member in old.get("anyOf", [old]):
        candidates = new.get("anyOf", [new])
        breaks_by_candidate = [
            list(input_breaks(old_member, candidate, where, is_optional=True))
            for candidate in candidates
        ]
        same_type_breaks = [
            breaks
            for breaks, candidate in zip(breaks_by_candidate, candidates, strict=True)
            if type_label(candidate) == type_label(old_member)
        ]
        if all(breaks_by_candidate):
            yield from min(same_type_breaks or breaks_by_candidate, key=len)


def pair_item_schemas(old: Schema, new: Schema) -> list[tuple[Any, Any]]:
    """Pair the item schemas of two arrays by position. At least one of them is a tuple."""
    length = min(len(schema["prefixItems"]) for schema in (old, new) if "prefixItems" in schema)
    old_items, new_items = (
        schema.get("prefixItems", [schema.get("items")] * length) for schema in (old, new)
    )
    return list(zip(old_items, new_items, strict=False))


def is_looser(key: str, old: Schema, new: Schema) -> bool:
    """Whether the new value of the limit `key` allows everything that the old value did."""
    if key not in old or key in ("pattern", "x-pattern", "multipleOf"):
        return False
    old_limit, new_limit = old[key], new[key]
    if new.get("format") == "decimal":
        old_limit, new_limit = Decimal(old_limit), Decimal(new_limit)
    elif new.get("format") == "duration":
        old_limit, new_limit = (
            ScalarShape(timedelta).parse(old_limit),
            ScalarShape(timedelta).parse(new_limit),
        )
    return bool(new_limit <= old_limit if key in LOWER_LIMITS else new_limit >= old_limit)


def output_breaks(old: Any, new: Any, where: str) -> Iterator[Break]:
    """Yield the ways in which a `new` result may lack what readers of `old` rely on."""
    if not as_schema(old):
        return
    old_variants = variants(old)
    for new_variant in variants(new):
        same_type = [
            variant for variant in old_variants if is_compatible_type(variant, new_variant)
        ]
        breaks_by_variant = [
            list(variant_breaks(variant, new_variant, where))
            for variant in same_type or old_variants
        ]
        yield from min(breaks_by_variant, key=len)


def variant_breaks(old: Schema, new: Schema, where: str) -> Iterator[Break]:
    """Yield the breaks between two result schemas, neither of which is a union."""
    if not is_compatible_type(old, new) or old.get("format") not in (None, new.get("format")):
        yield Break(
            Code.RESULT_TYPE_CHANGED,
            f"{where} was {type_label(old)} and may now be {type_label(new)}",
        )
        return
    for key, schema in old.get("properties", {}).items():
        if key not in new.get("properties", ()):
            yield Break(Code.RESULT_FIELD_REMOVED, f"{where}.{key} is gone")
        elif key in old.get("required", ()) and key not in new.get("required", ()):
            yield Break(Code.RESULT_FIELD_REMOVED, f"{where}.{key} may now be absent")
        else:
            yield from output_breaks(schema, new["properties"][key], f"{where}.{key}")
    if "prefixItems" in old:
        if new.get("minItems", 0) != old.get("minItems", 0):
            yield Break(Code.RESULT_TYPE_CHANGED, f"{where} may now have a different length")
        for index, (old_item, new_item) in enumerate(pair_item_schemas(old, new)):
            yield from output_breaks(old_item, new_item, f"{where}[{index}]")
        return
    if isinstance(old.get("additionalProperties"), dict):
        for key, schema in new.get("properties", {}).items():
            yield from output_breaks(old["additionalProperties"], schema, f"{where}.{key}")
    for key in ("items", "additionalProperties"):
        if old.get(key) and new.get(key, False) is not False:
            yield from output_breaks(old[key], new[key], f"{where}[]")


def is_compatible_type(old: Schema, new: Schema) -> bool:
    """Whether a result of the `new` JSON type is also a valid result of the `old` type."""
    kinds = old.get("type"), new.get("type")
    return kinds[0] in (None, kinds[1]) or kinds == ("number", "integer")


def variants(schema: Any) -> list[Schema]:
    """Return the alternatives of a union schema, or a list of just the schema itself."""
    schema = as_schema(schema)
    if "anyOf" in schema:
        return [variant for option in schema["anyOf"] for variant in variants(option)]
    if isinstance(schema.get("type"), list):
        return [{**schema, "type": t} if t != "null" else {"type": t} for t in schema["type"]]
    return [schema]


def as_schema(schema: Any) -> Schema:
    """Return a schema as a dict. A boolean or missing schema becomes an empty one."""
    return schema if isinstance(schema, dict) else {}


def schema_for_key(schema: Schema, key: str) -> Any:
    """Return the schema for a key, or False if the object rejects or ignores that key."""
    others = schema.get("additionalProperties", "properties" not in schema)
    return schema.get("properties", {}).get(key, others)


def type_label(schema: Schema) -> str:
    """Return the most specific name for a schema's type, such as `date` or `string`."""
    return str(schema.get("format") or schema.get("contentEncoding") or schema.get("type") or "any")
