"""The registry: one route for each command, in the order that help lists them."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from tracker.commands._store import Store
from tracker.core import CliError, Param, setup

COMMANDS = [
    "issues",
    "issues list",
    "issues create",
    "issues <issue_id> show",
    "issues <issue_id> comment",
    "issues <issue_id> close",
    "import",
    "export",
    "purge",
]


@setup
def open_store(
    db: Annotated[Path, Param(env="TRACKER_DB")] = Path("tracker.db"),
) -> Iterator[Store]:
    """Give each command the database, and commit if it succeeds.

    Args:
        db: The SQLite file.
    """
    try:
        with ExitStack() as stack:
            yield Store(db, stack)
    except sqlite3.DatabaseError as error:
        raise CliError(f"Cannot use {db}: {error}.", code="bad_db", hint="Check --db.") from error
