"""`init --package`: a CLI as one more subpackage of a project that exists."""

import keyword
import os

from mkcmd_agent.changes.plan import Plan
from mkcmd_agent.codegen.formatting import formatted
from mkcmd_agent.codegen.template import render
from mkcmd_agent.project.discovery import project_in
from mkcmd_agent.project.layout import Project
from mkcmd_agent.project.pyproject import OLDEST_PYTHON, Pyproject
from mkcmd_agent.runtime.core import CliError, Context, UsageError


def plan_embedding(
    ctx: Context, plan: Plan, bin: str, package: str, description: str, *, is_single: bool
) -> tuple[Project, str]:
    """Plan the files of a CLI inside an existing package.

    Return the project and the name of its distribution.
    """
    parts = package.split(".")
    if len(parts) < 2 or not all(
        part.isidentifier() and part.isascii() and not keyword.iskeyword(part) for part in parts
    ):
        hint = "Name a new subpackage of one of the project's packages, such as billing.cli."
        raise UsageError(f"Invalid value for --package: {package!r}.", hint)
    pyproject = read_existing_pyproject(ctx, plan)
    project = project_in(ctx, pyproject, bin, package, find_import_root(pyproject, parts[:-1]))
    project = project._replace(is_single=is_single)
    if bin in pyproject.scripts() or bin in pyproject.get("project.gui-scripts"):
        raise name_taken_error(f"The script `{bin}`", "--name")
    for path in (project.source, f"{project.source}.py"):
        if os.path.lexists(plan.root / path):
            raise name_taken_error(path, "--package")

    for path, content in render(project, pyproject.name(), description).items():
        if os.path.lexists(plan.root / path):
            raise name_taken_error(path, "--package")
        plan.write(path, formatted(content.decode(), path, plan.root))
    plan.write("pyproject.toml", pyproject.with_script(bin, f"{package}.__main__:main"))
    if pyproject.oldest_python() < OLDEST_PYTHON:
        ctx.log(
            f"warning: the project allows Pythons before 3.11, on which `{bin}` will refuse to run."
        )
    if pyproject.get("tool.setuptools.packages", list):
        ctx.log(f"warning: add {package} and its subpackages to `packages` in [tool.setuptools].")
    return project, pyproject.name()


def read_existing_pyproject(ctx: Context, plan: Plan) -> Pyproject:
    """Read the existing project's pyproject.toml, and check that a script can be added to it."""
    if not (plan.root / "pyproject.toml").is_file():
        hint = "Point --dir at the folder that has it, or leave --package out for a new project."
        raise CliError(f"{plan.root} has no pyproject.toml.", code="not_a_project", hint=hint)
    pyproject = Pyproject(ctx, plan.root)
    if members := not pyproject.name() and pyproject.workspace_members():
        hint = f"Point --dir at one of its members, such as {members[0]}."
        raise CliError(f"{plan.root} is only a workspace.", code="not_a_project", hint=hint)
    if not pyproject.name() or "scripts" in pyproject.get("project.dynamic", list):
        message = "The project's name and scripts are not in its pyproject.toml."
        hint = "Give it a [project] table with a name, and no `scripts` in `dynamic`."
        raise CliError(message, code="unsupported_project", hint=hint)
    return pyproject


def find_import_root(pyproject: Pyproject, parent: list[str]) -> str:
    """Return the folder, such as `src`, that holds the package `parent`."""
    for root in pyproject.import_roots():
        if pyproject.folder.joinpath(root, *parent).is_dir():
            return root
    init_files = [
        init_file
        for root in pyproject.import_roots()
        for init_file in (pyproject.folder / root).glob("*/__init__.py")
    ]
    package_names = ", ".join(sorted({file.parent.name for file in init_files} - {"tests", "test"}))
    message = f"Invalid value for --package: the project has no package {'.'.join(parent)}."
    raise UsageError(
        message, f"It has: {package_names}." if package_names else "It needs a folder of modules."
    )


def name_taken_error(what: str, flag: str) -> CliError:
    return CliError(f"{what} already exists.", code="name_taken", hint=f"Choose another {flag}.")
