"""`init`: render the template in a scratch folder, then apply it as one plan."""

import os
from contextlib import nullcontext
from pathlib import Path

from mkcmd_agent.changes.lock import locked
from mkcmd_agent.changes.plan import Plan, write_failed
from mkcmd_agent.codegen import quoting
from mkcmd_agent.codegen.embedding import plan_embedding
from mkcmd_agent.codegen.template import render
from mkcmd_agent.project.environment import fix_editable_paths, run_tool, setup_steps
from mkcmd_agent.project.layout import Project, shell_line
from mkcmd_agent.project.names import SHELL_WORDS, project_names
from mkcmd_agent.results import DEFAULT_DESCRIPTION, ApiSummary, Initialised
from mkcmd_agent.runtime.core import CliError, Context, UsageError
from mkcmd_agent.runtime.core.run.app import env_prefix


def init_project(
    ctx: Context,
    name: str,
    description: str,
    folder: Path | None,
    *,
    force: bool,
    dry_run: bool,
    install: bool,
    package: str | None = None,
    single: bool = False,
    document: Path | None = None,
) -> Initialised:
    """Create a new project or, with `package`, add a CLI to an existing project."""
    names = project_names(name)
    quoting.require_text(description, "--description")
    if package is not None and force:
        raise UsageError(
            "--force cannot be used with --package, which replaces no file.", "Remove --force."
        )
    if document and (single or package is not None):
        other = "--single" if single else "--package"
        hint = "Leave --single out." if single else "Run `mkcmd-agent openapi` after this."
        raise UsageError(f"--openapi cannot be used with {other}.", hint)
    api: ApiSummary | None = None
    root = ctx.path(folder or (names.bin if package is None else "."))
    plan = Plan(root)
    with locked(root) if root.is_dir() else nullcontext():
        try:
            if package is None:
                project = Project(root, names.bin, names.package, "src", root, is_single=single)
                distribution = names.distribution
                require_room(root, force=force)
                if document:
                    file = ctx.path(document) if ctx.root else document
                    files, api = api_project(project, distribution, description, file)
                else:
                    files = render(project, distribution, description)
                for path, content in merge_with_existing(plan, files).items():
                    plan.write(path, content, backup=True)
            else:
                project, distribution = plan_embedding(
                    ctx, plan, names.bin, package, description, is_single=single
                )
        except OSError as error:
            raise write_failed(error) from None
        if install:
            plan.target(".venv")  # raises if it is a symlink that leads out of the project
        plan.apply(dry_run=dry_run)
    if names.bin in SHELL_WORDS:
        ctx.log(f"warning: shells have their own `{names.bin}`, so yours will need its full path.")

    install_steps = setup_steps(project)
    if install and not dry_run:
        ctx.log("Installing into .venv ...")
        hint = f"The project is in place. To try again: {shell_line(root, *install_steps)}"
        for step in install_steps:
            run_tool(ctx, step, root, code="install_failed", hint=hint)
        fix_editable_paths(project)
    test_files = [project.test_file(project.first_route)] if project.is_embedded else []
    greeting = ["--help"] if api else [*([] if single else ["hello"]), "--name", "Ada"]
    result: Initialised = {
        "name": distribution,
        "bin": project.bin,
        "package": project.package,
        "dir": str(root),
        "dryRun": dry_run,
        "files": sorted(plan.writes),
        "next": [
            *([] if install else [shell_line(root, *install_steps)]),
            shell_line(root, [project.program(project.bin), *greeting]),
            shell_line(root, [project.program("pytest"), *test_files]),
        ],
    }
    if api:
        result["api"] = api
    if force:
        result["backups"] = plan.backups
    return result


def require_room(root: Path, *, force: bool) -> None:
    """Without `force`, the folder of a new project must be empty or missing."""
    if not force and root.is_dir() and set(os.listdir(root)) - {".git"}:
        hint = "Choose another --dir, or add --force to overwrite the template's files."
        if (root / "pyproject.toml").exists():
            hint = "To add a CLI to that project, name a new subpackage: --package ITS_PACKAGE.cli."
        raise CliError(f"{root} is not empty.", code="target_not_empty", hint=hint)


def api_project(
    project: Project, distribution: str, description: str, document: Path
) -> tuple[dict[str, bytes], ApiSummary]:
    """Return the files of a new project that has an API's commands in place of `hello`."""
    from mkcmd_agent.api.read_openapi import ApiDocument
    from mkcmd_agent.api.settings import ApiSettings
    from mkcmd_agent.jobs.openapi import with_api_commands

    api = ApiDocument(document, ApiSettings("api.toml", Plan(project.root).read("api.toml")))
    if description == DEFAULT_DESCRIPTION and api.title():
        description = f"A command-line client for {api.title()}"
    prefix = env_prefix(project.bin)
    variables = {f"{prefix}_URL": "The API's base URL, unless the document's own is right."}
    variables |= {each.variable(prefix): each.help for each in api.access.credentials}
    files = render(project, distribution, description, variables)
    files, imported = with_api_commands(project, files, api)
    return files, {
        "commands": imported["commands"],
        "skipped": imported["skipped"],
        "byVerb": imported["byVerb"],
        "setup": imported["setup"],
        "variables": imported["variables"],
    }


def merge_with_existing(plan: Plan, files: dict[str, bytes]) -> dict[str, bytes]:
    """Adapt the template's files to those that are already in the folder.

    An existing .gitignore or .gitattributes is extended. A CLAUDE.md that is linked to AGENTS.md
    is kept.
    """
    files = dict(files)
    if plan.target("CLAUDE.md") == plan.target("AGENTS.md"):  # one is a link to the other
        del files["CLAUDE.md"]
    for name in (".gitignore", ".gitattributes"):
        if existing := plan.read(name):
            existing_lines = {line.strip() for line in existing.splitlines()}
            new_lines = [line for line in files[name].splitlines() if line not in existing_lines]
            newline = b"\r\n" if b"\r\n" in existing else b"\n"
            start = existing if existing.endswith(b"\n") or not new_lines else existing + newline
            files[name] = start + b"".join(line + newline for line in new_lines)
    return files
