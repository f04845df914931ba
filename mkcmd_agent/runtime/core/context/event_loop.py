"""Running `async` commands."""

from __future__ import annotations

from .cancellation import Cancellation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import Runner
    from collections.abc import Awaitable, Coroutine
    from typing import Any


class EventLoop:
    """An asyncio loop that is created on first use.

    An MCP worker keeps one for all its calls, since an async client is tied to the loop that opened
    it.
    """

    runner: Runner | None = None

    def run(self, awaitable: Awaitable[Any], cancellation: Cancellation) -> Any:
        """Run an awaitable to its end, or until the call is cancelled."""
        import asyncio

        self.runner = self.runner or asyncio.Runner()
        loop = self.runner.get_loop()
        not_ours = {None, *asyncio.all_tasks(loop)}
        task = asyncio.ensure_future(awaitable, loop=loop)

        def is_between_tasks() -> bool:  # an exception would damage the loop, or an earlier task
            return loop.is_running() and asyncio.current_task(loop) in not_ours

        def wait() -> Any:
            try:
                return loop.run_until_complete(task)
            except asyncio.CancelledError:
                if not cancellation.is_requested:
                    raise

        def stop() -> None:
            # A task that gets KeyboardInterrupt stops by itself. Cancelling it too would cut its
            # clean-up short.
            is_interrupted = cancellation.interrupted_thread and loop.is_running()
            if not is_interrupted or is_between_tasks():
                loop.call_soon_threadsafe(task.cancel)

        try:
            return cancellation.wait_for(wait, stop, is_between_tasks)
        finally:
            if not task.done():
                task.cancel()
                loop.run_until_complete(asyncio.wait([task]))
            if not task.cancelled():
                task.exception()  # it has been raised already, and asyncio would log it again

    def complete(
        self, coroutine: Coroutine[Any, Any, Any], cancellation: Cancellation, *, is_async: bool
    ) -> Any:
        """Return a coroutine's result. `is_async` says whether anything in it may suspend."""
        if is_async:
            return self.run(coroutine, cancellation)
        # One `send` then runs it to its end. So both kinds of command share their code, and a
        # plain one is spared importing asyncio.
        try:
            coroutine.send(None)
        except StopIteration as finished:
            return finished.value

    def is_running(self) -> bool:
        return self.runner is not None and self.runner.get_loop().is_running()

    def has_tasks(self) -> bool:
        if self.runner is None:
            return False
        import asyncio

        return bool(asyncio.all_tasks(self.runner.get_loop()))

    def cancel_tasks(self) -> None:
        """Cancel the tasks that a command left running, and wait for them to clean up."""
        if self.runner and self.has_tasks():
            import asyncio

            tasks = asyncio.all_tasks(self.runner.get_loop())
            for task in tasks:
                task.cancel()
            self.runner.get_loop().run_until_complete(asyncio.wait(tasks))

    def close(self) -> None:
        """Close the loop. This waits for the threads of `asyncio.to_thread`."""
        if self.runner:
            self.runner.close()
            self.runner = None
