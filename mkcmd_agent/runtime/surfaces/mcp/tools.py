"""Commands as MCP tools: what the host is told of them."""

from __future__ import annotations

from ... import core
from ...core import UsageError, dump_json, object_schema, without_none
from .spool import RESULT_READER, Spool
from .wire import WorkerSettings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from types import ModuleType
    from typing import Any

    from ...core import App, CommandRecord, JsonObject

MAX_INSTRUCTION_BYTES = 2000  # hosts cut them at 2 KB
MAX_NOTED_DEFAULT = 60  # characters
ASK_THE_USER = {"anthropic/requiresUserInteraction": True}
OUR_KEYWORDS = ("nullable", "x-pattern")  # a strict host might reject them
FIELDS = {"type": "string", "description": "Keep only these keys: id,a.b"}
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
    """The commands that the server offers, by tool name, and the spool for their large results."""

    def __init__(self, app: App, settings: WorkerSettings, only: list[str]) -> None:
        self.app, self.read_only = app, settings.read_only
        self.spool = Spool(settings.max_result, keeps_results=not settings.has_many_callers)
        self.reader = core.Command(RESULT_READER, self.spool.reader())
        check_groups(app, only)
        listing = app.catalog.listing(
            *only, extra=[self.reader] if self.spool.keeps_results else []
        )
        self.groups = listing.groups
        self.records = {
            tool: record for record in listing.records if (tool := core.tool_name(record))
        }
        if not settings.allows_paths:
            with_paths = [tool for tool, record in self.records.items() if takes_a_path(record)]
            self.records = {k: record for k, record in self.records.items() if k not in with_paths}
            if with_paths:
                names = ", ".join(with_paths[:10] + ["..."] * bool(with_paths[10:]))
                core.write_stderr(f"These tools take a path, and need --root: {names}\n")
        self.routes = {tool: core.record_route(record) for tool, record in self.records.items()}
        for broken in listing.broken:  # it is not listed, but calling it returns its error
            core.write_stderr(f"warning: `{broken.name}`: {core.redact(broken.error.message)}\n")
            self.routes.setdefault(core.default_tool_name(broken.route), broken.route)

    def secret_variables(self) -> list[str]:
        records = self.records.values()
        return list({each["name"] for record in records for each in record.get("secrets") or ()})

    def offered(self) -> dict[str, CommandRecord]:
        """Return the records to list, by tool name. Read-only mode leaves out the writers."""
        return {
            tool: record
            for tool, record in self.records.items()
            if record.get("readOnly") or not self.read_only
        }

    def instructions(self) -> str:
        """Describe the program and its groups for the model, outermost first, as far as fits."""
        offered_names = set()
        for record in self.offered().values():
            offered_names.update([record["name"], *core.parent_groups(record["name"])])
        text = self.app.about.encode(errors="replace")[:MAX_INSTRUCTION_BYTES].decode(
            errors="ignore"
        )
        for group in sorted(self.groups, key=lambda name: name.count(" ")):
            line = f"\n{core.default_tool_name(group)}_*: {self.groups[group]}"
            fits = len((text + line).encode(errors="replace")) <= MAX_INSTRUCTION_BYTES
            if group in offered_names and self.groups[group] and fits:
                text += line
        return text


class CommandCall:
    """A request to run the command behind `tool`, which a worker will do."""

    def __init__(self, tool: str, arguments: JsonObject, fields: object = None) -> None:
        self.tool, self.arguments = tool, arguments
        if isinstance(fields, list) and all(isinstance(each, str) for each in fields):
            fields = ",".join(fields)
        if not isinstance(fields, str | None):
            raise UsageError("Invalid value for fields: expected a string.", 'Send "id,title".')
        self.fields = fields or None


class ToolSet:
    """A way of presenting a Toolbox to the host: `DirectTools`, or `SearchTools`."""

    def listing(self) -> list[JsonObject]:
        """Return the tools for `tools/list`."""
        raise NotImplementedError

    def names(self) -> Collection[str]:
        """Return the names of the tools that a host may call."""
        raise NotImplementedError

    def resolve(self, name: str, arguments: JsonObject) -> CommandCall | JsonObject:
        """Return the command that a tool call should run, or else the call's result."""
        raise NotImplementedError


class DirectTools(ToolSet):
    """One tool for each command."""

    def __init__(self, toolbox: Toolbox) -> None:
        self.toolbox = toolbox

    def listing(self) -> list[JsonObject]:
        return [tool_entry(tool, record) for tool, record in self.toolbox.offered().items()]

    def names(self) -> Collection[str]:
        return self.toolbox.routes

    def resolve(self, name: str, arguments: JsonObject) -> CommandCall:
        record = self.toolbox.records.get(name)
        fields = arguments.pop("fields", None) if record and takes_fields(record) else None
        return CommandCall(name, arguments, fields)


def takes_fields(record: CommandRecord) -> bool:
    """Whether a tool gets our `fields`: it has rows, and no parameter of that name."""
    return core.has_rows(record) and "fields" not in record["inputSchema"]["properties"]


def takes_a_path(record: CommandRecord) -> bool:
    def holds_a_path(schema: object) -> bool:
        if isinstance(schema, dict) and str(schema.get("format")).endswith("path"):
            return True
        parts = list(schema.values()) if isinstance(schema, dict) else schema
        return isinstance(parts, list) and any(map(holds_a_path, parts))

    return holds_a_path(tool_input_schema(record))


def check_groups(app: App, only: list[str]) -> None:
    """Raise UsageError for a value of --only that names no command or group."""
    for group in only:
        if not group or not app.commands.routes_in([group]):
            known = ", ".join(dict.fromkeys(route.split()[0] for route in app.commands.routes()))
            raise UsageError(f"Invalid value for --only: {core.quote(group)}.", f"Known: {known}.")


def tool_description(record: CommandRecord) -> str:
    errors = "\n".join(f"{code}: {text}" for code, text in record["errors"].items())
    return core.join_nonempty(
        "\n\n",
        core.deprecation_notice(record.get("deprecated")),
        record["summary"],
        record["description"],
        "\n".join(exclusive_notes(record)),
        errors and f"Errors:\n{errors}",
    )


def exclusive_notes(record: CommandRecord) -> list[str]:
    return [f"Give at most one of: {', '.join(keys)}." for keys in record.get("exclusive") or ()]


def tool_entry(name: str, record: CommandRecord) -> JsonObject:
    """Return a command's entry for `tools/list`."""
    # The output schema allows other keys, so that a `spooled` result matches it too.
    # With one, hosts would show `structuredContent` in place of an image, or beside it.
    result = {} if "media" in record else without_closed_objects(record.get("outputSchema") or {})
    arguments = tool_input_schema(record)
    if takes_fields(record):
        arguments["properties"]["fields"], result = FIELDS, without_required(result)
    needs_confirmation = "confirm" in record
    hints = {
        # A host would not ask the user to confirm a tool that is marked read-only.
        "readOnlyHint": None if needs_confirmation else record.get("readOnly"),
        "destructiveHint": record.get("destructive"),
        "idempotentHint": record.get("idempotent"),
        "openWorldHint": record.get("openWorld"),
    }
    entry = {
        "name": name,
        "description": tool_description(record),
        "inputSchema": arguments,
        "outputSchema": {"type": "object", "properties": {"result": result}} if result else None,
        "annotations": without_none(hints) or None,
        "_meta": ASK_THE_USER if needs_confirmation else None,
    }
    return without_none(entry)


def tool_hint(tool: str, known: Collection[str], search: ModuleType | None) -> str | None:
    """Return a "Did you mean" hint for an unknown tool name, or None.

    A shared prefix is ignored, so `pets_get` is not taken for a typo of `pets_delete`.
    """
    same_word_count = [name for name in known if name.count("_") == tool.count("_")]
    intended = search.intended_command([tool], same_word_count) if search else None
    if not intended and (closest := core.closest_match(tool, known)):
        typed_words, closest_words = tool.split("_"), closest.split("_")
        while (
            len(typed_words) > 1 and len(closest_words) > 1 and typed_words[0] == closest_words[0]
        ):
            del typed_words[0], closest_words[0]
        intended = (
            closest
            if core.closest_match("_".join(typed_words), ["_".join(closest_words)])
            else None
        )
    return intended and f"Did you mean {intended}?"


def without_closed_objects(schema: JsonObject) -> JsonObject:
    """Remove `additionalProperties: false` from an output schema.

    It costs bytes and tells a model nothing.
    """
    opened = {k: v for k, v in schema.items() if k != "additionalProperties" or v is not False}
    for keyword in {"items", "additionalProperties"} & opened.keys():
        if isinstance(opened[keyword], dict):
            opened[keyword] = without_closed_objects(opened[keyword])
    if "properties" in opened:
        opened["properties"] = {
            key: without_closed_objects(property_schema)
            for key, property_schema in opened["properties"].items()
        }
    return opened


def without_required(schema: Any) -> Any:
    """Remove `required` from an output schema, since `fields` may leave any key out."""
    if isinstance(schema, list):
        return list(map(without_required, schema))
    if not isinstance(schema, dict):
        return schema
    kept = {k: v for k, v in schema.items() if k != "required" or not isinstance(v, list)}
    return {key: without_required(value) for key, value in kept.items()}


def tool_input_schema(record: CommandRecord) -> JsonObject:
    """Return a command's input schema for MCP, without its command-line-only parameters."""
    cli_only_keys = {
        core.json_key(entry) for entry in core.argument_records(record) if entry.get("mcp") is False
    }
    schema = record["inputSchema"]
    properties = {
        key: property_schema
        for key, property_schema in schema["properties"].items()
        if key not in cli_only_keys
    }
    required = [key for key in schema.get("required", ()) if key not in cli_only_keys]
    return adapt_for_hosts(object_schema(properties, required))


def adapt_for_hosts(schema: JsonObject) -> JsonObject:
    """Return a schema without the keywords that strict MCP hosts reject.

    Each limit is also repeated in the description, since some hosts drop the limit keywords.
    """
    schema = {keyword: value for keyword, value in schema.items() if keyword not in OUR_KEYWORDS}
    for keyword in ("items", "additionalProperties"):
        if isinstance(schema.get(keyword), dict):
            schema[keyword] = adapt_for_hosts(schema[keyword])
    for keyword in {"anyOf", "prefixItems"} & schema.keys():
        schema[keyword] = list(map(adapt_for_hosts, schema[keyword]))
    if "properties" in schema:
        schema["properties"] = {
            key: with_notes(adapt_for_hosts(property_schema))
            for key, property_schema in schema["properties"].items()
        }
    return schema


def with_notes(schema: JsonObject) -> JsonObject:
    """Add a property's default and limits to its description."""
    notes = limit_notes(schema) + [
        f"each {note}" for note in limit_notes(schema.get("items") or {})
    ]
    if "default" in schema and len(default := dump_json(schema["default"])) <= MAX_NOTED_DEFAULT:
        notes.insert(0, f"default {default}")
    if not notes:
        return schema
    return schema | {
        "description": core.join_nonempty(" ", schema.get("description"), f"({', '.join(notes)})")
    }


def limit_notes(schema: JsonObject) -> list[str]:
    """Return a schema's format and limits as short phrases, such as `max 10`."""
    notes = [schema["format"]] if "format" in schema else []
    return notes + [
        words.format(schema[key]) for key, words in LIMIT_WORDS.items() if key in schema
    ]
