"""Faults in the commands themselves, from their records."""

import re
from collections.abc import Iterator

from mkcmd_agent.checks.findings import Code
from mkcmd_agent.project.layout import Project
from mkcmd_agent.project.modules import is_stub
from mkcmd_agent.project.survey import Survey
from mkcmd_agent.results import Finding
from mkcmd_agent.runtime import core
from mkcmd_agent.runtime.core import Record
from mkcmd_agent.runtime.surfaces.mcp.spool import READER
from mkcmd_agent.runtime.surfaces.mcp.tools import tool_description

MAX_SERVER_AND_TOOL_NAME = 57  # hosts put `mcp__` and `__` around them, within 64
MAX_TOOL_DESCRIPTION = 2048


def command_findings(project: Project, survey: Survey, routes: list[str]) -> Iterator[Finding]:
    claims: list[tuple[str, str | None]] = [("mcp serve", READER)]
    for route in routes:
        file = project.module_file(route)
        if route in survey.faults:
            yield Code.INVALID_COMMAND.found(file, survey.faults[route])
        elif record := survey.records.get(route):
            if tool := core.tool_name(record):
                claims.append((route, tool))
                yield from host_findings(file, survey.name, tool, record)
            if names := undocumented(route, record):
                yield Code.MISSING_HELP.found(file, f"No help for {', '.join(names)}.")
            if is_stub((project.root / file).read_bytes()):
                yield Code.NOT_IMPLEMENTED.found(file, f"`{route}` is still a stub.")
    for collision in core.tool_collisions(claims):
        yield Code.TOOL_COLLISION.found(project.module_file(collision.second), collision.message)
    for route, example, fault in survey.examples:
        yield Code.INVALID_EXAMPLE.found(project.module_file(route), f"`{example}`: {fault}")


def undocumented(route: str, record: Record) -> list[str]:
    names = [] if record["summary"] else [f"`{route}`"]
    names += [each["name"] for each in core.argv_records(record) if not each["description"]]
    names += [each["name"] for each in record.get("secrets") or () if not each["description"]]
    return names


def host_findings(file: str, server: str, tool: str, record: Record) -> Iterator[Finding]:
    if not re.fullmatch(r"[A-Za-z0-9_-]+", tool):
        yield Code.INVALID_TOOL_NAME.found(file, f"Hosts reject a character in the tool `{tool}`.")
    elif len(server + tool) > MAX_SERVER_AND_TOOL_NAME:
        message = f"`{server}` and `{tool}` together pass {MAX_SERVER_AND_TOOL_NAME} characters."
        yield Code.INVALID_TOOL_NAME.found(file, message)
    for key in record["inputSchema"]["properties"]:
        if not re.fullmatch(r"[A-Za-z0-9_]{1,64}", key):
            yield Code.INVALID_ARGUMENT_NAME.found(file, f"Hosts reject the argument `{key}`.")
    if len(tool_description(record).encode()) > MAX_TOOL_DESCRIPTION:
        yield Code.LONG_DESCRIPTION.found(file, f"The description of `{tool}` is over 2 KB.")
