"""An operation's path and parameters, as inputs of a command."""

import re

from mkcmd_agent.api.model import Endpoint, Input, Location
from mkcmd_agent.api.openapi.document import Node, Unsupported, as_node
from mkcmd_agent.api.openapi.input_builder import InputBuilder
from mkcmd_agent.api.openapi.media_types import may_be_json
from mkcmd_agent.api.openapi.operations import Operation
from mkcmd_agent.api.parameter_names import snake_case

LOCATIONS: list[Location] = ["query", "header", "cookie"]
OUR_HEADERS = ("accept", "content-type", "content-length", "host", "transfer-encoding", "cookie")
SLASHED_NAMES = r"(.*_)?(path|filepath|ref|refs|dir|directory)"
PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


class ParameterReader:
    def __init__(self, builder: InputBuilder, operation: Operation) -> None:
        self.builder, self.operation = builder, operation

    def fill(self, endpoint: Endpoint) -> None:
        """Set the endpoint's path, and add an input for each parameter that needs a flag."""
        parameters = self.operation.parameters()
        endpoint.path = self.read_path(endpoint, parameters)
        for location in LOCATIONS:
            for each in parameters:
                if each["in"] == location and not self.is_sent_by_client(each):
                    endpoint.inputs.append(self.parameter_input(each, location))

    def is_sent_by_client(self, parameter: Node) -> bool:
        """Whether the client or the setup sends this parameter, so that it needs no flag."""
        name = parameter["name"]
        if parameter["in"] == "header" and not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
            raise Unsupported(f"{name!r} is not a valid header name")
        is_ours = parameter["in"] == "header" and name.lower() in OUR_HEADERS
        return is_ours or self.builder.security.sends(name, parameter["in"])

    def read_path(self, endpoint: Endpoint, parameters: list[Node]) -> str:
        """Add the path's inputs to the endpoint, and return the path as `Api` takes it."""
        path = self.operation.request_path()
        if not path.startswith("/") or re.search(r"[{}]|/\.\.?(/|$)", PLACEHOLDER.sub("x", path)):
            raise Unsupported("its path is malformed")
        declared = {each["name"]: each for each in parameters if each["in"] == "path"}
        for written in dict.fromkeys(PLACEHOLDER.findall(path)):
            name = written.strip("+*").removesuffix(":path") or "path"
            known = declared.get(name) or declared.get(written) or {}
            is_last = path.endswith(f"/{{{written}}}")
            has_path_like_name = re.fullmatch(SLASHED_NAMES, snake_case(name))
            keeps_slashes = (
                written != name or known.get("x-multi-segment") or (is_last and has_path_like_name)
            )
            keeps_slashes = keeps_slashes or name in self.operation.segment_patterns
            path = path.replace(f"{{{written}}}", f"{{{name}{':path' if keeps_slashes else ''}}}")
            if all(other.api_name != name for other in endpoint.inputs):
                parameter = known | {"name": name, "required": True}
                endpoint.inputs.append(self.parameter_input(parameter, "path"))
        for last in endpoint.inputs[-1:]:
            last.is_positional = all(
                t.kind not in ("list", "dict", "boolean") for t in last.type.walk()
            )
            if path.endswith("{path:path}") and endpoint.effect == "read":
                last.help += " It may be empty."
        return path

    def parameter_input(self, parameter: Node, location: Location) -> Input:
        """Make the input for a parameter, which has either a `schema` or a `content`."""
        content = self.operation.document.content_of(parameter)
        schema = as_node(next(iter(content.values()), parameter).get("schema"))
        holds_json = any(map(may_be_json, content))
        if content and not holds_json:  # the caller gives it as text, already in that format
            schema = {}
        built = self.builder.build(
            parameter["name"],
            location,
            schema,
            required=parameter.get("required") is True,
            declaration=parameter,
            in_json=holds_json,
        )
        built.as_json = holds_json
        if not content:
            self.builder.apply_style(built, schema, parameter)
        return built
