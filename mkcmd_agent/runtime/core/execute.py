"""From given arguments to a checked result, for argv and MCP alike."""

from __future__ import annotations

from .app import App, CallContext
from .arguments import Arguments
from .commands import Command
from .context import Context
from .errors import CliError, ErrorJson, after_run, error_json, invalid_output
from .functions import Setup
from .json_data import Mismatch
from .records import deprecation
from .redaction import redact
from .shapes import Shape
from .stdio import PipeClosed, write_stderr
from .text import exception_text, joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from contextlib import AsyncExitStack
    from typing import Any

    from .base import Values


def execute(given: Arguments, ctx: CallContext, emit: Callable[[Any], object] = print) -> object:
    """Returns the result, unless the command is a stream: then `emit` gets each item."""
    command = given.command
    if ctx.read_only and not command.options.get("read_only"):
        raise read_only_error(command.name)
    values = given.bound = given.bind(ctx)
    ctx.given, ctx._arguments = given.named_by_caller(), given
    given.confirm(values)
    if note := deprecation(command.options.get("deprecated")):
        ctx.log(f"warning: `{command.name}`: {note}")
    ctx.passed_on = {name: given.values[name] for name in command.passed_on if name in given.values}
    ctx.has_begun_to_write = not command.options.get("read_only")
    work = Performance(command, values, ctx, emit).with_setups()
    if any(each.signature.is_async for each in (command, *command.setups)):
        result = ctx.event_loop.run(work, ctx)
    else:
        try:  # nothing in it waits, so it needs no event loop, nor the time to import one
            result = work.send(None)
        except StopIteration as finished:
            result = finished.value
    if command.output and not command.stream_item:
        after_run(command.output.check, result)
    return result


def read_only_error(name: str) -> CliError:
    hint = "Read-only mode allows only the commands that are marked read-only."
    return CliError(f"`{name}` is refused in read-only mode.", code="read_only", hint=hint)


class Performance:
    """The author's code, all in one task: an async client may have to close where it opened."""

    def __init__(
        self, command: Command, values: Values, ctx: CallContext, emit: Callable[[Any], object]
    ) -> None:
        self.command, self.values, self.ctx, self.emit = command, values, ctx, emit
        self.supplies: dict[type, object] = {Context: ctx}

    async def with_setups(self) -> object:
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
        from contextlib import asynccontextmanager, contextmanager

        outcome = setup.call(self.values, self.supplies)
        if not setup.signature.yields:
            result = await self.settled(outcome)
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
            self.supplies[setup.provides] = result

    async def settled(self, outcome: Any) -> Any:
        if not hasattr(outcome, "__await__"):
            return outcome
        if self.ctx.event_loop.is_running():
            return await outcome
        return self.ctx.event_loop.run(outcome, self.ctx)  # from a function that is not `async`

    async def run(self) -> object:
        try:
            result = await self.settled(self.command.call(self.values, self.supplies))
            if self.command.stream_item is None:
                return result
            await self.drain(result, self.command.stream_item)
        except SystemExit as stop:
            if stop.code not in (None, 0):
                raise
        return None

    async def drain(self, stream: Any, shape: Shape) -> None:
        ctx, emit, native, check = self.ctx, self.emit, shape.native, shape.check

        def take(item: object) -> None:
            try:
                if type(item) is not native:
                    check(item)
                emit(item)
            except (CliError, OSError):
                raise
            except Exception as error:
                if isinstance(error, Mismatch):
                    error.where = f"[{ctx.items_sent}]{error.where}"
                raise invalid_output(error) from error
            ctx.items_sent += 1

        if hasattr(stream, "__aiter__"):
            try:
                async for item in stream:
                    take(item)
            finally:
                if hasattr(stream, "aclose"):
                    await stream.aclose()
        else:
            try:
                for item in stream:
                    take(item)
            finally:
                if hasattr(stream, "throw"):  # a generator; a file or a cursor is its owner's
                    stream.close()


class Interrupted(CliError):
    def __init__(self) -> None:
        super().__init__("Interrupted.", code="interrupted")


def as_cli_error(error: BaseException, app: App) -> CliError:
    """The one place where an exception becomes a coded error."""
    while isinstance(error, BaseExceptionGroup):  # a TaskGroup's wrapper tells the caller nothing
        error = (error.subgroup((PipeClosed, CliError)) or error).exceptions[0]
    if isinstance(error, PipeClosed):
        raise error
    is_planned = isinstance(error, (CliError, SystemExit, KeyboardInterrupt))
    if (error.__cause__ or not is_planned) and app.setting("DEBUG"):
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
    entries = error_json(error)
    if count := ctx.items_sent:
        had_come = f"{count} {'item' if count == 1 else 'items'} had come before this."
        entries["hint"] = joined(" ", had_come, entries.get("hint"))
    return entries
