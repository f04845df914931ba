from typing import Any, Literal

from my_cli.client import Api, Json, Number, combined, with_nulls
from my_cli.core import command


@command(examples=["my-cli shelves update --dry-run"], open_world=True, concurrent=True)
def run(
    api: Api,
    grid: list[list[Number]] | None = None,
    size: list[int] | Literal["any", "none"] | None = None,
    extra_fields: dict[str, Json] | None = None,
    dry_run: bool = False,
) -> Any:
    """Call PUT /shelves.

    Args:
        grid: The API requires it in a body.
        size: The API requires it in a body.
        extra_fields: More fields of the body, as a JSON object.
        dry_run: Show the request, and send nothing.
    """
    return api.put(
        "/shelves",
        fields=combined({"grid": grid, "size": size}, with_nulls(extra_fields)),
        optional_body=True,
        dry_run=dry_run,
    )
