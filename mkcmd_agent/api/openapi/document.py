"""An OpenAPI document, and its `$ref`s. A part of the wrong type reads as an empty one."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from mkcmd_agent.api.openapi.files import MAX_DEPTH, TOO_DEEP, invalid_document, read_data

Node = dict[str, Any]
DATA_KEYS = ("example", "examples", "default", "enum", "const")
MAX_CHAIN = 50  # references in a row


class Unsupported(Exception):
    """One operation cannot become a command. The message says why."""


def as_node(value: object) -> Node:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def text_of(value: object) -> str:
    return str(value) if isinstance(value, (str, int, float)) and type(value) is not bool else ""


class Document:
    def __init__(self, file: Path) -> None:
        self.file, self.root = file, as_node(read_data(file))
        version = text_of(self.root.get("openapi") or self.root.get("swagger"))
        if not version:
            raise invalid_document(file, "it has no `openapi` or `swagger` key at its top")
        if not re.match(r"(2(\.0)?$|3(\.[01](\.|$)|$))", version):
            raise invalid_document(file, f"its version is {version[:20]!r}")
        self.is_swagger = version[0] == "2"
        self.targets: dict[str, Any] = {}
        self.check(self.root, [], is_data=False)

    def check(self, value: Any, path: list[str], *, is_data: bool) -> None:
        """Check that each `$ref` under a value resolves.

        Examples and extensions are data, and are skipped.
        """
        if len(path) > MAX_DEPTH:
            raise invalid_document(self.file, TOO_DEEP)
        if type(value) is dict and not is_data and text_of(value.get("$ref"))[:2] == "#/":
            try:
                self.resolved(value, path)
            except Unsupported:
                pass  # it leads on to another file, which matters only where it is used
        holds_names = path[-1:] in (["properties"], ["responses"], ["schemas"], ["definitions"])
        for key, item in value.items() if type(value) is dict else enumerate(value):
            if type(item) in (dict, list):
                opens_data = not holds_names and (key in DATA_KEYS or str(key)[:2] == "x-")
                self.check(item, [*path, str(key)], is_data=is_data or opens_data)

    def target(self, reference: str, path: list[str] | None) -> Any:
        if not reference.startswith("#/"):
            raise Unsupported(
                f"it refers to {reference[:200]!r}, but only a $ref that starts with #/ is"
                " supported"
            )
        if reference not in self.targets:
            value: Any = self.root
            try:
                for part in reference[2:].split("/"):
                    key = unquote(part).replace("~1", "/").replace("~0", "~")
                    value = value[int(key) if isinstance(value, list) else key]
            except (LookupError, ValueError, TypeError):
                raise self.broken(reference, path, "points to nothing") from None
            self.targets[reference] = value
        return self.targets[reference]

    def resolved(self, value: object, path: list[str] | None = None) -> Node:
        """Follow a node's `$ref`s. Keys beside a `$ref` override those of its target."""
        node, beside = as_node(value), Node()
        for _ in range(MAX_CHAIN):
            if not isinstance(reference := node.get("$ref"), str):
                return node | beside if beside else node
            beside = {key: item for key, item in node.items() if key != "$ref"} | beside
            node = as_node(self.target(reference, path))
        raise self.broken(str(reference), path, "leads in a circle")

    def broken(self, reference: str, path: list[str] | None, problem: str) -> Exception:
        where = f", at {' > '.join(path)[-300:]}," if path else ""
        reason = f"the $ref {reference[:200]!r}{where} {problem}"
        return invalid_document(self.file, reason, "Correct that reference.")
