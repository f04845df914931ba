"""Reading the files, or standard input, that `--json-input` and `--NAME-file` name."""

from __future__ import annotations

import io
import os

from ..base.errors import UsageError
from ..base.json_data import MAX_INPUT_BYTES, load_json
from ..base.paths import expand_home
from ..base.redaction import quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..base.shims import JsonObject


def read_bytes(path: str, flag: str) -> bytes:
    """Read the file that was given to `flag`, or stdin for `-`. Raise UsageError on failure."""
    hint = f"Give {flag} a file of up to 16 MiB, or pipe one in with `-`."
    is_stdin = path == "-"
    if is_stdin and os.isatty(0):
        raise UsageError(f"{flag} would wait for input from the terminal.", hint)
    try:
        with open(0 if is_stdin else expand_home(path), "rb", closefd=not is_stdin) as file:
            data = file.read(MAX_INPUT_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {quote(path)} for {flag}: {error.strerror}.", hint) from None
    if len(data) > MAX_INPUT_BYTES:
        raise UsageError(f"The input for {flag} is over 16 MiB.", hint)
    return data


def read_text(path: str, flag: str) -> str:
    """Read the file that was given to `flag`, or stdin for `-`, as UTF-8 text."""
    try:
        text = io.TextIOWrapper(io.BytesIO(read_bytes(path, flag)), "utf-8-sig").read()
        if "\0" not in text:  # UTF-16 with no byte-order mark decodes, into nonsense
            return text
    except UnicodeDecodeError:
        pass
    raise UsageError(f"{quote(path)} for {flag} is not UTF-8 text.", "Save it as UTF-8.")


def parse_json_input(data: str | bytes) -> JsonObject:
    try:
        arguments = load_json(data)
        if not isinstance(arguments, dict):
            raise ValueError("expected a JSON object")
    except ValueError as error:
        hint = 'Give an object such as \'{"key": "value"}\', @FILE, or - for standard input.'
        raise UsageError(f"Invalid JSON for --json-input: {error}.", hint) from None
    return arguments
