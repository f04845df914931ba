"""`mcp serve --search`: `find` and a few calling tools, in place of one tool for each command."""

from __future__ import annotations

from ... import core
from ...core import UsageError, quote
from .spool import RESULT_READER
from .tools import (
    ASK_THE_USER,
    CommandCall,
    Toolbox,
    ToolSet,
    exclusive_notes,
    tool_entry,
    tool_hint,
    tool_input_schema,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from ...core import CommandRecord, JsonObject

FIND = "find"
TEXT = {"type": "string"}
CALLERS = {  # safest first; each may also run the commands of those before it
    "call_read": "Run a tool from find that only reads.",
    "call_write": "Run a tool from find that writes.",
    "call_destructive": "Run a tool from find that may destroy data.",
}


def safest_caller(record: CommandRecord) -> str:
    """Return the safest calling tool that may run a command."""
    if record.get("destructive") or "confirm" in record:
        return "call_destructive"
    return "call_read" if record.get("readOnly") else "call_write"


class SearchTools(ToolSet):
    """A `find` tool, and up to three tools that run the command which it has found."""

    def __init__(self, toolbox: Toolbox) -> None:
        self.search = toolbox.app.built_in.surface("search")
        if not self.search:
            message = "--search needs surfaces/search.py, which was deleted."
            raise UsageError(message, "Leave --search out.")
        self.records = toolbox.offered()
        reader = self.records.pop(RESULT_READER, None)
        self.others = {RESULT_READER: tool_entry(RESULT_READER, reader)} if reader else {}
        needed = set(map(safest_caller, self.records.values()))
        self.callers = [name for name in CALLERS if name in needed]

    def names(self) -> Collection[str]:
        return [FIND, *self.callers, *self.others]

    def resolve(self, name: str, arguments: JsonObject) -> CommandCall | JsonObject:
        return self.find(arguments) if name == FIND else self.target(name, arguments)

    def listing(self) -> list[JsonObject]:
        find = {
            "name": FIND,
            "description": "Find the tool for a task.",
            "inputSchema": {"type": "object", "properties": {"query": TEXT}, "required": ["query"]},
            "annotations": {"readOnlyHint": True, "openWorldHint": False},
        }
        return [find, *map(self.caller_entry, self.callers), *self.others.values()]

    def caller_entry(self, caller: str) -> JsonObject:
        """Return the `tools/list` entry for a calling tool, such as `call_read`."""
        # Every session pays for these bytes, so only `result_read` explains `fields`.
        properties = {"tool": TEXT, "arguments": {"type": "object"}, "fields": TEXT}
        entry: JsonObject = {
            "name": caller,
            "description": CALLERS[caller],
            "inputSchema": {"type": "object", "properties": properties, "required": ["tool"]},
            "annotations": {"readOnlyHint": caller == "call_read"},
        }
        writers = [
            record for record in self.records.values() if safest_caller(record) == "call_write"
        ]
        if caller == "call_write" and all(record.get("destructive") is False for record in writers):
            entry["annotations"]["destructiveHint"] = False
        if caller == "call_destructive":
            entry["annotations"]["destructiveHint"] = True
            entry["_meta"] = ASK_THE_USER
        return entry

    def find(self, arguments: JsonObject) -> JsonObject:
        """Run the `find` tool: return the best match with its arguments, and other matches."""
        query = arguments.get("query")
        if not isinstance(query, str) or len(arguments) > 1:
            raise UsageError("Expected just a `query`.", 'Send {"query": "close an issue"}.')
        index = self.search.Index([each for each in self.records.values() if "hidden" not in each])
        matches = self.search.rank(index, query)
        if not matches:
            return {"tool": None, "hint": self.search.no_match(index, query, "")}
        best, schema = matches[0], tool_input_schema(matches[0])
        return {
            "tool": core.tool_name(best),
            "use": safest_caller(best),
            "does": core.join_nonempty(
                " ",
                best["summary"],
                core.deprecation_notice(best.get("deprecated")),
                *exclusive_notes(best),
            ),
            "arguments": {
                key: summarise_argument(
                    property_schema, is_required=key in schema.get("required", ())
                )
                for key, property_schema in schema["properties"].items()
            },
            "or": [self.search.heading(other, core.tool_name(other)) for other in matches[1:]],
        }

    def target(self, caller: str, given: JsonObject) -> CommandCall:
        """Return the command that a calling tool was asked to run, if that tool may run it."""
        tool, arguments = given.get("tool"), given.get("arguments") or {}
        if isinstance(arguments, str):  # models often send an object as text
            try:
                arguments = core.load_json(arguments)
            except ValueError as error:
                hint = 'Give an object such as {"key": "value"}.'
                raise UsageError(f"Invalid JSON for `arguments`: {error}.", hint) from None
        if (
            not isinstance(tool, str)
            or not isinstance(arguments, dict)
            or given.keys() - {"tool", "arguments", "fields"}
        ):
            raise UsageError(
                "Expected a `tool`, and an object of its `arguments`.", "Use find first."
            )
        tool = tool if tool in self.records else core.default_tool_name(tool)
        if tool not in self.records:
            hint = core.join_nonempty(" ", tool_hint(tool, self.records, self.search), "Use find.")
            raise UsageError(f"Unknown tool: {quote(tool)}.", hint)
        required_caller, safest_first = safest_caller(self.records[tool]), list(CALLERS)
        if safest_first.index(required_caller) > safest_first.index(caller):
            raise UsageError(f"`{tool}` cannot be run by {caller}.", f"Use {required_caller}.")
        return CommandCall(tool, arguments, given.get("fields"))


def summarise_argument(schema: JsonObject, *, is_required: bool) -> object:
    """Describe an argument for `find`: one line for a single value, or else its whole schema."""
    if schema.get("type") not in ("string", "integer", "number", "boolean"):
        return {**schema, "isRequired": True} if is_required else schema
    kind = "|".join(map(core.as_text, schema.get("enum", ()))) or schema["type"]
    return core.join_nonempty(
        " ", f"{kind}, required." if is_required else f"{kind}.", schema.get("description")
    )
