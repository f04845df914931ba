"""Recognising a list's pagination from the names of its query parameters."""

from mkcmd_agent.api.model import Kind, Pagination
from mkcmd_agent.project.names import words_in

PAGE_NAMES = "page pagenumber pageno pagenum pageindex currentpage".split()
OFFSET_NAMES = "offset skip startindex startat pageoffset".split()
SIZE_NAMES = "limit perpage pagesize count size maxresults rows top max".split()
CURSOR_NAMES = """cursor pagetoken nextpagetoken nexttoken continuationtoken nextcursor startcursor
    pagecursor paginationtoken marker startingafter pageafter nextpage page""".split()


def find_name(query: dict[str, Kind], names: list[str], *, is_number: bool = False) -> str | None:
    """Return the first query parameter that has one of these names, and a suitable type."""
    plain = {"".join(words_in(api_name)): api_name for api_name in query}
    found = (plain[name] for name in names if name in plain)
    kinds = ("integer", "decimal", "float") if is_number else ("text", "integer")
    return next((api_name for api_name in found if query[api_name] in kinds), None)


def pagination_by_names(query: dict[str, Kind], firsts: dict[str, int]) -> Pagination | None:
    """Choose a scheme. A page number is preferred to a cursor, which a reply may lack.

    `firsts` has the first page number or offset of a parameter, where the document gives it.
    """
    if page := find_name(query, PAGE_NAMES, is_number=True):
        return Pagination("page", page, firsts.get(page))
    if cursor := find_name(query, CURSOR_NAMES):
        return Pagination("cursor", cursor)
    offsets = OFFSET_NAMES + (["start", "from", "first"] if find_name(query, SIZE_NAMES) else [])
    if offset := find_name(query, offsets, is_number=True):
        return Pagination("offset", offset, firsts.get(offset))
    opaque = find_name(query, ["offset"])
    return Pagination("cursor", opaque) if opaque else None
