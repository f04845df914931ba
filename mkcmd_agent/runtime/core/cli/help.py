"""Help text, built from records."""

from __future__ import annotations

from ..base.errors import InvalidCommand
from ..base.json_data import dump_json
from ..base.redaction import environment_values
from ..base.text import as_text, join_nonempty
from ..declare.commands import Command
from ..declare.flag_syntax import GLOBAL_FLAGS
from ..declare.routes import is_in_group, parent_groups, route_name
from ..describe.catalog import Listing
from ..describe.records import (
    ArgumentRecord,
    CommandRecord,
    CommandSummary,
    argument_records,
    argv_form,
    command_record,
    deprecation_notice,
    json_key,
    record_route,
    result_keys,
    shown_arguments,
)
from ..parse.router import MAX_LISTED_COMMANDS
from ..run.app import App
from ..run.layout import Layout
from .render import cell_text, is_flat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def help_text(
    app: App, topic: str, topic_record: CommandRecord | None, listing: Listing, layout: Layout
) -> str:
    """Return the help for the command `topic_record`.

    If that is None, return the help for the group `topic`, or for the whole program.
    """
    subgroups = {
        name: text for name, text in listing.groups.items() if not is_in_group(topic, name)
    }
    rows = command_rows(
        [heading for heading in listing.headings if heading is not topic_record], subgroups
    )
    if topic_record is None:
        flags = [flag for record in listing.records[:1] for flag in record["flags"]]
        shared = [flag for flag in flags if is_shared_at(flag, topic)]
        about = listing.groups.get(topic, "")
        return group_help(app, topic, about, rows, shared, listing.records, layout)
    sections = {**command_sections(topic_record), "Commands": rows}
    sections["Global flags"] = global_rows(topic_record["flags"])
    if "single" in topic_record:
        built_in = [
            (" ".join(app.program.words_for(heading["name"])), heading["summary"])
            for heading in built_in_headings(app)
        ]
        sections["Instead, as the first argument"] = [*built_in, ("--version", "Show the version.")]
    description = join_nonempty(
        "\n\n",
        topic_record["summary"],
        topic_record["description"],
        deprecation_notice(topic_record.get("deprecated")),
    )
    return help_page(description, topic_record["usage"], sections, layout)


def built_in_headings(app: App) -> list[CommandSummary]:
    """Return the built-in commands. A single-command program has `--help`, but no `help`."""
    headings = app.built_in_catalog.listing().headings
    return [each for each in headings if each["name"] != "help" or not app.program.is_single]


def overview_text(app: App, layout: Layout) -> str:
    """Return a large program's top-level help, without importing the commands in its groups."""
    names = [route_name(route) for route in app.commands.routes()]
    groups = dict.fromkeys(name.partition(" ")[0] for name in names if " " in name)
    ungrouped = [name for name in names if name.partition(" ")[0] not in groups]
    rows = [(f"{word} ...", app.catalog.group_summary(word)) for word in groups]
    records = []
    if ungrouped:
        listing = app.catalog.listing(*ungrouped).for_argv().shown()
        own_rows, records = command_rows(listing.headings, {}), listing.records
        has_room = len(own_rows) <= MAX_LISTED_COMMANDS
        rows += [(name, summary if has_room else "") for name, summary in own_rows]
    advice = f"There are {len(names)} commands. `{app.name} GROUP --help` lists a group's commands"
    if app.built_in.surface("search"):
        advice += f", and `{app.name} help --search WORDS` finds the one for a task"
    return group_help(app, "", f"{advice}.", rows, program_flags(app), records, layout)


def program_flags(app: App) -> list[ArgumentRecord]:
    """Return the flags of the program's own setup, without loading any command."""
    placeholder = Command("help", lambda: None)
    try:
        placeholder.forward_flags_of(app.commands.setups_of(""))
    except InvalidCommand:
        pass  # running any command will report the broken setup
    return command_record(placeholder, app.program, environment_values())["flags"]


def group_help(
    app: App,
    topic: str,
    about: str,
    rows: Sequence[Sequence[str]],
    shared: list[ArgumentRecord],
    records: list[CommandRecord],
    layout: Layout,
) -> str:
    """Return the help page for the group `topic`, or for the whole program if `topic` is empty."""
    sections = {"Commands": rows, "Shared flags": list(map(help_row, shown_arguments(shared)))}
    sections["Environment variables"] = variable_rows(records, shared)
    if not topic:
        about = join_nonempty("\n\n", f"{app.name} {app.version}", app.about, about)
        sections["Built-in commands"] = command_rows(built_in_headings(app), {})
    sections["Global flags"] = [
        *global_rows(shared),
        *([] if topic else [("-v, --version", "Show the version.")]),
    ]
    return help_page(about, f"{app.program.call_of(topic)} <command> [flags]", sections, layout)


def variable_rows(
    records: list[CommandRecord], shown: list[ArgumentRecord]
) -> list[tuple[str, str]]:
    """Return the variables of the commands' setups, but not those of `shown`, and the secrets."""
    rows = {}
    for record in records:
        for flag in shown_arguments(record["flags"]):
            if "shared" in flag and flag not in shown and (variable := flag.get("env")):
                rows[variable] = flag["description"]
        rows |= {each["name"]: each["description"] for each in record.get("secrets") or ()}
    return list(rows.items())


def help_page(
    about: str, usage: str, sections: dict[str, Sequence[Sequence[str]]], layout: Layout
) -> str:
    lines = [*([*layout.prose(about), ""] if about else []), *layout.usage(usage)]
    for title, rows in sections.items():
        lines += layout.section(title, rows) if rows else []
    return "\n".join(lines)


def global_rows(own_flags: list[ArgumentRecord]) -> list[tuple[str, str]]:
    taken = [flag.get(key) for flag in own_flags for key in ("name", "short")]
    rows = []
    for name, flag in GLOBAL_FLAGS.items():
        short = None if flag.short in taken else flag.short
        rows.append((join_nonempty(", ", short, join_nonempty(" ", name, flag.value)), flag.about))
    return [row for row in rows if row[0].split()[0] not in taken]


def is_shared_at(flag: ArgumentRecord, topic: str) -> bool:
    """Whether a flag comes from a setup that applies to the group `topic`."""
    group = flag.get("shared")
    return group is not None and (not group or is_in_group(topic, group))


def rows_with_fields(record: CommandRecord, entries: list[ArgumentRecord]) -> list[tuple[str, str]]:
    """Return the help rows for flags or positionals, with an object's keys below its flag."""
    rows = []
    names = {json_key(each): each["name"] for each in shown_arguments(argument_records(record))}
    for entry in shown_arguments(entries):
        own_key = json_key(entry)
        groups = [group for group in record.get("exclusive") or () if own_key in group]
        rivals = [
            names[key] for group in groups for key in group if key != own_key and key in names
        ]
        rows.append(help_row(entry, rivals))
        schema = record["inputSchema"]["properties"].get(json_key(entry), {})
        schema = schema.get("items") or schema
        for key, field in schema.get("properties", {}).items():
            required_note = "(required)" if key in schema.get("required", ()) else ""
            description = join_nonempty(" ", *field.get("description", "").split(), required_note)
            rows.append((f"  {key}: {field.get('type', 'json')}", description))
    return rows


def command_sections(record: CommandRecord) -> dict[str, Sequence[Sequence[str]]]:
    keys = ", ".join(result_keys(record))
    is_list = (record.get("outputSchema") or {}).get("type") == "array"
    return {
        "Arguments": rows_with_fields(record, record["positionals"]),
        "Flags": rows_with_fields(record, record["flags"]),
        "Secrets": [
            (secret["name"], secret["description"]) for secret in record.get("secrets") or ()
        ],
        "Result": [("a list of" if is_list else "keys", keys)] if keys else [],
        "Errors": list(record["errors"].items()),
        "Examples": [[example] for example in record["examples"]],
    }


def help_row(entry: ArgumentRecord, rivals: Sequence[str] = ()) -> tuple[str, str]:
    """Return the two columns of help for a flag or positional: its form and its description."""
    notes = ["required"] if entry["required"] else []
    if "segment" in entry:
        notes = [f"stands in for {entry['segment']}"]
    if choices := list(map(as_text, entry.get("choices") or ())):
        named_choices = [
            f"{name} ({choice})"
            for name, choice in zip(entry.get("choiceNames") or (), choices, strict=False)
        ]
        notes.append("one of: " + ", ".join(named_choices or choices))
    if "multiple" in entry or "count" in entry:
        notes.append("takes all further words, flags too" if "rest" in entry else "repeatable")
    if rivals:
        notes.append(f"not with {' or '.join(rivals)}")
    for key in ("min", "max", "above", "below", "pattern", "env", "aliases", "default"):
        value = entry.get(key, "")
        if value not in ("", [], {}) and value is not False:
            notes.append(f"{key}: {cell_text(value) if is_flat(value) else dump_json(value)}")
    if "key" in entry:
        notes.append(f"JSON key: {entry['key']}")
    if "fileFlag" in entry:
        notes.append(f"or {entry['fileFlag']} PATH|-")
    in_brackets = f" ({'; '.join(notes)})" if notes else ""
    form = join_nonempty(", ", entry.get("short"), argv_form(entry))
    return form, (entry["description"] + in_brackets).strip()


def command_rows(headings: list[CommandSummary], groups: dict[str, str]) -> list[tuple[str, str]]:
    """Return one row for each command, with each group's commands together under its summary."""
    ranks: dict[str, int] = {}  # each name, by where it first appears
    ranked_rows = []
    for heading in headings:
        sort_key: tuple[int, ...] = ()
        for name in (*parent_groups(heading["name"]), heading["name"]):
            is_new = name not in ranks
            sort_key += (ranks.setdefault(name, len(ranks)),)
            if is_new and name in groups:
                ranked_rows.append((sort_key, f"{name} ...", groups[name]))
        summary = heading["summary"] + (" (deprecated)" if "deprecated" in heading else "")
        ranked_rows.append((sort_key, record_route(heading), summary))
    ranked_rows.sort(key=lambda row: row[0])
    return [(name, summary) for _, name, summary in ranked_rows]
