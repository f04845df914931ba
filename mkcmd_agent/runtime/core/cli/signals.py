"""Ctrl-C, SIGTERM and SIGHUP: the command cleans up, the error is written, and the process ends."""

from __future__ import annotations

import _thread
import gc
import io
import os
import stat
import sys
import time

from ..base.shims import signal
from ..base.stdio import flush_standard_streams
from ..context.cancellation import Cancellation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")
# A signal this soon after the first is a duplicate. The `timeout` program sends those.
DUPLICATE_SIGNAL_SECONDS = 0.5
UNWIND_SECONDS = 1.9  # after SIGTERM, until the command must have begun to unwind


def restore_in_forks(handlers: dict[int, Any]) -> None:
    """Give a forked child the original signal handlers.

    Signals are blocked during the fork, so that one meant for the child cannot reach our handler.
    """
    if sys.platform == "win32":
        return
    masks = {}  # by thread

    def block_signals() -> None:
        # Forking is safe if the only other thread is our signal watcher, which holds no locks.
        if _thread._count() == 1:
            import warnings

            warnings.filterwarnings("ignore", "This process .* multi-threaded", DeprecationWarning)
        masks[_thread.get_ident()] = signal.pthread_sigmask(signal.SIG_BLOCK, handlers)

    def unblock_signals() -> None:
        signal.pthread_sigmask(signal.SIG_SETMASK, masks.pop(_thread.get_ident()))

    def restore() -> None:
        signal.set_wakeup_fd(-1)
        for number, handler in handlers.items():
            signal.signal(number, handler)
        unblock_signals()

    os.register_at_fork(
        before=block_signals, after_in_parent=unblock_signals, after_in_child=restore
    )


def close_open_files() -> None:
    """Write out the buffers of the files that the command has left open, as a normal exit does."""
    base = io.FileIO.__mro__[-2]  # the class behind `io.IOBase`, whose own check is slow
    files: list[Any] = [each for each in gc.get_objects() if issubclass(type(each), base)]
    # From the outside in: text, then layers such as gzip, then the buffer of the file itself.
    files.sort(
        key=lambda file: (type(file) is not io.TextIOWrapper, type(file).__module__ == "_io")
    )
    for file in files:
        try:
            # A pipe or a socket could block for ever.
            is_on_disk = stat.S_ISREG(os.fstat(file.fileno()).st_mode) and file.fileno() > 2
            if is_on_disk and file.writable() and type(file) is not io.FileIO:
                file.close()
        except Exception:  # it is closed already, or it is no real file
            pass


class SignalHandler:
    """Cancels the call on the first signal, and ends the process at once on the second."""

    def __init__(self, cancellation: Cancellation, give_up: Callable[[], object]) -> None:
        """`give_up` writes the error for a command that does not stop by itself."""
        self.cancellation, self.give_up = cancellation, give_up
        self.number: int | None = None  # the signal that interrupted the command
        self.received_at = 0.0

    def install(self) -> None:
        """Handle each stop signal that is not ignored, and start the thread that watches them."""
        signal_numbers = [getattr(signal, name) for name in STOP_SIGNALS if hasattr(signal, name)]
        previous_handlers = {number: signal.getsignal(number) for number in signal_numbers}
        for number, handler in previous_handlers.items():
            if handler != signal.SIG_IGN:
                signal.signal(number, self.interrupt)
        if sys.platform == "win32":
            return
        restore_in_forks(previous_handlers)
        # Python writes each signal's number to this pipe, even while the main thread is in C code.
        reader, writer = os.pipe()
        os.set_blocking(writer, False)
        signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
        try:
            _thread.start_new_thread(self.watch, (reader, signal_numbers))
        except RuntimeError:  # no threads are allowed here; the command can still run
            pass

    def interrupt(self, number: int, _frame: object) -> None:
        """Cancel the call on the first signal.

        A second signal ends the process: here on Windows, and in `watch` on other systems.
        """
        if self.number is None:
            self.number, self.received_at = number, time.monotonic()
            self.cancellation.interrupt(number)
        elif (
            sys.platform == "win32"
            and time.monotonic() - self.received_at > DUPLICATE_SIGNAL_SECONDS
        ):
            self.force_end(number)

    def watch(self, reader: int, signal_numbers: list[int]) -> None:
        """In a thread, read signals from the pipe, and end the process if the command is stuck.

        A thread is needed because Python's signal handlers do not run while C code is running.
        """
        if sys.platform != "win32":
            signal.pthread_sigmask(
                signal.SIG_BLOCK, signal_numbers
            )  # leave them to the main thread
        first_signal_time = None
        while True:
            try:
                (number,) = os.read(reader, 1)
            except (OSError, ValueError):  # the command has closed every descriptor
                return
            if signal.getsignal(number) != self.interrupt:  # the command has its own handler
                continue
            first_signal_time = first_signal_time or time.monotonic()
            if time.monotonic() - first_signal_time > DUPLICATE_SIGNAL_SECONDS:
                self.force_end(number)
            elif number == signal.SIGTERM:
                _thread.start_new_thread(self.end_unless_unwinding, (number,))

    def end_unless_unwinding(self, number: int) -> None:
        """End the process if the main thread has not handled SIGTERM in time."""
        time.sleep(UNWIND_SECONDS)
        if self.number is None:
            self.force_end(number)

    def force_end(self, number: int) -> None:
        """End the process now. This works from any thread, even if the main thread is blocked."""
        try:
            self.cancellation.kill_children()
            # Write the error in a thread, since the write blocks if nobody reads the output.
            _thread.start_new_thread(self.give_up, ())
            time.sleep(0.05)
            if sys.platform != "win32":
                import ctypes

                # Restore the default handler. `signal.signal` works only in the main thread.
                ctypes.pythonapi.PyOS_setsig(number, None)
                os.kill(os.getpid(), number)
        finally:
            os._exit(128 + number)

    def end_process(self, status: int | None) -> None:
        """End the process by the signal, or with the command's own exit code if it chose one.

        A normal exit would wait for the command's threads.
        """
        number = self.number or signal.SIGINT
        self.cancellation.kill_children()
        flush_standard_streams()
        close_open_files()
        if status is None and sys.platform != "win32":
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        os._exit(128 + number if status is None else status)
