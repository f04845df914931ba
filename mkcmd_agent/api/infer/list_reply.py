"""Finding the list in a declared reply, and the keys that speak of its pages."""

import re
from collections.abc import Iterator

from mkcmd_agent.api.infer.operation_words import singular
from mkcmd_agent.api.infer.pagination import DeclaredPage
from mkcmd_agent.api.openapi.document import Node, text_of
from mkcmd_agent.api.openapi.operations import Operation
from mkcmd_agent.api.openapi.schemas import Schemas
from mkcmd_agent.project.names import words_in
from mkcmd_agent.runtime.client.page_reply import key_name
from mkcmd_agent.runtime.client.page_words import (
    ITEM_KEYS,
    LAST_NAMES,
    LINK_WORDS,
    MORE_NAMES,
    SIDE_LIST_KEYS,
    is_about_the_list,
    names_the_next_page,
    words_in_path,
)

MAX_DEPTH = 3
MAX_WRAPPER_KEYS = 5
KeyPath = tuple[str, ...]


class ListReply:
    """An operation's JSON reply, read as a page of a list."""

    def __init__(self, schemas: Schemas, operation: Operation, schema: object) -> None:
        self.schemas, self.operation, self.schema = schemas, operation, schema
        kinds, self.fields = schemas.kinds(schema), schemas.fields(schema).schemas
        self.is_array = "array" in kinds and not self.fields
        is_map = isinstance(schemas.flat(schema).get("additionalProperties"), dict) and bool(
            schemas.flat(schema)["additionalProperties"]
        )
        is_open = kinds <= {"object", ""} and self.fields.keys() <= {"ok"} and not is_map
        self.is_declared = not is_open
        self.last_segment = operation.path.rstrip("/").rpartition("/")[2]
        self.keys = dict(self.keys_under(schema, ()))
        self.likely_lists = self.find_lists()
        self.items_path = self.likely_lists[0] if len(self.likely_lists) == 1 else ()

    def keys_under(self, schema: object, path: KeyPath) -> Iterator[tuple[KeyPath, object]]:
        """Yield the keys of an object and of the objects in it, but not of a related resource."""
        fields = self.schemas.fields(schema).schemas
        if path and "id" in fields and not is_about_the_list((*path, "id"), ()):
            return
        for name, field in fields.items():
            yield (*path, name), field
            if len(path) + 1 < MAX_DEPTH:
                yield from self.keys_under(field, (*path, name))

    def find_lists(self) -> list[KeyPath]:
        """Return the keys that most likely hold the items. Several mean that we cannot tell."""
        lists = [
            path
            for path, schema in self.keys.items()
            if "array" in self.schemas.kinds(schema) and not self.is_side_list(path)
        ]
        if "{" in self.last_segment and lists[1:] and not any(map(self.has_usual_name, lists)):
            return []  # it is one resource, which has some lists
        best = max(map(self.likelihood, lists), default=None)
        likely = [path for path in lists if self.likelihood(path) == best]
        # A usual name, such as `data`, does not outweigh another list's declared ids.
        rivals = [path for path in lists if len(path) == 1 and "id" in self.item_fields(path)]
        return likely if any(map(self.item_fields, likely)) else likely + rivals

    def item_fields(self, path: KeyPath) -> list[str]:
        return list(self.schemas.fields(self.schemas.items(self.keys[path])).schemas)

    def has_usual_name(self, path: KeyPath) -> bool:
        is_named_by_path = words_in(path[-1]) == words_in(self.last_segment)
        return len(path) <= 2 and (is_named_by_path or path[-1].lower() in ITEM_KEYS)

    def is_side_list(self, path: KeyPath) -> bool:
        """Whether a list, such as `errors` or `links`, only accompanies the items."""
        side_keys = {*SIDE_LIST_KEYS, "response_metadata"} - {"messages", self.last_segment}
        return not side_keys.isdisjoint(path)

    def likelihood(self, path: KeyPath) -> tuple[int, ...]:
        """Return a sort key for how likely a list is to hold the items."""
        item = self.schemas.items(self.keys[path])
        own_words = set(map(singular, words_in(f"{self.last_segment} {self.operation.id}")))
        return (
            self.has_usual_name(path),
            bool(self.schemas.kinds(item) & {"object", ""}),
            -len(path),
            self.schemas.kinds(self.keys[path]) == {"array"},
            len(own_words.intersection(map(singular, words_in(path[-1])))),
            bool(self.item_fields(path)),
        )

    @property
    def has_list(self) -> bool:
        return self.is_array or bool(self.items_path)

    @property
    def is_wrapper(self) -> bool:
        """Whether the reply mainly holds a list, and is not one resource that has a list."""
        is_resource = "{" in self.last_segment or "id" in self.fields
        return bool(self.items_path) and not is_resource and len(self.fields) <= MAX_WRAPPER_KEYS

    def item_schema(self) -> object:
        return self.schemas.items(self.keys[self.items_path] if self.items_path else self.schema)

    def other_keys(self) -> list[str] | None:
        return (
            [key for key in self.fields if key != self.items_path[0]] if self.items_path else None
        )

    def single_values(self) -> dict[KeyPath, object]:
        """Return the schemas of the reply's headers, and of its single values outside the items."""
        headers: dict[KeyPath, object] = {
            (name,): header.get("schema", header) for name, header in self.headers().items()
        }
        return headers | {
            path: schema
            for path, schema in self.keys.items()
            if self.schemas.kinds(schema) - {"array", "object"}
        }

    def headers(self) -> dict[str, Node]:
        return self.operation.reply_headers()

    def speaks_of_more(self) -> bool:
        """Whether the body has a key for the next page, or for whether there is one."""
        facts = [path for path in self.keys if is_about_the_list(path, self.items_path)]
        return self.has_more_key() or any(map(names_the_next_page, facts))

    def has_more_key(self) -> bool:
        return any(
            key_name(path) in (*MORE_NAMES, *LAST_NAMES) and self.schemas.kinds(each) == {"boolean"}
            for path, each in self.keys.items()
            if is_about_the_list(path, self.items_path)
        )

    def next_link(self) -> str | None:
        """Return the key or the header that is declared to hold the URL of the next page."""
        for path, schema in self.single_values().items():
            if names_the_next_page(path) and is_about_the_list(path, self.items_path):
                about = self.schemas.flat(schema)
                text = f"{text_of(about.get('format'))} {text_of(about.get('description'))}"
                is_named = words_in_path(path[-1:]) & LINK_WORDS
                says_so = re.search(r"(?i)\b(ur[il]|link)\b", text) and not re.search(
                    r"(?i)cursor|token", text
                )
                if (is_named or says_so) and self.schemas.kinds(schema) == {"string"}:
                    return ".".join(path)
        return next((name for name in self.headers() if name.lower() == "link"), None)

    def declared_page(self) -> DeclaredPage:
        item_keys = []
        for name, field in self.schemas.fields(self.item_schema()).schemas.items():
            has_id = "id" in self.schemas.fields(field).schemas
            item_keys += [name, f"{name}.id"] if has_id else [name]
        link = self.next_link()
        keys = {
            path: self.schemas.kinds(schema)
            for path, schema in self.single_values().items()
            if ".".join(path) != link
        }
        return DeclaredPage(keys, tuple(item_keys), self.has_more_key(), self.is_declared)
