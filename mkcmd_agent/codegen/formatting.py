"""ruff lays out the source that we write."""

import subprocess
import tempfile
from pathlib import Path

from ruff import find_ruff_bin  # type: ignore[import-untyped]

TEMPLATE_SETTINGS = ["--isolated", "--line-length", "100"]


def ruff_format(folder: Path, *arguments: str, source: str = "") -> bytes:
    argv = [find_ruff_bin(), "format", "--no-cache", "--quiet", *arguments]
    process = subprocess.run(
        argv, cwd=folder, input=source.encode(), capture_output=True, check=True
    )
    return process.stdout


def format_in_project(root: Path, *arguments: str, source: str = "") -> bytes:
    """Run ruff with the project's own settings, or with ours if it rejects those."""
    try:
        return ruff_format(root, *arguments, source=source)
    except subprocess.CalledProcessError:  # the settings may be for another version of ruff
        return ruff_format(root, *arguments, *TEMPLATE_SETTINGS, source=source)


def formatted(source: str, file: str, root: Path) -> bytes:
    """Format source as the project at `root` would format its file `file`."""
    return format_in_project(root, "--stdin-filename", file, source=source)


def all_formatted(sources: dict[str, str], root: Path) -> dict[str, bytes]:
    """Format many sources in one run of ruff, with the settings of the project at `root`."""
    with tempfile.TemporaryDirectory() as scratch:
        files = {path: Path(scratch, f"m{number}.py") for number, path in enumerate(sources)}
        for path, file in files.items():
            file.write_bytes(sources[path].encode())
        format_in_project(root, "--no-respect-gitignore", "--config", "include=['*.py']", scratch)
        return {path: file.read_bytes().replace(b"\r\n", b"\n") for path, file in files.items()}


def format_folder(folder: Path) -> None:
    ruff_format(folder, "--no-respect-gitignore", *TEMPLATE_SETTINGS)
