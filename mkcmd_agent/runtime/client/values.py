"""The parts of a request, and helpers that turn a command's values into them."""

from __future__ import annotations

from ..core import UsageError, as_json_types, as_text, dump_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence
    from pathlib import Path
    from typing import Any, TypedDict

if TYPE_CHECKING:
    Values = Mapping[str, Any]

    class Parts(TypedDict, total=False):
        """What a request may have. A value that is None is not sent."""

        path: Values  # for the `{name}` and `{name:path}` in the template
        query: Values  # a list repeats its name, and a dict is sent as `name[key]`
        headers: Values
        fields: Values  # of a JSON object
        files: Values  # if any is given, these and `fields` are sent as multipart instead
        clear: Sequence[str] | None  # the `fields` to send as null
        optional_body: bool  # send no body at all if no field is given
        json: object  # a whole JSON body, with any null that it holds
        form: Values
        multipart: Values  # a Path is sent as a file
        part_types: Mapping[str, str]  # the media types of multipart fields
        content: Path | str | bytes | None  # the whole body
        content_type: str  # with a `*`, it is taken from the file's name
        accept: str  # the reply's media type. If it is JSON, a web page is an error
        hidden: Sequence[str]  # keys, at any depth of the body, whose values are secret
        auth: str  # the name of one of the setup's `other_credentials`
        base: str  # another base path, relative to the API's
        save_to: Path  # a new file, for the reply
        dry_run: bool


NULL = object()  # a body field that is sent as null


def bearer(token: str | None, scheme: str = "Bearer") -> str | None:
    """Return the value of an Authorization header: `Bearer TOKEN`. None if there is no token.

    A token of several words, such as `token abc`, has its own scheme, and is sent as it is.
    """
    token = (token or "").strip()
    return (token if " " in token else f"{scheme} {token}") if token else None


def basic(login: str | None) -> str | None:
    """Return the value of an Authorization header for `user:password`, or None without a login."""
    from base64 import b64encode

    user, _, password = (login or "").strip().partition(":")
    return f"Basic {b64encode(f'{user}:{password}'.encode()).decode()}" if login else None


def delimited(values: Any, separator: str = ",") -> str | list[str] | None:
    """Join a list, or a dict's keys and values in turn, into one text. None stays None."""
    if isinstance(values, dict):
        values = [part for pair in values.items() for part in pair]
    if values is None:
        return None
    return separator.join(map(wire_text, values)) if values else []


def as_json(value: object) -> str | None:
    """Return a value as JSON text, for a query parameter or header. None stays None."""
    return None if value is None else dump_json(wire_value(value))


def with_nulls(fields: Values | None) -> dict[str, Any]:
    """Mark the None values of a dict to be sent as null: `fields={**with_nulls(more)}`."""
    return {key: NULL if value is None else value for key, value in (fields or {}).items()}


def combined(values: Values, *more: Values | None) -> dict[str, Any]:
    """Add the entries of the caller's dicts to `values`. Refuse a name that is given twice."""
    all_values = dict(values)
    for name, value in (entry for entries in more for entry in (entries or {}).items()):
        if all_values.get(name) is not None:
            raise UsageError(f"{name} is given twice.", "Leave it out of the JSON object.")
        if value is None:
            raise UsageError(f"{name} is null, which cannot be sent here.", "Leave it out.")
        all_values[name] = value
    return all_values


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


def flattened(values: Values) -> Iterator[tuple[str, str]]:
    """Yield names and texts. A list repeats its name, and a dict gives `name[key]`."""
    for name, value in values.items():
        if isinstance(value, dict):
            yield from flattened({f"{name}[{key}]": item for key, item in value.items()})
        elif isinstance(value, (list, tuple)):
            for index, item in enumerate(value):
                yield from flattened({f"{name}[{index}]" if isinstance(item, dict) else name: item})
        elif value is not None:
            yield name, wire_text(value)


def plain_name(name: str) -> str:
    """Reduce a name to lowercase letters and digits, so that `next_page` equals `nextPage`."""
    return "".join(filter(str.isalnum, name.lower()))


def value_at(value: Any, path: str) -> Any:
    """Return the value at a dotted path such as `a.b`, or None. A key may itself contain dots."""
    if not isinstance(value, dict):
        return None
    if path in value:
        return value[path]
    starts = [key for key in value if path.startswith(f"{key}.")]
    return value_at(value[starts[0]], path[len(starts[0]) + 1 :]) if starts else None


def whole_number(value: object) -> int | None:
    """Return a number, or a text of digits, as an int. None for anything else."""
    text = str(value).removesuffix(".0")
    return int(text) if text.isascii() and text.isdigit() and len(text) <= 30 else None
