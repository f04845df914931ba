"""ruff lays out the source that we write."""

import subprocess
from pathlib import Path

from ruff import find_ruff_bin  # type: ignore[import-untyped]

TEMPLATE_SETTINGS = ["--isolated", "--line-length", "100"]


def ruff_format(folder: Path, *arguments: str, source: str = "") -> bytes:
    argv = [find_ruff_bin(), "format", "--no-cache", "--quiet", *arguments]
    done = subprocess.run(argv, cwd=folder, input=source.encode(), capture_output=True, check=True)
    return done.stdout


def formatted(source: str, file: str, root: Path) -> bytes:
    """In the style of the project at `root`, where it will be `file`."""
    try:
        return ruff_format(root, "--stdin-filename", file, source=source)
    except subprocess.CalledProcessError:  # the owner's settings are for another ruff
        return ruff_format(root, "--stdin-filename", file, *TEMPLATE_SETTINGS, source=source)


def format_folder(folder: Path) -> None:
    ruff_format(folder, "--no-respect-gitignore", *TEMPLATE_SETTINGS)
