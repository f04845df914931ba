"""Who may call: the token, the hosts, and the secrets that come with each request."""

from __future__ import annotations

import hmac
import re

from ...core import UsageError, quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ...core import CommandRecord

LOOPBACK_NAMES = {"localhost", "127.0.0.1", "::1"}
HOST_AND_PORT = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]+?)\.?)(?::[0-9]{1,5})?")


class Refusal(Exception):
    """A request that is answered with an HTTP error before any of it is run."""

    def __init__(self, status: int, message: str, **headers: str) -> None:
        self.status, self.message, self.headers = status, message, headers


def host_name(text: str) -> str | None:
    """Return the name in a `host` or `host:port`, or None if the text is anything else."""
    match = HOST_AND_PORT.fullmatch(text.lower())
    return (match[1] or match[2]) if match else None


class Guards:
    def __init__(self, token: str | None, hosts: set[str], secret_headers: dict[str, str]) -> None:
        """`secret_headers` has the header that fills each secret, by the secret's variable."""
        self.token = None if token is None else token.encode(errors="surrogateescape")
        self.hosts, self.secret_headers = hosts | LOOPBACK_NAMES, secret_headers

    def check(self, headers: dict[str, str]) -> None:
        """Raise Refusal unless the request is from an allowed place, and has the token."""
        if host_name(headers.get("host", "")) not in self.hosts:
            raise Refusal(403, "This Host is not allowed. Start the server with --allow-host.")
        if (origin := headers.get("origin")) is not None:
            scheme, _, place = origin.partition("://")
            if scheme not in ("http", "https") or host_name(place) not in self.hosts:
                raise Refusal(
                    403, "This Origin is not allowed. Start the server with --allow-host."
                )
        if self.token is not None:
            scheme, _, token = headers.get("authorization", "").partition(" ")
            is_right = hmac.compare_digest(token.strip(" \t").encode("latin-1"), self.token)
            if not (is_right and scheme.lower() == "bearer"):
                message = "Send the server's token, as `Authorization: Bearer TOKEN`."
                raise Refusal(401, message, www_authenticate="Bearer")

    def secrets_in(self, headers: dict[str, str]) -> dict[str, str]:
        """Return the value of each secret that the request has, by its variable."""
        values = {name: headers.get(key.lower(), "") for name, key in self.secret_headers.items()}
        return {
            name: value.encode("latin-1").decode(errors="surrogateescape")
            for name, value in values.items()
            if value and not re.fullmatch(r"\$\{.*\}", value)  # a host's unset variable
        }


def allowed_hosts(bound: str, extra: list[str]) -> set[str]:
    names = {host_name(text) for text in extra}
    if None in names:
        wrong = next(text for text in extra if host_name(text) is None)
        hint = "Give a name such as mcp.example.com, with no scheme or wildcard."
        raise UsageError(f"Invalid value for --allow-host: {quote(wrong)}.", hint)
    return set(filter(None, names)) | {bound.lower()} - {"0.0.0.0", "::"}


def check_secret_headers(secret_headers: dict[str, str], records: Iterable[CommandRecord]) -> None:
    """Raise UsageError for a secret that cannot safely differ from one call to the next."""
    secrets = [secret for record in records for secret in record.get("secrets") or ()]
    for name in secret_headers:
        own = [secret for secret in secrets if secret["name"] == name]
        if not own:
            known = ", ".join(sorted({secret["name"] for secret in secrets})) or "none"
            message = f"Invalid value for --secret-header: no command has the secret {quote(name)}."
            raise UsageError(message, f"Known: {known}.")
        if any("once" in secret for secret in own):
            raise UsageError(
                f"{name} cannot come from a header, since a setup with `once=True` reads it.",
                "That setup would keep the first caller's secret for all. Remove `once=True`.",
            )
