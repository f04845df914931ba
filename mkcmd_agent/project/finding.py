"""Finding the project that a folder belongs to, by the script in its pyproject.toml."""

import os
from collections.abc import Iterator
from pathlib import Path

from mkcmd_agent.project.layout import Project
from mkcmd_agent.project.pyproject import OLDEST_PYTHON, Pyproject
from mkcmd_agent.runtime.core import CliError, Context

PROJECT_HINT = "Run it inside a project, point --dir at one, or make one with `mkcmd-agent init`."


def find_project(ctx: Context, start: Path) -> Project:
    folder = ctx.path(start)
    if not folder.is_dir():
        raise CliError(f"{folder} is not a folder.", code="not_a_project", hint=PROJECT_HINT)
    for pyproject in pyprojects_from(ctx, folder):
        found = list(projects_of(ctx, pyproject))
        for member in () if found else pyproject.workspace_members():
            found += projects_of(ctx, Pyproject(ctx, member))
        around = [each for each in found if folder.is_relative_to(each.root / each.source)]
        if len(around or found) > 1:
            places = " or ".join(str(each.root / each.source) for each in found)
            message = f"There are {len(found)} programs at or above {folder}."
            raise CliError(message, code="not_a_project", hint=f"Point --dir at {places}.")
        for project in around or found:
            ctx.path(project.root / project.registry)
            return project
    raise CliError(f"No project is at or above {folder}.", code="not_a_project", hint=PROJECT_HINT)


def pyprojects_from(ctx: Context, folder: Path) -> Iterator[Pyproject]:
    """Upwards, as far as an MCP server's root."""
    for each in (folder, *folder.parents):
        if os.path.lexists(each / "pyproject.toml"):
            yield Pyproject(ctx, each)
        if str(each) == ctx.root:
            break


def projects_of(ctx: Context, pyproject: Pyproject) -> Iterator[Project]:
    """Each package that a script starts in, and that has a core and a registry."""
    seen = set()
    for name, target in pyproject.scripts().items():
        parts = target.partition(":")[0].split(".")
        for length in range(len(parts), 0, -1):
            package = ".".join(parts[:length])
            for import_root in pyproject.import_roots():
                source = pyproject.folder.joinpath(import_root, *parts[:length])
                if package not in seen and is_ours(source):
                    seen.add(package)
                    yield project_in(ctx, pyproject, name, package, import_root)


def is_ours(source: Path) -> bool:
    """Many packages have a core and commands of their own, so one of our marks must be there."""
    marks = {
        source / "core.py": b"# mkcmd-agent runtime ",
        source / "__main__.py": b".core import run_cli",
    }
    has_mark = any(file.is_file() and mark in file.read_bytes() for file, mark in marks.items())
    return has_mark and (source / "commands/__init__.py").is_file()


def project_in(
    ctx: Context, pyproject: Pyproject, bin: str, package: str, import_root: str
) -> Project:
    return Project(
        pyproject.folder,
        bin,
        package,
        import_root,
        workspace_of(ctx, pyproject.folder),
        pyproject.has_dependencies(),
        max(OLDEST_PYTHON, pyproject.oldest_python()),
        pyproject.tests_folder(),
    )


def workspace_of(ctx: Context, root: Path) -> Path:
    try:
        for pyproject in pyprojects_from(ctx, root):
            if root in pyproject.workspace_members():
                return pyproject.folder
    except CliError:  # a broken file further up is no business of this project's
        pass
    return root
