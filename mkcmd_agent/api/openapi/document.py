"""An OpenAPI document, and its `$ref`s. A part of the wrong type reads as an empty one."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urljoin

from mkcmd_agent.api.openapi.files import MAX_DEPTH, TOO_DEEP, invalid_document, read_data

Node = dict[str, Any]
MAX_CHAIN = 50  # references in a row


class Unsupported(Exception):
    """One operation cannot become a command. The message says why."""


class BrokenReference(Unsupported):
    def __init__(self, reference: str, problem: str) -> None:
        super().__init__(f"the $ref {reference[:200]!r} {problem}")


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
        if not re.match(r"(2(\.0)?$|3(\.[012](\.|$)|$))", version):
            raise invalid_document(file, f"its version is {version[:20]!r}")
        self.is_swagger = version[0] == "2"
        self.has_passwords = False
        self.targets: dict[str, Any] = {"": self.root}  # by reference
        self.scoped_references: list[tuple[Node, str]] = []  # each with the `$id` around it
        self.index(self.root, "", 0)
        for node, scope in self.scoped_references:
            # Many documents mean their own root even there, so that is tried second.
            with suppress(Unsupported, ValueError):
                self.target(absolute := joined(scope, node["$ref"]))
                node["$ref"] = absolute

    def index(self, value: Any, scope: str, depth: int) -> None:
        """Note each `$id` and `$anchor` under a value, and each `$ref` that an `$id` affects."""
        if depth > MAX_DEPTH:
            raise invalid_document(self.file, TOO_DEEP)
        if type(value) is dict:
            if type(own_id := value.get("$id")) is str and own_id.strip("#"):
                scope = own_id.rstrip("#")
                self.targets[scope] = value
            if type(anchor := value.get("$anchor")) is str:
                self.targets[f"{scope}#{anchor}"] = value
            if scope and type(value.get("$ref")) is str:
                self.scoped_references.append((value, scope))
            self.has_passwords |= value.get("format") == "password"
        for item in value.values() if type(value) is dict else value:
            if type(item) in (dict, list):
                self.index(item, scope, depth + 1)

    def target(self, reference: str) -> Any:
        if reference not in self.targets:
            resource, _, pointer = reference.partition("#")
            if resource not in self.targets:
                raise Unsupported(f"it refers to {reference[:200]!r}, which is in another file")
            value = self.targets[resource]
            try:
                for part in pointer.removeprefix("/").split("/") if pointer else ():
                    key = unquote(part).replace("~1", "/").replace("~0", "~")
                    value = value[int(key) if isinstance(value, list) else key]
            except (LookupError, ValueError, TypeError):
                raise BrokenReference(reference, "points to nothing") from None
            self.targets[reference] = value
        return self.targets[reference]

    def resolved(self, value: object) -> Node:
        """Follow a node's `$ref`s. Keys beside a `$ref` override those of its target."""
        node, beside = as_node(value), Node()
        for _ in range(MAX_CHAIN):
            if not isinstance(reference := node.get("$ref"), str):
                return node | beside if beside else node
            beside = {key: item for key, item in node.items() if key != "$ref"} | beside
            node = as_node(self.target(reference))
        raise BrokenReference(str(reference), "leads in a circle")

    def content_of(self, node: Node) -> dict[str, Node]:
        """Return the `content` of a body, a response or a parameter, by media type."""
        return {kind: self.resolved(media) for kind, media in as_node(node.get("content")).items()}

    def named_schemas(self) -> Node:
        components = as_node(self.root.get("components"))
        return as_node(self.root.get("definitions") or components.get("schemas"))


def joined(scope: str, reference: str) -> str:
    """Resolve a reference against an `$id`, which may be a URN."""
    return scope + reference if reference.startswith("#") else urljoin(scope, reference)
