"""One job at a time in a project, from its first read to its last write."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mkcmd_agent.changes.commit import roll_back


@contextmanager
def locked(root: Path) -> Iterator[None]:
    """Lock a project. The lock leaves no file in it, and ends with the process that holds it."""
    if sys.platform == "win32":
        import hashlib
        import msvcrt
        import tempfile

        name = hashlib.sha256(os.fsencode(root)).hexdigest()[:16]
        file = os.path.join(tempfile.gettempdir(), f"mkcmd-{name}.lock")
        descriptor = os.open(file, os.O_RDWR | os.O_CREAT)
    else:
        import fcntl

        descriptor = os.open(root, os.O_RDONLY)
    try:
        if sys.platform == "win32":
            while True:
                with suppress(OSError):  # each try gives up after ten seconds
                    msvcrt.locking(descriptor, msvcrt.LK_LOCK, 1)
                    break
        else:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        roll_back(root)  # undo the unfinished changes of an earlier job that was killed
        yield
    finally:
        os.close(descriptor)
