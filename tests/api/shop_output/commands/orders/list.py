from typing import Annotated, Literal

from my_cli.client import Api, ByPage, Page, Password
from my_cli.core import Flag, Param, command


@command(
    examples=["my-cli orders list"],
    columns=["id", "item"],
    read_only=True,
    open_world=True,
    concurrent=True,
)
def run(
    api: Api,
    page: int | None = None,
    limit: Annotated[int, Param(max=100)] | None = None,
    access_token: Annotated[Password, Flag(from_file=True)] | None = None,
    query_all: bool | None = None,
    query_json: str | None = None,
    on: Literal["on", "no", "010", "1.10", "2026-01-01"] | None = None,
    all: bool = False,
) -> Page:
    """List orders.

    Each item has: id, item, parent, kin.

    Args:
        limit: The API's default is 20.
        all: Fetch every page.
    """
    return api.page(
        "/orders",
        query={
            "page": page,
            "limit": limit,
            "access_token": access_token,
            "all": query_all,
            "json": query_json,
            "on": on,
        },
        by=ByPage("page"),
        accept="application/json",
        all=all,
    )
