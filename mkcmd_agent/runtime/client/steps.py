"""The step from one reply to the next request, as a pure function."""

from __future__ import annotations

from typing import NamedTuple

from .page_reply import PageReply, is_link
from .page_words import OPAQUE_WORDS, words_in_path
from .schemes import ByCursor, ByPage, Incomplete, Scheme
from .urls import resolved
from .values import wire_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .values import Values


class Step(NamedTuple):
    """How to ask for the next page: by a link, or by new values for some parameters."""

    link: str | None = None
    values: Values | None = None
    is_promised: bool = True  # the reply says that there is more; otherwise we ask to find out
    had_next_key: bool = False  # it says so in a key such as `next_page`, which the last will lack
    is_guess: bool = False  # the last item's id stands in for a cursor that the reply lacks


def next_step(page: PageReply, scheme: Scheme | None, previous: Step | None) -> Step | None:
    """Return how to ask for the page after this one, or None if this one shows the end.

    `previous` is the step that led to this page. Raises Incomplete if we can tell neither.
    """
    if page.has_more is False:
        return None
    follows_links, link = bool(previous and previous.link), page.next_link
    if isinstance(scheme, ByCursor) and not follows_links:
        cursor = scheme.cursor_in(page)
        if isinstance(cursor, str) and cursor.startswith(("http://", "https://", "?")):
            link = link or resolved(page.reply.url, cursor, "utf-8")
        elif cursor is not None and not (link and is_link(cursor)):
            return cursor_step(page, scheme, cursor)
    if link and previous and link == previous.link:
        raise Incomplete("the API repeats its next link")
    # A link cannot carry the body of a POST, and one list keeps to one scheme.
    prefers_values = scheme and scheme.counts_items and (previous or page.request.body)
    if link and (follows_links or not prefers_values):
        return Step(link=link)
    says_more = bool(link or page.has_more or any(page.next_values.values()))
    if not says_more and shows_the_end(page, scheme, previous):
        return None
    if scheme and not follows_links and (values := scheme.values_after(page)):
        is_guess = isinstance(scheme, ByCursor) and not scheme.last_id
        had_next_key = bool(link or any(page.next_values.values()))
        return Step(None, values, says_more, had_next_key, is_guess)
    if says_more or page.hints_at_more():
        raise Incomplete("the API has more items, but we cannot tell how to ask for them")
    if page.layout.next_link or (scheme is None and (page.total or 0) <= len(page.items)):
        return None
    raise Incomplete("we cannot tell whether the API has more items")


def cursor_step(page: PageReply, scheme: ByCursor, cursor: object) -> Step | None:
    if page.has_more and scheme.backward_parameter(page):
        return Step(values=scheme.values_from_id(page) or {scheme.name: cursor})
    is_stationary = wire_text(cursor) == wire_text(page.sent(scheme.name))
    if is_stationary and not page.items and not page.has_more:
        return None
    values = {**scheme.other_parts_in(page), scheme.name: cursor}
    return Step(values=values, is_promised=bool(page.has_more) or wire_text(cursor) != "0")


def shows_the_end(page: PageReply, scheme: Scheme | None, previous: Step | None) -> bool:
    """Whether a reply that has no way onward, and does not say that there is more, is the last."""
    if previous and (previous.link or previous.had_next_key):
        return True
    if isinstance(scheme, ByPage) and scheme.is_before_the_last(page):
        return False
    if not page.items or not page.reply.links().keys().isdisjoint(["first", "prev", "last"]):
        return True
    if scheme and scheme.counts_items:  # an empty cursor may belong to a scheme that is not in use
        return any(not words_in_path(path) & OPAQUE_WORDS for path in page.next_values)
    return bool(page.next_values) or (isinstance(scheme, ByCursor) and scheme.shows_end(page))
