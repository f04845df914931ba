from typing import Annotated, Any

from my_cli.client import Api
from my_cli.core import Flag, command


@command(
    examples=["my-cli help-api api-aux get --class CLASS"],
    read_only=True,
    open_world=True,
    concurrent=True,
)
def run(api: Api, class_: Annotated[str, Flag(positional=True)]) -> Any:
    """Call GET /help/aux/{class}."""
    return api.get("/help/aux/{class}", path={"class": class_})
