"""Resolving and comparing URLs."""

from __future__ import annotations

import re
from urllib.parse import quote, urljoin, urlsplit


def origin_of(url: str) -> tuple[str, str, int] | None:
    """Return a URL's scheme, host and port. None unless it is HTTP or HTTPS, without a login."""
    try:
        parts = urlsplit(url)
        port = parts.port or {"http": 80, "https": 443}.get(parts.scheme)
        (parts.hostname or "").encode("idna")
    except ValueError:
        return None
    is_plain = parts.scheme in ("http", "https") and not re.search(r"[@\\%\s]", parts.netloc)
    return (parts.scheme, parts.hostname, port) if is_plain and parts.hostname and port else None


def resolved(url: str, reference: str, encoding: str = "latin-1") -> str:
    """Resolve a link against a URL, and escape the spaces and letters that the server did not.

    Headers are decoded as Latin-1, so encoding them that way restores the server's bytes.
    """
    escaped = quote(reference.strip().encode(encoding, "replace"), safe="%/:?&=@+,;$!*'()[]#")
    try:
        return urljoin(url, escaped).partition("#")[0]
    except ValueError:
        return escaped


def is_safe_step(url: str, target: str) -> bool:
    """Whether `target` is an HTTP or HTTPS URL that does not downgrade from HTTPS."""
    origin = origin_of(target)
    return origin is not None and (origin[0] == "https" or urlsplit(url).scheme == "http")


def with_query(url: str, query: str) -> str:
    return f"{url}{'&' if '?' in url else '?'}{query}" if query else url
