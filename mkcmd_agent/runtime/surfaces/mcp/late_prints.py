"""Output that reaches a call's file after that call has ended. It goes to the log.

A process pool, a daemon or a log handler may keep the stdout of the call that created it.
"""

from __future__ import annotations

import os
import sys
import time
from contextlib import suppress

from ...core import PrintedText

MAX_KEPT_FILES = 64
RELAY_SECONDS = 0.005  # for a relay to pass on what it has just been given


class CallPrints(PrintedText):
    """Closing it drops the text so far, and adds it to `kept` to receive any that comes later."""

    def __init__(self, kept: list[CallPrints]) -> None:
        super().__init__(None)
        self.kept, self.was_closed = kept, False
        take_lock(self.descriptor)  # whoever inherits or copies the descriptor shares this lock

    def close(self) -> None:
        self.start = self.end
        if self.was_closed:
            return
        self.was_closed = True
        self.kept.append(self)
        self.start = self.end = self.end + (len(self.relay.marker) if self.relay else 0)
        if sys.platform == "linux":
            with suppress(OSError):  # open it anew, to give up our share of the lock
                shared = self.descriptor
                self.descriptor = os.open(f"/proc/self/fd/{shared}", os.O_RDWR | os.O_APPEND)
                os.close(shared)


def log_late_prints(kept: list[CallPrints]) -> bool:
    """Log what is new in the files, and close those that are unused. Return if any was new."""
    if any(each.relay and each.relay.cat.poll() is None for each in kept):
        time.sleep(RELAY_SECONDS)
    has_logged = False
    for each in kept[::-1]:
        is_unused = take_lock(each.descriptor)
        each.end = max(each.start, os.fstat(each.descriptor).st_size)
        if not each.is_empty():
            each.move_to_stderr()
            has_logged = True
        if is_unused or len(kept) > MAX_KEPT_FILES:
            kept.remove(each)
            os.close(each.descriptor)
    return has_logged


def take_lock(descriptor: int) -> bool:
    """Return whether the file is known to have no other lock on it."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
    return False
