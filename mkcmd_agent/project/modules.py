"""What a command's module says, read without running it."""

import ast
import sys
from collections.abc import Iterator


def parsed(source: bytes) -> ast.Module | None:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError):
        return None


def defines_run(source: bytes) -> bool:
    module = parsed(source)
    if module is None:
        return b"def run(" in source  # once it has a route, `check` shows the syntax error
    for statement in module.body:
        match statement:
            case ast.FunctionDef(name="run") | ast.AsyncFunctionDef(name="run"):
                return True
            case ast.Assign(targets=[ast.Name(id="run")]):
                return True
            case ast.ImportFrom(names=names) if "run" in [e.asname or e.name for e in names]:
                # A helper that imports one goes on to use it, or has it from `subprocess`.
                used = {node.id for node in ast.walk(module) if isinstance(node, ast.Name)}
                is_standard = not statement.level and statement.module in sys.stdlib_module_names
                if "run" not in used and not is_standard:
                    return True
    return False


def keyword_texts(source: bytes, function: str, keyword: str) -> Iterator[str]:
    """Yield each constant that a call to `function` in the source passes as `keyword`."""
    module = parsed(source)
    for node in ast.walk(module) if module else ():
        match node:
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name == function:
                for each in node.keywords:
                    if each.arg == keyword and isinstance(each.value, ast.Constant):
                        yield str(each.value.value)


def declared_tool(source: bytes) -> str | None:
    return next(keyword_texts(source, "command", "tool"), None)


def is_stub(source: bytes) -> bool:
    code = "not_implemented"
    return code.encode() in source and code in keyword_texts(source, "CliError", "code")


def defaults_from_environment(source: bytes) -> Iterator[tuple[str, str]]:
    """Yield each parameter of `run` whose default reads an environment variable, with that
    variable.
    """
    module = parsed(source) if b"environ" in source or b"getenv" in source else None
    for statement in module.body if module else ():
        if (
            isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef)
            and statement.name == "run"
        ):
            arguments = statement.args
            by_position = reversed([*arguments.posonlyargs, *arguments.args])
            pairs = [*zip(by_position, reversed(arguments.defaults), strict=False)][::-1]
            for parameter, default in [
                *pairs,
                *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
            ]:
                if variable := default and variable_read_by(default):
                    yield parameter.arg, variable


def variable_read_by(expression: ast.expr) -> str | None:
    for node in ast.walk(expression):
        match node:
            case (
                ast.Call(func=reader, args=[ast.Constant(value=str(name)), *_])
                | ast.Subscript(value=reader, slice=ast.Constant(value=str(name)))
            ):
                if ast.unparse(reader).removeprefix("os.") in ("environ", "environ.get", "getenv"):
                    return name
    return None
