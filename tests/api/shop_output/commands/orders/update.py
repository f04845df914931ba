from datetime import date
from typing import Annotated, Any, Literal

from my_cli.client import Api, Json, combined, with_nulls
from my_cli.core import Flag, command


@command(examples=["my-cli orders update --id 1 --dry-run"], open_world=True, concurrent=True)
def run(
    api: Api,
    id: Annotated[int, Flag(positional=True)],
    body_id: str | None = None,
    note: str | None = None,
    due: date | None = None,
    from_: str | None = None,
    body_dry_run: bool | None = None,
    extra_fields: dict[str, Json] | None = None,
    clear: list[Literal["id", "note", "due", "from", "dry_run"]] | None = None,
    dry_run: bool = False,
) -> Any:
    """Call PATCH /orders/{id}.

    Args:
        note: For null, use --clear note.
        due: For null, use --clear due.
        extra_fields: More fields of the body, as a JSON object.
        clear: Fields to set to null.
        dry_run: Show the request, and send nothing.
    """
    return api.patch(
        "/orders/{id}",
        path={"id": id},
        fields=combined(
            {
                "id": body_id,
                "note": api.nullable("note", note),
                "due": api.nullable("due", due),
                "from": from_,
                "dry_run": body_dry_run,
            },
            with_nulls(extra_fields),
        ),
        content_type="application/merge-patch+json",
        clear=clear,
        dry_run=dry_run,
    )
