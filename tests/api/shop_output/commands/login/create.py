from typing import Any

from my_cli.client import Api
from my_cli.core import command


@command(examples=["my-cli login create --dry-run"], open_world=True)
def run(
    api: Api, user: str | None = None, scope: list[str] | None = None, dry_run: bool = False
) -> Any:
    """Call POST /login.

    Args:
        user: The user.
        scope: The scope.
        dry_run: Show the request, and send nothing.
    """
    return api.post("/login", form={"user": user, "scope": scope}, dry_run=dry_run)
