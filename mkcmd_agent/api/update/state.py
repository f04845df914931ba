"""`_api.json`: what `openapi` wrote last time.

It has each operation's route, and each file's hash.
"""

import json
import re
from typing import NotRequired, TypedDict

from mkcmd_agent.project.digest import code_digest
from mkcmd_agent.project.merge_markers import reject_merge_markers
from mkcmd_agent.project.runtime_files import decoded
from mkcmd_agent.runtime.core import CliError
from mkcmd_agent.runtime.core.declare.routes import route_problem

STATE_VERSION = 1


class Entry(TypedDict):
    route: str
    id: NotRequired[str]
    tool: NotRequired[str]


class ApiState(TypedDict):
    version: int
    operations: dict[str, Entry]  # by `METHOD /path`
    hashes: dict[str, str]  # by path, from the folder of `_api.json`


def short_digest(source: bytes) -> str:
    return (code_digest(decoded(source)) or "")[:16]


def shape_of(operation: str) -> str:
    """Return a key that is equal for two paths that differ only in their parameters' names."""
    return re.sub(r"\{[^{}]*\}", "{}", operation)


def read_state(data: bytes | None, file: str) -> ApiState:
    if data is None:
        return {"version": STATE_VERSION, "operations": {}, "hashes": {}}
    try:
        reject_merge_markers(data)
        stored: ApiState = json.loads(data)
        if stored["version"] != STATE_VERSION:
            raise ValueError(
                f"it has version {stored['version']}, but this generator reads {STATE_VERSION}"
            )
        for entry in stored["operations"].values():
            if problem := route_problem(entry["route"]):
                raise ValueError(problem)
        stored["hashes"] = dict(stored["hashes"])
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        hint = "Restore it from version control. After a merge, either side's copy will do."
        raise CliError(f"Cannot read {file}: {error}.", code="invalid_ledger", hint=hint) from None
    return stored


def state_bytes(stored: ApiState) -> bytes:
    """Format the state with one entry on each line, sorted, so that git merges it well."""

    def lines(entries: dict[str, Entry] | dict[str, str]) -> str:
        return ",\n".join(
            f"  {json.dumps(k)}: {json.dumps(entries[k], sort_keys=True)}" for k in sorted(entries)
        )

    return f"""\
{{
 "version": {STATE_VERSION},
 "operations": {{
{lines(stored["operations"])}
 }},
 "hashes": {{
{lines(stored["hashes"])}
 }}
}}
""".encode()
