"""Help text, drawn from records."""

from __future__ import annotations

from .app import App
from .catalog import Listing
from .commands import Command
from .errors import InvalidCommand
from .flags import GLOBAL_FLAGS
from .json_data import dump_json
from .layout import Layout
from .records import (
    ArgvRecord,
    Heading,
    Record,
    argv_form,
    deprecation,
    key_of,
    record_of,
    result_keys,
    route_of,
)
from .redaction import private_texts
from .render import cell_text, is_flat
from .router import MAX_LISTED
from .routes import is_under, parents, route_name
from .text import as_text, joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def help_text(app: App, topic: str, own: Record | None, listing: Listing, layout: Layout) -> str:
    """Help for the command `own`, or else for a group or the whole program."""
    below = {name: text for name, text in listing.groups.items() if not is_under(topic, name)}
    rows = command_rows([heading for heading in listing.headings if heading is not own], below)
    if own is None:
        flags = [flag for record in listing.records[:1] for flag in record["flags"]]
        shared = [flag for flag in flags if is_shared_at(flag, topic)]
        return group_help(app, topic, listing.groups.get(topic, ""), rows, shared, layout)
    sections = {**command_sections(own), "Commands": rows, "Global flags": global_rows()}
    about = joined("\n\n", own["summary"], own["description"], deprecation(own.get("deprecated")))
    return help_page(about, own["usage"], sections, layout)


def overview_text(app: App, layout: Layout) -> str:
    """For a large program: its groups, with no command of theirs imported."""
    names = [route_name(route) for route in app.commands.routes()]
    groups = dict.fromkeys(name.partition(" ")[0] for name in names if " " in name)
    alone = [name for name in names if name.partition(" ")[0] not in groups]
    listing = app.catalog.listing(*alone).for_argv() if 0 < len(alone) <= MAX_LISTED else None
    rows = [(f"{word} ...", app.catalog.group_summary(word)) for word in groups]
    rows += command_rows(listing.headings, {}) if listing else [(word, "") for word in alone]
    advice = f"There are {len(names)} commands. `{app.name} GROUP --help` lists a group's"
    if app.built_in.surface("search"):
        advice += f", and `{app.name} help --search WORDS` finds the one for a task"
    return group_help(app, "", f"{advice}.", rows, program_flags(app), layout)


def program_flags(app: App) -> list[ArgvRecord]:
    shared = Command("help", lambda: None)
    try:
        shared.pass_on(app.commands.setups_of(""))
    except InvalidCommand:
        pass  # each command reports it
    return record_of(shared, app.name, private_texts())["flags"]


def group_help(
    app: App,
    topic: str,
    about: str,
    rows: Sequence[Sequence[str]],
    shared: list[ArgvRecord],
    layout: Layout,
) -> str:
    sections = {"Commands": rows, "Shared flags": list(map(help_row, shared))}
    if not topic:
        about = joined("\n\n", f"{app.name} {app.version}", app.about, about)
        sections["Built-in commands"] = command_rows(app.built_in_catalog.listing().headings, {})
    sections["Global flags"] = [
        *global_rows(),
        *([] if topic else [("-v, --version", "Show the version.")]),
    ]
    return help_page(about, joined(" ", app.name, topic, "<command> [flags]"), sections, layout)


def help_page(
    about: str, usage: str, sections: dict[str, Sequence[Sequence[str]]], layout: Layout
) -> str:
    lines = [*([*layout.prose(about), ""] if about else []), *layout.usage(usage)]
    for title, rows in sections.items():
        lines += layout.section(title, rows) if rows else []
    return "\n".join(lines)


def global_rows() -> list[tuple[str, str]]:
    return [
        (joined(", ", flag.short, joined(" ", name, flag.value)), flag.about)
        for name, flag in GLOBAL_FLAGS.items()
    ]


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


def command_sections(record: Record) -> dict[str, Sequence[Sequence[str]]]:
    keys = ", ".join(result_keys(record))
    is_list = (record.get("outputSchema") or {}).get("type") == "array"
    return {
        "Arguments": rows_with_fields(record, record["positionals"]),
        "Flags": rows_with_fields(record, record["flags"]),
        "Secrets": [(each["name"], each["description"]) for each in record.get("secrets") or ()],
        "Result": [("a list of" if is_list else "keys", keys)] if keys else [],
        "Errors": list(record["errors"].items()),
        "Examples": [[example] for example in record["examples"]],
    }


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
    if "key" in entry:
        notes.append(f"JSON key: {entry['key']}")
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
