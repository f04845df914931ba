"""A document's operations. Swagger 2.0's are converted to the form that OpenAPI 3 has."""

from dataclasses import dataclass
from functools import cached_property

from mkcmd_agent.api.model import METHODS
from mkcmd_agent.api.openapi.document import Document, Node, Unsupported, as_list, as_node, text_of
from mkcmd_agent.api.openapi.files import invalid_document

MAX_OPERATIONS = 20_000
FORM, MULTIPART, JSON = (
    "application/x-www-form-urlencoded",
    "multipart/form-data",
    "application/json",
)
LOCATIONS = ("path", "query", "header", "cookie", "body", "formdata")
COLLECTION_STYLES = {"ssv": "spaceDelimited", "pipes": "pipeDelimited", "tsv": "tabDelimited"}


@dataclass(frozen=True, eq=False)
class Operation:
    method: str
    path: str
    node: Node
    item: Node  # the Path Item that holds it
    document: Document

    def __str__(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def id(self) -> str:
        return text_of(self.node.get("operationId"))

    @property
    def tags(self) -> list[str]:
        return list(filter(None, map(text_of, as_list(self.node.get("tags")))))

    @cached_property
    def declared_parameters(self) -> list[Node]:
        """The parameters of the path and of the operation, which overrides the path."""
        listed = as_list(self.item.get("parameters")) + as_list(self.node.get("parameters"))
        by_key = {}
        for each in map(self.document.resolved, listed):
            name, location = text_of(each.get("name")), text_of(each.get("in")).strip().lower()
            if not name or location not in LOCATIONS:
                raise Unsupported(f"its parameter {name[:60]!r} has no name, or no known `in`")
            key = location, name.lower() if location == "header" else name
            by_key[key] = each | {"name": name, "in": location}
        return list(by_key.values())

    def parameters(self) -> list[Node]:
        declared = self.declared_parameters
        found = [each for each in declared if each["in"] not in ("body", "formdata")]
        if found != declared and not self.document.is_swagger:
            raise Unsupported("it declares its body as a parameter, which only Swagger 2.0 allows")
        return list(map(as_openapi3, found)) if self.document.is_swagger else found

    def media_types(self, key: str) -> list[str]:
        listed = as_list(self.node.get(key)) or as_list(self.document.root.get(key))
        return list(filter(None, map(text_of, listed)))

    def request_body(self) -> Node:
        if not self.document.is_swagger:
            return self.document.resolved(self.node.get("requestBody"))
        consumes, declared = self.media_types("consumes"), self.declared_parameters
        for each in declared:
            if each["in"] == "body":
                kinds = [kind for kind in consumes if kind not in (FORM, MULTIPART)] or [JSON]
                return each | {"content": dict.fromkeys(kinds, {"schema": each.get("schema")})}
        fields = {each["name"]: as_openapi3(each) for each in declared if each["in"] == "formdata"}
        has_file = any(each.get("type") == "file" for each in fields.values())
        kind = MULTIPART if has_file or (MULTIPART in consumes and FORM not in consumes) else FORM
        schema = {
            "properties": {name: each["schema"] for name, each in fields.items()},
            "required": [name for name, each in fields.items() if each.get("required") is True],
        }
        return {"content": {kind: {"schema": schema, "encoding": fields}}} if fields else {}

    def statuses(self) -> list[str]:
        return sorted(as_node(self.node.get("responses")))

    def reply(self) -> Node:
        """Return the `content` of the first successful response that has any."""
        responses = as_node(self.node.get("responses"))
        successes = [status for status in self.statuses() if status[:1] == "2"]
        for status in successes or ["default"]:
            response = self.document.resolved(responses.get(status))
            content = as_node(response.get("content"))
            if self.document.is_swagger and response and status != "204":
                produces = self.media_types("produces") or [JSON]
                content = dict.fromkeys(produces, {"schema": response.get("schema")})
            if content:
                return content
        return {}


def as_openapi3(parameter: Node) -> Node:
    """Convert a Swagger parameter to OpenAPI 3.

    It is its own schema, and a list defaults to commas.
    """
    schema = {key: value for key, value in parameter.items() if key != "required"}
    form = text_of(parameter.get("collectionFormat"))
    style = {"style": COLLECTION_STYLES.get(form), "explode": form == "multi"}
    return parameter | style | {"schema": parameter.get("schema") or schema}


def operations_of(document: Document) -> tuple[list[Operation], dict[str, str]]:
    """Return the operations, and the paths that cannot be read, each with the reason."""
    operations, unreadable = [], {}
    for path, declared in as_node(document.root.get("paths")).items():
        try:
            item = {} if path.startswith("x-") else document.resolved(declared)
        except Unsupported as reason:
            unreadable[path] = str(reason)
            continue
        for key, node in item.items():
            if key.upper() in (*METHODS, "TRACE"):
                operations.append(Operation(key.upper(), path, as_node(node), item, document))
    if len(operations) > MAX_OPERATIONS:
        raise invalid_document(document.file, f"it has more than {MAX_OPERATIONS:,} operations")
    return operations, unreadable
