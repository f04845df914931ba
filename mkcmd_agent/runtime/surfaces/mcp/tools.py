"""Commands as MCP tools: their listing, and one call from arguments to result."""

from __future__ import annotations

import os

from ... import core
from ...core import CallContext, CliError, UsageError, dump_json, object_schema, without_none
from .spool import MAX_REPLY_BYTES, SPOOLED_SCHEMA, Spool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...core import App, ErrorJson, JsonObject, Record

READER = "result_read"
ANNOTATIONS = ("readOnly", "destructive", "idempotent")


class Toolbox:
    def __init__(self, app: App, root: str, read_only: bool, only: list[str]) -> None:
        self.app, self.root, self.read_only = app, root, read_only
        self.spool = Spool()
        self.writing = False
        self.reader = core.Command(READER, self.spool.reader())
        check_groups(app, only)
        listing = app.catalog.listing(*only)
        records = [*listing.records, core.record_of(self.reader, app.name)]
        core.refuse_tool_collisions(records)
        self.records = {tool: each for each in records if (tool := core.tool_name(each))}
        self.routes = {tool: core.route_of(record) for tool, record in self.records.items()}
        for broken in listing.broken:  # not listed, but a call to it learns why
            core.write_stderr(f"warning: `{broken.name}`: {core.redact(broken.error.message)}\n")
            self.routes.setdefault(core.default_tool(broken.route), broken.route)

    def is_read_only(self, tool: str) -> bool:
        return tool in self.records and bool(self.records[tool].get("readOnly"))

    def listing(self) -> list[JsonObject]:
        return [
            tool_entry(tool, record)
            for tool, record in self.records.items()
            if record.get("readOnly") or not self.read_only
        ]

    def call(self, tool: str, arguments: JsonObject, ctx: CallContext) -> str:
        """A CallToolResult as JSON text. Whatever the command does, this returns."""
        may_write = not self.is_read_only(tool)
        try:
            if may_write:
                self.writing = True
                os.chdir(self.root)
            command = self.reader if tool == READER else self.app.commands.load(self.routes[tool])
            given = core.Arguments(command)
            given.take_json(arguments)
            text = core.after_run(dump_json, core.execute(given, ctx))
            # A character is at most four bytes, so most results need no count.
            if len(text) > MAX_REPLY_BYTES // 4 and len(data := utf8(text)) > MAX_REPLY_BYTES:
                text = dump_json({"spooled": self.spool.keep(data)})
            else:
                text = f'{{"result":{text}}}'
            return f'{{"content":[{text_block(text)}],"structuredContent":{text}}}'
        except BaseException as caught:
            error = core.error_json(core.as_cli_error(caught, self.app))
            return f'{{"content":[{text_block(self.error_text(error))}],"isError":true}}'
        finally:
            if may_write:
                self.writing = False
            core.ignore_os_error(self.tidy_up)

    def error_text(self, error: ErrorJson) -> str:
        text = dump_json(error)
        if len(data := utf8(text)) <= MAX_REPLY_BYTES:
            return text
        short = {key: str(part)[:2000] for key, part in error.items() if key != "details"}
        try:
            return dump_json({**short, "details": {"spooled": self.spool.keep(data)}})
        except CliError:
            return dump_json(short)

    def tidy_up(self) -> None:
        """Undo what a one-shot program may leave behind, since the next call shares the process."""
        core.reopen_closed_streams()
        if not self.writing:  # never move the floor under a command that has changed folder
            os.chdir(self.root)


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
    shapes = {"result": record.get("outputSchema"), "spooled": SPOOLED_SCHEMA}
    if name == READER:
        del shapes["spooled"]
    hints = without_none({f"{key}Hint": record.get(key) for key in ANNOTATIONS})
    entry = {
        "name": name,
        "description": tool_description(record),
        "inputSchema": record["inputSchema"],
        "outputSchema": object_schema(shapes, []) if shapes["result"] else None,
        "annotations": hints or None,
    }
    return without_none(entry)


def text_block(text: str) -> str:
    return f'{{"type":"text","text":{dump_json(text)}}}'


def utf8(text: str) -> bytes:
    return text.encode(errors="backslashreplace")  # a lone surrogate becomes its JSON escape
