"""The threads and tasks that outlive their call, and so may still use its secrets."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import Runner
    from types import FrameType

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
