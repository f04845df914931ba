"""Turning a caller's text into a path."""

from __future__ import annotations

import os

MAX_SYMLINKS = 8


def expand_home(text: str) -> str:
    """Expand `~` and `~/...`. Any other leading `~`, as in `~$a.docx`, is part of a file name."""
    return os.path.expanduser(text) if text[:2] in ("~", "~/", "~" + os.sep) else text


def path_from_text(kind: type, text: str) -> object:
    """Make a path of class `kind`, with `~` expanded.

    `Path` drops the `./` from `./~` and `./-`. Those two are made absolute, so that the command
    does not take them for the home folder or for standard input.
    """
    path = kind(expand_home(text))
    looks_like_home = "~" in text and os.path.normpath(path).startswith("~")
    looks_like_stdin = str(path) == "-" and text != "-"
    return kind(os.getcwd(), path) if looks_like_home or looks_like_stdin else path


def path_interpretations(path: str) -> set[str]:
    """Return the ways in which a command might read a path: as it is, normalised, or expanded."""
    texts = {path, os.path.expandvars(path)}
    return texts | {os.path.normpath(text) for text in texts}


def is_stdout_path(path: str) -> bool:
    """Whether a path leads to /dev/stdout, which is redirected to stderr while a command runs."""
    for _ in range(MAX_SYMLINKS):
        folder, name = os.path.split(path)
        if name == "1" and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return True
        try:
            path = os.path.join(folder, os.readlink(path))
        except (OSError, ValueError):
            break
    return False
