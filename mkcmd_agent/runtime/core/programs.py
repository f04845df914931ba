"""Starting and ending the programs that a command runs."""

from __future__ import annotations

import os
import sys
import time

from .base import signal
from .errors import CliError
from .redaction import redact
from .stdio import ignore_os_error
from .windows import communicate_on_windows, end_job, start_in_job, windows_command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from subprocess import Popen
    from typing import Any

MAX_PROGRAM_WORDS = 4000  # characters of a program's output that an error repeats
CLEAN_UP_SECONDS = 2


def start_program(
    words: list[str],
    cwd: str | os.PathLike[str] | None,
    env: Mapping[str, str] | None,
    has_input: bool,
) -> Popen[bytes]:
    """Its pipes carry bytes, as text mode would rewrite the line ends."""
    import subprocess

    options: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": cwd}
    options["stdin"] = subprocess.PIPE if has_input else subprocess.DEVNULL
    try:
        if sys.platform == "win32":
            # Into a pipe, a Python child would write the system's code page.
            variables = {"PYTHONIOENCODING": "utf-8", **os.environ}
            variables |= {name.upper(): value for name, value in (env or {}).items()}
            return start_in_job(windows_command(words, cwd, variables), env=variables, **options)
        options["env"] = {**os.environ, **env} if env else None
        # With a session of its own it has no terminal to prompt on, and can be ended whole.
        return subprocess.Popen(words, start_new_session=True, **options)
    except (OSError, ValueError) as error:
        if isinstance(error, FileNotFoundError) and (cwd is None or os.path.isdir(cwd)):
            hint = "Install it, or add its folder to PATH."
            message = f"Program not found: {words[0]}."
            raise CliError(message, code="program_not_found", hint=hint) from None
        raise program_error("program_failed", f"{words[0]} could not start", str(error)) from None


def output_of(child: Popen[bytes], data: bytes | None, timeout: float | None) -> tuple[bytes, ...]:
    if sys.platform == "win32":
        return communicate_on_windows(child, data, timeout)
    return child.communicate(data, timeout)


def program_error(code: str, what: str, output: str) -> CliError:
    # Redact first: a secret cut in two would not match.
    said = redact(output).strip()[-MAX_PROGRAM_WORDS:]
    return CliError(f"{what}: {said}" if said else f"{what}.", code=code)


def end_session(leader: int, warning: int | None = None) -> None:
    """Kill a program and all that it started, after a `warning` signal and time to clean up."""
    if sys.platform == "win32":
        return end_job(leader)
    try:
        if warning:
            deadline = time.monotonic() + CLEAN_UP_SECONDS
            for group in live_groups(leader):
                ignore_os_error(os.killpg, group, warning)
            while live_groups(leader) and time.monotonic() < deadline:
                time.sleep(0.01)
    finally:
        for group in live_groups(leader):
            ignore_os_error(os.killpg, group, signal.SIGKILL)


def live_groups(session: int) -> set[int]:
    """`timeout`, and shells with job control, make process groups of their own."""
    if sys.platform == "win32":
        return set()
    if not os.path.exists("/proc/self/stat"):
        return {session} if ignore_os_error(os.killpg, session, 0) else set()
    groups = set()
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            if os.getsid(int(name)) == session:
                with open(f"/proc/{name}/stat", "rb") as stat:
                    state, _, group = stat.read().rpartition(b")")[2].split()[:3]
                if state != b"Z":
                    groups.add(int(group))
        except (OSError, ValueError):  # it has just ended
            pass
    return groups
