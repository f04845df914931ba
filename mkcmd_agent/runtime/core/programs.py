"""Starting and ending the programs that a command runs."""

from __future__ import annotations

import os
import sys

from .base import signal
from .errors import CliError, UsageError
from .redaction import redact
from .stdio import ignore_os_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from subprocess import Popen

MAX_PROGRAM_WORDS = 4000  # characters of a program's output that an error repeats


def start_program(
    words: list[str],
    cwd: str | os.PathLike[str] | None,
    env: Mapping[str, str] | None,
    has_input: bool,
) -> Popen[bytes]:
    """Its pipes carry bytes, as text mode would rewrite the line ends."""
    import subprocess

    if any("\0" in word for word in words):
        raise UsageError(f"An argument for {words[0]} holds a NUL character.")
    try:
        return subprocess.Popen(
            words,
            stdin=subprocess.PIPE if has_input else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=cwd,
            env={**os.environ, **env} if env else None,
            start_new_session=True,  # no terminal to prompt on, and one session to end
        )
    except OSError as error:
        if isinstance(error, FileNotFoundError) and (cwd is None or os.path.isdir(cwd)):
            message, hint = (
                f"Program not found: {words[0]}.",
                "Install it, or add its folder to PATH.",
            )
            raise CliError(message, code="program_not_found", hint=hint) from None
        raise program_error("program_failed", f"{words[0]} could not start", str(error)) from None


def program_error(code: str, what: str, output: str) -> CliError:
    # Redact first: a secret cut in two would not match.
    said = redact(output).strip()[-MAX_PROGRAM_WORDS:]
    return CliError(f"{what}: {said}" if said else f"{what}.", code=code)


def end_session(leader: int) -> None:
    """Kill a program and all that it started."""
    if sys.platform == "win32":
        import subprocess

        subprocess.run(["taskkill", "/F", "/T", "/PID", str(leader)], capture_output=True)
        return

    def end_member(pid: int) -> None:
        if os.getsid(pid) == leader:
            os.killpg(os.getpgid(pid), signal.SIGKILL)

    ignore_os_error(os.killpg, leader, signal.SIGKILL)
    # `timeout` and shells with job control make groups of their own.
    for name in os.listdir("/proc") if os.path.isdir("/proc") else ():
        if name.isdigit():
            ignore_os_error(end_member, int(name))
