"""Help from a docstring in Google's, NumPy's or Sphinx's style."""

from __future__ import annotations

from ..base.text import join_nonempty

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

ENTRY_HEADINGS = "args arguments parameters params attributes fields options".split()
SPHINX_ENTRIES = (":param ", ":parameter ", ":arg ", ":keyword ", ":ivar ", ":var ")


class Docstring:
    """A docstring, split into `summary`, `description`, and `entries` with each parameter's help.

    Only entries for the given `names` are taken out. All other text stays in the description.
    """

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
        """Read the entries under a heading such as `Args:`, and return the other lines."""
        is_numpy = bool(self.lines) and set(self.lines[-1].strip()) == {"-"}
        title = [heading, self.lines.pop()] if is_numpy else [heading]
        other_lines = []
        while self.lines:
            line = self.lines[-1]
            name, text = split_entry(line)
            is_entry = name in self.names
            if line and not is_entry and indent_of(line) <= indent_of(heading):
                if not (is_numpy and " :" in line) and not line.lstrip().startswith(("- ", "* ")):
                    break
            self.lines.pop()
            continuation = self.take_lines_below(line) if line else []
            if is_entry:  # after NumPy's colon comes only the type
                self.add_entry(
                    name, continuation if is_numpy and continuation else [text, *continuation]
                )
            else:
                other_lines += [line, *continuation]
        return [*title, *other_lines] if any(other_lines) else other_lines[:1]

    def read_sphinx_field(self, line: str) -> bool:
        """Read a field such as `:param name: text`. Return False if the line is ordinary text."""
        if not line.startswith((*SPHINX_ENTRIES, ":type ", ":rtype:")):
            return False
        head, _, text = line[1:].partition(":")
        if not line.startswith(SPHINX_ENTRIES):
            self.take_lines_below(line)  # drop type fields, since the annotations give the types
            return True
        name = head.split()[-1].lstrip("\\*")
        if name in self.names:
            self.add_entry(name, [text, *self.take_lines_below(line)])
        return name in self.names

    def take_lines_below(self, line: str) -> list[str]:
        """Consume the lines that continue an entry: those that are indented further than `line`."""
        taken: list[str] = []
        while following := next(filter(None, reversed(self.lines)), ""):
            if indent_of(following) <= indent_of(line):
                break
            taken.append(self.lines.pop())
        return taken

    def add_entry(self, name: str, lines: list[str]) -> None:
        self.entries[name] = join_nonempty(" ", self.entries.get(name), *" ".join(lines).split())


def is_entry_heading(line: str) -> bool:
    """Whether a line is a heading such as `Args:`, `Keyword Arguments` or `## Parameters`."""
    words = line.strip("#*: ").lower().split()
    is_marked = line.rstrip("*").endswith(":") or line[:1] in "#*" or line.istitle()
    return 0 < len(words) <= 2 and words[-1] in ENTRY_HEADINGS and is_marked


def split_entry(line: str) -> tuple[str, str]:
    """Split `name (type): text` into its name and text. The name may be in Markdown."""
    text = line.lstrip(" -*`•")
    name_length = next(
        (index for index, char in enumerate(text) if not (char.isalnum() or char == "_")), len(text)
    )
    name, rest = text[:name_length], text[name_length:].lstrip("`* ")
    if rest.startswith("("):
        closing_brackets = [
            index
            for index, char in enumerate(rest)
            if char == ")" and rest[index + 1 :].lstrip()[:1] in ":-"
        ]
        rest = rest[closing_brackets[0] + 1 :].lstrip() if closing_brackets else rest
    return (name, rest[1:].strip("* ")) if rest[:1] in ":-–—" else ("", "")


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def dedented_lines(text: str) -> list[str]:
    first, *rest = text.strip().expandtabs().split("\n")
    margin = min((indent_of(line) for line in rest if line.strip()), default=0)
    return [first.rstrip(), *(line[margin:].rstrip() for line in rest)]
