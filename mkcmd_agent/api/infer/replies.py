"""What an operation's reply is: a page of a list, a file, or a value whose keys go into help."""

import re

from mkcmd_agent.api.infer.pagination import (
    OFFSET_NAMES,
    PAGE_NAMES,
    find_name,
    pagination_by_names,
)
from mkcmd_agent.api.model import Endpoint, Kind, Pagination
from mkcmd_agent.api.openapi import prose
from mkcmd_agent.api.openapi.document import Node, Unsupported, as_node, text_of
from mkcmd_agent.api.openapi.inputs import bare_type, is_json
from mkcmd_agent.api.openapi.operations import Operation
from mkcmd_agent.api.openapi.schemas import Schemas, is_binary
from mkcmd_agent.project.names import words_in

MAX_KEY_BYTES = 700
LIST_KEYS = ("items", "data", "results", "values", "value", "records", "entries", "result")
SIDE_LISTS = ("errors", "warnings", "schemas", "links", "included", "facets", "sort")
WRAPPERS = ("data", "result", "response", "_embedded")
FILE_WORDS = {"download", "archive", "tarball", "zipball"}
TEXT_TYPES = r"text/|.*[/+](xml|yaml|json|ndjson|sdp|diff|patch|sha|html|raw|object)$|\*/\*"


def names_a_next(fields: Node) -> bool:
    return any("next" in words_in(name) for name in fields)


class ReplyReader:
    def __init__(self, schemas: Schemas, operation: Operation) -> None:
        self.schemas, self.operation = schemas, operation

    def fill(self, endpoint: Endpoint) -> None:
        """Describe the reply in the endpoint, which must already have its inputs."""
        try:
            self.read(endpoint, self.operation.reply())
        except Unsupported:  # the reply is described in another file, and is passed on all the same
            self.read(endpoint, {})

    def read(self, endpoint: Endpoint, content: Node) -> None:
        described = [
            as_node(media).get("schema") for kind, media in content.items() if is_json(kind)
        ]
        schema = described[0] if described else None
        if endpoint.method != "HEAD" and self.is_file(endpoint, content, schema):
            endpoint.downloads = True
            return
        if endpoint.method == "GET" and endpoint.effect == "read":
            schema = self.read_list(endpoint, schema, is_json=bool(described) or not content)
        is_list = not endpoint.is_list and self.schemas.kinds(schema) == {"array"}
        keys = self.keys_of(self.schemas.items(schema) if is_list else schema)
        if keys:
            opening = "Each item has" if endpoint.is_list or is_list else "The result has"
            endpoint.paragraphs.append(f"{opening}: {prose.listed(keys, MAX_KEY_BYTES)}")

    def keys_of(self, schema: object) -> list[str]:
        """Return a reply's keys as --json-fields takes them, looking inside a wrapper such as
        `data`.
        """
        keys = []
        for name, field in self.schemas.fields(schema).schemas.items():
            inner = self.schemas.fields(field).schemas if name in WRAPPERS else {}
            keys += [f"{name}.{key}" for key in inner] or [name]
        return keys

    def is_file(self, endpoint: Endpoint, content: Node, schema: object) -> bool:
        if self.schemas.fields(schema).schemas or "array" in self.schemas.kinds(schema):
            return False
        for kind, media in content.items():
            values = self.schemas.values(as_node(media).get("schema"))
            if any(map(is_binary, values)):
                return True
            if not re.match(TEXT_TYPES, bare_type(kind)):
                return True
        if endpoint.method != "GET" or any(not is_json(kind) for kind in content):
            return False
        only_redirects = not content and "302" in self.operation.statuses()
        return only_redirects or bool(FILE_WORDS.intersection(words_in(self.operation.id)))

    def read_list(self, endpoint: Endpoint, schema: object, *, is_json: bool) -> object:
        """Mark the endpoint as a list if it is one. Return the schema that help should describe."""
        is_array = self.schemas.kinds(schema) == {"array"}
        key, listed = (None, schema) if is_array else self.list_in(schema)
        fields = self.schemas.fields(schema).schemas
        pagination = self.pagination(endpoint, fields, self.schemas.items(listed))
        links_on = bool(key) and names_a_next(fields)
        is_undescribed = is_json and fields.keys() <= {"ok"}
        if not (is_array or links_on or (pagination and (key or is_undescribed))):
            return schema
        endpoint.is_list, endpoint.pagination, endpoint.items_key = True, pagination, key
        return self.schemas.items(listed)

    def list_in(self, schema: object) -> tuple[str | None, object]:
        """Return the key and the schema of the main list in a reply object, if it has one."""
        fields = self.schemas.fields(schema).schemas
        lists = {name: each for name, each in fields.items() if "array" in self.schemas.kinds(each)}
        for name in () if lists else filter(fields.__contains__, WRAPPERS):
            inner = self.schemas.fields(fields[name]).schemas.items()
            lists |= {f"{name}.{k}": v for k, v in inner if "array" in self.schemas.kinds(v)}
        last = self.operation.path.rpartition("/")[2]
        named = [n for n in lists if n in LIST_KEYS or words_in(n) == words_in(last)]
        is_clear = len(lists) == 1 or "{" not in last  # else it is one thing, with some lists
        likely = sorted(
            (name for name in lists if name not in SIDE_LISTS),
            key=lambda name: (
                self.schemas.kinds(lists[name]) != {"array"},
                not self.schemas.kinds(self.schemas.items(lists[name])) & {"object"},
            ),
        )
        key = next(iter(named or (likely if is_clear else ())), None)
        return key, lists[key] if key else None

    def pagination(self, endpoint: Endpoint, reply: Node, item: object) -> Pagination | None:
        query = {
            each.api_name: each.type.first_kind
            for each in endpoint.inputs
            if each.location == "query"
        }
        declared = {p["name"]: p for p in self.operation.parameters() if p["in"] == "query"}
        firsts = {}
        for names in (PAGE_NAMES, OFFSET_NAMES):
            name = find_name(query, names)
            if name and (first := self.first_number(declared[name])) is not None:
                firsts[name] = first
        page = find_name(query, PAGE_NAMES)
        if page and not names_a_next(reply):
            query[page] = "integer"  # though the document calls it text
        if pagination := pagination_by_names(query, firsts):
            return pagination
        after = find_name(query, ["after", "afterid", "sinceid"])
        if after is None:
            return None
        says_cursor = "cursor" in text_of(declared[after].get("description")).lower()
        if says_cursor or any({"next", "more", "cursor"} & set(words_in(name)) for name in reply):
            return Pagination("cursor", after)
        return self.pagination_by_id(query, after, item)

    def pagination_by_id(
        self, query: dict[str, Kind], after: str, item: object
    ) -> Pagination | None:
        fields = self.schemas.fields(item).schemas
        nested = [
            f"{n}.id" for n, each in fields.items() if "id" in self.schemas.fields(each).schemas
        ]
        keys = ["id"] if "id" in fields else sorted(nested, key=lambda key: key != "user.id")
        if not keys:
            return None
        before = find_name(query, ["before", "beforeid"])
        return Pagination("id", after, before=before, id_key=keys[0])

    def first_number(self, parameter: Node) -> int | None:
        """Return 0 or 1 if the document says where a page number or an offset starts."""
        schema = self.schemas.flat(parameter.get("schema"))
        output = text_of(parameter.get("description"))
        if found := re.search(
            r"(?i)\b(0|zero|1|one)[- ](based|indexed)|start\w* (?:at|from) (0|1)\b", output
        ):
            return int((found[1] or found[3]).lower() in ("1", "one"))
        numbers = (text_of(schema.get(key)) for key in ("default", "minimum"))
        return next((int(number) for number in numbers if number in ("0", "1")), None)
