"""A hash of code and its comments, whatever their layout.

Projects keep this hash in their runtime's headers, so it must come out the same in every release
and on every Python.
"""

import ast
import gc
import hashlib
import re
from functools import cache
from typing import Any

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
    gc.disable()  # a syntax tree has no cycles, and looking for them takes as long as parsing
    try:
        add_parts(ast.parse(source), parts)
        parts += ["".join(comment.split()) for comment in comments_of(source)]
    except (SyntaxError, ValueError):
        return None
    finally:
        gc.enable()
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def comments_of(source: str) -> list[str]:
    return list(filter(None, STRING_OR_COMMENT.findall(source)))


def add_parts(node: Any, parts: list[str]) -> None:
    """Append the texts that describe a syntax tree to `parts`, for hashing.

    Unlike `ast.dump`, this leaves out empty fields and nodes, which differ between Python versions.
    """
    kind = type(node)
    if kind is ast.Constant:
        return parts.append(ascii(node.value))
    if kind is ast.Expr and type(node.value) is ast.Constant and type(node.value.value) is str:
        return parts.append(ascii(node.value.value.split()))  # a formatter may re-indent it
    if kind is ast.Delete and list(map(type, node.targets)) == [ast.Tuple]:
        return add_parts(ast.Delete(node.targets[0].elts), parts)  # a formatter's `del (a, b)`
    if kind is ast.JoinedStr:
        node = ast.JoinedStr([each for each in node.values if getattr(each, "value", 0) != ""])
    parts.append(kind.__name__)
    for field in sorted_fields(node._fields):
        if children := getattr(node, field, None):
            for child in children if type(children) is list else (children,):
                parts.append(field)
                if isinstance(child, ast.AST):
                    add_parts(child, parts)
                else:
                    parts.append(ascii(child))
    parts.append("end")


@cache
def sorted_fields(fields: tuple[str, ...]) -> list[str]:
    return sorted(fields)
