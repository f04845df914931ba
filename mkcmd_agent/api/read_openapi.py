"""Reading a whole OpenAPI document into endpoints with names."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from mkcmd_agent.api.infer.candidate import Candidate
from mkcmd_agent.api.infer.naming import Name, precedence, proposed_names
from mkcmd_agent.api.infer.operation_words import OperationWords, singular
from mkcmd_agent.api.infer.page_parameters import candidates_among
from mkcmd_agent.api.infer.replies import ReplyReader
from mkcmd_agent.api.list_setting import ListSetting
from mkcmd_agent.api.model import Access, Endpoint
from mkcmd_agent.api.openapi import prose
from mkcmd_agent.api.openapi.document import Document, Unsupported, as_list, as_node, text_of
from mkcmd_agent.api.openapi.files import invalid_document
from mkcmd_agent.api.openapi.input_builder import InputBuilder
from mkcmd_agent.api.openapi.operations import Operation, operations_of
from mkcmd_agent.api.openapi.parameters import ParameterReader
from mkcmd_agent.api.openapi.request_body import BodyReader
from mkcmd_agent.api.openapi.schemas import Schemas
from mkcmd_agent.api.openapi.security import Security
from mkcmd_agent.api.openapi.servers import Servers
from mkcmd_agent.api.settings import ApiSettings, OperationSetting
from mkcmd_agent.project.names import dashed

MAX_SUMMARY = 160  # bytes
MAX_DESCRIPTION = 600
MAX_GROUP_CONTENTS = 70
MAX_INPUTS = 500


class NamedOperation(NamedTuple):
    """One operation, with its preferred name and its endpoint."""

    operation_words: OperationWords
    name: Name
    endpoint: Endpoint | str  # or the reason why it is skipped

    @property
    def operation(self) -> Operation:
        return self.operation_words.operation


class ApiDocument:
    def __init__(self, file: Path, settings: ApiSettings) -> None:
        self.document, self.settings = Document(file), settings
        operations, self.unreadable_paths = operations_of(self.document)
        if not operations:
            reason = next(iter(self.unreadable_paths.values()), "it has no operation")
            raise invalid_document(file, reason)
        self.entries = settings.by_operation(list(map(str, operations)))
        self.excluded = settings.excluded(list(map(str, operations)))
        self.schemas, self.security = Schemas(self.document), Security(self.document, operations)
        self.servers = Servers(self.document, operations)
        self.access = Access(*self.servers.url_and_base_path(), self.security.credentials)
        methods = Counter(each.path for each in operations)
        all_words = [OperationWords(each, is_alone=methods[each.path] == 1) for each in operations]
        all_words.sort(key=lambda each: precedence(each, methods))
        endpoints = list(map(self.endpoint_of, all_words))
        self.apply_shared_settings([each for each in endpoints if isinstance(each, Endpoint)])
        names = proposed_names(
            all_words, [e if isinstance(e, Endpoint) else None for e in endpoints]
        )
        self.operations = [
            NamedOperation(*each) for each in zip(all_words, names, endpoints, strict=True)
        ]

    def endpoint_of(self, operation_words: OperationWords) -> Endpoint | str:
        """Return an operation's endpoint, or the reason why it cannot be a command."""
        try:
            return self.read_endpoint(operation_words)
        except Unsupported as reason:
            return str(reason)
        except RecursionError:
            return "its schemas are nested too deep"

    def read_endpoint(self, operation_words: OperationWords) -> Endpoint:
        operation = operation_words.operation
        if operation.method.upper() == "TRACE":
            raise Unsupported("TRACE would echo the credentials")
        if not re.fullmatch(r"[A-Za-z-]+", operation.method) or operation.method == "CONNECT":
            raise Unsupported("its method cannot be sent")
        summary, description = summary_and_description(operation_words)
        setting = self.entries.get(str(operation), OperationSetting())
        effect = setting.effect or operation_words.effect()
        endpoint = Endpoint(operation.method, "", effect, setting.summary or summary, description)
        endpoint.deprecated = operation.node.get("deprecated") is True
        endpoint.base = self.servers.base_of(operation)
        endpoint.auth = self.security.alternative_for(operation)
        builder = InputBuilder(self.schemas, self.security)
        ParameterReader(builder, operation).fill(endpoint)
        BodyReader(builder, operation, endpoint).fill()
        if len(endpoint.inputs) > MAX_INPUTS:
            raise Unsupported(f"it has more than {MAX_INPUTS} inputs")
        candidates = candidates_among(builder.declared, self.schemas)
        if setting.pagination and setting.pagination.is_paginated:
            is_write = setting.effect == "write"
            self.check_setting(str(operation), setting.pagination, endpoint, candidates, is_write)
        reply = ReplyReader(self.schemas, operation_words, candidates, setting)
        reply.fill(endpoint)
        self.settings.check_columns(str(operation), setting.columns or [], reply.item_keys)
        endpoint.columns = setting.columns or endpoint.columns
        return endpoint

    def apply_shared_settings(self, endpoints: list[Endpoint]) -> None:
        """Apply `hide` and `env` of api.toml. Each of their names must match an input."""
        settings = self.settings
        inputs = [each for endpoint in endpoints for each in endpoint.inputs]
        optional = {each.api_name.lower() for each in inputs if not each.required}
        in_paths = {each.api_name for each in inputs if each.location == "path"}
        for name in settings.hide:
            if name.lower() not in optional:
                raise settings.unmatched(
                    f'"{name}" in `hide`', name, "no optional parameter", optional
                )
        for name in settings.env.keys() - in_paths:
            raise settings.unmatched(f"`{name}` under [env]", name, "no path parameter", in_paths)
        for each in inputs:
            each.env = settings.env.get(each.api_name) if each.location == "path" else None
        hidden = set(map(str.lower, settings.hide))
        for endpoint in endpoints if hidden else ():
            kept = [e for e in endpoint.inputs if e.required or e.api_name.lower() not in hidden]
            names = {each.api_name for each in kept}
            endpoint.inputs, endpoint.clearable = (
                kept,
                [n for n in endpoint.clearable if n in names],
            )

    def check_setting(
        self,
        key: str,
        setting: ListSetting,
        endpoint: Endpoint,
        candidates: list[Candidate],
        is_write: bool,
    ) -> None:
        """Refuse a `pagination` in api.toml that this operation cannot have."""
        if (
            endpoint.method not in ("GET", "POST", "QUERY")
            or endpoint.effect == "destroy"
            or is_write
        ):
            reason = f'["{key}"] has a pagination, but it changes data'
            raise self.settings.invalid(reason, "The next page of a write is never requested.")
        inputs = [each.api_name for each in endpoint.inputs if each.location != "path"]
        for name in setting.pagination.parameters if setting.pagination else ():
            known = [*inputs, *(each.name for each in candidates)]
            if name not in known and name.partition(".")[0] not in inputs:
                hint = f"It has: {', '.join(dict.fromkeys(known)) or 'none'}."
                raise self.settings.invalid(f'["{key}"] has no parameter `{name}`', hint)

    def group_summary(self, nouns: list[str], contents: list[str]) -> str:
        """Return the summary of a group: its tag's description, or else the names in it."""
        for tag in map(as_node, as_list(self.document.root.get("tags"))):
            if singular(dashed(text_of(tag.get("name")))) == singular("-".join(nouns)):
                if text := prose.brief(tag.get("description"), MAX_SUMMARY):
                    return text
        return prose.listed(contents, MAX_GROUP_CONTENTS)

    def title(self) -> str:
        return prose.brief(as_node(self.document.root.get("info")).get("title"), MAX_SUMMARY)


def summary_and_description(operation_words: OperationWords) -> tuple[str, list[str]]:
    """Return a command's one-line summary, and at most one more paragraph of help."""
    node, item = operation_words.operation.node, operation_words.operation.item
    paragraphs = [
        *prose.paragraphs_of(node.get("summary")),
        *prose.paragraphs_of(node.get("description")),
    ]
    notes = [each for each in paragraphs if re.match(r"(?i)note\b", each)]
    main = [each for each in dict.fromkeys(paragraphs) if each not in notes]
    for fallback in (
        " ".join(operation_words.id_words),
        item.get("summary"),
        f"call {operation_words.operation}",
    ):
        main = main or prose.paragraphs_of(fallback)
    summary = prose.shortened(prose.first_sentence(main[0]), MAX_SUMMARY)
    # Further down come lists, tables and what introduces them.
    more = [main[0].removeprefix(summary), *main[1:2], *notes[:1]]
    rest = " ".join(each for each in more if "following" not in each).strip()
    return summary, [prose.shortened(rest, MAX_DESCRIPTION)] if rest else []
