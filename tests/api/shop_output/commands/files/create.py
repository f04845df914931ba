from pathlib import Path
from typing import Any

from my_cli.client import Api
from my_cli.core import command


@command(examples=["my-cli files create --file FILE --dry-run"], open_world=True)
def run(api: Api, file: Path, label: str | None = None, dry_run: bool = False) -> Any:
    """Call POST /files.

    Args:
        file: The file.
        label: The label.
        dry_run: Show the request, and send nothing.
    """
    return api.post("/files", multipart={"file": file, "label": label}, dry_run=dry_run)
