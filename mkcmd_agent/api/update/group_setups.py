"""The setups of a project's groups, read without running them."""

import ast
import codecs

from mkcmd_agent.project.modules import parsed


def setup_in(source: bytes, setup_name: str) -> str | None:
    """Find a group's setup in the source of its `__init__.py`.

    Returns the module that it imports `setup_name` from, "api" if it defines a setup that returns
    an Api, "other" for any other setup, or None.
    """
    module = parsed(source)
    for statement in module.body if module else ():
        match statement:
            case ast.ImportFrom(names=names) if any(each.name == setup_name for each in names):
                return "." * statement.level + (statement.module or "")
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                decorators = [ast.unparse(each) for each in statement.decorator_list]
                if any(each.rpartition(".")[2] == "setup" for each in decorators):
                    result = ast.walk(statement.returns) if statement.returns else ()
                    names_api = any(getattr(node, "id", None) == "Api" for node in result)
                    return "api" if names_api else "other"
    return None


def with_import(source: bytes, line: str) -> bytes:
    """Insert an import after the docstring and the imports at the top of a module."""
    module, last = parsed(source), 0
    is_after_import = False
    for index, statement in enumerate(module.body if module else ()):
        is_docstring = index == 0 and isinstance(statement, ast.Expr)
        if not (is_docstring or isinstance(statement, ast.Import | ast.ImportFrom)):
            break
        last, is_after_import = statement.end_lineno or 0, not is_docstring
    newline = b"\r\n" if b"\r\n" in source else b"\n"
    lines = source.splitlines(keepends=True)
    before, after = b"".join(lines[:last]), b"".join(lines[last:])
    if not last and after.startswith(codecs.BOM_UTF8):
        before, after = codecs.BOM_UTF8, after.removeprefix(codecs.BOM_UTF8)
    opening = (b"" if before.endswith(b"\n") else newline) + newline * (not is_after_import)
    return before + (opening if last else b"") + line.strip().encode() + newline + after
