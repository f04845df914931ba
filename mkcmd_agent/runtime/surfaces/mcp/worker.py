"""A worker process: it runs one call at a time on its main thread, as a shell would.

It reads pickled jobs from the server, and writes pickled messages back:

    ("progress", done, total, message)
    ("program", pid, is_running)        so that the server can end it, should the worker die
    ("result" or "error", JSON, retire) `retire`: something of a call that was cut short still runs
"""

from __future__ import annotations

import _thread
import os
import pickle
import sys
import time

from ... import core
from ...core import CallContext, dump_json, signal
from .wire import GRACE_SECONDS, utf8_json, write_all

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

    from ...core import App, JsonObject

UNTHROTTLED_NOTICES = 100
NOTICE_INTERVAL = 0.1  # seconds


class WorkerContext(CallContext):
    surface = "mcp"
    json = True

    def __init__(self, worker: Worker, number: int, wants_progress: bool) -> None:
        super().__init__(worker.app, sys.stderr, read_only=worker.read_only)
        self.root, self.event_loop = worker.root, worker.event_loop
        self.worker, self.number, self.wants_progress = worker, number, wants_progress
        self.last_done, self.last_time, self.notices = float("-inf"), 0.0, 0

    def progress(self, done: float, total: float | None = None, message: str = "") -> None:
        if not self.wants_progress or not self.last_done < done or not core.is_finite(done):
            return
        now = time.monotonic()
        is_too_soon = self.notices >= UNTHROTTLED_NOTICES and now - self.last_time < NOTICE_INTERVAL
        if is_too_soon and done != total:
            return
        self.last_done, self.last_time, self.notices = done, now, self.notices + 1
        end = as_number(total) if total is not None and core.is_finite(total) else None
        self.worker.send("progress", as_number(done), end, core.redact(str(message)))

    def _program_started(self, pid: int) -> None:
        super()._program_started(pid)
        self.worker.note_program(pid, is_running=True)

    def _program_ended(self, pid: int) -> None:
        super()._program_ended(pid)
        self.worker.note_program(pid, is_running=False)


def as_number(value: float) -> float:
    return value if type(value) is int else float(value)


class Worker:
    def __init__(self, app: App, jobs: BinaryIO, messages: int, pipes: str) -> None:
        self.app, self.jobs, self.messages = app, jobs, messages
        self.cancellations, self.lifeline = map(own_descriptor, pipes.split())
        self.root, self.read_only = pickle.load(jobs)
        self.event_loop = core.EventLoop()
        self.sending = _thread.allocate_lock()
        self.running: WorkerContext | None = None
        self.cancelled_number = 0
        self.programs: set[int] = set()
        self.environment = Environment()
        self.umask = os.umask(0)
        os.umask(self.umask)

    def run(self) -> None:
        pid = os.getpid()
        self.die_with_server(True)
        signal.signal(signal.SIGINT, self.interrupt)
        _thread.start_new_thread(self.hear_cancellations, ())
        while self.jobs.peek(1):  # type: ignore[attr-defined]
            outcome = self.serve(*pickle.load(self.jobs))
            if os.getpid() != pid:  # the command forked, and this is its child
                os._exit(0)
            self.send(*outcome)
            del outcome
        self.event_loop.close()

    def send(self, *message: object) -> None:
        data = pickle.dumps(message)
        with self.sending:
            core.ignore_os_error(write_all, self.messages, data)

    def serve(
        self, number: int, route: str, arguments: JsonObject, wants_progress: bool
    ) -> tuple[str, bytes, bool]:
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
            return "result", utf8_json(text), ctx.cancelled and self.has_leftovers()
        except BaseException as caught:
            retire = self.has_leftovers() if ctx.cancelled else self.event_loop.has_tasks()
            if retire:
                self.event_loop.cancel_tasks()
            return "error", utf8_json(dump_json(self.error_of(caught))), retire
        finally:
            core.flush_standard_streams()

    def call(self, route: str, arguments: JsonObject, ctx: WorkerContext) -> str:
        is_loaded = route in self.app.commands.loaded
        try:
            given = core.Arguments(self.app.commands.load(route))
        finally:
            if not is_loaded:  # what an import sets, such as a `.env` file, is set only once
                self.environment = Environment()
        given.take_json(arguments)
        return core.after_run(dump_json, core.execute(given, ctx))

    def error_of(self, caught: BaseException) -> core.ErrorJson:
        try:
            return core.error_json(core.as_cli_error(caught, self.app))
        except Exception:
            return {"code": "internal", "message": f"{type(caught).__name__} cannot be shown."}

    def reset(self) -> None:
        """Undo what a one-shot program may leave behind."""
        core.reopen_closed_streams()
        self.environment.restore()
        os.umask(self.umask)
        os.chdir(self.root)
        if signal.getsignal(signal.SIGINT) != self.interrupt:
            signal.signal(signal.SIGINT, self.interrupt)

    def has_leftovers(self) -> bool:
        threading = sys.modules.get("threading")
        return bool(threading and threading.active_count() > 1) or self.event_loop.has_tasks()

    def interrupt(self, number: int, _frame: object) -> None:
        ctx = self.running
        if ctx and not ctx.cancelled:
            ctx._interrupt(number)

    def hear_cancellations(self) -> None:
        """Each line is the number of a call. They end only if the server has gone."""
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
            core.end_session(pid)

    def cancel(self, number: int) -> None:
        self.cancelled_number = number
        ctx = self.running
        if ctx is None or ctx.number != number:
            return
        if sys.platform == "win32":
            _thread.interrupt_main()
        else:
            os.killpg(os.getpid(), signal.SIGINT)  # as Ctrl-C does, so `os.system` hears it too

    def note_program(self, pid: int, *, is_running: bool) -> None:
        (self.programs.add if is_running else self.programs.discard)(pid)
        # A program has a session of its own, so we must outlive the server in order to end it.
        self.die_with_server(not self.programs)
        self.send("program", pid, is_running)

    def die_with_server(self, at_once: bool) -> None:
        """Have Linux kill our group when the lifeline closes, even if C code holds the GIL."""
        if sys.platform == "linux":
            import fcntl

            fcntl.fcntl(self.lifeline, fcntl.F_SETOWN, -os.getpid())
            fcntl.fcntl(self.lifeline, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(self.lifeline, fcntl.F_SETFL, os.O_ASYNC if at_once else 0)


def own_descriptor(inherited: str) -> int:
    descriptor = int(inherited)
    if sys.platform == "win32":
        import msvcrt

        descriptor = msvcrt.open_osfhandle(descriptor, os.O_RDONLY)
    os.set_inheritable(descriptor, False)
    return descriptor


class Environment:
    """The variables as they are now, to go back to."""

    def __init__(self) -> None:
        self.variables = dict(os.environ)
        self.live = vars(os.environ)["_data"]  # the public view takes half a call's time to compare
        self.saved = dict(self.live)

    def restore(self) -> None:
        if self.live != self.saved:
            for name in os.environ.keys() - self.variables.keys():
                del os.environ[name]
            os.environ.update(self.variables)
