"""The items of a list so far: dropping those that come twice, and noticing a repeated page."""

from __future__ import annotations

from .page_reply import PageReply
from .page_words import MORE_NAMES, names_the_next_page
from .schemes import Incomplete
from .values import plain_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable
    from typing import Any

MAX_ITEMS = 1_000_000
MAX_LIST_BYTES = 256 * 1024 * 1024
MAX_IDLE_PAGES = 100  # in a row, none of which has a new item


class Collected:
    def __init__(self) -> None:
        self.items: list[Any] = []
        self.pages = self.idle_pages = self.size = self.largest_page = self.last_page = 0
        self.total: int | None = None  # the latest that a page with items has claimed
        self.recent: dict[Hashable, Any] = {}  # the items of the last page that had a new one
        self.seen_pages: set[int] = set()
        self.repeated_items = 0  # since the last new one
        self.meta: dict[str, Any] = {}
        self.changing_keys: set[str] = set()  # those of `meta` that tell only of one page

    def new_items(self, page: PageReply) -> list[Any]:
        """Return a page's items, without those that the page before had, unchanged."""
        if not self.recent or not page.id_key:
            return page.items
        pairs = zip(page.identities, page.items, strict=True)
        return [item for identity, item in pairs if self.recent.get(identity) != item]

    def is_repeat(self, page: PageReply) -> bool:
        return bool(page.items) and page.fingerprint in self.seen_pages

    def brings_nothing(self, page: PageReply) -> bool:
        return self.is_repeat(page) or not self.new_items(page)

    def continues_with_its_last_items(self, page: PageReply) -> bool:
        """Whether a page starts as the one before ended, although neither repeats an item."""
        earlier, rows = list(self.recent), page.identities
        if not rows or rows[0] not in self.recent or len(set(rows)) < len(rows):
            return False
        shared = earlier[earlier.index(rows[0]) :]
        return len(earlier) == self.last_page and rows[: len(shared)] == shared

    def overlaps(self, page: PageReply) -> bool:
        return any(identity in self.recent for identity in page.identities)

    def add(self, page: PageReply, *, is_by_offset: bool) -> None:
        """Keep a page's new items. Raise Incomplete if the pages are getting nowhere."""
        new = [] if self.is_repeat(page) else self.new_items(page)
        self.repeated_items = 0 if new else self.repeated_items + len(page.items)
        # An offset may cross the rows that a server filters out, and so see the same few again.
        is_catching_up = is_by_offset and self.repeated_items < self.largest_page
        if self.is_repeat(page) and not is_catching_up:
            raise Incomplete("the API repeats a page")
        if len(self.items) + len(new) > MAX_ITEMS or self.size + page.reply.size > MAX_LIST_BYTES:
            raise Incomplete("it has over a million items, or over 256 MiB")
        if is_by_offset and new and not page.id_key and self.continues_with_its_last_items(page):
            raise Incomplete("its pages overlap, and its items have no ids to tell them apart")
        has_new_ids = new and any(identity not in self.recent for identity in page.identities)
        self.idle_pages = 0 if has_new_ids or (new and not page.id_key) else self.idle_pages + 1
        if self.idle_pages > MAX_IDLE_PAGES:
            raise Incomplete(f"{MAX_IDLE_PAGES} pages in a row had no new item")
        for key in ("status", "code", "success") if self.items and not page.items else ():
            if page.rest.get(key, self.meta.get(key)) != self.meta.get(key):
                raise Incomplete(f"an empty page has the {key} {page.rest[key]!r}")
        if page.items or not self.pages:
            self.total = self.total if page.total is None else page.total
            self.merge_meta(page)
        if new:
            self.recent = dict(zip(page.identities, page.items, strict=True))
            self.last_page = len(page.items)
            self.seen_pages.add(page.fingerprint)
        self.items += new
        self.pages, self.size = self.pages + 1, self.size + page.reply.size
        self.largest_page = max(self.largest_page, len(page.items))

    def merge_meta(self, page: PageReply) -> None:
        """Keep what else the reply has. Lists, such as JSON:API's `included`, add up."""
        for key, value in page.rest.items():
            if isinstance(value, list) and isinstance(self.meta.get(key), list):
                self.meta[key] += value if value != self.meta[key] else []
            elif (
                self.meta.setdefault(key, list(value) if isinstance(value, list) else value)
                != value
            ):
                self.changing_keys.add(key)

    def other_data(self, *, with_paging_keys: bool) -> dict[str, Any]:
        """Return what the replies had beside their items, if it is the same on each page."""
        return {
            key: value
            for key, value in self.meta.items()
            if key not in self.changing_keys and value != {}
            if with_paging_keys or not (names_the_next_page([key]) or plain_name(key) in MORE_NAMES)
        }
