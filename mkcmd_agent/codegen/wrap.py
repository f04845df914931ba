"""The source of a finished command that wraps an existing program."""

import itertools
import shlex

from mkcmd_agent.codegen import stubs
from mkcmd_agent.codegen.placeholders import (
    Placeholder,
    Word,
    default_source,
    invalid,
    parse_template,
    placeholders,
)
from mkcmd_agent.codegen.quoting import python_string, python_strings, require_text
from mkcmd_agent.project.layout import Project
from mkcmd_agent.runtime.core import route_segments

TYPES = {"str": "str", "int": "int", "float": "float", "bool": "bool", "path": "Path"}
SAMPLES = {"str": "text", "int": "1", "float": "1.5", "path": "README.md"}
GUARDS = {  # by kind: an alias that refuses a value which the program could take for an option
    "str": ("Operand", 'Annotated[str, Param(pattern="^[^-]")]'),
    "path": ("PathOperand", 'Annotated[Path, Param(pattern="^[^-]")]'),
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
"""


def wrapped(
    project: Project, route: str, file: str, summary: str, template: str
) -> tuple[str, str]:
    """The module that goes in `file`, and its test."""
    require_text(template, "--wrap")
    words = parse_template(template)
    holes = parameters(words, route_segments(route))
    guarded = guarded_names(words)
    example = [project.bin, *stubs.example_words(route)]
    for hole in filter(is_required, holes):
        if hole.name not in route_segments(route):
            example += [f"--{stubs.flag_word(hole.name)}", SAMPLES[hole.kind]]
    signature = ["ctx: Context", *(declaration(hole, hole.name in guarded) for hole in holes)]
    arguments = {hole.name: help_line(hole, hole.name in guarded) for hole in holes}
    subcommand = [word[0] for word in words[1:2] if len(word) == 1 and str(word[0]).isalpha()]
    program = " ".join(" ".join(map(str, [words[0][0], *subcommand])).split())
    module = f"""\
{module_header(project, holes, guarded)}


class Output(TypedDict):
    stdout: str


{stubs.decorator(shlex.join([*example, "--json"]), OPTIONS)}
def run({", ".join(signature)}) -> Output:
{stubs.docstring(summary or f"Run {program}.", arguments)}
{argv_statements(words)}
    return {{"stdout": ctx.exec(argv, timeout=60).stdout}}
"""
    return module, test_source(project, project.module_name(file), route, words, holes)


def module_header(project: Project, holes: list[Placeholder], guarded: set[str]) -> str:
    """The imports, and an alias for each kind of guarded value."""
    aliases = sorted({GUARDS[hole.kind] for hole in holes if hole.name in guarded})
    lines = ["from pathlib import Path"] if any(hole.kind == "path" for hole in holes) else []
    lines += [f"from typing import {'Annotated, ' if aliases else ''}TypedDict", ""]
    lines.append(
        f"from {project.package}.core import Context, {'Param, ' if aliases else ''}command"
    )
    if aliases:
        lines += ["", "# The program would take a value that starts with a dash for an option."]
        lines += [f"{name} = {annotation}" for name, annotation in aliases]
    return "\n".join(lines)


def parameters(words: list[Word], segments: list[str]) -> list[Placeholder]:
    """One for each name, the required ones first."""
    by_flag: dict[str, Placeholder] = {}
    for hole in (hole for word in words for hole in placeholders(word)):
        if by_flag.setdefault(hole.name.rstrip("_"), hole) != hole:
            raise invalid(f"{{{hole.name}}} is written in two different ways")
    for flag, hole in by_flag.items():
        if hole.kind == "bool" and f"no_{flag}" in by_flag:
            raise invalid(
                f"the bool {{{hole.name}}} already has a --no- flag; rename {{no_{flag}}}"
            )
    single = [hole.name for hole in by_flag.values() if not hole.many and hole.kind != "bool"]
    for segment in segments:
        if segment not in single:
            raise invalid(f"the route has <{segment}>, so the template needs {{{segment}}}")
    return sorted(by_flag.values(), key=lambda hole: not is_required(hole))


def is_required(hole: Placeholder) -> bool:
    return hole.default is None and not hole.optional and hole.kind != "bool"


def guarded_names(words: list[Word]) -> set[str]:
    """Those that start a word, or follow `-x` (where an empty one would take the next word)."""
    guarded = set()
    for word in itertools.takewhile(lambda word: word != ["--"], words):
        start = word[0] if word else ""
        if isinstance(start, Placeholder) or (start[:1] == "-" and "=" not in start):
            for hole in placeholders(word):
                if hole.kind != "bool":
                    guarded.add(hole.name)
                if hole.default != "":  # else the next one may start the word
                    break
    return guarded


def declaration(hole: Placeholder, guarded: bool) -> str:
    annotation = GUARDS[hole.kind][0] if guarded else TYPES[hole.kind]
    start = f"{hole.name}: {f'list[{annotation}]' if hole.many else annotation}"
    if hole.optional:
        return f"{start} | None = None"
    if hole.default is None:
        return f"{start} = False" if hole.kind == "bool" else start
    default = default_source(hole)
    return f"{start} = Path({default})" if hole.kind == "path" else f"{start} = {default}"


def help_line(hole: Placeholder, guarded: bool) -> str:
    if hole.kind == "bool":
        return f"Pass {hole.option} to the program."
    return stubs.describe_name(hole.name) + (" It must not start with a dash." if guarded else "")


def expressions(word: Word, variable: str | None = None) -> list[str]:
    """A word as Python, with the option that goes before it. `variable` renames its value."""
    holes = placeholders(word)
    if not holes:
        return [python_string("".join(map(str, word)))]
    first = holes[0]
    option = [python_string(first.option)] if first.option else []
    if first.kind == "bool":
        return option
    if len(word) == 1:
        name = variable or first.name
        return [*option, name if first.kind == "str" else f"str({name})"]
    parts = [
        part.replace("{", "{{").replace("}", "}}")
        if isinstance(part, str)
        else f"{{{variable or part.name}}}"
        for part in word
    ]
    return ["f" + python_string("".join(parts))]


def argv_statements(words: list[Word]) -> str:
    def varying(word: Word) -> Placeholder | None:
        return next((hole for hole in placeholders(word) if hole.varies), None)

    lines: list[str] = []
    for hole, run in itertools.groupby(words, varying):
        variable = f"each_{hole.kind}" if hole and hole.many else None
        items = [item for word in run for item in expressions(word, variable)]
        if hole and hole.many:
            lines.append(f"    for {variable} in {hole.name}{' or []' if hole.optional else ''}:")
        elif hole:
            lines.append(f"    if {hole.name}{'' if hole.kind == 'bool' else ' is not None'}:")
        indent = " " * (8 if hole else 4)
        lines.append(f"{indent}argv {'+=' if lines else '='} [{', '.join(items)}]")
    return "\n".join(lines)


def test_source(
    project: Project, module: str, route: str, words: list[Word], holes: list[Placeholder]
) -> str:
    """The program itself is not run, since we cannot know what it would do."""

    def sample(hole: Placeholder) -> str:
        value = "True" if hole.kind == "bool" else SAMPLES[hole.kind]
        value = python_string(value) if hole.kind in ("str", "path") else value
        return f"{hole.name}=[{value}]" if hole.many else f"{hole.name}={value}"

    expected = []
    for word in words:
        own = placeholders(word)
        expected += [hole.option for hole in own if hole.option]
        if not any(hole.kind == "bool" for hole in own):
            expected.append("".join(p if isinstance(p, str) else SAMPLES[p.kind] for p in word))
    return f"""\
from unittest.mock import Mock

from {module} import run
{stubs.test_imports(project)}

def test_builds_the_command_line():
    ctx = Mock()
    run({", ".join(["ctx", *map(sample, holes)])})
    expected = [{python_strings(expected)}]
    ctx.exec.assert_called_once_with(expected, timeout=60)


{stubs.test_opening(project, "test_loads")}
{stubs.call_line([*stubs.example_words(route), "--help"])}
    assert reply["result"]["outputSchema"]["required"] == ["stdout"]
"""
