"""What a command's module says, read without running it."""

import ast
import sys
from collections.abc import Iterator


def parsed(source: bytes) -> ast.Module | None:
    """Parse Python source, or return None if it is invalid."""
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError):
        return None


def defines_run(source: bytes) -> bool:
    """Whether a module defines `run`, or imports it to use as its own command."""
    module = parsed(source)
    if module is None:
        return b"def run(" in source  # once it has a route, `check` shows the syntax error
    for statement in module.body:
        match statement:
            case ast.FunctionDef(name="run") | ast.AsyncFunctionDef(name="run"):
                return True
            case ast.Assign(targets=[ast.Name(id="run")]):
                return True
            case ast.ImportFrom(names=names) if "run" in [
                alias.asname or alias.name for alias in names
            ]:
                # That `run` is the command, unless this module calls it or it is `subprocess.run`.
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
                for argument in node.keywords:
                    if argument.arg == keyword and isinstance(argument.value, ast.Constant):
                        yield str(argument.value.value)


def declared_tool(source: bytes) -> str | None:
    """Return the MCP tool name that the source sets with `@command(tool=...)`, if any."""
    return next(keyword_texts(source, "command", "tool"), None)


def is_stub(source: bytes) -> bool:
    """Whether a command still has the `not_implemented` error that `add` wrote."""
    code = "not_implemented"
    return code.encode() in source and code in keyword_texts(source, "CliError", "code")


def defaults_from_environment(source: bytes) -> Iterator[tuple[str, str]]:
    """Yield (parameter, variable) for each default of `run` that reads the environment."""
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
    """Return the name of the environment variable that an expression reads, if any."""
    for node in ast.walk(expression):
        match node:
            case (
                ast.Call(func=reader, args=[ast.Constant(value=str(name)), *_])
                | ast.Subscript(value=reader, slice=ast.Constant(value=str(name)))
            ):
                if ast.unparse(reader).removeprefix("os.") in ("environ", "environ.get", "getenv"):
                    return name
    return None
