from pathlib import Path
from typing import Annotated, Any

from my_cli.client import Api
from my_cli.core import Flag, command


@command(
    examples=["my-cli files update --path PATH --file FILE --dry-run"],
    open_world=True,
    concurrent=True,
)
def run(
    api: Api, path: Annotated[str, Flag(positional=True)], file: Path, dry_run: bool = False
) -> Any:
    """Call PUT /files/{path}.

    Args:
        file: The file to upload.
        dry_run: Show the request, and send nothing.
    """
    return api.put(
        "/files/{path:path}",
        path={"path": path},
        content=file,
        content_type="image/png",
        dry_run=dry_run,
    )
