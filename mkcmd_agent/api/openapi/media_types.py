"""The media types that the generator tells apart."""

from mkcmd_agent.runtime.client.bodies import bare_media_type, is_json_type

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"


def may_be_json(media_type: str) -> bool:
    return is_json_type(media_type) or bare_media_type(media_type) == "*/*"


def is_sendable(media_type: str) -> bool:
    """Whether a media type from a document can be the value of a header."""
    return media_type.isascii() and media_type.isprintable() and "/" in media_type
