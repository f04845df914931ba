"""The part of a Markdown file that is ours to rewrite. It lies between two comments."""

import hashlib
import re
from typing import NamedTuple

BEGIN, END = "<!-- mkcmd-agent: begin -->", "<!-- mkcmd-agent: end -->"
MARKED = re.compile(
    r"(?:^|(?<=\ufeff))<!-- mkcmd-agent: begin\b[^\n]*?-->(.*?)"
    r"^<!-- mkcmd-agent: end(?: (\w+))? -->",
    re.DOTALL | re.MULTILINE,
)


class MarkedPart(NamedTuple):
    start: int
    end: int
    text: str
    is_edited: bool


def digest(text: str) -> str:
    """Line ends and wrapping do not count."""
    return hashlib.sha256("".join(text.split()).encode(errors="surrogateescape")).hexdigest()[:12]


def marked(text: str, command: str) -> str:
    """Put text between the marks. The last has its hash, which shows a later edit."""
    begin = BEGIN.replace(" -->", f". `mkcmd-agent {command}` rewrites this part. -->")
    return f"{begin}\n\n{text.strip()}\n\n{END.replace(' -->', f' {digest(text)} -->')}"


def marked_part(document: str) -> MarkedPart | None:
    match = MARKED.search(document)
    if match is None:
        return None
    is_edited = bool(match[1].strip()) and match[2] != digest(match[1])
    return MarkedPart(match.start(), match.end(), match[1], is_edited)


def replaced(document: str, part: MarkedPart, text: str, command: str) -> str:
    """Return the document with new text in its marked part, and with its own line ends."""
    new = marked(text, command).replace("\n", "\r\n" if "\r\n" in document else "\n")
    return document[: part.start] + new + document[part.end :]
