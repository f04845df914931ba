"""A worker process: it runs one call at a time on its main thread, as a shell would.

It reads pickled jobs from the server, and writes pickled messages back:

    ("progress", done, total, message)
    ("program", pid, is_running)        so that the server can end it, should the worker die
    ("piece", JSON)                     the start of a long stream's result; more follows
    ("result" or "error", JSON, reuse policy)

The reuse policies are in wire.py.
"""

from __future__ import annotations

import _thread
import math
import os
import pickle
import signal
import sys
import time
from contextlib import suppress

from ... import core
from ...core import CallContext, Cancellation, dump_json
from .wire import (
    GRACE_SECONDS,
    KILL,
    MAX_RESULT_BYTES,
    RETIRE,
    REUSE_FOR_ANY,
    REUSE_FOR_SAME,
    too_large,
    utf8_json,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from io import FileIO
    from typing import BinaryIO

    from ...core import JsonObject

UNTHROTTLED_NOTICES = 100
NOTICE_INTERVAL = 0.1  # seconds


class WorkerCancellation(Cancellation):
    """Also tells the server of each child process, which it must kill if the worker dies."""

    def __init__(self, worker: Worker) -> None:
        super().__init__()
        self.worker = worker

    def track_child(self, pid: int, *, is_running: bool) -> None:
        super().track_child(pid, is_running=is_running)
        self.worker.note_program(pid, is_running=is_running)


class WorkerContext(CallContext):
    """The `ctx` of a call on MCP. It sends progress to the server."""

    surface = "mcp"
    json = True

    def __init__(self, worker: Worker, number: int, wants_progress: bool) -> None:
        super().__init__(
            worker.app,
            sys.stderr,
            read_only=worker.read_only,
            cancellation=WorkerCancellation(worker),
        )
        self.root, self.event_loop = worker.root, worker.event_loop
        self.worker, self.number, self.wants_progress = worker, number, wants_progress
        self.last_done, self.last_time, self.notices = float("-inf"), 0.0, 0
        self.modules_at_start = len(sys.modules)

    def progress(self, done: float, total: float | None = None, message: str = "") -> None:
        """Send progress to the server, unless `done` has not grown or notices are too frequent."""
        if not self.wants_progress or not self.last_done < done or not math.isfinite(done):
            return
        now = time.monotonic()
        is_too_soon = self.notices >= UNTHROTTLED_NOTICES and now - self.last_time < NOTICE_INTERVAL
        if is_too_soon and done != total:
            return
        self.last_done, self.last_time, self.notices = done, now, self.notices + 1
        finite_total = as_number(total) if total is not None and math.isfinite(total) else None
        self.worker.send("progress", as_number(done), finite_total, core.redact(str(message)))


def as_number(value: float) -> float:
    """Convert any number, such as a Decimal, to a plain int or float for JSON."""
    return value if type(value) is int else float(value)


class Worker:
    def __init__(self, ctx: CallContext, jobs: BinaryIO, messages: FileIO, pipes: str) -> None:
        self.app, self.jobs, self.messages = ctx.app, jobs, messages
        self.cancellations, self.lifeline = map(adopt_descriptor, pipes.split())
        self.root, self.read_only, self.settings = pickle.load(jobs)
        self.event_loop = ctx.event_loop  # one for all calls
        self.sending = _thread.allocate_lock()
        self.sender: int | None = None  # the thread that is in the middle of a message
        self.postponed: int | None = None  # that thread, if an interrupt waits for it
        self.running: WorkerContext | None = None
        self.cancelled_number = 0
        self.programs: set[int] = set()
        self.environment, self.imports_set_variables = Environment(), False
        self.module_count = 0
        self.umask = os.umask(0)
        os.umask(self.umask)

    def run(self) -> None:
        """Run the server's jobs one by one, until they end or this worker cannot be reused."""
        pid = os.getpid()
        self.die_with_server(True)
        signal.signal(signal.SIGINT, self.interrupt)
        _thread.start_new_thread(self.watch_cancellations, ())
        while self.jobs.peek(1):  # type: ignore[attr-defined]
            outcome = self.serve(*pickle.load(self.jobs))
            if os.getpid() != pid:  # the command forked, and this is its child
                os._exit(0)
            self.send(*outcome)
            if outcome[-1] in (RETIRE, KILL):
                break
            del outcome
        self.event_loop.close()

    def send(self, *message: object) -> None:
        """Send a message to the server. An interrupt waits until the whole message is written."""
        data = pickle.dumps(message)
        with self.sending:
            self.sender = _thread.get_ident()
            with suppress(OSError):  # the server has gone
                core.write_all(self.messages.write, data)
            self.sender = None
        if self.postponed == _thread.get_ident():
            self.postponed = None
            self.interrupt(signal.SIGINT, None)

    def serve(
        self, number: int, route: str, arguments: JsonObject, wants_progress: bool
    ) -> tuple[str, bytes, str]:
        """Run one job, and return the message that reports its outcome."""
        ctx = WorkerContext(self, number, wants_progress)
        try:
            try:
                self.reset()
                self.running = ctx
                if self.cancelled_number == number:
                    raise KeyboardInterrupt
                text = self.call(route, arguments, ctx)
            finally:
                self.running, ctx.wants_progress = None, False
            return "result", utf8_json(text), self.reuse_policy(ctx, has_failed=False)
        except BaseException as caught:
            error = utf8_json(dump_json(self.format_error(caught, ctx)))
            return "error", error, self.reuse_policy(ctx, has_failed=True)
        finally:
            core.flush_standard_streams()

    def reuse_policy(self, ctx: WorkerContext, *, has_failed: bool) -> str:
        """Decide whether this process may run more calls.

        It must not leak state that exiting would have cleared.
        """
        threading = sys.modules.get("threading")
        if ctx.cancelled and threading and threading.active_count() > 1:
            self.event_loop.cancel_tasks()
            return KILL
        if ctx.cancelled and len(sys.modules) != ctx.modules_at_start:
            return RETIRE  # a package that was left half imported cannot be imported again
        was_cut_short = has_failed or ctx.cancelled
        # A writer may have left a transaction open, for the next call to commit.
        if was_cut_short and (ctx.has_begun_to_write or self.event_loop.has_tasks()):
            return RETIRE
        # An import inside `run` has set a variable. After we reset it, the import will not rerun.
        if self.environment.has_changed() and len(sys.modules) != self.module_count:
            return RETIRE
        return REUSE_FOR_SAME if self.imports_set_variables else REUSE_FOR_ANY

    def call(self, route: str, arguments: JsonObject, ctx: WorkerContext) -> str:
        """Run a command and return its result as JSON. A long stream is sent in pieces first."""
        try:
            command_arguments = core.Arguments(self.app.commands.load(route))
        finally:
            self.module_count = len(sys.modules)
            if self.environment.has_changed():  # by a `.env` file, say, which is read only once
                self.environment, self.imports_set_variables = Environment(), True
        command_arguments.take_json(arguments)
        command_arguments.take_settings(self.settings)
        if not command_arguments.command.stream_item:
            return core.process_result(dump_json, core.execute(command_arguments, ctx))
        bytes_sent = 0

        def send_piece(text: str) -> None:
            nonlocal bytes_sent
            data = utf8_json(text)
            if (bytes_sent := bytes_sent + len(data)) > MAX_RESULT_BYTES:
                raise too_large("the limit is 512 MiB")
            self.send("piece", data)

        array = core.JsonArray(send_piece)
        core.execute(command_arguments, ctx, array.add)
        return array.finish()

    def format_error(self, caught: BaseException, ctx: WorkerContext) -> object:
        """Return the JSON error for an exception, or a generic one if formatting it fails."""
        try:
            return core.failure_json(core.as_cli_error(caught, self.app), ctx)
        except Exception:
            return {"code": "internal", "message": f"{type(caught).__name__} cannot be shown."}

    def reset(self) -> None:
        """Restore the streams, environment, umask, folder and SIGINT handler for a new call."""
        core.reopen_closed_streams()
        self.environment.restore()
        os.umask(self.umask)
        os.chdir(self.root)
        if signal.getsignal(signal.SIGINT) != self.interrupt:
            signal.signal(signal.SIGINT, self.interrupt)

    def interrupt(self, number: int, _frame: object) -> None:
        """Handle SIGINT: interrupt the running call if the server has cancelled it."""
        ctx = self.running
        if self.sender == _thread.get_ident():  # wait, or the message would be cut in half
            self.postponed = self.sender
        elif ctx and ctx.number == self.cancelled_number and not ctx.cancelled:
            ctx.cancellation.interrupt(number)

    def watch_cancellations(self) -> None:
        """In a thread, read the numbers of cancelled calls.

        If the server goes, kill this worker.
        """
        if sys.platform != "win32":
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])  # it is for the main thread
        with open(self.cancellations, "rb") as lines:
            for line in lines:
                self.cancel(int(line))
        if self.running:
            self.cancel(self.running.number)
        deadline = time.monotonic() + GRACE_SECONDS
        while self.running and time.monotonic() < deadline:
            time.sleep(0.01)
        for pid in (*self.programs, os.getpid()):
            core.kill_process_tree(pid)

    def cancel(self, number: int) -> None:
        """Interrupt the main thread, if it is running the call with this number."""
        self.cancelled_number = number
        ctx = self.running
        if ctx is None or ctx.number != number:
            return
        if sys.platform == "win32":
            signal.raise_signal(signal.SIGINT)  # this wakes it from `time.sleep`
        else:
            os.killpg(os.getpid(), signal.SIGINT)  # as Ctrl-C does, to wake it and its children
        _thread.interrupt_main()  # this works even inside `os.system`, which ignores the signal

    def note_program(self, pid: int, *, is_running: bool) -> None:
        """Record that a `ctx.exec` child has started or ended, and tell the server."""
        (self.programs.add if is_running else self.programs.discard)(pid)
        # A program has a session of its own, so we must outlive the server in order to end it.
        self.die_with_server(not self.programs)
        self.send("program", pid, is_running)

    def die_with_server(self, at_once: bool) -> None:
        """Set whether Linux kills this process group as soon as the server dies.

        The kernel sends SIGKILL when the lifeline pipe closes, so it works even if C code holds the
        GIL.
        """
        if sys.platform == "linux":
            import fcntl

            fcntl.fcntl(self.lifeline, fcntl.F_SETOWN, -os.getpid())
            fcntl.fcntl(self.lifeline, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(self.lifeline, fcntl.F_SETFL, os.O_ASYNC if at_once else 0)


def adopt_descriptor(inherited: str) -> int:
    """Turn a pipe that was inherited from the server into a descriptor that children do not get."""
    descriptor = int(inherited)
    if sys.platform == "win32":
        import msvcrt

        descriptor = msvcrt.open_osfhandle(descriptor, os.O_RDONLY)
    os.set_inheritable(descriptor, False)
    return descriptor


class Environment:
    """A snapshot of the environment variables, which can be restored."""

    def __init__(self) -> None:
        self.variables = dict(os.environ)
        # The dict behind `os.environ`. Comparing `os.environ` itself would double a call's time.
        self.live = vars(os.environ)["_data"]
        self.saved = dict(self.live)

    def has_changed(self) -> bool:
        return bool(self.live != self.saved)

    def restore(self) -> None:
        if self.has_changed():
            for name in os.environ.keys() - self.variables.keys():
                del os.environ[name]
            os.environ.update(self.variables)
