"""Turning a step into the next request, and into the arguments that let a caller make it."""

from __future__ import annotations

from urllib.parse import parse_qs, urlsplit

from ..core import without_none
from .caller import argument_key
from .page_words import SIZE_WORDS, words_in_name
from .requests import Request
from .schemes import Incomplete
from .steps import Step
from .styles import unstyled
from .transport import Session
from .urls import is_safe_step
from .values import whole_number, wire_text, wire_value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .values import Parts, Values


COUNTING_WORDS = {*SIZE_WORDS, "page", "number", "offset", "skip", "start", "index"}
LOCATIONS = {"query": "query", "fields": "body", "form": "body", "headers": "header"}


class ListRequests:
    """Makes the requests for the pages of one list, from the request for its first."""

    def __init__(self, session: Session, method: str, template: str, parts: Parts) -> None:
        self.session, self.method, self.template, self.parts = session, method, template, parts

    def locate(self, name: str) -> tuple[str, str]:
        """Return the part that has a parameter, and its key there: `page`, for `page.cursor`."""
        parts: Any = self.parts
        for key in (name, name.partition(".")[0]):
            for part in LOCATIONS:
                if key in parts.get(part, ()):
                    return part, key
        return "query", name

    def changed_parts(self, values: Values) -> Any:
        parts: Any = dict(self.parts)
        for name, value in values.items():
            part, key = self.locate(name)
            if key != name:
                value = {**(unstyled(parts[part][key]) or {}), name.partition(".")[2]: value}
            elif part != "fields" and value is not None:
                value = wire_text(value)
            parts[part] = {**parts.get(part, {}), key: value}
        return parts

    def with_values(self, values: Values) -> Request:
        parts = self.changed_parts(values)
        return self.session.prepare(self.method, self.template, parts, writes=False)

    def for_step(self, step: Step) -> Request:
        if step.link is None:
            return self.with_values(step.values or {})
        own, link = urlsplit(self.with_values({}).url), urlsplit(step.link)
        url = step.link
        if link.path == own.path and any(self.flag_values(step.link)[0].values()):
            # A server behind a proxy often mistakes its own scheme or host.
            url = link._replace(scheme=own.scheme, netloc=own.netloc).geturl()
        if not is_safe_step(own.geturl(), url):
            raise Incomplete("its next link is not safe to follow")
        kept: Any = {k: v for k, v in self.parts.items() if k in ("headers", "accept", "auth")}
        return Request("GET", url, kept, writes=False)

    def flag_values(self, link: str) -> tuple[dict[str, str | None], list[str]]:
        """Return what a link changes in the query: the values that have flags, and other names."""
        own = parse_qs(urlsplit(self.with_values({}).url).query)
        linked = parse_qs(urlsplit(link).query)
        changed = [n for n in linked if linked[n] != own.get(n) and n not in self.session.query]
        in_query = self.parts.get("query", {})
        values: dict[str, str | None] = {
            name: linked[name][0]
            for name in changed
            if len(linked[name]) == 1 and name in in_query and self.flag_for(name)
        }
        # A cursor may stand for the earlier filters or position, which must then not come again.
        if not all(words_in_name(name) <= COUNTING_WORDS for name in changed):
            values |= {name: None for name in own if name not in linked and self.flag_for(name)}
        return values, [name for name in changed if name not in values]

    def flag_for(self, name: str) -> str | None:
        """Return the JSON key of the command's parameter that sets `name` in the request."""
        parts: Any = self.parts
        part, key = self.locate(name)
        if self.session.running is None or key not in parts.get(part, ()):
            return None
        return argument_key(key, LOCATIONS[part], self.session.running.single_value_types())

    def arguments(self, values: Values) -> dict[str, Any] | None:
        """Return the caller's arguments with these changes, or None if no flags can set them."""
        running = self.session.running
        if running is None:
            return None
        arguments, parts = running.given_arguments(), self.changed_parts(values)
        for name in values:
            part, key = self.locate(name)
            if (flag := self.flag_for(name)) is None:
                return None
            value = wire_value(parts[part][key])
            is_number = running.single_value_types()[flag] in ("integer", "number")
            if is_number and (number := whole_number(value)) is not None:
                value = number if number < 2**53 else str(number)  # JavaScript would round it
            arguments[flag] = value
        return without_none(arguments)
