"""What a parameter's name, type and description say about its part in pagination."""

import re
from typing import NamedTuple

from mkcmd_agent.runtime.client.page_words import (
    BACKWARD_WORDS,
    FORWARD_WORDS,
    KNOWN_WORDS,
    OPAQUE_WORDS,
    POSITION_WORDS,
    names_a_page_size,
    words_in_name,
)
from mkcmd_agent.runtime.client.schemes import ID_PARAMETER_WORDS

PAGE_WORDS = {"page", "number", "no", "num", "index", "current", "pagination", "p", "pg"}
START_WORDS = {"start", "starting", "from", "first", "position"}
PAGING_WORDS = {*OPAQUE_WORDS, *FORWARD_WORDS, "page", "offset", "before", "max"}
PLACE_WORDS = {"offset", "page", "cursor", "before", "after"}  # alone, these may always paginate
FILTER_WORDS = set(
    """q query search keyword term text filter where sort order orderby direction by fields select
    include exclude expand embed format view lang language locale name title type kind state status
    category tag tags label labels owner user username email author ref sha branch path version
    date time timezone year month day until id ids match prefix pattern scope role key""".split()
)
ENGLISH_PROSE = r"\b(the|of|to|by|for|with|only|filter|search|sort)\b"
PAGING_PROSE = r"pag(e|ing|inat)|cursor|offset|skip|\bnext|continu|previous|\bstart|\bafter|resum"
PAGING_PROSE += r"|\bbefore|older|newer|\blast|marker|batch"
PAGE_NUMBER_PROSE = r"page (number|index)|(number|index) of the page|which page"
OTHER_OFFSET_PROSE = r"\butc\b|time ?zone|minutes|seconds|\bbytes?\b|^(the )?(id|identifier) of"
CURSOR_PROSE = r"cursor|(continuation|pagination|paging|page) token"
TIME_PROSE = r"\b(date|time|epoch|seconds)"


class Candidate(NamedTuple):
    """A text or a number that a request may have, and that may select a page."""

    name: str  # a dotted path, if it is inside an object
    is_number: bool
    description: str = ""
    first: int | None = None  # the number at which the document says that it starts
    is_required: bool = False
    is_header: bool = False

    @property
    def words(self) -> frozenset[str]:
        return words_in_name(self.name.rpartition(".")[2]) - {"exclusive"}

    def mentions(self, pattern: str) -> bool:
        """Whether its description matches a regular expression."""
        return bool(re.search(pattern, self.description, re.IGNORECASE))

    def is_page_size(self) -> bool:
        return names_a_page_size(self.name)

    def leads_backwards(self) -> bool:
        return bool(self.words & (BACKWARD_WORDS - {"first", "current"}))

    def is_described_otherwise(self) -> bool:
        """Whether it has a description that we can read, and that says nothing of pages."""
        is_readable = len(self.description.split()) > 2 and self.mentions(ENGLISH_PROSE)
        return is_readable and not self.mentions(PAGING_PROSE)

    def is_offset(self) -> bool:
        """Whether it is the number of items to skip."""
        is_start = self.words in ({"start", "index"}, {"start", "at"}, {"start", "position"})
        has_word = self.words & {"offset", "skip"} and self.words <= KNOWN_WORDS - OPAQUE_WORDS
        means_another = self.mentions(PAGE_NUMBER_PROSE) or self.mentions(OTHER_OFFSET_PROSE)
        return bool(is_start or has_word) and not means_another

    def may_be_offset(self) -> bool:
        """Whether it has a name such as `start`, which may also mean other things."""
        is_known = self.words <= (START_WORDS | KNOWN_WORDS) - {"id"}
        has_word = bool(self.words & START_WORDS) and is_known
        is_number = self.is_number or self.mentions(r"\boffset\b")  # some declare all as strings
        return has_word and is_number and not self.mentions(TIME_PROSE)

    def is_page_number(self) -> bool:
        has_word = self.words & {"page", "p", "pg"} and self.words <= PAGE_WORDS
        is_described = self.words & {"offset", "start", "index"} and self.mentions(
            PAGE_NUMBER_PROSE
        )
        return bool(has_word or is_described) or self.name.lower() in ("page.number", "pagenr")

    def names_a_position(self) -> bool:
        """Whether its name, such as `from` or `start_key`, could be that of a place in a list."""
        is_too_common = self.words in ({"id"}, {"key"}, {"end"})
        return bool(self.words) and self.words <= POSITION_WORDS and not is_too_common

    def is_cursor(self) -> bool:
        """Whether its name, such as `page_token`, or its description shows a cursor."""
        is_vendor_header = self.is_header and "token" not in self.words
        if self.words & OPAQUE_WORDS:
            return self.names_a_position() or is_vendor_header
        has_word = self.words & {"next", "offset"} or self.words == {"start", "key"}
        is_described = self.mentions(CURSOR_PROSE) and "after" not in self.words
        return self.names_a_position() and not self.is_number and bool(has_word or is_described)

    def takes_an_item_id(self) -> bool:
        """Whether it asks for the items after an id, as `starting_after` does."""
        if self.words == {"since"}:
            return self.is_number and self.mentions(r"\bid\b")
        has_word = bool(self.words & FORWARD_WORDS) or self.words == {"since", "id"}
        return (
            has_word and self.words <= ID_PARAMETER_WORDS and not self.mentions(r"timestamp|\bdate")
        )

    def is_explained(self, item_keys: tuple[str, ...]) -> bool:
        """Whether we can tell that it selects no page: it is a filter, say, or always needed."""
        if self.is_header:
            return not (self.words & (POSITION_WORDS - {"id", "key"}) or self.mentions("pagin"))
        is_a_place = len(self.words) == 1 and self.words <= PLACE_WORDS
        if self.is_page_size() or is_a_place:
            return False
        is_named = self.words & FILTER_WORDS or self.words in map(words_in_name, item_keys)
        is_filter = "date" in self.words or (is_named and not self.words & PAGING_WORDS)
        return bool(is_filter) or self.is_required or self.is_described_otherwise()
