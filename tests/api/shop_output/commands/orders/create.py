from typing import Annotated, Any

from my_cli.client import Api, Json, combined, with_nulls
from my_cli.core import Flag, command


@command(
    examples=["my-cli orders create --item ITEM --gift --dry-run"], open_world=True, concurrent=True
)
def run(
    api: Api,
    item: str,
    gift: Annotated[bool, Flag(required=True)],
    parent: dict[str, Json] | None = None,
    kin: Json | None = None,
    extra_fields: dict[str, Json] | None = None,
    dry_run: bool = False,
) -> Any:
    """Create order.

    Args:
        item: What was bought.
        parent: Keys: item (required), parent: {item (required), parent: {item (required),
            parent: {...}, kin}, kin}, kin.
        kin: Keys: item, parent: {item (required), parent: {item (required), parent: {...},
            kin}, kin}, kin.
        extra_fields: More fields of the body, as a JSON object.
        dry_run: Show the request, and send nothing.
    """
    return api.post(
        "/orders",
        fields=combined(
            {"item": item, "parent": parent, "kin": kin, "gift": gift}, with_nulls(extra_fields)
        ),
        dry_run=dry_run,
    )
