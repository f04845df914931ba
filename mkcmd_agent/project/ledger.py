"""What `openapi` wrote last time: the route of each operation, and a hash of each file."""

import json
import re
from typing import NotRequired, TypedDict

from mkcmd_agent.project.digest import code_digest
from mkcmd_agent.project.runtime_files import decoded
from mkcmd_agent.runtime.core import CliError, route_fault

LEDGER_FILE = "_api.json"
LEDGER_VERSION = 1


class Entry(TypedDict):
    route: str
    id: NotRequired[str]
    tool: NotRequired[str]


class Stored(TypedDict):
    version: int
    operations: dict[str, Entry]  # by `METHOD /path`
    hashes: dict[str, str]  # by path, from the ledger's own folder


def short_digest(source: bytes) -> str:
    return (code_digest(decoded(source)) or "")[:16]


def shape_of(operation: str) -> str:
    """Equal for two paths that differ only in the names of their parameters."""
    return re.sub(r"\{[^{}]*\}", "{}", operation)


def read_ledger(data: bytes | None, file: str) -> Stored:
    if data is None:
        return {"version": LEDGER_VERSION, "operations": {}, "hashes": {}}
    try:
        stored: Stored = json.loads(data)
        if stored["version"] != LEDGER_VERSION:
            raise ValueError(f"its version is {stored['version']}, and we read {LEDGER_VERSION}")
        for entry in stored["operations"].values():
            if fault := route_fault(entry["route"]):
                raise ValueError(fault)
        stored["hashes"] = dict(stored["hashes"])
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        hint = "Restore it from version control, or resolve its merge conflict."
        raise CliError(f"Cannot read {file}: {error}.", code="invalid_ledger", hint=hint) from None
    return stored


def ledger_bytes(stored: Stored) -> bytes:
    """One entry a line, in order, so that it merges well."""

    def lines(entries: dict[str, Entry] | dict[str, str]) -> str:
        return ",\n".join(
            f"  {json.dumps(k)}: {json.dumps(entries[k], sort_keys=True)}" for k in sorted(entries)
        )

    return f"""\
{{
 "version": {LEDGER_VERSION},
 "operations": {{
{lines(stored["operations"])}
 }},
 "hashes": {{
{lines(stored["hashes"])}
 }}
}}
""".encode()
