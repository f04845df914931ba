"""A route for each operation: nouns from its path, then a verb."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from mkcmd_agent.codegen.endpoints import Endpoint, python_stem
from mkcmd_agent.openapi.inputs import PLACEHOLDER
from mkcmd_agent.openapi.wording import HOLE, PLAIN_VERBS, Wording, is_plural, singular
from mkcmd_agent.project.names import DEVICE_NAMES, dashed, words_in
from mkcmd_agent.runtime.core import CORE_ROUTES, SURFACE_ROUTES, default_tool, parents, route_name
from mkcmd_agent.runtime.surfaces.mcp.spool import READER

MAX_NOUNS = 6
MAX_WORD_LENGTH = 40
MIN_SCOPE_SIZE = 20  # operations
MIN_GROUP_SIZE = 4
VERSION = r"v?\d[\d-]*(-?(alpha|beta)\d*)?"
BUILT_IN_WORDS = {route.split()[0] for route in CORE_ROUTES + SURFACE_ROUTES}
FILLER = {"a", "an", "the", "of", "to", "on", "and", "or", "is", "s", "method", "api"}


class Name(NamedTuple):
    nouns: tuple[str, ...]
    verb: str

    def __str__(self) -> str:
        return " ".join([*self.nouns, self.verb])


def proposed_names(wordings: list[Wording], endpoints: list[Endpoint | None]) -> list[Name]:
    """Several may be the same."""
    collections = {tuple(each.segments[:-1]) for each in wordings if each.ends_open}
    verbs = [
        each.verb(endpoint, has_items=tuple(each.segments) in collections)
        for each, endpoint in zip(wordings, endpoints, strict=True)
    ]
    paths = without_prefix([each.segments for each in wordings])
    paths = without_scope(paths, [each.operation.tags for each in wordings])
    names = [name_of(*each) for each in zip(wordings, paths, verbs, strict=True)]
    commands = {(*name.nouns, name.verb) for name in names}
    return [beside_commands(name, commands) for name in names]


def nouns_in(path: list[str]) -> list[str]:
    return [each for each in path if each != HOLE]


def without_prefix(paths: list[list[str]]) -> list[list[str]]:
    """`/api/v1` tells no command from another."""
    versions = {each for path in paths for each in path[:2] if re.fullmatch(VERSION, each)}
    noise = {"api", "apis", "rest", *(versions if len(versions) == 1 else ())}
    shortened = []
    for path in paths:
        while path and path[0] in noise and nouns_in(path[1:]):
            path = path[1:]
        shortened.append(path)
    return shortened


def without_scope(paths: list[list[str]], tags: list[list[str]]) -> list[list[str]]:
    """Where much of an API lies under `/repos/{owner}/{repo}`, its `issues` need no `repos`."""

    def split(path: list[str]) -> tuple[str, list[str]]:
        rest = path[1:]
        while rest[:1] == [HOLE]:
            rest = rest[1:]
        return (path[0], rest) if path[1:2] == [HOLE] and rest else ("", path)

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


def name_of(wording: Wording, path: list[str], verb: str) -> Name:
    nouns = nouns_in(path)
    tags = list(filter(None, map(dashed, wording.operation.tags)))
    if wording.is_action and (nouns[1:] or tags[:1] not in ([], nouns)):
        verb = nouns.pop()
    elif wording.is_action and verb == wording.last:  # it must be the noun too
        verb = "get" if wording.effect() == "read" else "run"
    elif nouns[:1] == ["search"] and len(nouns) == 2 and wording.method == "GET":
        verb = nouns.pop()
    elif verb in nouns[1:]:  # `points search-groups`
        start = nouns.index(verb, 1)
        nouns, verb = nouns[:start], "-".join(nouns[start:])
    elif nouns[1:] and not wording.ends_open:
        is_its_noun = wording.is_alone and verb not in PLAIN_VERBS and nouns[-1].startswith(verb)
        if is_its_noun or nouns[-1] == verb.removeprefix("un"):
            nouns.pop()  # `dismissals dismiss`, `lock unlock`
    nouns = [each for index, each in enumerate(nouns) if each not in nouns[index - 1 : index]]
    nouns = nouns or tags[:1] or ["api"]
    nouns = nouns if len(nouns) <= MAX_NOUNS else nouns[:1] + nouns[1 - MAX_NOUNS :]
    if nouns[0] in BUILT_IN_WORDS:
        nouns[0] += "-api"
    return Name(tuple(map(safe_word, nouns)), safe_word("run-index" if verb == "index" else verb))


def safe_word(word: str) -> str:
    word = word[:MAX_WORD_LENGTH].rstrip("-")
    return f"api-{word}" if word[0].isdigit() or re.fullmatch(DEVICE_NAMES, word) else word


def beside_commands(name: Name, commands: set[tuple[str, ...]]) -> Name:
    """No command is a group too, so beside `pulls merge` stands `pulls get-merge`."""
    for length in range(2, len(name.nouns) + 1):
        if name.nouns[:length] in commands:
            rest = name.nouns[length - 1 :]
            words = rest if name.verb in (rest[0], "create") else (name.verb, *rest)
            words = (name.verb, *rest) if len(words) == 1 else words
            return Name(name.nouns[: length - 1], safe_word("-".join(words)))
    return name


class Routes:
    """Hands out routes that no other has as its name, its group or its tool."""

    def __init__(self, present: list[str], group: str, max_tool_length: int) -> None:
        self.opening, self.max_tool_length = group.split(), max_tool_length
        self.names: set[str] = set()
        self.groups: set[str] = set()
        self.tools = {READER}
        for route in present:
            self.add(route_name(route))

    def add(self, name: str) -> None:
        self.names.add(name)
        self.groups.update(parents(name))
        self.tools.add(default_tool(name))

    def claim(self, name: Name, wording: Wording, rival: Wording | None) -> str:
        """`rival` is the operation that has the best right to `name`, if that is another."""
        words = list(self.opening)
        for noun in name.nouns:
            while " ".join([*words, noun]) in self.names:  # a command of the owner's
                noun += "-api"
            words.append(noun)
        routes = (" ".join([*words, verb]) for verb in verbs_for(name, wording, rival))
        route = next(
            r for r in routes if r not in self.groups and default_tool(r) not in self.tools
        )
        self.add(route)
        return route

    def short_tool(self, route: str) -> str | None:
        """A name for its tool, where the usual one is too long for hosts."""
        words = default_tool(route).split("_")
        if len("_".join(words)) <= self.max_tool_length:
            return None
        while len("_".join(words)) > self.max_tool_length and len(words) > 2:
            del words[(len(words) - 1) // 2]
        endings = (f"_{number}" if number > 1 else "" for number in count(1))
        tools = ("_".join(words)[: max(self.max_tool_length - len(e), 1)] + e for e in endings)
        tool = next(each for each in tools if each not in self.tools)
        self.tools.add(tool)
        return tool


def verbs_for(name: Name, wording: Wording, rival: Wording | None) -> Iterator[str]:
    """Its verb, and then that with more and more of what sets it apart."""
    yield name.verb
    said = {singular(word) for word in words_in(str(name))} | FILLER | {wording.id_verb}

    def apart(own: list[str], others: list[str]) -> list[str]:
        known = said | set(map(singular, others))
        return [word for word in own if singular(word) not in known]

    def holes(each: Wording) -> list[str]:
        return list(map(python_stem, PLACEHOLDER.findall(each.operation.path)))

    rival = rival or Wording(wording.operation._replace(path="", node={}), is_alone=True)
    by_id = apart(wording.id_words, rival.id_words)
    by_holes = words_in(" ".join(each for each in holes(wording) if each not in holes(rival)))
    by_summary = apart(wording.summary_words[1:], rival.summary_words)
    is_the_whole = rival.segments == [*wording.segments, HOLE] and is_plural(wording.last)
    by_place = ["all" if wording.method == "DELETE" else "many"] if is_the_whole else []
    by_place += ["global"] if rival.segments[2:] == wording.segments else []
    by_path = apart(words_in(wording.operation.path), words_in(rival.operation.path))
    by_method = ["by", wording.method.lower()] if rival.method != wording.method else []
    by_holes = by_holes and ["by", *by_holes[:4]]
    for words in (by_id[:4], by_place, by_holes, by_summary[:1], by_path[:3], by_method):
        if words and words[-1] not in ("by", "for", "in", "with", "from"):
            yield safe_word("-".join([name.verb, *words]))
    yield from (f"{name.verb}-{number}" for number in count(2))


def precedence(wording: Wording, methods: Counter[str]) -> tuple[object, ...]:
    """Of those that want one name, the first gets it. The document's order has no say."""
    operation = wording.operation
    return (
        operation.node.get("deprecated") is True,
        "all" in wording.id_words and operation.method != "GET",
        wording.segments[-2:] == [HOLE, HOLE],
        operation.method != "GET",
        -methods[operation.path],
        wording.segments.count(HOLE),
        len(operation.path),
        str(operation),
    )
