"""Running another program to its end, for `ctx.exec`."""

from __future__ import annotations

import _thread
import os

from ..base.shims import signal
from .cancellation import Cancellation
from .child_processes import communicate, kill_process_tree, program_error, start_program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from subprocess import CompletedProcess


def run_program(
    words: list[str],
    input: str | None,
    cwd: str | os.PathLike[str] | None,
    env: Mapping[str, str] | None,
    timeout: float | None,
    cancellation: Cancellation,
    *,
    check: bool,
) -> CompletedProcess[str]:
    """Run a program and capture its output. On any failure, kill it and all that it started."""
    import subprocess

    data = input.encode(errors="surrogateescape") if input else None
    child, thread = None, _thread.get_ident()
    is_cleaning_up = thread == cancellation.interrupted_thread  # as in a `finally` after Ctrl-C

    def is_starting() -> bool:  # an interrupt now would lose track of the new process
        return child is None and _thread.get_ident() == thread

    cancellation.critical_sections.append(is_starting)
    try:
        started = start_program(words, cwd, env, has_input=input is not None)
        cancellation.track_child(started.pid, is_running=True)
        child = started
        if is_cleaning_up:
            output = communicate(started, data, timeout)
        else:
            output = cancellation.wait_for(
                lambda: communicate(started, data, timeout),
                lambda: kill_process_tree(started.pid, cancellation.signal_number),
            )
        stdout, stderr = (captured.decode(errors="surrogateescape") for captured in output)
        if check and child.returncode:
            summary = f"{words[0]} exited with status {child.returncode}"
            raise program_error("program_failed", summary, stderr or stdout)
        return subprocess.CompletedProcess(words, child.returncode, stdout, stderr)
    except BaseException as error:
        if child:
            signal_number = (
                cancellation.signal_number if cancellation.is_requested else signal.SIGTERM
            )
            with child:
                kill_process_tree(child.pid, signal_number)
        if not isinstance(error, subprocess.TimeoutExpired):
            raise
        stderr = (error.stderr or b"").decode(errors="surrogateescape")
        summary = f"{words[0]} timed out after {timeout} s"
        raise program_error("program_timeout", summary, stderr) from None
    finally:
        cancellation.critical_sections.remove(is_starting)
        if child:
            cancellation.track_child(child.pid, is_running=False)
