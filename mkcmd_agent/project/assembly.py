"""Joins a package of small modules into the one file that a project gets: core.py or client.py.

The order follows from the modules' imports of each other, so there is no list to maintain.
"""

import ast
import textwrap
from collections.abc import Iterable, Mapping
from graphlib import TopologicalSorter
from pathlib import Path

LINE_LENGTH = 100


class Imports:
    """The imports that the joined file needs: all but those between its own modules."""

    def __init__(self) -> None:
        self.modules: set[str] = set()
        self.names: dict[str, set[str]] = {}  # by module

    def add(self, statement: ast.Import | ast.ImportFrom) -> None:
        names = map(ast.unparse, statement.names)
        if isinstance(statement, ast.Import):
            self.modules.update(names)
        elif statement.module != "__future__":
            # A relative import is of a file that lies beside the joined one.
            module = f".{statement.module}" if statement.level else str(statement.module)
            self.names.setdefault(module, set()).update(names)

    def text(self, indent: str = "") -> str:
        """Return the import statements, in the order and layout that ruff wants."""
        lines = [f"import {module}" for module in sorted(self.modules)]
        for module in sorted(self.names, key=lambda name: (name.startswith("."), name)):
            names = sorted(self.names[module], key=lambda name: (not name.isupper(), name))
            lines += [""] if module.startswith(".") else []
            line = f"from {module} import {', '.join(names)}"
            if len(indent + line) > LINE_LENGTH:
                lines += [f"from {module} import (", *(f"    {n}," for n in names), ")"]
            else:
                lines.append(line)
        return textwrap.indent("\n".join(lines), indent)


class Module:
    """One source file, split into its docstring, its imports and the rest."""

    def __init__(
        self, file: Path, package: Path, runtime_imports: Imports, type_imports: Imports
    ) -> None:
        self.file, self.package = file, package
        self.dependencies: set[Path] = set()  # the package's modules that it imports
        source = file.read_text("utf-8")
        # The docstring and imports come before the first two blank lines, so parse only that far.
        file_start = ast.parse(source.partition("\n\n\n")[0])
        self.docstring = ast.get_docstring(file_start) or ""
        last_line = file_start.body[0].end_lineno
        for statement in file_start.body[1:]:
            match statement:
                case ast.Import() | ast.ImportFrom():
                    self.add_import(statement, runtime_imports)
                case ast.Assign(targets=[ast.Name(id="TYPE_CHECKING")]):
                    pass
                case ast.If(body=[ast.Import() | ast.ImportFrom(), *_] as body, orelse=[]):
                    for type_import in body:
                        assert isinstance(type_import, ast.Import | ast.ImportFrom)
                        self.add_import(type_import, type_imports)
                case _:
                    break
            last_line = statement.end_lineno
        self.body = "\n".join(source.split("\n")[last_line:]).lstrip("\n")

    def add_import(self, statement: ast.Import | ast.ImportFrom, imports: Imports) -> None:
        """Record an import: as a dependency if it is from this package, or else in `imports`."""
        if isinstance(statement, ast.ImportFrom) and statement.level:
            folder = self.file.parents[statement.level - 1]
            if folder.is_relative_to(self.package):
                parts = str(statement.module).split(".")
                self.dependencies.add(folder.joinpath(*parts).with_suffix(".py"))
                return
        imports.add(statement)

    def text(self, rule: str) -> str:
        """Return the module's code under a heading that is drawn with the character `rule`."""
        gap = "\n\n\n" if self.body.startswith(("def ", "class ", "@")) else "\n\n"
        return f"{heading(self.file.stem, self.docstring, rule)}{gap}{self.body}"


def joined_source(package: Path) -> str:
    """Return a package as one file. Its folders, or else its modules, become the sections."""
    runtime_imports, type_imports = Imports(), Imports()
    files = [file for file in package.rglob("*.py") if file.name != "__init__.py"]
    modules = {file: Module(file, package, runtime_imports, type_imports) for file in files}
    folders: dict[Path, set[Path]] = {file.parent: set() for file in files}
    for file, module in modules.items():
        folders[file.parent].update(dependency.parent for dependency in module.dependencies)
    table_of_contents, parts = [], []
    for folder in in_dependency_order(folders):
        dependencies_by_file = {
            file: module.dependencies for file, module in modules.items() if file.parent == folder
        }
        ordered = [modules[file] for file in in_dependency_order(dependencies_by_file)]
        if folder == package:
            table_of_contents += [(module.file.stem, module.docstring) for module in ordered]
            parts += [module.text("=") for module in ordered]
        else:
            description = str(ast.get_docstring(package_init(folder)))
            table_of_contents.append((folder.name, description))
            first, *rest = (module.text("-") for module in ordered)
            parts += [f"{heading(folder.name, description, '=')}\n\n{first}", *rest]
    init = package_init(package)
    table = "".join(
        f"\n    {name:<12}{description.splitlines()[0]}" for name, description in table_of_contents
    )
    public_names = ast.literal_eval(ast.unparse(init.body[-1]).partition("= ")[2])
    listed_names = "".join(f'    "{name}",\n' for name in public_names)
    opening = f'''\
"""{ast.get_docstring(init)}

The sections are:
{table}
"""

from __future__ import annotations

{runtime_imports.text()}

TYPE_CHECKING = False
if TYPE_CHECKING:
{type_imports.text("    ")}

__all__ = [
{listed_names}]
'''
    return "\n\n".join([opening, *parts])


def package_init(folder: Path) -> ast.Module:
    return ast.parse((folder / "__init__.py").read_bytes())


def heading(name: str, description: str, rule: str) -> str:
    """Return a comment that opens a section: a ruled line with its name, and then what it does."""
    lines = [f"{rule * 4} {name} ".ljust(LINE_LENGTH - 2, rule), *description.split("\n")]
    return "\n".join(f"# {line}".rstrip() for line in lines)


def in_dependency_order(graph: Mapping[Path, Iterable[Path]]) -> list[Path]:
    """Sort the keys so that each comes after those that it needs. A cycle raises CycleError."""
    sorter = TopologicalSorter(
        {key: (set(needed) & graph.keys()) - {key} for key, needed in graph.items()}
    )
    sorter.prepare()
    ordered: list[Path] = []
    while ready := sorted(sorter.get_ready()):
        ordered += ready
        sorter.done(*ready)
    return ordered
