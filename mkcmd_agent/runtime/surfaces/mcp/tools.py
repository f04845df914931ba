"""Commands as MCP tools: what the host is told of them."""

from __future__ import annotations

from ... import core
from ...core import UsageError, dump_json, object_schema, without_none
from .spool import READER, Spool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from types import ModuleType

    from ...core import App, JsonObject, Record
    from .finder import Finder

MAX_INSTRUCTION_BYTES = 2000  # hosts cut them at 2 KB
MAX_NOTED_DEFAULT = 60  # characters
ASK_THE_USER = {"anthropic/requiresUserInteraction": True}
OUR_KEYWORDS = ("nullable", "x-pattern")  # a strict host might reject them
LIMIT_WORDS = {
    "minimum": "min {}",
    "maximum": "max {}",
    "exclusiveMinimum": "above {}",
    "exclusiveMaximum": "below {}",
    "multipleOf": "a multiple of {}",
    "contentEncoding": "{}",
    "formatMinimum": "min {}",
    "formatMaximum": "max {}",
    "formatExclusiveMinimum": "above {}",
    "formatExclusiveMaximum": "below {}",
    "minLength": "min length {}",
    "maxLength": "max length {}",
    "minItems": "min {} items",
    "maxItems": "max {} items",
    "pattern": "matches {}",
}


class Toolbox:
    def __init__(self, app: App, read_only: bool, only: list[str]) -> None:
        self.app, self.read_only = app, read_only
        self.spool = Spool()
        self.finder: Finder | None = None  # set under --search
        self.reader = core.Command(READER, self.spool.reader())
        check_groups(app, only)
        listing = app.catalog.listing(*only)
        self.groups = listing.groups
        records = [*listing.records, core.record_of(self.reader, app.name)]
        core.refuse_tool_collisions(records)
        self.records = {tool: each for each in records if (tool := core.tool_name(each))}
        self.routes = {tool: core.route_of(record) for tool, record in self.records.items()}
        for broken in listing.broken:  # not listed, but a call to it learns why
            core.write_stderr(f"warning: `{broken.name}`: {core.redact(broken.error.message)}\n")
            self.routes.setdefault(core.default_tool(broken.route), broken.route)

    def is_read_only(self, tool: str) -> bool:
        return tool in self.records and bool(self.records[tool].get("readOnly"))

    def offered(self) -> dict[str, Record]:
        return {t: r for t, r in self.records.items() if r.get("readOnly") or not self.read_only}

    def names(self) -> Collection[str]:
        """Those that a host may call."""
        return ["find", *self.finder.callers, READER] if self.finder else self.routes

    def listing(self) -> list[JsonObject]:
        if self.finder:
            return [*self.finder.listing(), tool_entry(READER, self.records[READER])]
        return [tool_entry(tool, record) for tool, record in self.offered().items()]

    def instructions(self) -> str:
        """What the program and its groups are for: as much as fits, outermost first."""
        used = set()
        for record in self.offered().values():
            used.update([record["name"], *core.parents(record["name"])])
        text = self.app.about.encode(errors="replace")[:MAX_INSTRUCTION_BYTES].decode(
            errors="ignore"
        )
        for group in sorted(self.groups, key=lambda name: name.count(" ")):
            line = f"\n{core.default_tool(group)}_*: {self.groups[group]}"
            fits = len((text + line).encode(errors="replace")) <= MAX_INSTRUCTION_BYTES
            if group in used and self.groups[group] and fits:
                text += line
        return text


def check_groups(app: App, only: list[str]) -> None:
    for group in only:
        names = [core.route_name(route) for route in app.commands.routes()]
        if not any(core.is_under(name, group) for name in names):
            known = ", ".join(dict.fromkeys(name.split()[0] for name in names))
            raise UsageError(f"Invalid value for --only: {core.quote(group)}.", f"Known: {known}.")


def tool_description(record: Record) -> str:
    errors = "\n".join(f"{code}: {text}" for code, text in record["errors"].items())
    return core.joined(
        "\n\n",
        core.deprecation(record.get("deprecated")),
        record["summary"],
        record["description"],
        errors and f"Errors:\n{errors}",
    )


def tool_entry(name: str, record: Record) -> JsonObject:
    # It says nothing of other keys, so that a `spooled` result fits it too.
    result = left_open(record.get("outputSchema") or {})
    asks = "confirm" in record
    hints = {
        "readOnlyHint": None if asks else record.get("readOnly"),  # a host would run it unasked
        "destructiveHint": record.get("destructive"),
        "idempotentHint": record.get("idempotent"),
        "openWorldHint": record.get("openWorld"),
    }
    entry = {
        "name": name,
        "description": tool_description(record),
        "inputSchema": tool_input_schema(record),
        "outputSchema": {"type": "object", "properties": {"result": result}} if result else None,
        "annotations": without_none(hints) or None,
        "_meta": ASK_THE_USER if asks else None,
    }
    return without_none(entry)


def tool_hint(tool: str, known: Collection[str], search: ModuleType | None) -> str | None:
    """A group in common is no likeness: `pets_get` is not a typo of `pets_delete`."""
    alike = [name for name in known if name.count("_") == tool.count("_")]
    meant = search.meant_by([tool], alike) if search else None
    if not meant and (close := core.nearest(tool, known)):
        typed, own = tool.split("_"), close.split("_")
        while len(typed) > 1 and len(own) > 1 and typed[0] == own[0]:
            del typed[0], own[0]
        meant = close if core.nearest("_".join(typed), ["_".join(own)]) else None
    return meant and f"Did you mean {meant}?"


def left_open(schema: JsonObject) -> JsonObject:
    """That a result has no other keys costs bytes in each tool, and tells a model nothing."""
    opened = {k: v for k, v in schema.items() if k != "additionalProperties" or v is not False}
    for keyword in {"items", "additionalProperties"} & opened.keys():
        if isinstance(opened[keyword], dict):
            opened[keyword] = left_open(opened[keyword])
    if "properties" in opened:
        opened["properties"] = {key: left_open(each) for key, each in opened["properties"].items()}
    return opened


def tool_input_schema(record: Record) -> JsonObject:
    kept_out = {core.key_of(each) for each in core.argv_records(record) if each.get("mcp") is False}
    schema = record["inputSchema"]
    properties = {key: each for key, each in schema["properties"].items() if key not in kept_out}
    required = [key for key in schema.get("required", ()) if key not in kept_out]
    return for_hosts(object_schema(properties, required))


def for_hosts(schema: JsonObject) -> JsonObject:
    """With each property's keywords also said in words, since some hosts drop them."""
    schema = {keyword: value for keyword, value in schema.items() if keyword not in OUR_KEYWORDS}
    for keyword in ("items", "additionalProperties"):
        if isinstance(schema.get(keyword), dict):
            schema[keyword] = for_hosts(schema[keyword])
    for keyword in {"anyOf", "prefixItems"} & schema.keys():
        schema[keyword] = list(map(for_hosts, schema[keyword]))
    if "properties" in schema:
        schema["properties"] = {
            key: with_notes(for_hosts(each)) for key, each in schema["properties"].items()
        }
    return schema


def with_notes(schema: JsonObject) -> JsonObject:
    notes = limit_notes(schema) + [
        f"each {note}" for note in limit_notes(schema.get("items") or {})
    ]
    if "default" in schema and len(default := dump_json(schema["default"])) <= MAX_NOTED_DEFAULT:
        notes.insert(0, f"default {default}")
    if not notes:
        return schema
    return schema | {
        "description": core.joined(" ", schema.get("description"), f"({', '.join(notes)})")
    }


def limit_notes(schema: JsonObject) -> list[str]:
    notes = [schema["format"]] if "format" in schema else []
    return notes + [
        words.format(schema[key]) for key, words in LIMIT_WORDS.items() if key in schema
    ]
