"""The standard streams: stdout carries the answer and nothing else."""

from __future__ import annotations

import io
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TextIO

STREAM_NAMES = ("stdin", "stdout", "stderr")  # by descriptor
WINDOWS_CLOSED_PIPE = 22  # EINVAL


class PipeClosed(BaseException):
    """Whoever read stdout has left. Unlike BrokenPipeError, it cannot be a command's socket."""


def pipe_error(error: OSError, descriptor: int) -> BaseException:
    closed_on_windows = sys.platform == "win32" and error.errno == WINDOWS_CLOSED_PIPE
    if not (isinstance(error, BrokenPipeError) or closed_on_windows):
        return error
    point_at_nothing(descriptor)
    return PipeClosed()


def answer_writer(answer: TextIO, *, is_json: bool) -> Callable[[str], None]:
    """It writes at once, and past the buffers, as a stream may call it a million times."""
    raw, encoding = answer.buffer.raw, answer.encoding  # type: ignore[attr-defined]
    # Bytes that were no text, from a file's name or a program, go out as they came.
    errors = "strict" if is_json else "surrogateescape"

    def write(text: str) -> None:
        try:
            data = text.encode(encoding, errors)
        except UnicodeEncodeError:
            data = text.encode(encoding, "backslashreplace")
        if not is_json:
            answer.flush()  # what the command itself wrote there comes first
        try:
            written = raw.write(data)
            while written < len(data):
                written += raw.write(memoryview(data)[written:])
        except OSError as error:
            raise pipe_error(error, raw.fileno()) from None

    return write


class AnswerPipe(io.BufferedWriter):
    def write(self, data: Any, /) -> int:
        try:
            count = super().write(data)
            super().flush()
        except OSError as error:
            raise pipe_error(error, self.fileno()) from None
        return count

    def close(self) -> None:
        """Stay open: the result is still to come after a command's `with ctx.stdout`."""


def claim_stdout() -> TextIO:
    """Keep the real stdout to ourselves for good, and point descriptor 1 at stderr.

    That catches prints, C code and child processes alike, up to the last exit handler.
    """
    for descriptor, name in enumerate(STREAM_NAMES):
        if getattr(sys, name) is None:  # started with it closed; `dup` must not take its number
            point_at_nothing(descriptor)
            reopen_stream(descriptor)
    if sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ:
        for stream in (sys.stdin, sys.stdout, sys.stderr):  # a pipe gets the system's code page
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors=stream.errors)
    encoding, private = sys.stdout.encoding, os.dup(1)
    os.dup2(2, 1)
    sys.stdout.flush()
    reopen_stream(1)  # on Windows, the old object could write only to a console
    if sys.platform != "win32":
        for descriptor in (0, private):  # else a slow peer would cut a large input or result short
            ignore_os_error(os.set_blocking, descriptor, True)
        os.register_at_fork(after_in_child=lambda: os.dup2(2, private, inheritable=False))
    pipe = AnswerPipe(open(private, "wb", buffering=0, closefd=False))
    return io.TextIOWrapper(pipe, encoding, "backslashreplace", "\n", line_buffering=True)


def point_at_nothing(descriptor: int) -> None:
    nothing = os.open(os.devnull, os.O_RDWR)
    if nothing != descriptor:
        os.dup2(nothing, descriptor)
        os.close(nothing)


def reopen_stream(descriptor: int) -> None:
    stream = open(
        descriptor,
        "w" if descriptor else "r",
        buffering=1,
        encoding=getattr(sys.stderr, "encoding", "utf-8"),
        errors="backslashreplace",
        closefd=False,
    )
    setattr(sys, STREAM_NAMES[descriptor], stream)


def reopen_closed_streams() -> None:
    for descriptor, name in enumerate(STREAM_NAMES):
        if getattr(getattr(sys, name), "closed", True):
            reopen_stream(descriptor)


def flush_standard_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        if not stream.closed:
            ignore_os_error(stream.flush)


def write_stderr(text: str) -> None:
    try:
        sys.stderr.write(text)
        sys.stderr.flush()
    except (OSError, ValueError):  # closed: there is nowhere left to complain
        pass


def ignore_os_error(action: Callable[..., object], *arguments: object) -> bool:
    """Tells whether it worked."""
    try:
        action(*arguments)
    except OSError:
        return False
    return True
