"""One reply as a page: its items, and what it says about the other pages."""

from __future__ import annotations

import re
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlsplit

from ..core import dump_json
from .errors import unexpected_reply
from .page_words import (
    BACKWARD_WORDS,
    ITEM_KEYS,
    KNOWN_WORDS,
    LAST_NAMES,
    LINK_WORDS,
    MORE_NAMES,
    PAGE_COUNT_NAMES,
    SIDE_LIST_KEYS,
    WRAPPER_WORDS,
    is_about_the_list,
    names_a_total,
    names_the_next_page,
    words_in_name,
    words_in_path,
)
from .replies import Reply, json_or_text
from .requests import Request
from .urls import resolved
from .values import NULL, plain_name, value_at, whole_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable, Iterator, Sequence

MAX_KEY_DEPTH = 5
ID_KEYS = "id uid uuid _id gid sid guid pk metadata.uid".split()
# Other rows may share one of these, as the daily readings of a sensor share its name.
WEAK_ID_KEYS = "key sha number slug name".split()
ERROR_KEYS = {"error", "errors", "fault", "exception"}
# In a reply with no list, these may also be how a failure is told.
STATUS_KEYS = {*ERROR_KEYS, "message", "msg", "detail", "code", "status", "reason", "title"}


class ListLayout(NamedTuple):
    """What the command says about its reply. `Api.page` explains each field."""

    items: str | None = None
    other_keys: Sequence[str] | None = None
    next_link: str | None = None
    has_more: str | None = None
    total: str | bool | None = None


class PageReply:
    """Raises CliError if the reply has no list where the items belong."""

    def __init__(self, request: Request, reply: Reply, layout: ListLayout) -> None:
        self.request, self.reply, self.layout = request, reply, layout
        body = json_or_text(reply.body) if isinstance(reply.body, str) else reply.body
        self.rest: dict[str, Any] = body if isinstance(body, dict) else {}  # all but the items
        self.items_path: tuple[str, ...] = ()
        items = body
        if isinstance(body, dict) and not reply.is_binary:
            items = self.take_list()
        elif body is None and (reply.status == 204 or reply.size):  # no content, or JSON's null
            items = []
        if not isinstance(items, list) or (not items and self.tells_of_a_failure()):
            said = reply.error_message()
            problem = f"not with a list: {said}" if said else "not with a list"
            if self.lists_of_objects()[1:]:
                problem = "with several lists. Name one as `items` in api.toml"
            raise unexpected_reply(str(request), reply, problem, writes=False)
        self.items: list[Any] = items

    def take_list(self) -> object:
        """Remove the items from `rest` and return them. Return None if there is no telling."""
        values = dict(keys_in(self.rest))
        lists = {path: value for path, value in values.items() if isinstance(value, list)}
        if self.layout.items is None:
            found = list_path_among(lists, urlsplit(self.reply.url).path.rstrip("/").split("/")[-1])
        else:
            found = next((path for path in values if ".".join(path) == self.layout.items), None)
        if found:
            self.items_path, self.rest = found, without_key(self.rest, found)
            return [] if values[found] is None else values[found]
        # An API may leave an empty list out.
        for path, items in lists.items():
            if items and path[-1] not in SIDE_LIST_KEYS:
                if self.layout.other_keys is None or isinstance(items[0], dict):
                    return None
        if self.layout.other_keys is not None:
            declared = {*self.layout.other_keys, (self.layout.items or "").partition(".")[0]}
            return [] if self.rest.keys() <= {*declared, "links", "_links"} else None
        is_plain = self.layout.items or all(
            words_in_name(key) <= KNOWN_WORDS or value in (True, [])
            for key, value in self.rest.items()
        )
        return [] if is_plain and STATUS_KEYS.isdisjoint(self.rest) else None

    def lists_of_objects(self) -> list[str]:
        """Return the keys, outside the items, of lists that could be the items."""
        return [
            ".".join(path)
            for path, value in keys_in(self.rest)
            if isinstance(value, list) and value and isinstance(value[0], dict)
            if set(path).isdisjoint(SIDE_LIST_KEYS)
        ]

    def tells_of_a_failure(self) -> bool:
        """Whether a reply without items says, in a usual way, that the request has failed."""
        body = self.rest
        statuses = [str(body.get(key)).lower() for key in ("code", "status", "statusCode")]
        return (
            any(value for key, value in body.items() if words_in_name(key) & ERROR_KEYS)
            or any(body.get(key) is False for key in ("ok", "success"))
            or any(re.fullmatch(r"[45]\d\d|error|fail\w*", status) for status in statuses)
        )

    @cached_property
    def values(self) -> dict[tuple[str, ...], Any]:
        """Each single value outside the items, by its path. A header's path is its name."""
        found = {path: value for path, value in keys_in(self.rest) if not has_parts(value)}
        return {(name,): text for name, text in self.reply.headers.items()} | found

    @cached_property
    def facts(self) -> dict[tuple[str, ...], Any]:
        """Those of `values` that speak of this list."""
        values = self.values.items()
        return {path: value for path, value in values if is_about_the_list(path, self.items_path)}

    def stated(self, key: str) -> Any:
        """Return the value at a dotted path of the body, or else that of a header."""
        value = value_at(self.rest, key)
        return self.reply.headers.get(key) if value is None else value

    def sent(self, parameter: str) -> Any:
        """Return the value that the request had for a parameter, or None."""
        if texts := parse_qs(urlsplit(self.reply.url).query).get(parameter):
            return texts[-1]
        parts: Any = self.request.parts
        values = (
            value_at(parts.get(key), parameter) for key in ("query", "fields", "form", "headers")
        )
        return next((value for value in values if value is not None and value is not NULL), None)

    def parameters(self) -> list[str]:
        """Return the names of the request's parameters, also of those that were not sent."""
        parts: Any = self.request.parts
        return [name for key in ("query", "fields", "form") for name in parts.get(key, ())]

    def named(self, names: Sequence[str]) -> Iterator[Any]:
        return (value for path, value in self.facts.items() if key_name(path) in names)

    @cached_property
    def has_more(self) -> bool | None:
        if self.layout.has_more:
            claims = [as_flag(self.stated(self.layout.has_more), allow_digits=True)]
        else:
            claims = [
                as_flag(value, allow_digits=key_name(path).startswith(("has", "is")))
                for path, value in self.facts.items()
                if key_name(path) in MORE_NAMES
            ]
            claims += [not value for value in self.named(LAST_NAMES) if isinstance(value, bool)]
        return any(claims) if any(claim is not None for claim in claims) else None

    @cached_property
    def total(self) -> int | None:
        """How many items the reply says that the whole list has."""
        if self.layout.total is not None:
            key = self.layout.total
            return whole_number(self.stated(key)) if isinstance(key, str) else None
        totals = [whole_number(value) for path, value in self.facts.items() if names_a_total(path)]
        totals.append(whole_number(self.reply.headers.get("Content-Range", "").rpartition("/")[2]))
        return max((total for total in totals if total is not None), default=None)

    @cached_property
    def page_count(self) -> int | None:
        counts = map(whole_number, self.named(PAGE_COUNT_NAMES))
        return None if self.layout.total is False else next(filter(None, counts), None)

    @cached_property
    def next_values(self) -> dict[tuple[str, ...], Any]:
        """The keys that hold a way to the next page. Zero is left out, as it may mean either."""
        found = {path: value for path, value in self.facts.items() if names_the_next_page(path)}
        return {p: v for p, v in found.items() if not isinstance(v, bool) and v not in (0, -1, "0")}

    @cached_property
    def next_link(self) -> str | None:
        if link := self.reply.links().get("next"):
            return resolved(self.reply.url, link)
        links = [value for value in self.next_values.values() if is_link(value)]
        if (key := self.layout.next_link) and key.lower() != "link":
            links = [
                value for value in [self.stated(key)] if value and isinstance(value, str)
            ] or links
        return resolved(self.reply.url, links[0], "utf-8") if links else None

    def hints_at_more(self) -> bool:
        """Whether a key that we cannot use suggests another page, such as an unknown link."""
        if self.reply.status == 206 and self.total is None:  # Partial Content
            return True
        own = urlsplit(self.reply.url)
        for path, value in self.values.items():
            words = words_in_path(path)
            if not value or words & (BACKWARD_WORDS | {"last"}):
                continue
            is_onward = words & {"next", "cursor", "continuation"} and path in self.facts
            if is_onward and not words & {"at", "date", "time"}:
                return True
            if words & {"truncated", "incomplete"} and value is True:
                return True
            if is_link(value):
                link = urlsplit(resolved(self.reply.url, value, "utf-8"))
                is_other_page = link.path == own.path and parse_qs(link.query) != parse_qs(
                    own.query
                )
                if is_other_page and link.query and not words <= LINK_WORDS | WRAPPER_WORDS:
                    return True
        return False

    @cached_property
    def id_key(self) -> str | None:
        """The key that identifies an item, if each has one that is unique on this page."""
        first = self.items[0] if self.items and isinstance(self.items[0], dict) else {}
        own_ids = [key for key in first if re.search(r"(_id|Id|ID)$", key)]
        for key in [*ID_KEYS, *WEAK_ID_KEYS, *own_ids[:1]] if first else ():
            if value_at(first, key) is None:
                continue
            ids = [value_at(item, key) for item in self.items]
            if all(isinstance(each, (str, int)) for each in ids) and len(set(ids)) == len(
                self.items
            ):
                return key
        return None

    @cached_property
    def identities(self) -> list[Hashable]:
        """For each item, its id; or its JSON, if the items have no ids."""
        if key := self.id_key:
            return [(key, value_at(item, key)) for item in self.items]
        return [dump_json(item) for item in self.items]

    @cached_property
    def fingerprint(self) -> int:
        """A number that is equal for two pages of the same items."""
        is_known_by_ids = self.id_key in (*ID_KEYS, None)
        return hash(tuple(self.identities) if is_known_by_ids else dump_json(self.items))


def keys_in(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yield each key of an object, at any depth, with its value. A list of links counts too."""
    if isinstance(value, list) and path and path[-1].endswith(("links", "link")):
        links = [link for link in value if isinstance(link, dict)]
        value = {str(link.get("rel") or link.get("relation")): link for link in links}
        value = {name: link.get("href") or link.get("url") for name, link in value.items()}
    for key, item in value.items() if isinstance(value, dict) else ():
        yield (*path, key), item
        if len(path) < MAX_KEY_DEPTH:
            yield from keys_in(item, (*path, key))


def list_path_among(
    lists: dict[tuple[str, ...], list[Any]], resource: str
) -> tuple[str, ...] | None:
    """Choose the list that holds the items, if only one of a reply's lists can be meant."""
    paths = [path for path in lists if not set(path[:-1]) & set(SIDE_LIST_KEYS)]
    main = [path for path in paths if path[-1] not in SIDE_LIST_KEYS or path[-1] == "messages"]
    usual = [path for path in main if path[-1] in (*ITEM_KEYS, resource)]
    of_objects = [path for path in main if lists[path] and isinstance(lists[path][0], dict)]
    filled = [path for path in main if lists[path]]
    for candidates in ([path for path in usual if lists[path]], usual[:1], of_objects, filled):
        if candidates:
            nearest = [path for path in candidates if len(path) == min(map(len, candidates))]
            return nearest[0] if len(nearest) == 1 else None
    return main[0] if len(main) == 1 else None


def without_key(entries: dict[str, Any], path: tuple[str, ...]) -> dict[str, Any]:
    first, *rest = path
    if rest:
        return {**entries, first: without_key(entries[first], tuple(rest))}
    return {key: value for key, value in entries.items() if key != first}


def key_name(path: tuple[str, ...]) -> str:
    """Return the last key of a path as a plain name, without the `X-` of a header."""
    return plain_name(path[-1].lower().removeprefix("x-"))


def as_flag(value: object, *, allow_digits: bool) -> bool | None:
    """Return a boolean, or the text of one, as a bool. None for anything else."""
    digits = {"1": True, "0": False} if allow_digits else {}
    return {"true": True, "false": False, **digits}.get(str(value).lower())


def has_parts(value: object) -> bool:
    return bool(value) and isinstance(value, (dict, list))


def is_link(value: object) -> bool:
    """Whether a value is a URL, absolute or relative, rather than a cursor."""
    link_start = r"https?://|[^?\s]*\?[^=\s]+=|/[\w.~-]+/[\w./~-]+$"
    return isinstance(value, str) and bool(re.match(link_start, value))
