"""`mcp serve`: set the process up as the server, or as one of its workers."""

from __future__ import annotations

import os

from ...core import CallContext, UsageError, command, expand_home, flush_standard_streams
from .wire import WORKER_VARIABLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from io import FileIO

    from ...core import JsonObject


@command(read_only=True)
def run(
    ctx: CallContext,
    root: str = ".",
    read_only: bool = False,
    only: list[str] | None = None,
    search: bool = False,
) -> None:
    """Serve each command as an MCP tool, on stdio.

    Args:
        root: The folder to work in; callers' paths cannot leave it.
        read_only: Offer only the commands that are marked read-only.
        only: Offer only this group or command.
        search: Offer `find` and a few calling tools, in place of one tool for each command.
    """
    # Requests come on a private copy of stdin. A command, and its children, see an empty one.
    incoming = open(os.dup(0), "rb", closefd=False)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    if pipes := os.environ.pop(WORKER_VARIABLE, None):
        from .worker import Worker

        return Worker(ctx, incoming, take_stdout(ctx), pipes).run()

    import threading

    from .pool import Launcher, Pool
    from .protocol import Server
    from .tools import DirectTools, Toolbox, ToolSet

    folder, read_only = root_folder(root), read_only or ctx.read_only
    # The launcher copies the environment, so create it before importing any command.
    launcher = Launcher(folder, read_only, shared_flags(ctx, "mcp serve"))
    os.chdir(folder)
    toolbox = Toolbox(ctx.app, read_only, only or [])
    tools: ToolSet = DirectTools(toolbox)
    if search:
        from .search_tools import SearchTools

        tools = SearchTools(toolbox)
    server = Server(toolbox, tools, Pool(launcher), take_stdout(ctx))
    server.run(incoming)
    # A normal exit would wait for any thread that a command's import has started.
    if any(not thread.daemon for thread in threading.enumerate()[1:]):
        flush_standard_streams()
        os._exit(0)


def take_stdout(ctx: CallContext) -> FileIO:
    """Take stdout for the protocol, so that the core cannot print an envelope after it."""
    descriptor = ctx.real_stdout.fileno()
    ctx.real_stdout = open(os.open(os.devnull, os.O_WRONLY), "w", encoding="utf-8", closefd=False)
    return open(descriptor, "wb", buffering=0, closefd=False)


def shared_flags(ctx: CallContext, route: str) -> JsonObject:
    """Return the setup's flags that were given, as text, with each path made absolute."""

    def absolute(words: object) -> object:
        if isinstance(words, list):
            return list(map(absolute, words))
        return os.path.join(os.getcwd(), expand_home(str(words)))

    parameters = ctx.app.built_in.load(route).parameters
    return {
        name: absolute(words) if parameters[name].item.label == "path" else words
        for name, words in ctx.forwarded.items()
    }


def root_folder(root: str) -> str:
    """Return the real path of --root, or raise UsageError if it is not a folder."""
    if not os.path.isdir(expand_home(root)):
        raise UsageError(f"Invalid value for --root: {root!r} is not a folder.", "Create it first.")
    return os.path.realpath(expand_home(root))
