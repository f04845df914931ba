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
    before, after = type_of(old), type_of(new)
    wider = after in ("any", old.get("type")) or (before, after) in WIDENINGS
    if before != after and not wider:
        yield Break(Code.TYPE_NARROWED, f"{where} was {before} and is now {after}")
        return
    if old.get("nullable") and new and not new.get("nullable") and not is_optional:
        yield Break(Code.TYPE_NARROWED, f"{where} no longer takes null")
    if after == "decimal":  # its limits have other keywords than a number's
        old = old | {f"format{k.title()}": str(old[k]) for k in ("minimum", "maximum") if k in old}
    if "enum" in new and "enum" not in old:
        yield Break(Code.TYPE_NARROWED, f"{where} now takes only listed choices")
    for choice in old.get("enum", ()):
        if choice not in new.get("enum", [choice]):
            yield Break(Code.CHOICE_REMOVED, f"{where} no longer takes {as_text(choice)}")
    for key in (*LOWER_LIMITS, *UPPER_LIMITS, "pattern", "x-pattern", "multipleOf"):
        if key in new and old.get(key) != new[key] and not is_looser(key, old, new):
            yield Break(Code.TYPE_NARROWED, f"{where} has a new {key}, {new[key]}")
    inside = f"{where}." if where else ""
    for key in new.get("required", ()):
        if key not in old.get("required", ()):
            yield Break(
                Code.NEWLY_REQUIRED,
                f"{inside}{key} is now required in JSON arguments",
                inside + key,
            )
    for key, schema in old.get("properties", {}).items():
        if (successor := member(new, key)) is False:
            yield Break(
                Code.FLAG_REMOVED, f"{inside}{key} is gone from the JSON arguments", inside + key
            )
        else:
            defaults = as_schema(schema).get("default"), as_schema(successor).get("default")
            if where and None not in defaults and defaults[0] != defaults[1]:
                yield Break(Code.DEFAULT_CHANGED, f"{inside}{key} has a different default")
            optional = key not in new.get("required", ())
            yield from input_breaks(schema, successor, inside + key, is_optional=optional)
    is_open = old.get("additionalProperties", "properties" in old)
    if is_open and new.get("additionalProperties") is False:
        yield Break(Code.TYPE_NARROWED, f"{where} now takes only listed keys")
    if "prefixItems" in old or "prefixItems" in new:
        for index, (before_item, after_item) in enumerate(items_by_place(old, new)):
            yield from input_breaks(before_item, after_item, f"{where}[{index}]")
        return
    for key in ("items", "additionalProperties"):
        if old.get(key, False) is not False and new.get(key):
            yield from input_breaks(old[key], new[key], f"{where}[]")


def union_breaks(old: Schema, new: Schema, where: str) -> Iterator[Break]:
    """Yield the breaks for each old member of a union that no new member accepts."""
    for before in old.get("anyOf", [old]):
        candidates = new.get("anyOf", [new])
        attempts = [
            list(input_breaks(before, each, where, is_optional=True)) for each in candidates
        ]
        alike = [
            a
            for a, each in zip(attempts, candidates, strict=True)
            if type_of(each) == type_of(before)
        ]
        if all(attempts):
            yield from min(alike or attempts, key=len)


def items_by_place(old: Schema, new: Schema) -> list[tuple[Any, Any]]:
    """Pair the item schemas of two arrays by position. At least one of them is a tuple."""
    length = min(len(each["prefixItems"]) for each in (old, new) if "prefixItems" in each)
    before, after = (each.get("prefixItems", [each.get("items")] * length) for each in (old, new))
    return list(zip(before, after, strict=False))


def is_looser(key: str, old: Schema, new: Schema) -> bool:
    if key not in old or key in ("pattern", "x-pattern", "multipleOf"):
        return False
    before, after = old[key], new[key]
    if new.get("format") == "decimal":
        before, after = Decimal(before), Decimal(after)
    elif new.get("format") == "duration":
        before, after = ScalarShape(timedelta).parse(before), ScalarShape(timedelta).parse(after)
    return bool(after <= before if key in LOWER_LIMITS else after >= before)


def output_breaks(old: Any, new: Any, where: str) -> Iterator[Break]:
    """Yield the ways in which a `new` result may lack what readers of `old` rely on."""
    if not as_schema(old):
        return
    before = variants(old)
    for option in variants(new):
        alike = [each for each in before if is_alike(each, option)]
        attempts = [list(variant_breaks(each, option, where)) for each in alike or before]
        yield from min(attempts, key=len)


def variant_breaks(old: Schema, new: Schema, where: str) -> Iterator[Break]:
    if not is_alike(old, new) or old.get("format") not in (None, new.get("format")):
        yield Break(
            Code.RESULT_TYPE_CHANGED, f"{where} was {type_of(old)} and may now be {type_of(new)}"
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
        for index, (before, after) in enumerate(items_by_place(old, new)):
            yield from output_breaks(before, after, f"{where}[{index}]")
        return
    if isinstance(old.get("additionalProperties"), dict):
        for key, schema in new.get("properties", {}).items():
            yield from output_breaks(old["additionalProperties"], schema, f"{where}.{key}")
    for key in ("items", "additionalProperties"):
        if old.get(key) and new.get(key, False) is not False:
            yield from output_breaks(old[key], new[key], f"{where}[]")


def is_alike(old: Schema, new: Schema) -> bool:
    kinds = old.get("type"), new.get("type")
    return kinds[0] in (None, kinds[1]) or kinds == ("number", "integer")


def variants(schema: Any) -> list[Schema]:
    schema = as_schema(schema)
    if "anyOf" in schema:
        return [variant for option in schema["anyOf"] for variant in variants(option)]
    if isinstance(schema.get("type"), list):
        return [{**schema, "type": t} if t != "null" else {"type": t} for t in schema["type"]]
    return [schema]


def as_schema(schema: Any) -> Schema:
    return schema if isinstance(schema, dict) else {}


def member(schema: Schema, key: str) -> Any:
    """Return the schema for a key, or False if the object rejects or ignores that key."""
    others = schema.get("additionalProperties", "properties" not in schema)
    return schema.get("properties", {}).get(key, others)


def type_of(schema: Schema) -> str:
    return str(schema.get("format") or schema.get("contentEncoding") or schema.get("type") or "any")
