"""Fetching numbered pages ahead of time, several at once."""

from __future__ import annotations

from contextlib import suppress
from urllib.parse import parse_qsl

from ..core import CliError
from .replies import Reply
from .requests import Request
from .transport import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

PAGES_IN_FLIGHT = 4


def request_key(request: Request) -> object:
    """Return a value that is equal for two requests of the same page."""
    path, _, query = request.url.partition("?")
    body = request.body and request.body.pieces
    return path, sorted(parse_qsl(query)), request.own_headers, body


class BackgroundFetch:
    """A request in a thread of its own, which never keeps the process from ending."""

    def __init__(self, session: Session, request: Request) -> None:
        import threading

        self.key = request_key(request)
        self.reply: Reply | None = None
        self.thread = threading.Thread(target=self.run, args=[session, request], daemon=True)
        self.thread.start()

    def run(self, session: Session, request: Request) -> None:
        with suppress(CliError):  # the page is then requested again, and that error is reported
            self.reply = session.fetch(request)


class Prefetcher:
    """Keeps the next few of the expected requests in flight, until anything goes wrong."""

    def __init__(self, session: Session, expected: Iterator[Request]) -> None:
        self.session, self.expected = session, expected
        self.in_flight: list[BackgroundFetch] = []

    def reply_to(self, request: Request) -> Reply | None:
        """Return the reply to a request, or None if it was not fetched ahead."""
        while len(self.in_flight) < PAGES_IN_FLIGHT and not self.session.was_rate_limited:
            if (following := next(self.expected, None)) is None:
                break
            self.in_flight.append(BackgroundFetch(self.session, following))
        if not self.in_flight:
            return None
        first = self.in_flight.pop(0)
        first.thread.join()
        if first.reply and first.key == request_key(request):
            return first.reply
        for other in self.in_flight:
            other.thread.join()
        self.expected, self.in_flight = iter(()), []
        return None
