import getpass
from typing import Annotated

from tracker.commands._store import Draft, Priority, Store, Summary, Title, insert
from tracker.core import Flag, command


def sign(given: dict[str, object]) -> dict[str, object]:
    """At a shell we know who is typing. An agent must say."""
    return given if "author" in given else {**given, "author": getpass.getuser()}


@command(
    examples=['tracker issues create "Login fails" --label bug --body-file report.md'],
    map_input=sign,
    render=lambda issue: f"Created #{issue['id']}: {issue['title']}",
    destructive=False,
)
def run(
    store: Store,
    title: Title,
    /,
    author: Annotated[str, Flag(required=False)],
    body: Annotated[str, Flag(from_file=True)] = "",
    priority: Priority = Priority.NORMAL,
    labels: Annotated[list[str] | None, Flag(name="label", short="l")] = None,
) -> Summary:
    """Open an issue.

    Args:
        author: Who reports it.
        body: The whole story.
        priority: How soon it matters.
        labels: Words to find it by.
    """
    connection = store.open(create=True)
    return insert(connection, Draft(title, body, priority, labels or [], author))
