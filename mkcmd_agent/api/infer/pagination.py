"""Deciding how a list is paginated, from its parameters together with its declared reply.

A name only proposes a scheme. The client checks it against the replies, and says so if it fails.
"""

from typing import NamedTuple

from mkcmd_agent.api.infer.candidate import TIME_PROSE, Candidate
from mkcmd_agent.api.model import Pagination
from mkcmd_agent.runtime.client.page_words import OPAQUE_WORDS, best_cursor_key, words_in_name


class DeclaredPage(NamedTuple):
    """What the document declares of a list's reply. It is empty if the reply is undeclared."""

    keys: dict[tuple[str, ...], set[str]] = {}  # the JSON types of those outside the items
    item_keys: tuple[str, ...] = ()
    has_more: bool = False  # one of the keys says whether there is more
    is_declared: bool = False


def choose_pagination(candidates: list[Candidate], reply: DeclaredPage) -> Pagination | None:
    """Choose a scheme. A cursor that the reply declares is the surest, and an offset the next."""
    forward = [each for each in candidates if not (each.is_page_size() or each.leads_backwards())]
    if paired := paired_cursor(forward, reply):
        return paired
    numbers = [each for each in forward if takes_a_number(each, reply) and not each.is_header]
    for parameter in filter(Candidate.is_offset, numbers):
        return Pagination("offset", (parameter.name,), parameter.first)
    for parameter in filter(Candidate.is_page_number, numbers):
        return Pagination("page", (parameter.name,), parameter.first)
    for parameter in filter(Candidate.is_cursor, forward):
        return Pagination("cursor", (parameter.name,))
    for parameter in filter(Candidate.takes_an_item_id, forward):
        return by_item_id(parameter, candidates, reply)
    is_a_range = any(each.words & {"end", "to", "stop"} for each in candidates)
    for parameter in () if is_a_range else filter(Candidate.may_be_offset, numbers):
        return Pagination("offset", (parameter.name,))  # without `first`, the client checks it
    return None


def takes_a_number(parameter: Candidate, reply: DeclaredPage) -> bool:
    """Many documents declare every parameter as text. But an `offset` in text may be a cursor."""
    may_be_cursor = "offset" in parameter.words and not reply.is_declared
    return parameter.is_number or not (may_be_cursor or parameter.mentions("cursor|token|opaque"))


def paired_cursor(candidates: list[Candidate], reply: DeclaredPage) -> Pagination | None:
    """Return the parameter and the key of the reply that fit each other best as a cursor."""
    counters = [c for c in candidates if c.is_number and (c.is_offset() or c.is_page_number())]
    their_keys = [each.words | {"next"} for each in counters]  # `next_page` belongs to `page`
    keys = {p: kinds for p, kinds in reply.keys.items() if words_in_name(p[-1]) not in their_keys}
    pairs = []
    for parameter in candidates:
        # A name such as `from` is more often a filter, so it is only the last resort.
        is_doubtful = (
            counters or parameter.is_described_otherwise() or parameter.mentions(TIME_PROSE)
        )
        is_clear = parameter.is_cursor() or parameter.takes_an_item_id()
        if parameter not in counters and (is_clear or not is_doubtful):
            if found := cursor_key_for(parameter, keys):
                pairs.append((not parameter.is_cursor(), *found, parameter.name))
    if not pairs:
        return None
    _, _, key, name = min(pairs, key=lambda pair: pair[:2])
    return Pagination("cursor", (name,), key=key)


def cursor_key_for(
    parameter: Candidate, keys: dict[tuple[str, ...], set[str]]
) -> tuple[int, str] | None:
    """Return the rank and the dotted path of the declared key that has a parameter's cursor."""
    fitting = {"integer", "number", ""} if parameter.is_number else {"string", "integer", ""}
    paths = [path for path, kinds in keys.items() if kinds & fitting]
    best = best_cursor_key(paths, parameter.name.rpartition(".")[2])
    if best is None:
        return None
    rank, path = best
    is_number = parameter.is_number or keys[path] == {"integer"}
    is_opaque = bool(parameter.words & OPAQUE_WORDS) and not parameter.is_number
    if is_number and words_in_name(path[-1]) == parameter.words and not is_opaque:
        return None  # the reply merely repeats the request
    is_named_for_it = rank == 0  # as `next_batch` is for `batch`
    fits = parameter.is_cursor() or parameter.names_a_position() or is_named_for_it
    return (rank, ".".join(path)) if fits else None


def by_item_id(after: Candidate, candidates: list[Candidate], reply: DeclaredPage) -> Pagination:
    """Return the scheme for a parameter such as `after`, when the reply declares no cursor."""
    ids: list[str] = [key for key in ("id", "user.id") if key in reply.item_keys]
    ids += [key for key in reply.item_keys if key.endswith(".id")]
    if not ids or (after.mentions("cursor") and not reply.has_more):
        return Pagination("cursor", (after.name,))
    if reply.has_more:
        return Pagination("cursor", (after.name,), last_id=ids[0])
    before = next((each.name for each in candidates if each.words - {"id"} == {"before"}), None)
    return Pagination("id", (after.name,), key=None if ids[0] == "id" else ids[0], before=before)


def unknown_pagination(candidates: list[Candidate], reply: DeclaredPage) -> Pagination | None:
    """Name the parameters that may paginate a list in a way that we do not know.

    Those are all that the document does not explain. A page size alone shows that there are pages.
    """
    unexplained = [each for each in candidates if not each.is_explained(reply.item_keys)]
    names = tuple(each.name for each in sorted(unexplained, key=Candidate.is_page_size))
    return Pagination("unknown", names) if names else None
