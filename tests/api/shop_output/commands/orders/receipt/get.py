from typing import Any

from my_cli.client import Api
from my_cli.core import command


@command(
    examples=["my-cli orders receipt get --id ID"], read_only=True, open_world=True, concurrent=True
)
def run(api: Api, id: str) -> Any:
    """Call GET /orders/{id}/receipt.

    Args:
        id: The id.
    """
    return api.get("/orders/{id}/receipt", path={"id": id})
