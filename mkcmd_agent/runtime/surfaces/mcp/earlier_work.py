"""Keeping what an earlier call's threads and tasks print out of this call's result."""

from __future__ import annotations

import sys
from contextlib import contextmanager

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import Runner
    from collections.abc import Iterator

POOLS = ("concurrent.", "multiprocessing.", "anyio.")  # their threads may work for this call


@contextmanager
def earlier_work_prints_to_stderr(runner: Runner | None) -> Iterator[None]:
    threads, tasks = earlier_threads(), set()
    if runner:
        import asyncio

        loop = runner.get_loop()
        tasks = asyncio.all_tasks(loop)
    if not threads and not tasks:
        yield
        return
    from _thread import get_ident

    stdout, write_to_stdout, this_thread = sys.stdout, sys.stdout.write, get_ident()

    def write(text: str) -> int:
        if get_ident() == this_thread:
            is_earlier = bool(tasks) and asyncio.current_task(loop) in tasks
        else:
            is_earlier = bool(threads) and sys.modules["threading"].current_thread() in threads
        return sys.stderr.write(text) if is_earlier else write_to_stdout(text)

    vars(stdout)["write"] = write
    try:
        yield
    finally:
        del vars(stdout)["write"]


def earlier_threads() -> set[object]:
    threading = sys.modules.get("threading")
    if threading is None:
        return set()
    others = set(threading.enumerate()) - {threading.main_thread()}
    return {thread for thread in others if not module_of(thread).startswith(POOLS)}


def module_of(thread: object) -> str:
    return str(getattr(getattr(thread, "_target", None) or thread, "__module__", ""))
