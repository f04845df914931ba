"""A worker process: it runs one call at a time on its main thread, as a shell would.

It reads pickled jobs from the server, and writes pickled messages back, each after its length:

    ("progress", done, total, message)
    ("program", pid, is_running)        so that the server can end it, should the worker die
    ("piece", JSON)                     the start of a long array, or one string of a long text
    ("preview", JSON)                   a summary of rows that will be spooled
    ("note", text)                      to send with the result, such as that a secret was hidden
    ("result", "content" or "error", JSON, reuse policy)

"content" is a list of texts and files. The reuse policies are in wire.py. The server's main worker
keeps its state from call to call. Every other starts each call afresh.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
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
from .earlier_work import background_work
from .late_prints import CallPrints, log_late_prints
from .lifespan import Lifespan
from .results import ResultEncoder
from .wire import (
    GRACE_SECONDS,
    KILL,
    LENGTH_BYTES,
    RETIRE,
    REUSE_FOR_ANY,
    REUSE_FOR_SAME,
    utf8_json,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from io import FileIO
    from pathlib import Path
    from types import FrameType
    from typing import BinaryIO

    from ...core import JsonObject

    Call = tuple[str, JsonObject, str | None, dict[str, str]]  # route, arguments, fields, secrets

UNTHROTTLED_NOTICES = 100
NOTICE_INTERVAL = 0.1  # seconds
# The main thread, and those that watch for cancellations and, except on Windows, for signals.
OWN_THREADS = 2 if sys.platform == "win32" else 3
THREADS_FOLDER = "/proc/self/task"
WITHHELD_NOTE = (
    "Some more was printed during this call, by C code or by background work. It may belong to"
    " another call, so it is in the server's log and not in this result."
)


class WorkerCancellation(Cancellation):
    """Also tells the server of each child process, which it must kill if the worker dies."""

    def __init__(self, worker: Worker) -> None:
        super().__init__()
        self.worker = worker

    def track_child(self, pid: int, *, is_running: bool) -> None:
        super().track_child(pid, is_running=is_running)
        self.worker.note_program(pid, is_running=is_running)

    def drop_queued_work(self) -> None:
        if not self.worker.is_main:  # there, it may be the work of an earlier call
            super().drop_queued_work()


class WorkerContext(CallContext):
    """The `ctx` of a call on MCP. It sends progress to the server."""

    surface = "mcp"
    json = True

    def __init__(self, worker: Worker, number: int, wants_progress: bool) -> None:
        super().__init__(
            worker.app,
            sys.stderr,
            read_only=worker.settings.read_only,
            cancellation=WorkerCancellation(worker),
        )
        self.root, self.event_loop = worker.settings.folder, worker.event_loop
        self.lifespan = worker.lifespan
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

    def capture_prints(self) -> core.PrintedText:
        worker, is_alone = self.worker, not self.worker.may_have_earlier_work()
        log_late_prints(worker.kept_prints)  # what came before this call is no concern of its reply
        if is_alone and not (worker.has_served and worker.settings.has_many_callers):
            return CallPrints(worker.kept_prints)
        from .own_prints import OwnPrints

        return OwnPrints(worker.kept_prints, is_alone=is_alone)

    def path(self, path: str | os.PathLike[str]) -> Path:
        if not self.worker.settings.allows_paths:
            message = "This server has no root, so it takes no path."
            raise core.CliError(message, code="outside_root", hint="Start it with --root.")
        return super().path(path)


class CallArguments(core.Arguments):
    """The arguments of a call, with the caller's own secrets in place of those variables."""

    def __init__(self, command: core.Command, secrets: dict[str, str]) -> None:
        super().__init__(command)
        self.secrets = secrets

    def read_variable(self, variable: str) -> str | None:
        return self.secrets.get(variable) or super().read_variable(variable)


def as_number(value: float) -> float:
    """Convert any number, such as a Decimal, to a plain int or float for JSON."""
    return value if type(value) is int else float(value)


class Worker:
    def __init__(self, ctx: CallContext, jobs: BinaryIO, messages: FileIO, pipes: str) -> None:
        self.app, self.jobs, self.messages = ctx.app, jobs, messages
        self.cancellations, self.lifeline = map(adopt_descriptor, pipes.split())
        self.settings, self.is_main = pickle.load(jobs)
        self.lifespan = Lifespan(self.note_lasting_state, lambda: WorkerCancellation(self))
        self.secrets_in_use: list[tuple[set[str], set[object]]] = []  # with the work that has them
        self.lasting_secrets: set[str] = set()  # the others are forgotten after each call
        self.has_earlier_children = False  # such as a browser, which a cancellation must spare
        self.event_loop = ctx.event_loop  # one for all calls
        self.sending = _thread.allocate_lock()
        self.main_thread = _thread.get_ident()
        self.sender: int | None = None  # the thread that is in the middle of a message
        self.postponed: int | None = None  # that thread, if an interrupt waits for it
        self.running: WorkerContext | None = None
        self.cancelled_number, self.was_cut_short = 0, False
        self.programs: set[int] = set()
        self.environment, self.imports_set_variables = Environment(), False
        self.module_count, self.has_served = 0, False
        self.kept_prints: list[CallPrints] = []
        self.umask = os.umask(0)
        os.umask(self.umask)

    def run(self) -> None:
        """Run the server's jobs one by one, until they end or this worker cannot be reused."""
        pid = os.getpid()
        self.die_with_server(True)
        signal.signal(signal.SIGINT, self.interrupt)
        if self.settings.has_many_callers:  # systemd signals each process, but calls must finish
            signal.signal(signal.SIGTERM, lambda *_: None)
        _thread.start_new_thread(self.watch_cancellations, ())
        while self.wait_for_a_job():
            outcome = self.serve(*pickle.load(self.jobs))
            if os.getpid() != pid:  # the command forked, and this is its child
                os._exit(0)
            self.send(*outcome)
            self.has_served = True
            if outcome[-1] in (RETIRE, KILL):
                self.lifespan.has_failed = self.was_cut_short
                break
            del outcome
        is_async = self.event_loop.runner is not None
        self.event_loop.complete(self.lifespan.close(), Cancellation(), is_async=is_async)
        self.event_loop.close()
        log_late_prints(self.kept_prints)

    def wait_for_a_job(self) -> bool:
        """Return whether another job has come. Meanwhile, the tasks of earlier calls go on."""
        peek = self.jobs.peek  # type: ignore[attr-defined]
        if self.event_loop.runner:
            loop = self.event_loop.runner.get_loop()
            if sys.platform == "win32":  # its loop cannot watch a pipe
                loop.run_until_complete(loop.run_in_executor(None, peek, 1))
            else:
                loop.add_reader(self.jobs, loop.stop)
                with suppress(SystemExit):  # by a task; the others go on at the next async call
                    loop.run_forever()
                loop.remove_reader(self.jobs)
        return bool(peek(1))

    def send(self, *message: object) -> None:
        """Send a message to the server. An interrupt waits until the whole message is written."""
        data = pickle.dumps(message)
        data = len(data).to_bytes(LENGTH_BYTES) + data
        with self.sending:
            self.sender = _thread.get_ident()
            with suppress(OSError):  # the server has gone
                core.write_all(self.messages.write, data)
            self.sender = None
        if self.postponed == _thread.get_ident():
            self.postponed = None
            self.interrupt(signal.SIGINT, None)

    def serve(self, number: int, wants_progress: bool, call: Call) -> tuple[str, bytes, str]:
        """Run one job, and return the message that reports its outcome."""
        ctx = WorkerContext(self, number, wants_progress)
        secrets = set(call[-1].values())
        earlier_work = background_work(self.event_loop.runner) if secrets else set()
        try:
            try:
                self.reset()
                self.running = ctx
                if self.cancelled_number == number:
                    raise KeyboardInterrupt
                kind, text = self.call(call, ctx)
            finally:
                self.running, ctx.wants_progress = None, False
            return kind, utf8_json(text), self.reuse_policy(ctx, has_failed=False)
        except BaseException as caught:
            error = utf8_json(dump_json(self.format_error(caught, ctx)))
            return "error", error, self.reuse_policy(ctx, has_failed=True)
        finally:
            core.flush_standard_streams()
            if ctx.printed:
                ctx.printed.close()
            if self.kept_prints and log_late_prints(self.kept_prints) and ctx.printed:
                self.send("note", WITHHELD_NOTE)
            if self.settings.has_many_callers or not self.is_main:
                self.forget_secrets(secrets, earlier_work)

    def forget_secrets(self, secrets: set[str], earlier_work: set[object]) -> None:
        """Forget each caller's secrets, once no thread or task of their call could log them."""
        waiting = self.secrets_in_use
        callers_secrets = secrets.union(*(values for values, _ in waiting))
        work = background_work(self.event_loop.runner) if callers_secrets else set()
        waiting.append((secrets, work - earlier_work))
        waiting[:] = [(values, own) for values, own in waiting if values and own & work]
        lasting = self.lasting_secrets - callers_secrets
        core.known_secrets.keep_only(lasting.union(*(values for values, _ in waiting)))

    def reuse_policy(self, ctx: WorkerContext, *, has_failed: bool) -> str:
        """Decide whether this process may run more calls.

        Unless it is the main worker, it must not leak state that exiting would have cleared.
        """
        self.was_cut_short = has_failed or ctx.cancelled
        if self.is_main:
            return REUSE_FOR_ANY
        threading = sys.modules.get("threading")
        if ctx.cancelled and threading and threading.active_count() > 1:
            self.event_loop.cancel_tasks()
            return KILL
        if ctx.cancelled and len(sys.modules) != ctx.modules_at_start:
            return RETIRE  # a package that was left half imported cannot be imported again
        # A writer may have left a transaction open, for the next call to commit.
        if self.was_cut_short and (ctx.has_begun_to_write or self.event_loop.has_tasks()):
            return RETIRE
        # An import inside `run` has set a variable. After we reset it, the import will not rerun.
        if self.environment.has_changed() and len(sys.modules) != self.module_count:
            return RETIRE
        return REUSE_FOR_SAME if self.imports_set_variables else REUSE_FOR_ANY

    def call(self, call: Call, ctx: WorkerContext) -> tuple[str, str]:
        """Run a command, and return the kind and the JSON of its result, or of its last piece."""
        route, given, fields, secrets = call
        try:
            command = self.app.commands.load(route)
        finally:
            self.module_count = len(sys.modules)
            for variable in self.settings.callers_variables:
                os.environ.pop(variable, None)  # a `.env` file may have put the server's own back
            if self.environment.has_changed():  # by a `.env` file, say, which is read only once
                self.environment, self.imports_set_variables = Environment(), True
        for variable in self.settings.secret_variables:  # this command may come upon another's
            core.register_secret(os.environ.get(variable))
        self.note_lasting_state()
        for value in secrets.values():
            core.register_secret(value)
        arguments = CallArguments(command, secrets)
        arguments.take_json(given)
        arguments.take_settings(self.settings.shared_flags)
        if fields:
            arguments.fields = core.FieldSelection(fields, command.output_schema(), flag="fields")
        return ResultEncoder(arguments, ctx, self.send, self.settings).run()

    def may_have_earlier_work(self) -> bool:
        """Whether anything that an earlier call has started could run during this one."""
        if not self.has_served:
            return False
        if self.event_loop.is_running() or self.event_loop.has_tasks():
            return True
        if not self.settings.has_many_callers:
            return len(sys._current_frames()) > OWN_THREADS
        # Callers differ, so allow for native threads, and for a loop that a command runs itself.
        if "asyncio" in sys.modules or not os.path.isdir(THREADS_FOLDER):
            return True
        return len(os.listdir(THREADS_FOLDER)) > OWN_THREADS

    def note_lasting_state(self) -> None:
        """Record the secrets and the child processes that do not belong to the coming command."""
        self.lasting_secrets = set(core.known_secrets.values)
        self.has_earlier_children = self.is_main
        if self.is_main and sys.platform == "linux":
            try:
                os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            except ChildProcessError:
                self.has_earlier_children = False

    def format_error(self, caught: BaseException, ctx: WorkerContext) -> object:
        """Return the JSON error for an exception, or a generic one if formatting it fails."""
        try:
            error = core.as_cli_error(caught, self.app)
            printed = core.printed_details(error, ctx)
            if printed and error.code != "result_too_large":
                for piece in core.redacted_pieces(printed.pieces(), core.redact):
                    self.send("piece", utf8_json(dump_json(piece)))
            return core.failure_json(error, ctx)
        except Exception:
            return {"code": "internal", "message": f"{type(caught).__name__} cannot be shown."}

    def reset(self) -> None:
        """Restore the streams, the folder and the SIGINT handler, and perhaps the environment."""
        core.reopen_closed_streams()
        self.has_earlier_children = self.is_main
        if not self.is_main:
            self.environment.restore()
            os.umask(self.umask)
        os.chdir(self.settings.folder)
        if _signal.getsignal(signal.SIGINT) != self.interrupt:  # `signal`'s is a tenth of a call
            signal.signal(signal.SIGINT, self.interrupt)

    def interrupt(self, number: int, frame: FrameType | None) -> None:
        """Handle SIGINT: interrupt the running call if the server has cancelled it."""
        ctx = self.running
        if self.sender == _thread.get_ident():  # wait, or the message would be cut in half
            self.postponed = self.sender
        elif ctx and ctx.number == self.cancelled_number and not ctx.cancelled:
            if self.is_main and is_importing(frame):  # half a package cannot be imported again
                _thread.start_new_thread(self.cancel_again, (ctx.number,))
            else:
                ctx.cancellation.interrupt(number)

    def cancel_again(self, number: int) -> None:
        time.sleep(0.02)
        if self.cancelled_number == number:
            self.cancel(number)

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
        elif self.has_earlier_children:
            signal.pthread_kill(self.main_thread, signal.SIGINT)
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


def is_importing(frame: FrameType | None) -> bool:
    while frame and frame.f_code.co_name != "_find_and_load":
        frame = frame.f_back
    return frame is not None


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
