from typing import Annotated, Any

from my_cli.client import Api
from my_cli.core import Flag, command


@command(examples=["my-cli orders create --item ITEM --gift --dry-run"], open_world=True)
def run(
    api: Api,
    item: str,
    gift: Annotated[bool, Flag(required=True)],
    parent: dict[str, Any] | None = None,
    kin: Any = None,
    dry_run: bool = False,
) -> Any:
    """Create order.

    Args:
        item: What was bought.
        gift: The gift.
        parent: The parent. Keys: id (required), item (required), parent, kin.
        kin: The kin. Keys: id, item, parent, kin.
        dry_run: Show the request, and send nothing.
    """
    return api.post(
        "/orders",
        fields={"item": item, "parent": parent, "kin": kin, "gift": gift},
        dry_run=dry_run,
    )
