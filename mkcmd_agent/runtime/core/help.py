"""Help text, drawn from records."""

from __future__ import annotations

from .app import App
from .catalog import Listing
from .flags import GLOBAL_FLAGS
from .json_data import dump_json
from .records import ArgvRecord, Heading, Record, argv_form, deprecation, key_of, route_of
from .render import cell_text, is_flat
from .routes import is_under, parents
from .text import aligned, as_text, joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence


def help_text(app: App, topic: str, own: Record | None, listing: Listing) -> str:
    """Help for the command `own`, or else for a group or the whole program."""
    if own:
        lines = command_help(own)
    else:
        title = listing.groups.get(topic) if topic else f"{app.name} {app.version}"
        usage = joined(" ", "Usage:", app.name, topic, "<command> [flags]")
        lines = [joined("\n\n", joined("\n", title, None if topic else app.about), usage)]
    below = {name: text for name, text in listing.groups.items() if not is_under(topic, name)}
    others = [heading for heading in listing.headings if heading is not own]
    lines += help_section("Commands", command_rows(others, below))
    flags = [
        (joined(", ", flag.short, joined(" ", name, flag.value)), flag.about)
        for name, flag in GLOBAL_FLAGS.items()
    ]
    if not own and listing.records:
        shared = [each for each in listing.records[0]["flags"] if is_shared_at(each, topic)]
        lines += help_section("Shared flags", map(help_row, shared))
    if not topic:
        built_in = app.built_in_catalog.listing().headings
        lines += help_section("Built-in commands", command_rows(built_in, {}))
        flags.append(("-v, --version", "Show the version."))
    return "\n".join(lines + help_section("Global flags", flags))


def is_shared_at(flag: ArgvRecord, topic: str) -> bool:
    group = flag.get("shared")
    return group is not None and (not group or is_under(topic, group))


def rows_with_fields(record: Record, entries: list[ArgvRecord]) -> list[tuple[str, str]]:
    """Below one that takes an object come its keys."""
    rows = []
    for entry in entries:
        rows.append(help_row(entry))
        schema = record["inputSchema"]["properties"].get(key_of(entry), {})
        schema = schema.get("items") or schema
        for key, field in schema.get("properties", {}).items():
            need = "(required)" if key in schema.get("required", ()) else ""
            about = joined(" ", *field.get("description", "").split(), need)
            rows.append((f"  {key}: {field.get('type', 'json')}", about))
    return rows


def command_help(record: Record) -> list[str]:
    note, usage = deprecation(record.get("deprecated")), f"Usage: {record['usage']}"
    secrets = [(each["name"], each["description"]) for each in record.get("secrets") or ()]
    return [
        joined("\n\n", record["summary"], record["description"], note, usage),
        *help_section("Arguments", rows_with_fields(record, record["positionals"])),
        *help_section("Flags", rows_with_fields(record, record["flags"])),
        *help_section("Secrets", secrets),
        *help_section("Errors", record["errors"].items()),
        *help_section("Examples", [[example] for example in record["examples"]]),
    ]


def help_section(title: str, rows: Iterable[Sequence[str]]) -> list[str]:
    columns = list(zip(*rows, strict=True))
    return ["", f"{title}:", *aligned(columns, "  ")] if columns else []


def help_row(entry: ArgvRecord) -> tuple[str, str]:
    notes = ["required"] if entry["required"] else []
    if "segment" in entry:
        notes = [f"stands in for {entry['segment']}"]
    if choices := list(map(as_text, entry.get("choices") or ())):
        named = [
            f"{n} ({c})" for n, c in zip(entry.get("choiceNames") or (), choices, strict=False)
        ]
        notes.append("one of: " + ", ".join(named or choices))
    if "multiple" in entry or "count" in entry:
        notes.append("repeatable")
    for key in ("min", "max", "above", "below", "pattern", "env", "aliases", "default"):
        value = entry.get(key, "")
        if value not in ("", [], {}) and value is not False:
            notes.append(f"{key}: {cell_text(value) if is_flat(value) else dump_json(value)}")
    if "fileFlag" in entry:
        notes.append(f"or {entry['fileFlag']} PATH|-")
    in_brackets = f" ({'; '.join(notes)})" if notes else ""
    form = joined(", ", entry.get("short"), argv_form(entry))
    return form, (entry["description"] + in_brackets).strip()


def command_rows(headings: list[Heading], groups: dict[str, str]) -> list[tuple[str, str]]:
    """One row for each command, with those of a group together under its summary."""
    ranks: dict[str, int] = {}  # each name, by where it first appears
    ranked_rows = []
    for heading in headings:
        path: tuple[int, ...] = ()
        for name in (*parents(heading["name"]), heading["name"]):
            is_new = name not in ranks
            path += (ranks.setdefault(name, len(ranks)),)
            if is_new and name in groups:
                ranked_rows.append((path, f"{name} ...", groups[name]))
        summary = heading["summary"] + (" (deprecated)" if "deprecated" in heading else "")
        ranked_rows.append((path, route_of(heading), summary))
    ranked_rows.sort(key=lambda row: row[0])
    return [(name, summary) for _, name, summary in ranked_rows]
