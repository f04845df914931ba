"""Which imports would break if a module moved into a package of its own name."""

import ast
from collections.abc import Iterator

from mkcmd_agent.project.layout import Project
from mkcmd_agent.project.modules import parsed

LOCATION_NAMES = ("__file__", "__package__", "__spec__", "__name__")


def imports_broken_by_move(project: Project, moving: str) -> list[str]:
    """Return each line that moving this module would break, as `file:line: statement`."""
    module = project.module_name(moving)
    last_name = module.rpartition(".")[2].encode()
    broken = []
    folders = [project.root / project.top_source, project.root / project.tests]
    for path in sorted(path for folder in folders for path in folder.rglob("*.py")):
        file = path.relative_to(project.root).as_posix()
        try:
            source = path.read_bytes()
            tree = ast.parse(source if file == moving or last_name in source else b"")
        except (OSError, SyntaxError, ValueError):
            continue  # broken with or without the move
        package = project.module_name(file).split(".")[:-1]
        for node in ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                is_relative = isinstance(node, ast.ImportFrom) and node.level > 0
                if (file == moving and is_relative) or module in imported_modules(node, package):
                    broken.append(f"{file}:{node.lineno}: {ast.unparse(node)}")
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                if f"{node.value}.".startswith(f"{module}."):  # for `mock.patch` or `import_module`
                    broken.append(f"{file}:{node.lineno}: {ast.unparse(node)}")
        if file == moving:
            broken += [
                f"{file}:{node.lineno}: {node.id}" for node in location_dependent_names(tree)
            ]
    return broken


def location_dependent_names(tree: ast.Module) -> list[ast.Name]:
    """Return the uses of names such as `__file__`, whose values change if the module moves."""
    harmless = set()
    for node in ast.walk(tree):
        match node:
            case ast.Compare(left=ast.Name(id="__name__") as name):
                harmless.add(name)
            case ast.Call(args=[ast.Name(id="__name__") as name], func=function):
                if "logger" in ast.unparse(function).lower():
                    harmless.add(name)
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return [node for node in names if node.id in LOCATION_NAMES and node not in harmless]


def imported_modules(node: ast.Import | ast.ImportFrom, package: list[str]) -> Iterator[str]:
    """Yield the absolute name of each module that a statement may import."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
        return
    parent_parts = package[: len(package) - node.level + 1] if node.level else []
    base = ".".join([*parent_parts, *filter(None, [node.module])])
    yield base
    yield from (f"{base}.{alias.name}" for alias in node.names)


def modules_needed_by(source: bytes, package: list[str]) -> set[str]:
    """Return the modules that a source imports, except under an `if` or a `try`."""
    needed: set[str] = set()
    nodes: list[ast.AST] = list(filter(None, [parsed(source)]))
    while nodes:
        node = nodes.pop()
        if isinstance(node, ast.Import | ast.ImportFrom):
            needed.update(imported_modules(node, package))
        elif not isinstance(node, ast.If) and not (isinstance(node, ast.Try) and node.handlers):
            nodes += ast.iter_child_nodes(node)
    return needed
