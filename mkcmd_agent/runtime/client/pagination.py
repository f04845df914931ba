"""Reading a list page by page. It is whole only if the API has shown its end."""

from __future__ import annotations

import re
from typing import Any, NotRequired, TypedDict
from urllib.parse import parse_qs, urlsplit

from ..core import CliError, redact_json
from .collected import Collected
from .page_reply import ListLayout, PageReply
from .page_requests import ListRequests
from .page_words import POSITION_WORDS, names_a_page_size, words_in_name
from .prefetch import Prefetcher, request_key
from .replies import ApiError, Reply
from .requests import Request
from .schemes import ByCursor, ByOffset, ByPage, Incomplete, Scheme
from .steps import Step, next_step
from .urls import origin_of
from .values import wire_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .values import Values


class Page(TypedDict):
    """Part of a list, or all of it.

    Attributes:
        items: The items.
        next: The arguments for the next page, or null if there is none.
        meta: What else the reply held. If `incomplete` is true, the API may have more items.
    """

    items: list[Any]
    next: dict[str, Any] | None
    meta: NotRequired[dict[str, Any]]


class ListMoved(Exception):
    """The list has changed while it was read, in a way that may have cost an item."""


class Pager:
    """Reads one list: to its end, or until it can tell the caller how to get the next page."""

    def __init__(
        self, requests: ListRequests, scheme: Scheme | None, layout: ListLayout, *, to_the_end: bool
    ) -> None:
        self.requests, self.session, self.to_the_end = requests, requests.session, to_the_end
        self.scheme, self.layout = scheme, layout
        self.is_second_try = False
        self.start_over()

    def start_over(self) -> None:
        self.collected = Collected()
        self.items_before: int | None = 0  # of the first page that we read; None if unknown
        self.prefetcher: Prefetcher | None = None
        self.last_probe: tuple[object, PageReply] | None = None
        # How many items a caller can keep after a failure, and the arguments that get the rest.
        self.resume_point = 0, self.requests.arguments({})

    def read(self, first: Request, reply: Reply) -> Page:
        """Read the list, from the reply to its first request."""
        page, reason, next_arguments = PageReply(first, reply, self.layout), None, None
        try:
            try:
                next_arguments = self.read_pages(page)
            except ListMoved:
                self.start_over()
                self.is_second_try = True
                next_arguments = self.read_pages(self.fetch(self.requests.with_values({})))
        except Incomplete as error:
            reason = f"{first} may have more items: {error}."
            if self.to_the_end:
                details = {"items": self.collected.items, "next": None}
                hint = self.settings_hint()
                raise ApiError(reason, code="incomplete_list", hint=hint, details=details) from None
            self.session.ctx.log(f"warning: {reason} {self.settings_hint()}")
        except CliError as error:
            count, arguments = self.resume_point
            known = error.details if isinstance(error.details, dict) else {}
            error.details = {**known, "items": self.collected.items[:count], "next": arguments}
            raise
        meta = redact_json(self.collected.other_data(with_paging_keys=bool(reason)))
        meta |= {"incomplete": True} if reason else {}
        result: Page = {"items": self.collected.items, "next": next_arguments}
        return {**result, "meta": meta} if meta else result

    def read_pages(self, page: PageReply) -> dict[str, Any] | None:
        """Collect items from this page on.

        Return the arguments for the next, or None at the end.
        """
        collected, step = self.collected, None
        self.scheme, self.first_page = self.scheme and self.scheme.fitted(page), page
        self.items_before = self.scheme.items_before(page) if self.scheme else items_before(page)
        while True:
            self.keep(page)
            if self.layout.total and self.is_total_reached():
                # api.toml vouches for that total. But it may have named the size of one page.
                if collected.pages > 1 or not (self.scheme and self.scheme.counts_items):
                    return None
            previous, step = step, self.step_after(page, step)
            if step is None and previous is None and isinstance(self.scheme, ByCursor):
                if other := self.scheme.replacement(page, self.probe):
                    self.scheme, step = other, next_step(page, other, None)
            if step and step.values and self.scheme and previous is None and page.items:
                self.scheme = self.scheme.calibrated(page, self.probe)
                step = next_step(page, self.scheme, None)
            if step is None:
                self.check_end(page, previous)
                return None
            request, following = self.requests.for_step(step), None
            claims_end = self.claims_end(page, step)
            # Only if we look ahead can a caller who follows `next` learn that the list has ended.
            is_blind = not (self.to_the_end or step.is_promised or self.items_before == 0)
            if claims_end or is_blind:
                following = self.fetch_next(request, step, allow_404=claims_end)
                if following is None or (claims_end and self.confirms_end(following)):
                    self.check_end(page, None)
                    return None
            arguments = self.arguments_for(step, page, request)
            if arguments is not None:
                self.resume_point = len(collected.items), arguments
                # A cursor may be good for one use only, so what it has brought us must be kept.
                is_repeatable = not isinstance(self.scheme, ByCursor) or not step.is_promised
                is_ready = not following or (
                    is_repeatable and not collected.brings_nothing(following)
                )
                if not self.to_the_end and collected.items and is_ready:
                    return arguments
            self.session.ctx.progress(len(collected.items), collected.total, "items")
            if not following:
                self.start_prefetching(page, step, request)
            page = following or self.fetch_next(request, step, allow_404=False) or page

    def step_after(self, page: PageReply, previous: Step | None) -> Step | None:
        """Like `next_step`, but let another reply show where this one would have its cursor."""
        try:
            return next_step(page, self.scheme, previous)
        except Incomplete:
            scheme = self.scheme
            if (
                previous
                or not isinstance(scheme, ByCursor)
                or page.has_more
                or page.hints_at_more()
            ):
                raise
            size = next(filter(names_a_page_size, page.parameters()), None)
            other = None
            if page.sent(scheme.name) is not None:
                other = self.probe({scheme.name: None})
            elif size and page.items[1:]:
                other = self.probe({size: 1})
            if other and (other.next_link or scheme.cursor_in(other) is not None):
                return None
            raise

    def keep(self, page: PageReply) -> None:
        """Add a page's items, unless the list has moved in a way that may have cost one."""
        collected, earlier = self.collected, self.collected.total
        # A total that was already reached is false, and says nothing of changes.
        if earlier and earlier > len(collected.items) and page.total is not None:
            lost = earlier - page.total
            is_by_number = self.scheme and self.scheme.counts_items
            # Each removed item moves another into a page that we have passed. A total that falls by
            # a whole page only counts the items that are left.
            if is_by_number and page.items and 0 < lost < collected.largest_page:
                if self.is_second_try or not self.to_the_end:
                    raise Incomplete("items were removed from it while it was read")
                raise ListMoved
            if self.prefetcher and lost:
                raise ListMoved
        if self.prefetcher and collected.overlaps(page):
            raise ListMoved
        collected.add(page, is_by_offset=isinstance(self.scheme, ByOffset))
        if page.items_path and page.items and self.layout.items is None:
            self.layout = self.layout._replace(items=".".join(page.items_path))

    def is_total_reached(self) -> bool:
        before = self.items_before
        return before is not None and before + len(self.collected.items) == self.collected.total

    def claims_end(self, page: PageReply, step: Step) -> bool:
        """Whether the reply suggests that it is the last, without showing it."""
        if page.has_more:
            return False
        if self.is_total_reached() or (self.layout.next_link and not step.is_promised):
            return True
        if isinstance(self.scheme, ByCursor):
            return not step.is_promised and not self.scheme.last_id  # its cursor is 0
        if isinstance(self.scheme, ByPage) and page.page_count == self.collected.pages:
            return self.items_before == 0 or self.scheme.could_be_last(page)
        if isinstance(self.scheme, (ByPage, ByOffset)) and self.items_before is None:
            return not step.is_promised and self.scheme.could_be_last(page)
        return False

    def confirms_end(self, following: PageReply) -> bool:
        """Whether the page after one that claims to be the last agrees."""
        if self.scheme and self.scheme.counts_items:
            return self.collected.brings_nothing(following) and not following.has_more
        if (
            self.scheme
            and self.items_before is None
            and wire_text(following.sent(self.scheme.name)) == "0"
        ):
            first = self.probe({self.scheme.name: None})  # a cursor of 0 may start the list again
            return bool(first and first.identities == following.identities)
        return self.collected.is_repeat(following)

    def check_end(self, page: PageReply, step: Step | None) -> None:
        """Raise Incomplete if the list has ended, after `step`, with less than the API promised."""
        collected, before = self.collected, self.items_before
        if before is None and self.scheme and 0 < len(collected.items) < (collected.total or 0):
            before = self.scheme.most_items_before(self.first_page, self.probe)
        if not collected.items and self.layout.items is None and before == 0:
            for key in self.first_page.lists_of_objects():
                raise Incomplete(f"its items may be those of `{key}`, which `items` would name")
        if before is not None and before + len(collected.items) < (collected.total or 0):
            if collected.items or before == 0:
                count = before + len(collected.items)
                raise Incomplete(f"it ends after {count} items, but its total is {collected.total}")
        count = self.first_page.page_count or 0
        if (
            before == 0
            and collected.items
            and collected.pages < count
            and not self.is_total_reached()
        ):
            raise Incomplete(f"it ends after {collected.pages} pages, but says that it has {count}")
        sizes = filter(names_a_page_size, page.parameters())
        if not collected.items and any(wire_text(page.sent(name)) == "0" for name in sizes):
            raise Incomplete("you asked for pages of no items")
        if isinstance(self.scheme, ByOffset) and step and not page.items and collected.pages == 2:
            if self.to_the_end and collected.total is None and self.first_page.items[2:]:
                # A page number by the name of an offset would end a list in just this way.
                ByOffset(self.scheme.name).calibrated(self.first_page, self.probe)
        if step and step.is_guess and not page.items:
            raise Incomplete("it said that it has more, but none came after the last item's id")

    def arguments_for(self, step: Step, page: PageReply, request: Request) -> dict[str, Any] | None:
        """Return the arguments with which a caller takes this step, or None if there are none."""
        if step.link is None:
            values = step.values or {}
            is_new = any(wire_text(value) != wire_text(page.sent(k)) for k, value in values.items())
            return self.requests.arguments(values) if is_new else None
        values, other_names = self.requests.flag_values(step.link)
        own = self.requests.with_values(values)
        if not values or own.method != "GET" or origin_of(own.url) != origin_of(request.url):
            return None
        if other_names or urlsplit(own.url).path != urlsplit(step.link).path:
            # The link may only say twice where it goes on, as GitHub's do. Check that it does.
            is_position = all(words_in_name(name) <= POSITION_WORDS for name in other_names)
            if (
                self.to_the_end
                or not is_position
                or not (self.scheme and self.scheme.name in values)
            ):
                return None
            by_flags, by_link = self.probe(values), self.fetch_next(request, step, allow_404=False)
            if not (by_flags and by_link and by_flags.identities == by_link.identities):
                return None
        return self.requests.arguments(values)

    def fetch(self, request: Request) -> PageReply:
        if self.last_probe and self.last_probe[0] == request_key(request):
            page, self.last_probe = self.last_probe[1], None
            return page
        reply = self.prefetcher and self.prefetcher.reply_to(request)
        return PageReply(request, reply or self.session.fetch(request), self.layout)

    def fetch_next(self, request: Request, step: Step, *, allow_404: bool) -> PageReply | None:
        """Fetch the page that a step leads to. Return None for a 404, if that is allowed."""
        try:
            return self.fetch(request)
        except CliError as error:
            if allow_404 and error.code == "not_found":
                return None
            status = error.details.get("status", 0) if isinstance(error.details, dict) else 0
            is_refused = error.code in ("not_found", "invalid") and status >= 400
            if is_refused and allow_404 and self.layout.total:  # api.toml vouches for that total
                return None
            if is_refused and (allow_404 or not step.is_promised):
                raise Incomplete(f"the page after the last one answered {status}") from error
            raise

    def probe(self, values: Values) -> PageReply | None:
        """Fetch a page to learn how the parameters work. Return None if the API refuses them."""
        request = self.requests.with_values(values)
        key = request_key(request)
        try:
            page = self.fetch_next(request, Step(is_promised=False), allow_404=True)
        except Incomplete:
            return None
        self.last_probe = (key, page) if page else None
        return page

    def start_prefetching(self, page: PageReply, step: Step, request: Request) -> None:
        """Once the number of the last page is known, fetch those before it several at a time.

        The last page waits for them all. So if an item is added meanwhile, and pushes another out
        of sight, some later page repeats an item, and `keep` notices.
        """
        if self.prefetcher or self.is_second_try or not self.to_the_end or self.last_probe:
            return
        if not isinstance(self.scheme, ByPage) or self.items_before != 0 or not page.items:
            return
        name, number_in = self.scheme.name, self.scheme.number_in

        def request_for(number: int) -> Request:
            if step.link is None:
                return self.requests.with_values({name: number})
            path, _, query = step.link.partition("?")
            pairs = [
                f"{p.partition('=')[0]}={number}" if name in parse_qs(p) else p
                for p in query.split("&")
            ]
            return self.requests.for_step(Step(link=f"{path}?{'&'.join(pairs)}"))

        following = number_in(step.link) if step.link else (step.values or {}).get(name)
        count = page.page_count or -(-(page.total or 0) // len(page.items))
        if following is not None:
            last = number_in(page.reply.links().get("last", ""))
            last = last or following + count - self.collected.pages - 1
            if last > following + 1:
                self.prefetcher = Prefetcher(self.session, map(request_for, range(following, last)))

    def settings_hint(self) -> str:
        """Say what to put in api.toml, so that this list can be read to its end."""
        path = re.sub(r":path\}", "}", self.requests.template)
        setting = (self.scheme or Scheme("PARAMETER")).suggested_setting()
        return (
            f'Say how it is paginated in api.toml, under ["{self.requests.method} {path}"], as in'
            f" `pagination = {setting}`, and run `mkcmd-agent openapi` again. A KEY is a"
            " dotted path in the reply, or a header."
        )


def items_before(page: PageReply) -> int | None:
    """For a list with no scheme: 0, unless the request seems to ask for a later page."""
    names = parse_qs(urlsplit(page.reply.url).query)
    return None if any(words_in_name(name) <= POSITION_WORDS for name in names) else 0
