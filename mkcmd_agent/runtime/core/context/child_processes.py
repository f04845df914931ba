"""Starting and killing child processes."""

from __future__ import annotations

import os
import sys
import time

from ..base.errors import CliError
from ..base.redaction import redact
from ..base.shims import signal
from ..base.stdio import ignore_os_error
from .windows import communicate_on_windows, end_job, start_in_job, windows_command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from subprocess import Popen
    from typing import Any

MAX_PROGRAM_OUTPUT = 4000  # characters of a program's output that an error repeats
CLEAN_UP_SECONDS = 2


def start_program(
    words: list[str],
    cwd: str | os.PathLike[str] | None,
    env: Mapping[str, str] | None,
    has_input: bool,
) -> Popen[bytes]:
    """Start a program with binary pipes, since text mode would change its line endings."""
    import subprocess

    options: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": cwd}
    options["stdin"] = subprocess.PIPE if has_input else subprocess.DEVNULL
    try:
        if sys.platform == "win32":
            # By default, a Python child writes to a pipe in the system's code page, not UTF-8.
            variables = {"PYTHONIOENCODING": "utf-8", **os.environ}
            variables |= {name.upper(): value for name, value in (env or {}).items()}
            return start_in_job(windows_command(words, cwd, variables), env=variables, **options)
        options["env"] = {**os.environ, **env} if env else None
        # In a new session, the child cannot prompt at the terminal, and we can kill all it starts.
        child: Popen[Any] = subprocess.Popen(words, start_new_session=True, **options)
        return child
    except (OSError, ValueError) as error:
        if isinstance(error, FileNotFoundError) and (cwd is None or os.path.isdir(cwd)):
            hint = "Install it, or add its folder to PATH."
            message = f"Program not found: {words[0]}."
            raise CliError(message, code="program_not_found", hint=hint) from None
        raise program_error("program_failed", f"{words[0]} could not start", str(error)) from None


def communicate(
    child: Popen[bytes], data: bytes | None, timeout: float | None
) -> tuple[bytes, ...]:
    """Send the data to a child's stdin, wait for it to exit, and return its stdout and stderr."""
    if sys.platform == "win32":
        return communicate_on_windows(child, data, timeout)
    return child.communicate(data, timeout)


def program_error(code: str, summary: str, output: str) -> CliError:
    """Make an error that ends with the last part of a program's output."""
    # Redact first: a secret cut in two would not match.
    tail = redact(output).strip()[-MAX_PROGRAM_OUTPUT:]
    return CliError(f"{summary}: {tail}" if tail else f"{summary}.", code=code)


def kill_process_tree(leader: int, first_signal: int | None = None) -> None:
    """Kill a process and all that it started. With `first_signal`, let them clean up first."""
    if sys.platform == "win32":
        return end_job(leader)
    try:
        if first_signal:
            deadline = time.monotonic() + CLEAN_UP_SECONDS
            for group in live_groups(leader):
                ignore_os_error(os.killpg, group, first_signal)
            while live_groups(leader) and time.monotonic() < deadline:
                time.sleep(0.01)
    finally:
        for group in live_groups(leader):
            ignore_os_error(os.killpg, group, signal.SIGKILL)


def live_groups(session: int) -> set[int]:
    """Return the process groups that are still running in a session.

    There may be several, since shells and the `timeout` program create their own groups.
    """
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
                if state != b"Z":  # a zombie has already exited
                    groups.add(int(group))
        except (OSError, ValueError):  # it has just ended
            pass
    return groups
