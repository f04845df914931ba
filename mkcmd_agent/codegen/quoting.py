"""Users' text as a literal in each language that we write."""

import re

from mkcmd_agent.runtime.core import UsageError


def require_text(text: str, flag: str) -> None:
    """Raise UsageError for a flag's value that cannot be written to a UTF-8 file."""
    if re.search("[\ud800-\udfff\0]", text):
        raise UsageError(f"{flag} is not valid text.", "Give it as UTF-8, with no NUL character.")


def escaped(text: str) -> str:
    """Escape backslashes and invisible characters, in the syntax that Python and TOML share."""

    def escape(c: str) -> str:
        short = {"\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}.get(c)
        if short or c.isprintable():
            return short or c
        return f"\\u{ord(c):04x}" if ord(c) <= 0xFFFF else f"\\U{ord(c):08x}"

    return "".join(map(escape, text))


def toml_string(text: str) -> str:
    return '"' + escaped(text).replace('"', '\\"') + '"'


def python_string(text: str) -> str:
    return toml_string(text)


def python_literal(value: str | float) -> str:
    return python_string(value) if isinstance(value, str) else str(value)


def docstring_line(text: str) -> str:
    """Escape text for the inside of a docstring, so that no quote can close it early."""
    return re.sub(r'^"|"$|"(?="")', r"\\x22", escaped(text))


def markdown_text(text: str) -> str:
    """Escape text as one Markdown paragraph that shows exactly as it was typed."""
    line = " ".join(text.split())
    line = re.sub(r"[\\`*_\[\]<>&|~$@]|^[#+=-]", r"\\\g<0>", line)
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", line)


def python_strings(texts: list[str]) -> str:
    return ", ".join(map(python_string, texts))
