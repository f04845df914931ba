"""Running `async` commands."""

from __future__ import annotations

from .context import Context

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import Runner
    from collections.abc import Awaitable
    from typing import Any


class EventLoop:
    """Made on first use. An MCP worker keeps one for all its calls, as shared clients need."""

    runner: Runner | None = None

    def run(self, awaitable: Awaitable[Any], ctx: Context) -> Any:
        import asyncio

        self.runner = self.runner or asyncio.Runner()
        loop = self.runner.get_loop()
        task = asyncio.ensure_future(awaitable, loop=loop)

        def is_between_tasks() -> bool:  # an exception there could damage the loop
            return loop.is_running() and asyncio.current_task(loop) is None

        def wait() -> Any:
            try:
                return loop.run_until_complete(task)
            except asyncio.CancelledError:
                if not ctx.cancelled:
                    raise

        def stop() -> None:
            # Inside a task, KeyboardInterrupt does it, and a cancellation would cut its clean-up.
            if not (ctx._unwinding_thread and loop.is_running()) or is_between_tasks():
                loop.call_soon_threadsafe(task.cancel)

        try:
            return ctx._wait_for(wait, stop, is_between_tasks)
        finally:
            if not task.done():
                task.cancel()
                loop.run_until_complete(asyncio.wait([task]))
            if not task.cancelled():
                task.exception()  # it has been raised already, and asyncio would log it again

    def is_running(self) -> bool:
        return self.runner is not None and self.runner.get_loop().is_running()

    def has_tasks(self) -> bool:
        if self.runner is None:
            return False
        import asyncio

        return bool(asyncio.all_tasks(self.runner.get_loop()))

    def cancel_tasks(self) -> None:
        """Let those that a command left behind clean up."""
        if self.runner and self.has_tasks():
            import asyncio

            tasks = asyncio.all_tasks(self.runner.get_loop())
            for task in tasks:
                task.cancel()
            self.runner.get_loop().run_until_complete(asyncio.wait(tasks))

    def close(self) -> None:
        """This also waits for the threads of `asyncio.to_thread`."""
        if self.runner:
            self.runner.close()
            self.runner = None
