from typing import Any

from my_cli.client import Api
from my_cli.core import command


@command(
    examples=["my-cli help-api api-aux get --class CLASS"],
    read_only=True,
    open_world=True,
    concurrent=True,
)
def run(api: Api, class_: str) -> Any:
    """Call GET /help/aux/{class}.

    Args:
        class_: The class.
    """
    return api.get("/help/aux/{class}", path={"class": class_})
