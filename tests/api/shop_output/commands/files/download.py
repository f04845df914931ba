from pathlib import Path
from typing import Any

from my_cli.client import Api
from my_cli.core import command


@command(
    examples=["my-cli files download --path PATH --output FILE"], open_world=True, concurrent=True
)
def run(api: Api, path: str, output: Path) -> Any:
    """Call GET /files/{path}.

    Args:
        path: The path.
        output: The file to save it as, which must be new.
    """
    return api.get("/files/{path:path}", path={"path": path}, save_to=output)
