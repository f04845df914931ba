"""From given arguments to a checked result, for argv and MCP alike."""

from __future__ import annotations

from ..base.errors import CliError, ErrorJson, error_json, invalid_output, process_result
from ..base.json_data import OutputError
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
from .running_command import RunningCommand

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from contextlib import AsyncExitStack
    from typing import Any

    from ..base.shims import Values


def execute(
    arguments: Arguments, ctx: CallContext, emit: Callable[[Any], object] = print
) -> object:
    """Run a command and return its validated result.

    For a stream, `emit` gets each item instead.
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
    if any(function.signature.is_async for function in (command, *command.setups)):
        result = ctx.event_loop.run(coroutine, ctx.cancellation)
    else:
        # With no `async` function in it, the coroutine never suspends, so one `send` runs it to its
        # end. Both kinds of command share this code, and a plain one is spared importing asyncio.
        try:
            result = coroutine.send(None)
        except StopIteration as finished:
            result = finished.value
    if command.output and not command.stream_item:
        process_result(command.output.check, result)
    return result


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
                    await self.enter(setup, stack)
                return await self.run()
            except BaseException as error:
                failure = error
                raise
        raise failure  # a setup swallowed it, but the command has failed all the same

    async def enter(self, setup: Setup, stack: AsyncExitStack) -> None:
        """Run a setup, keep its result for the command, and put any clean-up on the stack."""
        from contextlib import asynccontextmanager, contextmanager

        outcome = setup.call(self.values, self.injectable)
        if not setup.signature.yields:
            result = await self.awaited(outcome)
        elif setup.signature.is_async:
            manager = (
                outcome
                if hasattr(outcome, "__aenter__")
                else asynccontextmanager(lambda: outcome)()
            )
            result = await stack.enter_async_context(manager)
        else:
            manager = (
                outcome if hasattr(outcome, "__enter__") else contextmanager(lambda: outcome)()
            )
            result = stack.enter_context(manager)
        if setup.provides:
            self.injectable[setup.provides] = result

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
            result = await self.awaited(self.command.call(self.values, self.injectable))
            if self.command.stream_item is None:
                return result
            await self.drain(result, self.command.stream_item)
        except SystemExit as stop:
            if stop.code not in (None, 0):
                raise
        return None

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
            return CliError(str(error.code))
        status = 1 if error.code == 2 else error.code  # 2 would claim that nothing was done
        return CliError(f"The command exited with status {error.code}.", exit_code=status)
    hint = f"Set {app.env_prefix}_DEBUG=1 to see the traceback."
    return CliError(exception_text(error), code="internal", hint=hint)


def failure_json(error: CliError, ctx: CallContext) -> ErrorJson:
    """Return the JSON for the error that ended a call, and say if a stream was cut short."""
    failure = error_json(error)
    if count := ctx.items_sent:
        note = f"The command failed after {count} {'item' if count == 1 else 'items'}."
        failure["hint"] = join_nonempty(" ", note, failure.get("hint"))
    return failure
