"""The source of a command that calls one endpoint, unformatted."""

import ast
import shlex
import textwrap
from functools import cache

from mkcmd_agent.api.model import ANY, Endpoint, Input, Location, Pagination, ValueType
from mkcmd_agent.api.write.annotations import annotation_of
from mkcmd_agent.codegen import stubs
from mkcmd_agent.codegen.quoting import docstring_line, python_literal, python_string
from mkcmd_agent.project.layout import Project
from mkcmd_agent.runtime.core.declare.routes import route_segments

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
    named = dict(e.alias for e in inputs if e.alias and e.alias[1] in e.type.walk())
    aliases = {value_type: name for name, value_type in reversed(named.items())}
    parameters = {e.name: (declaration(e, aliases), e.help) for e in inputs if is_needed(e)}
    if endpoint.downloads:
        parameters["output"] = ("output: Path", "The file to save it as, which must be new.")
    parameters |= {e.name: (declaration(e, aliases), e.help) for e in inputs if not is_needed(e)}
    parameters |= {k: v for k, v in OWN_PARAMETERS.items() if k in endpoint.own_flags()}

    options = f"command({', '.join(command_options(project, route, endpoint, tool))})"
    declarations = ["api: Api", *(declared for declared, _ in parameters.values())]
    result = "Page" if endpoint.is_list else "Any"
    call = call_expression(endpoint)
    used = {"Api", "command", result, *names_used(call, calls_only=True)}
    used |= {"unless_dry_run"} if endpoint.effect == "destroy" else set()
    used |= {"Path"} if endpoint.downloads else set()
    used.update(*(names_used(input_annotation(each, {})) for each in inputs))
    arguments = {name: about for name, (_, about) in parameters.items()}
    definitions = "".join(f"{name} = {annotation_of(each, {})}\n" for name, each in named.items())
    return f"""\
{imports(project, used)}

{definitions}

@{options}
def run({", ".join(declarations)}) -> {result}:
{long_docstring(endpoint.summary, endpoint.paragraphs, arguments)}
    return {call}
"""


def is_needed(each: Input) -> bool:
    """Whether a caller must give this input."""
    return each.required and each.default is None


def input_annotation(each: Input, aliases: dict[ValueType, str]) -> str:
    annotation = annotation_of(each.type, aliases)
    if each.from_file:
        annotation = f"Annotated[{annotation}, Flag(from_file=True)]"
    elif each.type.kind == "boolean" and is_needed(each):  # a plain bool would default to False
        annotation = f"Annotated[{annotation}, Flag(required=True)]"
    allows_none = (each.nullable or not each.required) and each.type != ANY
    return f"{annotation} | None" if allows_none else annotation


def declaration(each: Input, aliases: dict[ValueType, str]) -> str:
    """Return an input as a parameter of `run`, such as `limit: int | None = None`."""
    start = f"{each.name}: {input_annotation(each, aliases)}"
    if is_needed(each):
        return start
    return f"{start} = {'None' if each.default is None else python_literal(each.default)}"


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
    words += ["--output", "FILE"] if endpoint.downloads else []
    return words + ([] if endpoint.effect == "read" else ["--dry-run"])


def example(project: Project, route: str, endpoint: Endpoint) -> str:
    return " ".join([project.bin, *example_words(route, endpoint)])


def call_expression(endpoint: Endpoint) -> str:
    method, arguments = endpoint.method, [python_string(endpoint.path)]
    if endpoint.is_list:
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
        "by": endpoint.pagination and pagination_expression(endpoint.pagination),
        "items": endpoint.items_key and python_string(endpoint.items_key),
        "save_to": "output" if endpoint.downloads else None,
        **{name: name for name in OWN_PARAMETERS if name in endpoint.own_flags()},
    }
    arguments += [f"{keyword}={value}" for keyword, value in parts.items() if value]
    return f"api.{function}({', '.join(arguments)})"


def pagination_expression(pagination: Pagination) -> str:
    arguments = [python_string(pagination.parameter)]
    usual_first = 1 if pagination.scheme == "page" else 0
    if pagination.first not in (None, usual_first):
        arguments.append(f"first={pagination.first}")
    if pagination.before:
        arguments.append(f"before={python_string(pagination.before)}")
    if pagination.id_key != "id":
        arguments.append(f"key={python_string(pagination.id_key)}")
    return f"By{pagination.scheme.title()}({', '.join(arguments)})"


def value_expression(each: Input) -> str:
    """Return the expression that `run` sends for an input."""
    if each.is_constant and each.default is not None:
        return python_literal(each.default)
    if each.nullable:
        return f"api.nullable({python_string(each.name)}, {each.name})"
    if each.separator:
        separator = "" if each.separator == "," else f", {python_string(each.separator)}"
        return f"delimited({each.name}{separator})"
    return f"as_json({each.name})" if each.as_json else each.name


def entries(endpoint: Endpoint, location: Location) -> list[str]:
    """Return the entries of the dict that `run` sends for one location, such as the query."""
    own = [each for each in endpoint.inputs if each.location == location]
    whole = (
        "with_nulls({})" if endpoint.body == "fields" and location == "field" else "({} or {{}})"
    )
    spread = [f"**{whole.format(each.name)}" for each in own if each.is_spread]
    named = [f"{python_string(e.api_name)}: {value_expression(e)}" for e in own if not e.is_spread]
    return named + spread


def dict_expression(endpoint: Endpoint, location: Location) -> str | None:
    found = entries(endpoint, location)
    return f"{{{', '.join(found)}}}" if found else None


def headers_expression(endpoint: Endpoint) -> str | None:
    found = entries(endpoint, "header")
    if cookies := dict_expression(endpoint, "cookie"):
        found.append(f'"Cookie": cookies({cookies})')
    return f"{{{', '.join(found)}}}" if found else None


def body_expression(endpoint: Endpoint) -> str | None:
    whole = [each for each in endpoint.inputs if each.location == "body"]
    if whole:
        return value_expression(whole[0])
    return endpoint.body and (dict_expression(endpoint, "field") or "{}")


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
