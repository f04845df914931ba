"""The error codes for replies that report a failure."""

from __future__ import annotations

import os
import re

from ..core import CliError
from .replies import QUOTED_STRING, ApiError, Reply

CODES = {401: "unauthorized", 403: "forbidden", 404: "not_found", 410: "not_found"}
CODES |= {409: "conflict", 412: "conflict", 429: "rate_limited"}
CHECK_FIRST = "It may have been done. Check before you run it again."


def failure(request: str, reply: Reply, secrets: list[str], sent: str, *, writes: bool) -> CliError:
    """Return the error for a failed reply.

    `secrets` are the variables that hold credentials, and `sent` is the Authorization header.
    """
    code = CODES.get(reply.status, "server_error" if reply.status >= 500 else "invalid")
    if code == "forbidden" and reply.headers.get("X-RateLimit-Remaining") == "0":
        code = "rate_limited"
    hint = None
    if code in ("unauthorized", "forbidden") and secrets:
        hint = access_hint(reply, secrets, sent)
    elif code == "rate_limited":
        wait = reply.retry_after()
        hint = f"Try again in {wait:.0f} s." if wait else "Try again later."
    elif code == "server_error" and writes:
        hint = CHECK_FIRST
    outcome = f"answered {reply.status}" if reply.status >= 300 else "failed"
    message = f"{request} {outcome}: {reply.error_message()}".removesuffix(": ")
    return ApiError(f"{message}.", code=code, hint=hint, details=reply.details())


def access_hint(reply: Reply, secrets: list[str], sent: str) -> str:
    challenges = ", ".join(reply.headers.get_all("WWW-Authenticate", []))
    unquoted = re.sub(QUOTED_STRING, "", challenges.lower())
    schemes = set(re.findall(r"(?:^|,)\s*(\w+)(?=\s|,|$)", unquoted))
    names = " and ".join(secrets)
    if schemes == {"basic"} and not sent.startswith("Basic "):
        return (
            f"The API asks for Basic authentication. Set {secrets[0]} to `Basic ` and then"
            " user:password in base64. Or send it with `basic(...)` in _api.py, and set it to"
            " user:password."
        )
    if not sent and not any(map(os.environ.get, secrets)):
        return f"No credentials were sent. Set {names}."
    if reply.status == 403:
        return (
            f"The account of {names} may not do this. Check its permissions, and a token's scopes."
        )
    return f"Check {names}."


def unexpected_reply(request: str, reply: Reply, problem: str, *, writes: bool) -> CliError:
    """Return the error for a reply whose status says success, but whose body cannot be used."""
    hint = "Check the URL and the credentials." if reply.media_type == "text/html" else None
    message = f"{request} answered {reply.status}, but {problem}."
    code, hint = ("outcome_unknown", CHECK_FIRST) if writes else ("server_error", hint)
    return ApiError(message, code=code, hint=hint, details=reply.details())
