"""Help from a docstring in Google's, NumPy's or Sphinx's style."""

from __future__ import annotations

from .text import joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

ENTRY_HEADINGS = "args arguments parameters params attributes fields options".split()
SPHINX_ENTRIES = (":param ", ":parameter ", ":arg ", ":keyword ", ":ivar ", ":var ")


class Docstring:
    """Text that is about none of the `names` stays in the description, so no help is lost."""

    def __init__(self, text: str | None, names: Container[str] = ()) -> None:
        self.names = names
        self.entries: dict[str, str] = {}
        self.lines = dedented_lines(text or "")[::-1]  # a stack, with the next one on top
        prose: list[str] = []
        while self.lines:
            line = self.lines.pop()
            if is_entry_heading(line):
                prose += self.read_section(line)
            elif not self.read_sphinx_field(line):
                prose.append(line)
        summary, _, description = "\n".join(prose).partition("\n\n")
        self.summary = " ".join(summary.split())
        self.description = description.strip("\n").replace("\n\n\n", "\n\n")

    def read_section(self, heading: str) -> list[str]:
        """Returns the lines that are no entries."""
        is_numpy = bool(self.lines) and set(self.lines[-1].strip()) == {"-"}
        title = [heading, self.lines.pop()] if is_numpy else [heading]
        left = []
        while self.lines:
            line = self.lines[-1]
            name, text = split_entry(line)
            is_entry = name in self.names
            if line and not is_entry and indent_of(line) <= indent_of(heading):
                if not (is_numpy and " :" in line) and not line.lstrip().startswith(("- ", "* ")):
                    break
            self.lines.pop()
            below = self.take_lines_below(line) if line else []
            if is_entry:  # after NumPy's colon comes only the type
                self.add_entry(name, below if is_numpy and below else [text, *below])
            else:
                left += [line, *below]
        return [*title, *left] if any(left) else left[:1]

    def read_sphinx_field(self, line: str) -> bool:
        if not line.startswith((*SPHINX_ENTRIES, ":type ", ":rtype:")):
            return False
        head, _, text = line[1:].partition(":")
        if not line.startswith(SPHINX_ENTRIES):
            self.take_lines_below(line)  # the annotations say it
            return True
        name = head.split()[-1].lstrip("\\*")
        if name in self.names:
            self.add_entry(name, [text, *self.take_lines_below(line)])
        return name in self.names

    def take_lines_below(self, line: str) -> list[str]:
        """Those that are indented further, with the blank ones between them."""
        taken: list[str] = []
        while following := next(filter(None, reversed(self.lines)), ""):
            if indent_of(following) <= indent_of(line):
                break
            taken.append(self.lines.pop())
        return taken

    def add_entry(self, name: str, lines: list[str]) -> None:
        self.entries[name] = joined(" ", self.entries.get(name), *" ".join(lines).split())


def is_entry_heading(line: str) -> bool:
    """`Args:`, `Keyword Arguments`, `## Parameters` and their like."""
    words = line.strip("#*: ").lower().split()
    is_marked = line.rstrip("*").endswith(":") or line[:1] in "#*" or line.istitle()
    return 0 < len(words) <= 2 and words[-1] in ENTRY_HEADINGS and is_marked


def split_entry(line: str) -> tuple[str, str]:
    """The name and the text of `name (type): text`, with or without Markdown around the name."""
    text = line.lstrip(" -*`•")
    length = next((n for n, c in enumerate(text) if not (c.isalnum() or c == "_")), len(text))
    name, rest = text[:length], text[length:].lstrip("`* ")
    if rest.startswith("("):
        closings = [
            n for n, c in enumerate(rest) if c == ")" and rest[n + 1 :].lstrip()[:1] in ":-"
        ]
        rest = rest[closings[0] + 1 :].lstrip() if closings else rest
    return (name, rest[1:].strip("* ")) if rest[:1] in ":-–—" else ("", "")


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def dedented_lines(text: str) -> list[str]:
    first, *rest = text.strip().expandtabs().split("\n")
    margin = min((indent_of(line) for line in rest if line.strip()), default=0)
    return [first.rstrip(), *(line[margin:].rstrip() for line in rest)]
