"""Help from a docstring."""

from __future__ import annotations

ARGUMENT_HEADINGS = ("Args:", "Arguments:")


class Docstring:
    def __init__(self, text: str | None) -> None:
        prose: list[str] = []
        argument_lines: list[str] = []
        in_arguments = False
        for line in dedented_lines(text or ""):
            in_arguments = line in ARGUMENT_HEADINGS or (in_arguments and not line[:1].strip())
            (argument_lines if in_arguments else prose).append(line)
        summary, _, description = "\n".join(prose).partition("\n\n")
        self.summary = summary.replace("\n", " ").strip()
        self.description = description.strip("\n")
        self.arguments = argument_entries(argument_lines)


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def dedented_lines(text: str) -> list[str]:
    first, *rest = text.strip().expandtabs().split("\n")
    margin = min((indent_of(line) for line in rest if line.strip()), default=0)
    if first in ARGUMENT_HEADINGS:  # its entries must stay indented
        margin = 0
    return [first, *(line[margin:].rstrip() for line in rest)]


def argument_entries(lines: list[str]) -> dict[str, str]:
    """`name (type): text`, where lines that are indented further carry the text on."""
    entries: dict[str, str] = {}
    name, entry_indent = "", 0
    for line in lines:
        indent = indent_of(line)
        if name and indent > entry_indent:
            entries[name] = f"{entries[name]} {line.strip()}".strip()
        elif indent:
            head, _, text = line.partition(":")
            name, entry_indent = head.partition("(")[0].strip(), indent
            entries[name] = text.strip()
    return entries
