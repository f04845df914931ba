"""What a command prints, when that is its result."""

from __future__ import annotations

import codecs
import io
import os
import sys

from ..base.errors import CliError
from ..base.redaction import RedactingStream, redact, redacted_pieces
from ..base.stdio import (
    PIECE_LENGTH,
    flush_standard_streams,
    is_closed_pipe,
    is_open,
    pipe_error,
    read_at,
    redirect_to_devnull,
    reopen_closed_streams,
    reopen_stream,
    write_stderr,
)
from .relay import Relay

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

SPAWN_EVENTS = {"subprocess.Popen", "os.system", "os.exec", "os.fork", "os.posix_spawn", "os.spawn"}
STDOUT_PATHS = ("/dev/stdout", "/dev/fd/1", "/proc/self/fd/1")


class PrintedText:
    """While it is entered, descriptor 1 is `destination`, or else a temporary file."""

    has_hook = False
    holder: PrintedText | None = None  # the one that is entered, if it holds the text
    entrance = 1  # the descriptor that the command writes to

    def __init__(self, destination: int | None) -> None:
        self.is_held = destination is None
        self.descriptor = unnamed_file() if destination is None else destination
        self.destination = self.descriptor  # of descriptor 1
        self.pid = os.getpid()  # the process that must live on, to pass on what is held
        self.may_relay = sys.platform == "linux"
        self.relay: Relay | None = None
        self.start = self.end = 0  # of the text in the file; a child that lives on may add more
        self.stream = sys.stdout
        self.encoding: str = getattr(self.stream, "encoding", None) or "utf-8"

    def __enter__(self) -> None:
        if not PrintedText.has_hook:
            PrintedText.has_hook = True
            sys.addaudithook(before_another_writer)
        flush_c_streams()
        is_by_line = os.isatty(self.descriptor) or bool(os.environ.get("PYTHONUNBUFFERED"))
        self.configure("surrogateescape", is_by_line=is_by_line)
        os.dup2(self.destination, 1)
        RedactingStream.spares_stdout = True
        PrintedText.holder = self if self.is_held else None
        # On Windows, an object for a console can write to nothing else.
        self.needs_own_stream = sys.platform == "win32" and (os.isatty(1) or os.isatty(2))
        if self.needs_own_stream:
            reopen_stream(1)
            self.stream = sys.stdout
            self.configure("surrogateescape", is_by_line=is_by_line)

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        try:
            for stream in (sys.stdout, self.stream, sys.__stdout__):
                if stream and is_open(stream):
                    stream.flush()
            flush_c_streams()
            if isinstance(error, OSError) and is_closed_pipe(error) and has_no_reader(1):
                raise error
        except OSError as failure:
            redirect_to_devnull(1)  # or what is left in the buffers would go to stderr
            flush_standard_streams()
            raise pipe_error(failure, 1) from None
        finally:
            os.dup2(2, 1)
            RedactingStream.spares_stdout, PrintedText.holder = False, None
            reopen_closed_streams()
            if self.needs_own_stream:
                reopen_stream(1)
            else:
                self.configure("backslashreplace", is_by_line=True)
            if self.is_held and self.pid == os.getpid():
                self.end = self.relay.finish() if self.relay else os.fstat(self.descriptor).st_size

    def start_relay(self) -> None:
        """Do this only once something may open /dev/stdout, since it costs a process."""
        if self.may_relay:
            self.may_relay = False
            if os.path.exists("/bin/cat"):
                self.relay = Relay(self.entrance, self.descriptor)

    def configure(self, errors: str, *, is_by_line: bool) -> None:
        """Change the stream in place, since a module may have kept it at import."""
        flush_standard_streams()
        if isinstance(self.stream, io.TextIOWrapper) and is_open(self.stream):
            self.stream.reconfigure(
                errors=errors, newline="\n", line_buffering=is_by_line, write_through=False
            )

    def is_empty(self) -> bool:
        if PrintedText.holder is self:  # a command that is stuck is being ended by force
            self.end = os.fstat(self.descriptor).st_size
        return self.start == self.end

    def pieces(self) -> Iterator[str]:
        """Yield the text that is held."""
        decoder = codecs.getincrementaldecoder(self.encoding)("surrogateescape")
        for start in range(self.start, self.end, PIECE_LENGTH):
            data = read_at(self.descriptor, min(PIECE_LENGTH, self.end - start), start)
            yield decoder.decode(data, start + PIECE_LENGTH >= self.end)

    def move_to_stderr(self) -> None:
        for piece in redacted_pieces(self.pieces(), redact):
            write_stderr(piece)
        self.close()

    def close(self) -> None:
        if self.is_held:
            self.is_held, self.start = False, self.end
            os.close(self.descriptor)


def unnamed_file() -> int:
    """Return the descriptor of a new temporary file. Importing `tempfile` would double a call."""
    if sys.platform == "linux":
        for folder in (os.environ.get("TMPDIR") or "/tmp", "/dev/shm"):
            try:
                return os.open(folder, os.O_TMPFILE | os.O_RDWR | os.O_APPEND, 0o600)
            except OSError:
                pass
    import tempfile

    with tempfile.TemporaryFile("a+b") as file:
        return os.dup(file.fileno())


def before_another_writer(event: str, arguments: tuple[Any, ...]) -> None:
    """An audit hook that keeps prints and a child's output in order, without a write per line."""
    if not RedactingStream.spares_stdout:
        return
    if event in SPAWN_EVENTS or (event == "open" and str(arguments[0]) in STDOUT_PATHS):
        flush_standard_streams()
        holder = PrintedText.holder
        if holder is None or holder.pid != os.getpid() or event == "os.fork":
            return
        if event == "os.exec":
            message = "The command cannot replace its process while its output is being captured."
            hint = "Use subprocess.run. os.exec works only in a `-> None` command, in text mode."
            raise CliError(message, code="invalid_output", hint=hint)
        holder.start_relay()


def flush_c_streams() -> None:
    """Flush the buffers of C's `printf`, if any code that may have called it is loaded."""
    if "ctypes" in sys.modules or any(map(is_third_party_extension, list(sys.modules.items()))):
        import ctypes

        ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)


def is_third_party_extension(entry: tuple[str, object]) -> bool:
    name, module = entry
    if name.partition(".")[0] in sys.stdlib_module_names or type(module) is not type(sys):
        return False
    return str(vars(module).get("__file__")).endswith((".so", ".pyd"))


def has_no_reader(descriptor: int) -> bool:
    """Whether a pipe was closed by its reader. A BrokenPipeError may also be about a socket."""
    if sys.platform == "win32":
        return False  # there, the flush fails too
    import select

    poll = select.poll()
    poll.register(descriptor, 0)
    return bool(poll.poll(0))
