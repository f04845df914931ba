"""The items of a stream as lines, or as the pieces of a JSON array, in flat memory."""

from __future__ import annotations

from ..base.json_data import as_json_types, dump_json, json_dumper
from ..base.shims import import_module
from ..base.stdio import PIECE_LENGTH
from ..run.layout import Layout
from .render import cell_text, default_text, is_flat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import IO


class TabSeparated:
    """Formats a stream's items as tab-separated lines.

    The header is repeated if new keys appear.
    """

    def __init__(self, declared: Iterable[str], layout: Layout) -> None:
        self.keys, self.layout = dict.fromkeys(declared), layout
        self.has_header = False

    def text(self, item: object) -> str:
        """Return the line for one item, after a header line if the item has new keys."""
        data = as_json_types(item, allow_nan=True)
        if type(data) is list:
            return tab_line(data)
        if type(data) is not dict:
            return default_text(data, self.layout)
        header = ""
        if not self.has_header or not data.keys() <= self.keys.keys():
            self.keys |= dict.fromkeys(data)
            self.has_header, header = True, tab_line(list(self.keys)) + "\n"
        return header + tab_line([data.get(key) for key in self.keys])


def tab_line(cells: list[object]) -> str:
    return "\t".join([cell_text(cell if is_flat(cell) else nested_text(cell)) for cell in cells])


def nested_text(cell: object) -> str:
    try:
        return dump_json(cell)
    except ValueError:  # it has a NaN, which only `json` itself will spell
        return str(import_module("json").dumps(cell, ensure_ascii=False, separators=(",", ":")))


class JsonArray:
    """Builds a JSON array item by item.

    `spill` gets each full piece, and `finish` returns the last.
    """

    def __init__(self, spill: Callable[[str], object], *, ascii: bool = False) -> None:
        self.spill, self.dump = spill, json_dumper(ascii)
        self.opening, self.length = "[", 0
        self.texts: list[str] = []

    def add(self, item: object) -> None:
        """Add an item. If the current piece of text is full, pass that to `spill` first."""
        text = self.dump(item)
        if self.length > PIECE_LENGTH:
            self.spill(self.opening + ",".join(self.texts))
            self.opening, self.texts, self.length = ",", [], 0
        self.texts.append(text)
        self.length += len(text)

    def finish(self) -> str:
        """Return the text that has not been passed to `spill`, with the closing bracket."""
        return self.opening + ",".join(self.texts) + "]"


class TempFileBuffer:
    """Holds text in a temporary file, which is created on the first write."""

    file: IO[str] | None = None

    def write(self, text: str) -> None:
        if self.file is None:
            import tempfile

            self.file = tempfile.TemporaryFile("w+", encoding="utf-8", errors="surrogatepass")
        self.file.write(text)
        self.file.flush()  # a full disk must show while we can still report it

    def pieces(self) -> Iterator[str]:
        if self.file:
            self.file.seek(0)
            while piece := self.file.read(PIECE_LENGTH):
                yield piece

    def close(self) -> None:
        if self.file:
            self.file.close()
