from typing import Annotated, Any

from my_cli.client import Api, unless_dry_run
from my_cli.core import Flag, command


@command(
    examples=["my-cli orders purge --id ID --dry-run"],
    destructive=True,
    confirm=unless_dry_run,
    open_world=True,
    concurrent=True,
)
def run(api: Api, id: Annotated[str, Flag(positional=True)], dry_run: bool = False) -> Any:
    """Call POST /orders/{id}/purge.

    Args:
        dry_run: Show the request, and send nothing.
    """
    return api.post("/orders/{id}/purge", path={"id": id}, dry_run=dry_run)
