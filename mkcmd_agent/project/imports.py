"""Which imports would break if a module moved into a package of its own name."""

import ast
from collections.abc import Iterator

from mkcmd_agent.project.layout import Project, module_name


def imports_broken_by_move(project: Project, moving: str) -> list[str]:
    """Each as `file:line: statement`."""
    module = module_name(moving)
    last_name = module.rpartition(".")[2].encode()
    broken = []
    for path in sorted([*project.root.glob("src/**/*.py"), *project.root.glob("tests/**/*.py")]):
        file = path.relative_to(project.root).as_posix()
        try:
            source = path.read_bytes()
            tree = ast.parse(source if file == moving or last_name in source else b"")
        except (OSError, SyntaxError, ValueError):
            continue  # broken with or without the move
        package = file.removeprefix("src/").split("/")[:-1]
        for node in ast.walk(tree):
            if file == moving and isinstance(node, ast.Name) and node.id == "__file__":
                broken.append(f"{file}:{node.lineno}: __file__")
            if isinstance(node, ast.Import | ast.ImportFrom):
                is_relative = isinstance(node, ast.ImportFrom) and node.level > 0
                if (file == moving and is_relative) or module in imported(node, package):
                    broken.append(f"{file}:{node.lineno}: {ast.unparse(node)}")
    return broken


def imported(node: ast.Import | ast.ImportFrom, package: list[str]) -> Iterator[str]:
    """The absolute name of each module that a statement may import."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
        return
    anchor = package[: len(package) - node.level + 1] if node.level else []
    base = ".".join([*anchor, *filter(None, [node.module])])
    yield base
    yield from (f"{base}.{alias.name}" for alias in node.names)
