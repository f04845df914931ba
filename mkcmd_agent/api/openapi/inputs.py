"""An operation's parameters and body, as the inputs of a command."""

import re

from mkcmd_agent.api.model import ANY, FILE, TEXT, Endpoint, Input, Location, ValueType
from mkcmd_agent.api.openapi import prose
from mkcmd_agent.api.openapi.document import Node, Unsupported, as_list, as_node, text_of
from mkcmd_agent.api.openapi.operations import FORM, JSON, MULTIPART, Operation
from mkcmd_agent.api.openapi.schemas import Schemas, choices_of, is_binary
from mkcmd_agent.api.openapi.security import Security
from mkcmd_agent.api.openapi.value_types import TypeChooser
from mkcmd_agent.api.parameter_names import input_stem, snake_case
from mkcmd_agent.codegen import stubs
from mkcmd_agent.project.names import words_in
from mkcmd_agent.runtime.core import as_text

MAX_HELP = 300  # bytes
MAX_INPUTS = 500
LOCATIONS: list[Location] = ["path", "query", "header", "cookie"]
SEPARATORS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}
OUR_HEADERS = ("accept", "content-type", "content-length", "host", "transfer-encoding", "cookie")
SLASHED_NAMES = r"(.*_)?(path|filepath|ref|refs|dir|directory)"
PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


def bare_type(media_type: str) -> str:
    return media_type.partition(";")[0].strip().lower()


def is_json(media_type: str) -> bool:
    return bare_type(media_type).endswith(("/json", "+json")) or bare_type(media_type) == "*/*"


class InputReader:
    def __init__(self, schemas: Schemas, security: Security, operation: Operation) -> None:
        self.schemas, self.security, self.operation = schemas, security, operation

    def fill(self, endpoint: Endpoint) -> None:
        """Set the endpoint's path, its inputs and its kind of body."""
        parameters = self.operation.parameters()
        endpoint.path = self.read_path(endpoint, parameters)
        for location in LOCATIONS[1:]:
            for each in parameters:
                if each["in"] == location and not self.is_sent_by_client(each):
                    endpoint.inputs.append(self.parameter_input(each, location))
        self.read_body(endpoint)
        if len(endpoint.inputs) > MAX_INPUTS:
            raise Unsupported(f"it has more than {MAX_INPUTS} inputs")

    def is_sent_by_client(self, parameter: Node) -> bool:
        """Whether the client or the setup sends this parameter, so that it needs no flag."""
        name = parameter["name"]
        if parameter["in"] == "header" and not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
            raise Unsupported(f"{name!r} is not a valid header name")
        is_ours = parameter["in"] == "header" and name.lower() in OUR_HEADERS
        is_required = parameter.get("required") is True
        return is_ours or self.security.is_credential(
            name, parameter["in"], parameter, is_required=is_required
        )

    def read_path(self, endpoint: Endpoint, parameters: list[Node]) -> str:
        """Add the path's inputs to the endpoint, and return the path as `Api` takes it."""
        path = self.operation.path.partition("#")[0]
        if not path.startswith("/") or re.search(r"[{}]|/\.\.?(/|$)", PLACEHOLDER.sub("x", path)):
            raise Unsupported("its path is malformed")
        declared = {each["name"]: each for each in parameters if each["in"] == "path"}
        for written in dict.fromkeys(PLACEHOLDER.findall(path)):
            name = written.strip("+*").removesuffix(":path") or "path"
            known = declared.get(name) or declared.get(written) or {"schema": {"type": "string"}}
            each = self.parameter_input(known | {"name": name, "required": True}, "path")
            is_last = path.endswith(f"/{{{written}}}")
            has_path_like_name = re.fullmatch(SLASHED_NAMES, snake_case(name))
            keeps_slashes = (
                written != name or known.get("x-multi-segment") or (is_last and has_path_like_name)
            )
            opening = {"label": ".", "matrix": f";{name}="}.get(text_of(known.get("style")), "")
            if opening and self.schemas.kinds(known.get("schema")) & {"array", "object"}:
                raise Unsupported(f"the style of its path parameter {name!r} is not supported")
            placeholder = f"{opening}{{{name}{':path' if keeps_slashes else ''}}}"
            path = path.replace(f"{{{written}}}", placeholder)
            if all(other.api_name != name for other in endpoint.inputs):
                endpoint.inputs.append(each)
        return path

    def parameter_input(self, parameter: Node, location: Location) -> Input:
        content = as_node(parameter.get("content"))
        schema = as_node(next(iter(content.values()), parameter)).get("schema")
        holds_json = any(map(is_json, content))
        each = self.input_of(
            parameter["name"],
            location,
            schema if as_node(schema) else {"type": "string"},
            required=parameter.get("required") is True,
            about=parameter,
            in_json=holds_json,
        )
        if holds_json:
            each.as_json = True
        elif location == "query":
            self.apply_style(each, schema, parameter, spreads=True)
        elif location != "path" and self.schemas.kinds(schema) & {"array", "object"}:
            each.separator = ","
        return each

    def apply_style(self, each: Input, schema: object, style: Node, *, spreads: bool) -> None:
        """Apply OpenAPI's `style` and `explode`.

        By default, `Api` repeats a list's name and sends a dict as `name[key]`.
        """
        kinds, name = self.schemas.kinds(schema), text_of(style.get("style")) or "form"
        if name == "deepObject" and kinds == {"array"} and not each.type.contains("dict"):
            each.api_name = each.api_name.removesuffix("[]") + "[]"
        if name == "deepObject" or kinds not in ({"array"}, {"object"}):
            return
        if not style.get("explode", name == "form"):
            each.separator = SEPARATORS.get(name, ",")
        elif kinds == {"object"}:
            each.is_spread, each.as_json = spreads, not spreads

    def input_of(
        self,
        api_name: str,
        location: Location,
        schema: object,
        *,
        required: bool,
        about: Node,
        in_json: bool,
        takes_files: bool = False,
    ) -> Input:
        word = input_stem(api_name).upper()
        chooser = TypeChooser(self.schemas, word, in_json=in_json, takes_files=takes_files)
        value_type, sample = chooser.typed(schema)
        each = Input(api_name, location, value_type, required, sample=sample)
        each.nullable = location == "field" and in_json and self.schemas.is_nullable(schema)
        has_one_value = len(value_type.choices) == len(self.schemas.values(schema)) == 1
        if required and has_one_value and not each.nullable:
            each.default, each.is_constant = value_type.choices[0], True
        each.alias = alias_for(chooser, self.schemas.items(schema)) or alias_for(chooser, schema)
        each.help = self.help_of(each, schema, about)
        return each

    def help_of(self, each: Input, schema: object, about: Node) -> str:
        flat, values = self.schemas.flat(schema), self.schemas.values(schema)
        descriptions = (
            prose.brief(node.get("description"), MAX_HELP) for node in (about, flat, *values[:1])
        )
        sentences = [
            next(filter(None, descriptions), stubs.describe_name(input_stem(each.api_name)))
        ]
        if True in (about.get("deprecated"), flat.get("deprecated")):
            sentences.insert(0, "Deprecated.")
        numbers = [v for v in values if v["type"] == "integer" and len(choices_of(v)) == 1]
        if titled := [
            f"{choices_of(v)[0]} is {text_of(v['title'])}" for v in numbers if "title" in v
        ]:
            sentences.append(prose.listed(titled, MAX_HELP))
        is_list = each.type.contains("list")
        fields = self.schemas.fields(self.schemas.items(schema) if is_list else schema)
        if keys := [f"{k} (required)" if k in fields.required else k for k in fields.schemas]:
            sentences.append(f"Keys: {prose.listed(keys, MAX_HELP)}")
        default = flat.get("default")
        if isinstance(default, (str, int, float)) and default != "" and not each.required:
            sentences.append(
                f"The API's default is {prose.listed([as_text(default)[:60]], MAX_HELP)}"
            )
        return " ".join(sentences + (["It may be null."] if each.nullable else []))

    def read_body(self, endpoint: Endpoint) -> None:
        body = self.operation.request_body()
        content = {kind: as_node(media) for kind, media in as_node(body.get("content")).items()}
        if not content:
            return
        media_type = min(content, key=lambda kind: self.rank(kind, content))
        schema, kind = content[media_type].get("schema"), bare_type(media_type)
        required = body.get("required") is True
        is_file = any(map(is_binary, self.schemas.values(schema)))
        is_text = kind[:5] == "text/" and not is_file
        if kind in (FORM, MULTIPART):
            endpoint.body = "form" if kind == FORM else "multipart"
            self.read_fields(endpoint, schema, as_node(content[media_type].get("encoding")))
            return
        if is_json(kind) and not is_file:
            endpoint.body = "fields" if self.schemas.fields(schema).schemas else "json"
            if endpoint.body == "fields":
                self.read_fields(endpoint, schema, {})
            else:
                whole = self.input_of(
                    "body", "body", schema, required=required, about=body, in_json=True
                )
                endpoint.inputs.append(whole)
        else:
            endpoint.body = "content"
            endpoint.inputs.append(raw_input(body, is_text=is_text))
        usual = "text/plain" if is_text else "application/octet-stream"
        if "*" not in kind and kind != (usual if endpoint.body == "content" else JSON):
            endpoint.content_type = kind if re.fullmatch(r"[!-~]+", kind) else None

    def rank(self, media_type: str, content: dict[str, Node]) -> int:
        """Return a sort key for a body's media types:

        JSON first, unless a form with a file precedes it.
        """
        kind = bare_type(media_type)
        if kind == MULTIPART and media_type == next(iter(content)):
            fields = self.schemas.fields(content[media_type].get("schema")).schemas.values()
            schemas = [each for field in fields for each in (field, self.schemas.items(field))]
            if any(is_binary(value) for each in schemas for value in self.schemas.values(each)):
                return 0
        return 1 if kind == JSON else 2 if is_json(kind) else 3 if kind in (FORM, MULTIPART) else 4

    def read_fields(self, endpoint: Endpoint, schema: object, encodings: Node) -> None:
        fields, in_json = self.schemas.fields(schema), endpoint.body == "fields"
        undeclared = dict.fromkeys(sorted(fields.required - fields.schemas.keys()), Node())
        for name, field in (fields.schemas | undeclared).items():
            flat = self.schemas.flat(field)
            is_credential = not in_json and self.security.is_credential(
                name, "form", flat, is_required=name in fields.required
            )
            if flat.get("readOnly") is True or is_credential:
                continue
            each = self.input_of(
                name,
                "field",
                field,
                required=name in fields.required,
                about={},
                in_json=in_json,
                takes_files=endpoint.body == "multipart",
            )
            if not in_json and not each.type.contains("file"):
                self.apply_style(each, field, as_node(encodings.get(name)), spreads=False)
            endpoint.inputs.append(each)
        if (
            self.schemas.flat(schema).get("additionalProperties", False) is not False
            or not fields.schemas
        ):
            about = "More fields of the body, as a JSON object."
            endpoint.inputs.append(
                Input(
                    "extra_fields",
                    "field",
                    ValueType("dict", (ANY,)),
                    required=False,
                    help=about,
                    is_spread=True,
                )
            )


def alias_for(chooser: TypeChooser, schema: object) -> tuple[str, ValueType] | None:
    """Return the document's name for a text type with a pattern, which reads better than the
    pattern.
    """
    members = [schema, *as_list(as_node(schema).get("oneOf") or as_node(schema).get("anyOf"))]
    for member in map(as_node, members):
        name = "".join(map(str.title, words_in(text_of(member.get("$ref")).rpartition("/")[2])))
        if name[:1].isalpha():
            value_type = chooser.typed(member).type
            if value_type.pattern:
                return f"{name.removesuffix('Type')}Text", value_type
    return None


def raw_input(body: Node, *, is_text: bool) -> Input:
    """Return the input for a body that is neither JSON nor a form: a text, or a file."""
    about = prose.brief(body.get("description"), MAX_HELP)
    if is_text:
        about = about or "The text to send."
        return Input("body", "body", TEXT, True, about, ["TEXT"], from_file=True)
    return Input("file", "body", FILE, True, about or "The file to upload.", ["FILE"])
