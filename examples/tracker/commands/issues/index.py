from typing import TypedDict

from tracker.commands._store import Store
from tracker.core import command


class Counts(TypedDict):
    open: int
    closed: int


@command(examples=["tracker issues"], read_only=True, concurrent=True)
def run(store: Store) -> Counts:
    """Count the open and the closed issues."""
    connection = store.open()
    total, closed = connection.execute("SELECT count(*), count(closed) FROM issues").fetchone()
    return {"open": total - closed, "closed": closed}
