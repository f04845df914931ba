"""`mcp config`: what each host needs in order to start the server."""

from __future__ import annotations

import os
import sys
from typing import Literal

from ...core import (
    CallContext,
    CommandRecord,
    UsageError,
    argument_records,
    command,
    dump_json,
    tool_name,
)
from .serve import add_group_flags, parse_secret_headers, root_folder, shared_flags, token_variable

MAX_DIRECT_TOOLS = 100
FILES = {
    "claude-code": ".mcp.json",
    "cursor": ".cursor/mcp.json",
    "vscode": ".vscode/mcp.json",
    "codex": "~/.codex/config.toml",
    "claude-desktop": "claude_desktop_config.json, and fill in any `env`",
}


@command(read_only=True)
def run(
    ctx: CallContext,
    host: Literal["claude-code", "claude-desktop", "cursor", "vscode", "codex"],
    root: str = ".",
    url: str | None = None,
    secret_header: list[str] | None = None,
) -> str:
    """Print a host's configuration for the server. It edits nothing.

    Args:
        host: The program that will use the server.
        root: The folder that the server will work in.
        url: Where a server already runs over HTTP, such as https://example.com/mcp.
        secret_header: With --url, send a variable in a header: NAME=HEADER.
    """
    import json

    if url is None and secret_header:
        raise UsageError("--secret-header needs --url.", "Leave it out.")
    entry = (
        stdio_entry(ctx, host, root)
        if url is None
        else http_entry(ctx, host, url, secret_header or [])
    )
    name = ctx.app.name.replace(".", "-")  # Claude Code and Codex take no dot in a name
    ctx.log(f"Merge this into {FILES[host]}.")
    if host == "codex":
        lines = [f"{key} = {toml_value(value)}" for key, value in entry.items() if value]
        return "\n".join([f"[mcp_servers.{name}]", *lines])
    document = {"servers" if host == "vscode" else "mcpServers": {name: entry}}
    return json.dumps(document, indent=2, ensure_ascii=False)


def toml_value(value: object) -> str:
    """JSON strings and arrays are valid TOML, except that TOML needs DEL to be escaped."""
    if isinstance(value, dict):
        pairs = (f"{toml_value(key)} = {toml_value(item)}" for key, item in value.items())
        return f"{{ {', '.join(pairs)} }}"
    return dump_json(value).replace("\x7f", "\\u007f")


def stdio_entry(ctx: CallContext, host: str, root: str) -> dict[str, object]:
    app = ctx.app
    program, *args = [*launch_command(app.name), *app.program.words_for("mcp serve")]
    args += ["--root", root_folder(root), *shared_tokens(ctx)]
    if ctx.read_only:  # the host may not pass the READ_ONLY variable to the server
        args.append("--read-only")
    tools = list(filter(tool_name, app.catalog.listing().records))
    if len(tools) > MAX_DIRECT_TOOLS and app.built_in.surface("search"):
        args.append("--search")
    variables = environment_variables(tools)
    entry: dict[str, object] = {"command": program, "args": args}
    if host == "codex":  # it passes only these variables
        return entry | {"env_vars": [*variables, f"{app.env_prefix}_READ_ONLY"]}
    env = {key: variable_reference(host, key, required) for key, required in variables.items()}
    kind = {} if host == "claude-desktop" else {"type": "stdio"}
    return {**kind, **entry, **({"env": env} if env else {})}


def http_entry(ctx: CallContext, host: str, url: str, pairs: list[str]) -> dict[str, object]:
    if host == "claude-desktop":
        hint = "Leave --url out, or add the URL as a connector in its settings."
        raise UsageError("Claude Desktop's file takes only servers on stdio.", hint)
    if not url.startswith(("http://", "https://")) or "@" in url.split("/")[2]:
        hint = "Give the server's endpoint, with no login: https://example.com/mcp."
        raise UsageError("Invalid value for --url.", hint)
    if not url.rstrip("/").endswith("/mcp"):
        flags = (flag for record in ctx.app.catalog.listing().records for flag in record["flags"])
        if any(flag["name"] == "--url" and "shared" in flag for flag in flags):
            message = "This --url is the MCP server's, which ends in /mcp, not that of your setup."
            raise UsageError(message, "Set the setup's through its environment variable instead.")
    if ctx.forwarded or "root" in ctx.given:
        raise UsageError("With --url, the server has its own flags.", "Give them to `mcp serve`.")
    token, secrets = token_variable(ctx.app), parse_secret_headers(pairs)
    if host == "codex":
        variables = {header: name for name, header in secrets.items()}
        return {"url": url, "bearer_token_env_var": token, "env_http_headers": variables}
    headers = {"Authorization": f"Bearer {variable_reference(host, token, True)}"}
    headers |= {header: variable_reference(host, name, True) for name, header in secrets.items()}
    return {**({} if host == "cursor" else {"type": "http"}), "url": url, "headers": headers}


def shared_tokens(ctx: CallContext) -> list[str]:
    """Return the setup's flags that `mcp config` was given, as arguments for `mcp serve`."""
    parameters, tokens = ctx.app.built_in.load("mcp config").parameters, []
    given = shared_flags(ctx, "mcp config")
    add_group_flags(ctx.app, "mcp serve", [parameters[name].spelling for name in given])
    for name, value in given.items():
        parameter = parameters[name]
        if name not in ctx.app.built_in.load("mcp serve").forwarded:
            message = f"The setup's {parameter.spelling} conflicts with a flag of `mcp serve`."
            raise UsageError(message, "Set it through its environment variable instead.")
        if parameter.flag.count:
            tokens += [parameter.spelling] * int(value)
        elif parameter.is_boolean_flag:
            tokens.append(parameter.spelling if value else f"--no-{parameter.word}")
        else:
            for item in value if parameter.repeats and isinstance(value, list) else [value]:
                first, *rest = item if isinstance(item, list) else [item]
                tokens += [f"{parameter.spelling}={first}", *rest]
    return tokens


def environment_variables(tools: list[CommandRecord]) -> dict[str, bool]:
    """Return each environment variable that the tools read, and whether it is required."""
    variables: dict[str, bool] = {}
    for record in tools:
        for entry in argument_records(record):
            if variable := entry.get("env"):
                variables.setdefault(variable, False)
        for secret in record.get("secrets") or ():
            variables[secret["name"]] = variables.get(secret["name"]) or secret["required"]
    return variables


def variable_reference(host: str, variable: str, required: bool) -> str:
    """Return the host's syntax for passing an environment variable on to the server."""
    if host == "claude-desktop":  # it has no such syntax. An empty variable counts as unset
        return ""
    if host != "claude-code":
        return f"${{env:{variable}}}"
    # Without a default, Claude Code would pass an unset variable on as the text `${NAME}`.
    return f"${{{variable}}}" if required else f"${{{variable}:-}}"


def launch_command(name: str) -> list[str]:
    """Return the command that starts this program from any folder, with any PATH."""
    script = os.path.abspath(sys.argv[0])
    spec = sys.modules["__main__"].__spec__
    if getattr(sys, "frozen", False):
        return [sys.executable]
    if runner := cached_runner_command(name):
        return runner
    if spec and spec.parent:
        return [sys.executable, "-m", spec.parent]
    if script.endswith((".py", ".pyz")):
        return [sys.executable, script]
    return [script if os.path.exists(script) else script + ".exe"]


def cached_runner_command(name: str) -> list[str] | None:
    """Return a `uvx` or `pipx run` command, if this program runs from one of their caches.

    A path into the cache would stop working when the cache is cleaned.
    """
    import json
    import shutil
    from importlib import metadata
    from pathlib import Path

    if not any((folder / "CACHEDIR.TAG").exists() for folder in Path(sys.prefix).parents):
        return None
    scripts = metadata.entry_points(group="console_scripts", name=name)
    distribution = next((script.dist for script in scripts), None)
    uv, pipx = os.environ.get("UV") or shutil.which("uv"), shutil.which("pipx")
    if distribution is None or not (uv or pipx):
        return None
    source = f"{distribution.name}=={distribution.version}"
    if origin := json.loads(distribution.read_text("direct_url.json") or "{}"):
        source = origin["url"]
        if vcs := origin.get("vcs_info"):
            source = f"{vcs['vcs']}+{source}@{vcs['commit_id']}"
        if "subdirectory" in origin:
            source += f"#subdirectory={origin['subdirectory']}"
    if uv:
        return [uv, "tool", "run", "--from", source, name]
    return [str(pipx), "run", "--spec", source, name]
