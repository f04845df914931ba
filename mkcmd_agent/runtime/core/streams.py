"""The items of a stream as lines, or as the pieces of a JSON array, in flat memory."""

from __future__ import annotations

from .json_data import as_json_types, dump_json, json_dumper
from .layout import Layout
from .render import cell_text, default_text, is_flat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import IO

PIECE_LENGTH = 256 * 1024


class TabSeparated:
    """A header comes first, and again if an object brings new keys."""

    def __init__(self, declared: Iterable[str], layout: Layout) -> None:
        self.keys, self.layout = dict.fromkeys(declared), layout
        self.has_header = False

    def text(self, item: object) -> str:
        data = as_json_types(item)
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
    return "\t".join([cell_text(each if is_flat(each) else dump_json(each)) for each in cells])


class JsonArray:
    """`spill` gets each piece of its text but the last, which `finish` returns."""

    def __init__(self, spill: Callable[[str], object], *, ascii: bool = False) -> None:
        self.spill, self.dump = spill, json_dumper(ascii)
        self.opening, self.length = "[", 0
        self.texts: list[str] = []

    def add(self, item: object) -> None:
        text = self.dump(item)
        if self.length > PIECE_LENGTH:
            self.spill(self.opening + ",".join(self.texts))
            self.opening, self.texts, self.length = ",", [], 0
        self.texts.append(text)
        self.length += len(text)

    def finish(self) -> str:
        return self.opening + ",".join(self.texts) + "]"


class Overflow:
    """Text that waits in a temporary file, which is made only if there is any."""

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
