from datetime import date
from typing import Any

from my_cli.client import Api
from my_cli.core import command


@command(examples=["my-cli orders update --id 1 --dry-run"], open_world=True)
def run(
    api: Api,
    id: int,
    body_id: str | None = None,
    note: str | None = None,
    due: date | None = None,
    from_: str | None = None,
    body_dry_run: bool | None = None,
    dry_run: bool = False,
) -> Any:
    """Call PATCH /orders/{id}.

    Args:
        id: The id.
        body_id: The id.
        note: The note. It may be null.
        due: The due. It may be null.
        from_: The from.
        body_dry_run: The dry run.
        dry_run: Show the request, and send nothing.
    """
    return api.patch(
        "/orders/{id}",
        path={"id": id},
        fields={
            "id": body_id,
            "note": api.nullable("note", note),
            "due": api.nullable("due", due),
            "from": from_,
            "dry_run": body_dry_run,
        },
        content_type="application/merge-patch+json",
        dry_run=dry_run,
    )
