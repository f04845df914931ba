"""What a command may ask of the call that it serves."""

from __future__ import annotations

import os
import sys
import time

from .errors import CliError
from .programs import end_session, program_error, start_program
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


class Context:
    """The `ctx` parameter of `run`. A unit test can pass `Context()`."""

    surface: Literal["cli", "mcp"] = "cli"
    json = False
    cancelled = False
    root: str | None = None  # set on MCP: the folder that callers' paths must stay in
    _bar_drawn_at = 0.0

    def __init__(self) -> None:
        self.stdout: TextIO = sys.stderr
        self._on_cancel: list[Callable[[], object]] = []

    def log(self, text: object) -> None:
        """Write a line to stderr, with secrets taken out."""
        self.clear_progress()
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

    def clear_progress(self) -> None:
        if self._bar_drawn_at:
            self._bar_drawn_at = 0.0
            write_stderr("\r\x1b[K")

    def path(self, path: str | os.PathLike[str]) -> Path:
        """Resolve a path, symlinks included. On MCP, one that leaves the root is refused."""
        from pathlib import Path

        resolved = Path(os.path.realpath(path))
        if self.root is not None and not resolved.is_relative_to(self.root):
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
        with start_program(words, cwd, env, has_input=input is not None) as child:
            try:
                data = input.encode(errors="surrogateescape") if input else None
                output = self.wait_for(
                    lambda: child.communicate(data, timeout), lambda: end_session(child.pid)
                )
                stdout, stderr = (each.decode(errors="replace") for each in output)
                if check and child.returncode:
                    what = f"{words[0]} exited with status {child.returncode}"
                    raise program_error("program_failed", what, stderr or stdout)
            except BaseException as error:
                end_session(child.pid)
                if not isinstance(error, subprocess.TimeoutExpired):
                    raise
                said = (error.stderr or b"").decode(errors="replace")
                what = f"{words[0]} ran over {timeout} s"
                raise program_error("program_timeout", what, said) from None
        return subprocess.CompletedProcess(words, child.returncode, stdout, stderr)

    def cancel(self) -> None:
        """Set `cancelled`, and end the program or coroutine that the command is waiting for."""
        self.cancelled = True
        for stop in self._on_cancel[:]:
            stop()

    def wait_for(self, wait: Callable[[], Any], stop: Callable[[], object]) -> Any:
        """Return `wait()`. Cancelling calls `stop`, which must make `wait` return or raise."""
        self._on_cancel.append(stop)
        try:
            outcome = None if self.cancelled else wait()
        finally:
            self._on_cancel.remove(stop)
        if self.cancelled:
            raise KeyboardInterrupt
        return outcome
