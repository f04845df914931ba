from typing import Annotated, Any

from my_cli.client import Api
from my_cli.core import Flag, command


@command(
    examples=[
        "my-cli international-wholesale-customers preferred-delivery-arrangements seasonal-exceptions get --id ID"
    ],
    read_only=True,
    open_world=True,
    concurrent=True,
    tool="international_wholesale_seasonal_exceptions_get",
)
def run(api: Api, id: Annotated[str, Flag(positional=True)], all: bool = False) -> Any:
    """Get exceptions.

    Args:
        all: Fetch every page.
    """
    return api.get(
        "/international-wholesale-customers/{id}/preferred-delivery-arrangements/seasonal-exceptions",
        path={"id": id},
        all=all,
    )
