"""A hash of code and its comments, whatever their layout.

Projects keep this hash in their runtime's headers, so it must come out the same in every release
and on every Python.
"""

import ast
import hashlib
import re

# A string, or else a comment. In valid Python, nothing else can contain a quote or a `#`. This is
# twenty times as quick as `tokenize`, which took half the time of `upgrade`.
STRING_OR_COMMENT = re.compile(
    r"""'''(?:[^'\\]+|\\.|'(?!''))*+'''|'(?:[^'\\]+|\\.)*+'"""
    r'''|"""(?:[^"\\]+|\\.|"(?!""))*+"""|"(?:[^"\\]+|\\.)*+"'''
    r"|(#[^\r\n]*)",
    re.DOTALL,
)


def code_digest(source: str) -> str | None:
    """Return the hash, or None if the source is not valid Python."""
    parts: list[str] = []
    try:
        add_parts(ast.parse(source), parts)
        parts += ["".join(comment.split()) for comment in comments_of(source)]
    except (SyntaxError, ValueError):
        return None
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def comments_of(source: str) -> list[str]:
    return list(filter(None, STRING_OR_COMMENT.findall(source)))


def add_parts(node: ast.AST, parts: list[str]) -> None:
    """Append the texts that describe a syntax tree to `parts`, for hashing.

    Unlike `ast.dump`, this leaves out empty fields and nodes, which differ between Python versions.
    """
    match node:
        case ast.Constant(value=value):
            return parts.append(ascii(value))
        case ast.Expr(value=ast.Constant(value=str(docstring))):
            return parts.append(ascii(docstring.split()))  # a formatter may re-indent a docstring
        case ast.Delete(targets=[ast.Tuple(elts=targets)]):  # a formatter may write `del (a, b)`
            return add_parts(ast.Delete(targets), parts)
        case ast.JoinedStr(values=values):
            node = ast.JoinedStr([each for each in values if getattr(each, "value", 0) != ""])
    parts.append(type(node).__name__)
    for field in sorted(node._fields):
        if children := getattr(node, field, None):
            for child in children if isinstance(children, list) else [children]:
                parts.append(field)
                if isinstance(child, ast.AST):
                    add_parts(child, parts)
                else:
                    parts.append(ascii(child))
    parts.append("end")
