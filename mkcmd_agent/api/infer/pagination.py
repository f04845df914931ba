"""Deciding how a list is paginated, from its parameters together with its declared reply.

A name only proposes a scheme. The client checks it against the replies, and says so if it fails.
"""

import re
from typing import NamedTuple

from mkcmd_agent.api.model import Kind, Pagination
from mkcmd_agent.runtime.client.page_words import (
    BACKWARD_WORDS,
    FORWARD_WORDS,
    KNOWN_WORDS,
    OPAQUE_WORDS,
    POSITION_WORDS,
    best_cursor_key,
    names_a_page_size,
    words_in_name,
)
from mkcmd_agent.runtime.client.schemes import ID_PARAMETER_WORDS

PAGE_WORDS = {"page", "number", "no", "num", "index", "current", "pagination", "p", "pg"}

START_WORDS = {"start", "starting", "from", "first", "position"}

FILTER_WORDS = set(
    """q query search keyword term text filter where sort order orderby direction by fields select
    include exclude expand embed format view lang language locale name title type kind state status
    category tag tags label labels owner user username email author ref sha branch path version
    date time timezone year month day until id ids match prefix pattern scope role key""".split()
)
PAGING_PROSE = r"pag(e|ing|inat)|cursor|offset|skip|\bnext|continu|previous|\bstart|\bafter|resum"
PAGING_PROSE += r"|\bbefore|older|newer|\blast|marker|batch"
OTHER_OFFSET_PROSE = r"\butc\b|time ?zone|minutes|seconds|\bbytes?\b|^(the )?(id|identifier) of"
PAGE_NUMBER_PROSE = r"page (number|index)|(number|index) of the page|which page"


class Candidate(NamedTuple):
    """A text or number that a request may have, and that may select a page."""

    name: str  # a dotted path, if it is inside an object
    kind: Kind
    description: str = ""
    first: int | None = None  # the number at which the document says that it starts
    is_required: bool = False
    is_header: bool = False

    @property
    def words(self) -> frozenset[str]:
        return words_in_name(self.name.rpartition(".")[2]) - {"exclusive"} or words_in_name(
            self.name
        )

    @property
    def is_number(self) -> bool:
        return self.kind != "text"

    @property
    def is_size(self) -> bool:
        return names_a_page_size(self.name)

    @property
    def is_described_otherwise(self) -> bool:
        """Whether it has a real description, which says nothing of pages."""
        return len(self.description.split()) > 1 and not self.description_matches(PAGING_PROSE)

    def description_matches(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.description, re.IGNORECASE))


class DeclaredPage(NamedTuple):
    """What the document declares of a list's reply. It is empty if the reply is undeclared."""

    keys: dict[tuple[str, ...], set[str]] = {}  # the JSON types of those outside the items
    item_keys: tuple[str, ...] = ()
    has_more: bool = False  # one of the keys says whether there is more
    is_declared: bool = False


def choose_pagination(candidates: list[Candidate], reply: DeclaredPage) -> Pagination | None:
    """Choose a scheme. A cursor that the reply declares is the surest, and an offset the next."""
    forward = [
        other
        for other in candidates
        if not other.is_size and not other.words & BACKWARD_WORDS - {"first", "current"}
    ]
    if paired := paired_cursor(forward, reply):
        return paired
    numbers = [other for other in forward if is_counter(other, reply) and not other.is_header]
    for parameter in filter(is_offset, numbers):
        return Pagination("offset", (parameter.name,), parameter.first)
    for parameter in filter(is_page_number, numbers):
        return Pagination("page", (parameter.name,), parameter.first)
    for parameter in filter(is_cursor, forward):
        return Pagination("cursor", (parameter.name,))
    for parameter in filter(takes_an_item_id, forward):
        return by_id(parameter, candidates, reply)
    has_an_end = any(
        other.words & {"end", "to", "stop"} for other in candidates
    )  # so it is a range
    for parameter in () if has_an_end else filter(may_be_offset, numbers):
        return Pagination("offset", (parameter.name,))  # without `first`, the client checks it
    return None


def paired_cursor(candidates: list[Candidate], reply: DeclaredPage) -> Pagination | None:
    """Return the parameter and the key of the reply that fit each other best as a cursor."""
    pairs = []
    counters = [
        other
        for other in candidates
        if other.is_number and (is_offset(other) or is_page_number(other))
    ]
    for parameter in candidates:
        # A name such as `from` or `end` is more often a filter, so it is only the last resort.
        is_doubtful = (
            counters
            or parameter.is_described_otherwise
            or parameter.description_matches(r"\b(date|time)")
        )
        if parameter in counters or (
            is_doubtful and not is_cursor(parameter) and not takes_an_item_id(parameter)
        ):
            continue
        fitting = {"integer", "number", ""} if parameter.is_number else {"string", "integer", ""}
        others = [other.words | {"next"} for other in counters]  # as `next_page` belongs to `page`
        keys = [
            path
            for path, kinds in reply.keys.items()
            if kinds & fitting and words_in_name(path[-1]) not in others
        ]
        best = best_cursor_key(keys, parameter.name.rpartition(".")[2])
        if best is None:
            continue
        rank, path = best
        is_same_name = words_in_name(path[-1]) == parameter.words
        is_position = parameter.words <= POSITION_WORDS and parameter.words not in (
            {"id"},
            {"key"},
            {"end"},
        )
        if rank == 3 and is_same_name and (parameter.is_number or not is_opaque(parameter)):
            # The reply may merely repeat a number, or a filter.
            if parameter.is_number or not is_position or reply.keys[path] == {"integer"}:
                continue
        if is_cursor(parameter) or is_position or rank == 0:
            pairs.append((not is_cursor(parameter), rank, parameter.name, ".".join(path)))
    if not pairs:
        return None
    _, _, name, key = min(pairs, key=lambda pair: pair[:2])
    return Pagination("cursor", (name,), key=key)


def is_counter(parameter: Candidate, reply: DeclaredPage) -> bool:
    """Whether a parameter takes a number. Many documents declare every parameter as text."""
    if parameter.is_number:
        return True
    return not parameter.description_matches("cursor|token|opaque") and (
        reply.is_declared or "offset" not in parameter.words
    )


def is_offset(parameter: Candidate) -> bool:
    """Whether a parameter is the number of items to skip."""
    is_start = parameter.words in ({"start", "index"}, {"start", "at"}, {"start", "position"})
    has_word = (
        parameter.words & {"offset", "skip"} and parameter.words <= KNOWN_WORDS - OPAQUE_WORDS
    )
    return (is_start or bool(has_word)) and not parameter.description_matches(
        f"{PAGE_NUMBER_PROSE}|{OTHER_OFFSET_PROSE}"
    )


def may_be_offset(parameter: Candidate) -> bool:
    """Whether a parameter has a name such as `start`, which may also mean other things."""
    has_word = parameter.words & START_WORDS and parameter.words <= START_WORDS | KNOWN_WORDS - {
        "id"
    }
    is_time = parameter.description_matches(r"time|date|epoch|seconds")
    return bool(has_word) and parameter.is_number and not is_time


def is_page_number(parameter: Candidate) -> bool:
    is_inside_page = parameter.name.lower().startswith("page.") and parameter.words == {"number"}
    has_word = parameter.words & {"page", "p", "pg"} and parameter.words <= PAGE_WORDS
    says_so = parameter.words & {"offset", "start", "index"} and parameter.description_matches(
        PAGE_NUMBER_PROSE
    )
    return (
        bool(has_word or says_so)
        or is_inside_page
        or parameter.name.lower() in ("pagenum", "pagenr")
    )


def is_opaque(parameter: Candidate) -> bool:
    """Whether a parameter's name, such as `page_token`, is that of a cursor."""
    is_known = (
        parameter.words <= POSITION_WORDS or parameter.is_header and "token" not in parameter.words
    )
    return bool(parameter.words & OPAQUE_WORDS) and is_known


def is_cursor(parameter: Candidate) -> bool:
    """Whether a parameter's name or description shows that it takes a cursor."""
    is_position = parameter.words <= POSITION_WORDS and not parameter.is_number
    has_word = parameter.words & {"next", "offset"} or parameter.words == {"start", "key"}
    says_so = parameter.description_matches(r"cursor|(continuation|pagination|paging|page) token")
    return is_opaque(parameter) or (
        is_position and bool(has_word or says_so and "after" not in parameter.words)
    )


def takes_an_item_id(parameter: Candidate) -> bool:
    """Whether a parameter asks for the items after an id, as `starting_after` does."""
    if parameter.words == {"since"}:
        return parameter.is_number and parameter.description_matches(r"\bid\b")
    has_word = parameter.words & FORWARD_WORDS or parameter.words == {"since", "id"}
    return (
        bool(has_word)
        and parameter.words <= ID_PARAMETER_WORDS
        and not parameter.description_matches(r"timestamp|\bdate")
    )


def by_id(after: Candidate, candidates: list[Candidate], reply: DeclaredPage) -> Pagination:
    """Return the scheme for a parameter such as `after`, when the reply declares no cursor."""
    ids: list[str] = [key for key in ("id", "user.id") if key in reply.item_keys]
    ids += [key for key in reply.item_keys if key.endswith(".id")]
    if not ids or (after.description_matches("cursor") and not reply.has_more):
        return Pagination("cursor", (after.name,))
    if reply.has_more:
        return Pagination("cursor", (after.name,), last_id=ids[0])
    before = next((other.name for other in candidates if other.words - {"id"} == {"before"}), None)
    return Pagination("id", (after.name,), key=None if ids[0] == "id" else ids[0], before=before)


def unknown_pagination(candidates: list[Candidate], reply: DeclaredPage) -> Pagination | None:
    """Name the parameters that may paginate a list in a way that we do not know.

    Those are all that the document does not explain. A page size alone shows that there are pages.
    """
    item_words = {words_in_name(key) for key in reply.item_keys}
    names = []
    for parameter in candidates:
        if parameter.is_header and not (
            parameter.words & POSITION_WORDS - {"id", "key"}
            or parameter.description_matches("pagin")
        ):
            continue
        is_named = parameter.words & FILTER_WORDS or parameter.words in item_words
        hints_at_pages = parameter.words & (
            OPAQUE_WORDS | FORWARD_WORDS | {"page", "offset", "before", "max"}
        )
        is_filter = parameter.is_described_otherwise or (is_named and not hints_at_pages)
        has_a_telling_name = parameter.words in ({"offset"}, {"page"}, {"cursor"})
        if (
            parameter.is_size
            or has_a_telling_name
            or not (is_filter or parameter.is_required or "date" in parameter.words)
        ):
            names.append(parameter)
    names.sort(key=lambda parameter: parameter.is_size)
    return Pagination("unknown", tuple(parameter.name for parameter in names)) if names else None
