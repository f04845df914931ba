"""The source of a command that calls one endpoint, unformatted."""

import ast
import shlex
import textwrap
from functools import cache
from typing import NamedTuple

from mkcmd_agent.api.model import Endpoint, Input, ValueType
from mkcmd_agent.api.write.annotations import annotation_of
from mkcmd_agent.api.write.call import call_expression
from mkcmd_agent.codegen import stubs
from mkcmd_agent.codegen.quoting import (
    docstring_line,
    python_literal,
    python_string,
    python_strings,
)
from mkcmd_agent.project.layout import Project
from mkcmd_agent.runtime import client
from mkcmd_agent.runtime.core.declare.routes import route_segments

TEXT_WIDTH = 96

STANDARD_NAMES = {
    "collections.abc": ["Iterator"],
    "datetime": ["date"],
    "pathlib": ["Path"],
    "typing": ["Annotated", "Any", "Literal"],
}
OWN_NAMES = {
    "client": client.__all__,
    "core": ["Context", "Flag", "Param", "command", "setup"],
}
RESULT_TYPES = {"page": "Page", "stream": "Iterator[Any]"}


def endpoint_module(project: Project, route: str, endpoint: Endpoint, tool: str | None) -> str:
    inputs = [each for each in endpoint.inputs if not each.is_constant]
    named = dict(e.alias for e in inputs if e.alias and e.alias[1] in e.type.walk())
    aliases = {value_type: name for name, value_type in reversed(named.items())}
    parameters = [input_parameter(each, endpoint, aliases) for each in inputs]
    parameters += own_parameters(endpoint)
    parameters.sort(key=lambda each: each.default is not None)

    options = f"command({', '.join(command_options(project, route, endpoint, tool))})"
    result = RESULT_TYPES.get(endpoint.reply, "Any")
    call = call_expression(endpoint)
    used = {"Api", "command", *names_used(result), *names_used(call, calls_only=True)}
    used |= {"unless_dry_run"} if endpoint.effect == "destroy" else set()
    definitions = {name: annotation_of(each, {}) for name, each in named.items()}
    used.update(*map(names_used, [*definitions.values(), *(p.annotation for p in parameters)]))
    arguments = {each.name: each.help.strip() for each in parameters if each.help}
    alias_lines = "".join(f"{name} = {annotation}\n" for name, annotation in definitions.items())
    return f"""\
{imports(project, used)}

{alias_lines}

@{options}
def run({", ".join(["api: Api", *map(str, parameters)])}) -> {result}:
{long_docstring(endpoint.summary, endpoint.paragraphs, arguments)}
    return {call}
"""


class Parameter(NamedTuple):
    """A parameter of `run`. Its annotation and its default are Python source."""

    name: str
    annotation: str
    default: str | None
    help: str

    def __str__(self) -> str:
        return f"{self.name}: {self.annotation}" + (f" = {self.default}" if self.default else "")


def own_parameters(endpoint: Endpoint) -> list[Parameter]:
    fields = f"list[Literal[{', '.join(map(python_string, endpoint.clearable))}]] | None"
    declared = {
        "output": ("Path", None, "The file to save it as, which must be new, or - for stdout."),
        "clear": (fields, "None", "Fields to set to null."),
        "all": ("bool", "False", "Fetch every page."),
        "dry_run": ("bool", "False", "Show the request, and send nothing."),
    }
    flags = [flag for flag in endpoint.own_flags() if flag in declared]
    return [Parameter(endpoint.own_name(flag), *declared[flag]) for flag in flags]


def is_needed(source: Input) -> bool:
    """Whether a caller must give this input."""
    return source.required and source.default is None


def input_parameter(source: Input, endpoint: Endpoint, aliases: dict[ValueType, str]) -> Parameter:
    annotation, about = annotation_of(source.type, aliases), source.help
    if source.from_file:
        annotation = f"Annotated[{annotation}, Flag(from_file=True)]"
    elif source.type.kind == "boolean" and is_needed(source):  # a plain bool would default to False
        annotation = f"Annotated[{annotation}, Flag(required=True)]"
    markers = [f"Param(env={python_string(source.env)}, mcp=True)"] if source.env else []
    markers += ["Flag(positional=True)"] if source.is_positional else []
    if markers:
        annotation = f"Annotated[{annotation}, {', '.join(markers)}]"
    if source.nullable or not source.required:
        annotation += " | None"
    if source.nullable and source.api_name.isprintable():
        about += (
            f" For null, use --{stubs.flag_word(endpoint.own_name('clear'))} {source.api_name}."
        )
    default = "None" if source.default is None else python_literal(source.default)
    return Parameter(source.name, annotation, None if is_needed(source) else default, about)


def command_options(
    project: Project, route: str, endpoint: Endpoint, tool: str | None
) -> list[str]:
    options = [f"examples=[{python_string(example(project, route, endpoint))}]"]
    if endpoint.columns:
        options.append(f"columns=[{python_strings(endpoint.columns)}]")
    if endpoint.effect == "read" and not endpoint.downloads:
        options.append("read_only=True")
    if endpoint.effect == "destroy":
        options += ["destructive=True", "confirm=unless_dry_run"]
    options += ["open_world=True", "concurrent=True"]
    options += ["deprecated=True"] if endpoint.deprecated else []
    return options + ([f"tool={python_string(tool)}"] if tool else [])


def example_words(route: str, endpoint: Endpoint) -> list[str]:
    """Return the arguments of a command's example, quoted for a shell. A write is a dry run."""
    words = stubs.example_words(route)
    for each in filter(is_needed, endpoint.inputs):
        flag = f"--{stubs.flag_word(each.name)}"
        if each.name in route_segments(route):
            continue
        if each.sample == []:  # a switch
            words.append(flag)
        elif each.sample is None:
            words += [flag, f'"${each.name.strip("_").upper()}"']
        for value in each.sample or ():
            is_plain = value[:1].isalnum() or value[:1] in ("{", "[")
            words += [flag, shlex.quote(value)] if is_plain else [shlex.quote(f"{flag}={value}")]
    if endpoint.downloads:
        words += [f"--{stubs.flag_word(endpoint.own_name('output'))}", "FILE"]
    return words + ([] if endpoint.effect == "read" else ["--dry-run"])


def example(project: Project, route: str, endpoint: Endpoint) -> str:
    return " ".join([project.bin, *example_words(route, endpoint)])


@cache
def names_used(expression: str, *, calls_only: bool = False) -> set[str]:
    """Return the names in an expression.

    With `calls_only`, only those of the functions it calls.
    """
    nodes = list(ast.walk(ast.parse(expression)))
    nodes = [node.func for node in nodes if isinstance(node, ast.Call)] if calls_only else nodes
    return {node.id for node in nodes if isinstance(node, ast.Name)}


def imports(project: Project, used: set[str]) -> str:
    """Return the import statements for those of the `used` names that need one."""

    def lines(modules: dict[str, list[str]], package: str = "") -> str:
        found = {module: [n for n in names if n in used] for module, names in modules.items()}
        return "\n".join(f"from {package}{m} import {', '.join(n)}" for m, n in found.items() if n)

    return f"{lines(STANDARD_NAMES)}\n\n{lines(OWN_NAMES, f'{project.package}.')}".lstrip()


def long_docstring(summary: str, paragraphs: list[str], arguments: dict[str, str]) -> str:
    def wrapped(text: str, indent: int, hanging: int = 0) -> str:
        lines = [text]
        if len(text) > TEXT_WIDTH - indent:
            width = TEXT_WIDTH - indent - hanging
            lines = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
        return " " * indent + f"\n{' ' * (indent + hanging)}".join(map(docstring_line, lines))

    blocks = [f'    """{wrapped(summary, 4).lstrip()}', *(wrapped(each, 4) for each in paragraphs)]
    if arguments:
        rows = [wrapped(f"{name}: {about}", 8, 4) for name, about in arguments.items()]
        blocks.append("\n".join(["    Args:", *rows]))
    return "\n\n".join(blocks) + ('\n    """' if blocks[1:] else '"""')
