"""A job's changes as data, and the one place that applies them: all, or none."""

import itertools
import os
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from mkcmd_agent.runtime.core import CliError, ignore_os_error

BACKUP_FOLDER = ".mkcmd-backup"


class Plan:
    """Paths are relative to `root`, with forward slashes."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.writes: dict[str, bytes] = {}
        self.modes: dict[str, int] = {}  # for new files; one that is replaced keeps its own
        self.removals: list[str] = []
        self.backups: list[str] = []
        self.saved: dict[str, bytes] = {}
        self.backup_folder = ""

    def target(self, path: str) -> Path:
        resolved = Path(os.path.realpath(self.root / path))
        if not resolved.is_relative_to(self.root):
            raise CliError(
                f"{path} leads out of the project through a symlink, to {resolved}.",
                code="unsafe_path",
                hint="Replace the symlink with a real file or folder.",
            )
        return resolved

    def read(self, path: str) -> bytes | None:
        try:
            return self.target(path).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise write_failed(error) from None

    def write(self, path: str, content: bytes, *, backup: bool = False, mode: int = 0o666) -> None:
        if backup and self.read(path) != content:
            self.back_up(path)
        self.writes[path], self.modes[path] = content, mode

    def remove(self, path: str, *, backup: bool = False) -> None:
        self.target(path)
        if backup:
            self.back_up(path)
        self.removals.append(path)

    def back_up(self, path: str) -> None:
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
        writes = {
            self.target(path): (content, self.modes.get(path, 0o666))
            for path, content in {**self.saved, **self.writes}.items()
        }
        removals = [self.root / path for path in self.removals]
        try:
            for target in (*writes, *removals):
                check_writable(target)
            if not dry_run:
                with signals_deferred() as raise_pending:
                    commit(writes, removals, raise_pending)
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
    """What a dry run can know of a write without trying it."""
    if target.is_dir():
        raise OSError(0, "it is a folder", str(target))
    if target.exists() and not os.access(target, os.W_OK):
        raise OSError(0, "it is read-only", str(target))
    folder = next(parent for parent in target.parents if os.path.lexists(parent))
    if not folder.is_dir():
        raise OSError(0, "it is not a folder", str(folder))
    if not os.access(folder, os.W_OK | os.X_OK):
        raise OSError(0, "it is read-only", str(folder))


def commit(
    writes: dict[Path, tuple[bytes, int]], removals: list[Path], raise_pending: Callable[[], None]
) -> None:
    """Stage all that needs disk space, then rename. Undoing only renames and removes."""
    tag = os.urandom(4).hex()
    with ExitStack() as undo, ExitStack() as tidy:
        scraps: list[Path] = []

        def beside(target: Path, suffix: str) -> Path:
            scraps.append(target.with_name(f".mkcmd-{tag}-{len(scraps)}.{suffix}"))
            undo.callback(ignore_os_error, os.unlink, scraps[-1])
            return scraps[-1]

        staged = []
        for target, (content, mode) in writes.items():
            for folder in reversed(target.parents):
                if not folder.exists():
                    folder.mkdir()
                    undo.callback(ignore_os_error, os.rmdir, folder)
            new, old = beside(target, "new"), None
            with open(os.open(new, os.O_WRONLY | os.O_CREAT | BINARY, mode), "wb") as file:
                file.write(content)
            if target.exists():
                # A copy, not a rename: the file must never be missing for someone who reads it.
                old = shutil.copy2(target, beside(target, "old"))
                shutil.copymode(target, new)
            staged.append((new, target, old))
        for new, target, old in staged:
            os.replace(new, target)
            undo.callback(
                ignore_os_error, *((os.replace, old, target) if old else (os.unlink, target))
            )
        for target in removals:
            aside = beside(target, "old")
            os.replace(target, aside)
            undo.callback(ignore_os_error, os.replace, aside, target)
        raise_pending()
        undo.pop_all()
        for scrap in scraps:
            tidy.callback(ignore_os_error, os.unlink, scrap)


BINARY = getattr(os, "O_BINARY", 0)


@contextmanager
def signals_deferred() -> Iterator[Callable[[], None]]:
    """Hold Ctrl-C until the caller asks for it, so that it never lands inside a step or an undo."""
    pending: list[int] = []
    numbers = [signal.SIGINT, signal.SIGTERM] + ([] if sys.platform == "win32" else [signal.SIGHUP])
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    before = {number: signal.signal(number, lambda n, _: pending.append(n)) for number in numbers}

    def raise_pending() -> None:
        for number in pending:
            if callable(handler := before[signal.Signals(number)]):
                handler(number, None)

    try:
        yield raise_pending
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
