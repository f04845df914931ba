"""`init`: render the template in a scratch folder, then apply it as one plan."""

import os
import tempfile
from contextlib import nullcontext
from pathlib import Path

from mkcmd_agent.changes.lock import locked
from mkcmd_agent.changes.plan import Plan, write_failed
from mkcmd_agent.codegen import quoting
from mkcmd_agent.codegen.formatting import format_folder
from mkcmd_agent.project import runtime_files
from mkcmd_agent.project.environment import run_tool, setup_steps
from mkcmd_agent.project.layout import shell_line, venv_program
from mkcmd_agent.project.litter import LITTER
from mkcmd_agent.project.names import SHELL_WORDS, Names, project_names
from mkcmd_agent.results import Initialised
from mkcmd_agent.runtime.core import CliError, Context, env_prefix

PACKAGE = Path(__file__).parents[1]
# A wheel carries the template inside the package; a checkout has it beside.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parent / "template"


def init_project(
    ctx: Context,
    name: str,
    description: str,
    folder: Path | None,
    *,
    force: bool,
    dry_run: bool,
    install: bool,
) -> Initialised:
    names = project_names(name)
    quoting.require_text(description, "--description")
    root = ctx.path(folder or names.bin)
    plan = Plan(root)
    with locked(root) if root.is_dir() else nullcontext():
        try:
            if not force and root.is_dir() and set(os.listdir(root)) - {".git"}:
                hint = "Choose another --dir, or add --force to overwrite the template's files."
                raise CliError(f"{root} is not empty.", code="target_not_empty", hint=hint)
            files = beside_existing(plan, render(names, description))
        except OSError as error:
            raise write_failed(error) from None
        for path, content in files.items():
            plan.write(path, content, backup=True)
        if install:
            plan.target(".venv")
        plan.apply(dry_run=dry_run)
    if names.bin in SHELL_WORDS:
        ctx.log(f"warning: shells have their own `{names.bin}`, so yours will need its full path.")

    setup = setup_steps()
    if install and not dry_run:
        ctx.log("Installing into .venv ...")
        hint = f"The project is in place. To try again: {shell_line(root, *setup)}"
        for step in setup:
            run_tool(ctx, step, root, code="install_failed", hint=hint)
    result: Initialised = {
        "name": names.distribution,
        "bin": names.bin,
        "package": names.package,
        "dir": str(root),
        "dryRun": dry_run,
        "files": list(files),
        "next": [
            *([] if install else [shell_line(root, *setup)]),
            shell_line(root, [venv_program(names.bin), "hello", "--name", "Ada"]),
            shell_line(root, [venv_program("pytest")]),
        ],
    }
    if force:
        result["backups"] = plan.backups
    return result


def beside_existing(plan: Plan, files: dict[str, bytes]) -> dict[str, bytes]:
    """The files to write, where the folder's own would otherwise lose something."""
    files = dict(files)
    if plan.target("CLAUDE.md") == plan.target("AGENTS.md"):  # one is a link to the other
        del files["CLAUDE.md"]
    if own := plan.read(".gitignore"):
        present = {line.strip() for line in own.splitlines()}
        added = [line for line in files[".gitignore"].splitlines() if line not in present]
        newline = b"\r\n" if b"\r\n" in own else b"\n"
        opening = own if own.endswith(b"\n") or not added else own + newline
        files[".gitignore"] = opening + b"".join(line + newline for line in added)
    return files


def render(names: Names, description: str) -> dict[str, bytes]:
    """The project's files."""
    with runtime_files.shipped_meanwhile() as runtime:
        files = render_template(names, description)
        files |= {f"src/{names.package}/{name}": source for name, source in runtime().items()}
    return dict(sorted(files.items()))


def render_template(names: Names, description: str) -> dict[str, bytes]:
    """Copier never sees the real folder: on an error it may delete one."""
    import copier

    data = {
        **names._asdict(),
        "env_prefix": env_prefix(names.bin),
        "litter": LITTER,
        "about_python": quoting.python_string(description),
        "about_toml": quoting.toml_string(description),
        "about_markdown": quoting.markdown_text(description),
    }
    with tempfile.TemporaryDirectory() as scratch:
        copier.run_copy(str(TEMPLATE), scratch, data, settings=copier.Settings(), quiet=True)
        format_folder(Path(scratch))
        return {
            file.relative_to(scratch).as_posix(): file.read_bytes().replace(b"\r\n", b"\n")
            for file in Path(scratch).rglob("*")
            if file.is_file()
        }
