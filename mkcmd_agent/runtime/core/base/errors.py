"""The exceptions that commands raise, and their form as JSON."""

from __future__ import annotations

from .json_data import OutputError, as_json_type, as_json_types, without_none
from .redaction import quote, redact
from .shims import TypedDict
from .text import as_text, exception_text, safe_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NotRequired

    from .shims import T


class CliError(Exception):
    """Raise this to make a command fail with a message that the caller can act on.

    Args:
        message: What went wrong.
        code: A stable name for this failure, which programs can branch on.
        hint: What the caller can do about it.
        exit_code: The exit code of the process, from 1 to 255.
        details: Any JSON data that belongs to the failure.
    """

    # Defaults for a subclass whose `__init__` does not call ours.
    message, code, exit_code = "", "error", 1
    hint: str | None = None
    details: object = None
    details_on_stderr = False  # in text mode; set it if the details are no part of a result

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
        self.exit_code = exit_code if 1 <= exit_code <= 255 else 1  # 256 would pass for success
        self.details = details


class UsageError(CliError):
    """Raise this when the caller's arguments are wrong. The exit code is 2.

    Callers assume that nothing was done, so raise it before the command changes anything.

    Args:
        message: What is wrong with the arguments.
        hint: How to correct the call.
    """

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message, code="usage", hint=hint, exit_code=2)


class InvalidCommand(CliError):
    """A command is declared wrongly, or does not import."""

    def __init__(self, file: str, problem: str) -> None:
        self.problem = f"{problem.rstrip('.')}."
        hint = "Fix the file; `mkcmd-agent check` lists every problem."
        super().__init__(f"{file}: {self.problem}", code="invalid_command", hint=hint)


def process_result(step: Callable[[Any], T], result: object) -> T:
    """Return `step(result)`. If it fails, raise an error which says that the command did run."""
    try:
        return step(result)
    except Exception as error:
        raise invalid_output(error) from error


def invalid_output(error: Exception) -> CliError:
    problem = (
        f"result{error.where} {error}" if isinstance(error, OutputError) else exception_text(error)
    )
    return CliError(
        f"The command ran, but its result is invalid: {problem}.",
        code="invalid_output",
        hint="This is a bug in the command. Check its effects before you run it again.",
    )


class ErrorJson(TypedDict):
    code: str
    message: str
    hint: NotRequired[str | None]
    details: NotRequired[Any]


def error_json(error: CliError) -> ErrorJson:
    """Return an error as JSON, with secrets redacted."""
    try:
        details = redact_json(as_json_types(error.details))
    except Exception:  # the error itself matters more than the form of its details
        details = quote(error.details)
    entries: ErrorJson = {
        "code": safe_text(lambda code: str(as_json_type(code)), error.code),
        "message": redact(safe_text(str, error.message) or safe_text(repr, error)),
        "hint": None if error.hint is None else redact(safe_text(str, error.hint)),
        "details": details,
    }
    return without_none(entries)


def redact_json(value: Any) -> Any:
    """Return a copy of a JSON value with secrets redacted in each key and value."""
    if type(value) is dict:
        return {redact(key): redact_json(item) for key, item in value.items()}
    if type(value) is list:
        return [redact_json(item) for item in value]
    text = as_text(value)
    redacted = redact(text)
    return value if redacted == text else redacted
