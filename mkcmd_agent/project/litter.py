"""Files that lie in a source folder, but must never be shipped."""

from fnmatch import fnmatch
from pathlib import PurePosixPath

# The template's pyproject.toml has these too, for a plain `uv build`.
LITTER = """
    .env* *.env .*.sw? *.swp *.kate-swp *~ *.orig *.rej *.bak *.save .#* #*# .DS_Store .idea .vscode
""".split()


def is_litter(path: str) -> bool:
    return any(fnmatch(part, pattern) for part in PurePosixPath(path).parts for pattern in LITTER)
