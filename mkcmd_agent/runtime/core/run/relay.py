"""A pipe in front of the file that holds a command's output."""

from __future__ import annotations

import os
import time

from ..base.errors import CliError
from ..base.stdio import PIECE_LENGTH, read_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Relay:
    """Makes the descriptor `entrance` a pipe, which `cat` empties into `file`.

    Linux opens a file anew for `/dev/stdout`, so `echo > /dev/stdout` would erase what it holds.
    A thread could not do this job, since C code that holds the GIL would block it for ever.
    """

    def __init__(self, entrance: int, file: int) -> None:
        from subprocess import DEVNULL, PIPE, Popen

        self.file, self.marker = file, os.urandom(16)
        self.cat = Popen(
            ["/bin/cat"], 0, stdin=PIPE, stdout=file, stderr=DEVNULL, start_new_session=True
        )
        pipe: Any = self.cat.stdin
        os.dup2(pipe.fileno(), entrance, inheritable=entrance == 1)
        self.pipe = pipe

    def finish(self) -> int:
        """Wait until the file has all that was written so far, and return the size of that.

        A marker shows when that is, as a child that lives on may keep the pipe open.
        """
        from contextlib import suppress
        from subprocess import TimeoutExpired

        start = os.fstat(self.file).st_size
        with self.pipe, suppress(BrokenPipeError):
            self.pipe.write(self.marker)
        with suppress(TimeoutExpired):
            self.cat.wait(0.05)
        while True:
            has_ended, data = self.cat.poll() is not None, read_at(self.file, PIECE_LENGTH, start)
            if self.marker in data:
                return start + data.index(self.marker)
            if len(data) == PIECE_LENGTH:
                start += PIECE_LENGTH - len(self.marker)
            elif has_ended:
                hint = "Free some disk space."
                raise CliError("Cannot write the output.", code="write_failed", hint=hint)
            else:
                time.sleep(0.01)
