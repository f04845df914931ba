from datetime import date
from typing import TypedDict

from tracker.commands._store import Store, Summary, summary
from tracker.core import command


class Purged(TypedDict):
    deleted: bool
    issues: list[Summary]


@command(
    examples=["tracker purge --before 2026-01-01 --dry-run", "tracker purge --yes"],
    destructive=True,
    confirm=lambda arguments: not arguments["dry_run"],
)
def run(store: Store, before: date = date.max, dry_run: bool = False) -> Purged:
    """Delete closed issues and their comments, for good.

    Args:
        before: Only those closed before this day.
        dry_run: Show what would go, and delete nothing.
    """
    connection = store.open()
    day = (before.isoformat(),)
    rows = connection.execute("SELECT * FROM issues WHERE closed < ?", day).fetchall()
    if not dry_run:
        connection.execute("DELETE FROM issues WHERE closed < ?", day)
    return {"deleted": not dry_run, "issues": [summary(row) for row in rows]}
