"""A caller's text as a path."""

from __future__ import annotations

import os

MAX_SYMLINKS = 8


def expand_home(text: str) -> str:
    """Only `~` and `~/...`. Any other leading `~`, as in `~$a.docx`, is a file's name."""
    return os.path.expanduser(text) if text[:2] in ("~", "~/", "~" + os.sep) else text


def path_from_text(kind: type, text: str) -> object:
    path = kind(expand_home(text))
    # `Path` drops the `./` of `./~` and `./-`, which must not pass for a home or standard input.
    looks_special = "~" in text and os.path.normpath(path)[0] == "~"
    return kind(os.getcwd(), path) if looks_special or (text != "-" == str(path)) else path


def readings_of(path: str) -> set[str]:
    """Where a path leads as it is, after `normpath`, and after `expandvars`."""
    texts = {path, os.path.expandvars(path)}
    return texts | {os.path.normpath(text) for text in texts}


def names_stdout(path: str) -> bool:
    """Whether it is /dev/stdout by any name. Descriptor 1 leads to stderr while a command runs."""
    for _ in range(MAX_SYMLINKS):
        folder, name = os.path.split(path)
        if name == "1" and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return True
        try:
            path = os.path.join(folder, os.readlink(path))
        except (OSError, ValueError):
            break
    return False
