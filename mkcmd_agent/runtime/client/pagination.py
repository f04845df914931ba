"""Reading a list that comes in pages."""

from __future__ import annotations

import re
from typing import Any, NotRequired, TypedDict
from urllib.parse import parse_qs, urlsplit

from ..core import (
    CliError,
    dump_json,
    redact_json,
    without_none,
)
from .replies import Reply, parsed_json
from .transport import Request, Session
from .urls import is_safe_step, origin_of, resolved
from .values import wire_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .values import Parts, Values


MAX_EMPTY_PAGES = 100  # in a row, each with a new cursor
MAX_EMPTY_NUMBERS = 3  # the same for page numbers, past whose end some servers link on for ever


class Page(TypedDict):
    """Part of a list, or all of it.

    Attributes:
        next: The arguments for the next page, or null at the end.
        meta: What else the reply held.
    """

    items: list[Any]
    next: dict[str, Any] | None
    meta: NotRequired[dict[str, Any]]


# Keys of a reply, as `plain_name` spells them.
PAGING_OBJECTS = re.compile(r".*(meta|metadata|pagination|paging|page|info|links|cursors?)")
NEXT_KEYS = "nextlink odatanextlink nexturl nexturi nextpageurl nextpageuri nextpage next"
CURSOR_KEYS = f"""nextcursor nextpagetoken nexttoken nextmarker nextcontinuationtoken {NEXT_KEYS}
    endcursor continuationtoken lastid after"""
MORE_KEYS = "hasmore hasnext hasnextpage moreresults istruncated"
PICKING_NAMES = "page perpage pagesize pagenumber limit offset skip cursor size count"
TOTAL_KEYS = "totalcount total totalresults totalitems totalelements totalsize totalrecords"


def plain_name(name: str) -> str:
    """Reduce a name to lowercase letters and digits, so that `next_page` equals `nextPage`."""
    return "".join(filter(str.isalnum, name.lower()))


def member(value: Any, path: str) -> Any:
    """Return the value at a dotted path such as `a.b`, or None."""
    for key in [path] if isinstance(value, dict) and path in value else path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def whole_number(value: object) -> int | None:
    return int(str(value)) if re.fullmatch(r"[0-9]{1,30}", str(value)) else None


def first_whole_number(*values: object) -> int:
    return next(each for each in map(whole_number, values) if each is not None)


class PageReply:
    """One reply, split into its items and what it says about the other pages."""

    def __init__(self, request: Request, reply: Reply, key: str | None, is_key_sure: bool) -> None:
        body = parsed_json(reply.body) if isinstance(reply.body, str) else reply.body
        if not isinstance(body, (list, dict, type(None))):
            message = f"{request} answered {reply.status}, but not with a list."
            hint = "Check the URL: this may be a login page."
            raise CliError(message, code="server_error", hint=hint, details=reply.details())
        self.reply, self.key = reply, key
        self.rest: dict[str, Any] = body if isinstance(body, dict) else {}
        self.items: list[Any] = body if isinstance(body, list) else self.take_list(is_key_sure)
        self.facts: dict[str, Any] = {}
        for name, value in self.rest.items():
            if isinstance(value, dict) and PAGING_OBJECTS.fullmatch(plain_name(name)):
                self.facts |= {plain_name(inner): fact for inner, fact in value.items()}
        self.facts |= {plain_name(name): value for name, value in self.rest.items()}

    def take_list(self, is_key_sure: bool) -> list[Any]:
        """Remove and return the list at `key`. If the key may be wrong, take the longest list."""
        places = {name: (self.rest, name) for name in self.rest}
        for outer, value in self.rest.items():
            if isinstance(value, dict):
                places |= {f"{outer}.{name}": (value, name) for name in value}
        lists = {k: owner[n] for k, (owner, n) in places.items() if isinstance(owner[n], list)}
        if self.key not in places and not is_key_sure:
            # An API may leave an empty list out, so only records can overrule a document.
            likely = [k for k, v in lists.items() if not self.key or v and isinstance(v[0], dict)]
            self.key = max(likely, key=lambda key: len(lists[key]), default=self.key)
        if self.key is None or self.key not in lists:
            return []
        owner, name = places[self.key]
        return list(owner.pop(name))

    def fact(self, names: str) -> Any:
        """Return the value of the first of these keys that the reply has."""
        return next((self.facts[name] for name in names.split() if name in self.facts), None)

    def total_in_header(self) -> int | None:
        headers = self.reply.headers
        return whole_number(headers.get("X-Total-Count") or headers.get("X-Total"))

    def total(self) -> int | None:
        total = self.total_in_header()
        return whole_number(self.fact(TOTAL_KEYS)) if total is None else total

    def has_reached_total(self, count: int) -> bool:
        total = self.total()
        return total is not None and count >= total

    def next_link(self) -> str | None:
        if link := self.reply.links().get("next"):
            return resolved(self.reply.url, link)
        link = self.fact(NEXT_KEYS)
        if isinstance(link, dict):
            link = link.get("href") or link.get("uri") or link.get("url")
        if isinstance(link, str) and re.match(r"https?://|[^?\s]*\?[^=\s]+=", link):
            return resolved(self.reply.url, link, "utf-8")
        return None

    def links_to_no_more(self) -> bool:
        """Whether a reply without a next link shows that it would have one if there were more."""
        is_blank = any(not self.facts.get(key, True) for key in NEXT_KEYS.split())
        return is_blank or not self.reply.links().keys().isdisjoint(["first", "prev", "last"])

    def meta(self) -> dict[str, Any]:
        used = f"{CURSOR_KEYS} {MORE_KEYS}".split()
        return {key: value for key, value in self.rest.items() if plain_name(key) not in used}


class Paging:
    """A pagination scheme, for an API that sends no link to its next page."""

    def __init__(self, name: str) -> None:
        self.name = name  # in the query

    def after(self, page_reply: PageReply, pager: Pager) -> Values | None:
        """Return the query parameters for the next page, or None at the end."""
        raise NotImplementedError


class ByPage(Paging):
    """Pagination by page number.

    `name` is the query parameter, and `first` the first page's number.
    """

    def __init__(self, name: str, first: int = 1) -> None:
        self.name, self.first = name, first

    def after(self, page_reply: PageReply, pager: Pager) -> Values | None:
        echo = page_reply.fact(f"{plain_name(self.name)} number pagenumber currentpage")
        number = first_whole_number(pager.query.get(self.name), echo, self.first)
        at_least = max(len(pager.items), (number - max(self.first, 1) + 1) * len(page_reply.items))
        pages = whole_number(page_reply.fact("totalpages pagecount pages lastpage")) or 0
        is_last = page_reply.has_reached_total(at_least) and number - self.first + 1 >= pages
        return None if is_last else {self.name: number + 1}


class ByOffset(Paging):
    """Pagination by offset. `name` is the query parameter, and `first` the first item's offset."""

    def __init__(self, name: str, first: int = 0) -> None:
        self.name, self.first = name, first

    def after(self, page_reply: PageReply, pager: Pager) -> Values | None:
        echo = page_reply.fact(plain_name(self.name))
        offset = first_whole_number(pager.query.get(self.name), echo, self.first) + len(
            page_reply.items
        )
        may_count_from_1 = self.first or "index" in self.name.lower()
        at_least = max(len(pager.items), offset - bool(may_count_from_1))
        return None if page_reply.has_reached_total(at_least) else {self.name: offset}


class ByCursor(Paging):
    """Pagination by cursor. `name` is the query parameter, and `key` is where the reply has it."""

    def __init__(self, name: str, key: str | None = None) -> None:
        self.name, self.key = name, key

    def after(self, page_reply: PageReply, pager: Pager) -> Values | None:
        usual = f"{CURSOR_KEYS} {plain_name(self.name)}"
        cursor = member(page_reply.rest, self.key) if self.key else page_reply.fact(usual)
        cursor = cursor.get(self.name) if isinstance(cursor, dict) else cursor
        if re.search(r"(?i)cursor|token|marker", self.name):
            headers = {plain_name(name): text for name, text in page_reply.reply.headers.items()}
            named = (text for name, text in headers.items() if name.endswith(plain_name(self.name)))
            cursor = cursor or next(named, None)
        if page_reply.items and page_reply.fact(MORE_KEYS):
            for name, value in pager.query.items():
                goes_back = isinstance(value, str) and plain_name(name) in (
                    "before",
                    "endingbefore",
                )
                if goes_back and (first := member(page_reply.items[0], "id")):
                    return {name: first}
            cursor = cursor or member(page_reply.items[-1], "id")
        is_stuck = not page_reply.items and cursor == pager.query.get(self.name)
        return {self.name: cursor} if cursor and not is_stuck else None


class ById(Paging):
    """Pagination by the last item's id, at `key`. `name` is the query parameter for later ids.

    `before` is the one for earlier ids, in case the API lists the newest first.
    """

    def __init__(self, name: str, before: str | None = None, key: str = "id") -> None:
        self.name, self.before, self.key = name, before, key

    def after(self, page_reply: PageReply, pager: Pager) -> Values | None:
        ids = [member(item, self.key) for item in page_reply.items]
        if not ids or None in ids:
            raise pager.incomplete_error(f"a page has no item with an `{self.key}`")
        for each in set(map(wire_text, ids)):
            pager.refuse_repeat((self.key, each))
        if None in map(whole_number, ids):
            return {self.name: ids[-1]}
        if self.before and pager.query.get(self.name) is None:
            older = {self.before: min(ids, key=int)}
            is_asked_for = pager.query.get(self.before) is not None
            if is_asked_for or pager.fetched(pager.request_with(older)).items:
                return older
        return {self.name: max(ids, key=int)}


class Pager:
    """Reads pages until the end, or until it can tell the caller how to get the next one."""

    def __init__(
        self,
        api: Session,
        template: str,
        parts: Parts,
        request: Request,
        by: Paging | None,
        key: str | None,
    ) -> None:
        self.api, self.template, self.parts, self.by, self.key = api, template, parts, by, key
        self.query = dict(parts.get("query", {}))
        self.request = request
        self.items: list[Any] = []
        self.meta: dict[str, Any] = {}
        self.next = self.arguments({})  # for the first page that is not in `items`, if known
        self.seen: set[object] = set()
        self.changing: set[str] = set()  # the keys of `meta` that tell only of one page
        self.total = self.pages = self.empty_pages = 0
        self.follows_links = self.is_stuck = False

    def read(self, reply: Reply, *, to_the_end: bool) -> Page:
        page_reply = PageReply(self.request, reply, self.key, is_key_sure=False)
        if (
            page_reply.key is None and page_reply.rest and self.by is None
        ):  # one thing, where a list was due
            page_reply.items, page_reply.rest = [page_reply.rest], {}
        is_from_start = self.by is not None and self.query.get(self.by.name) is None
        count, arguments = 0, self.next  # the latest place that a caller could go on from
        try:
            while self.take(page_reply):
                if self.next is not None:
                    count, arguments = len(self.items), self.next
                    if page_reply.items and not to_the_end:
                        break
                self.api.ctx.progress(len(self.items), page_reply.total(), "items")
                page_reply = self.fetched(self.request)
            if self.is_stuck and to_the_end:
                raise self.incomplete_error("the API has more, but does not say how to ask for it")
        except CliError as error:
            count = len(self.items) if error.code == "incomplete_list" and not count else count
            known = error.details if isinstance(error.details, dict) else {}
            error.details = {**known, "items": self.items[:count], "next": arguments}
            raise
        meta = {key: value for key, value in self.meta.items() if key not in self.changing}
        lacks_some = is_from_start and self.next is None and self.total > len(self.items)
        meta |= {"incomplete": True} if self.is_stuck or lacks_some else {}
        page: Page = {"items": self.items, "next": self.next}
        return {**page, "meta": redact_json(meta)} if meta else page

    def take(self, page_reply: PageReply) -> bool:
        """Keep a page's items, and point the request at the next page. Return False at the end."""
        self.pages += 1
        if page_reply.items and self.pages > 1:
            self.refuse_repeat(hash(dump_json(page_reply.items)))
        self.empty_pages = 0 if page_reply.items else self.empty_pages + 1
        self.items += page_reply.items
        if page_reply.items:
            self.key, self.total = page_reply.key, page_reply.total() or self.total
        for key, value in page_reply.meta().items() if page_reply.items or self.pages == 1 else ():
            if isinstance(value, list) and isinstance(self.meta.get(key), list):
                self.meta[key] += value if value != self.meta[key] else []
            elif self.meta.setdefault(key, value) != value:
                self.changing.add(key)
        url, self.next = self.request.url, None
        if not self.prepare_next(page_reply):
            return False
        if self.pages == 1:  # only now, as most lists have no second page
            self.seen |= {url, hash(dump_json(page_reply.items))}
        self.refuse_repeat(self.request.url)
        if self.empty_pages > MAX_EMPTY_PAGES:
            raise self.incomplete_error(f"{MAX_EMPTY_PAGES} pages in a row were empty")
        return True

    def refuse_repeat(self, mark: object) -> None:
        if mark in self.seen:
            raise self.incomplete_error("the API repeats a page")
        self.seen.add(mark)

    def incomplete_error(self, reason: str) -> CliError:
        message = f"{self.request} cannot be read to its end: {reason}."
        return CliError(message, code="incomplete_list", hint="`details` has the items so far.")

    def prepare_next(self, page_reply: PageReply) -> bool:
        has_more, link = page_reply.fact(MORE_KEYS), page_reply.next_link()
        may_skip = isinstance(self.by, ByCursor) or has_more  # a filter may empty one page of many
        is_numbered = re.search(r"(?i)(page|offset|skip|start)\w*=\d+(&|$)", link or "")
        links_on = link and not (is_numbered and self.empty_pages >= MAX_EMPTY_NUMBERS)
        if has_more is False or not (page_reply.items or may_skip or links_on):
            return False
        counts = isinstance(self.by, (ByPage, ByOffset))
        if counts and 0 < (page_reply.total_in_header() or 0) <= len(self.items):
            return False  # even if it links on, as a server may that has sent the whole list
        if link:
            self.follow(link)
            return True
        if self.follows_links or (page_reply.links_to_no_more() and not may_skip):
            return False
        changes = self.by.after(page_reply, self) if self.by else None
        if changes is None:
            has_more = has_more or (page_reply.items and page_reply.fact(NEXT_KEYS))
            self.is_stuck = bool(has_more) or (not self.by and self.total > len(self.items))
            return False
        self.query |= changes
        self.request, self.next = self.request_with({}), self.arguments(changes)
        return True

    def request_with(self, changes: Values) -> Request:
        parts: Parts = {**self.parts, "query": {**self.query, **changes}}
        return self.api.prepare("GET", self.template, parts, writes=False)

    def fetched(self, request: Request) -> PageReply:
        return PageReply(request, self.api.fetch(request), self.key, is_key_sure=bool(self.items))

    def follow(self, link: str) -> None:
        if not is_safe_step(self.request.url, link):
            raise self.incomplete_error("its next link is not safe to follow")
        self.follows_links = True
        own, linked = urlsplit(self.request_with({}).url), urlsplit(link)
        before, after = parse_qs(own.query), parse_qs(linked.query)
        changes = {
            name: texts[-1]
            for name, texts in after.items()
            if texts != before.get(name) and name not in self.api.query
        }
        known = {name: text for name, text in changes.items() if self.parameter(name)}
        has_moved_on = self.by and self.by.name in known
        if has_moved_on or (known and known == changes and own.path == linked.path):
            self.query |= known
            self.next = self.arguments(known)
            if origin_of(link) != origin_of(own.geturl()):  # a server that mistakes its own name
                link = self.request_with(changes).url
        self.request.url = link

    def parameter(self, name: str) -> str | None:
        """Return the JSON key of the command's parameter that fills `name` in the query."""
        keys = self.api.running.single_value_types() if self.api.running else {}
        by_name = {plain_name(key): key for key in keys}
        found = by_name.get(f"query{plain_name(name)}") or by_name.get(plain_name(name))
        return found if name in self.parts.get("query", {}) else None

    def arguments(self, changes: Values) -> dict[str, Any] | None:
        """Return the caller's arguments with these changes. None if no flags can express them."""
        running = self.api.running
        if running is None or not all(map(self.parameter, changes)):
            return None
        values = running.given_arguments()
        for name, value in self.query.items():
            if value is not self.parts.get("query", {}).get(name) and (key := self.parameter(name)):
                is_integer = running.single_value_types()[key] == "integer"
                number = whole_number(value) if is_integer else None
                is_exact = number is not None and number < 2**53  # also in a host's JavaScript
                values[key] = number if is_exact else wire_text(value)
        return without_none(values)
