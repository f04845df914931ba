"""How a list is paged, as far as the names in its query tell."""

from mkcmd_agent.codegen.quoting import python_string
from mkcmd_agent.project.names import words_in

PAGE_NAMES = "page pagenumber pageno pagenum pageindex currentpage".split()
OFFSET_NAMES = "offset skip startindex startat pageoffset".split()
SIZE_NAMES = "limit perpage pagesize count size maxresults rows top max".split()
CURSOR_NAMES = """cursor pagetoken nextpagetoken nexttoken continuationtoken nextcursor startcursor
    pagecursor paginationtoken marker startingafter pageafter nextpage page""".split()


def find_name(query: dict[str, str], names: list[str], *, is_number: bool = False) -> str | None:
    """`query` has the annotation of each name."""
    plain = {"".join(words_in(wire)): wire for wire in query}
    found = (plain[name] for name in names if name in plain)
    kinds = ("int", "Decimal", "float") if is_number else ("str", "int")
    return next((w for w in found if query[w].removeprefix("Annotated[").startswith(kinds)), None)


def paging_by_names(query: dict[str, str], counts_from: dict[str, int] | None = None) -> str | None:
    """As Python. A number comes before a cursor, as it cannot be missing from a reply."""

    def counted(kind: str, name: str, usual: int) -> str:
        first = (counts_from or {}).get(name, usual)
        return f"{kind}({python_string(name)}{'' if first == usual else f', first={first}'})"

    if page := find_name(query, PAGE_NAMES, is_number=True):
        return counted("ByPage", page, 1)
    if cursor := find_name(query, CURSOR_NAMES):
        return f"ByCursor({python_string(cursor)})"
    offsets = OFFSET_NAMES + (["start", "from", "first"] if find_name(query, SIZE_NAMES) else [])
    offset = find_name(query, offsets, is_number=True)
    if offset:
        return counted("ByOffset", offset, 0)
    opaque = find_name(query, ["offset"])
    return opaque and f"ByCursor({python_string(opaque)})"
