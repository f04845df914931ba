import sys
from mimetypes import guess_type
from pathlib import Path
from typing import Annotated, Any

from my_cli.client import Api
from my_cli.core import Flag, Param, UsageError, command

Method = Annotated[str, Param(pattern="^[A-Za-z-]+$")]
Pairs = Annotated[list[str] | None, Flag(verbatim=True)]


def needs_confirmation(arguments: dict[str, Any]) -> bool:
    return arguments["method"].upper() not in ("GET", "HEAD") and not arguments["dry_run"]


@command(
    examples=[
        "my-cli api GET /items --query page=2 --include",
        "my-cli api POST /items --body-file item.json --yes",
    ],
    confirm=needs_confirmation,
    open_world=True,
    mcp=False,
)
def run(
    api: Api,
    method: Method,
    path: str,
    /,
    query: Pairs = None,
    header: Pairs = None,
    body_file: Path | None = None,
    form: Pairs = None,
    upload: Pairs = None,
    output: Path | None = None,
    include: bool = False,
    dry_run: bool = False,
) -> Any:
    """Send any request to the API.

    Use it where no other command fits. Every method but GET and HEAD needs --yes.

    Args:
        method: GET, POST or any other.
        path: A path below the API's URL, or a whole URL on its origin.
        query: A query parameter, as KEY=VALUE.
        header: A header, as KEY=VALUE.
        body_file: The body, or - for stdin. Its name gives its type, which is otherwise JSON.
        form: A field of a form, as KEY=VALUE.
        upload: A file in a multipart form, as KEY=FILE.
        output: Save the reply as this new file, or - for stdout.
        include: Show the status and the headers too.
        dry_run: Show the request, and send nothing.
    """
    headers = {key: ", ".join(values) for key, values in by_key("--header", header).items()}
    parts: Any = {"query": by_key("--query", query), "headers": headers, "dry_run": dry_run}
    if body_file and (form or upload):
        raise UsageError("--body-file cannot be used with --form or --upload.")
    if body_file:
        parts["content"] = body_file if body_file.is_file() else read_stream(body_file)
        parts["content_type"] = guess_type(body_file)[0] or "application/json"
    elif upload:
        parts["multipart"] = by_key("--form", form)
        for key, names in by_key("--upload", upload).items():
            parts["multipart"].setdefault(key, []).extend(Path(n).expanduser() for n in names)
    elif form:
        parts["form"] = by_key("--form", form)
    if output:
        parts["save_to"] = output
    return api.send(method.upper(), path, include=include, **parts)


def by_key(flag: str, pairs: list[str] | None) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not (key and equals) or (flag == "--header" and ":" in key):
            raise UsageError(f"Invalid value for {flag}: expected KEY=VALUE.")
        values.setdefault(key, []).append(value)
    return values


def read_stream(path: Path) -> bytes:
    """Read stdin or a pipe, whose size is not known beforehand."""
    try:
        return sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {path} for --body-file: {error.strerror}.") from None
