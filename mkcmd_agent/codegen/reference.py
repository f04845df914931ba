"""A program's reference page, in Markdown, from the records of its commands."""

import re
from collections.abc import Iterator, Sequence

from mkcmd_agent.codegen.quoting import markdown_text
from mkcmd_agent.runtime.core import CommandRecord, deprecation_notice, result_keys
from mkcmd_agent.runtime.core.cli.help import global_rows, help_row, rows_with_fields
from mkcmd_agent.runtime.core.describe.records import shown_arguments

Rows = Sequence[Sequence[str]]
ESCAPED_BAR = r"\|"
BUILT_IN_ERRORS = {
    "usage": "The call was wrong, and nothing was done. The exit code is 2.",
    "read_only": "The command is refused in read-only mode.",
    "unknown_field": "The command ran, but its result lacks a field that was asked for.",
    "write_failed": "The output could not be written.",
    "interrupted": "Ctrl-C or another signal stopped the command.",
    "error": "The command failed, and gave no more specific code.",
    "internal": "The command raised an unexpected exception.",
    "invalid_command": "The command is declared wrongly, or cannot be imported.",
    "invalid_output": "The command ran, but its result does not have the declared type.",
}


def reference_page(program: str, records: list[CommandRecord], groups: dict[str, str]) -> str:
    """What many commands share, such as a setup's flags, is explained once, at the end."""
    by_group: dict[str, list[CommandRecord]] = {}
    for record in records:
        by_group.setdefault(record["name"].partition(" ")[0], []).append(record)
    blocks = [f"# {markdown_text(program)} reference", indented([f"{program} --help"])]
    summaries = {record["name"]: record["summary"] for record in records}
    contents = [
        f"| [{word}](#{word}) | {markdown_text(summaries.get(word) or groups.get(word, ''))} |"
        for word in by_group
    ]
    blocks.append("\n".join(["| Command | What it does |", "|---|---|", *contents]))
    for word, members in by_group.items():
        is_group = [each["name"] for each in members] != [word]
        blocks += [f"## {word}", markdown_text(groups.get(word, ""))] if is_group else []
        for record in members:
            blocks += [f"{'###' if is_group else '##'} {record['name']}", *command_blocks(record)]
    shared = [flag for record in records for flag in record["flags"] if "shared" in flag]
    secrets = [(s["name"], s["description"]) for r in records for s in r.get("secrets") or ()]
    for title, heading, rows in (
        ("Shared flags", "Flag", list(map(help_row, shown_arguments(shared)))),
        ("Global flags", "Flag", global_rows([])),
        ("Secret variables", "Environment variable", secrets),
        ("Error codes", "Code", [row for record in records for row in record["errors"].items()]),
        ("Error codes of any command", "Code", list(BUILT_IN_ERRORS.items())),
    ):
        blocks += [f"## {title}", table(heading, list(dict.fromkeys(rows)))] if rows else []
    return "\n\n".join(filter(None, blocks)) + "\n"


def command_blocks(record: CommandRecord) -> Iterator[str]:
    paragraphs = re.split(r"\n\s*\n", record["description"])
    notice = deprecation_notice(record.get("deprecated"))
    yield from map(markdown_text, [record["summary"], *paragraphs, notice])
    yield indented([record["usage"]])
    own = [each for each in record["positionals"] + record["flags"] if "shared" not in each]
    is_list = (record.get("outputSchema") or {}).get("type") == "array"
    yield table("Argument", rows_with_fields(record, own))
    shared = [each["name"] for each in shown_arguments(record["flags"]) if "shared" in each]
    facts = {
        "Keys of each row" if is_list else "Result keys": result_keys(record),
        "[Shared flags](#shared-flags)": shared,
        "[Secret variables](#secret-variables)": [
            each["name"] for each in record.get("secrets") or ()
        ],
        "[Error codes](#error-codes)": list(record["errors"]),
    }
    lines = [f"- {label}: {', '.join(map(code, names))}" for label, names in facts.items() if names]
    yield "\n".join(lines)
    if record["examples"]:
        yield from ("For example:", indented(record["examples"]))


def table(heading: str, rows: Rows) -> str:
    """An indented name is a key of the object above it."""
    lines = [
        f"| {'&emsp;' * name.startswith(' ')}{code(name).replace('|', ESCAPED_BAR)} "
        f"| {markdown_text(text)} |"
        for name, text in rows
    ]
    return "\n".join([f"| {heading} | Meaning |", "|---|---|", *lines]) if lines else ""


def code(text: str) -> str:
    """Return a code span, with more backticks around it than it has inside."""
    line = " ".join(text.split())
    longest = max(map(len, re.findall("`+", line)), default=0)
    fence, space = "`" * (longest + 1), " " * bool(longest)
    return f"{fence}{space}{line}{space}{fence}"


def indented(texts: Sequence[str]) -> str:
    return "\n".join(f"    {line}" for text in texts for line in text.splitlines())
