"""`Api`, which commands use to call the API."""

from __future__ import annotations

import re
from urllib.parse import urlsplit

from ..core import CliError, Media, UsageError, without_none
from .page_reply import ListLayout, PageReply
from .page_requests import ListRequests
from .page_words import ITEM_KEYS, names_the_next_page
from .pagination import Page, Pager
from .replies import Reply
from .requests import Request
from .schemes import Incomplete, Scheme
from .steps import next_step
from .styles import query_text
from .transport import Session
from .urls import origin_of, resolved, with_query
from .values import NULL, plain_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any, Unpack

    from .values import Parts


PAGE_PICKING_NAMES = "page perpage pagesize pagenumber limit offset skip cursor size count".split()


class Api(Session):
    """The client for one HTTP API. A setup makes it, and commands take it as a parameter.

    Args:
        ctx: The setup's context.
        url: The API's base URL.
        base_path: A path such as `/api/v1`, which is added to a `url` that lacks it.
        headers: Headers for each request, such as credentials. They go only to the origin of `url`.
        query: Query parameters for each request, under the same rule.
        other_credentials: By name, the headers that replace those for a request with `auth=NAME`.
        timeout: How many seconds the server may be silent.
        deadline: How many seconds a whole reply may take, unless it is saved or streamed.
    """

    def get(
        self,
        template: str,
        *,
        by: Scheme | None = None,
        all: bool | None = None,
        **parts: Unpack[Parts],
    ) -> Any:
        """Send a GET and return the reply.

        If a list links to more, it is read to its end, unless `query` picks a page. An object that
        links to more gains `next`, or else `meta.incomplete`. Pass `all` for a reply that may be a
        list: if it is true, this is `page`.
        """
        if all:
            return self.page(template, by=by, all=True, **parts)
        requests = ListRequests(self, "GET", template, parts)
        request = requests.with_values({})
        reply = self.fetch(request)
        if request.download or reply.is_binary or not isinstance(reply.body, (list, dict)):
            return self.result(reply)
        if isinstance(reply.body, dict):
            return self.with_next(requests, request, reply, by, may_be_list=all is not None)
        if by is None and not has_next_header(reply):
            return reply.body
        query_names = map(plain_name, without_none(parts.get("query", {})))
        if by is None and not set(query_names).isdisjoint(PAGE_PICKING_NAMES):
            self.ctx.log(f"warning: {request} has more pages.")
            return reply.body
        page = Pager(requests, by, ListLayout(), to_the_end=by is None).read(request, reply)
        return page if by else page["items"]

    def with_next(
        self,
        requests: ListRequests,
        request: Request,
        reply: Reply,
        by: Scheme | None,
        *,
        may_be_list: bool,
    ) -> Any:
        """Return a reply that is an object, with a note if it may be only one page of a list."""
        try:
            page = PageReply(request, reply, ListLayout()) if may_be_list else None
        except CliError:
            page = None
        link = resolved(reply.url, link) if (link := reply.links().get("next")) else None
        if page and page.items_path and not link:
            has_records = any(isinstance(item, dict) for item in page.items[:1])
            is_a_list = has_records or page.items_path[-1] in ITEM_KEYS
            try:
                step = next_step(page, by if is_a_list else None, None)
            except Incomplete:
                return self.marked_incomplete(request, reply.body)
            if step and step.values:
                return self.marked_incomplete(request, reply.body)
            link = step and step.link
        elif not link and has_next_header(reply):
            return self.marked_incomplete(request, reply.body)
        if not link:
            return reply.body
        values, other_names = requests.flag_values(link)
        if values and not other_names and "next" not in reply.body:
            return {"next": requests.arguments(values), **reply.body}
        return self.marked_incomplete(request, reply.body)

    def page(
        self,
        template: str,
        *,
        method: str = "GET",
        by: Scheme | None = None,
        items: str | None = None,
        other_keys: Sequence[str] | None = None,
        next_link: str | None = None,
        has_more: str | None = None,
        total: str | bool | None = None,
        all: bool = False,
        **parts: Unpack[Parts],
    ) -> Page:
        """Return one page of a list, or all of it. Keys are dotted paths, or names of headers.

        Args:
            template: The path, with its placeholders.
            method: "POST", for a search that changes nothing.
            by: How to ask for the next page. Without it, only links are followed.
            items: The list's key, if the reply is an object.
            other_keys: The reply's other declared keys. A reply with only those is an empty page.
            next_link: Where the link to the next page is, so that its absence shows the end.
            has_more: The key that says if there is more, unless it has a usual name.
            total: The key of a total that can be trusted, or False to ignore every total.
            all: Read to the end, or else fail with `incomplete_list`.
        """
        requests = ListRequests(self, method, template, parts)
        layout = ListLayout(items, other_keys, next_link, has_more, total)
        request = requests.with_values({})
        return Pager(requests, by, layout, to_the_end=all).read(request, self.fetch(request))

    def stream(
        self, method: str, template: str, *, writes: bool = False, **parts: Unpack[Parts]
    ) -> Iterator[Any]:
        """Yield the items of an event stream, or of JSON lines, as they arrive."""
        request = self.prepare(method, template, parts, writes=writes)
        request.is_stream = True
        body = self.preview(request) if parts.get("dry_run") else self.fetch(request).body
        if isinstance(body, list) or hasattr(body, "__next__"):
            yield from body
        elif body is not None:
            yield body

    def post(self, template: str, **parts: Unpack[Parts]) -> Any:
        return self.write("POST", template, **parts)

    def put(self, template: str, **parts: Unpack[Parts]) -> Any:
        return self.write("PUT", template, **parts)

    def patch(self, template: str, **parts: Unpack[Parts]) -> Any:
        return self.write("PATCH", template, **parts)

    def delete(self, template: str, **parts: Unpack[Parts]) -> Any:
        return self.write("DELETE", template, **parts)

    def read(self, method: str, template: str, **parts: Unpack[Parts]) -> Any:
        """Send a request that changes nothing, so it may be retried. HEAD returns the headers."""
        reply = self.fetch(self.prepare(method, template, parts, writes=False))
        return dict(reply.headers) if method == "HEAD" else self.result(reply)

    def write(self, method: str, template: str, **parts: Unpack[Parts]) -> Any:
        """Send a request that may change something, whatever its method.

        If the reply links to a next page, that is not requested, and `meta.incomplete` is set.
        """
        request = self.prepare(method, template, parts, writes=True)
        if parts.get("dry_run"):
            return self.preview(request)
        reply = self.fetch(request)
        result = self.result(reply)
        if has_next_header(reply) and not request.download:
            is_object = isinstance(result, dict)
            return self.marked_incomplete(request, result if is_object else {"items": result or []})
        return result

    def send(
        self, method: str, target: str, *, include: bool = False, **parts: Unpack[Parts]
    ) -> Any:
        """Send any request, just as it is given, and read no further page.

        Args:
            method: GET and HEAD are reads, and all others are writes.
            target: A path below the API's URL, or a whole URL on its origin, with any query.
            include: Return the status and the headers too.
        """
        base, writes = self.base_url(), method not in ("GET", "HEAD")
        url = resolved(base, target, "utf-8")
        if not re.match(r"(?i)https?://", target):
            path = f"/{target.removeprefix('/')}"
            base_path = urlsplit(base).path
            path = path.removeprefix(base_path) if path.startswith(f"{base_path}/") else path
            url = resolved("", base + path, "utf-8")
        if origin_of(url) != origin_of(base):
            message = f"{url.partition('?')[0]} is not on the origin of the API, {base}."
            raise UsageError(message, "Give a path. The credentials go to no other origin.")
        url = with_query(url, query_text(parts.get("query", {})))
        request = self.request_to(method, url, parts, writes=writes)
        if parts.get("dry_run"):
            return self.preview(request)
        reply = self.fetch(request)
        if include or method == "HEAD":
            headers = {name: ", ".join(reply.headers.get_all(name, [])) for name in reply.headers}
            return {"status": reply.status, "headers": headers, "body": reply.body}
        if has_next_header(reply):
            self.ctx.log(f"warning: {request} has more pages; --include shows the link.")
        is_piped = not self.ctx.json and not self.ctx.stdout.isatty()
        if reply.data and (reply.is_binary or is_piped) and not self.ctx.json:
            return Media(bytes(reply.data), reply.media_type or "application/octet-stream")
        return self.result(reply)

    def nullable(self, name: str, value: object) -> object:
        """Return `value` for a body field, but null if the caller gave parameter `name` as null."""
        return NULL if value is None and name in self.ctx.given else value

    def result(self, reply: Reply) -> Any:
        """Return a reply's body. If a 201 or 202 has none, return where to find the outcome."""
        if reply.body is None and reply.status in (201, 202):
            location = reply.headers.get("Location") or reply.headers.get("Operation-Location")
            return {"status": reply.status, "location": location}
        return reply.body

    def marked_incomplete(self, request: Request, body: dict[str, Any]) -> dict[str, Any]:
        what = "was applied to only one page of items" if request.writes else "may have more pages"
        self.ctx.log(f"warning: {request} {what}.")
        meta = body.get("meta", {})
        meta = meta if isinstance(meta, dict) else {"meta": meta}
        return {**body, "meta": {**meta, "incomplete": True}}


def has_next_header(reply: Reply) -> bool:
    """Whether a header, such as `Link` or `Next-Page`, leads to a next page."""
    likely = [name for name, text in reply.headers.items() if text and "next" in name.lower()]
    return "next" in reply.links() or any(names_the_next_page([name]) for name in likely)
