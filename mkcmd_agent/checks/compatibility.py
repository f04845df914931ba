"""The changes between two `describe` entries that break a caller of the older one."""

from collections.abc import Iterator

from mkcmd_agent.checks.findings import Code
from mkcmd_agent.checks.schema_changes import Break, input_breaks, output_breaks
from mkcmd_agent.runtime.core import (
    ArgumentRecord,
    CommandRecord,
    argument_records,
    as_text,
    json_key,
    record_route,
    takes_value,
    tool_name,
)
from mkcmd_agent.runtime.core.base.redaction import environment_values
from mkcmd_agent.runtime.core.declare.routes import route_segments


def breaks(old: CommandRecord, new: CommandRecord) -> list[Break]:
    """Return every change from `old` to `new` that can break a caller."""
    found = [
        *call_breaks(old, new),
        *flag_breaks(old, new),
        *positional_breaks(old["positionals"], new["positionals"]),
        *variable_breaks(old, new),
        *parameter_breaks(old, new),
    ]
    # A parameter that argv lost or now needs is reported once, by its flag.
    reported = {(each.code, each.key) for each in found if each.key}
    for each in input_breaks(old["inputSchema"], new["inputSchema"], ""):
        if (each.code, each.key) not in reported:
            found.append(each)
    if old.get("outputSchema") not in (None, {"type": "null"}):
        found += output_breaks(old["outputSchema"], new.get("outputSchema", {}), "result")
    return list(dict.fromkeys(found))


def segment_places(record: CommandRecord) -> list[int]:
    return [index for index, word in enumerate(record_route(record).split()) if word[0] == "<"]


def call_breaks(old: CommandRecord, new: CommandRecord) -> Iterator[Break]:
    """Yield the breaking changes to a command's route, tool name, safety, errors and secrets."""
    before, after = route_segments(record_route(old)), route_segments(record_route(new))
    swapped = any(name in before and name != was for was, name in zip(before, after, strict=False))
    if swapped or segment_places(new)[: len(before)] != segment_places(old):
        yield Break(Code.COMMAND_REMOVED, f"the route `{old['route']}` is gone")
    if tool_name(old) not in (None, tool_name(new)):
        yield Break(Code.COMMAND_REMOVED, f"the MCP tool `{tool_name(old)}` is gone")
    if old.get("readOnly") and not new.get("readOnly"):
        yield Break(Code.COMMAND_REMOVED, "it no longer runs in read-only mode")
    if old.get("confirm") == "sometimes" and new.get("confirm") == "always":
        yield Break(Code.NEWLY_REQUIRED, "--yes is now always required")
    for code in old["errors"]:
        if code not in new["errors"]:
            yield Break(Code.ERROR_CODE_REMOVED, f"the error code `{code}` is gone")
    needed = {secret["name"] for secret in old.get("secrets") or () if secret["required"]}
    for secret in new.get("secrets") or ():
        if secret["required"] and secret["name"] not in needed:
            yield Break(Code.NEWLY_REQUIRED, f"the variable {secret['name']} is now required")


def spellings(record: CommandRecord) -> dict[str, ArgumentRecord]:
    """Return each flag that a caller may write, with the record of its parameter."""
    by_spelling: dict[str, ArgumentRecord] = {}
    for entry in argument_records(record):
        names = [
            entry["name"],
            entry.get("short"),
            entry.get("fileFlag"),
            *(entry.get("aliases") or ()),
        ]
        by_spelling |= {name: entry for name in names if name and name.startswith("-")}
    return by_spelling


def successors(
    old: CommandRecord, new: CommandRecord
) -> Iterator[tuple[ArgumentRecord, ArgumentRecord]]:
    """Pair each old flag or positional with the new one that has taken its place."""
    flags = spellings(new)
    for entry in old["flags"]:
        if entry["name"] in flags:
            yield entry, flags[entry["name"]]
    names = {entry["name"] for entry in old["positionals"]}
    for entry, successor in zip(old["positionals"], new["positionals"], strict=False):
        if successor["name"] == entry["name"] or successor["name"] not in names:
            yield entry, successor


def variable_breaks(old: CommandRecord, new: CommandRecord) -> Iterator[Break]:
    readers: dict[str | None, set[str]] = {}  # the keys of the parameters that each variable fills
    for entry in argument_records(new):
        readers.setdefault(entry.get("env"), set()).add(json_key(entry))
    for secret in new.get("secrets") or ():
        readers.setdefault(secret["name"], set()).add(secret["key"])
    renamed = {json_key(entry): json_key(successor) for entry, successor in successors(old, new)}
    keys = set().union(*readers.values())
    before = [(entry.get("env"), json_key(entry)) for entry in argument_records(old)]
    before += [(secret["name"], secret.get("key", "")) for secret in old.get("secrets") or ()]
    for variable, key in before:
        key = renamed.get(key, key)
        if variable and variable not in readers:
            yield Break(Code.FLAG_REMOVED, f"the variable {variable} is no longer read")
        elif variable and key in keys and key not in readers[variable]:
            yield Break(Code.FLAG_REMOVED, f"the variable {variable} now sets another parameter")


def parameter_breaks(old: CommandRecord, new: CommandRecord) -> Iterator[Break]:
    for entry, successor in successors(old, new):
        name, key = entry["name"], json_key(entry)
        if tool_name(old) and entry.get("mcp") is None and successor.get("mcp") is False:
            yield Break(Code.FLAG_REMOVED, f"{key} is gone from the MCP tool")
        if name.startswith("-") and entry["type"] != "boolean" and not takes_value(successor):
            yield Break(Code.TYPE_NARROWED, f"{name} no longer takes a value")
        if entry.get("words") != successor.get("words"):
            yield Break(Code.TYPE_NARROWED, f"{name} takes a different number of values")
        for gone in set(entry.get("choiceNames") or ()) - set(successor.get("choiceNames") or ()):
            yield Break(Code.CHOICE_REMOVED, f"{key} no longer takes {gone}")
        if "shared" in entry and "shared" not in successor:
            yield Break(Code.FLAG_REMOVED, f"{name} can no longer be given before the command")


def default_breaks(old: CommandRecord, new: CommandRecord) -> Iterator[Break]:
    """Yield the changed defaults. A call that leaves a parameter out must keep its meaning."""
    private = environment_values()  # `describe` leaves out a default that holds one of these
    for entry, successor in successors(old, new):
        if entry["required"] or successor["required"]:
            continue
        schema_before = old["inputSchema"]["properties"].get(json_key(entry), {})
        schema_after = new["inputSchema"]["properties"].get(json_key(successor), {})
        pairs = [(entry.get("default"), successor.get("default"))]
        if json_key(entry) not in old["inputSchema"].get("required", ()):
            pairs.append((schema_before.get("default"), schema_after.get("default")))
        for before, after in pairs:
            was_hidden = before is None and any(text in str(after) for text in private)
            if before != after and as_text(before) != as_text(after) and not was_hidden:
                yield Break(Code.DEFAULT_CHANGED, f"{entry['name']} has a different default")
                break


def flag_breaks(old: CommandRecord, new: CommandRecord) -> Iterator[Break]:
    before, after = spellings(old), spellings(new)
    for spelling, flag in before.items():
        if spelling not in after:
            key = json_key(flag) if spelling == flag["name"] else None
            yield Break(Code.FLAG_REMOVED, f"{spelling} is gone", key)
        elif flag["name"] in after and after[flag["name"]] is not after[spelling]:
            yield Break(Code.FLAG_REMOVED, f"{spelling} now stands for {after[spelling]['name']}")
        elif spelling == flag["name"] and not takes_value(flag) and takes_value(after[spelling]):
            yield Break(Code.TYPE_NARROWED, f"{spelling} now takes a value")
    needed = [after.get(spelling) for spelling, flag in before.items() if flag["required"]]
    for flag in new["flags"]:
        confirms = flag["name"] == "--yes" and "yes" not in new["inputSchema"]["properties"]
        if (flag["required"] and flag not in needed) or (confirms and "--yes" not in before):
            yield Break(Code.NEWLY_REQUIRED, f"{flag['name']} is now required", json_key(flag))


def positional_breaks(old: list[ArgumentRecord], new: list[ArgumentRecord]) -> Iterator[Break]:
    places = {entry["name"]: index for index, entry in enumerate(new)}
    for index, entry in enumerate(old):
        if index >= len(new) or places.get(entry["name"], index) != index:
            yield Break(
                Code.FLAG_REMOVED,
                f"<{entry['name']}> was removed or moved",
                json_key(entry),
            )
    for index, entry in enumerate(new):
        if entry["required"] and not (index < len(old) and old[index]["required"]):
            yield Break(Code.NEWLY_REQUIRED, f"<{entry['name']}> is now required", json_key(entry))
