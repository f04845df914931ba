"""The shape of a result that is a file."""

from __future__ import annotations

from ..base.media import Media
from .arrays import ListShape
from .objects import object_schema
from .shapes import Shape
from .unions import UnionShape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..base.shims import JsonObject


class MediaShape(Shape):
    expects = "a Media"

    def schema(self, output: bool) -> JsonObject:
        data = {"type": "string", "contentEncoding": "base64"}
        return object_schema({"mimeType": {"type": "string"}, "data": data}, ["mimeType", "data"])

    def check(self, value: Any) -> None:
        if not isinstance(value, Media):
            raise self.mismatch(value)


def count_media(shape: Shape, *, is_in_list: bool = False) -> int:
    """Count the places in a result's type where a Media is both declared and allowed."""
    shape = shape.bare()
    if isinstance(shape, UnionShape):
        return sum(count_media(member, is_in_list=is_in_list) for member in shape.members)
    if isinstance(shape, ListShape) and not is_in_list:
        return count_media(shape.item, is_in_list=True)
    return isinstance(shape, MediaShape)
