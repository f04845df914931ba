"""From given arguments to a checked result, for argv and MCP alike."""

from __future__ import annotations

import sys

from ..base.errors import CliError, ErrorJson, error_json, invalid_output, process_result
from ..base.json_data import OutputError
from ..base.media import Media, MediaResult
from ..base.redaction import redact
from ..base.stdio import PipeClosed, write_stderr
from ..base.text import exception_text, join_nonempty
from ..context.context import Context
from ..declare.commands import Command
from ..declare.functions import Setup
from ..describe.records import deprecation_notice
from ..parse.arguments import Arguments
from ..types.shapes import Shape
from .app import App, CallContext
from .printed import PrintedText
from .running_command import RunningCommand

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from contextlib import AsyncExitStack
    from typing import Any

    from ..base.shims import Values

NO_SPACE_ERRORS = ("ENOSPC", "EDQUOT", "EFBIG")


def execute(
    arguments: Arguments, ctx: CallContext, emit: Callable[[Any], object] = print
) -> object:
    """Run a command and return its validated result.

    That may be a PrintedText or a MediaResult. For a stream, `emit` gets each item instead.
    """
    command = arguments.command
    if ctx.read_only and not command.options.get("read_only"):
        raise read_only_error(command.name)
    values = arguments.bound = arguments.bind(ctx)
    ctx.given = arguments.named_by_caller()
    ctx.running = RunningCommand(command, values, ctx.given)
    arguments.confirm(values)
    if note := deprecation_notice(command.options.get("deprecated")):
        ctx.log(f"warning: `{command.name}`: {note}")
    ctx.forwarded = {
        name: arguments.values[name] for name in command.forwarded if name in arguments.values
    }
    ctx.has_begun_to_write = not command.options.get("read_only")
    coroutine = Invocation(command, values, ctx, emit).with_setups()
    is_async = any(function.signature.is_async for function in (command, *command.setups))
    result = ctx.event_loop.complete(coroutine, ctx.cancellation, is_async=is_async)
    if command.output and not (command.stream_item or ctx.has_exited):
        process_result(command.output.check, result)
    if result is None and ctx.printed and not ctx.printed.is_empty():
        return ctx.printed
    return with_media(command, result) if Media.was_made or command.returns_media else result


def with_media(command: Command, result: object) -> object:
    """Return a MediaResult if the result is a Media or a list for them, and else the result."""
    is_list = isinstance(result, (list, tuple))
    items = result if isinstance(result, (list, tuple)) else [result]
    has_media = any(isinstance(item, Media) for item in items)
    if has_media and not command.returns_media and command.output_schema():
        # An MCP client rejects content that has no `structuredContent` for its tool's schema.
        raise invalid_output(OutputError("holds a Media, so declare it as `list[Media | str]`"))
    return MediaResult(result) if has_media or (is_list and command.returns_media) else result


def read_only_error(name: str) -> CliError:
    hint = "Read-only mode allows only the commands that are marked read-only."
    return CliError(f"`{name}` is refused in read-only mode.", code="read_only", hint=hint)


class Invocation:
    """One run of a command inside its setups.

    It all runs in one task, since an async client may have to close in the task that opened it.
    """

    def __init__(
        self, command: Command, values: Values, ctx: CallContext, emit: Callable[[Any], object]
    ) -> None:
        self.command, self.values, self.ctx, self.emit = command, values, ctx, emit
        self.injectable: dict[type, object] = {Context: ctx}

    async def with_setups(self) -> object:
        """Enter each setup, run the command, and then run the setups' clean-up code."""
        if not self.command.setups:
            return await self.run()
        from contextlib import AsyncExitStack

        async with AsyncExitStack() as stack:
            try:
                for setup in self.command.setups:
                    if setup.is_once and self.ctx.lifespan:
                        result = await self.ctx.lifespan.result_of(
                            setup, self.enter, self.injectable
                        )
                    else:
                        result = await self.enter(setup, stack)
                    if setup.provides:
                        self.injectable[setup.provides] = result
                return await self.run()
            except BaseException as error:
                if is_successful_exit(error):  # by a setup
                    self.ctx.has_exited = True
                    return None
                failure = error
                raise
        raise failure  # a setup swallowed it, but the command has failed all the same

    async def enter(self, setup: Setup, stack: AsyncExitStack) -> object:
        """Run a setup, put any clean-up on the stack, and return its result."""
        from contextlib import asynccontextmanager, contextmanager

        outcome = setup.call(self.values, self.injectable)
        if not setup.signature.yields:
            return await self.awaited(outcome)
        if setup.signature.is_async:
            is_manager = hasattr(outcome, "__aenter__")
            manager = outcome if is_manager else asynccontextmanager(lambda: outcome)()
            return await stack.enter_async_context(manager)
        manager = outcome if hasattr(outcome, "__enter__") else contextmanager(lambda: outcome)()
        return stack.enter_context(manager)

    async def awaited(self, outcome: Any) -> Any:
        """Await a function's result if it is awaitable, and otherwise return it as it is."""
        if not hasattr(outcome, "__await__"):
            return outcome
        if self.ctx.event_loop.is_running():
            return await outcome
        # A function that is not `async` has returned an awaitable.
        return self.ctx.event_loop.run(outcome, self.ctx.cancellation)

    async def run(self) -> object:
        """Call the command and return its result. A stream is emitted, and gives None."""
        try:
            if self.command.prints:
                return await self.run_printing()
            result = await self.awaited(self.command.call(self.values, self.injectable))
            if self.command.stream_item is None:
                return result
            await self.drain(result, self.command.stream_item)
        except SystemExit as stop:
            if not is_successful_exit(stop):
                raise
            self.ctx.has_exited = True
        return None

    async def run_printing(self) -> object:
        """Call a command whose prints may be its result. `ctx.printed` has any that are held."""
        ctx, is_result = self.ctx, self.command.prints == "always"
        is_direct = not ctx.json and (is_result or ctx.layout.at_terminal)
        printed = PrintedText(ctx.real_stdout.fileno()) if is_direct else ctx.capture_prints()
        ctx.printed, usual_stdout = printed if is_result else None, ctx.stdout
        try:
            with printed:
                ctx.stdout = sys.stdout if is_direct or ctx.json else usual_stdout
                result = await self.awaited(self.command.call(self.values, self.injectable))
            is_result |= result is None
            return result
        except SystemExit:
            is_result = True
            raise
        finally:
            ctx.printed, ctx.stdout = printed, usual_stdout
            if not is_result:
                printed.move_to_stderr()

    async def drain(self, stream: Any, shape: Shape) -> None:
        """Validate and emit each item of a stream, and close the stream afterwards."""
        ctx, emit, valid_type, check = self.ctx, self.emit, shape.native, shape.check

        def check_and_emit(item: object) -> None:
            try:
                if type(item) is not valid_type:
                    check(item)
                emit(item)
            except (CliError, OSError):
                raise
            except Exception as error:
                if isinstance(error, OutputError):
                    error.where = f"[{ctx.items_sent}]{error.where}"
                raise invalid_output(error) from error
            ctx.items_sent += 1

        if hasattr(stream, "__aiter__"):
            try:
                async for item in stream:
                    check_and_emit(item)
            finally:
                if hasattr(stream, "aclose"):
                    await stream.aclose()
        else:
            try:
                for item in stream:
                    check_and_emit(item)
            finally:
                if hasattr(stream, "throw"):  # a generator; a file or cursor may still be in use
                    stream.close()


class Interrupted(CliError):
    def __init__(self) -> None:
        super().__init__("Interrupted.", code="interrupted")


class ExitStatus(CliError):
    """The command has called `sys.exit` with a number, after saying itself what was wrong."""


def is_successful_exit(error: BaseException) -> bool:
    return isinstance(error, SystemExit) and error.code in (None, 0)


def as_cli_error(error: BaseException, app: App) -> CliError:
    """Convert any exception to a CliError.

    In debug mode, print the traceback of an unexpected one.
    """
    while isinstance(error, BaseExceptionGroup):  # a TaskGroup's wrapper tells the caller nothing
        error = (error.subgroup((PipeClosed, CliError)) or error).exceptions[0]
    if isinstance(error, PipeClosed):
        raise error
    is_expected = isinstance(error, (CliError, SystemExit, KeyboardInterrupt))
    if (error.__cause__ or not is_expected) and app.setting("DEBUG"):
        import traceback

        write_stderr(redact("".join(traceback.format_exception(error))))
    if isinstance(error, CliError):
        return error
    if isinstance(error, KeyboardInterrupt):
        return Interrupted()
    if isinstance(error, SystemExit):
        if not isinstance(error.code, int):
            return CliError(str(error.code) or "The command exited with status 1.")
        message = f"The command exited with status {int(error.code)}."
        status = error.code % 256 if -256 < error.code < 0 else int(error.code)
        if status == 2 or not 0 < status < 256:  # 2 would claim that nothing was done
            return CliError(message)
        return ExitStatus(message, exit_code=status)
    if isinstance(error, OSError):
        from errno import errorcode

        if errorcode.get(error.errno or 0) in NO_SPACE_ERRORS:
            message = f"Cannot write {error.filename or 'the output'}: {error.strerror}."
            return CliError(message, code="write_failed", hint="Free some disk space.")
    hint = f"Set {app.env_prefix}_DEBUG=1 to see the traceback."
    return CliError(exception_text(error), code="internal", hint=hint)


def failure_json(error: CliError, ctx: CallContext) -> ErrorJson:
    """Return the JSON for the error that ended a call, and say if a stream was cut short."""
    failure = error_json(error)
    if count := ctx.items_sent:
        note = f"The command failed after {count} {'item' if count == 1 else 'items'}."
        failure["hint"] = join_nonempty(" ", note, failure.get("hint"))
    return failure


def printed_details(error: CliError, ctx: CallContext) -> PrintedText | None:
    """Return what a failed command has printed, unless its error has details of its own."""
    if ctx.printed and error.details is not None:
        ctx.printed.move_to_stderr()
    return ctx.printed if ctx.printed and not ctx.printed.is_empty() else None
