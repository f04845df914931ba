"""A pipe in front of the file that holds a command's output."""

from __future__ import annotations

import os
import time

from ..base.errors import CliError
from ..base.stdio import read_at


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
        os.dup2(self.cat.stdin.fileno(), entrance, entrance == 1)  # type: ignore[union-attr]

    def finish(self) -> int:
        """Wait until the file has all that was written so far, and return the size of that.

        A marker shows when that is, as a child that lives on may keep the pipe open.
        """
        from contextlib import suppress
        from subprocess import TimeoutExpired

        start = os.fstat(self.file).st_size
        with suppress(TimeoutExpired):
            self.cat.communicate(self.marker, timeout=0.05)
        while True:
            has_ended = self.cat.poll() is not None
            if (place := read_at(self.file, 1 << 21, start).find(self.marker)) >= 0:
                return start + place
            if has_ended:
                hint = "Free some disk space."
                raise CliError("Cannot write the output.", code="write_failed", hint=hint)
            time.sleep(0.01)
