"""The source that `add` writes, unformatted. Copier would take longer than all the rest."""

import keyword
import re

from mkcmd_agent.codegen.quoting import docstring_line, python_string, python_strings
from mkcmd_agent.project.layout import Project
from mkcmd_agent.runtime.core import GLOBAL_FLAGS
from mkcmd_agent.runtime.core.declare.flag_syntax import YIELDING_FLAGS
from mkcmd_agent.runtime.core.declare.routes import route_name, route_segments

# Names that a stub's own body uses, and one that ruff refuses.
USED_NAMES = {"ctx", "argv", "str", "each_str", "each_int", "each_float", "each_path", "l"}


def flag_word(name: str) -> str:
    """Return a parameter's flag without the leading dashes: `dry-run` for `dry_run`."""
    return name.strip("_").replace("_", "-")


def parameter_name_problem(name: str) -> str | None:
    """Return the reason why a new command cannot have a parameter of this name, or None."""
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        return f"`{name}` must be lowercase letters, digits and underscores"
    if keyword.iskeyword(name) or name in USED_NAMES:
        return f"`{name}` cannot be a Python parameter here; `{name}_` can"
    if f"--{flag_word(name)}" in GLOBAL_FLAGS.keys() - YIELDING_FLAGS:
        return f"`{name}` is a global flag"
    return None


def example_words(route: str) -> list[str]:
    """Return the words that call a route, with `1` as the value of each `<segment>`."""
    return ["1" if word[0] == "<" else word for word in route.split()]


def group_module(group: str) -> str:
    """Return the source of a new group's `__init__.py`."""
    return f'"""Commands for {group}."""\n'


def docstring(summary: str, arguments: dict[str, str]) -> str:
    """Return the source of a docstring for `run`, with an `Args:` entry for each argument."""
    if not arguments:
        return f'    """{docstring_line(summary)}"""'
    entries = "".join(f"        {name}: {text}\n" for name, text in arguments.items())
    return f'    """{docstring_line(summary)}\n\n    Args:\n{entries}    """'


def describe_name(name: str) -> str:
    """Return placeholder help for a parameter: "The user id." for `user_id`."""
    return f"The {name.strip('_').replace('_', ' ')}."


def decorator(example: str, more_options: str = "") -> str:
    """Return the source of a `@command` decorator with one example."""
    return f"@command(examples=[{python_string(example)}],\n{more_options})"


def call_line(words: list[str]) -> str:
    """Return the line of a generated test that runs the command."""
    return f"    reply = cli.json({python_strings(words)})"


def test_imports(project: Project) -> str:
    """Return the imports of a generated test. Only a CLI inside an existing package needs any."""
    return f"from {project.package}.testing import Cli\n" if project.is_embedded else ""


def test_opening(project: Project, name: str, *fixtures: str) -> str:
    """Return the first lines of a generated test function.

    An existing package has no `cli` fixture, so there the test creates its own `Cli`.
    """
    parameters = ", ".join(["tmp_path" if project.is_embedded else "cli", *fixtures])
    return f"def {name}({parameters}):" + ("\n    cli = Cli(tmp_path)" * project.is_embedded)


def stub_command(project: Project, route: str, summary: str) -> tuple[str, str]:
    """Return the module and the test of a stub, whose `run` is still to be written."""
    name, words = route_name(route), example_words(route)
    parameters = ["ctx: Context", *(f"{segment}: str" for segment in route_segments(route))]
    arguments = {segment: describe_name(segment) for segment in route_segments(route)}
    module = f"""\
from {project.package}.core import CliError, Context, command


{decorator(" ".join([project.bin, *words, "--json"]))}
def run({", ".join(parameters)}) -> dict[str, object]:
{docstring(summary or f"Run {name}.", arguments)}
    raise CliError("`{name}` is not written yet.", code="not_implemented")
"""
    test = f"""\
{test_imports(project)}
{test_opening(project, "test_fails_until_it_is_written")}
    # Once `run` is written, assert on reply["result"] here.
{call_line(words)}
    assert reply["error"]["code"] == "not_implemented"
"""
    return module, test
