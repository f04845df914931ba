"""The source of a command that calls one endpoint, unformatted."""

import ast
import shlex
import textwrap
from functools import cache

from mkcmd_agent.codegen import stubs
from mkcmd_agent.codegen.endpoints import Endpoint, Input, Place
from mkcmd_agent.codegen.quoting import docstring_line, python_string
from mkcmd_agent.project.layout import Project
from mkcmd_agent.runtime.core import route_segments

TEXT_WIDTH = 96
SHORT_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
STANDARD_NAMES = {
    "datetime": ["date", "datetime"],
    "decimal": ["Decimal"],
    "pathlib": ["Path"],
    "typing": ["Annotated", "Any", "Literal"],
}
OWN_NAMES = {
    "client": """Api ByCursor ById ByOffset ByPage Page as_json basic bearer cookies delimited
        unless_dry_run with_nulls""".split(),
    "core": ["Context", "Flag", "Param", "command", "setup"],
}
OWN_PARAMETERS = {  # by name: its declaration, and its help
    "all": ("all: bool = False", "Fetch every page."),
    "dry_run": ("dry_run: bool = False", "Show the request, and send nothing."),
}


def endpoint_module(project: Project, route: str, endpoint: Endpoint, tool: str | None) -> str:
    inputs = [each for each in endpoint.inputs if not each.is_constant]
    aliases = dict(each.alias for each in inputs if each.alias and each.alias[1] in each.annotation)
    parameters = {e.name: (declaration(e, aliases), e.help) for e in inputs if is_needed(e)}
    if endpoint.downloads:
        parameters["output"] = ("output: Path", "The file to save it as, which must be new.")
    parameters |= {e.name: (declaration(e, aliases), e.help) for e in inputs if not is_needed(e)}
    parameters |= {k: v for k, v in OWN_PARAMETERS.items() if k in endpoint.own_flags()}

    options = f"command({', '.join(command_options(project, route, endpoint, tool))})"
    declarations = ["api: Api", *(declared for declared, _ in parameters.values())]
    result = "Page" if endpoint.is_paged else "Any"
    call = call_expression(endpoint)
    used = {"Api", "command", result, *names_used(call, calls_only=True)}
    used |= {"unless_dry_run"} if endpoint.effect == "destroy" else set()
    used |= {"Path"} if endpoint.downloads else set()
    used.update(*(names_used(each.annotation) for each in inputs))
    arguments = {name: about for name, (_, about) in parameters.items()}
    definitions = "".join(f"{name} = {annotation}\n" for name, annotation in aliases.items())
    return f"""\
{imports(project, used)}

{definitions}

@{options}
def run({", ".join(declarations)}) -> {result}:
{long_docstring(endpoint.summary, endpoint.paragraphs, arguments)}
    return {call}
"""


def is_needed(each: Input) -> bool:
    return each.required and each.default is None


def declaration(each: Input, aliases: dict[str, str]) -> str:
    annotation = each.annotation
    for name, aliased in aliases.items():
        annotation = annotation.replace(aliased, name)
    if (each.nullable or not each.required) and annotation != "Any":
        annotation += " | None"
    default = each.default if each.required else "None"
    return f"{each.name}: {annotation}" + (f" = {default}" if default else "")


def command_options(
    project: Project, route: str, endpoint: Endpoint, tool: str | None
) -> list[str]:
    options = [f"examples=[{python_string(example(project, route, endpoint))}]"]
    if endpoint.effect == "read" and not endpoint.downloads:
        options.append("read_only=True")
    if endpoint.effect == "destroy":
        options += ["destructive=True", "confirm=unless_dry_run"]
    options.append("open_world=True")
    options += ["deprecated=True"] if endpoint.deprecated else []
    return options + ([f"tool={python_string(tool)}"] if tool else [])


def example_words(route: str, endpoint: Endpoint) -> list[str]:
    """As a shell takes them. A write is a dry run, as readers paste examples."""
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
    words += ["--output", "FILE"] if endpoint.downloads else []
    return words + ([] if endpoint.effect == "read" else ["--dry-run"])


def example(project: Project, route: str, endpoint: Endpoint) -> str:
    return " ".join([project.bin, *example_words(route, endpoint)])


def call_expression(endpoint: Endpoint) -> str:
    method, arguments = endpoint.method, [python_string(endpoint.path)]
    if endpoint.is_paged:
        function = "page"
    elif (method == "GET") == (endpoint.effect == "read") and method in SHORT_METHODS:
        function = method.lower()
    else:
        function = "read" if endpoint.effect == "read" else "write"
        arguments.insert(0, python_string(method))
    parts = {
        "path": dict_expression(endpoint, "path"),
        "query": dict_expression(endpoint, "query"),
        "headers": headers_expression(endpoint),
        str(endpoint.body): body_expression(endpoint),
        "content_type": endpoint.content_type and python_string(endpoint.content_type),
        "by": endpoint.paging,
        "items": endpoint.items_key and python_string(endpoint.items_key),
        "save_to": "output" if endpoint.downloads else None,
        **{name: name for name in OWN_PARAMETERS if name in endpoint.own_flags()},
    }
    arguments += [f"{keyword}={value}" for keyword, value in parts.items() if value]
    return f"api.{function}({', '.join(arguments)})"


def value_expression(each: Input) -> str:
    if each.is_constant:
        return str(each.default)
    if each.nullable:
        return f"api.nullable({python_string(each.name)}, {each.name})"
    return each.encoding.replace("{}", each.name, 1)


def entries(endpoint: Endpoint, place: Place) -> list[str]:
    own = [each for each in endpoint.inputs if each.place == place]
    whole = "with_nulls({})" if endpoint.body == "fields" and place == "field" else "({} or {{}})"
    spread = [f"**{whole.format(each.name)}" for each in own if each.is_spread]
    named = [f"{python_string(e.wire)}: {value_expression(e)}" for e in own if not e.is_spread]
    return named + spread


def dict_expression(endpoint: Endpoint, place: Place) -> str | None:
    found = entries(endpoint, place)
    return f"{{{', '.join(found)}}}" if found else None


def headers_expression(endpoint: Endpoint) -> str | None:
    found = entries(endpoint, "header")
    if cookies := dict_expression(endpoint, "cookie"):
        found.append(f'"Cookie": cookies({cookies})')
    return f"{{{', '.join(found)}}}" if found else None


def body_expression(endpoint: Endpoint) -> str | None:
    whole = [each for each in endpoint.inputs if each.place == "body"]
    if whole:
        return value_expression(whole[0])
    return endpoint.body and (dict_expression(endpoint, "field") or "{}")


@cache
def names_used(expression: str, *, calls_only: bool = False) -> set[str]:
    """With `calls_only`, a parameter that is named like a type does not count."""
    nodes = list(ast.walk(ast.parse(expression)))
    nodes = [node.func for node in nodes if isinstance(node, ast.Call)] if calls_only else nodes
    return {node.id for node in nodes if isinstance(node, ast.Name)}


def imports(project: Project, used: set[str]) -> str:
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
