"""Child processes on Windows, which has Job Objects instead of sessions."""

from __future__ import annotations

import _thread
import os
import sys
import time

from ..base.shims import import_module
from ..base.stdio import ignore_os_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from subprocess import Popen
    from typing import Any

BATCH_ENDINGS = (".bat", ".cmd")
START_SUSPENDED, KILL_ON_CLOSE, MAY_TERMINATE, EXTENDED_LIMITS = 0x4, 0x2000, 0x8, 9


def windows_command(words: list[str], cwd: Any, environment: Mapping[str, str]) -> list[str] | str:
    """Find a program as POSIX does, and return the command to give to Popen.

    A bare name is searched only on PATH, and a relative path starts from `cwd`.
    """
    folders = [cwd or "."] if os.path.dirname(words[0]) else os.get_exec_path(environment)
    endings = (".com", ".exe", *BATCH_ENDINGS)
    names = (
        [words[0]]
        if words[0].lower().endswith(endings)
        else [words[0] + ending for ending in endings]
    )
    paths = (os.path.join(folder, name) for folder in folders if folder for name in names)
    path = next(filter(os.path.isfile, paths), None)
    if path is None:
        raise FileNotFoundError("there is no such program or folder")
    words = [os.path.abspath(path), *words[1:]]
    if not path.lower().endswith(BATCH_ENDINGS):
        return words
    if set("".join(words[1:])) & set('"%!^&|<>\r\n'):
        raise ValueError(
            'cmd.exe would interpret one of "%!^&|<> in an argument of this batch file'
        )
    return " ".join(map(quote_batch_argument, words))


def quote_batch_argument(word: str) -> str:
    """Quote one argument of a batch file for cmd.exe, which also splits words at `,;=`."""
    backslashes = word[len(word.rstrip("\\")) :]  # doubled, or they would escape the quote
    return f'"{word}{backslashes}"' if not word or set(word) & set(" \t,;=()&^") else word


def start_in_job(
    words: list[str] | str, *, dies_with_us: bool = False, **options: Any
) -> Popen[bytes]:
    """Start a program in a new Job Object, so that `end_job` can kill it with its children."""
    ctypes, subprocess = import_module("ctypes"), import_module("subprocess")
    kernel = ctypes.windll.kernel32
    child = subprocess.Popen(words, creationflags=START_SUSPENDED, **options)
    child.job = subprocess.Handle(kernel.CreateJobObjectW(None, f"mkcmd-{child.pid}"))
    if dies_with_us:
        # A JOBOBJECT_EXTENDED_LIMIT_INFORMATION struct, in which only LimitFlags is set.
        limits = (ctypes.c_uint32 * (36 if sys.maxsize > 2**32 else 28))(0, 0, 0, 0, KILL_ON_CLOSE)
        kernel.SetInformationJobObject(child.job, EXTENDED_LIMITS, limits, ctypes.sizeof(limits))
    kernel.AssignProcessToJobObject(child.job, child._handle)
    ctypes.windll.ntdll.NtResumeProcess(child._handle)
    return child  # type: ignore[no-any-return]


def end_job(pid: int) -> None:
    """Kill a process that `start_in_job` started, and all its children."""
    kernel = import_module("ctypes").windll.kernel32
    if job := kernel.OpenJobObjectW(MAY_TERMINATE, False, f"mkcmd-{pid}"):
        kernel.TerminateJobObject(job, 1)
        kernel.CloseHandle(job)


def communicate_on_windows(
    child: Popen[bytes], data: bytes | None, timeout: float | None
) -> tuple[bytes, bytes]:
    """Do what `Popen.communicate` does, but honour the timeout while writing, and allow Ctrl-C."""
    import subprocess

    def feed(stdin: Any) -> None:
        ignore_os_error(stdin.write, data or b"")
        ignore_os_error(stdin.close)

    if child.stdin:
        _thread.start_new_thread(feed, (child.stdin,))
        child.stdin = None
    started = time.monotonic()
    while True:
        try:
            return child.communicate(timeout=0.05)
        except subprocess.TimeoutExpired:
            if timeout is not None and time.monotonic() - started > timeout:
                raise
