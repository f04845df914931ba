"""`check`: examine a project, after registering its new modules if asked to."""

import tempfile
from pathlib import Path

from mkcmd_agent.changes.lock import locked
from mkcmd_agent.changes.plan import Plan
from mkcmd_agent.checks.released import read_released
from mkcmd_agent.checks.run_checks import run_checks
from mkcmd_agent.checks.tree import orphans
from mkcmd_agent.project.dependencies import install_dependencies
from mkcmd_agent.project.discovery import find_project
from mkcmd_agent.project.layout import Project
from mkcmd_agent.project.registry import Registry, UnrecognisedRegistry
from mkcmd_agent.project.runtime_files import require_current
from mkcmd_agent.results import Checked
from mkcmd_agent.runtime.core import Context


def check_project(ctx: Context, folder: Path, against: Path | None, *, fix: bool) -> Checked:
    """Run all checks on a project. Without a .venv, use a temporary install of its dependencies."""
    project = find_project(ctx, folder)
    require_current(project.core_file)
    released = read_released(against, project) if against else None
    registered = register_orphans(project) if fix else None
    if project.has_environment():
        return run_checks(ctx, project, released, registered=registered)[0]
    with tempfile.TemporaryDirectory() as scratch:
        # Install an existing package too, since it may read its own metadata when it is imported.
        install_dependencies(
            ctx, project, Path(scratch), code="install_failed", with_project=project.is_embedded
        )
        return run_checks(
            ctx, project, released, registered=registered, dependencies=Path(scratch)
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
