"""From given arguments to a checked result, for argv and MCP alike."""

from __future__ import annotations

from .app import App, CallContext
from .arguments import Arguments
from .commands import Command
from .errors import CliError, after_run
from .records import deprecation
from .redaction import redact
from .stdio import PipeClosed, write_stderr
from .text import exception_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .base import Values


def execute(given: Arguments, ctx: CallContext) -> object:
    command = given.command
    if ctx.read_only and not command.options.get("read_only"):
        raise read_only_error(command.name)
    values = given.bind(ctx)
    given.confirm(values)
    if note := deprecation(command.options.get("deprecated")):
        ctx.log(f"warning: `{command.name}`: {note}")
    result = call_run(command, values, ctx)
    if command.output:
        after_run(command.output.check, result)
    return result


def read_only_error(name: str) -> CliError:
    hint = "Read-only mode allows only the commands that are marked read-only."
    return CliError(f"`{name}` is refused in read-only mode.", code="read_only", hint=hint)


def call_run(command: Command, values: Values, ctx: CallContext) -> object:
    keywords = {**values, command.context_name: ctx} if command.context_name else dict(values)
    leading = [keywords.pop(name) for name in command.signature.by_position]
    try:
        result = command.run(*leading, **keywords)
        return ctx.event_loop.run(result, ctx) if hasattr(result, "__await__") else result
    except SystemExit as stop:
        if stop.code not in (None, 0):
            raise
        return None


class Interrupted(CliError):
    def __init__(self) -> None:
        super().__init__("Interrupted.", code="interrupted")


def as_cli_error(error: BaseException, app: App) -> CliError:
    """The one place where an exception becomes a coded error."""
    while isinstance(error, BaseExceptionGroup):  # a TaskGroup's wrapper tells the caller nothing
        error = (error.subgroup((PipeClosed, CliError)) or error).exceptions[0]
    if isinstance(error, PipeClosed):
        raise error
    is_planned = (
        isinstance(error, (CliError, SystemExit, KeyboardInterrupt)) and not error.__cause__
    )
    if not is_planned and app.setting("DEBUG"):
        import traceback

        write_stderr(redact("".join(traceback.format_exception(error))))
    if isinstance(error, CliError):
        return error
    if isinstance(error, KeyboardInterrupt):
        return Interrupted()
    if isinstance(error, SystemExit) and not isinstance(error.code, int):
        return CliError(str(error.code))
    if isinstance(error, SystemExit):
        status = (
            1 if error.code == 2 else int(error.code or 1)
        )  # 2 would claim that nothing was done
        return CliError(f"The command exited with status {error.code}.", exit_code=status)
    hint = f"Set {app.env_prefix}_DEBUG=1 to see the traceback."
    return CliError(exception_text(error), code="internal", hint=hint)
