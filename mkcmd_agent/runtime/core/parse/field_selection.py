"""Keeping some keys of a result, at any depth: `--json-fields`, `--columns` and MCP's `fields`."""

from __future__ import annotations

from ..base.errors import CliError, UsageError, process_result
from ..base.json_data import as_json_type
from ..base.redaction import quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any

    from ..base.shims import JsonObject


MAX_SEEN_KEYS = 200  # for the hint; an endless stream may have endless keys
PAGE_KEYS = {"items", "next", "meta"}


def is_page(value: object) -> bool:
    """Whether a result is one page of a list, as client.py's `Page` is."""
    if type(value) is not dict or type(value.get("items")) is not list:
        return False
    return "next" in value and value.keys() <= PAGE_KEYS


def is_incomplete(result: object) -> bool:
    meta = result.get("meta") if isinstance(result, dict) else None
    return isinstance(meta, dict) and meta.get("incomplete") is True


def rows_schema(schema: JsonObject) -> JsonObject:
    """Return the schema of a page's list of items. Any other schema stays as it is."""
    properties = schema.get("properties", {})
    has_keys = {"items", "next"} <= properties.keys() <= PAGE_KEYS
    return properties["items"] if has_keys and "items" in properties["items"] else schema


def value_in(value: Any, name: str) -> Any:
    """Return the value at a dotted name, or None. In a list, that is a list of them."""
    value = as_json_type(value)
    if type(value) is list:
        return [value_in(item, name) for item in value]
    key = first_key(name, value) if type(value) is dict else None
    if key is None:
        return None
    return value[key] if key == name else value_in(value[key], name[len(key) + 1 :])


def declared_keys(schema: JsonObject) -> dict[str, list[JsonObject]] | None:
    """Return the keys of an object, or of a list's objects, with the schemas of each key.

    Returns None if the schema allows any key.
    """
    if "anyOf" in schema:
        return merged_keys(schema["anyOf"])
    if "items" in schema:
        return declared_keys(schema["items"])
    if "properties" in schema and not schema.get("additionalProperties"):
        return {key: [each] for key, each in schema["properties"].items()}
    return None if "object" in schema.get("type", "object") and "enum" not in schema else {}


def merged_keys(schemas: list[JsonObject]) -> dict[str, list[JsonObject]] | None:
    """Return the `declared_keys` of several schemas together."""
    merged: dict[str, list[JsonObject]] = {}
    for keys in map(declared_keys, schemas):
        if keys is None:
            return None
        for key, members in keys.items():
            merged.setdefault(key, []).extend(members)
    return merged


def first_key(name: str, keys: Collection[object]) -> str | None:
    """Return the longest key that a dotted name starts with. A key may itself contain dots."""
    while name and name not in keys:
        name = name.rpartition(".")[0]
    return name or None


def unknown_field(names: list[str], known: Collection[str]) -> UsageError:
    keys = ", ".join(known) or "none, since the result is not an object"
    return UsageError(f"Unknown field: {', '.join(map(quote, names))}.", f"Known: {keys}.")


def names_in_page(names: list[str]) -> list[str]:
    """In a page, `id` means `items.id`, and keeps `next`."""
    whole = [name if name.partition(".")[0] in PAGE_KEYS else f"items.{name}" for name in names]
    return names if whole == names else list(dict.fromkeys([*whole, "next"]))


class FieldSelection:
    """Some keys of a result. A name such as `user.id` reaches into nested objects."""

    def __init__(self, text: str, schema: JsonObject, *, flag: str = "--json-fields") -> None:
        """Raise UsageError, before the command runs, for a name that the schema rules out."""
        self.names = [name.strip() for name in text.split(",")]
        if any(not name or name[-1] == "." for name in self.names):
            raise UsageError(f"{flag} has an empty name.", f"Write it as {flag} id,title.")
        if rows_schema(schema) is not schema:
            self.names = names_in_page(self.names)
        self.unconfirmed = {name for name in self.names if not self.is_declared(name, schema)}
        self.seen: dict[str, None] = {}  # the keys that the result has had
        self.missed: set[str] = set()  # the names that met a value which lacks them

    def is_declared(self, name: str, schema: JsonObject) -> bool:
        """Whether the schema has this name. False if it cannot tell; UsageError if it has not."""
        above, rest, keys = "", name, declared_keys(schema)
        while keys is not None:
            key = first_key(rest, keys)
            if key is None:
                raise unknown_field([name], [above + each for each in keys])
            if key == rest:
                return True
            above, rest, keys = f"{above}{key}.", rest[len(key) + 1 :], merged_keys(keys[key])
        return False

    def pick(self, result: object) -> object:
        """Return a whole result with only the selected keys."""
        if is_page(result) and (names := names_in_page(self.names)) != self.names:
            self.names, self.unconfirmed = names, set(names)
        picked = process_result(self.pick_item, result)
        self.require_seen(result)
        if is_incomplete(result) and isinstance(picked, dict):
            # Without it, part of a list would pass for the whole.
            picked["meta"] = {**picked.get("meta", {}), "incomplete": True}
        return picked

    def pick_item(self, item: object) -> object:
        """Return one item of a stream with only the selected keys."""
        return self.pick_in(item, self.names, "")

    def pick_in(self, value: object, names: list[str], above: str) -> object:
        """Select `names` in a value that lies at the dotted path `above`."""
        value = as_json_type(value)
        if type(value) is list:
            return [self.pick_in(item, names, above) for item in value]
        entries = value if type(value) is dict else {}
        below: dict[str, list[str]] = {}
        for name in names:
            key = name if name in entries else first_key(name, entries)
            if key is not None:
                below.setdefault(key, []).append(name[len(key) + 1 :])
            if key == name:
                self.unconfirmed.discard(above + name)
            elif key is None and (value is not None or not above):
                self.missed.add(above + name)
        if self.unconfirmed and len(self.seen) < MAX_SEEN_KEYS:
            self.seen |= dict.fromkeys(f"{above}{key}" for key in entries)
        picked = {
            key: entries[key]
            if "" in rests
            else self.pick_in(entries[key], rests, f"{above}{key}.")
            for key, rests in below.items()
        }
        return picked if type(value) is dict else value

    def require_seen(self, result: object = None) -> None:
        """Raise an error if a selected name, which the schema could not confirm, never appeared."""
        if unknown := [name for name in self.names if name in self.unconfirmed & self.missed]:
            error = unknown_field(unknown, self.seen)
            kept = "" if result is None else "; its whole result is in `details`"
            message = f"The command ran{kept}. {error.message}"
            raise CliError(message, code="unknown_field", hint=error.hint, details=result)
