"""`Context`, the `ctx` parameter of a command."""

from __future__ import annotations

import os
import sys

from ..base.errors import CliError
from ..base.paths import expand_home, path_interpretations
from ..base.redaction import quote, redact
from ..base.stdio import write_stderr
from .cancellation import Cancellation
from .progress import progress_bar
from .run_program import run_program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from pathlib import Path
    from subprocess import CompletedProcess
    from typing import Literal, TextIO


class Context:
    """The current call. Give `run` a parameter of this type to log, or to run other programs.

    A unit test can pass `Context()`.

    Attributes:
        surface: How the command was called: "cli" or "mcp".
        json: Whether the caller gets JSON rather than text.
        stdout: The real stdout in text mode. With JSON or on MCP, it is stderr.
        root: On MCP, the folder that callers' paths must stay in. Otherwise None.
        given: The names of the parameters that the caller set, even to null.
    """

    surface: Literal["cli", "mcp"] = "cli"
    json = False
    root: str | None = None
    given: frozenset[str] = frozenset()

    def __init__(self, cancellation: Cancellation | None = None) -> None:
        self.stdout: TextIO = sys.stderr
        self._cancellation = cancellation or Cancellation()

    def __class_getitem__(cls, _arguments: object) -> type:
        return cls  # code that was written for an MCP framework says `Context[Session, State]`

    @property
    def cancelled(self) -> bool:
        """Whether the call was cancelled. Only the main thread gets KeyboardInterrupt."""
        return self._cancellation.is_requested

    def cancel(self) -> None:
        """Cancel the call, and stop the program or coroutine that the command is waiting for."""
        self._cancellation.request()

    def log(self, text: object) -> None:
        """Write a line to stderr, with secrets replaced by `***`."""
        progress_bar.clear()
        write_stderr(redact(str(text)) + "\n")

    def progress(self, done: float, total: float | None = None, message: str = "") -> None:
        """Report progress: draw a bar at a terminal, or notify an MCP client."""
        progress_bar.draw(done, total, message)

    def path(self, path: str | os.PathLike[str]) -> Path:
        """Resolve `~` and symlinks in a path. On MCP, a path outside the root is an error."""
        from pathlib import Path

        text = expand_home(os.fspath(path))
        resolved = Path(os.path.realpath(text))
        if self.root:
            for interpretation in path_interpretations(text) | path_interpretations(str(resolved)):
                if not Path(os.path.realpath(interpretation)).is_relative_to(self.root):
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
        """Run a program without a shell, and return its exit code and output.

        Args:
            argv: The program and its arguments.
            input: Text for its stdin, which is otherwise empty.
            cwd: Its working directory.
            env: Environment variables to add to the current ones.
            timeout: Seconds until it is killed, or None for no limit.
            check: Whether a non-zero exit code raises a CliError.
        """
        if isinstance(argv, str):
            raise TypeError("ctx.exec takes a list of arguments, not a string")
        words = [os.fspath(word) for word in argv]
        return run_program(words, input, cwd, env, timeout, self._cancellation, check=check)
