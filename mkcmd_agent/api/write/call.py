"""The source of the one call of `Api` that a command makes."""

from mkcmd_agent.api.model import Endpoint, Input, Location, Pagination, explodes_by_default
from mkcmd_agent.codegen.quoting import python_literal, python_string

SHORT_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
OWN_KEYWORDS = {"output": "save_to", "clear": "clear", "all": "all", "dry_run": "dry_run"}


def call_expression(endpoint: Endpoint) -> str:
    function, arguments = function_and_arguments(endpoint)
    fields = inputs_at(endpoint, "field")
    files = [each for each in fields if endpoint.body == "fields" and each.type.contains("file")]
    part_types = {each.api_name: each.part_type for each in fields if each.part_type}
    expressions = {
        "path": dict_expression(inputs_at(endpoint, "path")),
        "query": dict_expression(inputs_at(endpoint, "query")),
        "headers": headers_expression(endpoint),
        **body_expressions(endpoint, [each for each in fields if each not in files]),
        "files": dict_expression(files),
        "by": endpoint.pagination and pagination_expression(endpoint.pagination),
    }
    constants = {
        **endpoint.layout._asdict(),
        "content_type": endpoint.content_type,
        "part_types": part_types or None,
        "optional_body": endpoint.is_body_optional or None,
        "hidden": endpoint.hidden_keys or None,
        "accept": endpoint.accept,
        "auth": endpoint.auth,
        "base": endpoint.base,
    }
    expressions |= {k: constant_expression(v) for k, v in constants.items() if v is not None}
    own_flags = [flag for flag in endpoint.own_flags() if flag in OWN_KEYWORDS]
    expressions |= {OWN_KEYWORDS[flag]: endpoint.own_name(flag) for flag in own_flags}
    arguments += [f"{keyword}={value}" for keyword, value in expressions.items() if value]
    return f"api.{function}({', '.join(arguments)})"


def function_and_arguments(endpoint: Endpoint) -> tuple[str, list[str]]:
    """Choose the method of `Api`, and return it with its first arguments."""
    method, path = python_string(endpoint.method), python_string(endpoint.path)
    is_get, is_read = endpoint.method == "GET", endpoint.effect == "read"
    if endpoint.reply == "page":
        return "page", [path] if is_get else [path, f"method={method}"]
    if endpoint.reply == "stream":
        return "stream", [method, path] if is_read else [method, path, "writes=True"]
    follows_no_link = is_get and endpoint.reply == "unpaginated"
    if is_get == is_read and endpoint.method in SHORT_METHODS and not follows_no_link:
        return endpoint.method.lower(), [path]
    return "read" if is_read else "write", [method, path]


def constant_expression(value: str | int | list[str] | dict[str, str]) -> str:
    if isinstance(value, dict):
        entries = (f"{python_string(key)}: {python_string(text)}" for key, text in value.items())
        return f"{{{', '.join(entries)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(python_string, value))}]"
    return python_literal(value)


def pagination_expression(pagination: Pagination) -> str:
    scheme, parameters, *_ = pagination
    keywords = {k: getattr(pagination, k) for k in ("first", "key", "last_id", "before")}
    arguments = list(map(python_string, parameters))
    arguments += [f"{k}={python_literal(v)}" for k, v in keywords.items() if v is not None]
    return f"By{scheme.title()}({', '.join(arguments)})"


def value_expression(sent: Input) -> str:
    """Return the expression that `run` sends for an input."""
    value = sent.name
    if sent.is_constant and sent.default is not None:
        value = python_literal(sent.default)
    if sent.nullable:
        return f"api.nullable({python_string(sent.name)}, {value})"
    if style := sent.style:
        arguments = [value, python_string(style.name)]
        if style.explode != explodes_by_default(style.name):
            arguments.append(f"explode={style.explode}")
        arguments += ["reserved=True"] if style.allow_reserved else []
        return f"styled({', '.join(arguments)})"
    return f"as_json({value})" if sent.as_json else value


def inputs_at(endpoint: Endpoint, location: Location) -> list[Input]:
    return [each for each in endpoint.inputs if each.location == location]


def dict_expression(inputs: list[Input], *more_entries: str, keeps_nulls: bool = False) -> str:
    """Return the dict that `run` sends for these inputs, or "" if it would be empty."""
    named = [each for each in inputs if not each.is_spread]
    entries = [f"{python_string(each.api_name)}: {value_expression(each)}" for each in named]
    own = f"{{{', '.join([*entries, *more_entries])}}}"
    spread = [f"with_nulls({e.name})" if keeps_nulls else e.name for e in inputs if e.is_spread]
    if spread:
        return f"combined({', '.join([own, *spread])})"
    return own if entries or more_entries else ""


def headers_expression(endpoint: Endpoint) -> str:
    cookies = dict_expression(inputs_at(endpoint, "cookie"))
    more_entries = [f'"Cookie": cookies({cookies})'] if cookies else []
    return dict_expression(inputs_at(endpoint, "header"), *more_entries)


def body_expressions(endpoint: Endpoint, fields: list[Input]) -> dict[str, str]:
    """Return the keywords of the body. JSON that may be an object or a list has two."""
    expressions = {}
    if endpoint.body in ("fields", "form", "multipart"):
        is_json = endpoint.body == "fields"
        expressions[str(endpoint.body)] = dict_expression(fields, keeps_nulls=is_json) or "{}"
    for whole in inputs_at(endpoint, "body"):
        expressions["content" if endpoint.body == "content" else "json"] = value_expression(whole)
    return expressions
