"""Running all the checks on a project."""

import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mkcmd_agent.checks import tree
from mkcmd_agent.checks.commands import command_findings
from mkcmd_agent.checks.findings import Code
from mkcmd_agent.checks.machine import machine_dependent_routes, machine_findings
from mkcmd_agent.checks.released import Released, breaking_changes
from mkcmd_agent.project.excluded_files import EXCLUDED_FILES
from mkcmd_agent.project.inspection import Inspection, Unloadable, inspect_isolated, inspect_project
from mkcmd_agent.project.layout import Project
from mkcmd_agent.project.registry import Registry, UnrecognisedRegistry
from mkcmd_agent.results import Checked, Finding
from mkcmd_agent.runtime.core import CliError, Context


def run_checks(
    ctx: Context,
    project: Project,
    released: Released | None = None,
    *,
    registered: list[str] | None = None,
    dependencies: Path | None = None,
    compare_machines: bool = True,
) -> tuple[Checked, Inspection]:
    """Return all the findings for a project. Raise `check_failed` unless they are only warnings."""
    findings: list[Finding] = []
    routes: list[str] = []
    inspection = None
    machine_dependent: list[str] = []
    try:
        routes = Registry((project.root / project.registry).read_bytes(), project.registry).routes
    except UnrecognisedRegistry as error:
        findings.append(Code.REGISTRY_UNRECOGNISED.found(project.registry, error.message))
    try:
        with ThreadPoolExecutor() as executor:
            if compare_machines:
                isolated = executor.submit(inspect_isolated_copy, ctx, project, dependencies)
            inspection = inspect_project(ctx, project, dependencies)
        if compare_machines:
            machine_dependent = machine_dependent_routes(inspection, isolated.result())
        routes = routes or inspection.routes
    except Unloadable as error:
        file = project.module_file(error.route) if error.route else f"{project.source}/__main__.py"
        findings.append(Code.PROJECT_UNLOADABLE.found(file, f"Loading stopped: {error.reason}"))

    route_problems, usable_routes = tree.route_findings(project, routes)
    findings += route_problems
    if routes or inspection:  # else every module would look unregistered
        findings += [orphan.finding() for orphan in tree.orphans(project, routes)]
    if inspection:
        findings += command_findings(project, inspection, usable_routes)
        findings += breaking_changes(project, inspection, released or {}, set(machine_dependent))
        if compare_machines:
            findings += machine_findings(project, usable_routes, machine_dependent)

    findings.sort(key=lambda finding: finding["severity"])
    result: Checked = {"commands": len(routes), "findings": findings}
    if registered is not None:
        result["registered"] = registered
    error_count = sum(finding["severity"] == "error" for finding in findings)
    if error_count or not inspection:
        message = f"Found {error_count} {'error' if error_count == 1 else 'errors'}."
        hint = "Each finding says how to fix it."
        raise CliError(message, code="check_failed", hint=hint, details=result)
    return result, inspection


def inspect_isolated_copy(ctx: Context, project: Project, dependencies: Path | None) -> Inspection:
    """Inspect a copy of the project's source, isolated from this machine's environment."""
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(
            project.root / project.top_source,
            Path(scratch, Path(project.top_source).name),
            ignore=shutil.ignore_patterns(*EXCLUDED_FILES),
            ignore_dangling_symlinks=True,
        )
        return inspect_isolated(ctx, project, Path(scratch), dependencies)
