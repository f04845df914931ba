"""A new program's files, from the Copier template and the runtime."""

import tempfile
from pathlib import Path

from mkcmd_agent.codegen import quoting
from mkcmd_agent.codegen.formatting import format_folder
from mkcmd_agent.codegen.marked_text import marked
from mkcmd_agent.project import runtime_files
from mkcmd_agent.project.excluded_files import EXCLUDED_FILES
from mkcmd_agent.project.layout import Project
from mkcmd_agent.runtime.core.declare.routes import module_path
from mkcmd_agent.runtime.core.run.app import env_prefix

PACKAGE = Path(__file__).parents[1]
# A wheel carries the template inside the package; a checkout has it beside.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parent / "template"


def render(
    project: Project,
    distribution: str,
    description: str,
    api_variables: dict[str, str] | None = None,
) -> dict[str, bytes]:
    """Return the content of each file of a new program, by path.

    A program with `api_variables`, each with its help, is a client of an API, and has no `hello`.
    """
    files = render_template(project, distribution, description, api_variables or {})
    files |= {f"{project.source}/{name}": data for name, data in runtime_files.shipped().items()}
    return dict(sorted(files.items()))


def guide_text(project: Project) -> str:
    """Return the part of AGENTS.md that `upgrade` keeps current."""
    from jinja2 import Template

    source = (TEMPLATE / "parts/guide.md").read_text("utf-8")
    return str(Template(source).render(names_in(project)))


def names_in(project: Project) -> dict[str, object]:
    return {
        "bin": project.bin,
        "package": project.package,
        "source": project.source,
        "test_prefix": project.test_file("").removesuffix(".py"),
        "is_embedded": project.is_embedded,
        "is_single": project.is_single,
        "env_prefix": env_prefix(project.bin),
    }


def render_template(
    project: Project, distribution: str, description: str, api_variables: dict[str, str]
) -> dict[str, bytes]:
    """Run Copier in a temporary folder, since it may delete its target after an error."""
    import copier

    hello = project.bin if project.is_single else f"{project.bin} hello"
    data = {
        "distribution": distribution,
        **names_in(project),
        "guide": marked(guide_text(project), "upgrade"),
        "tests": project.tests,
        "route": project.first_route,
        "module": module_path(project.first_route)[0],
        "test_file": project.test_file(project.first_route).removesuffix(".py"),
        "hello": hello,
        "first_call": f"{project.bin} --help" if api_variables else f"{hello} --name Ada",
        "api_variables": {
            name: quoting.markdown_text(text) for name, text in api_variables.items()
        },
        "excluded_files": EXCLUDED_FILES,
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
