"""`mcp config`: what each host needs in order to start the server."""

from __future__ import annotations

import os
import sys
from typing import Literal

from ...core import App, CallContext, argv_records, command, dump_json, tool_name
from .serve import root_folder

FILES = {
    "claude-code": ".mcp.json",
    "cursor": ".cursor/mcp.json",
    "vscode": ".vscode/mcp.json",
    "codex": "~/.codex/config.toml",
}


@command(read_only=True)
def run(
    ctx: CallContext, host: Literal["claude-code", "cursor", "vscode", "codex"], root: str = "."
) -> str:
    """Print a host's configuration for the server. It edits nothing.

    Args:
        host: The program that will start the server.
        root: The folder that the server will work in.
    """
    app = ctx.app
    program, *args = [*own_command(), "mcp", "serve", "--root", root_folder(root)]
    if ctx.read_only:  # a host need not pass the variable on
        args.append("--read-only")
    variables = variables_of(app)
    name = app.name.replace(".", "-")  # Claude Code and Codex take no dot in a name
    ctx.log(f"Merge this into {FILES[host]}.")

    if host == "codex":
        table = {"command": program, "args": args, "env_vars": list(variables)}
        # JSON's strings and arrays are TOML's too, but for a bare DEL.
        lines = [f"{key} = {dump_json(value)}" for key, value in table.items() if value]
        return "\n".join([f"[mcp_servers.{name}]", *lines]).replace("\x7f", "\\u007f")
    server: dict[str, object] = {"type": "stdio", "command": program, "args": args}
    if variables:
        server["env"] = {key: reference(host, key, needed) for key, needed in variables.items()}
    return dump_json({"servers" if host == "vscode" else "mcpServers": {name: server}}, indent=2)


def variables_of(app: App) -> dict[str, bool]:
    """Only names, never values; true if a tool needs it."""
    variables: dict[str, bool] = {}
    for record in filter(tool_name, app.catalog.listing().records):
        for entry in argv_records(record):
            if variable := entry.get("env"):
                variables.setdefault(variable, False)
        for secret in record.get("secrets") or ():
            variables[secret["name"]] = variables.get(secret["name"]) or secret["required"]
    return variables


def reference(host: str, variable: str, required: bool) -> str:
    if host != "claude-code":
        return f"${{env:{variable}}}"
    # Without a default, Claude Code would pass an unset variable on as the text `${NAME}`.
    return f"${{{variable}}}" if required else f"${{{variable}:-}}"


def own_command() -> list[str]:
    """How to start this program from any folder, with any PATH."""
    script = os.path.abspath(sys.argv[0])
    spec = sys.modules["__main__"].__spec__
    if getattr(sys, "frozen", False):
        return [sys.executable]
    if spec and spec.parent:
        return [sys.executable, "-m", spec.parent]
    if script.endswith((".py", ".pyz")):
        return [sys.executable, script]
    return [script if os.path.exists(script) else script + ".exe"]
