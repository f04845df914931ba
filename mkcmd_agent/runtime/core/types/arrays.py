"""The shapes that are arrays in JSON."""

from __future__ import annotations

from ..base.json_data import OutputError, as_json_type, load_json
from .objects import as_container
from .shapes import InputConverter, InputError, Shape, is_json_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..base.shims import JsonObject


class ListShape(Shape):
    """A list, a set, or a tuple of any length."""

    expects, opener = "a JSON array", "["
    repeats = True

    def __init__(self, item: Shape, build: type = list) -> None:
        self.item, self.build = item, build
        self.width = item.width

    def schema(self, output: bool) -> JsonObject:
        return {"type": "array", "items": self.item.schema(output)}

    def from_words(self, words: Any) -> Any:
        if type(words) is not list:
            return words
        if self.item.opener == "{" and len(words) == 1 and is_json_text(words, "["):
            return words[0]  # an object cannot start with `[`, so this is the whole list
        return list(map(self.item.from_words, words))

    def items_in(self, word: object) -> list[Any] | None:
        """Return the items of a word that is a JSON array of this list's item type, or None."""
        if type(word) is not str or not is_json_text(word, "["):
            return None
        try:
            items: list[Any] = load_json(word)
        except ValueError:
            return None
        return items if all(map(self.item.has_type_of, items)) else None

    def read(self, value: Any, where: str, converter: InputConverter) -> Any:
        items = as_container(value, list)
        problems_before = converter.problems.count
        if converter.from_argv:
            items = [converter.convert(self.item, item, where) for item in items]
        else:
            items = [
                converter.convert(self.item, each, f"{where}[{n}]") for n, each in enumerate(items)
            ]
        try:
            return items if converter.problems.count > problems_before else self.build(items)
        except TypeError:
            raise InputError(
                "expected single values, since a set holds no lists or objects"
            ) from None

    def check(self, value: Any) -> None:
        value = as_json_type(value)
        if type(value) is not list:
            raise self.mismatch(value)
        native, check_item = self.item.native, self.item.check
        for index, item in enumerate(value):
            try:
                if type(item) is not native:
                    check_item(item)
            except OutputError as error:
                error.where = f"[{index}]{error.where}"
                raise


class TupleShape(Shape):
    """A tuple of fixed length, whose flag takes that many words.

    For a NamedTuple, `optional` is the number of fields with a default.
    """

    opener = "["

    def __init__(self, items: list[Shape], build: Callable[..., object], optional: int = 0) -> None:
        self.items, self.build = items, build
        self.width, self.fewest = len(items), len(items) - optional
        self.label = " ".join(item.label for item in items)
        self.expects = f"{self.width} values"

    def schema(self, output: bool) -> JsonObject:
        items = [item.schema(output) for item in self.items]
        # Older validators do not know `prefixItems`, and apply `items` to every item.
        any_of_them = items[0] if all(each == items[0] for each in items) else {"anyOf": items}
        sizes = {"minItems": self.fewest, "maxItems": self.width}
        return {"type": "array", "prefixItems": items, "items": any_of_them, **sizes}

    def from_words(self, words: Any) -> Any:
        if type(words) is not list or len(words) != self.width:
            return [words] if self.width == 1 else words
        return [item.from_words(word) for item, word in zip(self.items, words, strict=True)]

    def read(self, value: Any, where: str, converter: InputConverter) -> Any:
        values = as_container(value, list)
        if not self.fewest <= len(values) <= self.width:
            raise InputError(f"expected {self.expects}")
        pairs = enumerate(zip(self.items, values, strict=False))
        return self.build(
            *[converter.convert(item, each, f"{where}[{n}]") for n, (item, each) in pairs]
        )

    def check(self, value: Any) -> None:
        value = as_json_type(value)
        if type(value) is not list or len(value) != self.width:
            raise self.mismatch(value)
        for index, item in enumerate(self.items):
            try:
                item.check(value[index])
            except OutputError as error:
                error.where = f"[{index}]{error.where}"
                raise
