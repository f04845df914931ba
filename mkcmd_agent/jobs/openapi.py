"""`openapi`: a command for each operation of a document, kept in step with it."""

import shutil
import tempfile
from pathlib import Path

from mkcmd_agent.api.infer.naming import RESERVED_FIRST_WORDS
from mkcmd_agent.api.model import Endpoint
from mkcmd_agent.api.openapi.files import invalid_document
from mkcmd_agent.api.read_openapi import ApiDocument, NamedOperation
from mkcmd_agent.api.update.access import read_settings
from mkcmd_agent.api.update.document_import import DocumentImport
from mkcmd_agent.changes.lock import locked
from mkcmd_agent.changes.plan import Plan
from mkcmd_agent.jobs.add import checked_route
from mkcmd_agent.project.discovery import find_project
from mkcmd_agent.project.layout import Project
from mkcmd_agent.project.runtime_files import require_current
from mkcmd_agent.results import Imported
from mkcmd_agent.runtime.core import Context, UsageError
from mkcmd_agent.runtime.core.base.stdio import ignore_os_error


def import_document(
    ctx: Context,
    file: Path,
    folder: Path,
    tags: list[str],
    group: str | None,
    *,
    force: bool,
    dry_run: bool,
) -> Imported:
    group = "" if group is None else checked_group(group)
    project = find_project(ctx, folder)
    project.require_subcommands()
    require_current(project.core_file)
    api = ApiDocument(ctx.path(file) if ctx.root else file, read_settings(project, group))
    chosen = chosen_operations(api, tags)
    with locked(project.root):
        job = DocumentImport(project, api, group, force=force)
        job.plan_all(chosen)
        job.plan.apply(dry_run=dry_run)
        if not dry_run:
            remove_empty_groups(job.plan)
    return job.result(dry_run=dry_run)


def remove_empty_groups(plan: Plan) -> None:
    folders = {(plan.root / path).parent for path in plan.removals if path.endswith("__init__.py")}
    for folder in sorted(folders, reverse=True):
        shutil.rmtree(folder / "__pycache__", ignore_errors=True)
        ignore_os_error(folder.rmdir)


def checked_group(name: str) -> str:
    group = checked_route(name, "--group")
    if "<" in group or group.split()[0] in RESERVED_FIRST_WORDS or len(group.split()) > 3:
        hint = "Use up to three words, the first not a built-in command, as in --group github."
        raise UsageError(f"Invalid value for --group: {name!r}.", hint)
    return group


def chosen_operations(api: ApiDocument, tags: list[str]) -> list[NamedOperation]:
    chosen = with_tags(api.operations, tags)
    if not any(isinstance(each.endpoint, Endpoint) for each in chosen):
        reason = f"no operation can be a command; of {chosen[0].operation}, {chosen[0].endpoint}"
        raise invalid_document(api.document.file, reason)
    return chosen


def with_api_commands(
    project: Project, files: dict[str, bytes], api: ApiDocument
) -> tuple[dict[str, bytes], Imported]:
    """Add an API's commands to the files of a project that is not written yet, for `init`."""
    with tempfile.TemporaryDirectory() as scratch:
        for path, content in files.items():
            Path(scratch, path).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, path).write_bytes(content)
        job = DocumentImport(project._replace(root=Path(scratch)), api, "", force=False)
        job.plan_all(chosen_operations(api, []))
        return files | job.plan.writes, job.result(dry_run=True)


def with_tags(operations: list[NamedOperation], tags: list[str]) -> list[NamedOperation]:
    known = {tag.casefold(): tag for each in operations for tag in each.operation.tags}
    for tag in tags:
        if tag.casefold() not in known:
            hint = f"The document has: {', '.join(sorted(known.values())[:200]) or 'none'}."
            raise UsageError(f"Unknown tag: {tag!r}.", hint)
    wanted = set(map(str.casefold, tags))
    return [r for r in operations if not tags or wanted & set(map(str.casefold, r.operation.tags))]
