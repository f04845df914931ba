from collections.abc import Iterator

from tracker.commands._store import Store, Summary, summary
from tracker.core import command


@command(examples=["tracker export --json-lines > issues.jsonl"], read_only=True, concurrent=True)
def run(store: Store) -> Iterator[Summary]:
    """Print every issue, however many there are."""
    for row in store.open().execute("SELECT * FROM issues ORDER BY id"):
        yield summary(row)
