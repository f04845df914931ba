"""The `pagination` of an entry in `api.toml`."""

from typing import Any, NamedTuple

from mkcmd_agent.api.model import Pagination
from mkcmd_agent.runtime.client.page_reply import ListLayout

SCHEME_KEYS = ("offset", "page", "cursor")
CURSOR_KEYS = ("next", "next_header", "last_id")
PAGINATION_KEYS = (*SCHEME_KEYS, "first", *CURSOR_KEYS, "items", "has_more", "total")


class ListSetting(NamedTuple):
    """One entry's `pagination`."""

    is_paginated: bool
    pagination: Pagination | None = None
    layout: ListLayout = ListLayout()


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
    layout = ListLayout(
        items=table.get("items"),
        next_link=None if "cursor" in table else next_key,
        has_more=table.get("has_more"),
        total=table.get("total"),
    )
    return ListSetting(True, pagination, layout)
