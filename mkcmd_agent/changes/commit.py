"""Making several changes to files as one.

All that needs disk space is staged first, with a journal. Then come the renames. Undoing them only
renames and removes, and the journal lets the next job do that for one that was killed.
"""

import hashlib
import json
import os
import shutil
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, TypedDict

from mkcmd_agent.runtime.core.base.stdio import ignore_os_error

STAGING = ".mkcmd-staging"
BINARY = getattr(os, "O_BINARY", 0)


class Content(NamedTuple):
    data: bytes
    mode: int  # the permissions of a new file; a replaced file keeps its old ones


class Journal(TypedDict):
    """The changes of a commit, by path from the root. File number N is backed up as N.old."""

    new_folders: list[str]
    files: list[tuple[str, str | None]]  # each path with its new digest, or None if it is removed


def commit(
    root: Path, changes: dict[Path, Content | None], before_finishing: Callable[[], None]
) -> None:
    """Apply all the changes, or none. A content of None removes the file.

    `before_finishing` is called at the end, and may raise to have everything undone.
    """
    staging = root / STAGING
    new_staging_parents = missing_folders([staging])
    try:
        for folder in [*new_staging_parents, staging]:
            folder.mkdir()
        for number, (target, content) in enumerate(changes.items()):
            if content:
                stage(staging, number, target, content)
        new_folders = missing_folders(changes)
        write_journal(root, new_folders, changes)
        for folder in new_folders:
            folder.mkdir()
        for number, (target, content) in enumerate(changes.items()):
            if content:
                os.replace(staging / f"{number}.new", target)
            else:
                os.replace(target, staging / f"{number}.old")
        for folder in {path.parent for path in (*changes, *new_folders)}:
            sync(folder)
        before_finishing()
    except BaseException:
        roll_back(root)
        for folder in reversed(new_staging_parents):
            ignore_os_error(os.rmdir, folder)
        raise
    (staging / "journal").unlink()
    clear(staging)


def missing_folders(files: Iterable[Path]) -> list[Path]:
    """Return the folders above these files that do not exist yet, outermost first."""
    return sorted({folder for file in files for folder in file.parents if not folder.exists()})


def stage(staging: Path, number: int, target: Path, content: Content) -> None:
    """Write a file's new content, and a copy of its old content, into the staging folder."""
    new = staging / f"{number}.new"
    write_durably(new, content)
    if target.exists():
        # A copy, not a rename: the file must never be missing for someone who reads it.
        sync(Path(shutil.copy2(target, staging / f"{number}.old")))
        shutil.copymode(target, new)


def write_journal(root: Path, new_folders: list[Path], changes: dict[Path, Content | None]) -> None:
    """Record the planned changes in the staging folder, so that `roll_back` can undo them."""
    journal: Journal = {
        "new_folders": [str(folder.relative_to(root)) for folder in new_folders],
        "files": [
            (str(target.relative_to(root)), digest(content.data) if content else None)
            for target, content in changes.items()
        ],
    }
    write_durably(root / STAGING / "draft", Content(json.dumps(journal).encode(), 0o600))
    os.replace(root / STAGING / "draft", root / STAGING / "journal")
    sync(root / STAGING)


def write_durably(file: Path, content: Content) -> None:
    with open(os.open(file, os.O_WRONLY | os.O_CREAT | BINARY, content.mode), "wb") as stream:
        stream.write(content.data)
        stream.flush()
        os.fsync(stream.fileno())


def sync(path: Path) -> None:
    """Flush a file or a folder to disk."""
    if sys.platform != "win32":
        descriptor = os.open(path, os.O_RDONLY)
        ignore_os_error(os.fsync, descriptor)  # some file systems cannot do it for a folder
        os.close(descriptor)


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def roll_back(root: Path) -> None:
    """Undo a commit that did not finish, if there was one. A file that was edited since stays."""
    staging = root / STAGING
    if staging.is_symlink() or not staging.is_dir():
        return
    if (staging / "journal").exists():
        journal: Journal = json.loads((staging / "journal").read_bytes())
        for number, (name, new_digest) in enumerate(journal["files"]):
            target, backup = root / name, staging / f"{number}.old"
            if not is_inside(root, target) or (staging / f"{number}.new").exists():
                continue
            if new_digest == (digest(target.read_bytes()) if target.is_file() else None):
                if os.path.lexists(backup):
                    os.replace(backup, target)
                else:
                    target.unlink(missing_ok=True)
        for name in reversed(journal["new_folders"]):
            if is_inside(root, root / name):
                ignore_os_error(os.rmdir, root / name)
    clear(staging)


def is_inside(root: Path, path: Path) -> bool:
    """Whether a path's folder, with symlinks resolved, is inside `root`."""
    return path.name != ".." and path.parent.resolve().is_relative_to(root)


def clear(staging: Path) -> None:
    """Remove the staging folder and its files, ignoring errors."""
    for file in staging.iterdir():
        ignore_os_error(os.unlink, file)
    ignore_os_error(os.rmdir, staging)
