"""The generator's commands, each declared once. A job is imported only when it runs."""

from pathlib import Path
from typing import Annotated

import typer

from mkcmd_agent import results
from mkcmd_agent.adapter import context_of
from mkcmd_agent.runtime.core import command

app = typer.Typer(
    help="Scaffold Python command-line tools that people and agents can both drive.",
    add_completion=False,  # the `completions` surface serves
    rich_markup_mode=None,
)

ProjectDir = Annotated[Path, typer.Option(help="The project, or a folder inside it.")]
DryRun = Annotated[bool, typer.Option(help="Report what would be written, and write nothing.")]
WRITE_ERRORS = {
    "unsafe_path": "A symlink leads out of the project.",
    "write_failed": "A file could not be written; nothing was changed.",
}
PROJECT_ERRORS = {"not_a_project": "No generated project is at or above --dir."}
NEWER_RUNTIME = {"runtime_newer": "The project's runtime is newer than this generator."}
RUNTIME_ERRORS = {
    "runtime_outdated": "The project's runtime is older than this generator; run `upgrade`.",
    **NEWER_RUNTIME,
}
SINGLE_ERRORS = {"single_command": "The program was made with --single, and has no sub-commands."}
CLIENT_ERRORS = {**RUNTIME_ERRORS, "name_taken": "The package has a client.py of its own."}
CHECK_ERRORS = {
    **PROJECT_ERRORS,
    **RUNTIME_ERRORS,
    "check_failed": "There are problems; `details` lists them all.",
}


@app.command()
@command(
    concurrent=True,
    examples=['mkcmd-agent init --name my-cli --description "Does one thing well" --install'],
    errors={
        "target_not_empty": "The folder holds files; --force writes among them.",
        "not_a_project": "With --package, --dir has no pyproject.toml.",
        "unsupported_project": "With --package, the script cannot go into pyproject.toml.",
        "name_taken": "With --package, the script, the subpackage or its test exists.",
        "install_failed": "The project was written, but its environment was not made.",
        "invalid_document": "With --openapi, the file is no OpenAPI document, or is broken.",
        "invalid_settings": "With --openapi, the folder has an api.toml that cannot be used.",
        **WRITE_ERRORS,
    },
    render=results.render_initialised,
)
def init(
    ctx: typer.Context,
    name: Annotated[
        str, typer.Option(help="A lowercase distribution name, with an optional @scope/.")
    ],
    description: Annotated[
        str, typer.Option(help="What the tool does.")
    ] = results.DEFAULT_DESCRIPTION,
    dir: Annotated[
        Path | None,
        typer.Option(help="The folder to write; by default ./COMMAND, or . with --package."),
    ] = None,
    force: Annotated[
        bool, typer.Option(help="Overwrite the template's files, after a backup.")
    ] = False,
    dry_run: DryRun = False,
    install: Annotated[
        bool, typer.Option(help="Make .venv, with the project and its development tools.")
    ] = False,
    package: Annotated[
        str | None,
        typer.Option(help="Add the CLI to the project in --dir, as this new subpackage."),
    ] = None,
    single: Annotated[
        bool, typer.Option(help="Make a program of one command, with no command word.")
    ] = False,
    openapi: Annotated[
        Path | None, typer.Option(help="Make a client for the API in this OpenAPI document.")
    ] = None,
) -> results.Initialised:
    """Write a new project, or add a CLI to one that exists."""
    from mkcmd_agent.jobs.init import init_project

    return init_project(
        context_of(ctx),
        name,
        description,
        dir,
        force=force,
        dry_run=dry_run,
        install=install,
        package=package,
        single=single,
        document=openapi,
    )


@app.command()
@command(
    concurrent=True,
    examples=[
        "mkcmd-agent add --name sync",
        "mkcmd-agent add --name 'users <user_id> show' --summary 'Show one user.'",
        "mkcmd-agent add --name log --wrap 'git log --max-count={limit:int=10} -- {path:path}'",
        "mkcmd-agent add --name 'issues <number> show' --http 'GET /issues/{number:int}'",
    ],
    errors={
        **PROJECT_ERRORS,
        **CLIENT_ERRORS,
        **SINGLE_ERRORS,
        "command_exists": "The command or its files exist; --force rewrites them.",
        "route_collision": "Another route or file needs the same module or tool name.",
        "move_breaks_imports": "A command must move into its group, and imports would break.",
        "registry_unrecognised": "COMMANDS is not a literal list of strings.",
        **WRITE_ERRORS,
    },
)
def add(
    ctx: typer.Context,
    name: Annotated[str, typer.Option(help="The route, such as sync or 'users <user_id> show'.")],
    summary: Annotated[str | None, typer.Option(help="One line for help.")] = None,
    dir: ProjectDir = Path("."),
    force: Annotated[
        bool, typer.Option(help="Rewrite a command that exists, after a backup.")
    ] = False,
    dry_run: DryRun = False,
    wrap: Annotated[
        str | None,
        typer.Option(
            help="A program's command line to wrap. Placeholders: {name}, {name:int=10},"
            " {name:path?} (optional), {names...} (list), {--all name:bool}, {-e name?}."
        ),
    ] = None,
    http: Annotated[
        str | None,
        typer.Option(
            help="An endpoint to call: a method and a path, with placeholders such as {name},"
            " {name:int}, {name:path} (keeps slashes) and, in the query, {name?} and {names...}."
        ),
    ] = None,
) -> results.Added:
    """Write a command and its test, and register it."""
    from mkcmd_agent.jobs.add import add_command

    return add_command(
        context_of(ctx), name, summary, dir, wrap, http, force=force, dry_run=dry_run
    )


@app.command()
@command(
    concurrent=True,
    examples=[
        "mkcmd-agent openapi --file openapi.yaml",
        "mkcmd-agent openapi --file openapi.yaml --tag orders --dry-run",
    ],
    errors={
        **PROJECT_ERRORS,
        **CLIENT_ERRORS,
        **SINGLE_ERRORS,
        "invalid_document": "The file is not an OpenAPI document, is broken, or is too large.",
        "invalid_settings": "api.toml cannot be read, or has an entry that matches nothing.",
        "different_api": "The document lacks most of the operations that have commands.",
        "invalid_ledger": "_api.json, the record of the last run, is missing or cannot be read.",
        "route_collision": "A group that it needs has another setup, or hides a module.",
        "registry_unrecognised": "COMMANDS is not a literal list of strings.",
        **WRITE_ERRORS,
    },
    render=results.render_imported,
    idempotent=True,
)
def openapi(
    ctx: typer.Context,
    file: Annotated[
        Path, typer.Option(help="Swagger 2.0, or OpenAPI 3.0 to 3.2, as JSON or YAML.")
    ],
    tag: Annotated[
        list[str] | None, typer.Option(help="Only the operations with this tag.")
    ] = None,
    group: Annotated[str | None, typer.Option(help="Put all the commands in this group.")] = None,
    dir: ProjectDir = Path("."),
    dry_run: DryRun = False,
    force: Annotated[
        bool,
        typer.Option(
            help="Also replace edited commands, after a backup, and restore removed ones."
        ),
    ] = False,
) -> results.Imported:
    """Write a command for each operation of an API, or bring them up to date."""
    from mkcmd_agent.jobs.openapi import import_document

    return import_document(
        context_of(ctx), file, dir, tag or [], group, force=force, dry_run=dry_run
    )


@app.command()
@command(
    concurrent=True,
    examples=["mkcmd-agent check", "mkcmd-agent check --against released.json"],
    errors={
        **CHECK_ERRORS,
        **SINGLE_ERRORS,
        "install_failed": "There is no .venv, and uv could not get the dependencies.",
        **WRITE_ERRORS,
    },
    render=results.render_checked,
)
def check(
    ctx: typer.Context,
    dir: ProjectDir = Path("."),
    fix: Annotated[
        bool, typer.Option(help="Register the command modules that have no route.")
    ] = False,
    against: Annotated[
        Path | None,
        typer.Option(help="A saved `describe`; changes that break its callers are errors."),
    ] = None,
) -> results.Checked:
    """Find problems in a project's commands, without running any."""
    from mkcmd_agent.jobs.check import check_project

    return check_project(context_of(ctx), dir, against, fix=fix)


@app.command()
@command(
    concurrent=True,
    examples=["mkcmd-agent docs"],
    errors={
        **CHECK_ERRORS,
        "install_failed": "There is no .venv, and uv could not get the dependencies.",
        "docs_modified": "The page has text of your own, which would be lost.",
        **WRITE_ERRORS,
    },
    idempotent=True,
)
def docs(
    ctx: typer.Context,
    dir: ProjectDir = Path("."),
    dry_run: DryRun = False,
    force: Annotated[
        bool, typer.Option(help="Replace a page that you wrote or edited, after a backup.")
    ] = False,
) -> results.Documented:
    """Write docs/reference.md from a project's commands."""
    from mkcmd_agent.jobs.docs import write_docs

    return write_docs(context_of(ctx), dir, dry_run=dry_run, force=force)


@app.command()
@command(
    concurrent=True,
    examples=["mkcmd-agent upgrade --dry-run"],
    errors={
        **PROJECT_ERRORS,
        "runtime_modified": "A runtime file was edited; `details` has the diff.",
        **NEWER_RUNTIME,
        **WRITE_ERRORS,
    },
    render=results.render_upgraded,
    idempotent=True,
)
def upgrade(
    ctx: typer.Context,
    dir: ProjectDir = Path("."),
    dry_run: DryRun = False,
    force: Annotated[
        bool, typer.Option(help="Replace edited runtime files too, after a backup.")
    ] = False,
) -> results.Upgraded:
    """Bring a project's runtime and AGENTS.md up to date, and list what may break."""
    from mkcmd_agent.jobs.upgrade import upgrade_project

    return upgrade_project(context_of(ctx), dir, dry_run=dry_run, force=force)


@app.command()
@command(
    concurrent=True,
    examples=["mkcmd-agent build", "mkcmd-agent build --binary-dir"],
    errors={
        **CHECK_ERRORS,
        "build_failed": "A build tool failed; the message has its output.",
        **WRITE_ERRORS,
    },
)
def build(
    ctx: typer.Context,
    dir: ProjectDir = Path("."),
    binary: Annotated[
        bool, typer.Option(help="Also write one executable file that needs no Python.")
    ] = False,
    binary_dir: Annotated[
        bool, typer.Option(help="Also write a folder that needs no Python, and starts faster.")
    ] = False,
) -> results.Built:
    """Check a project, then write its wheel and a one-file .pyz under dist/."""
    from mkcmd_agent.jobs.build import build_project

    return build_project(context_of(ctx), dir, binary=binary, binary_dir=binary_dir)
