"""What the MCP server and its worker processes share."""

from __future__ import annotations

import re

from ...core import CliError, dump_json, error_json

GRACE_SECONDS = 3  # for a call or a worker to stop; `ctx.exec` gives its program two of them
WORKER_VARIABLE = "MKCMD_MCP_WORKER"  # the server sets it to the worker's extra pipes
# What may happen to a worker after a call. It may run any command, or only the same one again; or
# it must exit by itself, or be killed at once.
REUSE_FOR_ANY, REUSE_FOR_SAME, RETIRE, KILL = "any", "same", "retire", "kill"
MAX_RESULT_BYTES = 512 * 1024 * 1024
LENGTH_BYTES = 8  # before each message of a worker


class WorkerSettings:
    """What the server tells each worker as it starts."""

    def __init__(self, folder: str, read_only: bool, shared_flags: dict[str, object]) -> None:
        self.folder, self.read_only, self.shared_flags = folder, read_only, shared_flags
        self.allows_paths = True  # inside `folder`
        self.has_many_callers = False  # it is served over HTTP
        self.max_result = 0  # in bytes; a larger result is spooled
        self.max_kept = MAX_RESULT_BYTES  # and one that is larger than this is refused
        self.secret_variables: list[str] = []  # of all commands
        self.callers_variables: list[str] = []  # the secrets that come with each call


def error_bytes(error: CliError) -> bytes:
    return utf8_json(dump_json(error_json(error)))


def too_large(reason: object) -> CliError:
    message = f"The command ran, but its result cannot be kept: {reason}."
    hint = "Ask for less, or run it from the command line."
    return CliError(message, code="result_too_large", hint=hint)


def over_the_limit(limit: int) -> CliError:
    return too_large(
        f"the limit is {limit >> 20} MiB" if limit >> 20 else f"the limit is {limit} bytes"
    )


def utf8_json(text: str) -> bytes:
    """Encode JSON text as UTF-8, even if it contains lone surrogates.

    Python uses those characters for bytes that it could not decode, as in a file name. An MCP
    client would drop a message that has one, so each is replaced with visible text such as `\\xff`.
    """

    def escape(match: re.Match[str]) -> str:
        """Show an undecoded byte (U+DC80 to U+DCFF) as that byte, and any other by its code."""
        code_point = ord(match[0])
        return (
            f"\\\\x{code_point - 0xDC00:02x}"
            if 0xDC80 <= code_point <= 0xDCFF
            else f"\\\\u{code_point:04x}"
        )

    try:
        return text.encode()
    except UnicodeEncodeError:
        return re.sub("[\ud800-\udfff]", escape, text).encode()
