"""`add --http`: an endpoint from a line such as `GET /issues/{number:int}?state={state?}`."""

import re
from urllib.parse import unquote

from mkcmd_agent.codegen import stubs
from mkcmd_agent.codegen.endpoints import METHODS, RESERVED, Endpoint, Input, Place
from mkcmd_agent.codegen.http_paging import paging_by_names
from mkcmd_agent.codegen.http_verbs import effect_of
from mkcmd_agent.codegen.placeholders import KINDS, Placeholder, default_source, parse_placeholder
from mkcmd_agent.codegen.quoting import python_string, require_text
from mkcmd_agent.project.names import words_in
from mkcmd_agent.runtime.core import UsageError, route_name, route_segments

PLACEHOLDER = re.compile(r"\{[^{}]*\}")
SYNTAX = (
    "Write it as 'GET /issues/{number:int}' or 'GET /files/{name:path}?ref={ref?}&n={n:int=10}'."
    " The host goes in the setup."
)


def invalid(reason: str, hint: str = SYNTAX) -> UsageError:
    return UsageError(f"Invalid value for --http: {reason}.", hint)


def parse_endpoint(template: str, route: str, summary: str) -> Endpoint:
    require_text(template, "--http")
    words = template.split()
    if len(words) != 2 or words[0].upper() not in METHODS or not re.match(r"/(?!/)", words[1]):
        raise invalid("it must be a method, and a path that starts with a slash")
    method, target = words[0].upper(), words[1]
    if re.search(r"[{}#]", PLACEHOLDER.sub("", target)):
        raise invalid("a brace is no part of a placeholder, or there is a `#`")
    path, *queries = re.split(r"\?(?![^{}]*\})", target, maxsplit=1)
    holes = {text: parse_placeholder(text, invalid) for text in PLACEHOLDER.findall(path)}
    inputs = [placeholder_input(hole, hole.name, "path") for hole in holes.values()]
    for pair in re.split(r"&(?![^{}]*\})", queries[0]) if queries else ():
        inputs.append(query_input(pair))

    verb = words_in(route_name(route).split()[-1])
    action = words_in(re.split(r"[/.:]", PLACEHOLDER.sub("-", path))[-1])
    endpoint = Endpoint(
        method,
        PLACEHOLDER.sub(lambda found: in_path(holes[found[0]]), path),
        effect_of(method, verb, action[:1]),
        summary or f"Call {method} {path}.",
        inputs=inputs,
    )
    if method in ("POST", "PUT", "PATCH"):
        endpoint.body = "json"
        about = "The request's body, as JSON."
        inputs.append(Input("body", "body", "Any", required=False, help=about, name="body"))
    if method == "GET" and endpoint.effect == "read":
        query = {each.wire: each.annotation for each in inputs if each.place == "query"}
        endpoint.paging = paging_by_names(query)
        endpoint.is_paged = bool(endpoint.paging) or verb[:1] == ["list"]
    check_names(endpoint, route)
    return endpoint


def in_path(hole: Placeholder) -> str:
    return f"{{{hole.name}{':path' if hole.kind == 'path' else ''}}}"


def query_input(pair: str) -> Input:
    wire, _, value = ("", "", pair) if PLACEHOLDER.fullmatch(pair) else pair.partition("=")
    if PLACEHOLDER.fullmatch(value):
        hole = parse_placeholder(value, invalid)
        return placeholder_input(hole, unquote(wire) or hole.name.rstrip("_"), "query")
    if "{" in pair or not wire:
        raise invalid(f"in {pair!r}, a placeholder must be the whole value, after a name")
    constant = python_string(unquote(value))
    return Input(unquote(wire), "query", "str", required=True, default=constant, is_constant=True)


def placeholder_input(hole: Placeholder, wire: str, place: Place) -> Input:
    if place == "path" and hole.varies:
        raise invalid(f"{{{hole.name}}} is in the path, which needs exactly one value")
    annotation = KINDS[hole.kind].__name__
    return Input(
        wire,
        place,
        f"list[{annotation}]" if hole.many else annotation,
        required=not hole.optional and (hole.kind != "bool" or hole.default is not None),
        help=stubs.describe_name(hole.name),
        sample=[hole.name.strip("_").upper() if annotation == "str" else "1"],
        default=None if hole.default is None else default_source(hole),
        name=hole.name,
    )


def check_names(endpoint: Endpoint, route: str) -> None:
    taken = RESERVED | endpoint.own_flags()
    for each in endpoint.inputs:
        if each.name.rstrip("_") in taken:
            raise invalid(f"the name `{each.name}` is taken", "Give the placeholder another.")
        taken |= {each.name.rstrip("_"), f"no_{each.name}"} if each.name else set()
    single = [each.name for each in endpoint.inputs if each.annotation in ("str", "int", "float")]
    for segment in route_segments(route):
        if segment not in single:
            raise invalid(f"the route has <{segment}>, so the path needs {{{segment}}}")
