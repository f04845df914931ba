"""`docs`: write a project's reference page."""

from pathlib import Path

from mkcmd_agent.changes.lock import locked
from mkcmd_agent.changes.plan import Plan
from mkcmd_agent.checks.run_checks import inspect_isolated_copy, run_checks
from mkcmd_agent.codegen.marked_text import marked, marked_part, replaced
from mkcmd_agent.codegen.reference import command_blocks, reference_page
from mkcmd_agent.project.dependencies import dependencies_of
from mkcmd_agent.project.discovery import find_project
from mkcmd_agent.project.runtime_files import require_current
from mkcmd_agent.results import Documented
from mkcmd_agent.runtime.core import CliError, CommandRecord, Context, argument_records


def write_docs(ctx: Context, folder: Path, *, dry_run: bool, force: bool) -> Documented:
    project = find_project(ctx, folder)
    require_current(project.core_file)
    with dependencies_of(ctx, project) as dependencies:
        _, found = run_checks(ctx, project, dependencies=dependencies, compare_machines=False)
        elsewhere = inspect_isolated_copy(ctx, project, dependencies).records
    for route, record in found.records.items():
        drop_machine_defaults(record, elsewhere.get(route))
    if unlike := [r for r, own in found.records.items() if differs(own, elsewhere.get(r))]:
        names = ", ".join(unlike[:5])
        ctx.log(f"warning: Review the page, since these depend on this machine: {names}.")
    # A package may hold several programs.
    file = f"docs/{project.bin}-reference.md" if project.is_embedded else "docs/reference.md"
    records = [r for r in found.records.values() if "hidden" not in r and r.get("cli") is not False]
    page = reference_page(found.name, records, found.groups)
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


def differs(record: CommandRecord, elsewhere: CommandRecord | None) -> bool:
    """Whether a command's text, apart from its defaults, would be different on another machine."""
    if elsewhere is None:
        return True
    drop_machine_defaults(elsewhere, record)
    return list(command_blocks(record)) != list(command_blocks(elsewhere))


def drop_machine_defaults(record: CommandRecord, elsewhere: CommandRecord | None) -> None:
    """The page is published, so it must not have a default that came from this machine."""
    others = argument_records(elsewhere) if elsewhere else []
    portable = {each["name"]: each.get("default") for each in others}
    for each in argument_records(record):
        if each.get("default") != portable.get(each["name"]):
            each.pop("default", None)
