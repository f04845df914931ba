"""`mcp serve`: set the process up as a server, then hand over to the protocol."""

from __future__ import annotations

import os

from ...core import CallContext, UsageError, command


@command(read_only=True)
def run(
    ctx: CallContext, root: str = ".", read_only: bool = False, only: list[str] | None = None
) -> None:
    """Serve each command as an MCP tool, on stdio.

    Args:
        root: The folder to work in; callers' paths cannot leave it.
        read_only: Offer only the commands that are marked read-only.
        only: Offer only this group or command.
    """
    from .protocol import Server
    from .tools import Toolbox

    app, folder = ctx.app, root_folder(root)
    # Requests are ours alone: a command, or a program that it starts, sees an empty stdin.
    requests = open(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.chdir(folder)
    toolbox = Toolbox(app, folder, read_only or ctx.read_only, only or [])
    replies = ctx.answer.fileno()
    ctx.answer = open(os.devnull, "w", encoding="utf-8")  # no envelope may follow the last reply
    server = Server(toolbox, requests, replies)
    try:
        ctx.wait_for(server.run, server.stop)
    finally:
        toolbox.spool.close()


def root_folder(root: str) -> str:
    if not os.path.isdir(root):
        raise UsageError(f"Invalid value for --root: {root!r} is not a folder.", "Create it first.")
    return os.path.realpath(root)
