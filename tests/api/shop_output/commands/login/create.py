from typing import Any

from my_cli.client import Api, Json, combined
from my_cli.core import command


@command(examples=["my-cli login create --dry-run"], open_world=True, concurrent=True)
def run(
    api: Api,
    user: str | None = None,
    scope: list[str] | None = None,
    token: str | None = None,
    extra_fields: dict[str, Json] | None = None,
    dry_run: bool = False,
) -> Any:
    """Call POST /login.

    Args:
        extra_fields: More fields of the body, as a JSON object.
        dry_run: Show the request, and send nothing.
    """
    return api.post(
        "/login",
        form=combined({"user": user, "scope": scope, "token": token}, extra_fields),
        dry_run=dry_run,
    )
