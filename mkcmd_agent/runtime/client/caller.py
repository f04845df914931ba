"""Comparing a request with what the caller gave, so that nothing that was given is dropped."""

from __future__ import annotations

from ..core import RunningCommand, UsageError, register_secret
from .styles import unstyled
from .values import NULL, plain_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    from .values import Parts, Values


def argument_key(name: str, location: str, keys: Iterable[str]) -> str | None:
    """Return the key of the command's parameter that fills `name` in the query, body or header.

    A parameter is named like what it fills, with that location in front if the name was taken.
    """
    by_name = {plain_name(key): key for key in keys}
    return by_name.get(location + plain_name(name)) or by_name.get(plain_name(name))


def has_empty_part(value: Any) -> bool:
    """Whether a value is an empty list or dict, or a dict that holds one of those or a null."""
    if isinstance(value, dict):
        return not value or any(each is None or has_empty_part(each) for each in value.values())
    return isinstance(value, (list, tuple)) and not value


def reject_empty_lists(values: Values, location: str, running: RunningCommand | None) -> None:
    """Refuse an empty list from the caller.

    A query or form would leave it out: no filter at all.
    """
    for name, value in values.items():
        if running and has_empty_part(unstyled(value)):
            given = running.given_arguments()
            key = argument_key(name, location, given)
            if any(map(has_empty_part, [given[key]] if key else given.values())):
                message = (
                    f"{key or name} is empty or has an empty part, which would not be sent at all."
                )
                raise UsageError(message, "Give at least one item, or leave it out.")


def with_cleared_fields(parts: Parts, running: RunningCommand | None) -> Values:
    """Return the body's fields, with null for each that `clear` names.

    Models fill unused arguments with null. So in a merge patch, where null deletes a field, a plain
    null is refused unless the field is declared nullable.
    """
    fields, cleared = dict(parts.get("fields", {})), parts.get("clear") or ()
    is_merge_patch = "clear" in parts and "merge-patch" in parts.get("content_type", "")
    given = running.given_arguments() if running and is_merge_patch else {}
    for name, value in fields.items():
        if name in cleared and value is not None and value is not NULL:
            raise UsageError(f"{name} is both set and cleared.", "Give one of the two.")
        key = argument_key(name, "body", given)
        if value is None and key and given[key] is None and name not in cleared:
            hint = f"To delete it, use --clear {name} (on MCP, `clear`). Otherwise leave it out."
            raise UsageError(f"{key} is null, which would delete it in this request.", hint)
    return fields | dict.fromkeys(cleared, NULL)


def hide_values_at(keys: Sequence[str], value: Any) -> Any:
    """Return a value with `***` for each secret in it, and register those as secrets.

    A secret is what one of these keys holds, or a key with a name such as `password`.
    """
    if isinstance(value, list):
        return [hide_values_at(keys, item) for item in value]
    if not isinstance(value, dict):
        return value
    shown = {}
    for key, item in value.items():
        if (key in keys or names_a_secret(str(key))) and type(item) in (str, int) and item != "":
            register_secret(str(item))
            item = "***"
        shown[key] = hide_values_at(keys, item)
    return shown


def names_a_secret(name: str) -> bool:
    endings = "password passwd passphrase secret apikey accesstoken refreshtoken authtoken"
    return plain_name(name).endswith(tuple(endings.split()))
