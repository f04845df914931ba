"""The changes between two `describe` entries that break a caller of the older one."""

import itertools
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
    changes = [
        *call_breaks(old, new),
        *flag_breaks(old, new),
        *positional_breaks(old["positionals"], new["positionals"]),
        *variable_breaks(old, new),
        *parameter_breaks(old, new),
    ]
    # If a flag was removed or is now required, do not report its JSON key as well.
    reported = {(change.code, change.key) for change in changes if change.key}
    for change in input_breaks(old["inputSchema"], new["inputSchema"], ""):
        if (change.code, change.key) not in reported:
            changes.append(change)
    if old.get("outputSchema") not in (None, {"type": "null"}):
        changes += output_breaks(old["outputSchema"], new.get("outputSchema", {}), "result")
    return list(dict.fromkeys(changes))


def segment_positions(record: CommandRecord) -> list[int]:
    """Return the position of each `<segment>` among the words of a command's route."""
    return [index for index, word in enumerate(record_route(record).split()) if word[0] == "<"]


def exclusive_pairs(record: CommandRecord) -> set[tuple[str, str]]:
    groups = record.get("exclusive") or ()
    return {pair for keys in groups for pair in itertools.combinations(sorted(keys), 2)}


def call_breaks(old: CommandRecord, new: CommandRecord) -> Iterator[Break]:
    """Yield the breaking changes to a command's route, tool name, safety, errors and secrets."""
    old_segments, new_segments = (
        route_segments(record_route(old)),
        route_segments(record_route(new)),
    )
    swapped = any(
        name in old_segments and name != old_name
        for old_name, name in zip(old_segments, new_segments, strict=False)
    )
    if swapped or segment_positions(new)[: len(old_segments)] != segment_positions(old):
        yield Break(Code.COMMAND_REMOVED, f"the route `{old['route']}` is gone")
    if tool_name(old) not in (None, tool_name(new)):
        yield Break(Code.COMMAND_REMOVED, f"the MCP tool `{tool_name(old)}` is gone")
    if old.get("single") != new.get("single"):
        change = "no longer takes" if new.get("single") else "now needs"
        yield Break(Code.COMMAND_REMOVED, f"it {change} its command word")
    old_keys = old["inputSchema"]["properties"].keys()
    for first, second in sorted(exclusive_pairs(new) - exclusive_pairs(old)):
        if {first, second} <= old_keys:
            yield Break(Code.TYPE_NARROWED, f"{first} can no longer be given with {second}")
    if old.get("readOnly") and not new.get("readOnly"):
        yield Break(Code.COMMAND_REMOVED, "it no longer runs in read-only mode")
    if old.get("confirm") == "sometimes" and new.get("confirm") == "always":
        yield Break(Code.NEWLY_REQUIRED, "--yes is now always required")
    for code in old["errors"]:
        if code not in new["errors"]:
            yield Break(Code.ERROR_CODE_REMOVED, f"the error code `{code}` is gone")
    already_required = {secret["name"] for secret in old.get("secrets") or () if secret["required"]}
    for secret in new.get("secrets") or ():
        if secret["required"] and secret["name"] not in already_required:
            yield Break(Code.NEWLY_REQUIRED, f"the variable {secret['name']} is now required")


def flags_by_spelling(record: CommandRecord) -> dict[str, ArgumentRecord]:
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


def pair_arguments(
    old: CommandRecord, new: CommandRecord
) -> Iterator[tuple[ArgumentRecord, ArgumentRecord]]:
    """Pair each old flag or positional with the new one that has taken its place."""
    flags = flags_by_spelling(new)
    for entry in old["flags"]:
        if entry["name"] in flags:
            yield entry, flags[entry["name"]]
    names = {entry["name"] for entry in old["positionals"]}
    for entry, successor in zip(old["positionals"], new["positionals"], strict=False):
        if successor["name"] == entry["name"] or successor["name"] not in names:
            yield entry, successor


def variable_breaks(old: CommandRecord, new: CommandRecord) -> Iterator[Break]:
    """Yield a break for each environment variable that no longer sets the same parameter."""
    keys_by_variable: dict[
        str | None, set[str]
    ] = {}  # the keys of the parameters that each variable fills
    for entry in argument_records(new):
        keys_by_variable.setdefault(entry.get("env"), set()).add(json_key(entry))
    for secret in new.get("secrets") or ():
        keys_by_variable.setdefault(secret["name"], set()).add(secret.get("key", ""))
    renamed = {
        json_key(entry): json_key(successor) for entry, successor in pair_arguments(old, new)
    }
    new_keys = set().union(*keys_by_variable.values())
    old_variables = [(entry.get("env"), json_key(entry)) for entry in argument_records(old)]
    old_variables += [
        (secret["name"], secret.get("key", "")) for secret in old.get("secrets") or ()
    ]
    for variable, key in old_variables:
        key = renamed.get(key, key)
        if variable and variable not in keys_by_variable:
            yield Break(Code.FLAG_REMOVED, f"the variable {variable} is no longer read")
        elif variable and key in new_keys and key not in keys_by_variable[variable]:
            yield Break(Code.FLAG_REMOVED, f"the variable {variable} now sets another parameter")


def parameter_breaks(old: CommandRecord, new: CommandRecord) -> Iterator[Break]:
    """Yield the breaks in how a parameter that both versions have can be given."""
    for entry, successor in pair_arguments(old, new):
        name, key = entry["name"], json_key(entry)
        if tool_name(old) and entry.get("mcp") is None and successor.get("mcp") is False:
            yield Break(Code.FLAG_REMOVED, f"{key} is gone from the MCP tool")
        if name.startswith("-") and entry["type"] != "boolean" and not takes_value(successor):
            yield Break(Code.TYPE_NARROWED, f"{name} no longer takes a value")
        if entry.get("words") != successor.get("words"):
            yield Break(Code.TYPE_NARROWED, f"{name} takes a different number of values")
        for removed_choice in set(entry.get("choiceNames") or ()) - set(
            successor.get("choiceNames") or ()
        ):
            yield Break(Code.CHOICE_REMOVED, f"{key} no longer takes {removed_choice}")
        if entry.get("rest") != successor.get("rest"):
            owner = "its arguments" if successor.get("rest") else "the command's own"
            yield Break(Code.TYPE_NARROWED, f"flags after <{name}> are now {owner}")
        if "positional" in entry and "positional" not in successor:
            yield Break(Code.FLAG_REMOVED, f"{name} can no longer be given as a positional")
        if "shared" in entry and "shared" not in successor:
            yield Break(Code.FLAG_REMOVED, f"{name} can no longer be given before the command")


def default_breaks(old: CommandRecord, new: CommandRecord) -> Iterator[Break]:
    """Yield the changed defaults. A call that leaves a parameter out must keep its meaning."""
    env_values = environment_values()  # `describe` leaves out a default that holds one of these
    for entry, successor in pair_arguments(old, new):
        if entry["required"] or successor["required"]:
            continue
        schema_before = old["inputSchema"]["properties"].get(json_key(entry), {})
        schema_after = new["inputSchema"]["properties"].get(json_key(successor), {})
        pairs = [(entry.get("default"), successor.get("default"))]
        if json_key(entry) not in old["inputSchema"].get("required", ()):
            pairs.append((schema_before.get("default"), schema_after.get("default")))
        for old_default, new_default in pairs:
            was_hidden = old_default is None and any(
                text in str(new_default) for text in env_values
            )
            if (
                old_default != new_default
                and as_text(old_default) != as_text(new_default)
                and not was_hidden
            ):
                yield Break(Code.DEFAULT_CHANGED, f"{entry['name']} has a different default")
                break


def flag_breaks(old: CommandRecord, new: CommandRecord) -> Iterator[Break]:
    """Yield a break for each flag that is gone, has changed its meaning, or is now required."""
    old_flags, new_flags = flags_by_spelling(old), flags_by_spelling(new)
    for spelling, flag in old_flags.items():
        if spelling not in new_flags:
            key = json_key(flag) if spelling == flag["name"] else None
            yield Break(Code.FLAG_REMOVED, f"{spelling} is gone", key)
        elif flag["name"] in new_flags and new_flags[flag["name"]] is not new_flags[spelling]:
            yield Break(
                Code.FLAG_REMOVED, f"{spelling} now stands for {new_flags[spelling]['name']}"
            )
        elif (
            spelling == flag["name"] and not takes_value(flag) and takes_value(new_flags[spelling])
        ):
            yield Break(Code.TYPE_NARROWED, f"{spelling} now takes a value")
    already_required = [
        new_flags.get(spelling) for spelling, flag in old_flags.items() if flag["required"]
    ]
    for flag in new["flags"]:
        is_confirmation = flag["name"] == "--yes" and "yes" not in new["inputSchema"]["properties"]
        if (flag["required"] and flag not in already_required) or (
            is_confirmation and "--yes" not in old_flags
        ):
            yield Break(Code.NEWLY_REQUIRED, f"{flag['name']} is now required", json_key(flag))


def positional_breaks(old: list[ArgumentRecord], new: list[ArgumentRecord]) -> Iterator[Break]:
    """Yield a break for each positional that was removed, was moved, or is now required."""
    new_positions = {entry["name"]: index for index, entry in enumerate(new)}
    for index, entry in enumerate(old):
        if index >= len(new) or new_positions.get(entry["name"], index) != index:
            yield Break(
                Code.FLAG_REMOVED,
                f"<{entry['name']}> was removed or moved",
                json_key(entry),
            )
    for index, entry in enumerate(new):
        if entry["required"] and not (index < len(old) and old[index]["required"]):
            yield Break(Code.NEWLY_REQUIRED, f"<{entry['name']}> is now required", json_key(entry))
