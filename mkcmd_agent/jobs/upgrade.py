"""`upgrade`: bring a project's runtime files to ours, and touch nothing else."""

import difflib
from pathlib import Path

from mkcmd_agent import __version__
from mkcmd_agent.changes.lock import locked
from mkcmd_agent.changes.plan import Plan
from mkcmd_agent.codegen.formatting import formatted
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


def upgrade_project(ctx: Context, folder: Path, *, dry_run: bool, force: bool) -> Upgraded:
    project = find_project(ctx, folder)
    with locked(project.root):
        plan = Plan(project.root)
        ours = shipped()
        if read_header(plan.read(f"{project.source}/{CLIENT_FILE}") or b""):  # else the author's
            ours[CLIENT_FILE] = shipped_file(CLIENT_FILE)
        present = runtime_in(project, plan, set(ours))
        for name, source in sorted(present.items()):
            refuse_newer(name, source)
        edited = {name for name, old in present.items() if old != ours.get(name) and is_edited(old)}
        wanted = wanted_files(present, ours)
        diffs = {}
        for name in sorted(present.keys() | wanted.keys()):
            path, old, new = f"{project.source}/{name}", present.get(name), wanted.get(name)
            if name in edited:
                diffs[path] = diff(path, new or b"", present[name])
            elif old and new and read_header(old) == read_header(new):
                continue  # equal but for layout, so the project keeps its own, and its line ends
            if new is None:
                plan.remove(path, backup=force)
            else:
                preamble = comments_above_header(old or b"").replace(b"\r\n", b"\n")
                if project.is_embedded:  # the owner's formatter runs over it
                    new = formatted(new.decode(), path, project.root)
                plan.write(path, preamble + new, backup=force)
        if diffs and not force:
            raise CliError(
                f"Edited runtime files would be replaced: {', '.join(diffs)}.",
                code="runtime_modified",
                hint="Move your changes elsewhere, or add --force to replace them after a backup.",
                details={"files": list(diffs), "diff": "".join(diffs.values())},
            )
        plan.apply(dry_run=dry_run)

    before = read_header(present.get("core.py", b""))
    return {
        "previous": before.version if before else None,
        "version": __version__,
        "dryRun": dry_run,
        "files": list(plan.writes),
        "removed": plan.removals,
        "backups": plan.backups,
    }


def runtime_in(project: Project, plan: Plan, ours: set[str]) -> dict[str, bytes]:
    """Return a project's runtime files: those at our paths, and those that an earlier release
    shipped.
    """
    package = project.root / project.source
    others = [file.relative_to(package).as_posix() for file in package.glob("surfaces/**/*.py")]
    files = {name: plan.read(f"{project.source}/{name}") for name in {*ours, *others}}
    return {
        name: source
        for name, source in files.items()
        if source is not None and (name in ours or read_header(source))
    }


def wanted_files(present: dict[str, bytes], ours: dict[str, bytes]) -> dict[str, bytes]:
    """Return the files that we ship, without the surfaces that the author has deleted."""
    header = read_header(present.get("core.py", b"")) or read_header(ours["core.py"])
    deleted = set(header.surfaces if header else ()) - set(map(surface_of, present))
    wanted = {name: source for name, source in ours.items() if surface_of(name) not in deleted}
    if not any(map(surface_of, wanted)) and "surfaces/__init__.py" not in present:
        del wanted["surfaces/__init__.py"]
    return wanted


def is_edited(source: bytes) -> bool:
    header = read_header(source)
    return header is None or header.digest != body_digest(source)


def diff(path: str, ours: bytes, theirs: bytes) -> str:
    old, new = (decoded(source).splitlines(keepends=True) for source in (ours, theirs))
    return "".join(difflib.unified_diff(old, new, f"{path} ({__version__})", f"{path} (yours)"))
