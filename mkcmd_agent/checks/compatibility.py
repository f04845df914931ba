"""The changes between two `describe` entries that break a caller of the older one."""

from collections.abc import Iterator

from mkcmd_agent.checks.findings import Code
from mkcmd_agent.checks.schema_changes import Break, input_breaks, output_breaks
from mkcmd_agent.runtime.core import (
    ArgvRecord,
    Record,
    argv_records,
    route_of,
    route_segments,
    tool_name,
)


def breaks(old: Record, new: Record) -> list[Break]:
    found = [
        *call_breaks(old, new),
        *flag_breaks(old, new),
        *positional_breaks(old["positionals"], new["positionals"]),
    ]
    # A parameter that argv lost or now needs is reported once, by its flag.
    reported = {(each.code, each.key) for each in found if each.key}
    for each in input_breaks(old["inputSchema"], new["inputSchema"], ""):
        if (each.code, each.key) not in reported:
            found.append(each)
    if old.get("outputSchema") not in (None, {"type": "null"}):
        found += output_breaks(old["outputSchema"], new.get("outputSchema", {}), "result")
    return list(dict.fromkeys(found))


def usual_key(spelling: str) -> str:
    """The JSON key of a flag or a positional that has not been renamed."""
    return spelling.lstrip("-").replace("-", "_")


def segment_places(record: Record) -> list[int]:
    return [index for index, word in enumerate(route_of(record).split()) if word[0] == "<"]


def call_breaks(old: Record, new: Record) -> Iterator[Break]:
    before, after = route_segments(route_of(old)), route_segments(route_of(new))
    swapped = any(name in before and name != was for was, name in zip(before, after, strict=False))
    if swapped or segment_places(new)[: len(before)] != segment_places(old):
        yield Break(Code.COMMAND_REMOVED, f"the route `{old['route']}` is gone")
    if tool_name(old) not in (None, tool_name(new)):
        yield Break(Code.COMMAND_REMOVED, f"the MCP tool `{tool_name(old)}` is gone")
    if old.get("readOnly") and not new.get("readOnly"):
        yield Break(Code.COMMAND_REMOVED, "it no longer runs in read-only mode")
    needed = {secret["name"] for secret in old.get("secrets") or () if secret["required"]}
    for secret in new.get("secrets") or ():
        if secret["required"] and secret["name"] not in needed:
            yield Break(Code.NEWLY_REQUIRED, f"the variable {secret['name']} is now required")


def spellings(record: Record) -> dict[str, ArgvRecord]:
    """Each flag that a caller may write."""
    by_spelling: dict[str, ArgvRecord] = {}
    for entry in argv_records(record):
        names = [
            entry["name"],
            entry.get("short"),
            entry.get("fileFlag"),
            *(entry.get("aliases") or ()),
        ]
        by_spelling |= {name: entry for name in names if name and name.startswith("-")}
    return by_spelling


def variables(record: Record) -> set[str]:
    names = {name for entry in argv_records(record) if (name := entry.get("env"))}
    return names | {secret["name"] for secret in record.get("secrets") or ()}


def flag_breaks(old: Record, new: Record) -> Iterator[Break]:
    before, after = spellings(old), spellings(new)
    for spelling, flag in before.items():
        if spelling not in after:
            yield Break(Code.FLAG_REMOVED, f"{spelling} is gone", usual_key(spelling))
        elif flag["type"] == "boolean" != after[spelling]["type"]:
            yield Break(Code.TYPE_NARROWED, f"{spelling} now takes a value")
    for variable in sorted(variables(old) - variables(new)):
        yield Break(Code.FLAG_REMOVED, f"the variable {variable} is no longer read")
    needed = [after.get(spelling) for spelling, flag in before.items() if flag["required"]]
    for flag in new["flags"]:
        confirms = flag["name"] == "--yes" and "yes" not in new["inputSchema"]["properties"]
        if (flag["required"] and flag not in needed) or (confirms and "--yes" not in before):
            yield Break(
                Code.NEWLY_REQUIRED, f"{flag['name']} is now required", usual_key(flag["name"])
            )


def positional_breaks(old: list[ArgvRecord], new: list[ArgvRecord]) -> Iterator[Break]:
    places = {entry["name"]: index for index, entry in enumerate(new)}
    for index, entry in enumerate(old):
        if index >= len(new) or places.get(entry["name"], index) != index:
            yield Break(
                Code.FLAG_REMOVED,
                f"<{entry['name']}> is gone from its place",
                usual_key(entry["name"]),
            )
    for index, entry in enumerate(new):
        if entry["required"] and not (index < len(old) and old[index]["required"]):
            yield Break(
                Code.NEWLY_REQUIRED, f"<{entry['name']}> is now required", usual_key(entry["name"])
            )
