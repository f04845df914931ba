"""A command's values as the text of a URL or a header."""

from __future__ import annotations

import re
from typing import TypedDict
from urllib.parse import quote, urlencode

from ..core import (
    UsageError,
    as_json_types,
    as_text,
    dump_json,
    without_none,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from pathlib import Path
    from typing import Any


if TYPE_CHECKING:
    Values = Mapping[str, Any]

    class Parts(TypedDict, total=False):
        """What a request may have. A value that is None is not sent."""

        path: Values  # for the `{name}` and `{name:path}` in the template
        query: Values  # a list repeats its name, and a dict is sent as `name[key]`
        headers: Values
        fields: Values  # of a JSON object
        json: object  # a whole JSON body, with any null that it holds
        form: Values
        multipart: Values  # a Path is sent as a file
        content: Path | str | bytes | None  # the whole body
        content_type: str
        save_to: Path  # a new file, for the reply
        dry_run: bool


COOKIE_SIGNS = "!#$%&'()*+/:<=>?@[]^`{|}"  # those that RFC 6265 allows in a value
NULL = object()  # a body field that is sent as null


def bearer(token: str | None, scheme: str = "Bearer") -> str | None:
    """Return the value of an Authorization header: `Bearer TOKEN`. None if there is no token.

    A token that already starts with a scheme, such as `token abc`, keeps it.
    """
    words = (token or "").split()
    return " ".join([scheme, *words][-2:]) if words else None


def basic(login: str | None) -> str | None:
    """Return the value of an Authorization header for `user:password`.

    None if there is no login.
    """
    from base64 import b64encode

    user, _, password = (login or "").strip().partition(":")
    return f"Basic {b64encode(f'{user}:{password}'.encode()).decode()}" if login else None


def cookies(values: Values) -> str | None:
    """Return the value of a Cookie header for these names and values. None if there are none."""
    pairs = [f"{name}={quote(text, safe=COOKIE_SIGNS)}" for name, text in pairs_of(values)]
    return "; ".join(pairs) or None


def delimited(values: Any, separator: str = ",") -> str | None:
    """Join a list, or a dict's keys and values in turn, into one text. None stays None."""
    if isinstance(values, dict):
        values = [part for pair in values.items() for part in pair]
    return None if values is None else separator.join(map(wire_text, values))


def as_json(value: object) -> str | None:
    """Return a value as JSON text, for a query parameter or header. None stays None."""
    return None if value is None else dump_json(wire_value(value))


def with_nulls(fields: Values | None) -> dict[str, Any]:
    """Mark the None values of a dict to be sent as null: `fields={**with_nulls(more)}`."""
    return {key: NULL if value is None else value for key, value in (fields or {}).items()}


def unless_dry_run(arguments: dict[str, Any]) -> bool:
    """Require `--yes` except with `--dry-run`. Use it as `@command(confirm=unless_dry_run)`."""
    return not arguments["dry_run"]


def wire_value(value: Any) -> Any:
    """Convert a value to JSON types. A time without a zone gets the local zone, which APIs need."""
    if isinstance(value, dict):
        return {key: wire_value(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [wire_value(item) for item in value]
    if hasattr(value, "astimezone") and value.tzinfo is None:
        value = value.astimezone()
    return None if value is NULL else as_json_types(value)


def wire_text(value: object) -> str:
    """Convert a value to the text that is sent in a URL, a header or a form."""
    value = wire_value(value)
    return dump_json(value) if isinstance(value, (dict, list)) else as_text(value)


def pairs_of(values: Values) -> Iterator[tuple[str, str]]:
    """Flatten values to names and texts. A list repeats its name, and a dict gives `name[key]`."""
    for name, value in values.items():
        if isinstance(value, dict):
            yield from pairs_of({f"{name}[{key}]": item for key, item in value.items()})
        elif isinstance(value, (list, tuple)):
            for index, item in enumerate(value):
                yield from pairs_of({f"{name}[{index}]" if isinstance(item, dict) else name: item})
        elif value is not None:
            yield name, wire_text(value)


def encoded(values: Values) -> str:
    return urlencode(list(pairs_of(values)), quote_via=quote, errors="surrogateescape")


def filled_path(template: str, values: Values) -> str:
    """Fill a path's placeholders.

    Refuse a value, such as `..`, that would reach another endpoint.
    """

    def segments(placeholder: re.Match[str]) -> str:
        name = placeholder[1]
        value = values[name]
        text = str(delimited(value)) if isinstance(value, (list, dict)) else wire_text(value)
        parts = text.split("/") if placeholder[2] else [text]
        if value is None or not {"", ".", ".."}.isdisjoint(parts):
            message = f"Invalid value for {name}: {text!r} would lead to another endpoint."
            raise UsageError(message, "No part of a URL's path may be empty, `.` or `..`.")
        return "/".join(quote(part, safe="", errors="surrogateescape") for part in parts)

    return re.sub(r"\{([^{}]+?)(:path)?\}", segments, template)


def header_texts(values: Values) -> dict[str, str]:
    headers = {}
    for name, value in without_none(values).items():
        text = (str(delimited(value)) if isinstance(value, list) else wire_text(value)).strip()
        if not text.isprintable():
            message = (
                f"The value for the header {name} contains a line break or a control character."
            )
            raise UsageError(message, "Give it as one line.")
        headers[name.title()] = text.encode().decode("latin-1")  # so that it goes out as UTF-8
    return headers
