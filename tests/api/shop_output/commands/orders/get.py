from typing import Annotated, Any

from my_cli.client import Api
from my_cli.core import Flag, command


@command(examples=["my-cli orders get --id 1"], read_only=True, open_world=True, concurrent=True)
def run(api: Api, id: Annotated[int, Flag(positional=True)]) -> Any:
    """Call GET /orders/{id}.

    The result has: id, item, parent, kin.
    """
    return api.get("/orders/{id}", path={"id": id}, accept="application/json")
