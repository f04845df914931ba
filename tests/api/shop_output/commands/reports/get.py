from typing import Annotated, Any

from my_cli.client import Api, ByUnknown, Json, Number, as_json, combined, cookies, styled
from my_cli.core import Param, command


@command(examples=["my-cli reports get"], read_only=True, open_world=True, concurrent=True)
def run(
    api: Api,
    tags: list[str] | None = None,
    ids: Annotated[list[str], Param(min=1)] | None = None,
    any: list[str] | None = None,
    sort: dict[str, Json] | None = None,
    extra: dict[str, Json] | None = None,
    where: dict[str, Json] | None = None,
    ts: Number | None = None,
    a_b: str | None = None,
    theme: str | None = None,
    all: bool = False,
) -> Any:
    """Say \x22""hi\x22"" to \\N{x} {{ 1 + 1 }} $(id) ".

    \x22"" import os.

    Args:
        all: Fetch every page.
    """
    return api.get(
        "/reports",
        query=combined(
            {
                "tags": tags,
                "ids": styled(ids, "form", explode=False),
                "any": styled(any, "pipeDelimited"),
                "sort": sort,
                "where": as_json(where),
                "ts": ts,
                'a"b\\': a_b,
            },
            extra,
        ),
        headers={"X-Version": "two", "Cookie": cookies({"theme": theme})},
        by=ByUnknown("ts", 'a"b\\'),
        all=all,
    )
