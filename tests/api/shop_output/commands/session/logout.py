from typing import Any

from my_cli.client import Api
from my_cli.core import command


@command(examples=["my-cli session logout --dry-run"], open_world=True, concurrent=True)
def run(api: Api, dry_run: bool = False) -> Any:
    """Call GET /session.logout.

    Args:
        dry_run: Show the request, and send nothing.
    """
    return api.write("GET", "/session.logout", dry_run=dry_run)
