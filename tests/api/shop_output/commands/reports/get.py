from decimal import Decimal
from typing import Annotated, Any

from my_cli.client import Api, as_json, cookies, delimited
from my_cli.core import Param, command


@command(examples=["my-cli reports get"], read_only=True, open_world=True)
def run(
    api: Api,
    tags: list[str] | None = None,
    ids: Annotated[list[str], Param(min=1)] | None = None,
    any: list[str] | None = None,
    sort: dict[str, Any] | None = None,
    extra: dict[str, Any] | None = None,
    where: dict[str, Any] | None = None,
    ts: Decimal | None = None,
    a_b: str | None = None,
    theme: str | None = None,
) -> Any:
    """Say \x22""hi\x22"" to \\N{x} {{ 1 + 1 }} $(id) ".

    \x22"" import os.

    Args:
        tags: The tags.
        ids: The ids.
        any: The any.
        sort: The sort.
        extra: The extra.
        where: The where.
        ts: The ts.
        a_b: The a b.
        theme: The theme.
    """
    return api.get(
        "/reports",
        query={
            "tags": tags,
            "ids": delimited(ids),
            "any": delimited(any, "|"),
            "sort": sort,
            "where": as_json(where),
            "ts": ts,
            'a"b\\': a_b,
            **(extra or {}),
        },
        headers={"X-Version": "two", "Cookie": cookies({"theme": theme})},
    )
