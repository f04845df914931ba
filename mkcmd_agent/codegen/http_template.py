"""`add --http`: an endpoint from a line such as `GET /issues/{number:int}?state={state?}`."""

import re
from urllib.parse import unquote

from mkcmd_agent.codegen import stubs
from mkcmd_agent.codegen.endpoints import RESERVED, Endpoint, Input, Place
from mkcmd_agent.codegen.http_paging import paging_by_names
from mkcmd_agent.codegen.http_verbs import effect_of
from mkcmd_agent.codegen.quoting import python_string, require_text
from mkcmd_agent.project.names import words_in
from mkcmd_agent.runtime.core import Scalar, UsageError, route_name, route_segments

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
KINDS = {"str": str, "int": int, "float": float, "bool": bool, "path": str}
PLACEHOLDER = re.compile(
    r"\{(?P<name>\w+)(?::(?P<kind>\w+))?(?P<many>\.\.\.)?(?:(?P<optional>\?)|=(?P<default>[^{}]*))?\}"
)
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
    inputs = [
        placeholder_input(found, found["name"], "path") for found in PLACEHOLDER.finditer(path)
    ]
    for pair in re.split(r"&(?![^{}]*\})", queries[0]) if queries else ():
        inputs.append(query_input(pair))

    verb = words_in(route_name(route).split()[-1])
    action = words_in(re.split(r"[/.:]", PLACEHOLDER.sub("-", path))[-1])
    endpoint = Endpoint(
        method,
        PLACEHOLDER.sub(lambda m: f"{{{m['name']}{':path' if m['kind'] == 'path' else ''}}}", path),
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


def query_input(pair: str) -> Input:
    if found := PLACEHOLDER.fullmatch(pair):
        return placeholder_input(found, found["name"].rstrip("_"), "query")
    wire, _, value = pair.partition("=")
    if found := PLACEHOLDER.fullmatch(value):
        return placeholder_input(found, unquote(wire), "query")
    if "{" in pair or not wire:
        raise invalid(f"in {pair!r}, a placeholder must be the whole value, after a name")
    constant = python_string(unquote(value))
    return Input(unquote(wire), "query", "str", required=True, default=constant, is_constant=True)


def placeholder_input(found: re.Match[str], wire: str, place: Place) -> Input:
    name, kind, default = found["name"], found["kind"] or "str", found["default"]
    if fault := stubs.parameter_fault(name):
        raise invalid(fault)
    if kind not in KINDS:
        raise invalid(f"the type in {found[0]} is none of {', '.join(KINDS)}")
    if place == "path" and (found["many"] or found["optional"] or kind == "bool"):
        raise invalid(f"{found[0]} is in the path, which needs exactly one value")
    if found["many"] and default is not None:
        raise invalid(f"in {found[0]}, a list takes no default")
    try:
        value = None if default is None else Scalar(KINDS[kind]).parse(default)
    except ValueError:
        raise invalid(f"the default in {found[0]} is not of type {kind}") from None
    annotation = KINDS[kind].__name__
    return Input(
        wire,
        place,
        f"list[{annotation}]" if found["many"] else annotation,
        required=not found["optional"] and (kind != "bool" or default is not None),
        help=stubs.describe_name(name),
        sample=[name.strip("_").upper() if annotation == "str" else "1"],
        default=python_string(value) if isinstance(value, str) else default and repr(value),
        name=name,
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
