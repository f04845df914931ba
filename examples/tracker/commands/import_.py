from typing import Annotated

from tracker.commands._store import Draft, Store, Summary, insert
from tracker.core import Context, Flag, command


@command(
    examples=[
        """tracker import --issue '{"title": "Login fails"}'""",
        "tracker import --json-input @issues.json",
    ],
    destructive=False,
)
def run(
    ctx: Context, store: Store, issues: Annotated[list[Draft], Flag(name="issue")]
) -> list[Summary]:
    """Open many issues: all of them, or none.

    Args:
        issues: Each has a title, and may have a body, a priority, labels and an author.
    """
    created = []
    connection = store.open(create=True)
    for draft in issues:
        created.append(insert(connection, draft))
        ctx.progress(len(created), len(issues))
    return created
