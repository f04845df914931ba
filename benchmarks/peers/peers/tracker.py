"""The example tracker's `issues list` with no framework, and then in each of four.

Each declares all the tracker's commands, as such a program would, but only `list` has a body.
"""

import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date
from enum import Enum
from pathlib import Path
from typing import Annotated, Literal

DB = Path("tracker.db")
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
    title: str
    body: str = ""
    priority: Priority = Priority.NORMAL
    labels: list[str] = field(default_factory=list)
    author: str = "unknown"


def list_issues(db, limit):
    with closing(sqlite3.connect(db if db.exists() else ":memory:")) as connection:
        connection.executescript(SCHEMA)
        rows = connection.execute("SELECT id, title FROM issues LIMIT ?", [limit]).fetchall()
    print(json.dumps(rows))


def bare():
    list_issues(DB, 20)


def with_argparse():
    import argparse

    parser = argparse.ArgumentParser()
    parser.add_argument("--db", type=Path, default=DB)
    top = parser.add_subparsers()
    issues = top.add_parser("issues").add_subparsers()
    priorities = [each.value for each in Priority]

    def declare(group, name, *arguments):
        command = group.add_parser(name)
        command.add_argument("--json", action="store_true")
        for argument, options in arguments:
            command.add_argument(argument, **options)

    issue_id, switch = ("issue_id", {"type": int}), {"action": "store_true"}
    priority, label = ("--priority", {"choices": priorities}), ("--label", {})
    limit, status = ("--limit", {"type": int, "default": 20}), {"choices": ["open", "closed"]}
    declare(issues, "list", ("--status", status), priority, label, ("--search", {}), limit)
    declare(issues, "create", ("title", {}), ("--author", {}), ("--body", {}), priority, label)
    declare(issues, "show", issue_id)
    declare(issues, "comment", issue_id, ("--text", {}))
    declare(issues, "close", issue_id, ("--on", {"type": date.fromisoformat}))
    declare(top, "import", ("--issue", {"action": "append"}))
    declare(top, "export")
    declare(top, "purge", ("--before", {}), ("--dry-run", switch), ("--yes", switch))
    given = parser.parse_args()
    list_issues(given.db, given.limit)


def with_click():
    import click

    option, issue_id = click.option, click.argument("issue_id", type=int)
    priority = option("--priority", type=click.Choice([each.value for each in Priority]))
    top = click.group()(option("--db", type=Path, default=DB)(lambda db: None))
    issues = top.group("issues")(lambda: None)

    def declare(group, name, *parameters):
        def run(limit=20, **_):
            list_issues(DB, limit)

        for parameter in (option("--json", is_flag=True), *parameters):
            run = parameter(run)
        group.command(name)(run)

    status = option("--status", type=click.Choice(["open", "closed"]))
    label, limit = option("--label"), option("--limit", type=click.IntRange(1, 10_000), default=20)
    declare(issues, "list", status, priority, label, option("--search"), limit)
    title = click.argument("title")
    declare(issues, "create", title, option("--author"), option("--body"), priority, label)
    declare(issues, "show", issue_id)
    declare(issues, "comment", issue_id, option("--text"))
    declare(issues, "close", issue_id, option("--on", type=click.DateTime()))
    declare(top, "import", option("--issue", multiple=True))
    declare(top, "export")
    switches = [option(name, is_flag=True) for name in ("--dry-run", "--yes")]
    declare(top, "purge", option("--before"), *switches)
    top()


def declare_typed(top, issues, at_least_one):
    @issues.command(name="list")
    def list_(
        status: Literal["open", "closed"] | None = None,
        priority: Priority | None = None,
        label: str | None = None,
        search: str = "",
        limit: Annotated[int, at_least_one] = 20,
        json: bool = False,
    ):
        list_issues(DB, limit)

    def create(title: str, author: str = "", body: str = "", label: list[str] | None = None): ...
    def show(issue_id: int, json: bool = False): ...
    def comment(issue_id: int, text: str = "", json: bool = False): ...
    def close(issue_id: int, on: str | None = None, json: bool = False): ...
    def import_(issue: list[str] | None = None, json: bool = False): ...
    def export(json: bool = False): ...
    def purge(before: str = "", dry_run: bool = False, yes: bool = False, json: bool = False): ...

    for function in (create, show, comment, close):
        issues.command(name=function.__name__)(function)
    for function in (import_, export, purge):
        top.command(name=function.__name__.rstrip("_"))(function)


def with_typer():
    import typer

    top, issues = typer.Typer(), typer.Typer()
    top.add_typer(issues, name="issues")
    declare_typed(top, issues, typer.Option(min=1))
    top()


def with_cyclopts():
    import cyclopts

    top, issues = cyclopts.App(), cyclopts.App(name="issues")
    top.command(issues)
    declare_typed(top, issues, cyclopts.Parameter(validator=cyclopts.validators.Number(gte=1)))
    top()
