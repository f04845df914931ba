"""The ways to ask for the next page."""

from __future__ import annotations

from typing import Any
from urllib.parse import parse_qs, urlsplit

from .page_reply import ID_KEYS, PageReply, is_link
from .page_words import BACKWARD_WORDS, OPAQUE_WORDS, best_cursor_key, cursor_rank, words_in_name
from .values import value_at, whole_number, wire_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .values import Values


if TYPE_CHECKING:
    Probe = Callable[[Values], PageReply | None]  # None if the API refuses those values

ID_PARAMETER_WORDS = {"after", "starting", "start", "since", "last", "id", "page"}
BACKWARD_PARAMETERS = ("before", "ending_before", "before_id")
# The words of keys that describe a reply, and so are no cursor under an unknown name.
DESCRIBING_WORDS = set("kind object status etag type version request api resource ok time".split())
DESCRIBING_WORDS |= {"url", "first"}


class Incomplete(Exception):
    """The list cannot be read to its end. The message says why."""


class Scheme:
    """A way of paginating, through the parameter `name` in the query, the body or a header."""

    counts_items = False  # the next value follows from the last, and need not be in the reply

    def __init__(self, name: str) -> None:
        self.name = name

    def values_after(self, page: PageReply) -> Values | None:
        """Return the parameters that ask for the page after this one, or None if we cannot."""
        return None

    def fitted(self, page: PageReply) -> Scheme:
        """Return the scheme that suits the first page, which is usually this one."""
        return self

    def calibrated(self, page: PageReply, probe: Probe) -> Scheme:
        """Return this scheme with what the document left open filled in, from the first page."""
        return self

    def items_before(self, page: PageReply) -> int | None:
        """Return how many items come before the page that the caller asked for, if we can tell."""
        return 0 if page.sent(self.name) is None else None

    def most_items_before(self, page: PageReply, probe: Probe) -> int | None:
        """Where `items_before` cannot tell, return an upper limit, if requests can find one."""
        return None

    def suggested_setting(self) -> str:
        """Return a value for `pagination` in api.toml, for the author to fill in."""
        return f'{{ cursor = "{self.name}", next = "KEY" }}'


class ByUnknown(Scheme):
    """The document does not show how the list is paginated, but one of `names` may do it.

    Links are followed. Without those, the list is reported as incomplete.
    """

    def __init__(self, *names: str) -> None:
        self.name, self.names = names[0], names

    def items_before(self, page: PageReply) -> int | None:
        return 0 if all(page.sent(name) is None for name in self.names) else None


class ByPage(Scheme):
    """Pagination by page number.

    Args:
        name: The parameter for the page's number.
        first: The first page's number. Without it, one more request finds that out.
    """

    counts_items = True

    def __init__(self, name: str, first: int | None = None) -> None:
        self.name, self.first = name, first

    def number_of(self, page: PageReply) -> int:
        number = whole_number(page.sent(self.name))
        return (1 if self.first is None else self.first) if number is None else number

    def values_after(self, page: PageReply) -> Values | None:
        return {self.name: self.number_of(page) + 1}

    def calibrated(self, page: PageReply, probe: Probe) -> Scheme:
        if self.first is not None or page.sent(self.name) is not None:
            return self
        one = probe({self.name: 1})
        if one and one.fingerprint == page.fingerprint:
            return ByPage(self.name, 1)
        # Page 1 is read as the next page. If it does share items, their ids let us drop them.
        if one and page.id_key not in ID_KEYS and set(one.identities) & set(page.identities):
            raise Incomplete("we cannot tell whether its pages count from 0 or from 1")
        return ByPage(self.name, 0)

    def items_before(self, page: PageReply) -> int | None:
        return 0 if page.sent(self.name) is None or self.number_of(page) == self.first else None

    def number_in(self, link: str) -> int | None:
        return whole_number(parse_qs(urlsplit(link).query).get(self.name, [None])[-1])

    def is_before_the_last(self, page: PageReply) -> bool:
        """Whether the page count, or a link to the last page, shows that more pages follow."""
        if self.number_of(page) < (self.number_in(page.reply.links().get("last", "")) or 0):
            return bool(page.items)
        may_be_one_based = self.first is None and (page.sent(self.name) is None or not page.items)
        is_one_based = self.first == 1 or may_be_one_based
        return self.number_of(page) + (not is_one_based) < (page.page_count or 0)

    def most_items_before(self, page: PageReply, probe: Probe) -> int | None:
        if (first_page := probe({self.name: None})) is None:
            return None
        scheme = self.calibrated(first_page, probe)
        assert isinstance(scheme, ByPage)
        size = max(len(first_page.items), len(page.items))
        return (self.number_of(page) - (scheme.first or 0)) * size

    def could_be_last(self, page: PageReply) -> bool:
        """Whether the reply's page count, or its total, fits this being the last page."""
        for first in (0, 1) if self.first is None else (self.first,):
            earlier_pages = self.number_of(page) - first
            if page.page_count == earlier_pages + 1:
                return True
            if page.total and earlier_pages > 0:
                size, remainder = divmod(page.total - len(page.items), earlier_pages)
                if not remainder and size >= len(page.items):
                    return True
        return False

    def suggested_setting(self) -> str:
        return f'{{ page = "{self.name}", first = 1, total = "KEY" }}'


class ByOffset(Scheme):
    """Pagination by offset.

    Args:
        name: The parameter for the number of items to skip.
        first: The first item's offset. Without it, one more request finds that out, and checks that
            the parameter is an offset at all.
    """

    counts_items = True

    def __init__(self, name: str, first: int | None = None) -> None:
        self.name, self.first = name, first

    def offset_of(self, page: PageReply) -> int:
        offset = whole_number(page.sent(self.name))
        return (self.first or 0) if offset is None else offset

    def fitted(self, page: PageReply) -> Scheme:
        """An API that also has page numbers ignores the offset once the caller uses those."""
        names = page.parameters()
        uses_pages = any("page" in words_in_name(n) and page.sent(n) is not None for n in names)
        is_by_page = "page" in names and uses_pages and page.sent(self.name) is None
        return ByPage("page") if is_by_page else self

    def values_after(self, page: PageReply) -> Values | None:
        own_words = words_in_name(self.name) | {"next"}
        for path, value in page.next_values.items():  # the server's word, if it filters pages
            if words_in_name(path[-1]) == own_words and whole_number(value):
                return {self.name: whole_number(value)}
        return {self.name: self.offset_of(page) + len(page.items)} if page.items else None

    def calibrated(self, page: PageReply, probe: Probe) -> Scheme:
        if self.first is not None or page.sent(self.name) is not None:
            return self
        rows = page.identities
        for offset in (2, 1) if rows[1:] else (1,):
            shifted = probe({self.name: offset})
            found = shifted.identities if shifted else []
            if not rows[1:]:
                return ByOffset(self.name, int(found[:1] == rows))
            if rows[offset:] and found[: len(rows) - offset] == rows[offset:]:
                return ByOffset(self.name, 0)
            if offset == 2 and found and found[0] in rows:
                return ByOffset(self.name, int(found[: len(rows) - 1] == rows[1:]))
        raise Incomplete(f"`{self.name}` does not act as an offset")

    def items_before(self, page: PageReply) -> int | None:
        if page.sent(self.name) is None:
            return 0
        return None if self.first is None else self.offset_of(page) - self.first

    def most_items_before(self, page: PageReply, probe: Probe) -> int | None:
        return self.offset_of(page)

    def could_be_last(self, page: PageReply) -> bool:
        """Whether the reply's total fits this being the last page."""
        end = self.offset_of(page) + len(page.items)
        return page.total in ((end, end - 1) if self.first is None else (end - self.first,))

    def suggested_setting(self) -> str:
        return f'{{ offset = "{self.name}", total = "KEY" }}'


class ByCursor(Scheme):
    """Pagination by a cursor that each reply has.

    Args:
        name: The parameter that takes the cursor.
        key: The cursor's dotted path in the reply, or its header. Without it, a key with a usual
            name is looked for.
        last_id: The key of the items' ids, if the cursor is the last item's id.
    """

    def __init__(self, name: str, key: str | None = None, last_id: str | None = None) -> None:
        self.name, self.key, self.last_id = name, key, last_id

    def key_in(self, page: PageReply) -> str | None:
        if self.key or self.last_id:
            return self.key
        best = best_cursor_key(page.values, self.name)
        return ".".join(best[1]) if best else None

    def cursor_in(self, page: PageReply) -> Any:
        """Return the reply's cursor, or None if it is missing or empty."""
        cursor = page.stated(key) if (key := self.key_in(page)) else None
        return None if cursor is False or cursor in ("", [], {}, -1, "-1") else cursor

    def other_parts_in(self, page: PageReply) -> Values:
        """Return the other parts of a cursor that has several, such as `next_id` for `id`."""
        parts = {}
        for path, value in page.facts.items():
            words = words_in_name(path[-1])
            is_a_count = words & {"page", "offset"} and not words & OPAQUE_WORDS
            for name in page.parameters() if "next" in words and not is_a_count else ():
                is_its_name = words_in_name(name) | {"next"} == words - {"continuation"}
                if is_its_name and ".".join(path) != self.key_in(page):
                    parts[name] = value
        return parts

    def fitted(self, page: PageReply) -> Scheme:
        """If nothing else leads on, a parameter such as `after` may take an id. `ById` checks."""
        counter = self.counter_beside(page)
        if counter and page.sent(counter.name) is not None:
            return counter  # the caller's choice. Sent with each cursor, it could skip items
        takes_ids = words_in_name(self.name) <= {*ID_PARAMETER_WORDS, "marker"}
        if self.last_id or not takes_ids or page.id_key != "id" or page.next_link:
            return self
        key, scheme = self.key_in(page), ById(self.name)
        if key is None:
            return self if self.values_after(page) else scheme
        is_echo = wire_text(self.cursor_in(page)) == wire_text(page.sent(self.name))
        scheme.if_refuted = self
        has_its_name = words_in_name(key.rpartition(".")[2]) == words_in_name(self.name)
        return scheme if is_echo and has_its_name and "next" not in words_in_name(key) else self

    def counter_beside(self, page: PageReply) -> Scheme | None:
        """Return the scheme of a `page` or an `offset` that the API has as well as its cursor."""
        if page.sent(self.name) is not None:
            return None
        for name in page.parameters():
            kind = COUNTERS.get(words_in_name(name))
            if kind and name != self.name:
                return kind(name)
        return None

    def replacement(self, page: PageReply, probe: Probe) -> Scheme | None:
        """For a first page with no cursor: the API's other scheme, if that brings more items."""
        counter = self.counter_beside(page)
        if counter is None or not page.items or page.has_more is False:
            return None
        for value in (1, 2) if isinstance(counter, ByPage) else (len(page.items),):
            other = probe({counter.name: value})
            if other and not set(other.identities) <= set(page.identities):
                return counter
        return None

    def shows_end(self, page: PageReply) -> bool:
        """Whether a reply without a cursor has, or is declared to have, a place for one."""
        key = self.key_in(page)
        if key is None or page.sent(self.name) is not None:
            return key is not None
        if cursor_rank(key.split("."), self.name) in (3, 4):
            return not may_hide_a_cursor(page)  # that key may only echo the request
        # An outdated document, or a typo in api.toml, may name the wrong key.
        is_header = "-" in key
        if has_a_lookalike(page, key) or (is_header and may_hide_a_cursor(page)):
            return False
        filled = [
            p for p, value in page.facts.items() if value and words_in_name(p[-1]) & OPAQUE_WORDS
        ]
        other = best_cursor_key(filled, self.name)
        return other is None or other[0] > 2

    def backward_parameter(self, page: PageReply) -> str | None:
        """Return the parameter, such as `before`, by which the caller is reading backwards."""
        return next((name for name in BACKWARD_PARAMETERS if page.sent(name) is not None), None)

    def values_after(self, page: PageReply) -> Values | None:
        """Use an item's id, if that is the scheme, or if the reply has nothing else to go on."""
        is_only_way = page.has_more and not self.key and page.rest and not may_hide_a_cursor(page)
        return self.values_from_id(page) if self.last_id or is_only_way else None

    def values_from_id(self, page: PageReply) -> Values | None:
        backward = self.backward_parameter(page)
        edge = page.items[:1] if backward else page.items[-1:]
        item_id = value_at(edge[0], self.last_id or "id") if edge else None
        return None if item_id is None else {backward or self.name: item_id}

    def calibrated(self, page: PageReply, probe: Probe) -> Scheme:
        return ByCursor(self.name, self.key_in(page), self.last_id)


class ById(Scheme):
    """Pagination by the id of the last item, for an API that does not say if there is more.

    Args:
        name: The parameter that asks for the items after an id.
        before: The parameter that asks for those before an id, if there is one.
        key: The key of the items' ids.
    """

    def __init__(self, name: str, before: str | None = None, key: str = "id") -> None:
        self.name, self.before, self.key = name, before, key
        self.is_newest_first = False
        self.if_refuted: Scheme | None = None  # the scheme to use if `name` takes no ids after all

    def values_after(self, page: PageReply) -> Values | None:
        ids = [value_at(item, self.key) for item in page.items]
        if not ids or None in ids:
            return None
        are_numbers = None not in map(whole_number, ids)
        is_going_back = self.is_newest_first or (self.before and page.sent(self.before) is not None)
        if self.before and is_going_back and page.sent(self.name) is None:
            return {self.before: min(ids, key=int) if are_numbers else ids[0]}
        # The later ids may come newest first, so the largest need not be the last.
        after = whole_number(page.sent(self.name))
        are_rising = are_numbers and after is not None and min(map(int, ids)) > after
        return {self.name: max(ids, key=int) if are_rising else ids[-1]}

    def calibrated(self, page: PageReply, probe: Probe) -> Scheme:
        """Find the parameter that continues the list: one item from the end, it gives the last."""
        if self.items_before(page) is None:
            return self
        scheme, ids = ById(self.name, self.before, self.key), page.identities
        anchor = value_at(page.items[-2:][0], self.key)
        for name in filter(
            None, [self.before, self.name] if not ids[1:] else [self.name, self.before]
        ):
            found = probe({name: anchor})
            if found and (ids[-1] in found.identities if ids[1:] else found.items):
                scheme.is_newest_first = name == self.before
                return scheme
        if self.if_refuted:
            return self.if_refuted
        if ids[1:]:
            raise Incomplete(f"`{self.name}` does not continue it from an item's `{self.key}`")
        return scheme

    def items_before(self, page: PageReply) -> int | None:
        names = filter(None, [self.name, self.before])
        return 0 if all(page.sent(name) is None for name in names) else None

    def suggested_setting(self) -> str:
        return f'{{ cursor = "{self.name}", last_id = "{self.key}" }}'


COUNTERS = {
    frozenset({"page"}): ByPage,
    frozenset({"page", "number"}): ByPage,
    frozenset({"offset"}): ByOffset,
    frozenset({"skip"}): ByOffset,
}


def has_a_lookalike(page: PageReply, key: str) -> bool:
    """Whether a reply lacks a key, but has text under a very similar one."""
    from difflib import get_close_matches

    keys = {".".join(path): value for path, value in page.values.items()}
    filled = [name for name, value in keys.items() if value and isinstance(value, str)]
    forward = [name for name in filled if not words_in_name(name) & BACKWARD_WORDS]
    return key not in keys and bool(get_close_matches(key, forward, 1, 0.85))


def may_hide_a_cursor(page: PageReply) -> bool:
    """Whether the body has text that we cannot explain, which may be a cursor by another name."""
    return any(
        isinstance(value, str) and value and not words_in_name(path[-1]) & DESCRIBING_WORDS
        for path, value in page.values.items()
        if path[0] in page.rest and not is_link(value)
    )
