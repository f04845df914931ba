"""A job's changes as data, and the one place that applies them: all, or none."""

import itertools
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mkcmd_agent.changes.commit import Content, commit
from mkcmd_agent.runtime.core import CliError

BACKUP_FOLDER = ".mkcmd-backup"


class Plan:
    """The files that a job will write or remove.

    Paths are relative to `root`, with forward slashes.
    """

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.writes: dict[str, bytes] = {}
        self.modes: dict[str, int] = {}  # permissions of new files; replaced files keep theirs
        self.removals: list[str] = []
        self.backups: list[str] = []
        self.saved: dict[str, bytes] = {}  # the files to write in the backup folder
        self.backup_folder = ""

    def target(self, path: str) -> Path:
        """Return the real path of a file, and refuse a symlink that leads out of the project."""
        resolved = Path(os.path.realpath(self.root / path))
        if not resolved.is_relative_to(self.root):
            raise CliError(
                f"{path} leads out of the project through a symlink, to {resolved}.",
                code="unsafe_path",
                hint="Replace the symlink with a real file or folder.",
            )
        return resolved

    def read(self, path: str) -> bytes | None:
        """Return a project file's content on disk, or None if it does not exist."""
        try:
            return self.target(path).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise write_failed(error) from None

    def write(self, path: str, content: bytes, *, backup: bool = False, mode: int = 0o666) -> None:
        """Plan to write a file. With `backup`, keep a copy of the old content if it differs."""
        if backup and self.read(path) != content:
            self.back_up(path)
        self.writes[path], self.modes[path] = content, mode

    def remove(self, path: str, *, backup: bool = False) -> None:
        self.target(path)  # raises if the path leads out of the project
        if backup:
            self.back_up(path)
        self.removals.append(path)

    def back_up(self, path: str) -> None:
        """Plan a copy of a file, if it exists, in this job's numbered backup folder."""
        if (content := self.read(path)) is None:
            return
        if not self.backup_folder:
            folders = (f"{BACKUP_FOLDER}/{number}" for number in itertools.count(1))
            self.backup_folder = next(f for f in folders if not os.path.lexists(self.root / f))
            if self.read(f"{BACKUP_FOLDER}/.gitignore") is None:
                self.saved[f"{BACKUP_FOLDER}/.gitignore"] = b"*\n"
        copy = f"{self.backup_folder}/{path}"
        self.saved[copy], self.modes[copy] = content, self.target(path).stat().st_mode & 0o777
        self.backups.append(copy)

    def apply(self, *, dry_run: bool = False) -> None:
        """Make all the planned changes, or none. A dry run only checks that they are possible."""
        changes: dict[Path, Content | None] = {}
        for path, data in {**self.saved, **self.writes}.items():
            target = self.target(path)
            if (other := changes.get(target)) and other.data != data:
                message = (
                    f"{path} and another generated file are the same file, {target}, through a"
                    " symlink."
                )
                raise CliError(message, code="unsafe_path", hint="Replace the symlink with a file.")
            changes[target] = Content(data, self.modes.get(path, 0o666))
        changes |= {self.root / path: None for path in self.removals}
        try:
            for target in changes:
                check_writable(target)
            if changes and not dry_run:
                with signals_deferred() as raise_pending:
                    commit(self.root, changes, raise_pending)
        except OSError as error:
            raise write_failed(error) from None


def write_failed(error: OSError) -> CliError:
    place = f" {error.filename2 or error.filename}" if error.filename else ""
    return CliError(
        f"Cannot write{place}: {error.strerror}. Nothing was changed.",
        code="write_failed",
        hint="Check the path, its permissions and the free space, then run it again.",
    )


def check_writable(target: Path) -> None:
    """Raise the OSError that writing to this path would cause, as far as a dry run can tell."""
    if target.is_dir():
        raise OSError(0, "it is a folder", str(target))
    if target.exists() and not os.access(target, os.W_OK):
        raise OSError(0, "it is read-only", str(target))
    folder = next(parent for parent in target.parents if os.path.lexists(parent))
    if not folder.is_dir():
        raise OSError(0, "it is not a folder", str(folder))
    if not os.access(folder, os.W_OK | os.X_OK):
        raise OSError(0, "it is read-only", str(folder))


@contextmanager
def signals_deferred() -> Iterator[Callable[[], None]]:
    """Hold signals back until the yielded function is called, so that none interrupts a rename."""
    pending: list[int] = []
    signal_numbers = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32":
        signal_numbers.append(signal.SIGHUP)
    if threading.current_thread() is not threading.main_thread():
        signal_numbers = []
    previous_handlers = {
        number: signal.signal(number, lambda n, _: pending.append(n)) for number in signal_numbers
    }

    def raise_pending() -> None:
        for number in pending:
            if callable(handler := previous_handlers[signal.Signals(number)]):
                handler(number, None)

    try:
        yield raise_pending
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)
