"""`upgrade`: bring a project's runtime files, and the marked part of its AGENTS.md, to ours."""

import difflib
from pathlib import Path

from mkcmd_agent import __version__
from mkcmd_agent.changes.lock import locked
from mkcmd_agent.changes.plan import Plan
from mkcmd_agent.codegen.formatting import formatted
from mkcmd_agent.codegen.marked_text import BEGIN, END, digest, marked_part, replaced
from mkcmd_agent.codegen.template import guide_text
from mkcmd_agent.project.changelog import steps_since
from mkcmd_agent.project.discovery import find_project
from mkcmd_agent.project.layout import Project
from mkcmd_agent.project.runtime_files import (
    CLIENT_FILE,
    body_digest,
    comments_above_header,
    decoded,
    read_header,
    refuse_newer,
    shipped,
    shipped_file,
    surface_of,
)
from mkcmd_agent.results import Upgraded
from mkcmd_agent.runtime.core import CliError, Context

MAX_DIFF_LINES = 300


def upgrade_project(ctx: Context, folder: Path, *, dry_run: bool, force: bool) -> Upgraded:
    """Replace a project's runtime files with those of this version of the generator.

    If the author has edited one, fail with a diff. With `force`, back it up and replace it.
    """
    project = find_project(ctx, folder)
    with locked(project.root):
        plan = Plan(project.root)
        shipped_files = shipped()
        # A client.py without our header was written by the author, so it is left alone.
        if read_header(plan.read(f"{project.source}/{CLIENT_FILE}") or b""):
            shipped_files[CLIENT_FILE] = shipped_file(CLIENT_FILE)
        current_files = read_runtime_files(project, plan, set(shipped_files))
        for name, source in sorted(current_files.items()):
            refuse_newer(name, source)
        edited_names = {
            name
            for name, old in current_files.items()
            if old != shipped_files.get(name) and is_edited(old)
        }
        new_files = wanted_files(current_files, shipped_files)
        diffs = {}
        for name in sorted(current_files.keys() | new_files.keys()):
            path, old, new = (
                f"{project.source}/{name}",
                current_files.get(name),
                new_files.get(name),
            )
            if name in edited_names:
                diffs[path] = diff_from_shipped(path, new or b"", current_files[name])
            elif old and new and read_header(old) == read_header(new):
                continue  # the code is the same, so keep the file's formatting and line endings
            if new is None:
                plan.remove(path, backup=force)
            else:
                author_comments = comments_above_header(old or b"").replace(b"\r\n", b"\n")
                if project.is_embedded:  # match the formatting of the existing project
                    new = formatted(new.decode(), path, project.root)
                plan.write(path, author_comments + new, backup=force)
        if diffs and not force:
            raise CliError(
                f"Files that you have edited or written would be replaced: {', '.join(diffs)}.",
                code="runtime_modified",
                hint="Move your changes elsewhere, or add --force to replace them after a backup.",
                details={"files": list(diffs), "diff": "".join(diffs.values())},
            )
        notes = plan_guide(project, plan, force=force)
        plan.apply(dry_run=dry_run)

    previous_header = read_header(current_files.get("core.py", b""))
    return {
        "previous": previous_header.version if previous_header else None,
        "version": __version__,
        "dryRun": dry_run,
        "files": list(plan.writes),
        "removed": plan.removals,
        "backups": plan.backups,
        "steps": steps_since(previous_header.version) if previous_header else [],
        "notes": notes,
    }


def plan_guide(project: Project, plan: Plan, *, force: bool) -> list[str]:
    """Plan to rewrite the marked part of AGENTS.md. Return a note if that cannot be done."""
    file = project.guide_file
    if (source := plan.read(file)) is None:
        return []
    old = source.decode(errors="surrogateescape")
    part = marked_part(old)
    if part is None:
        return [
            f"{file} has no marks, so it may be out of date. To get the current text, replace its"
            f" sections on writing commands with the two lines `{BEGIN}` and `{END}`,"
            " and run `mkcmd-agent upgrade` again."
        ]
    text = guide_text(project)
    is_current = digest(part.text) == digest(text)
    if is_current and not part.is_edited:
        return []
    if part.is_edited and not (force or is_current):
        return [
            f"You have edited the marked part of {file}, so it was left as it is. Move your text"
            " outside the marks, and run `mkcmd-agent upgrade --force`, which makes a backup."
        ]
    new = replaced(old, part, text, "upgrade")
    plan.write(file, new.encode(errors="surrogateescape"), backup=part.is_edited and not is_current)
    return []


def read_runtime_files(project: Project, plan: Plan, shipped_names: set[str]) -> dict[str, bytes]:
    """Return the content of a project's runtime files, by path inside its package.

    These are the files in `shipped_names`, and any other surface file that has our header.
    """
    package = project.root / project.source
    surface_names = [
        file.relative_to(package).as_posix() for file in package.glob("surfaces/**/*.py")
    ]
    files = {
        name: plan.read(f"{project.source}/{name}") for name in {*shipped_names, *surface_names}
    }
    return {
        name: source
        for name, source in files.items()
        if source is not None and (name in shipped_names or read_header(source))
    }


def wanted_files(
    current_files: dict[str, bytes], shipped_files: dict[str, bytes]
) -> dict[str, bytes]:
    """Return the files that we ship, without the surfaces that the author has deleted."""
    header = read_header(current_files.get("core.py", b"")) or read_header(shipped_files["core.py"])
    deleted_surfaces = set(header.surfaces if header else ()) - set(map(surface_of, current_files))
    if "mcp" in deleted_surfaces:
        deleted_surfaces.add("mcp_http")  # it is built on that one
    wanted = {
        name: source
        for name, source in shipped_files.items()
        if surface_of(name) not in deleted_surfaces
    }
    if not any(map(surface_of, wanted)) and "surfaces/__init__.py" not in current_files:
        del wanted["surfaces/__init__.py"]
    return wanted


def is_edited(source: bytes) -> bool:
    """Whether a runtime file has lost its header, or no longer matches the hash in it."""
    header = read_header(source)
    return header is None or header.digest != body_digest(source)


def diff_from_shipped(path: str, shipped_source: bytes, edited_source: bytes) -> str:
    old, new = (
        decoded(source).splitlines(keepends=True) for source in (shipped_source, edited_source)
    )
    lines = list(difflib.unified_diff(old, new, f"{path} ({__version__})", f"{path} (yours)"))
    if len(lines) > MAX_DIFF_LINES:  # most of it is then the new version's own changes
        return f"{path} differs in {len(lines)} lines. `git log -p` may show which are yours.\n"
    return "".join(lines)
