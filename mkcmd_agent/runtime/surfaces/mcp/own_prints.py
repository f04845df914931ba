"""Capturing what one call prints, while the work of earlier calls may be printing too.

A process has one descriptor 1, so nothing says who wrote to it. Only output that is known to be
this call's goes into its result. The rest may be another caller's, and goes to the log.
"""

from __future__ import annotations

import gc
import io
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from contextvars import Context, ContextVar
from functools import partial
from threading import Thread, get_ident

from ...core import redact_standard_streams, write_all
from .late_prints import CallPrints

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Tasks and callbacks inherit this. The call passes it on to its threads and to its jobs in pools.
OWNER: ContextVar[object] = ContextVar("owner", default=None)
STDOUT_POSITION = 5  # among the arguments of Popen


class OwnPrints(CallPrints):
    """If the call `is_alone`, descriptor 1 is its own, and only finalizers are kept out."""

    def __init__(self, kept: list[CallPrints], *, is_alone: bool) -> None:
        super().__init__(kept)
        self.others = CallPrints(kept)
        if not is_alone:
            self.destination, self.entrance = self.others.descriptor, os.dup(self.descriptor)
        self.file = open(self.entrance, "wb", closefd=not is_alone)
        self.collecting_thread: int | None = None
        self.undo = ExitStack()

    def __enter__(self) -> None:
        redact_standard_streams()  # or a secret that is first seen later would replace the buffers
        super().__enter__()
        self.undo.callback(OWNER.reset, OWNER.set(self))
        gc.callbacks.insert(0, self.note_collection)  # one that removes itself would skip the next
        self.undo.callback(gc.callbacks.remove, self.note_collection)
        for stream in {sys.stdout, sys.__stdout__}:
            if isinstance(stream, io.TextIOWrapper):
                with suppress(ValueError):  # an earlier call has closed it
                    self.take_over(stream)
        self.replace(Thread, "start", self.start_thread)
        self.replace(ThreadPoolExecutor, "submit", self.submit_job)
        self.replace(subprocess.Popen, "__init__", self.start_child)
        self.replace(os, "system", self.run_shell)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            with self.file, self.undo:
                sys.stdout.flush()
        except ValueError:  # the command has closed stdout
            pass
        finally:
            try:
                super().__exit__(kind, error, traceback)
            finally:
                self.others.close()  # all of its text is then late, and is logged as such

    def note_collection(self, phase: str, _details: object) -> None:
        """The garbage collector may run the finalizers of any call's objects."""
        self.collecting_thread = get_ident() if phase == "start" else None

    def take_over(self, stream: io.TextIOWrapper) -> None:
        if stream.fileno() == 1:
            stream.reconfigure(write_through=True)  # so that no text waits for another's flush
            stream.flush()
            self.patch(stream.buffer, "write", self.write)
            self.replace(stream.buffer, "flush", self.flush)

    def is_own_code(self) -> bool:
        """Whether the code that is running belongs to this call."""
        return OWNER.get() is self and self.collecting_thread != get_ident()

    def write(self, data: Any) -> int:
        try:
            if self.is_own_code():
                return self.file.write(data)
        except ValueError:  # the call has just ended, and this is one of its threads
            pass
        with suppress(OSError):
            write_all(partial(os.write, self.others.descriptor), bytes(data))
        return memoryview(data).nbytes

    def flush(self, _usual: object) -> None:
        with suppress(ValueError):
            self.file.flush()

    def replace(self, holder: object, name: str, own: Callable[..., object]) -> None:
        """Make this call's uses of a function go to `own`, which first gets the usual function."""
        usual = getattr(holder, name)

        def choose(*args: object, **options: object) -> object:
            return own(usual, *args, **options) if self.is_own_code() else usual(*args, **options)

        self.patch(holder, name, choose)

    def patch(self, holder: object, name: str, function: object) -> None:
        if name in vars(holder):
            self.undo.callback(setattr, holder, name, vars(holder)[name])
        else:
            self.undo.callback(delattr, holder, name)
        setattr(holder, name, function)

    def owned(self, function: Callable[..., object]) -> Callable[..., object]:
        def run(*args: object, **options: object) -> object:
            token = OWNER.set(self)
            try:
                return function(*args, **options)
            finally:
                OWNER.reset(token)

        return run

    def start_thread(self, start: Any, thread: Any) -> None:
        thread.run = self.owned(thread.run)
        start(thread)

    def submit_job(self, submit: Any, pool: object, job: Any, /, *args: Any, **options: Any) -> Any:
        # Any thread that the pool starts is not ours, since it may run an earlier call's job.
        return Context().run(submit, pool, self.owned(job), *args, **options)

    def start_child(self, start: Any, /, *args: Any, **options: Any) -> None:
        if len(args) <= STDOUT_POSITION and options.get("stdout") is None:
            options["stdout"] = 1
        for name in ("stdout", "stderr"):
            if options.get(name) in (1, sys.stdout, getattr(sys.stdout, "buffer", 1)):
                self.file.flush()
                self.start_relay()
                options[name] = self.entrance
        start(*args, **options)

    def run_shell(self, _system: object, command: str) -> int:
        """Do what `os.system` does, which on POSIX returns the status as `os.wait` encodes it."""
        status = subprocess.call(command, shell=True, close_fds=False)
        return status if sys.platform == "win32" else max(status << 8, -status)
