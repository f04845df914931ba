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
    from .protocol import Service

MIN_RESULT_BYTES, MAX_STDIO_RESULT, MAX_HTTP_RESULT = 1024, 32 * 1024, 16 * 1024 * 1024
MAX_HTTP_CALLS = 512  # that are running or waiting
MAX_WORKERS = 200


@command(read_only=True)
def run(
    ctx: CallContext,
    root: str | None = None,
    read_only: bool = False,
    only: list[str] | None = None,
    search: bool = False,
    max_result: int | None = None,
    http: str | None = None,
    workers: int = 8,
    allow_host: list[str] | None = None,
    no_auth: bool = False,
    secret_header: list[str] | None = None,
) -> object:  # with None, what it prints would be captured
    """Serve each command as an MCP tool, on stdio or over HTTP.

    Args:
        root: The folder that callers' paths must stay in. On stdio, by default the current one.
        read_only: Offer only the commands that are marked read-only.
        only: Offer only this group or command.
        search: Offer `find` and a few calling tools, in place of one tool for each command.
        max_result: The most bytes in one reply: by default 32 KiB, and 16 MiB over HTTP.
        http: Serve at this PORT or HOST:PORT, to callers who send the program's MCP_TOKEN variable.
        workers: Over HTTP, how many concurrent commands may run at once.
        allow_host: Over HTTP, also accept this name as the Host and the Origin.
        no_auth: Over HTTP, ask for no token, as a gateway in front does that.
        secret_header: Over HTTP, fill a secret from a header of each request: NAME=HEADER.
    """
    # Requests come on a private copy of stdin. A command, and its children, see an empty one.
    incoming = open(os.dup(0), "rb", closefd=False)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    if pipes := os.environ.pop(WORKER_VARIABLE, None):
        from .worker import Worker

        Worker(ctx, incoming, take_stdout(ctx), pipes).run()
        return None

    import threading

    check_flags(ctx, http, max_result, workers)
    token = take_token(ctx.app, is_needed=http is not None, no_auth=no_auth)
    folder, flags = root_folder("." if root is None else root), shared_flags(ctx, "mcp serve")
    settings = WorkerSettings(folder, read_only or ctx.read_only, flags)
    settings.max_result = max_result or MAX_STDIO_RESULT
    if http is None:
        from .stdio import StdioConnection

        service = start_service(ctx.app, settings, only or [], workers, search=search)
        StdioConnection(service, take_stdout(ctx)).run(incoming)
    else:
        if not (surface := ctx.app.built_in.surface("mcp-http server")):
            raise UsageError("--http needs surfaces/mcp_http/, which was deleted.", "Use stdio.")
        headers = parse_secret_headers(secret_header or [])
        settings.has_many_callers, settings.allows_paths = True, root is not None
        settings.max_result = settings.max_kept = max_result or MAX_HTTP_RESULT
        settings.callers_variables = list(headers)
        service = start_service(ctx.app, settings, only or [], workers, search=search)
        service.secret_headers, service.max_calls = headers, MAX_HTTP_CALLS
        surface.serve(service, http, token, allow_host or [])
    # A normal exit would wait for any thread that a command's import has started.
    if any(not thread.daemon for thread in threading.enumerate()[1:]):
        flush_standard_streams()
        os._exit(0)
    return None


def check_flags(ctx: CallContext, http: str | None, max_result: int | None, workers: int) -> None:
    for name in ctx.given & {"workers", "allow_host", "no_auth", "secret_header"}:
        if http is None:
            raise UsageError(f"--{name.replace('_', '-')} needs --http.", "Leave it out.")
    if max_result is not None and max_result < MIN_RESULT_BYTES:
        raise UsageError(f"Invalid value for --max-result: expected at least {MIN_RESULT_BYTES}.")
    if not 1 <= workers <= MAX_WORKERS:
        raise UsageError(f"Invalid value for --workers: expected 1 to {MAX_WORKERS}.")


def token_variable(app: App) -> str:
    return f"{app.env_prefix}_MCP_TOKEN"


def take_token(app: App, *, is_needed: bool, no_auth: bool) -> str | None:
    """Remove the server's token from the environment, so that no command gets it, and return it."""
    variable = token_variable(app)
    token = os.environ.pop(variable, "").strip()
    if token and no_auth:
        raise UsageError(f"--no-auth cannot be used with {variable}.", "Unset one of the two.")
    if is_needed and not (token or no_auth):
        hint = f"Set {variable} to a long random text. Behind a gateway, add --no-auth instead."
        raise UsageError("--http needs a token, which each caller must then send.", hint)
    return token or None


def parse_secret_headers(pairs: list[str]) -> dict[str, str]:
    """Return the header of each secret, by the secret's variable."""
    headers: dict[str, str] = {}
    for name, _, header in (pair.partition("=") for pair in pairs):
        is_a_name = header.isascii() and header.replace("-", "").replace("_", "").isalnum()
        if not (name and is_a_name) or name in headers:
            hint = "Name each secret's variable once, and its header: API_TOKEN=X-Api-Token."
            raise UsageError("Invalid value for --secret-header: expected NAME=HEADER.", hint)
        if header.lower() == "authorization":
            message = "Authorization is for this server, and must not be passed on as a secret."
            raise UsageError(message, "Choose another header, such as X-Api-Token.")
        headers[name] = header
    return headers


def start_service(
    app: App, settings: WorkerSettings, only: list[str], workers: int, *, search: bool
) -> Service:
    from .pool import Launcher, Pool
    from .protocol import Service
    from .tools import DirectTools, Toolbox, ToolSet

    for variable in settings.callers_variables:
        os.environ.pop(variable, None)
    # The launcher copies the environment, so create it before importing any command.
    launcher = Launcher(app.program.words_for("mcp serve"), settings)
    os.chdir(settings.folder)
    toolbox = Toolbox(app, settings, only)
    settings.secret_variables = toolbox.secret_variables()
    tools: ToolSet = DirectTools(toolbox)
    if search:
        from .search_tools import SearchTools

        tools = SearchTools(toolbox)
    return Service(toolbox, tools, Pool(launcher, workers))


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
