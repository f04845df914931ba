"""Joins the modules of runtime/core/ into the one core.py that a project gets."""

import ast
from pathlib import Path

# Each imports only those before it.
LAYERS = """
    collector base text redaction json_data routes stdio errors layout paths windows programs
    declarations context event_loop docstrings problems shapes times scalars containers sequences
    unions patterns limits markers model_input pydantic_shapes hints shape_builder flags parameters
    signature functions commands fields records arguments inputs argv_arguments argv_parser loading
    router catalog version app execute render streams answers help built_in command_line signals
    call main
""".split()
LINE_LENGTH = 100


class Imports:
    """Those of the standard library. The modules' imports of each other are not needed."""

    def __init__(self) -> None:
        self.modules: set[str] = set()
        self.names: dict[str, set[str]] = {}  # by module

    def add(self, statement: ast.stmt) -> None:
        if isinstance(statement, ast.Import):
            self.modules.update(map(ast.unparse, statement.names))
        elif isinstance(statement, ast.ImportFrom) and not statement.level:
            names = self.names.setdefault(str(statement.module), set())
            names.update(map(ast.unparse, statement.names))

    def text(self, indent: str = "") -> str:
        """In the order that ruff wants."""
        lines = [f"import {module}" for module in sorted(self.modules)]
        for module in sorted(self.names):
            names = sorted(self.names[module], key=lambda name: (not name.isupper(), name))
            line = f"from {module} import {', '.join(names)}"
            if len(indent + line) > LINE_LENGTH:
                lines += [f"from {module} import (", *(f"    {n}," for n in names), ")"]
            elif module != "__future__":
                lines.append(line)
        return "\n".join(indent + line for line in lines)


def assembled_core(folder: Path) -> str:
    at_run_time, for_types = Imports(), Imports()
    sections = []
    for layer in LAYERS:
        source = (folder / f"{layer}.py").read_text("utf-8")
        about, body = split_module(source, at_run_time, for_types)
        banner = f"# ==== {layer} ".ljust(LINE_LENGTH, "=")
        comment = "\n".join(f"# {line}".rstrip() for line in about.split("\n"))
        gap = "\n\n\n" if body.startswith(("def ", "class ", "@")) else "\n\n"
        sections.append(f"{banner}\n{comment}{gap}{body}")
    package = ast.parse((folder / "__init__.py").read_text("utf-8"))
    public_names = ast.unparse(package.body[-1]).replace("'", '"')
    opening = f'''\
"""{ast.get_docstring(package)}
"""

from __future__ import annotations

{at_run_time.text()}

TYPE_CHECKING = False
if TYPE_CHECKING:
{for_types.text("    ")}

{public_names}
'''
    return "\n\n".join([opening, *sections])


def split_module(source: str, at_run_time: Imports, for_types: Imports) -> tuple[str, str]:
    """A module's docstring, and all that follows its imports, which are added to the others'."""
    opening = ast.parse(source.partition("\n\n\n")[0])  # parsing the rest would only take time
    last_line = opening.body[0].end_lineno
    for statement in opening.body[1:]:
        match statement:
            case ast.Import() | ast.ImportFrom():
                at_run_time.add(statement)
            case ast.Assign(targets=[ast.Name(id="TYPE_CHECKING")]):
                pass
            case ast.If(
                test=ast.Name(id="TYPE_CHECKING"),
                body=[ast.Import() | ast.ImportFrom(), *_] as body,
                orelse=[],
            ):
                for each in body:
                    for_types.add(each)
            case _:
                break
        last_line = statement.end_lineno
    rest = "\n".join(source.split("\n")[last_line:])
    return ast.get_docstring(opening) or "", rest.lstrip("\n")
