from pathlib import Path
from typing import Any

from my_cli.client import Api, Json, combined
from my_cli.core import command


@command(examples=["my-cli files create --dry-run"], open_world=True, concurrent=True)
def run(
    api: Api,
    file: Path | None = None,
    label: str | None = None,
    extra_fields: dict[str, Json] | None = None,
    dry_run: bool = False,
) -> Any:
    """Call POST /files.

    Args:
        file: The API requires it in a body.
        extra_fields: More fields of the body, as a JSON object.
        dry_run: Show the request, and send nothing.
    """
    return api.post(
        "/files",
        multipart=combined({"file": file, "label": label}, extra_fields),
        optional_body=True,
        dry_run=dry_run,
    )
