"""`mcp serve`: set the process up as the server, or as one of its workers."""

from __future__ import annotations

import os

from ...core import CallContext, UsageError, command, expand_home, flush_standard_streams

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...core import JsonObject

WORKER_VARIABLE = "MKCMD_MCP_WORKER"  # set by the server, to the worker's extra pipes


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
    # These are ours alone: a command, or a program that it starts, sees an empty stdin.
    incoming = open(os.dup(0), "rb", closefd=False)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    if pipes := os.environ.pop(WORKER_VARIABLE, None):
        from .worker import Worker

        return Worker(ctx.app, incoming, take_stdout(ctx), pipes).run()

    import threading

    from .pool import Launcher, Pool
    from .protocol import Server
    from .tools import Toolbox

    folder, read_only = root_folder(root), read_only or ctx.read_only
    # Before an import can change the environment.
    launcher = Launcher(folder, read_only, shared_flags(ctx, "mcp serve"))
    os.chdir(folder)
    toolbox = Toolbox(ctx.app, read_only, only or [])
    if search:
        from .finder import Finder
        from .spool import READER

        if not (surface := ctx.app.built_in.surface("search")):
            raise UsageError("--search needs surfaces/search.py, which is gone.", "Leave it out.")
        commands = {tool: record for tool, record in toolbox.offered().items() if tool != READER}
        toolbox.finder = Finder(surface, commands)
    server = Server(toolbox, Pool(launcher), take_stdout(ctx))
    server.run(incoming)
    if any(not thread.daemon for thread in threading.enumerate()[1:]):  # an import started it
        flush_standard_streams()
        os._exit(0)


def take_stdout(ctx: CallContext) -> int:
    """No envelope may follow the last reply."""
    descriptor = ctx.answer.fileno()
    ctx.answer = open(os.open(os.devnull, os.O_WRONLY), "w", encoding="utf-8", closefd=False)
    return descriptor


def shared_flags(ctx: CallContext, route: str) -> JsonObject:
    """The program's flags that were given, as they were typed, but with each path made absolute."""

    def absolute(words: object) -> object:
        if isinstance(words, list):
            return list(map(absolute, words))
        return os.path.join(os.getcwd(), expand_home(str(words)))

    parameters = ctx.app.built_in.load(route).parameters
    return {
        name: absolute(words) if parameters[name].item.label == "path" else words
        for name, words in ctx.passed_on.items()
    }


def root_folder(root: str) -> str:
    if not os.path.isdir(expand_home(root)):
        raise UsageError(f"Invalid value for --root: {root!r} is not a folder.", "Create it first.")
    return os.path.realpath(expand_home(root))
