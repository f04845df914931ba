from typing import Any

from my_cli.client import Api, unless_dry_run
from my_cli.core import command


@command(
    examples=["my-cli session revoke --dry-run"],
    destructive=True,
    confirm=unless_dry_run,
    open_world=True,
    concurrent=True,
)
def run(api: Api, dry_run: bool = False) -> Any:
    """Call GET /session.revoke.

    Args:
        dry_run: Show the request, and send nothing.
    """
    return api.write("GET", "/session.revoke", dry_run=dry_run)
