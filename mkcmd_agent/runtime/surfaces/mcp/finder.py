"""`mcp serve --search`: `find` and a few calling tools, in place of one tool for each command."""

from __future__ import annotations

from ... import core
from ...core import UsageError, object_schema, quote
from .tools import ASK_THE_USER, tool_hint, tool_input_schema

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

    from ...core import JsonObject, Record

FIND = "find"
CALLERS = {  # from the safest on: each may also call the kinds before it
    "call_read": "Run a tool from find that only reads.",
    "call_write": "Run a tool from find that changes things.",
    "call_destructive": "Run a tool from find that may destroy data.",
}


def caller_of(record: Record) -> str:
    if record.get("destructive") or "confirm" in record:
        return "call_destructive"
    return "call_read" if record.get("readOnly") else "call_write"


class Finder:
    def __init__(self, search: ModuleType, records: dict[str, Record]) -> None:
        """`records` are those on offer, by their tool's name."""
        self.search, self.records = search, records
        needed = set(map(caller_of, records.values()))
        self.callers = [name for name in CALLERS if name in needed]

    def listing(self) -> list[JsonObject]:
        find = {
            "name": FIND,
            "description": "Find the tool for a task, from a few words.",
            "inputSchema": object_schema({"query": {"type": "string"}}, ["query"]),
            "annotations": {"readOnlyHint": True, "openWorldHint": False},
        }
        return [find, *map(self.caller_entry, self.callers)]

    def caller_entry(self, caller: str) -> JsonObject:
        properties = {"tool": {"type": "string"}, "arguments": {"type": "object"}}
        entry: JsonObject = {
            "name": caller,
            "description": CALLERS[caller],
            "inputSchema": {"type": "object", "properties": properties, "required": ["tool"]},
            "annotations": {"readOnlyHint": caller == "call_read"},
        }
        writers = [each for each in self.records.values() if caller_of(each) == "call_write"]
        if caller == "call_write" and all(each.get("destructive") is False for each in writers):
            entry["annotations"]["destructiveHint"] = False
        if caller == "call_destructive":
            entry["annotations"]["destructiveHint"] = True
            entry["_meta"] = ASK_THE_USER
        return entry

    def find(self, arguments: JsonObject) -> JsonObject:
        query, records = arguments.get("query"), list(self.records.values())
        if not isinstance(query, str) or len(arguments) > 1:
            raise UsageError("Expected just a `query`.", 'Send {"query": "close an issue"}.')
        found = self.search.rank(records, query)
        if not found:
            return {"tool": None, "hint": self.search.no_match(records, query, "")}
        best, schema = found[0], tool_input_schema(found[0])
        return {
            "tool": core.tool_name(best),
            "use": caller_of(best),
            "does": core.joined(" ", best["summary"], core.deprecation(best.get("deprecated"))),
            "arguments": {
                key: in_brief(each, is_required=key in schema.get("required", ()))
                for key, each in schema["properties"].items()
            },
            "or": [self.search.heading(each, core.tool_name(each)) for each in found[1:]],
        }

    def target(self, caller: str, given: JsonObject) -> tuple[str, JsonObject]:
        """The tool that a calling tool was asked to run, and its arguments."""
        tool, arguments = given.get("tool"), given.get("arguments") or {}
        if isinstance(arguments, str):  # models often send an object as text
            arguments = core.parse_json_input(arguments)
        if (
            not isinstance(tool, str)
            or not isinstance(arguments, dict)
            or given.keys() - {"tool", "arguments"}
        ):
            raise UsageError(
                "Expected a `tool`, and its own inside `arguments`.", "Use find first."
            )
        tool = tool if tool in self.records else core.default_tool(tool)
        if tool not in self.records:
            hint = core.joined(" ", tool_hint(tool, self.records, self.search), "Use find.")
            raise UsageError(f"Unknown tool: {quote(tool)}.", hint)
        needed, order = caller_of(self.records[tool]), list(CALLERS)
        if order.index(needed) > order.index(caller):
            raise UsageError(f"`{tool}` cannot be run by {caller}.", f"Use {needed}.")
        return tool, arguments


def in_brief(schema: JsonObject, *, is_required: bool) -> object:
    """One line for a single value. Anything with parts keeps its schema."""
    if schema.get("type") not in ("string", "integer", "number", "boolean"):
        return {**schema, "isRequired": True} if is_required else schema
    kind = "|".join(map(core.as_text, schema.get("enum", ()))) or schema["type"]
    return core.joined(
        " ", f"{kind}, required." if is_required else f"{kind}.", schema.get("description")
    )
