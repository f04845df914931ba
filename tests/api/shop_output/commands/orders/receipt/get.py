from typing import Annotated, Any

from my_cli.client import Api
from my_cli.core import Flag, command


@command(
    examples=["my-cli orders receipt get --id ID"], read_only=True, open_world=True, concurrent=True
)
def run(api: Api, id: Annotated[str, Flag(positional=True)]) -> Any:
    """Call GET /orders/{id}/receipt."""
    return api.get("/orders/{id}/receipt", path={"id": id})
