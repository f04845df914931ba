from datetime import date

from tracker.commands import _store
from tracker.commands._store import NOT_FOUND, IssueId, Store, Summary
from tracker.core import command


@command(examples=["tracker issues 1 close"], errors=NOT_FOUND, destructive=False, idempotent=True)
def run(store: Store, issue_id: IssueId, on: date | None = None) -> Summary:
    """Close an issue.

    Args:
        on: The day it was solved; today, unless given.
    """
    connection = store.open()
    connection.execute(
        "UPDATE issues SET closed = ? WHERE id = ? AND closed IS NULL",
        ((on or date.today()).isoformat(), issue_id),
    )
    return _store.summary(_store.find(connection, issue_id))
