from datetime import date

from tracker.commands import _store
from tracker.commands._store import NOT_FOUND, IssueId, Store, Summary
from tracker.core import command


class Issue(Summary):
    author: str
    closed: date | None
    body: str
    comments: list[str]


@command(examples=["tracker issues 1 show"], errors=NOT_FOUND, read_only=True, concurrent=True)
def run(store: Store, issue_id: IssueId) -> Issue:
    """Show one issue, with its comments."""
    connection = store.open()
    row = _store.find(connection, issue_id)
    comments = connection.execute("SELECT text FROM comments WHERE issue = ?", (issue_id,))
    return {
        **_store.summary(row),
        "author": row["author"],
        "closed": _store.closed_on(row),
        "body": row["body"],
        "comments": [text for (text,) in comments],
    }
