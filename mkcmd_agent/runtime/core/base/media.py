"""Images, sounds and other files as results."""

from __future__ import annotations

from .shims import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FOREIGN_PACKAGES = ("mcp", "mcp_types", "fastmcp")
FOREIGN_CONTENT = """Image Audio File ImageContent AudioContent TextContent EmbeddedResource
    ResourceLink CallToolResult ToolResult""".split()
MEDIA_PLACES = "Media must be the whole result, or an item of a list that is the whole result"


class Media:
    """An image, a sound or another file. Return it alone, or in a list with text.

    An MCP host shows it to the model. Text mode writes its bytes, and `--json` gives base64.

    Args:
        data: The content of the file.
        mime_type: Its type, such as "image/png".
    """

    was_made = False  # until then, no result needs to be searched for one

    def __init__(self, data: bytes, mime_type: str) -> None:
        if not isinstance(data, (bytes, bytearray, memoryview)):
            raise TypeError("Media takes the file's bytes, not base64 or a path")
        if "/" not in mime_type:
            raise ValueError(f"{mime_type!r} is not a media type such as 'image/png'")
        self.data, self.mime_type = bytes(data), mime_type
        Media.was_made = True


class MediaResult:
    """A result that is a Media, or a list that may have some."""

    def __init__(self, value: Any) -> None:
        self.value = value
        self.items = [value] if isinstance(value, Media) else list(value)

    def as_json(self) -> object:
        items = [media_json(item) if isinstance(item, Media) else item for item in self.items]
        return items[0] if isinstance(self.value, Media) else items


def media_json(media: Media) -> dict[str, str]:
    data = import_module("base64").b64encode(media.data).decode()
    return {"mimeType": media.mime_type, "data": data}


def foreign_content_problem(kind: object) -> str | None:
    """If a class is another framework's content type, return what to write instead."""
    for base in getattr(kind, "__mro__", ()):
        package = base.__module__.partition(".")[0]
        if package in FOREIGN_PACKAGES and base.__name__ in FOREIGN_CONTENT:
            return (
                f"{package}'s {base.__name__} would reach a model as JSON text; return a str, or"
                ' Media(data, "image/png") from core.py, or both as `-> list[Media | str]`'
            )
    return None
