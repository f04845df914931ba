"""Stopping a running command after Ctrl-C, a signal, or a cancellation from an MCP client."""

from __future__ import annotations

import _thread
import gc
import sys

from ..base.shims import signal
from .child_processes import kill_process_tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Cancellation:
    """Records whether a call was cancelled, and stops what the command is waiting for."""

    def __init__(self) -> None:
        self.is_requested = False
        self.signal_number: int = signal.SIGINT  # passed on to the running child processes
        self.interrupted_thread: int | None = None  # the thread that got KeyboardInterrupt
        self.callbacks: list[Callable[[], object]] = []
        # While one of these returns true, raising KeyboardInterrupt would not be safe.
        self.critical_sections: list[Callable[[], bool]] = []
        self.child_pids: set[int] = set()

    def request(self) -> None:
        """Mark the call as cancelled, and stop the child process or coroutine that it awaits."""
        self.is_requested = True
        for stop in self.callbacks[:]:
            stop()

    def interrupt(self, number: int) -> None:
        """Cancel the call from a signal handler, by raising KeyboardInterrupt.

        Inside a critical section, `wait_for` raises it a moment later instead.
        """
        self.signal_number, self.interrupted_thread = number, _thread.get_ident()
        self.drop_queued_work()
        self.request()
        if not any(is_active() for is_active in self.critical_sections):
            raise KeyboardInterrupt

    def drop_queued_work(self) -> None:
        """Cancel queued futures, so that leaving a `with ThreadPoolExecutor()` runs none."""
        if futures := sys.modules.get("concurrent.futures"):
            for candidate in gc.get_objects():
                if type(candidate) is futures.Future:
                    candidate.cancel()

    def wait_for(
        self,
        wait: Callable[[], Any],
        stop: Callable[[], object],
        is_critical: Callable[[], bool] = lambda: False,
    ) -> Any:
        """Return `wait()`. A cancellation calls `stop`, which must make `wait` return or raise."""
        self.callbacks.append(stop)
        self.critical_sections.append(is_critical)
        try:
            outcome = None if self.is_requested else wait()
        finally:
            self.critical_sections.remove(is_critical)
            self.callbacks.remove(stop)
        if self.is_requested:
            raise KeyboardInterrupt
        return outcome

    def track_child(self, pid: int, *, is_running: bool) -> None:
        """Record that a child process of `ctx.exec` has started or ended."""
        (self.child_pids.add if is_running else self.child_pids.discard)(pid)

    def kill_children(self) -> None:
        for pid in list(self.child_pids):
            kill_process_tree(pid)
        if "multiprocessing" in sys.modules:  # a pool's workers would carry on without us
            for child in sys.modules["multiprocessing"].active_children():
                child.kill()
