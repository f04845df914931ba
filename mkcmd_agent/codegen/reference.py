"""A program's reference page, in Markdown, from the records of its commands."""

import re
from collections.abc import Iterator, Sequence

from mkcmd_agent.codegen.quoting import markdown_text
from mkcmd_agent.runtime.core import CommandRecord, deprecation_notice, result_keys
from mkcmd_agent.runtime.core.cli.help import global_rows, help_row, rows_with_fields
from mkcmd_agent.runtime.core.describe.records import shown_arguments

Rows = Sequence[Sequence[str]]
ESCAPED_BAR = r"\|"
FENCE = r"(?m)^ *```\w*$\n?"
LAYOUT = r"(?m)^(?:\s|```|>>> |\$ |\||[-*+] |\d+[.)] )"  # a line that is no running text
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
API_ERRORS = {
    "unauthorized": "The API answered 401.",
    "forbidden": "The API answered 403.",
    "not_found": "The API answered 404 or 410.",
    "conflict": "The API answered 409 or 412.",
    "rate_limited": "The API's rate limit was reached.",
    "invalid": "The API refused the request for another reason.",
    "server_error": "The API failed, or its response cannot be used.",
    "unreachable": "A read got no complete response, or a write was never sent.",
    "outcome_unknown": "A write got no usable response. Check before you repeat it.",
    "redirected": "A redirect was not followed.",
    "incomplete_list": "--all cannot confirm that it has the whole list.",
    "file_error": "A file could not be read or saved.",
    "reply_too_large": "The response is over 256 MiB.",
}


def reference_page(
    program: str, records: list[CommandRecord], groups: dict[str, str], *, calls_an_api: bool
) -> str:
    """What many commands share, such as a setup's flags, is explained once, at the end."""
    by_group: dict[str, list[CommandRecord]] = {}
    for record in records:
        by_group.setdefault(record["name"].partition(" ")[0], []).append(record)
    blocks = [f"# {markdown_text(program)} reference", indented([f"{program} --help"])]
    summaries = {record["name"]: record["summary"] for record in records}
    contents = [
        f"| [{word}](#{word}) | {cell(summaries.get(word) or groups.get(word, ''))} |"
        for word in by_group
    ]
    blocks.append("\n".join(["| Command | What it does |", "|---|---|", *contents]))
    for word, members in by_group.items():
        is_group = [each["name"] for each in members] != [word]
        blocks += [f"## {word}", prose(groups.get(word, ""))] if is_group else []
        for record in members:
            blocks += [f"{'###' if is_group else '##'} {record['name']}", *command_blocks(record)]
    shared = [
        (help_row(flag), flag["shared"] or program)
        for record in records
        for flag in shown_arguments(record["flags"])
        if "shared" in flag
    ]
    secrets = [
        ((secret["name"], secret["description"]), record["name"])
        for record in records
        for secret in record.get("secrets") or ()
    ]
    errors = [(row, record["name"]) for record in records for row in record["errors"].items()]
    for title, heading, rows in (
        ("Shared flags", "Flag", merged_rows(shared)),
        ("Global flags", "Flag", global_rows([])),
        ("Secret variables", "Environment variable", merged_rows(secrets)),
        ("Error codes", "Code", merged_rows(errors)),
        ("Error codes of API requests", "Code", list(API_ERRORS.items()) if calls_an_api else []),
        ("Error codes of any command", "Code", list(BUILT_IN_ERRORS.items())),
    ):
        blocks += [f"## {title}", table(heading, rows)] if rows else []
    return "\n\n".join(filter(None, blocks)) + "\n"


def merged_rows(rows: list[tuple[tuple[str, str], str]]) -> Rows:
    """List each row once. If a name has several meanings, say whose each one is."""
    owners: dict[str, dict[str, dict[str, None]]] = {}
    for (name, meaning), owner in rows:
        owners.setdefault(name, {}).setdefault(meaning, {})[owner] = None
    return [
        (name, f"In {', '.join(names)}: {meaning}" if len(meanings) > 1 else meaning)
        for name, meanings in owners.items()
        for meaning, names in meanings.items()
    ]


def prose(text: str) -> str:
    """Escape a paragraph, but keep its code spans."""
    parts = re.split(r"(?<!`)``?([^`]+)``?(?!`)", " ".join(text.split()))
    parts[1::2] = map(code, parts[1::2])
    # The dots keep the spaces at each end, and only the first part can start a line.
    parts[2::2] = [markdown_text(f".{part}.")[1:-1] for part in parts[2::2]]
    parts[0] = markdown_text(parts[0]) + " " * (parts[0].endswith(" "))
    return "".join(parts)


def description_blocks(text: str) -> Iterator[str]:
    """Lists and samples keep their lines and their indents, as a code block."""
    is_in_fence = False
    for paragraph in re.split(r"\n\s*\n", text):
        has_layout = is_in_fence or re.search(LAYOUT, paragraph)
        is_in_fence ^= len(re.findall(FENCE, paragraph)) % 2 == 1
        lines = re.sub(FENCE, "", paragraph).strip("\n")
        yield indented([lines]) if has_layout else prose(paragraph)


def command_blocks(record: CommandRecord) -> Iterator[str]:
    yield prose(record["summary"])
    yield from description_blocks(record["description"])
    yield prose(deprecation_notice(record.get("deprecated")))
    yield "Usage:"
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
        f"| {cell(text)} |"
        for name, text in rows
    ]
    return "\n".join([f"| {heading} | Meaning |", "|---|---|", *lines]) if lines else ""


def cell(text: str) -> str:
    """A bar ends a cell even inside a code span, so such a text has none."""
    return markdown_text(text) if "|" in text else prose(text)


def code(text: str) -> str:
    """Return a code span, with more backticks around it than it has inside."""
    line = " ".join(text.split())
    longest = max(map(len, re.findall("`+", line)), default=0)
    fence, space = "`" * (longest + 1), " " * bool(longest)
    return f"{fence}{space}{line}{space}{fence}"


def indented(texts: Sequence[str]) -> str:
    return "\n".join(f"    {line}" for text in texts for line in text.splitlines())
