"""Files that lie in a source folder, but must never be shipped."""

from fnmatch import fnmatch
from pathlib import PurePosixPath

from mkcmd_agent.project.ledger import LEDGER_FILE

# The template's pyproject.toml has these too, for a plain `uv build`.
LITTER = """
    .env* *.env .*.sw? *.swp *.kate-swp *~ *.orig *.rej *.bak *.save .#* #*# .DS_Store .idea .vscode
""".split()
FOR_DEVELOPERS = ("AGENTS.md", LEDGER_FILE)  # these may ship, but no program reads them


def is_litter(path: str) -> bool:
    return any(fnmatch(part, pattern) for part in PurePosixPath(path).parts for pattern in LITTER)
