"""A route for each operation: nouns from its path, then a verb."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from mkcmd_agent.api.infer.operation_words import (
    PARAMETER,
    PLAIN_VERBS,
    OperationWords,
    is_plural,
    singular,
)
from mkcmd_agent.api.model import Endpoint
from mkcmd_agent.api.openapi.parameters import PLACEHOLDER
from mkcmd_agent.api.parameter_names import snake_case
from mkcmd_agent.project.names import DEVICE_NAMES, dashed, words_in
from mkcmd_agent.runtime.core import default_tool_name, parent_groups
from mkcmd_agent.runtime.core.declare.loading import SURFACE_ROUTES
from mkcmd_agent.runtime.core.declare.routes import CORE_ROUTES, route_name
from mkcmd_agent.runtime.surfaces.mcp.spool import RESULT_READER

MAX_NOUNS = 6
MAX_WORD_LENGTH = 40
MIN_SCOPE_SIZE = 20  # operations
MIN_GROUP_SIZE = 4
VERSION = r"v?\d[\d-]*(-?(alpha|beta)\d*)?"
RESERVED_FIRST_WORDS = {route.split()[0] for route in CORE_ROUTES + SURFACE_ROUTES}
ANY_REQUEST = "api"  # the command that sends any request
FILLER = {"a", "an", "the", "of", "to", "on", "and", "or", "is", "s", "method", "api"}


class Name(NamedTuple):
    nouns: tuple[str, ...]
    verb: str

    def __str__(self) -> str:
        return " ".join([*self.nouns, self.verb])


def proposed_names(all_words: list[OperationWords], endpoints: list[Endpoint | None]) -> list[Name]:
    """Return the preferred name of each operation. `Routes` resolves the duplicates."""
    collections = {tuple(each.segments[:-1]) for each in all_words if each.ends_open}
    verbs = [
        each.verb(endpoint, has_items=tuple(each.segments) in collections)
        for each, endpoint in zip(all_words, endpoints, strict=True)
    ]
    paths = without_prefix([each.segments for each in all_words])
    paths = without_scope(paths, [each.operation.tags for each in all_words])
    names = [name_of(*each) for each in zip(all_words, paths, verbs, strict=True)]
    taken = set(names)
    for index, (name, endpoint) in enumerate(zip(names, endpoints, strict=True)):
        as_list = Name(name.nouns, "list")  # `POST /runs/filter` is how some APIs list their runs
        if name.verb in ("filter", "query") and endpoint and endpoint.is_list:
            names[index] = name if as_list in taken else as_list
            taken.add(as_list)
    commands = {(*name.nouns, name.verb) for name in names}
    group_sizes = Counter(name.nouns[0] for name in names)
    return [
        Name((), name.nouns[0])
        if group_sizes[name.nouns[0]] == 1 and needs_no_verb(name, path)
        else beside_commands(name, commands)
        for name, path in zip(names, paths, strict=True)
    ]


def needs_no_verb(name: Name, path: list[str]) -> bool:
    """Whether an operation that is alone in its group reads better as one word: `version`."""
    return (
        list(name.nouns) == path
        and name.verb in ("get", "run")
        and not is_plural(path[0])
        and not path[1:]
    )


def nouns_in(path: list[str]) -> list[str]:
    return [each for each in path if each != PARAMETER]


def without_prefix(paths: list[list[str]]) -> list[list[str]]:
    """Remove a prefix such as `/api/v1` from the paths, since it tells no command from another."""
    versions = {each for path in paths for each in path[:2] if re.fullmatch(VERSION, each)}
    noise = {"api", "apis", "rest", *(versions if len(versions) == 1 else ())}
    shortened = []
    for path in paths:
        while path and path[0] in noise and nouns_in(path[1:]):
            path = path[1:]
        shortened.append(path)
    return shortened


def without_scope(paths: list[list[str]], tags: list[list[str]]) -> list[list[str]]:
    """Remove a scope that much of the API lies under:

    `/repos/{owner}/{repo}/issues` is `issues`.
    """

    def split(path: list[str]) -> tuple[str, list[str]]:
        rest = path[1:]
        while rest[:1] == [PARAMETER]:
            rest = rest[1:]
        return (path[0], rest) if path[1:2] == [PARAMETER] and rest else ("", path)

    parts = list(map(split, paths))
    sizes = Counter(scope for scope, _ in parts if scope)
    main, size = sizes.most_common(1)[0] if sizes else ("", 0)
    is_large = size >= MIN_SCOPE_SIZE and size * 3 >= len(paths)
    inside = Counter(rest[0] for scope, rest in parts if scope and scope == main)
    outside = Counter(path[0] for path in paths if path)
    tagged = {
        rest[0]
        for (scope, rest), own in zip(parts, tags, strict=True)
        if scope and singular(rest[0]) in [singular(dashed(tag)) for tag in own]
    }
    free = {
        noun
        for noun, number in inside.items()
        if (noun in tagged or (is_large and number >= MIN_GROUP_SIZE))
        and number >= 5 * outside[noun]
    }
    return [
        rest if scope and scope == main and rest[0] in free else path
        for path, (scope, rest) in zip(paths, parts, strict=True)
    ]


def name_of(operation_words: OperationWords, path: list[str], verb: str) -> Name:
    """Return an operation's name, from the nouns of its shortened path and its verb."""
    nouns = nouns_in(path)
    tags = list(filter(None, map(dashed, operation_words.operation.tags)))
    if operation_words.is_action and (nouns[1:] or tags[:1] not in ([], nouns)):
        verb = nouns.pop()
    elif operation_words.is_action and verb == operation_words.last:  # it must be the noun too
        verb = "get" if operation_words.effect() == "read" else "run"
    elif nouns[:1] == ["search"] and len(nouns) == 2 and operation_words.method == "GET":
        verb = nouns.pop()
    elif verb in nouns[1:]:  # `points search-groups`
        start = nouns.index(verb, 1)
        nouns, verb = nouns[:start], "-".join(nouns[start:])
    elif nouns[1:] and not operation_words.ends_open:
        is_its_noun = (
            operation_words.is_alone and verb not in PLAIN_VERBS and nouns[-1].startswith(verb)
        )
        if is_its_noun or verb in (nouns[-1], f"un{nouns[-1]}", f"re{nouns[-1]}"):
            nouns.pop()  # `dismissals dismiss`, `lock unlock`, `name rename`
    nouns = [each for index, each in enumerate(nouns) if each not in nouns[index - 1 : index]]
    nouns = nouns or tags[:1] or ["root"]
    nouns = nouns if len(nouns) <= MAX_NOUNS else nouns[:1] + nouns[1 - MAX_NOUNS :]
    if nouns[0] in RESERVED_FIRST_WORDS:
        nouns[0] += "-api"
    elif nouns[0] == ANY_REQUEST:
        nouns[0] = "root"
    return Name(tuple(map(safe_word, nouns)), safe_word("run-index" if verb == "index" else verb))


def safe_word(word: str) -> str:
    """Shorten a word, and prefix it if it starts with a digit or is a Windows device name."""
    word = word[:MAX_WORD_LENGTH].rstrip("-")
    return f"api-{word}" if word[0].isdigit() or re.fullmatch(DEVICE_NAMES, word) else word


def beside_commands(name: Name, commands: set[tuple[str, ...]]) -> Name:
    """Rename a command whose group is itself a command:

    `pulls merge get` becomes `pulls get-merge`.
    """
    for length in range(2, len(name.nouns) + 1):
        if name.nouns[:length] in commands:
            rest = name.nouns[length - 1 :]
            words = rest if name.verb in (rest[0], "create") else (name.verb, *rest)
            words = (name.verb, *rest) if len(words) == 1 else words
            return Name(name.nouns[: length - 1], safe_word("-".join(words)))
    return name


class Routes:
    """Hands out routes that conflict with no existing command, group or MCP tool."""

    def __init__(self, present: list[str], group: str, max_tool_length: int) -> None:
        self.opening, self.max_tool_length = group.split(), max_tool_length
        self.names: set[str] = set()
        self.groups: set[str] = set()
        self.tools = {RESULT_READER}
        self.with_folders: set[str] = set()  # our commands of one word, which may become groups
        for route in present:
            self.add(route_name(route))

    def add(self, name: str) -> None:
        self.names.add(name)
        self.groups.update(parent_groups(name))
        self.tools.add(default_tool_name(name))

    def is_plain_command(self, name: str) -> bool:
        return name in self.names and name not in self.with_folders

    def conflict(self, name: str) -> str | None:
        """Return what keeps a name that the owner has chosen from being a new route."""
        if default_tool_name(name) in self.tools:
            return "another command has that name, or the same MCP tool name"
        if name in self.groups and " " in name:
            return "a group has that name"
        if name.split()[0] in RESERVED_FIRST_WORDS:
            return f"`{name.split()[0]}` is built in"
        command = next(filter(self.is_plain_command, parent_groups(name)), None)
        return command and f"`{command}` is a command, and cannot be a group too"

    def claim(
        self, name: Name, operation_words: OperationWords, conflicting: OperationWords | None
    ) -> str:
        """Return a free route for a name.

        `conflicting` is the operation that owns the name, if another does.
        """
        words = list(self.opening)
        for noun in name.nouns:
            while self.is_plain_command(" ".join([*words, noun])):
                noun += "-api"
            words.append(noun)
        routes = (
            " ".join([*words, verb]) for verb in candidate_verbs(name, operation_words, conflicting)
        )
        route = next(
            r for r in routes if r not in self.groups and default_tool_name(r) not in self.tools
        )
        self.add(route)
        return route

    def short_tool(self, route: str) -> str | None:
        """Return a shorter MCP tool name if the default is too long for hosts, or else None."""
        words = default_tool_name(route).split("_")
        if len("_".join(words)) <= self.max_tool_length:
            return None
        while len("_".join(words)) > self.max_tool_length and len(words) > 2:
            del words[(len(words) - 1) // 2]
        endings = (f"_{number}" if number > 1 else "" for number in count(1))
        tools = ("_".join(words)[: max(self.max_tool_length - len(e), 1)] + e for e in endings)
        tool = next(each for each in tools if each not in self.tools)
        self.tools.add(tool)
        return tool


def candidate_verbs(
    name: Name, operation_words: OperationWords, conflicting: OperationWords | None
) -> Iterator[str]:
    """Yield the verbs to try when two operations would get the same command name.

    The plain verb comes first. Each later one adds words that the `conflicting` operation lacks.
    """
    yield name.verb
    used_words = (
        {singular(word) for word in words_in(str(name))} | FILLER | {operation_words.id_verb}
    )

    def new_words(own: list[str], others: list[str]) -> list[str]:
        known = used_words | set(map(singular, others))
        return [word for word in own if singular(word) not in known]

    def placeholders(each: OperationWords) -> list[str]:
        return list(map(snake_case, PLACEHOLDER.findall(each.operation.template)))

    conflicting = conflicting or OperationWords(
        replace(operation_words.operation, path="", node={}), is_alone=True
    )
    by_id = new_words(operation_words.id_words, conflicting.id_words)
    by_placeholders = words_in(
        " ".join(
            each for each in placeholders(operation_words) if each not in placeholders(conflicting)
        )
    )
    by_summary = new_words(operation_words.summary_words[1:], conflicting.summary_words)
    is_collection_of_other = conflicting.segments == [
        *operation_words.segments,
        PARAMETER,
    ] and is_plural(operation_words.last)
    by_scope = (
        ["all" if operation_words.method == "DELETE" else "many"] if is_collection_of_other else []
    )
    by_scope += ["global"] if conflicting.segments[2:] == operation_words.segments else []
    by_path = new_words(
        words_in(operation_words.operation.path), words_in(conflicting.operation.path)
    )
    by_method = (
        ["by", operation_words.method.lower()]
        if conflicting.method != operation_words.method
        else []
    )
    by_placeholders = by_placeholders and ["by", *by_placeholders[:4]]
    for words in (by_id[:4], by_scope, by_placeholders, by_summary[:1], by_path[:3], by_method):
        if words and words[-1] not in ("by", "for", "in", "with", "from"):
            yield safe_word("-".join([name.verb, *words]))
    yield from (f"{name.verb}-{number}" for number in count(2))


def precedence(operation_words: OperationWords, methods: Counter[str]) -> tuple[object, ...]:
    """Return a sort key that decides which operation gets a contested name, whatever
    their order.
    """
    operation = operation_words.operation
    return (
        operation.node.get("deprecated") is True,
        "all" in operation_words.id_words and operation.method != "GET",
        operation_words.segments[-2:] == [PARAMETER, PARAMETER],
        operation.method != "GET",
        -methods[operation.path],
        operation_words.segments.count(PARAMETER),
        len(operation.path),
        str(operation),
    )
