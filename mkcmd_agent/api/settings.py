"""`api.toml`: the owner's corrections to what `openapi` infers."""

import re
import tomllib
from difflib import get_close_matches
from typing import Any, NamedTuple

from mkcmd_agent.api.model import Pagination, ReplyLayout
from mkcmd_agent.runtime.core import CliError

SCHEME_KEYS = ("offset", "page", "cursor")
CURSOR_KEYS = ("next", "next_header", "last_id")
PAGINATION_KEYS = (*SCHEME_KEYS, "first", *CURSOR_KEYS, "items", "has_more", "total")
EXAMPLE = 'Write an entry as ["GET /pets"], and under it pagination = { page = "p", first = 1 }.'


class ListSetting(NamedTuple):
    """One entry's `pagination`."""

    is_paginated: bool
    pagination: Pagination | None = None
    layout: ReplyLayout = ReplyLayout()


class ApiSettings:
    def __init__(self, file: str, data: bytes | None) -> None:
        self.file = file
        try:
            entries = tomllib.loads((data or b"").decode("utf-8-sig"))
        except UnicodeDecodeError as error:
            raise self.invalid(f"byte {error.start} is not UTF-8", "Save it as UTF-8.") from None
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise self.invalid(f"it is not valid TOML ({error})") from None
        self.entries = {key: self.read_entry(key, entry) for key, entry in entries.items()}

    def invalid(self, reason: str, hint: str = EXAMPLE) -> CliError:
        return CliError(f"Cannot use {self.file}: {reason}.", code="invalid_settings", hint=hint)

    def by_operation(self, operations: list[str]) -> dict[str, ListSetting]:
        """Return the setting of each `METHOD /path` that has one. Each entry must match one."""
        found: dict[str, ListSetting] = {}
        for key, setting in self.entries.items():
            similar = [each for each in operations if loose_key(each) == loose_key(key)]
            matches = [key] if key in operations else similar
            if len(matches) != 1:
                close = matches or get_close_matches(key, operations, 1)
                hint = f'Did you mean ["{close[0]}"]?' if close else "Correct it, or remove it."
                count = "several operations" if matches else "no operation"
                raise self.invalid(f'["{key}"] matches {count} of the document', hint)
            if matches[0] in found:
                raise self.invalid(f"{matches[0]} has two entries", "Remove one of them.")
            if setting:
                found[matches[0]] = setting
        return found

    def read_entry(self, key: str, entry: object) -> ListSetting | None:
        if not isinstance(entry, dict) or len(key.split()) < 2:
            raise self.invalid(f"`{key}` must be a table that is named after a method and a path")
        if unknown := entry.keys() - {"pagination"}:
            raise self.invalid(f'["{key}"] has the unknown key `{min(unknown)}`')
        if "pagination" not in entry:
            return None
        table = entry["pagination"]
        if table is False:
            return ListSetting(is_paginated=False)
        if problem := pagination_problem(table):
            raise self.invalid(f'the pagination of ["{key}"] {problem}')
        return list_setting(table)


def loose_key(operation: str) -> str:
    """Return `METHOD /path` without the differences that leave it the same operation."""
    method, path = operation.split(maxsplit=1)
    return f"{method.upper()} {re.sub(r'{[^{}]*}', '{}', re.split('[?#]', path)[0]).rstrip('/ ')}"


def pagination_problem(table: object) -> str | None:
    if not isinstance(table, dict):
        return "must be a table, or false"
    for key, value in table.items():
        if key not in PAGINATION_KEYS:
            return f"has the unknown key `{key}`; it takes {', '.join(PAGINATION_KEYS)}"
        if key == "first":
            if type(value) is not int or value < 0:
                return "needs a whole number as `first`"
        elif not (isinstance(value, str) and value) and (key, value) not in (
            ("total", False),
            ("last_id", True),
        ):
            return f"needs a name in quotes as `{key}`"
    for keys in (SCHEME_KEYS, CURSOR_KEYS):
        if len(given := [key for key in keys if key in table]) > 1:
            return f"has both `{given[0]}` and `{given[1]}`"
    if "first" in table and table.keys().isdisjoint(["page", "offset"]):
        return "has `first` without `page` or `offset`"
    return (
        "has `last_id` without `cursor`" if "last_id" in table and "cursor" not in table else None
    )


def list_setting(table: dict[str, Any]) -> ListSetting:
    next_key = table.get("next") or table.get("next_header")
    pagination = None
    if "cursor" in table:
        last_id = "id" if table.get("last_id") is True else table.get("last_id")
        pagination = Pagination("cursor", (table["cursor"],), key=next_key, last_id=last_id)
    elif "page" in table:
        pagination = Pagination("page", (table["page"],), table.get("first"))
    elif "offset" in table:
        pagination = Pagination("offset", (table["offset"],), table.get("first", 0))
    layout = ReplyLayout(
        items=table.get("items"),
        next_link=None if "cursor" in table else next_key,
        has_more=table.get("has_more"),
        total=table.get("total"),
    )
    return ListSetting(True, pagination, layout)
