"""What the name of a key or a parameter says about pagination. The generator uses this too."""

from __future__ import annotations

import re
from functools import cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

OPAQUE_WORDS = {"cursor", "token", "marker", "bookmark", "continuation", "continue", "scroll"}
FORWARD_WORDS = {"next", "after", "end", "last", "continuation", "continue", "scroll", "forward"}
POSITION_WORDS = {*OPAQUE_WORDS, *FORWARD_WORDS, "page", "pagination", "paging", "offset", "skip"}
POSITION_WORDS |= set("start starting from since key id batch index number evaluated".split())
POSITION_WORDS |= {"results", "records", "position"}
LINK_WORDS = {"link", "url", "uri", "href", "path"}
BACKWARD_WORDS = {"prev", "previous", "first", "before", "self", "sync", "current", "newest"}
# The words of the objects in which a reply speaks of its own list, and not of something else.
WRAPPER_WORDS = {*LINK_WORDS, "meta", "metadata", "pagination", "paging", "page", "pages", "next"}
WRAPPER_WORDS |= set("info links cursor cursors response result results list data total".split())
COUNT_WORDS = set("total count results items hits records rows size elements entries".split())
COUNT_WORDS |= set("result item record row entry num number of found estimated value".split())
ITEM_KEYS = "items data results values value records entries result hits content elements".split()
ITEM_KEYS += ["rows", "features"]
SIZE_WORDS = {"limit", "per", "size", "count", "max", "top", "rows", "take", "maximum"}
SIDE_LIST_KEYS = "errors warnings messages schemas links included includes facets sort".split()
KNOWN_WORDS = {*POSITION_WORDS, *WRAPPER_WORDS, *COUNT_WORDS, *BACKWARD_WORDS}
KNOWN_WORDS |= {"has", "is", "more", "truncated", "per", "max", "limit", "at", "no"}

MORE_NAMES = "hasmore hasnext hasnextpage hasmorepages hasmoreitems hasmoreresults more".split()
MORE_NAMES += "moreresults moreitems moreavailable istruncated next nextpage".split()
LAST_NAMES = "last islast islastpage lastpage".split()
PAGE_COUNT_NAMES = "totalpages pagecount pages lastpage numpages pagestotal".split()
PAGE_COUNT_NAMES += "paginationpagecount paginationtotalpages wptotalpages nbpages".split()


@cache
def words_in_name(name: str) -> frozenset[str]:
    """Return the words of a name such as `nextPageToken`, `X-Next-Page` or `hasmore`."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)
    found = {part for word in words for part in split_known(word.lower()) or [word.lower()]}
    return frozenset(found - {"x", "ms", "odata"})


def split_known(word: str) -> list[str]:
    """Split run-together words that are all known: `pagetoken`. Otherwise return nothing."""
    if word in KNOWN_WORDS or len(word) > 30:
        return [word]
    for length in range(len(word) - 2, 1, -1):
        if word[:length] in KNOWN_WORDS and (rest := split_known(word[length:])):
            return [word[:length], *rest]
    return []


def words_in_path(path: Sequence[str]) -> frozenset[str]:
    return frozenset[str]().union(*map(words_in_name, path))


def is_about_the_list(path: Sequence[str], items_path: Sequence[str]) -> bool:
    """Whether a key speaks of the list: `meta.total` does, and `billing_info.total` does not."""
    return all(
        items_path[depth : depth + 1] == (name,)
        or words_in_name(name) <= WRAPPER_WORDS
        or (name.endswith("_links") and (name[:-6],) == tuple(items_path[-1:]))
        for depth, name in enumerate(path[:-1])
    )


def names_a_page_size(parameter: str) -> bool:
    words = words_in_name(parameter.rpartition(".")[2])
    return bool(words & SIZE_WORDS) and words <= SIZE_WORDS | KNOWN_WORDS - {"id"}


def names_the_next_page(path: Sequence[str]) -> bool:
    """Whether a key, such as `links.next.href` or `next_page`, is named for the next
    page's URL or cursor.
    """
    key_words = words_in_name(path[-1])
    return "next" in words_in_path(path) and key_words <= POSITION_WORDS | LINK_WORDS


def names_a_total(path: Sequence[str]) -> bool:
    key_words = words_in_name(path[-1])
    if key_words == {"value"}:  # as in `total.value`
        return "total" in words_in_path(path[-2:-1])
    return key_words <= COUNT_WORDS and (
        "total" in key_words or key_words in ({"count"}, {"num", "found"})
    )


def cursor_rank(path: Sequence[str], parameter: str) -> int | None:
    """Rate a reply's key as the source of a parameter's cursor: 0 is best, and None is no match."""
    key_words, path_words, parameter_words = (
        words_in_name(path[-1]),
        words_in_path(path),
        words_in_name(parameter),
    )
    if (path_words - parameter_words) & BACKWARD_WORDS or key_words & LINK_WORDS or not key_words:
        return None
    is_position = key_words <= POSITION_WORDS | parameter_words
    if "links" in path_words and key_words == {"next"}:
        return 5  # more likely a URL
    if "next" in path_words and is_position:
        return 0 if key_words - {"next"} and key_words - {"next"} <= parameter_words else 1
    has_noun = key_words & {*OPAQUE_WORDS, "id", "key"} or key_words in (parameter_words, {"after"})
    if key_words & FORWARD_WORDS and is_position and has_noun:
        return 2
    if key_words == parameter_words or (
        key_words > parameter_words
        and parameter_words & OPAQUE_WORDS
        and len(path) == 1
        and "-" in path[0]
    ):
        return 3  # the same name, or a header such as `X-Vendor-Cursor`; it may be a mere echo
    is_opaque = key_words & OPAQUE_WORDS and key_words != {"token"} and "start" not in key_words
    return 4 if is_opaque and is_position else None


def best_cursor_key(
    paths: Iterable[tuple[str, ...]], parameter: str
) -> tuple[int, tuple[str, ...]] | None:
    """Return the rank and the path of the key that most likely holds a parameter's cursor."""
    ranks = [(cursor_rank(path, parameter), path) for path in paths]
    found = [(rank, len(path), path) for rank, path in ranks if rank is not None]
    best = min(found, key=lambda each: each[:2], default=None)
    return (best[0], best[2]) if best else None
