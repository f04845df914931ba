"""What a command may ask of the call that it serves."""

from __future__ import annotations

import _thread
import gc
import os
import sys
import time

from .base import signal
from .errors import CliError
from .paths import expand_home, readings_of
from .programs import end_session, output_of, program_error, start_program
from .redaction import quote, redact
from .stdio import write_stderr
from .text import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from pathlib import Path
    from subprocess import CompletedProcess
    from typing import Any, Literal, TextIO

BAR_WIDTH = 24
BAR_INTERVAL = 0.1  # seconds


def drop_queued_work() -> None:
    """Else leaving a `with ThreadPoolExecutor()` would first do all that it was ever given."""
    if futures := sys.modules.get("concurrent.futures"):
        for each in gc.get_objects():
            if type(each) is futures.Future:
                each.cancel()


class Context:
    """The `ctx` parameter of `run`. A unit test can pass `Context()`."""

    surface: Literal["cli", "mcp"] = "cli"
    json = False
    cancelled = False
    root: str | None = None  # set on MCP: the folder that callers' paths must stay in
    given: frozenset[str] = frozenset()  # the parameters that the caller named, even as null
    _arguments: Any = None  # the call's `Arguments`, for client.py
    _bar_drawn_at = 0.0
    _unwinding_thread: int | None = None
    _stop_signal: int = signal.SIGINT  # what cancelling passes on to a program

    def __init__(self) -> None:
        self.stdout: TextIO = sys.stderr
        self._on_cancel: list[Callable[[], object]] = []
        self._shields: list[Callable[[], bool]] = []  # each is true while we must not raise
        self._programs: set[int] = set()

    def __class_getitem__(cls, _arguments: object) -> type:
        return cls  # as in a function that was written for an MCP framework

    def log(self, text: object) -> None:
        """Write a line to stderr, with secrets taken out."""
        self._clear_bar()
        write_stderr(redact(str(text)) + "\n")

    def progress(self, done: float, total: float | None = None, message: str = "") -> None:
        """Draw a bar at a terminal, notify an MCP client, and otherwise do nothing."""
        now = time.monotonic()
        if now - self._bar_drawn_at < BAR_INTERVAL and done != total:
            return
        if not os.isatty(2) or os.environ.get("TERM") == "dumb":
            return
        self._bar_drawn_at = now
        line = f"{done:.10g}"
        if total:
            share = max(0, min(done / total, 1))
            bar = ("#" * int(share * BAR_WIDTH)).ljust(BAR_WIDTH, "-")
            line = f"[{bar}] {share:4.0%} {line}/{total:.10g}"
        # With wrapping off, a long line cannot spill into a row that `\r` does not reach.
        write_stderr(f"\r\x1b[?7l{line} {one_line(redact(message))}\x1b[K\x1b[?7h")

    def _clear_bar(self) -> None:
        if self._bar_drawn_at:
            self._bar_drawn_at = 0.0
            write_stderr("\r\x1b[K")

    def path(self, path: str | os.PathLike[str]) -> Path:
        """Resolve a path, with its `~` and symlinks. On MCP, one outside the root is refused."""
        from pathlib import Path

        text = expand_home(os.fspath(path))
        resolved = Path(os.path.realpath(text))
        for reading in readings_of(text) | readings_of(str(resolved)) if self.root else ():
            if not Path(os.path.realpath(reading)).is_relative_to(str(self.root)):
                raise CliError(
                    f"{quote(os.fspath(path))} is outside the server's root.",
                    code="outside_root",
                    hint=f"Use a path inside {self.root}.",
                )
        return resolved

    def exec(
        self,
        argv: Sequence[str | os.PathLike[str]],
        *,
        input: str | None = None,
        cwd: str | os.PathLike[str] | None = None,
        env: Mapping[str, str] | None = None,
        timeout: float | None = 60,
        check: bool = True,
    ) -> CompletedProcess[str]:
        """Run a program with no shell and return its output. `env` adds to the environment."""
        import subprocess

        if isinstance(argv, str):
            raise TypeError("ctx.exec takes a list of arguments, not a string")
        words = [os.fspath(word) for word in argv]
        data = input.encode(errors="surrogateescape") if input else None
        child, thread = None, _thread.get_ident()
        is_cleaning_up = thread == self._unwinding_thread  # as in a `finally` after Ctrl-C

        def is_starting() -> bool:  # an interrupt would lose track of the program
            return child is None and _thread.get_ident() == thread

        self._shields.append(is_starting)
        try:
            started = start_program(words, cwd, env, has_input=input is not None)
            self._program_started(started.pid)
            child = started
            if is_cleaning_up:
                output = output_of(started, data, timeout)
            else:
                output = self._wait_for(
                    lambda: output_of(started, data, timeout),
                    lambda: end_session(started.pid, self._stop_signal),
                )
            stdout, stderr = (each.decode(errors="surrogateescape") for each in output)
            if check and child.returncode:
                what = f"{words[0]} exited with status {child.returncode}"
                raise program_error("program_failed", what, stderr or stdout)
            return subprocess.CompletedProcess(words, child.returncode, stdout, stderr)
        except BaseException as error:
            if child:
                with child:
                    end_session(child.pid, self._stop_signal if self.cancelled else signal.SIGTERM)
            if not isinstance(error, subprocess.TimeoutExpired):
                raise
            said = (error.stderr or b"").decode(errors="surrogateescape")
            raise program_error(
                "program_timeout", f"{words[0]} ran over {timeout} s", said
            ) from None
        finally:
            self._shields.remove(is_starting)
            if child:
                self._program_ended(child.pid)

    def cancel(self) -> None:
        """Set `cancelled`, and end the program or coroutine that the command is waiting for."""
        self.cancelled = True
        for stop in self._on_cancel[:]:
            stop()

    def _interrupt(self, number: int) -> None:
        """For a signal handler. Where raising is not safe, `_wait_for` does it a moment later."""
        self._stop_signal, self._unwinding_thread = number, _thread.get_ident()
        drop_queued_work()
        self.cancel()
        if not any(shield() for shield in self._shields):
            raise KeyboardInterrupt

    def _wait_for(
        self,
        wait: Callable[[], Any],
        stop: Callable[[], object],
        shield: Callable[[], bool] = lambda: False,
    ) -> Any:
        """Return `wait()`. Cancelling calls `stop`, which must make `wait` return or raise."""
        self._on_cancel.append(stop)
        self._shields.append(shield)
        try:
            outcome = None if self.cancelled else wait()
        finally:
            self._shields.remove(shield)
            self._on_cancel.remove(stop)
        if self.cancelled:
            raise KeyboardInterrupt
        return outcome

    def _program_started(self, pid: int) -> None:
        self._programs.add(pid)

    def _program_ended(self, pid: int) -> None:
        self._programs.discard(pid)

    def _kill_programs(self) -> None:
        for pid in list(self._programs):
            end_session(pid)
        if "multiprocessing" in sys.modules:  # a pool's workers would carry on without us
            for child in sys.modules["multiprocessing"].active_children():
                child.kill()
