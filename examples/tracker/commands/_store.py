"""The database, and the types that the commands share."""

import json
import sqlite3
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import date
from enum import Enum
from pathlib import Path
from typing import Annotated, Literal, TypedDict

from tracker.core import CliError, Param

IssueId = Annotated[int, Param(min=1, max=2**63 - 1, help="The issue's number.")]
Title = Annotated[str, Param(min=1, max=200, help="What is wrong, in one line.")]
Status = Literal["open", "closed"]
NOT_FOUND = {"not_found": "No issue has that number."}

SCHEMA = """
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS issues (
    id INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT NOT NULL, body TEXT NOT NULL,
    priority TEXT NOT NULL, labels TEXT NOT NULL, author TEXT NOT NULL, closed TEXT
);
CREATE TABLE IF NOT EXISTS comments (
    issue INTEGER NOT NULL REFERENCES issues ON DELETE CASCADE, text TEXT NOT NULL
);
"""


class Priority(Enum):
    LOW = "low"
    NORMAL = "normal"
    HIGH = "high"


@dataclass
class Draft:
    title: Title
    body: str = ""
    priority: Priority = Priority.NORMAL
    labels: list[str] = field(default_factory=list)
    author: str = "unknown"


class Summary(TypedDict):
    id: int
    title: str
    status: Status
    priority: Priority
    labels: list[str]


class Store:
    """The database, opened on first use. Only `create` makes its file, so reading leaves none."""

    def __init__(self, file: Path, stack: ExitStack) -> None:
        self.file, self.stack = file, stack

    def open(self, *, create: bool = False) -> sqlite3.Connection:
        """One transaction, which ends with the command."""
        connection = sqlite3.connect(self.file if create or self.file.exists() else ":memory:")
        self.stack.callback(connection.close)
        connection.row_factory = sqlite3.Row
        connection.executescript(SCHEMA)
        return self.stack.enter_context(connection)


def insert(connection: sqlite3.Connection, draft: Draft) -> Summary:
    row = connection.execute(
        "INSERT INTO issues VALUES (NULL, ?, ?, ?, ?, ?, NULL) RETURNING *",
        (draft.title, draft.body, draft.priority.value, json.dumps(draft.labels), draft.author),
    ).fetchone()
    return summary(row)


def find(connection: sqlite3.Connection, issue_id: int) -> sqlite3.Row:
    query = "SELECT * FROM issues WHERE id = ?"
    row: sqlite3.Row | None = connection.execute(query, (issue_id,)).fetchone()
    if row is None:
        raise CliError(f"No issue {issue_id}.", code="not_found", hint="List the issues first.")
    return row


def summary(row: sqlite3.Row) -> Summary:
    return {
        "id": row["id"],
        "title": row["title"],
        "status": "closed" if row["closed"] else "open",
        "priority": Priority(row["priority"]),
        "labels": json.loads(row["labels"]),
    }


def closed_on(row: sqlite3.Row) -> date | None:
    return date.fromisoformat(row["closed"]) if row["closed"] else None
