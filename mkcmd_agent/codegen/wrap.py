"""The source of a finished command that wraps an existing program."""

import itertools
import shlex

from mkcmd_agent.codegen import stubs
from mkcmd_agent.codegen.placeholders import (
    Placeholder,
    Word,
    default_value,
    invalid,
    parse_template,
    placeholders,
)
from mkcmd_agent.codegen.quoting import python_literal, python_string, python_strings, require_text
from mkcmd_agent.project.layout import Project
from mkcmd_agent.runtime.core.declare.routes import route_segments

TYPES = {"str": "str", "int": "int", "float": "float", "bool": "bool", "path": "PathText"}
PATH_TEXT = "PathText = Annotated[str, Param(path=True)]  # a Path would drop a final `/`"
SAMPLES = {"str": "text", "int": "1", "float": "1.5", "path": "README.md"}
GUARDS = {  # by kind: an alias that refuses a value which the program could take for an option
    "str": ("Operand", 'Annotated[str, Param(pattern="^[^-]")]'),
    "path": ("PathOperand", 'Annotated[str, Param(path=True, pattern="^[^-]")]'),
    "int": ("IntOperand", "Annotated[int, Param(min=0)]"),
    "float": ("FloatOperand", "Annotated[float, Param(min=0)]"),
}
OPTIONS = """\
    errors={
        "program_not_found": "The program is not installed.",
        "program_failed": "The program exited with a status other than 0.",
        "program_timeout": "The program ran out of time.",
    },
    render=lambda result: result["stdout"],
    concurrent=True,
"""


def wrapped(
    project: Project, route: str, file: str, summary: str, template: str
) -> tuple[str, str]:
    """Return the module, which goes in `file`, and the test of a command that wraps a program."""
    require_text(template, "--wrap")
    words = parse_template(template)
    params = parameters(words, route_segments(route))
    guarded = guarded_names(words)
    example = [project.bin, *stubs.example_words(route)]
    for param in filter(is_required, params):
        if param.name not in route_segments(route):
            example += [f"--{stubs.flag_word(param.name)}", SAMPLES[param.kind]]
    signature = ["ctx: Context", *(declaration(param, param.name in guarded) for param in params)]
    arguments = {param.name: help_line(param, param.name in guarded) for param in params}
    subcommand = [word[0] for word in words[1:2] if len(word) == 1 and str(word[0]).isalpha()]
    program = " ".join(" ".join(map(str, [words[0][0], *subcommand])).split())
    module = f"""\
{module_header(project, params, guarded)}


class Output(TypedDict):
    stdout: str


{stubs.decorator(shlex.join([*example, "--json"]), OPTIONS)}
def run({", ".join(signature)}) -> Output:
{stubs.docstring(summary or f"Run {program}.", arguments)}
{argv_statements(words)}
    return {{"stdout": ctx.exec(argv, timeout=60).stdout}}
"""
    return module, test_source(project, project.module_name(file), route, words, params)


def module_header(project: Project, params: list[Placeholder], guarded: set[str]) -> str:
    """Return the imports, and a type alias for each kind of value that must not start
    with a dash.
    """
    aliases = sorted({GUARDS[param.kind] for param in params if param.name in guarded})
    has_path = any(param.kind == "path" and param.name not in guarded for param in params)
    has_list = any(param.many for param in params)
    has_param = bool(aliases) or has_path
    lines = [f"from typing import {'Annotated, ' if has_param or has_list else ''}TypedDict", ""]
    names = ["Context", *["Flag"] * has_list, *["Param"] * has_param, "command"]
    lines.append(f"from {project.package}.core import {', '.join(names)}")
    lines += ["", PATH_TEXT] if has_path else []
    if aliases:
        lines += ["", "# The program would take a value that starts with a dash for an option."]
        lines += [f"{name} = {annotation}" for name, annotation in aliases]
    return "\n".join(lines)


def parameters(words: list[Word], segments: list[str]) -> list[Placeholder]:
    """Return one placeholder for each name, the required ones first."""
    by_flag: dict[str, Placeholder] = {}
    for param in (param for word in words for param in placeholders(word)):
        if by_flag.setdefault(param.name.rstrip("_"), param) != param:
            raise invalid(f"{{{param.name}}} is written in two different ways")
    for flag, param in by_flag.items():
        if param.kind == "bool" and f"no_{flag}" in by_flag:
            raise invalid(
                f"the bool {{{param.name}}} already has a --no- flag; rename {{no_{flag}}}"
            )
    single = [param.name for param in by_flag.values() if not param.many and param.kind != "bool"]
    for segment in segments:
        if segment not in single:
            raise invalid(f"the route has <{segment}>, so the template needs {{{segment}}}")
    return sorted(by_flag.values(), key=lambda param: not is_required(param))


def is_required(param: Placeholder) -> bool:
    return param.default is None and not param.optional and param.kind != "bool"


def guarded_names(words: list[Word]) -> set[str]:
    """Return the placeholders whose value the program could take for an option.

    Those start a word, or directly follow `-x`, where an empty value would consume the next word.
    """
    guarded = set()
    for word in itertools.takewhile(lambda word: word != ["--"], words):
        start = word[0] if word else ""
        if isinstance(start, Placeholder) or (start[:1] == "-" and "=" not in start):
            for param in placeholders(word):
                if param.kind != "bool":
                    guarded.add(param.name)
                if param.default != "":  # else the next one may start the word
                    break
    return guarded


def declaration(param: Placeholder, guarded: bool) -> str:
    annotation = GUARDS[param.kind][0] if guarded else TYPES[param.kind]
    if param.many:  # the program gets each word as it is, even one that looks like a JSON array
        annotation = f"Annotated[list[{annotation}], Flag(verbatim=True)]"
    start = f"{param.name}: {annotation}"
    if param.optional:
        return f"{start} | None = None"
    if param.default is None:
        return f"{start} = False" if param.kind == "bool" else start
    return f"{start} = {python_literal(default_value(param))}"


def help_line(param: Placeholder, guarded: bool) -> str:
    if param.kind == "bool":
        return f"Pass {param.option} to the program."
    return stubs.describe_name(param.name) + (" It must not start with a dash." if guarded else "")


def expressions(word: Word, variable: str | None = None) -> list[str]:
    """Return a word as Python expressions, after its option if it has one.

    `variable` renames its value.
    """
    params = placeholders(word)
    if not params:
        return [python_string("".join(map(str, word)))]
    first = params[0]
    option = [python_string(first.option)] if first.option else []
    if first.kind == "bool":
        return option
    if len(word) == 1:
        name = variable or first.name
        return [*option, name if first.kind in ("str", "path") else f"str({name})"]
    parts = [
        part.replace("{", "{{").replace("}", "}}")
        if isinstance(part, str)
        else f"{{{variable or part.name}}}"
        for part in word
    ]
    return ["f" + python_string("".join(parts))]


def argv_statements(words: list[Word]) -> str:
    def varying(word: Word) -> Placeholder | None:
        return next((param for param in placeholders(word) if param.varies), None)

    lines: list[str] = []
    for param, run in itertools.groupby(words, varying):
        variable = f"each_{param.kind}" if param and param.many else None
        items = [item for word in run for item in expressions(word, variable)]
        if param and param.many:
            lines.append(f"    for {variable} in {param.name}{' or []' if param.optional else ''}:")
        elif param:
            lines.append(f"    if {param.name}{'' if param.kind == 'bool' else ' is not None'}:")
        indent = " " * (8 if param else 4)
        lines.append(f"{indent}argv {'+=' if lines else '='} [{', '.join(items)}]")
    return "\n".join(lines)


def test_source(
    project: Project, module: str, route: str, words: list[Word], params: list[Placeholder]
) -> str:
    """Return a test of the command line that is built. It does not run the program."""

    def sample(param: Placeholder) -> str:
        value = "True" if param.kind == "bool" else SAMPLES[param.kind]
        value = python_string(value) if param.kind in ("str", "path") else value
        return f"{param.name}=[{value}]" if param.many else f"{param.name}={value}"

    expected = []
    for word in words:
        own = placeholders(word)
        expected += [param.option for param in own if param.option]
        if not any(param.kind == "bool" for param in own):
            expected.append("".join(p if isinstance(p, str) else SAMPLES[p.kind] for p in word))
    return f"""\
from unittest.mock import Mock

from {module} import run
{stubs.test_imports(project)}

def test_builds_the_command_line():
    ctx = Mock()
    run({", ".join(["ctx", *map(sample, params)])})
    expected = [{python_strings(expected)}]
    ctx.exec.assert_called_once_with(expected, timeout=60)


{stubs.test_opening(project, "test_loads")}
{stubs.call_line([*stubs.example_words(route), "--help"])}
    assert reply["result"]["outputSchema"]["required"] == ["stdout"]
"""
