"""`add`: write a command's module and test, and patch the registry."""

import re
from pathlib import Path

from mkcmd_agent.changes.lock import locked
from mkcmd_agent.changes.plan import Plan
from mkcmd_agent.codegen import quoting, stubs
from mkcmd_agent.codegen.formatting import formatted
from mkcmd_agent.codegen.wrap import wrapped
from mkcmd_agent.project.discovery import find_project
from mkcmd_agent.project.environment import setup_steps
from mkcmd_agent.project.imports import imports_broken_by_move
from mkcmd_agent.project.layout import Project, shell_line
from mkcmd_agent.project.modules import declared_tool
from mkcmd_agent.project.names import DEVICE_NAMES, MAX_NAME_LENGTH, slug
from mkcmd_agent.project.registry import Registry
from mkcmd_agent.project.runtime_files import require_current
from mkcmd_agent.results import Added
from mkcmd_agent.runtime import core
from mkcmd_agent.runtime.core import CliError, Context, UsageError
from mkcmd_agent.runtime.core.declare.routes import (
    is_in_group,
    module_key,
    route_name,
    route_problem,
    route_segments,
    routes_by_module,
)
from mkcmd_agent.runtime.core.describe.catalog import tool_collisions
from mkcmd_agent.runtime.surfaces.mcp.spool import RESULT_READER


def add_command(
    ctx: Context,
    name: str,
    summary: str | None,
    folder: Path,
    wrap: str | None,
    http: str | None = None,
    *,
    force: bool,
    dry_run: bool,
) -> Added:
    """Write a new command's module and test, and add its route to the registry.

    `wrap` is a command line for it to run, and `http` an API request for it to send. With neither,
    the command is a stub.
    """
    route = checked_route(name)
    command = route_name(route)
    quoting.require_text(summary or "", "--summary")
    summary = " ".join((summary or "").split())
    if wrap is not None and http is not None:
        raise UsageError("--wrap cannot be used with --http.", "Give one of the two.")
    project = find_project(ctx, folder)
    project.require_subcommands()
    if wrap is not None:
        require_current(project.core_file)
    with locked(project.root):
        plan = Plan(project.root)
        registry = Registry(plan.read(project.registry) or b"", project.registry, [route])
        module_file = project.module_file(route)
        test_file = project.test_file(route)
        if http is not None and " " not in command:
            module_file = f"{project.stem(route)}/index.py"  # only a group can have a setup
        refuse_collisions(project, plan, route, registry.routes)
        if not force:
            refuse_existing(plan, route, registry.routes, [module_file, test_file])
        groups = core.parent_groups(command)
        if module_file == f"{project.stem(route)}/index.py":
            groups.append(command)
        for group in groups:
            make_group(project, plan, group, registry.routes)
        if http is not None:
            from mkcmd_agent.api.update.access import http_command

            module, test = http_command(project, plan, route, groups, summary, http)
        elif wrap is not None:
            module, test = wrapped(project, route, module_file, summary, wrap)
        else:
            module, test = stubs.stub_command(project, route, summary)
        plan.write(module_file, formatted(module, module_file, project.root), backup=True)
        plan.write(test_file, formatted(test, test_file, project.root), backup=True)
        if route not in registry.routes:
            plan.write(project.registry, registry.with_routes([route]))
        plan.apply(dry_run=dry_run)

    result: Added = {
        "command": command,
        "dryRun": dry_run,
        "files": list(plan.writes),
        "next": [
            shell_line(project.root, [project.program(project.bin), *command.split(), "--help"]),
            shell_line(project.root, [project.program("pytest"), test_file]),
        ],
    }
    if not project.has_environment():
        result["next"].insert(0, shell_line(project.root, *setup_steps(project)))
    if plan.removals:
        result["removed"] = plan.removals
    if force:
        result["backups"] = plan.backups
    return result


def checked_route(name: str, flag: str = "--name") -> str:
    """Normalise the spaces in a route, and raise UsageError with a suggestion if it is invalid."""
    route = " ".join(name.split())
    problem = route_problem(route)
    if any(len(word) > MAX_NAME_LENGTH for word in route.split()):
        problem = f"a word has at most {MAX_NAME_LENGTH} characters"
    if device := next((word for word in route.split() if re.fullmatch(DEVICE_NAMES, word)), None):
        problem = f"Windows cannot have a file or a folder named `{device}`"
    for segment in route_segments(route):
        problem = problem or stubs.parameter_name_problem(segment)
    if not problem:
        return route
    corrected = " ".join(
        f"<{slug(word).replace('-', '_')}>" if index and word[0] == "<" else slug(word)
        for index, word in enumerate(route.split())
    )
    example = (
        corrected if corrected != route and not route_problem(corrected) else "users <user_id> show"
    )
    hint = f"Use lowercase words, with <segments> after the first, such as {flag} '{example}'."
    raise UsageError(f"Invalid command name {name!r}: {problem}.", hint)


def refuse_collisions(project: Project, plan: Plan, route: str, routes: list[str]) -> None:
    """Refuse a route that conflicts with a different command. --force does not override this."""

    def collision(message: str) -> CliError:
        return CliError(message, code="route_collision", hint="Choose another name.")

    others = [other for other in routes if other != route]
    if same_module := routes_by_module(others).get(module_key(route)):
        raise collision(f"`{route}` and `{same_module[0]}` would share one module.")
    for other in others:
        name = route_name(other)
        if name.endswith(" index") and is_in_group(route_name(route), name):
            shared = "the name `index`, which is a group's own command"
            raise collision(f"`{route}` and `{other}` would share {shared}.")
    tool = core.default_tool_name(route)
    tool_names = [("mcp serve", RESULT_READER)]
    for other in others:
        source = plan.read(project.module_file(other)) or b""
        # Parsing every module would be slow, so skip those that cannot have this tool name.
        if tool.encode() in source or tool == core.default_tool_name(other):
            tool_names.append((other, declared_tool(source) or core.default_tool_name(other)))
    for tool_collision in tool_collisions([*tool_names, (route, tool)]):
        if tool_collision.second == route:
            raise collision(tool_collision.message)


def refuse_existing(plan: Plan, route: str, routes: list[str], files: list[str]) -> None:
    """Raise CliError if the route is already registered, or one of the files exists."""
    existing_files = [file for file in files if plan.read(file) is not None]
    if route in routes or existing_files:
        what = f"The command `{route}`" if route in routes else existing_files[0]
        hint = "Choose another name, or add --force to rewrite it after a backup."
        raise CliError(f"{what} already exists.", code="command_exists", hint=hint)


def make_group(project: Project, plan: Plan, group: str, routes: list[str]) -> None:
    """Plan a group's folder. A command with the group's name moves inside it, as index.py."""
    stem = project.stem(group)
    if plan.read(f"{stem}/__init__.py") is None:
        plan.write(f"{stem}/__init__.py", stubs.group_module(group).encode())
    source = plan.read(f"{stem}.py")
    if source is None:
        return
    if group not in map(route_name, routes) or plan.read(f"{stem}/index.py") is not None:
        message = f"The group `{group}` would hide the module {stem}.py."
        raise CliError(message, code="route_collision", hint="Rename or remove that file.")
    if broken := imports_broken_by_move(project, f"{stem}.py"):
        raise CliError(
            f"{stem}.py must move to {stem}/index.py, which would break:\n" + "\n".join(broken),
            code="move_breaks_imports",
            hint="Make relative imports absolute; move the other code to a module named `_*.py`.",
        )
    plan.write(f"{stem}/index.py", source, mode=plan.target(f"{stem}.py").stat().st_mode & 0o777)
    plan.remove(f"{stem}.py")
