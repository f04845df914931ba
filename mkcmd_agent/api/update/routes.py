"""The route of each operation: the one that it had, or else a new one."""

from mkcmd_agent.api.infer.naming import Name, Routes
from mkcmd_agent.api.infer.operation_words import OperationWords
from mkcmd_agent.api.read_openapi import ApiDocument, NamedOperation
from mkcmd_agent.api.update.state import Entry, shape_of

Entries = dict[str, Entry]  # by `METHOD /path`


def match_earlier(api: ApiDocument, earlier: Entries) -> tuple[Entries, Entries]:
    """Split the saved entries into those that still have an operation, and those that do not."""
    kept: Entries = {}
    lost = dict(earlier)
    # By the path; else by the path but for its parameters' names; else by the id.
    for mark in (lambda key, _: key, lambda key, _: shape_of(key), lambda _, id: id):
        by_mark = {mark(key, entry.get("id")): key for key, entry in lost.items()}
        for operation in (each.operation for each in api.operations):
            own = mark(str(operation), operation.id)
            if own and own in by_mark and str(operation) not in kept:
                kept[str(operation)] = lost.pop(by_mark.pop(own))
    for key in list(lost):
        if key.partition(" ")[2] in api.unreadable_paths:  # it may well be there still
            kept[key] = lost.pop(key)
    return kept, lost


def renamed_entries(api: ApiDocument, kept: Entries, routes: Routes) -> Entries:
    """Return the entries of the operations that api.toml gives a new name, and claim those."""
    entries: Entries = {}
    for key, route in sorted(new_names(api, kept, routes.opening).items(), key=lambda p: len(p[1])):
        if conflict := routes.conflict(route):
            reason = f'["{key}"] cannot have the name `{route}`: {conflict}'
            raise api.settings.invalid(reason, "Choose another name, or rename that one too.")
        routes.add(route)
        routes.with_folders.update([] if " " in route else [route])
        tool = routes.short_tool(route)
        entries[key] = {"route": route, "tool": tool} if tool else {"route": route}
    return entries


def new_names(api: ApiDocument, kept: Entries, opening: list[str]) -> dict[str, str]:
    """Return each route that api.toml asks for, and that its operation does not have yet."""
    named = {k: " ".join([*opening, e.name]) for k, e in api.entries.items() if e.name}
    return {
        key: route
        for key, route in named.items()
        if key not in api.excluded and (key not in kept or kept[key]["route"] != route)
    }


def entries_for(operations: list[NamedOperation], kept: Entries, routes: Routes) -> Entries:
    """Return an entry for every operation, even one that --tag leaves out, so that no tag changes a
    name.
    """
    owners: dict[Name, OperationWords] = {}
    for each in sorted(operations, key=lambda each: str(each.operation) not in kept):
        owners.setdefault(each.name, each.operation_words)
    entries = {key: entry.copy() for key, entry in kept.items()}
    owners_first = sorted(
        operations, key=lambda each: owners[each.name] is not each.operation_words
    )
    for each in owners_first:
        key = str(each.operation)
        if key not in entries:
            conflicting = None if owners[each.name] is each.operation_words else owners[each.name]
            entries[key] = {"route": routes.claim(each.name, each.operation_words, conflicting)}
        entries[key].pop("id", None)
        if each.operation.id:
            entries[key]["id"] = each.operation.id
    for key, entry in entries.items():
        if key not in kept and (tool := routes.short_tool(entry["route"])):
            entry["tool"] = tool
    return entries
