"""The server's side of its workers: starting them, giving them calls in turn, and ending them."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections import deque
from contextlib import suppress

from ...core import (
    CliError,
    dump_json,
    error_json,
    kill_process_tree,
    start_in_job,
    write_all,
    write_stderr,
)
from .wire import GRACE_SECONDS, KILL, RETIRE, REUSE_FOR_SAME, WORKER_VARIABLE, utf8_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subprocess import Popen
    from typing import Any

    from ...core import JsonObject

MAX_READERS = 8


class Job:
    """One call of a command. The protocol's subclass is told of its progress and its result."""

    def __init__(self, route: str, arguments: JsonObject, *, may_write: bool) -> None:
        self.route, self.arguments, self.may_write = route, arguments, may_write
        self.wants_progress = self.cancelled = False
        self.worker: WorkerProcess | None = None

    def progress(self, done: float, total: float | None, message: str) -> None:
        raise NotImplementedError

    def add_piece(self, data: bytes) -> None:
        """Receive the next part of the JSON of a long stream's result."""
        raise NotImplementedError

    def finish(self, kind: str, data: bytes) -> None:
        """Receive the outcome, exactly once. `kind` is "result" or "error"; `data` is its JSON."""
        raise NotImplementedError


class Launcher:
    """Starts workers, each by running this program again with the same interpreter and options."""

    def __init__(self, root: str, read_only: bool, shared_flags: JsonObject) -> None:
        self.settings = (root, read_only, shared_flags)
        self.folder, self.environment = os.getcwd(), dict(os.environ)
        interpreter_arguments = sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv) + 1]
        is_frozen = getattr(sys, "frozen", False)
        self.argv = [sys.executable, *([] if is_frozen else interpreter_arguments), "mcp", "serve"]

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
    """The server's handle on one worker, with a thread that reads the worker's messages."""

    def __init__(self, pool: Pool) -> None:
        import pickle  # only now, as it would slow the start of the server

        self.pool, self.pickle = pool, pickle
        self.job: Job | None = None
        self.job_number = 0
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
        self.send(pool.launcher.settings)
        self.listener = threading.Thread(target=self.listen, daemon=True)
        self.listener.start()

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
        if self.send((self.job_number, job.route, job.arguments, job.wants_progress)):
            job.arguments = {}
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
                self.pool.workers.discard(self)  # so that it gets no other job
                self.kill()

    def kill(self) -> None:
        """Kill the worker, and each program that it has started with `ctx.exec`."""
        for leader in (self.process.pid, *self.programs):
            kill_process_tree(leader)

    def listen(self) -> None:
        """Handle the worker's messages until it exits or must be replaced.

        The docstring of worker.py lists the messages and their parts.
        """
        final_outcome: tuple[str, bytes] | None = None
        try:
            while final_outcome is None:
                kind, *parts = self.pickle.load(self.process.stdout)
                if kind == "program":
                    (self.programs.add if parts[1] else self.programs.discard)(parts[0])
                elif self.job is None:
                    pass  # ignore a message from a thread that an earlier call left running
                elif kind == "progress":
                    self.job.progress(*parts)
                elif kind == "piece":
                    self.job.add_piece(*parts)
                elif parts[1] in (RETIRE, KILL):
                    final_outcome = kind, parts[0]  # the reply waits until the worker has ended
                    if parts[1] == RETIRE:
                        self.wait_for_exit()
                else:
                    self.only_route = self.job.route if parts[1] == REUSE_FOR_SAME else None
                    self.pool.release(self, kind, parts[0])
                del parts
        except Exception:  # it has died, perhaps in the middle of a message
            self.wait_for_exit()
        self.kill()
        self.process.wait()
        self.pool.reap(self, *(final_outcome or self.crash_report()))

    def wait_for_exit(self) -> None:
        """Give the worker a second to run its exit handlers."""
        import subprocess

        try:
            self.process.wait(1)
        except subprocess.TimeoutExpired:
            pass

    def crash_report(self) -> tuple[str, bytes]:
        """Return the error outcome for a job whose worker died before it answered."""
        status = self.process.returncode
        ending = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        message = f"The command's process {ending} before it answered, so the outcome is unknown."
        hint = "Check its effects before you call it again."
        error = CliError(message, code="outcome_unknown", hint=hint)
        return "error", dump_json(error_json(error)).encode()

    def await_end(self, seconds: float) -> None:
        """Wait for a worker whose stdin is closed to exit, and kill it after `seconds`."""
        self.listener.join(max(seconds, 0))
        if self.listener.is_alive():
            self.kill()
            self.listener.join(1)

    def close_pipes(self) -> None:
        for descriptor in (self.cancellations, self.lifeline):
            os.close(descriptor)
        for stream in (self.process.stdin, self.process.stdout):
            stream.close()


class Lane:
    """A queue of jobs, of which at most `width` run at a time."""

    def __init__(self, width: int) -> None:
        self.free = width
        self.waiting: deque[Job] = deque()


class Pool:
    """Writers run one at a time, in order. Readers run beside them, and beside each other."""

    def __init__(self, launcher: Launcher) -> None:
        self.launcher = launcher
        self.lanes = {True: Lane(1), False: Lane(MAX_READERS)}  # by `may_write`
        self.workers: set[WorkerProcess] = set()
        self.idle: list[WorkerProcess] = []  # most recently used last
        self.lock = threading.RLock()
        self.unfinished = 0
        self.drained = threading.Condition(self.lock)

    def submit(self, job: Job) -> None:
        with self.lock:
            self.unfinished += 1
            self.lanes[job.may_write].waiting.append(job)
            self.dispatch(self.lanes[job.may_write])

    def dispatch(self, lane: Lane) -> None:
        """Start waiting jobs while their lane has room."""
        while lane.free and lane.waiting:
            job = lane.waiting.popleft()
            if job.cancelled:
                self.finish_job(job, "error", b"")
                continue
            try:
                self.assign(job)
                lane.free -= 1
            except OSError as error:
                write_stderr(f"error: Cannot start a worker: {error}\n")
                failure = CliError(f"No worker could start, so it did not run: {error}.")
                self.finish_job(job, "error", utf8_json(dump_json(error_json(failure))))

    def assign(self, job: Job) -> None:
        """Give a job to an idle worker that may run its command, or else to a new worker."""
        for worker in reversed(self.idle[:]):
            if worker.only_route in (None, job.route):
                self.idle.remove(worker)
                if worker.begin(job):
                    return
        if self.idle and len(self.workers) > MAX_READERS:
            oldest = self.idle.pop(0)
            self.workers.discard(oldest)
            oldest.process.stdin.close()
            threading.Thread(target=oldest.await_end, args=[1], daemon=True).start()
        worker = WorkerProcess(self)
        self.workers.add(worker)
        if not worker.begin(job):
            raise OSError("it ended at once")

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
        """Finish the worker's job, if it has one, and start the next job of that lane."""
        with self.lock:
            job, worker.job = worker.job, None
            if job is None:
                return
            job.worker = None
            if worker.deadline:
                worker.deadline.cancel()
            if worker in self.workers:
                self.idle.append(worker)
        self.finish_job(job, kind, data)  # before the next writer starts, to keep their order
        with self.lock:
            self.lanes[job.may_write].free += 1
            self.dispatch(self.lanes[job.may_write])

    def reap(self, worker: WorkerProcess, kind: str, data: bytes) -> None:
        """Forget a worker whose process has ended, and finish its job with this outcome."""
        with self.lock:
            self.workers.discard(worker)
            if worker in self.idle:
                self.idle.remove(worker)
        self.release(worker, kind, data)
        with self.lock:
            worker.close_pipes()

    def cancel(self, job: Job) -> None:
        """Mark a job as cancelled, and ask its worker to stop if it has started."""
        with self.lock:
            if job.worker and not job.cancelled:
                job.worker.cancel()
            job.cancelled = True

    def drain(self, seconds: float | None = None) -> None:
        """Wait until all submitted jobs have finished."""
        with self.lock:
            self.drained.wait_for(lambda: not self.unfinished, seconds)

    def close(self) -> None:
        """Ask all workers to exit, and kill those that are still running after a second."""
        with self.lock:
            workers = list(self.workers)
            self.workers.clear()
            self.idle.clear()
            for worker in workers:
                worker.process.stdin.close()
        deadline = time.monotonic() + 1
        for worker in workers:
            worker.await_end(deadline - time.monotonic())
