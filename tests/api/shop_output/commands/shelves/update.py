from typing import Any, Literal

from my_cli.client import Api
from my_cli.core import command


@command(examples=['my-cli shelves update --grid "$GRID" --size any --dry-run'], open_world=True)
def run(
    api: Api,
    grid: list[list[float]],
    size: list[int] | Literal["any", "none"],
    dry_run: bool = False,
) -> Any:
    """Call PUT /shelves.

    Args:
        grid: The grid.
        size: The size.
        dry_run: Show the request, and send nothing.
    """
    return api.put("/shelves", fields={"grid": grid, "size": size}, dry_run=dry_run)
