"""`mcp serve`: set the process up as the server, or as one of its workers."""

from __future__ import annotations

import os

from ...core import (
    CallContext,
    CliError,
    UsageError,
    command,
    expand_home,
    flush_standard_streams,
    parent_groups,
    route_name,
)
from .wire import WORKER_VARIABLE, WorkerSettings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from io import FileIO
    from typing import Any

    from ...core import App, JsonObject

MIN_RESULT_BYTES = 1024


@command(read_only=True)
def run(
    ctx: CallContext,
    root: str = ".",
    read_only: bool = False,
    only: list[str] | None = None,
    search: bool = False,
    max_result: int = 32 * 1024,
) -> object:  # with None, what it prints would be captured
    """Serve each command as an MCP tool, on stdio.

    Args:
        root: The folder to work in; callers' paths cannot leave it.
        read_only: Offer only the commands that are marked read-only.
        only: Offer only this group or command.
        search: Offer `find` and a few calling tools, in place of one tool for each command.
        max_result: The size in bytes above which a result is kept for `result_read`.
    """
    # Requests come on a private copy of stdin. A command, and its children, see an empty one.
    incoming = open(os.dup(0), "rb", closefd=False)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    if pipes := os.environ.pop(WORKER_VARIABLE, None):
        from .worker import Worker

        Worker(ctx, incoming, take_stdout(ctx), pipes).run()
        return None
    if max_result < MIN_RESULT_BYTES:
        raise UsageError(f"Invalid value for --max-result: expected at least {MIN_RESULT_BYTES}.")

    import threading

    from .pool import Launcher, Pool
    from .protocol import Server
    from .tools import DirectTools, Toolbox, ToolSet

    folder, read_only = root_folder(root), read_only or ctx.read_only
    # The launcher copies the environment, so create it before importing any command.
    words = ctx.app.program.words_for("mcp serve")
    settings = WorkerSettings(folder, read_only, shared_flags(ctx, "mcp serve"), max_result)
    launcher = Launcher(words, settings)
    os.chdir(folder)
    toolbox = Toolbox(ctx.app, read_only, only or [], max_result)
    settings.secret_variables = toolbox.secret_variables()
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
    return None


def add_group_flags(app: App, route: str, argv: list[str] | None) -> None:
    """Let an `mcp` command take the flags of the groups' setups. `argv` is None for its help.

    This imports each group, so it is done only if argv has a flag that is still unknown.
    """
    built_in = app.built_in.load(route)
    given = {word.partition("=")[0] for word in argv or () if word.startswith("-")}
    unknown = {
        flag for flag in given - built_in.flags.keys() if not built_in.is_built_in_flag(flag)
    }
    if argv is not None and not unknown:
        return
    setups: dict[object, Any] = {}  # by function, which several groups may share
    for name in map(route_name, app.commands.routes()):
        # A command that is no plain module has a folder, which may have a setup.
        for group in parent_groups(name)[-1:] if app.commands.has_module(name) else [name]:
            try:
                setups |= {each.run: each for each in app.commands.setups_of(group)}
            except CliError:
                pass  # that group's commands report it
    parameters = [each for setup in setups.values() for each in setup.own.values()]
    for parameter in parameters:
        flags = {flag.text for flag in parameter.flags()}
        rivals = [
            other
            for other in parameters
            if other.name == parameter.name or flags & {flag.text for flag in other.flags()}
        ]
        if rivals[1:] and flags & unknown:
            variables = " and ".join(
                dict.fromkeys(each.param.env for each in rivals if each.param.env)
            )
            raise UsageError(
                f"{parameter.spelling} is ambiguous, since {len(rivals)} setups declare it.",
                f"Set {variables} instead." if variables else "Give each a Param(env=...) to set.",
            )
        if not rivals[1:]:
            built_in.forward(parameter)
    built_in.forwarded_setups = list(setups.values())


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
