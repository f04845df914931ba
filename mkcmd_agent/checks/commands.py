"""Problems in the commands themselves, found from their records."""

import re
from collections.abc import Iterator

from mkcmd_agent.checks.findings import Code
from mkcmd_agent.project.excluded_files import API_STATE_FILE
from mkcmd_agent.project.inspection import Inspection
from mkcmd_agent.project.layout import Project
from mkcmd_agent.project.modules import is_stub
from mkcmd_agent.results import Finding
from mkcmd_agent.runtime import core
from mkcmd_agent.runtime.core import CommandRecord
from mkcmd_agent.runtime.core.describe.catalog import tool_collisions
from mkcmd_agent.runtime.surfaces.mcp.spool import RESULT_READER
from mkcmd_agent.runtime.surfaces.mcp.tools import tool_description

MAX_SERVER_AND_TOOL_NAME = 57  # hosts put `mcp__` and `__` around them, within 64
MAX_TOOL_DESCRIPTION = 2048


def command_findings(
    project: Project, inspection: Inspection, routes: list[str]
) -> Iterator[Finding]:
    """Yield the problems in these commands' declarations, help, examples and MCP tool names."""
    tool_names: list[tuple[str, str | None]] = [("mcp serve", RESULT_READER)]
    from_documents = generated_routes(project)
    for route in routes:
        file = project.module_file(route)
        if route in inspection.problems:
            yield Code.INVALID_COMMAND.found(file, inspection.problems[route])
        elif record := inspection.records.get(route):
            if tool := core.tool_name(record):
                tool_names.append((route, tool))
                yield from host_findings(file, inspection.name, tool, record)
            # What an API's document leaves unexplained is not the author's to fix.
            if route not in from_documents and (names := names_without_help(route, record)):
                yield Code.MISSING_HELP.found(file, f"No help for {', '.join(names)}.")
            if is_stub((project.root / file).read_bytes()):
                yield Code.NOT_IMPLEMENTED.found(file, f"`{route}` is still a stub.")
    for collision in tool_collisions(tool_names):
        yield Code.TOOL_COLLISION.found(project.module_file(collision.second), collision.message)
    for route, example, problem in inspection.examples:
        yield Code.INVALID_EXAMPLE.found(project.module_file(route), f"`{example}`: {problem}")


def generated_routes(project: Project) -> set[str]:
    """Return the routes that `openapi` has written."""
    files = (project.root / project.commands).rglob(API_STATE_FILE)
    texts = (file.read_text("utf-8", errors="replace") for file in files)
    return {route for text in texts for route in re.findall(r'"route": *"([^"]*)"', text)}


def names_without_help(route: str, record: CommandRecord) -> list[str]:
    """Return the command, flags and secrets that have no help text."""
    arguments = core.shown_arguments(core.argument_records(record))
    names = [] if record["summary"] else [f"`{route}`"]
    names += [entry["name"] for entry in arguments if not entry["description"]]
    names += [entry["name"] for entry in record.get("secrets") or () if not entry["description"]]
    return names


def host_findings(file: str, server: str, tool: str, record: CommandRecord) -> Iterator[Finding]:
    """Check a tool against the limits that MCP hosts put on names and descriptions."""
    if not re.fullmatch(r"[A-Za-z0-9_-]+", tool):
        yield Code.INVALID_TOOL_NAME.found(
            file, f"MCP hosts reject a character in the tool `{tool}`."
        )
    elif len(server + tool) > MAX_SERVER_AND_TOOL_NAME:
        message = (
            f"`{server}` and `{tool}` are together longer than {MAX_SERVER_AND_TOOL_NAME}"
            " characters."
        )
        yield Code.INVALID_TOOL_NAME.found(file, message)
    for key in record["inputSchema"]["properties"]:
        if not re.fullmatch(r"[A-Za-z0-9_]{1,64}", key):
            yield Code.INVALID_ARGUMENT_NAME.found(file, f"MCP hosts reject the argument `{key}`.")
    if len(tool_description(record).encode()) > MAX_TOOL_DESCRIPTION:
        yield Code.LONG_DESCRIPTION.found(file, f"The description of `{tool}` is over 2 KB.")
