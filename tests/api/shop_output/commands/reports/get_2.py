from typing import Any

from my_cli.client import Api
from my_cli.core import command


@command(
    examples=["my-cli reports get-2"],
    read_only=True,
    open_world=True,
    concurrent=True,
    deprecated=True,
)
def run(api: Api, all: bool = False) -> Any:
    """Get report.

    Args:
        all: Fetch every page.
    """
    return api.get("/Reports", all=all)
