"""`add --http`: an endpoint from a line such as `GET /issues/{number:int}?state={state?}`."""

import re
from urllib.parse import unquote

from mkcmd_agent.api.infer.candidate import Candidate
from mkcmd_agent.api.infer.effects import effect_of
from mkcmd_agent.api.infer.pagination import DeclaredPage, choose_pagination, unknown_pagination
from mkcmd_agent.api.model import ANY, METHODS, TEXT, Endpoint, Input, Kind, Location, ValueType
from mkcmd_agent.api.parameter_names import RESERVED, flag_names
from mkcmd_agent.codegen import stubs
from mkcmd_agent.codegen.placeholders import Placeholder, default_value, parse_placeholder
from mkcmd_agent.codegen.quoting import require_text
from mkcmd_agent.project.names import words_in
from mkcmd_agent.runtime.core import UsageError
from mkcmd_agent.runtime.core.declare.routes import route_name, route_segments

PLACEHOLDER = re.compile(r"\{[^{}]*\}")
KINDS: dict[str, Kind] = {
    "str": "text",
    "path": "text",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
}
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
        raise invalid("it has a `#`, or a brace that is not part of a placeholder")
    path, *queries = re.split(r"\?(?![^{}]*\})", target, maxsplit=1)
    placeholders = {text: parse_placeholder(text, invalid) for text in PLACEHOLDER.findall(path)}
    inputs = [
        placeholder_input(placeholder, placeholder.name, "path")
        for placeholder in placeholders.values()
    ]
    for pair in re.split(r"&(?![^{}]*\})", queries[0]) if queries else ():
        inputs.append(query_input(pair))

    verb = words_in(route_name(route).split()[-1])
    action = words_in(re.split(r"[/.:]", PLACEHOLDER.sub("-", path))[-1])
    endpoint = Endpoint(
        method,
        PLACEHOLDER.sub(lambda found: in_path(placeholders[found[0]]), path),
        effect_of(method, verb, action[:1]),
        summary or f"Call {method} {path}.",
        inputs=inputs,
    )
    if method in ("POST", "PUT", "PATCH"):
        endpoint.body = "json"
        about = "The request's body, as JSON."
        inputs.append(Input("body", "body", ANY, False, about, from_file=True, name="body"))
    if method == "GET" and endpoint.effect == "read":
        read_pagination(endpoint, is_named_list=verb[:1] == ["list"])
    check_names(endpoint, route)
    return endpoint


def read_pagination(endpoint: Endpoint, *, is_named_list: bool) -> None:
    """Make the endpoint a list if its query has a page, an offset or a cursor, or its
    name says so.
    """
    candidates = [
        Candidate(each.api_name, each.type.kind != "text", is_required=each.is_constant)
        for each in endpoint.inputs
        if each.location == "query" and each.type.kind in ("text", "integer", "number")
    ]
    endpoint.pagination = choose_pagination(candidates, DeclaredPage())
    if endpoint.pagination or is_named_list:
        endpoint.reply = "page"
        endpoint.pagination = endpoint.pagination or unknown_pagination(candidates, DeclaredPage())


def in_path(placeholder: Placeholder) -> str:
    return f"{{{placeholder.name}{':path' if placeholder.kind == 'path' else ''}}}"


def query_input(pair: str) -> Input:
    api_name, _, value = ("", "", pair) if PLACEHOLDER.fullmatch(pair) else pair.partition("=")
    if PLACEHOLDER.fullmatch(value):
        placeholder = parse_placeholder(value, invalid)
        return placeholder_input(
            placeholder, unquote(api_name) or placeholder.name.rstrip("_"), "query"
        )
    if "{" in pair or not api_name:
        raise invalid(f"in {pair!r}, a placeholder must be the whole value, after a name")
    constant = unquote(value)
    return Input(
        unquote(api_name), "query", TEXT, required=True, default=constant, is_constant=True
    )


def placeholder_input(placeholder: Placeholder, api_name: str, location: Location) -> Input:
    if location == "path" and placeholder.varies:
        raise invalid(f"{{{placeholder.name}}} is in the path, which needs exactly one value")
    item = ValueType(KINDS[placeholder.kind])
    return Input(
        api_name,
        location,
        ValueType("list", (item,)) if placeholder.many else item,
        required=not placeholder.optional
        and (placeholder.kind != "bool" or placeholder.default is not None),
        help=stubs.describe_name(placeholder.name),
        sample=[placeholder.name.strip("_").upper() if item == TEXT else "1"],
        default=None if placeholder.default is None else default_value(placeholder),
        name=placeholder.name,
    )


def check_names(endpoint: Endpoint, route: str) -> None:
    taken = RESERVED | flag_names(set(endpoint.own_flags()))
    taken |= {"body_file"} if endpoint.body else set()
    for each in endpoint.inputs:
        if each.name.rstrip("_") in taken:
            raise invalid(f"the name `{each.name}` is taken", "Rename that placeholder.")
        taken |= {each.name.rstrip("_"), f"no_{each.name}"} if each.name else set()
    single = [
        each.name for each in endpoint.inputs if each.type.kind not in ("list", "boolean", "any")
    ]
    for segment in route_segments(route):
        if segment not in single:
            raise invalid(f"the route has <{segment}>, so the path needs {{{segment}}}")
