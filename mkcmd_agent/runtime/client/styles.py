"""Writing values into a path, a query, a header or a cookie, in OpenAPI's styles."""

from __future__ import annotations

import re
from urllib.parse import quote

from ..core import UsageError, without_none
from .values import flattened, wire_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .values import Values


# For each style: what it starts with, and what stands between exploded and between joined items.
STYLES = {
    "simple": ("", ",", ","),
    "label": (".", ".", ","),
    "matrix": (";", ";", ","),
    "form": ("", "&", ","),
    "cookie": ("", "; ", ","),
    "spaceDelimited": ("", "&", " "),
    "pipeDelimited": ("", "&", "|"),
    "tabDelimited": ("", "&", "\t"),
}
# The reserved characters of RFC 3986 that have no meaning of their own in that part of a URL.
RESERVED_IN_QUERY, RESERVED_IN_PATH = ":/?@!$'()*,;=", ":@!$&'()*+,;="
COOKIE_CHARACTERS = "!#$%&'()*+/:<=>?@[]^`{|}"  # the signs that RFC 6265 allows in a value


class Styled:
    """A parameter's value, with the way in which it is written. Make it by `styled`."""

    def __init__(self, value: Any, style: str, explode: bool, reserved: bool) -> None:
        self.value, self.style, self.explode, self.reserved = value, style, explode, reserved

    def text(self, name: str, escape: Callable[[str], str], *, with_name: bool) -> str:
        """Write the value as the table of style examples in the OpenAPI specification shows."""
        opening, exploded_separator, separator = STYLES[self.style]
        value = without_none(self.value) if isinstance(self.value, dict) else self.value
        if isinstance(value, dict) and self.explode:
            entries = [f"{escape(key)}={escape(wire_text(item))}" for key, item in value.items()]
            return opening + exploded_separator.join(entries)
        if isinstance(value, dict):
            value = [part for entry in value.items() for part in entry]
        texts = list(map(wire_text, value if isinstance(value, (list, tuple)) else [value]))
        if separator != "," and not self.explode and any(separator in text for text in texts):
            message = f"Invalid value for {name}: an item contains {separator!r}."
            raise UsageError(message, "The API separates the items with that character.")
        texts = list(map(escape, texts))
        if not self.explode:
            texts = [(separator if separator == "," else escape(separator)).join(texts)]
        if self.style == "matrix":
            texts = [f"{escape(name)}={text}" if text else escape(name) for text in texts]
        elif with_name:
            texts = [f"{escape(name)}={text}" for text in texts]
        return opening + exploded_separator.join(texts)

    def percent_encoder(self, reserved_characters: str) -> Callable[[str], str]:
        """Return the function that escapes each text of this value in a URL."""
        if not self.reserved:
            return percent_encoded
        return lambda text: re.sub(
            "%(?![0-9A-Fa-f]{2})", "%25", percent_encoded(text, f"%{reserved_characters}")
        )


def styled(
    value: Any, style: str, *, explode: bool | None = None, reserved: bool = False
) -> Styled | None:
    """Mark a parameter's value to be written in one of OpenAPI's styles. None stays None.

    Args:
        value: A single value, a list or a dict.
        style: "form", "simple", "label", "matrix", "cookie", "spaceDelimited" or "pipeDelimited".
        explode: Whether each item is a parameter of its own. By default, only for form and cookie.
        reserved: Leave characters such as `/` and `:` unescaped, as `allowReserved` asks.
    """
    explode = style in ("form", "cookie") if explode is None else explode
    return None if value is None else Styled(value, style, explode, reserved)


def unstyled(value: Any) -> Any:
    return value.value if isinstance(value, Styled) else value


def percent_encoded(text: str, safe: str = "") -> str:
    try:
        return quote(text, safe, errors="surrogateescape")
    except UnicodeEncodeError:
        message = f"{ascii(text)[:200]} cannot be sent: it has half of a surrogate pair."
        raise UsageError(message, "Give it as valid Unicode text.") from None


def query_text(values: Values) -> str:
    """Write values as a URL's query, or as the body of a form."""
    parts = []
    for name, value in values.items():
        if isinstance(value, Styled):
            escape = value.percent_encoder(RESERVED_IN_QUERY)
            parts.append(value.text(name, escape, with_name=True))
        else:
            parts += ["=".join(map(percent_encoded, pair)) for pair in flattened({name: value})]
    return "&".join(filter(None, parts))


def filled_path(template: str, values: Values, *, is_read: bool) -> str:
    """Fill a path's placeholders. Refuse a value, such as `..`, that reaches another endpoint."""

    def segments(placeholder: re.Match[str]) -> str:
        name, keeps_slashes = placeholder[1], bool(placeholder[2])
        value = values[name]
        if value == "" and is_read and template.endswith(placeholder[0]) and name == "path":
            return ""  # the root of a tree of files
        own = value if isinstance(value, Styled) else Styled(value, "simple", False, False)
        text = own.text(name, own.percent_encoder(RESERVED_IN_PATH), with_name=False)
        text = text.replace("%2F", "/") if keeps_slashes else text
        parts = text.lower().replace("%2e", ".").split("/")
        # In `/file{.extension}`, the label's dot is not a segment of its own.
        is_suffix = own.style == "label" and template[placeholder.start() - 1] != "/"
        if value is None or not (is_suffix or {"", ".", ".."}.isdisjoint(parts)):
            shown = wire_text(own.value)
            message = f"Invalid value for {name}: {shown!r} would lead to another endpoint."
            raise UsageError(message, "No part of a URL's path may be empty, `.` or `..`.")
        return text

    return re.sub(r"\{([^{}]+?)(:path)?\}", segments, template)


def header_texts(values: Values) -> dict[str, str]:
    """Write values as headers. A list has commas between its items."""
    headers = {}
    for name, value in without_none(values).items():
        value = styled(value, "simple") if isinstance(value, list) else value
        if isinstance(value, Styled):
            value = value.text(name, str, with_name=False)
        text = wire_text(value).strip()
        if not text.replace("\t", " ").isprintable():
            message = f"The header {name} would contain a line break or a control character."
            raise UsageError(message, "Give its value as one line.")
        headers[name.title()] = text.encode().decode("latin-1")  # so that it goes out as UTF-8
    return headers


def cookies(values: Values) -> str | None:
    """Return the value of a Cookie header for these names and values. None if there are none."""

    def escaped(text: str) -> str:
        return percent_encoded(text, COOKIE_CHARACTERS)

    def as_it_is(text: str) -> str:
        if ";" in text:
            raise UsageError("A cookie's value cannot contain `;`.", "Write it as %3B.")
        return text

    parts = []
    for name, value in values.items():
        if isinstance(value, Styled):
            escape = as_it_is if value.style == "cookie" else percent_encoded
            parts.append(value.text(name, escape, with_name=True))
        else:
            parts += [f"{key}={escaped(text)}" for key, text in flattened({name: value})]
    return "; ".join(parts) or None
