"""Ctrl-C, SIGTERM and SIGHUP."""

from __future__ import annotations

import os
import sys
import time

from .base import signal
from .context import Context

STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")
ECHO_SECONDS = 0.5  # `timeout` and process groups send two signals at once


class SignalTrap:
    """Lets a request to stop unwind the command, so that it cleans up and still answers."""

    def __init__(self, ctx: Context) -> None:
        self.ctx = ctx
        self.number: int = signal.SIGINT
        self.received_at = -ECHO_SECONDS

    def install(self) -> None:
        numbers = [getattr(signal, name) for name in STOP_SIGNALS if hasattr(signal, name)]
        before = {number: signal.getsignal(number) for number in numbers}
        for number, handler in before.items():
            if handler != signal.SIG_IGN:
                signal.signal(number, self.interrupt)

        def restore() -> None:
            for number, handler in before.items():
                signal.signal(number, handler)

        if sys.platform != "win32":
            os.register_at_fork(after_in_child=restore)

    def interrupt(self, number: int, _frame: object) -> None:
        if time.monotonic() - self.received_at > ECHO_SECONDS:
            self.number, self.received_at = number, time.monotonic()
            self.ctx.cancel()
            raise KeyboardInterrupt

    def exit_status(self) -> int:
        return 128 + self.number
