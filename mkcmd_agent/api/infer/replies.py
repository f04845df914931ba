"""What an operation's reply is: a page of a list, a stream, a file, or some other value."""

import re
from itertools import filterfalse

from mkcmd_agent.api.infer.candidate import Candidate
from mkcmd_agent.api.infer.columns import columns_of
from mkcmd_agent.api.infer.list_reply import ListReply
from mkcmd_agent.api.infer.operation_words import OperationWords
from mkcmd_agent.api.infer.pagination import choose_pagination, unknown_pagination
from mkcmd_agent.api.model import Endpoint
from mkcmd_agent.api.openapi import prose
from mkcmd_agent.api.openapi.document import BrokenReference, Node, Unsupported, text_of
from mkcmd_agent.api.openapi.media_types import JSON, is_sendable, may_be_json
from mkcmd_agent.api.openapi.schemas import Schemas, is_binary
from mkcmd_agent.api.settings import OperationSetting
from mkcmd_agent.project.names import words_in
from mkcmd_agent.runtime.client.bodies import bare_media_type, is_json_type
from mkcmd_agent.runtime.client.event_streams import is_stream_type
from mkcmd_agent.runtime.client.page_reply import ListLayout

MAX_KEY_BYTES = 700
WRAPPERS = ("data", "result", "response", "_embedded")
FILE_WORDS = {"download", "archive", "tarball", "zipball"}
TEXT_TYPES = r"text/|.*[/+](xml|yaml|json|sdp|diff|patch|sha|html|raw|object)$|\*/\*"


class ReplyReader:
    """Describes an operation's reply in its endpoint, which must already have its inputs."""

    def __init__(
        self,
        schemas: Schemas,
        operation_words: OperationWords,
        candidates: list[Candidate],
        setting: OperationSetting,
    ) -> None:
        self.schemas, self.operation_words = schemas, operation_words
        self.operation = operation_words.operation
        self.candidates, self.setting = candidates, setting.pagination
        self.effect = setting.effect
        self.item_keys: list[str] = []  # those that the document declares for a list's items

    def fill(self, endpoint: Endpoint) -> None:
        try:
            self.read(endpoint, self.operation.reply())
        except BrokenReference:
            raise
        except Unsupported:  # the reply is described in another file, and is passed on all the same
            self.read(endpoint, {})

    def read(self, endpoint: Endpoint, content: dict[str, Node]) -> None:
        json_types = list(filter(may_be_json, content))
        stream_types = list(filter(is_stream_type, content))
        schema = content[json_types[0]].get("schema") if json_types else None
        is_set_as_list = self.setting is not None and self.setting.is_paginated
        if endpoint.method == "HEAD":
            return
        if not is_set_as_list and self.is_file(endpoint, content, schema):
            endpoint.reply = "file"
            return
        if stream_types and not json_types and not is_set_as_list:
            endpoint.reply = "stream"
            endpoint.accept = stream_types[0] if is_sendable(stream_types[0]) else None
            return
        endpoint.accept = accepted_json(content)
        if self.setting and not self.setting.is_paginated:
            endpoint.reply = "unpaginated"
        elif is_set_as_list or ((json_types or not content) and self.may_list(endpoint)):
            reply = ListReply(self.schemas, self.operation, schema)
            self.read_list(endpoint, reply)
            schema = reply.item_schema() if endpoint.is_list else schema
        is_array = not endpoint.is_list and self.schemas.kinds(schema) == {"array"}
        if endpoint.is_list or is_array:
            item = self.schemas.items(schema) if is_array else schema
            self.item_keys = list(self.schemas.fields(item).schemas)
            endpoint.columns = columns_of(self.schemas, item, self.operation.path)
        if keys := self.keys_of(self.schemas.items(schema) if is_array else schema):
            opening = "Each item has" if endpoint.is_list or is_array else "The result has"
            endpoint.paragraphs.append(f"{opening}: {prose.listed(keys, MAX_KEY_BYTES)}")

    def may_list(self, endpoint: Endpoint) -> bool:
        if self.effect:
            return self.effect == "read"
        if endpoint.method == "POST":
            return endpoint.effect != "destroy" and self.operation_words.only_searches()
        return endpoint.method in ("GET", "QUERY") and endpoint.effect == "read"

    def read_list(self, endpoint: Endpoint, reply: ListReply) -> None:
        """Decide how a list is paginated: by api.toml, by `x-ms-pageable`, or by inference."""
        declared = reply.declared_page()
        pagination = choose_pagination(self.candidates, declared)
        layout = ListLayout(
            ".".join(reply.items_path) or None, reply.other_keys(), reply.next_link()
        )
        pageable = self.operation.node.get("x-ms-pageable")
        if self.setting:
            pagination, given = self.setting.pagination, self.setting.layout
            if given.items not in (None, layout.items):
                layout = ListLayout(other_keys=list(reply.fields) or None)
            layout = layout._replace(**{k: v for k, v in given._asdict().items() if v is not None})
        elif isinstance(pageable, dict) and (pagination or endpoint.method != "POST"):
            items = text_of(pageable.get("itemName")) or "value"
            link = text_of(pageable.get("nextLinkName")) or None
            other_keys = [key for key in reply.fields if key != items] if reply.fields else None
            pagination, layout = None, ListLayout(items, other_keys, link)
        elif endpoint.method == "POST" and not (pagination and reply.has_list):
            return
        elif not (pagination and (reply.has_list or not reply.is_declared)):
            pagination = pagination or unknown_pagination(self.candidates, declared)
            if not (reply.is_array or (reply.has_list and reply.speaks_of_more())):
                is_open = not reply.is_declared and "{" not in reply.last_segment
                may_be_list = reply.is_wrapper or is_open or (pagination and reply.likely_lists)
                if may_be_list and endpoint.method == "GET":
                    endpoint.reply, endpoint.pagination = "maybe_page", pagination
                return
        endpoint.reply, endpoint.effect = "page", "read"
        endpoint.pagination, endpoint.layout = pagination, layout

    def keys_of(self, schema: object) -> list[str]:
        """Return a reply's keys as --json-fields takes them, also those in a wrapper
        like `data`.
        """
        keys = []
        for name, field in self.schemas.fields(schema).schemas.items():
            inner = self.schemas.fields(field).schemas if name in WRAPPERS else {}
            keys += [f"{name}.{key}" for key in inner] or [name]
        return keys

    def is_file(self, endpoint: Endpoint, content: dict[str, Node], schema: object) -> bool:
        if self.schemas.fields(schema).schemas or "array" in self.schemas.kinds(schema):
            return False
        for kind in filterfalse(is_stream_type, content):
            has_bytes = any(map(is_binary, self.schemas.values(content[kind].get("schema"))))
            if has_bytes or not re.match(TEXT_TYPES, bare_media_type(kind)):
                return True
        if endpoint.method == "GET" and words_in(self.operation.id)[:1] == ["download"]:
            return not any(map(is_stream_type, content))
        if endpoint.method != "GET" or not all(map(may_be_json, content)):
            return False
        only_redirects = not content and "302" in self.operation.statuses()
        return only_redirects or bool(FILE_WORDS.intersection(words_in(self.operation.id)))


def accepted_json(content: dict[str, Node]) -> str | None:
    """Return the JSON type to ask for, unless the reply may be a web page or a stream."""
    if any(re.search(r"html|\*", kind) or is_stream_type(kind) for kind in content):
        return None
    json_types = [kind for kind in content if is_json_type(kind) and is_sendable(kind)]
    plain = [kind for kind in json_types if re.fullmatch(rf"{JSON}(; ?charset=.*)?", kind)]
    return JSON if plain else next(iter(json_types), None)
