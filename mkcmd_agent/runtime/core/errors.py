"""Failures, and their form in the envelope."""

from __future__ import annotations

from .base import TypedDict
from .json_data import Mismatch, as_json_type, as_json_types, without_none
from .redaction import quote, redact
from .text import as_text, exception_text, safely

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NotRequired

    from .base import T


class CliError(Exception):
    """A failure that the caller can act on. `code` is for programs, the rest for people too."""

    # For a subclass with an `__init__` of its own.
    message, code, exit_code = "", "error", 1
    hint: str | None = None
    details: object = None

    def __init__(
        self,
        message: str,
        *,
        code: str = "error",
        hint: str | None = None,
        exit_code: int = 1,
        details: object = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.code = code
        self.hint = hint
        # 0 would pass for success, and shells keep the codes above 125.
        self.exit_code = exit_code if 1 <= exit_code <= 125 else 1
        self.details = details


class UsageError(CliError):
    """The call was wrong. Callers take it that nothing was done, so raise it before any change."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message, code="usage", hint=hint, exit_code=2)


class InvalidCommand(CliError):
    """A command is declared wrongly, or does not import."""

    def __init__(self, file: str, fault: str) -> None:
        self.fault = f"{fault.rstrip('.')}."
        hint = "Fix the file; `mkcmd-agent check` lists every fault."
        super().__init__(f"{file}: {self.fault}", code="invalid_command", hint=hint)


def after_run(step: Callable[[Any], T], result: object) -> T:
    """Apply a step to a result. Its failure must not look as if the command had not run."""
    try:
        return step(result)
    except Exception as error:
        raise invalid_output(error) from error


def invalid_output(error: Exception) -> CliError:
    fault = f"result{error.where} {error}" if isinstance(error, Mismatch) else exception_text(error)
    return CliError(
        f"The command did run, but its result is invalid: {fault}.",
        code="invalid_output",
        hint="This is a bug in the command. Check its effects before you run it again.",
    )


class ErrorJson(TypedDict):
    code: str
    message: str
    hint: NotRequired[str | None]
    details: NotRequired[Any]


def error_json(error: CliError) -> ErrorJson:
    """The envelope's `error`, with secrets taken out."""
    try:
        details = redact_json(as_json_types(error.details))
    except Exception:  # the error itself matters more than the form of its details
        details = quote(error.details)
    entries: ErrorJson = {
        "code": safely(lambda code: str(as_json_type(code)), error.code),
        "message": redact(safely(str, error.message) or safely(repr, error)),
        "hint": None if error.hint is None else redact(safely(str, error.hint)),
        "details": details,
    }
    return without_none(entries)


def redact_json(value: Any) -> Any:
    if type(value) is dict:
        return {redact(key): redact_json(item) for key, item in value.items()}
    if type(value) is list:
        return [redact_json(item) for item in value]
    text = as_text(value)
    redacted = redact(text)
    return value if redacted == text else redacted
