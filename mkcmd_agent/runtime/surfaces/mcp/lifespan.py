"""The `@setup(once=True)` functions of one worker: entered on first use, and left at its end."""

from __future__ import annotations

from contextlib import AsyncExitStack, suppress
from copy import copy

from ...core import Cancellation, CliError, Context

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import Task
    from collections.abc import Awaitable, Callable
    from typing import Any

    Enter = Callable[[Any, AsyncExitStack], Awaitable[object]]


class CallFailed(Exception):
    """Raised at a setup's `yield` when its worker ends after a failure, so that it rolls back."""


class Lifespan:
    def __init__(
        self, on_entered: Callable[[], object], new_cancellation: Callable[[], Cancellation]
    ) -> None:
        self.on_entered, self.new_cancellation = on_entered, new_cancellation
        self.results: dict[object, object] = {}  # by function, which several groups may share
        self.tasks: dict[object, Task[None]] = {}
        self.stack = AsyncExitStack()
        self.has_failed = False

    async def close(self) -> None:
        with suppress(CallFailed):
            async with self.stack:
                if self.has_failed:
                    raise CallFailed

    async def result_of(self, setup: Any, enter: Enter, injectable: dict[type, Any]) -> object:
        """Return a setup's result. `enter` runs it, and puts its clean-up on a stack."""
        function = setup.run
        if function in self.tasks and self.tasks[function].done():
            task = self.tasks.pop(function)
            entered = list(self.results)
            for each in entered[entered.index(function) :]:  # a later one may be built on it
                del self.results[each]
                self.tasks.pop(each, None)
            reason = "it was cancelled" if task.cancelled() else repr(task.exception())
            raise CliError(
                f"The call did not run, since the setup `{function.__name__}` has ended: {reason}.",
                code="state_lost",
                hint="The next call runs it again. Redo what earlier calls had set up.",
            )
        if function not in self.results:
            # The setup may keep its `ctx`, which must not end with this call.
            ctx = injectable[Context]
            own = injectable[Context] = copy(ctx)
            try:
                if setup.signature.is_async and setup.signature.yields:
                    self.results[function] = await self.enter_in_a_task(setup, enter)
                else:
                    self.results[function] = await enter(setup, self.stack)
            finally:
                injectable[Context] = ctx
            own.cancellation = self.new_cancellation()
            own.wants_progress = False
            self.on_entered()
        return self.results[function]

    async def enter_in_a_task(self, setup: Any, enter: Enter) -> object:
        """Keep the setup in a task of its own, since a task group must end where it began."""
        import asyncio

        ready: asyncio.Future[object] = asyncio.Future()
        stop = asyncio.Event()

        async def hold() -> None:
            async with AsyncExitStack() as stack:
                ready.set_result(await enter(setup, stack))
                await stop.wait()
                if self.has_failed:
                    raise CallFailed

        async def leave() -> None:
            stop.set()
            if not task.done():
                await task

        task = asyncio.create_task(hold())
        try:
            either: list[asyncio.Future[Any]] = [ready, task]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        except BaseException:
            task.cancel()
            raise
        if not ready.done():
            task.result()  # raises the setup's error
        self.tasks[setup.run] = task
        self.stack.push_async_callback(leave)
        return ready.result()
