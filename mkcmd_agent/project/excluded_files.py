"""Files that lie in a source folder, but must never be shipped."""

from fnmatch import fnmatch
from pathlib import PurePosixPath

API_STATE_FILE = "_api.json"

# The template's pyproject.toml has these too, for a plain `uv build`.
EXCLUDED_FILES = """
    .env* *.env .*.sw? *.swp *.kate-swp *~ *.orig *.rej *.bak *.save .#* #*# .DS_Store .idea .vscode
""".split()
FOR_DEVELOPERS = ("AGENTS.md", API_STATE_FILE)  # these may ship, but no program reads them


def is_excluded(path: str) -> bool:
    return any(
        fnmatch(part, pattern) for part in PurePosixPath(path).parts for pattern in EXCLUDED_FILES
    )
