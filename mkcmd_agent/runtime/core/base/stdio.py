"""The standard streams. Stdout carries the command's result, and nothing else."""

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
PIECE_LENGTH = 256 * 1024  # long output is passed on in pieces of about this size


class PipeClosed(BaseException):
    """The reader of stdout has closed it.

    A BrokenPipeError could come from a command's own socket.
    """


def is_closed_pipe(error: OSError) -> bool:
    closed_on_windows = sys.platform == "win32" and error.errno == WINDOWS_CLOSED_PIPE
    return isinstance(error, BrokenPipeError) or closed_on_windows


def pipe_error(error: OSError, descriptor: int) -> BaseException:
    """Turn an error from writing to stdout into PipeClosed, if that is what it means."""
    if not is_closed_pipe(error):
        return error
    redirect_to_devnull(descriptor)
    return PipeClosed()


def write_all(write: Callable[[Any], int], data: bytes) -> None:
    """Call an unbuffered file's `write` until all the data is written. One call may write less."""
    written = write(data)
    while written < len(data):
        written += write(memoryview(data)[written:])


def read_at(descriptor: int, count: int, start: int) -> bytes:
    if sys.platform != "win32":  # a child that is still writing would move the position
        return os.pread(descriptor, count, start)
    os.lseek(descriptor, start, os.SEEK_SET)
    return os.read(descriptor, count)


def stdout_writer(stdout: TextIO, *, is_json: bool) -> Callable[[str], None]:
    """Return a function that writes text to stdout at once.

    It bypasses Python's buffers, since a stream may call it a million times.
    """
    raw, encoding = stdout.buffer.raw, stdout.encoding  # type: ignore[attr-defined]
    write_bytes = raw.write
    # In text mode, undecodable bytes from a file name or another program go out unchanged.
    errors = "strict" if is_json else "surrogateescape"

    def write(text: str) -> None:
        try:
            data = text.encode(encoding, errors)
        except UnicodeEncodeError:
            data = text.encode(encoding, "backslashreplace")
        if not is_json:
            stdout.flush()  # what the command wrote to `ctx.stdout` comes first
        try:
            write_all(write_bytes, data)
        except OSError as error:
            raise pipe_error(error, raw.fileno()) from None

    return write


class StdoutPipe(io.BufferedWriter):
    """The binary layer of the real stdout. It flushes each write, and raises PipeClosed."""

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
    """Return a private copy of the real stdout, and redirect descriptor 1 to stderr for good.

    Output from `print`, C code and child processes then goes to stderr, even in exit handlers.
    """
    for descriptor, name in enumerate(STREAM_NAMES):
        if getattr(sys, name) is None:  # closed at start; `dup` must not reuse its descriptor
            redirect_to_devnull(descriptor)
            reopen_stream(descriptor)
    if sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ:
        for stream in (sys.stdin, sys.stdout, sys.stderr):  # a pipe gets the system's code page
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors=stream.errors)
    encoding, stdout_copy = sys.stdout.encoding, os.dup(1)
    os.dup2(2, 1)
    sys.stdout.flush()
    reopen_stream(1)  # on Windows, the old object could write only to a console
    if sys.platform != "win32":
        # On a non-blocking pipe, a large input or result could be cut short.
        for descriptor in (0, stdout_copy):
            ignore_os_error(os.set_blocking, descriptor, True)
        os.register_at_fork(after_in_child=lambda: os.dup2(2, stdout_copy, inheritable=False))
    pipe = StdoutPipe(open(stdout_copy, "wb", buffering=0, closefd=False))
    return io.TextIOWrapper(pipe, encoding, "backslashreplace", "\n", line_buffering=True)


def redirect_to_devnull(descriptor: int) -> None:
    devnull = os.open(os.devnull, os.O_RDWR)
    if devnull != descriptor:
        os.dup2(devnull, descriptor)
        os.close(devnull)


def reopen_stream(descriptor: int) -> None:
    """Replace `sys.stdin`, `sys.stdout` or `sys.stderr` with a new object for the descriptor."""
    stream = open(
        descriptor,
        "w" if descriptor else "r",
        buffering=1,
        encoding=getattr(sys.stderr, "encoding", "utf-8"),
        errors="backslashreplace",
        closefd=False,
    )
    setattr(sys, STREAM_NAMES[descriptor], stream)


def is_open(stream: object) -> bool:
    try:
        return not getattr(stream, "closed", True)
    except ValueError:  # a command has detached its buffer
        return False


def reopen_closed_streams() -> None:
    """Reopen each standard stream that a command has closed."""
    for descriptor, name in enumerate(STREAM_NAMES):
        if not is_open(getattr(sys, name)):
            reopen_stream(descriptor)


def flush_standard_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        if is_open(stream):
            ignore_os_error(stream.flush)


def write_stderr(text: str) -> None:
    try:
        sys.stderr.write(text)
        sys.stderr.flush()
    except (OSError, ValueError):  # closed: there is nowhere left to complain
        pass


def ignore_os_error(action: Callable[..., object], *arguments: object) -> bool:
    """Call `action`, and return False if it raised an OSError."""
    try:
        action(*arguments)
    except OSError:
        return False
    return True
