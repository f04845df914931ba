"""`Api`, which commands use to call the API."""

from __future__ import annotations

from ..core import (
    without_none,
)
from .pagination import PICKING_NAMES, Page, Pager, Paging, plain_name
from .transport import Session
from .urls import resolved
from .values import NULL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Unpack

    from .values import Parts


class Api(Session):
    """The client for one HTTP API. A setup makes it, and commands take it as a parameter.

    Args:
        ctx: The setup's context.
        url: The API's base URL.
        base_path: A path such as `/api/v1`, which is added to a `url` that lacks it.
        headers: Headers for each request, such as credentials. They go only to the origin of `url`.
        query: Query parameters for each request, under the same rule.
        timeout: How many seconds the server may be silent.
    """

    def get(self, template: str, **parts: Unpack[Parts]) -> Any:
        """Send a GET and return the reply.

        If a `Link` header says that there is more, a list is read to its end, unless `query` picks
        a page. An object gains the key `next` instead.
        """
        request = self.prepare("GET", template, parts, writes=False)
        reply = self.fetch(request)
        link = None if request.download else reply.links().get("next")
        if not link:
            return reply.body
        pager = Pager(self, template, parts, request, None, None)
        picks_a_page = set(map(plain_name, without_none(pager.query))) & set(PICKING_NAMES.split())
        if isinstance(reply.body, list) and not picks_a_page:
            return pager.read(reply, to_the_end=True)["items"]
        if isinstance(reply.body, dict):
            pager.next = None
            pager.follow(resolved(reply.url, link))
            return {"next": pager.next, **reply.body} if pager.next else reply.body
        return reply.body

    def page(
        self,
        template: str,
        *,
        by: Paging | None = None,
        items: str | None = None,
        all: bool = False,
        **parts: Unpack[Parts],
    ) -> Page:
        """Return one page of a list, or `all` of it. `items` is the list's key in the reply."""
        request = self.prepare("GET", template, parts, writes=False)
        pager = Pager(self, template, parts, request, by, items)
        return pager.read(self.fetch(request), to_the_end=all)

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
        return dict(reply.headers) if method == "HEAD" else reply.body

    def write(self, method: str, template: str, **parts: Unpack[Parts]) -> Any:
        """Send a request that may change something, whatever its method."""
        request = self.prepare(method, template, parts, writes=True)
        return self.preview(request) if parts.get("dry_run") else self.fetch(request).body

    def nullable(self, name: str, value: object) -> object:
        """Return `value` for a body field, but send null if the caller gave parameter `name` as
        null.
        """
        return NULL if value is None and name in self.ctx.given else value
