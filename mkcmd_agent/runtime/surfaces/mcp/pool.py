"""The server's side of its workers: starting them, giving them calls in turn, and ending them."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections import OrderedDict
from contextlib import suppress

from ...core import (
    CliError,
    kill_process_tree,
    start_in_job,
    write_all,
    write_stderr,
)
from .wire import (
    GRACE_SECONDS,
    KILL,
    LENGTH_BYTES,
    RETIRE,
    REUSE_FOR_SAME,
    WORKER_VARIABLE,
    WorkerSettings,
    error_bytes,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subprocess import Popen
    from typing import Any

    from ...core import JsonObject

# Calls that a host has sent together must all fail, so the first one's reply waits for the others.
STATE_LOST_SECONDS = 0.25
READ_BYTES = 64 * 1024  # what a pipe holds


class Job:
    """One call of a command. The protocol's subclass is told of its progress and its result."""

    def __init__(
        self, route: str, arguments: JsonObject, *, may_write: bool, is_concurrent: bool
    ) -> None:
        self.route, self.arguments = route, arguments
        self.may_write, self.is_concurrent = may_write, is_concurrent
        self.wants_progress = self.cancelled = False
        self.notes: dict[str, None] = {}  # to send with the result, each once
        self.fields: str | None = None  # the keys of the result to keep
        self.preview: bytes | None = None  # of large rows
        self.secrets: dict[str, str] = {}  # the caller's own, by variable
        self.lanes: list[Lane] = []
        self.worker: WorkerProcess | None = None

    def progress(self, done: float, total: float | None, message: str) -> None:
        raise NotImplementedError

    def add_piece(self, data: bytes) -> None:
        """Receive the next part of a long result."""
        raise NotImplementedError

    def finish(self, kind: str, data: bytes) -> None:
        """Receive the outcome, exactly once. worker.py lists the kinds, and `data` is JSON."""
        raise NotImplementedError


class Launcher:
    """Starts workers, each by running this program again with the same interpreter and options."""

    def __init__(self, words: list[str], settings: WorkerSettings) -> None:
        self.settings = settings
        self.folder, self.environment = os.getcwd(), dict(os.environ)
        interpreter_arguments = sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv) + 1]
        is_frozen = getattr(sys, "frozen", False)
        self.argv = [sys.executable, *([] if is_frozen else interpreter_arguments), *words]

    def launch(self, pipes: list[int]) -> Popen[Any]:
        """Start a worker process that inherits these pipe descriptors."""
        import subprocess

        options: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        options["cwd"] = self.folder if os.path.isdir(self.folder) else None
        if sys.platform == "win32":
            import msvcrt

            pipes = [msvcrt.get_osfhandle(pipe) for pipe in pipes]
            for handle in pipes:
                os.set_handle_inheritable(handle, True)
            options["startupinfo"] = subprocess.STARTUPINFO(lpAttributeList={"handle_list": pipes})
        options["env"] = {**self.environment, WORKER_VARIABLE: " ".join(map(str, pipes))}
        if sys.platform == "win32":
            return start_in_job(self.argv, dies_with_us=True, **options)
        return subprocess.Popen(self.argv, pass_fds=pipes, start_new_session=True, **options)


class WorkerProcess:
    """The server's handle on one worker."""

    def __init__(self, pool: Pool, *, is_main: bool) -> None:
        import pickle  # only now, as it would slow the start of the server

        self.pool, self.pickle = pool, pickle
        self.job: Job | None = None
        self.job_number, self.has_answered = 0, False
        self.only_route: str | None = None  # set once its imports have changed the environment
        self.deadline: threading.Timer | None = None
        self.programs: set[int] = set()  # the pids of its running `ctx.exec` children
        # One pipe carries the numbers of cancelled jobs. The other, the lifeline, carries nothing:
        # when it closes, the worker knows that the server has died.
        (cancellations, self.cancellations), (lifeline, self.lifeline) = os.pipe(), os.pipe()
        try:
            self.process: Any = pool.launcher.launch([cancellations, lifeline])
        except OSError:
            os.close(self.cancellations)
            os.close(self.lifeline)
            raise
        finally:
            os.close(cancellations)
            os.close(lifeline)
        self.send((pool.launcher.settings, is_main))
        self.output: int = self.process.stdout.fileno()  # type: ignore[union-attr]
        self.unread, self.has_ended = bytearray(), threading.Event()
        self.final_outcome: tuple[str, bytes, str] | None = None
        pool.listen_to(self)

    def send(self, message: object) -> bool:
        """Send a message to the worker. Return False if it has died."""
        try:
            write_all(self.process.stdin.raw.write, self.pickle.dumps(message))
        except OSError:
            return False
        return True

    def begin(self, job: Job) -> bool:
        """Give the worker a job.

        Return False if it had died, so that the job certainly did not run.
        """
        self.job_number += 1
        self.job, job.worker = job, self
        call = (job.route, job.arguments, job.fields, job.secrets)
        if self.send((self.job_number, job.wants_progress, call)):
            job.arguments, job.secrets = {}, {}
            return True
        self.job = job.worker = None
        return False

    def cancel(self) -> None:
        """Ask the worker to stop its job, and kill it if it has not done so in time."""
        with suppress(OSError):
            os.write(self.cancellations, b"%d\n" % self.job_number)
        self.deadline = threading.Timer(GRACE_SECONDS, self.kill_if_still_running, [self.job])
        self.deadline.daemon = True
        self.deadline.start()

    def kill_if_still_running(self, job: Job) -> None:
        with self.pool.lock:
            if self.job is job:
                self.pool.forget(self)  # so that it gets no other job
                self.kill()

    def kill(self) -> None:
        """Kill the worker, and each program that it has started with `ctx.exec`."""
        for leader in (self.process.pid, *self.programs):
            kill_process_tree(leader)

    def read_messages(self) -> bool:
        """Handle what the worker has sent. Return False if it has died or must be replaced."""
        unread = self.unread
        try:
            unread += (data := os.read(self.output, READ_BYTES))
            while not self.final_outcome:
                end = LENGTH_BYTES + int.from_bytes(unread[:LENGTH_BYTES])
                if len(unread) < end:
                    return bool(data)
                message = self.pickle.loads(memoryview(unread)[LENGTH_BYTES:end])
                del unread[:end]
                self.handle(*message)
        except Exception:  # what it has sent makes no sense
            pass
        return False

    def handle(self, kind: str, *parts: Any) -> None:
        """Handle one message. The docstring of worker.py lists them and their parts."""
        if kind == "program":
            (self.programs.add if parts[1] else self.programs.discard)(parts[0])
        elif self.job is None:
            pass  # ignore a message from a thread that an earlier call left running
        elif kind == "progress":
            self.job.progress(*parts)
        elif kind == "piece":
            self.job.add_piece(*parts)
        elif kind == "preview":
            self.job.preview = parts[0]
        elif kind == "note":
            self.job.notes[parts[0]] = None
        elif parts[1] in (RETIRE, KILL):
            self.final_outcome = kind, parts[0], parts[1]  # it is sent once the worker has ended
        else:
            self.only_route = self.job.route if parts[1] == REUSE_FOR_SAME else None
            self.has_answered = True
            self.pool.release(self, kind, parts[0])

    def listen(self) -> None:
        while self.read_messages():
            pass
        self.end()

    def end(self) -> None:
        """After its last message, give the worker some time to clean up, and finish its job."""
        import subprocess

        if not self.final_outcome or self.final_outcome[2] == RETIRE:
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(GRACE_SECONDS)
        self.kill()
        self.process.wait()
        self.pool.reap(self, *(self.final_outcome or self.crash_report())[:2])
        self.has_ended.set()

    def crash_report(self) -> tuple[str, bytes]:
        """Return the error outcome for a job whose worker died before it answered."""
        status = self.process.returncode
        ending = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        message = f"The command's process {ending} before it answered, so the outcome is unknown."
        hint = "Check its effects before you call it again."
        error = CliError(message, code="outcome_unknown", hint=hint)
        return "error", error_bytes(error)

    def await_end(self, seconds: float) -> None:
        """Wait for a worker whose stdin is closed to exit, and kill it after `seconds`."""
        if not self.has_ended.wait(max(seconds, 0)):
            write_stderr(
                f"warning: A worker was killed, as its clean-up took over {GRACE_SECONDS} s.\n"
            )
            self.kill()
            self.has_ended.wait(1)

    def close_pipes(self) -> None:
        for descriptor in (self.cancellations, self.lifeline):
            os.close(descriptor)
        for stream in (self.process.stdin, self.process.stdout):
            stream.close()


def listen_in_a_thread(worker: WorkerProcess) -> None:
    threading.Thread(target=worker.listen, daemon=True).start()


class Lane:
    """A queue of jobs, of which at most `width` run at a time."""

    def __init__(self, width: int) -> None:
        self.free = width
        self.waiting: OrderedDict[Job, None] = OrderedDict()

    def next_job(self) -> Job | None:
        """Return the job whose turn it is, if there is room for it."""
        return next(iter(self.waiting), None) if self.free else None


class Pool:
    """One main worker runs the calls in order, so that they can share its memory.

    Those of `concurrent` commands run beside them, in up to `width` other workers. Unless the
    callers are many, as they are over HTTP, all writes keep their order.
    """

    def __init__(self, launcher: Launcher, width: int) -> None:
        self.launcher, self.width = launcher, width
        self.orders_writes = not launcher.settings.has_many_callers
        self.main_lane, self.write_lane, self.side_lane = Lane(1), Lane(1), Lane(width)
        self.workers: set[WorkerProcess] = set()
        self.main_worker: WorkerProcess | None = None
        self.idle: list[WorkerProcess] = []  # of the others; most recently used last
        self.is_state_lost = False  # and no caller has been told yet
        self.notice: threading.Timer | None = None  # it will tell them
        self.lock = threading.RLock()
        self.unfinished = 0
        self.drained = threading.Condition(self.lock)
        self.listen_to = listen_in_a_thread  # a transport with an event loop may use that instead

    def submit(self, job: Job) -> None:
        job.lanes = [self.write_lane] if job.may_write and self.orders_writes else []
        if not job.is_concurrent:
            job.lanes.append(self.main_lane)
        job.lanes = job.lanes or [self.side_lane]
        with self.lock:
            self.unfinished += 1
            for lane in job.lanes:
                lane.waiting[job] = None
            if job.cancelled:  # in the moment since it was accepted
                self.fail([job], CliError("It was cancelled."))
            self.dispatch()

    def dispatch(self) -> None:
        """Start each job whose turn it is in all of its lanes."""
        while any(map(self.start_next, (self.main_lane, self.write_lane, self.side_lane))):
            pass

    def start_next(self, lane: Lane) -> bool:
        """Start or fail a lane's next job. Return False if it must go on waiting."""
        job = lane.next_job()
        if job is None or any(each.next_job() is not job for each in job.lanes):
            return False
        try:
            if not (self.assign(job) if job.is_concurrent else self.assign_to_main(job)):
                return False
        except OSError as error:
            write_stderr(f"error: Cannot start a worker: {error}\n")
            self.fail([job], CliError(f"No worker could start, so it did not run: {error}."))
        else:
            for each in job.lanes:
                del each.waiting[job]
                each.free -= 1
        return True

    def assign_to_main(self, job: Job) -> bool:
        """Give a job to the main worker. Return False if its state is lost, and say so soon."""
        if worker := self.main_worker:
            if worker.begin(job):
                return True
            self.forget(worker)
        if not self.is_state_lost:
            self.main_worker = self.start_worker(job, is_main=True)
            return True
        if self.notice is None:
            self.notice = threading.Timer(STATE_LOST_SECONDS, self.report_lost_state)
            self.notice.daemon = True
            self.notice.start()
        return False

    def report_lost_state(self) -> None:
        """Fail each call that is waiting for the main worker. Later ones get a new worker."""
        error = CliError(
            "The call did not run. The server's process was replaced, and has lost what earlier"
            " calls left in its memory, such as a connection or a selection.",
            code="state_lost",
            hint="Redo the calls that set that up, and then this one.",
        )
        with self.lock:
            self.notice = None
            if jobs := list(self.main_lane.waiting):
                self.is_state_lost = False
                self.fail(jobs, error)
            self.dispatch()

    def fail(self, jobs: list[Job], error: CliError) -> None:
        """Finish some jobs that are waiting, without running them."""
        for job in jobs:
            for lane in job.lanes:
                del lane.waiting[job]
        for job in jobs:
            self.finish_job(job, "error", error_bytes(error))

    def assign(self, job: Job) -> bool:
        """Give a job to an idle worker that may run its command, or else to a new worker."""
        for worker in reversed(self.idle[:]):
            if worker.only_route in (None, job.route):
                self.idle.remove(worker)
                if worker.begin(job):
                    return True
        if self.idle and len(self.workers - {self.main_worker}) > self.width:
            oldest = self.idle[0]
            self.forget(oldest)
            oldest.process.stdin.close()
            threading.Thread(target=oldest.await_end, args=[GRACE_SECONDS], daemon=True).start()
        self.start_worker(job, is_main=False)
        return True

    def start_worker(self, job: Job, *, is_main: bool) -> WorkerProcess:
        worker = WorkerProcess(self, is_main=is_main)
        self.workers.add(worker)
        if not worker.begin(job):
            raise OSError("it ended at once")
        return worker

    def forget(self, worker: WorkerProcess) -> None:
        """Give a worker no further job. Hold the lock to call this."""
        self.workers.discard(worker)
        if worker in self.idle:
            self.idle.remove(worker)
        if worker is self.main_worker:
            self.main_worker, self.is_state_lost = None, worker.has_answered

    def finish_job(self, job: Job, kind: str, data: bytes) -> None:
        """Report a job's outcome, and wake `drain` if it was the last one."""
        try:
            job.finish(kind, data)
        finally:
            with self.lock:
                self.unfinished -= 1
                if not self.unfinished:
                    self.drained.notify()

    def release(self, worker: WorkerProcess, kind: str, data: bytes) -> None:
        """Finish the worker's job, if it has one, and start those that were waiting for it."""
        with self.lock:
            job, worker.job = worker.job, None
            if job is None:
                return
            job.worker = None
            if worker.deadline:
                worker.deadline.cancel()
            if worker in self.workers and worker is not self.main_worker:
                self.idle.append(worker)
        self.finish_job(job, kind, data)  # before the next writer starts, to keep their order
        with self.lock:
            for lane in job.lanes:
                lane.free += 1
            self.dispatch()

    def reap(self, worker: WorkerProcess, kind: str, data: bytes) -> None:
        """Forget a worker whose process has ended, and finish its job with this outcome."""
        with self.lock:
            self.forget(worker)
        self.release(worker, kind, data)
        with self.lock:
            worker.close_pipes()

    def cancel(self, job: Job) -> None:
        """Drop a job that is waiting, or ask its worker to stop it."""
        with self.lock:
            was_cancelled, job.cancelled = job.cancelled, True
            if job.worker and not was_cancelled:
                job.worker.cancel()
            elif job.lanes and job in job.lanes[0].waiting:
                self.fail([job], CliError("It was cancelled."))
                self.dispatch()

    def cancel_all(self) -> None:
        with self.lock:
            lanes = (self.main_lane, self.write_lane, self.side_lane)
            waiting = list({job: None for lane in lanes for job in lane.waiting})
            for job in waiting:
                job.cancelled = True
            self.fail(waiting, CliError("It was cancelled."))
            for running in filter(None, [worker.job for worker in self.workers]):
                self.cancel(running)

    def drain(self, seconds: float | None = None) -> None:
        """Wait until all submitted jobs have finished."""
        with self.lock:
            self.drained.wait_for(lambda: not self.unfinished, seconds)

    def close(self) -> None:
        """Ask all workers to exit, and kill those that have not done so in time."""
        with self.lock:
            workers = list(self.workers)
            self.workers.clear()
            self.idle.clear()
            for worker in workers:
                worker.process.stdin.close()
        deadline = time.monotonic() + GRACE_SECONDS
        for worker in workers:
            worker.await_end(deadline - time.monotonic())
