"""`docs`: write a project's reference page."""

from pathlib import Path

from mkcmd_agent.changes.lock import locked
from mkcmd_agent.changes.plan import Plan
from mkcmd_agent.checks.machine import common_part, portable_record
from mkcmd_agent.checks.run_checks import inspect_isolated_copy, run_checks
from mkcmd_agent.codegen.marked_text import marked, marked_part, replaced
from mkcmd_agent.codegen.reference import reference_page
from mkcmd_agent.project.dependencies import dependencies_of
from mkcmd_agent.project.discovery import find_project
from mkcmd_agent.project.runtime_files import CLIENT_FILE, read_header, require_current
from mkcmd_agent.results import Documented
from mkcmd_agent.runtime.core import CliError, Context


def write_docs(ctx: Context, folder: Path, *, dry_run: bool, force: bool) -> Documented:
    project = find_project(ctx, folder)
    require_current(project.core_file)
    with dependencies_of(ctx, project) as dependencies:
        _, found = run_checks(ctx, project, dependencies=dependencies, compare_machines=False)
        elsewhere = inspect_isolated_copy(ctx, project, dependencies)
    if unloaded := [route for route in found.records if route not in elsewhere.records]:
        names = ", ".join(unloaded[:5])
        ctx.log(f"warning: These load only on this machine, so the page has less on them: {names}.")
    # A package may hold several programs.
    file = f"docs/{project.bin}-reference.md" if project.is_embedded else "docs/reference.md"
    records = [
        portable_record(
            record, elsewhere.records.get(route), project.root / project.module_file(route)
        )
        for route, record in found.records.items()
        if "hidden" not in record and record.get("cli") is not False
    ]
    client = project.root / project.source / CLIENT_FILE
    calls_an_api = client.is_file() and read_header(client.read_bytes()) is not None
    groups = common_part(found.groups, elsewhere.groups)
    page = reference_page(found.name, records, groups, calls_an_api=calls_an_api)
    with locked(project.root):
        plan = Plan(project.root)
        old = (plan.read(file) or b"").decode(errors="surrogateescape")
        part = marked_part(old)
        has_own_text = part.is_edited if part else bool(old)
        if has_own_text and not force:
            hint = "Move it outside the marked part, or add --force to replace it after a backup."
            hint = hint if part else "Rename it, or add --force to replace it after a backup."
            raise CliError(f"{file} has text of your own.", code="docs_modified", hint=hint)
        new = replaced(old, part, page, "docs") if part else marked(page, "docs") + "\n"
        if new != old:
            plan.write(file, new.encode(errors="surrogateescape"), backup=has_own_text)
        plan.apply(dry_run=dry_run)
    return {
        "commands": len(records),
        "dryRun": dry_run,
        "files": list(plan.writes),
        "backups": plan.backups,
    }
