from typing import Annotated

from tracker.commands._store import NOT_FOUND, IssueId, Store, find
from tracker.core import Flag, Param, command


@command(
    examples=['tracker issues 1 comment --text "Seen on Linux too."'],
    errors=NOT_FOUND,
    destructive=False,
)
def run(
    store: Store, issue_id: IssueId, text: Annotated[str, Param(min=1), Flag(from_file=True)]
) -> None:
    """Add a comment to an issue.

    Args:
        text: What to say.
    """
    connection = store.open()
    find(connection, issue_id)
    connection.execute("INSERT INTO comments VALUES (?, ?)", (issue_id, text))
