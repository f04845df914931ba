"""A document's Markdown as short, plain help."""

import re

from mkcmd_agent.api.openapi.document import text_of

MAX_READ = 4000  # characters
SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)\.(?= )|。")
MARKUP = [
    (r"!?\[([^\[\]]*)\]\([^()]*(?:\([^()]*\)[^()]*)?\)", r"\1"),  # a link
    (r"</?(?:a|b|br|code|div|em|i|li|p|span|strong|ul)\b[^<>]*>", " "),
    (r"\[!(?:NOTE|TIP|WARNING|IMPORTANT|CAUTION)\]|\*\*", ""),
    (r"(?m)^[ \t]*(?:>+|#+ )", ""),
    (r"(?m)(?:For more (?:information|details)|To learn more|Learn more)\b.*$", ""),  # a lost link
]


def paragraphs_of(markdown: object) -> list[str]:
    """Convert Markdown to plain paragraphs, up to its first code block."""
    text = text_of(markdown)[:MAX_READ].replace("\r", "").partition("```")[0]
    for pattern, replacement in MARKUP:
        text = re.sub(pattern, replacement, text)
    lines = (" ".join(each.split()) for each in re.split(r"\n[ \t]*\n", text))
    printable = (
        line if line.isprintable() else "".join(filter(str.isprintable, line)) for line in lines
    )
    return [as_sentence(line) for line in printable if any(map(str.isalnum, line))]


def as_sentence(text: str) -> str:
    first_word = text.split()[0]
    text = text[0].upper() + text[1:] if first_word.isalpha() and first_word.islower() else text
    return text if text.rstrip("\"')")[-1:] in tuple(".!?。") else text.rstrip(":;, ") + "."


def first_sentence(text: str) -> str:
    end = SENTENCE_END.search(text)
    return text[: end.end()] if end else text


def shortened(text: str, limit: int) -> str:
    """Cut text to at most `limit` bytes, at the end of a sentence if possible."""
    if len(text.encode()) <= limit:
        return text
    start = text.encode()[: limit - 3].decode(errors="ignore")
    ends = [end.end() for end in SENTENCE_END.finditer(start)]
    return start[: ends[-1]] if ends else (start.rpartition(" ")[0] or start).rstrip(",;:") + "..."


def brief(markdown: object, limit: int) -> str:
    return shortened(" ".join(paragraphs_of(markdown)), limit)


def listed(names: list[str], limit: int) -> str:
    """Join names with commas, in about `limit` bytes, and end with "and more" if some
    are left out.
    """
    text = "".join(filter(str.isprintable, ", ".join(names)))
    if len(text.encode()) <= limit:
        return f"{text}."
    return text.encode()[:limit].decode(errors="ignore").rpartition(", ")[0] + " and more."
