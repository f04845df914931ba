from pathlib import Path
from typing import Annotated, Any

from my_cli.client import Api
from my_cli.core import Flag, command


@command(
    examples=["my-cli files download --path PATH --output FILE"], open_world=True, concurrent=True
)
def run(api: Api, path: Annotated[str, Flag(positional=True)], output: Path) -> Any:
    """Call GET /files/{path}.

    Args:
        path: It may be empty.
        output: The file to save it as, which must be new, or - for stdout.
    """
    return api.get("/files/{path:path}", path={"path": path}, save_to=output)
