from typing import Annotated

from tracker.commands._store import Priority, Status, Store, Summary, summary
from tracker.core import Flag, Param, command

QUERY = """
SELECT * FROM issues
WHERE (:status IS NULL OR (closed IS NULL) = (:status = 'open'))
  AND (:priority IS NULL OR priority = :priority)
  AND (:label IS NULL OR :label IN (SELECT value FROM json_each(labels)))
  AND instr(lower(title || ' ' || body), lower(:search))
ORDER BY id LIMIT :limit
"""


@command(
    examples=["tracker issues list --status open --label bug --json-fields id,title"],
    read_only=True,
    concurrent=True,
)
def run(
    store: Store,
    status: Status | None = None,
    priority: Priority | None = None,
    label: str | None = None,
    search: Annotated[str, Flag(short="s", aliases=["grep"])] = "",
    limit: Annotated[int, Param(min=1, max=10_000), Flag(default=20)] = 100,
) -> list[Summary]:
    """List issues, oldest first.

    Args:
        status: Only the open or the closed ones.
        priority: Only those of this priority.
        label: Only those with this label.
        search: Only those with this text in the title or the body.
        limit: Most issues to list.
    """
    filters = {"status": status, "priority": priority and priority.value, "label": label}
    connection = store.open()
    rows = connection.execute(QUERY, {**filters, "search": search, "limit": limit})
    return [summary(row) for row in rows]
