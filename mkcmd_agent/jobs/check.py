"""`check`: examine a project, after registering its new modules if asked to."""

from pathlib import Path

from mkcmd_agent.changes.lock import locked
from mkcmd_agent.changes.plan import Plan
from mkcmd_agent.checks.released import read_released
from mkcmd_agent.checks.run_checks import run_checks
from mkcmd_agent.checks.tree import orphans
from mkcmd_agent.project.dependencies import dependencies_of
from mkcmd_agent.project.discovery import find_project
from mkcmd_agent.project.layout import Project
from mkcmd_agent.project.registry import Registry, UnrecognisedRegistry
from mkcmd_agent.project.runtime_files import require_current
from mkcmd_agent.results import Checked
from mkcmd_agent.runtime.core import Context


def check_project(ctx: Context, folder: Path, against: Path | None, *, fix: bool) -> Checked:
    """Run all checks on a project."""
    project = find_project(ctx, folder)
    require_current(project.core_file)
    released = read_released(against, project) if against else None
    registered = register_orphans(project) if fix else None
    with dependencies_of(ctx, project) as folder_of_libraries:
        return run_checks(
            ctx, project, released, registered=registered, dependencies=folder_of_libraries
        )[0]


def register_orphans(project: Project) -> list[str]:
    """Add the unregistered command modules to the registry, and return their routes."""
    with locked(project.root):
        plan = Plan(project.root)
        try:
            registry = Registry(plan.read(project.registry) or b"", project.registry)
        except UnrecognisedRegistry:
            return []  # `run_checks` reports this problem
        routes = (orphan.route for orphan in orphans(project, registry.routes))
        added = list(dict.fromkeys(filter(None, routes)))
        if added:
            project.require_subcommands()
            plan.write(project.registry, registry.with_routes(added))
            plan.apply()
    return added
