"""The threads and tasks that outlive their call, and keeping their prints out of later results."""

from __future__ import annotations

import sys
from contextlib import contextmanager

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import Runner
    from collections.abc import Iterator
    from types import FrameType
    from typing import Any

STDOUT_POSITION = 5  # among the arguments of Popen
POOLS = ("concurrent.futures.", "multiprocessing.pool", "anyio.")


def background_work(runner: Runner | None) -> set[object]:
    """Return the tasks and timers that are running, and the frame of each busy thread's job."""
    work: set[object] = set()
    if runner:
        work |= sys.modules["asyncio"].all_tasks(runner.get_loop())
    threading = sys.modules.get("threading")
    if threading and threading.active_count() > 1:
        frames = sys._current_frames()
        others = set(threading.enumerate()) - {threading.main_thread()}
        work |= {job_of(frames.get(thread.ident)) for thread in others} - {None}
        work |= {thread for thread in others if isinstance(thread, threading.Timer)}
    return work


def job_of(frame: FrameType | None) -> FrameType | None:
    """Return the outermost frame of a thread's own code. An idle thread of a pool has none."""
    job = None
    while frame:
        module = str(frame.f_globals.get("__name__"))
        if module not in ("threading", "queue") and not module.startswith(POOLS):
            job = frame
        frame = frame.f_back
    return job


@contextmanager
def earlier_work_prints_to_stderr(runner: Runner | None) -> Iterator[None]:
    earlier = background_work(runner)
    # An earlier call may have replaced stdout with something that carries no result.
    if not earlier or sys.stdout is sys.stderr or not hasattr(sys.stdout, "buffer"):
        yield
        return
    from _thread import get_ident
    from subprocess import Popen

    stdout, this_thread = sys.stdout, get_ident()
    write_text, write_bytes = stdout.write, stdout.buffer.write

    def is_earlier() -> bool:
        if get_ident() != this_thread:
            thread = sys.modules["threading"].current_thread()
            return thread in earlier or job_of(sys._getframe()) in earlier
        return bool(runner and sys.modules["asyncio"].current_task(runner.get_loop()) in earlier)

    def route_text(text: str) -> int:
        if is_earlier():
            return sys.stderr.write(text)
        count = write_text(text)
        stdout.flush()  # or an earlier thread's flush would pass it off as its own
        return count

    def route_bytes(data: Any) -> int:
        return (sys.stderr.buffer.write if is_earlier() else write_bytes)(data)

    def route_child(process: Any, *args: Any, **options: Any) -> None:
        if is_earlier() and len(args) < STDOUT_POSITION and options.get("stdout") is None:
            options["stdout"] = 2
        start_child(process, *args, **options)

    patched = [vars(stdout), vars(stdout.buffer)]
    popen: Any = Popen
    start_child, popen.__init__ = popen.__init__, route_child
    patched[0]["write"], patched[1]["write"] = route_text, route_bytes
    try:
        yield
    finally:
        popen.__init__ = start_child
        for attributes in patched:
            del attributes["write"]
