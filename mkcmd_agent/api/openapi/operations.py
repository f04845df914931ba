"""A document's operations. Swagger 2.0's are converted to the form that OpenAPI 3 has."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from mkcmd_agent.api.model import METHODS
from mkcmd_agent.api.openapi.document import Document, Node, Unsupported, as_list, as_node, text_of
from mkcmd_agent.api.openapi.files import invalid_document
from mkcmd_agent.api.openapi.media_types import FORM, JSON, MULTIPART

MAX_OPERATIONS = 20_000
ALL_METHODS = (*METHODS, "TRACE")
LOCATIONS = ("path", "query", "header", "cookie", "body", "formdata")
COLLECTION_STYLES = {"ssv": "spaceDelimited", "pipes": "pipeDelimited", "tsv": "tabDelimited"}


@dataclass(frozen=True, eq=False)
class Operation:
    method: str
    path: str
    node: Node
    item: Node  # the Path Item that holds it
    document: Document
    is_extended: bool = False  # it is in `x-ms-paths`, whose paths may end in a made-up query

    def __str__(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def id(self) -> str:
        return text_of(self.node.get("operationId"))

    @property
    def tags(self) -> list[str]:
        return list(filter(None, map(text_of, as_list(self.node.get("tags")))))

    @cached_property
    def template(self) -> str:
        """The path, with `/:id` and `{name=notes/*}` written as plain placeholders."""
        path = re.sub(r"(?<=/):([A-Za-z_]\w*)(?=/|$)", r"{\1}", self.path)
        return re.sub(r"\{([^{}=]+)=[^{}]*\}", r"{\1}", path)

    @cached_property
    def segment_patterns(self) -> dict[str, str]:
        """For each placeholder that spans several segments, those segments: `notes/{}`."""
        patterns = dict(re.findall(r"\{([^{}=]+)=([^{}]*)\}", self.path))
        with suppress(Unsupported):
            for each in self.declared_parameters:
                pattern = text_of(as_node(each.get("schema", each)).get("pattern"))
                if each["in"] == "path" and pattern:
                    patterns[each["name"]] = re.sub(r"\[[^\]]*\][*+]?", "*", pattern.strip("^$"))
        return {
            name: "/".join(s if re.fullmatch(r"[A-Za-z]\w*", s) else "{}" for s in text.split("/"))
            for name, text in ((name, text.replace("\\/", "/")) for name, text in patterns.items())
            if "/" in text or text == "**"
        }

    def path_for_naming(self) -> str:
        """Return the path with the nouns that its placeholders' patterns hold."""
        patterns = self.segment_patterns
        return re.sub(r"\{([^{}]+)\}", lambda m: patterns.get(m[1], m[0]), self.template)

    @cached_property
    def declared_parameters(self) -> list[Node]:
        """The parameters of the path and of the operation, which overrides the path."""
        listed = as_list(self.item.get("parameters")) + as_list(self.node.get("parameters"))
        by_key = {}
        for each in map(self.document.resolved, listed):
            name, location = text_of(each.get("name")), text_of(each.get("in")).strip().lower()
            if location == "querystring":
                raise Unsupported("it has a `querystring` parameter, which is not supported")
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
            "additionalProperties": False,
        }
        content = {kind: {"schema": schema, "encoding": fields}}
        return {"content": content, "required": True} if fields else {}

    def statuses(self) -> list[str]:
        return sorted(as_node(self.node.get("responses")))

    def request_path(self) -> str:
        """Return the path without what only keeps it apart from another in the document."""
        path = self.template.partition("#")[0]
        base, _, query = path.partition("?")
        declared = {each["name"] for each in self.declared_parameters if each["in"] == "query"}
        pairs = [pair for pair in query.split("&") if pair.partition("=")[0] not in declared]
        return f"{base}?{'&'.join(pairs)}" if any(pairs) and not self.is_extended else base

    def successes(self) -> list[tuple[str, Node]]:
        """Return the responses that mean success, each after its status."""
        responses = as_node(self.node.get("responses"))
        statuses = [status for status in self.statuses() if status[:1] == "2"] or ["default"]
        return [(status, self.document.resolved(responses.get(status))) for status in statuses]

    def reply(self) -> dict[str, Node]:
        """Return the `content` of the first successful response that has any."""
        for status, response in self.successes():
            content = self.document.content_of(response)
            if self.document.is_swagger and response and status != "204":
                produces = self.media_types("produces") or [JSON]
                content = dict.fromkeys(produces, {"schema": response.get("schema")})
            if content:
                return content
        return {}

    def reply_headers(self) -> dict[str, Node]:
        headers = {}
        with suppress(Unsupported):  # they only add to what we know
            for name, header in as_node(self.successes()[0][1].get("headers")).items():
                headers[name] = self.document.resolved(header)
        return headers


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
    paths, extended = (as_node(document.root.get(key)) for key in ("paths", "x-ms-paths"))
    for path, declared in (extended | paths if extended else paths).items():
        try:
            item = {} if path.startswith("x-") else document.resolved(declared)
        except Unsupported as reason:
            unreadable[path] = str(reason)
            continue
        nodes = {key.upper(): node for key, node in item.items() if key.upper() in ALL_METHODS}
        for method, node in (as_node(item.get("additionalOperations")) | nodes).items():
            is_extended = path not in paths
            operations.append(Operation(method, path, as_node(node), item, document, is_extended))
    if len(operations) > MAX_OPERATIONS:
        raise invalid_document(document.file, f"it has more than {MAX_OPERATIONS:,} operations")
    return operations, unreadable
