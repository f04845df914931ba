from typing import Annotated, Any

from my_cli.client import Api, Json
from my_cli.core import Flag, command


@command(
    examples=["my-cli orders lines replace --id ID --body '{}' --dry-run"],
    open_world=True,
    concurrent=True,
)
def run(
    api: Api,
    id: Annotated[str, Flag(positional=True)],
    body: Annotated[list[dict[str, Json]], Flag(from_file=True)],
    dry_run: bool = False,
) -> Any:
    """Replace lines.

    Args:
        body: Keys: sku.
        dry_run: Show the request, and send nothing.
    """
    return api.put("/orders/{id}/lines", path={"id": id}, json=body, dry_run=dry_run)
