"""Making one input from its schema: its type, its help and its style."""

from contextlib import suppress
from typing import NamedTuple

from mkcmd_agent.api.model import PASSWORD, Input, Location, Style, ValueType, explodes_by_default
from mkcmd_agent.api.openapi import prose
from mkcmd_agent.api.openapi.document import Node, Unsupported, as_list, as_node, text_of
from mkcmd_agent.api.openapi.schemas import Schemas, choices_of
from mkcmd_agent.api.openapi.security import Security
from mkcmd_agent.api.openapi.shape_text import keys_sentence
from mkcmd_agent.api.openapi.value_types import TypeChooser
from mkcmd_agent.api.parameter_names import input_stem, snake_case
from mkcmd_agent.project.names import words_in
from mkcmd_agent.runtime.core import as_text

MAX_HELP = 300  # bytes
DELIMITED = ("spaceDelimited", "pipeDelimited", "tabDelimited")  # Swagger allows these anywhere
STYLES = {  # by location, with its default first
    "path": ("simple", "label", "matrix", *DELIMITED),
    "query": ("form", "deepObject", *DELIMITED),
    "field": ("form", "deepObject", *DELIMITED),
    "header": ("simple", *DELIMITED),
    "cookie": ("form", "cookie"),
}


class DeclaredInput(NamedTuple):
    input: Input
    schema: object
    declaration: Node  # its Parameter Object, if it has one


class InputBuilder:
    """Makes the inputs of one operation, and keeps what the document says about each."""

    def __init__(self, schemas: Schemas, security: Security) -> None:
        self.schemas, self.security = schemas, security
        self.declared: list[DeclaredInput] = []

    def build(
        self,
        api_name: str,
        location: Location,
        schema: object,
        *,
        required: bool,
        declaration: Node,
        in_json: bool,
    ) -> Input:
        """`in_json` is false for a value that is sent as text."""
        chooser = TypeChooser(self.schemas, input_stem(api_name).upper(), in_json=in_json)
        value_type, sample = chooser.typed(schema)
        built = Input(api_name, location, value_type, required, sample=sample)
        built.nullable = location == "field" and in_json and self.schemas.is_nullable(schema)
        has_one_value = len(value_type.choices) == len(self.schemas.values(schema)) == 1
        if required and has_one_value and not built.nullable:
            built.default, built.is_constant = value_type.choices[0], True
        if value_type.kind == "text" and location != "path":
            is_token = not in_json and self.security.is_secret(
                api_name, declaration, is_required=required
            )
            if is_token or snake_case(api_name).endswith("password"):
                built.type = PASSWORD
                built.required &= not self.security.repeats_the_token(api_name)
        built.from_file = built.type.kind in ("password", "base64") or location == "body"
        built.alias = alias_for(chooser, self.schemas.items(schema)) or alias_for(chooser, schema)
        built.help = self.help_of(built, schema, declaration)
        self.declared.append(DeclaredInput(built, schema, declaration))
        return built

    def apply_style(self, styled_input: Input, schema: object, declared: Node) -> None:
        """Apply `style`, `explode` and `allowReserved`, where the client's own way differs.

        Its own way is the default style, but a dict in a query or a form is sent as `name[key]`.
        """
        kinds, allowed = self.schemas.kinds(schema), STYLES[styled_input.location]
        name = text_of(declared.get("style")) or allowed[0]
        has_parts = bool(kinds & {"array", "object"})
        if name not in allowed and has_parts:
            raise Unsupported(f"{styled_input.api_name!r} cannot have the style {name[:40]!r}")
        if kinds == {"array"} == self.schemas.kinds(self.schemas.items(schema)):
            raise Unsupported(
                f"{styled_input.api_name!r} is a list of lists, which no style can write"
            )
        if name == "deepObject" and has_parts:
            if kinds == {"array"} and not styled_input.type.contains("dict"):
                styled_input.api_name = styled_input.api_name.removesuffix("[]") + "[]"
            return
        if not has_parts and (name not in allowed or name in ("deepObject", *DELIMITED)):
            name = allowed[0]
        usual_explode = explodes_by_default(name)
        explode = declared.get("explode", usual_explode) is True if has_parts else usual_explode
        allow_reserved = declared.get("allowReserved") is True and styled_input.location != "header"
        style = Style(name, explode, allow_reserved)
        if style != Style(allowed[0], usual_explode):
            styled_input.style = style
        elif kinds == {"object"} and name == "form" and styled_input.location != "cookie":
            styled_input.is_spread = True
        elif "object" in kinds and styled_input.location in ("header", "cookie"):
            styled_input.style = style
        elif has_parts and styled_input.location == "cookie":
            styled_input.style = style

    def help_of(self, described: Input, schema: object, declaration: Node) -> str:
        flat, values = self.schemas.flat(schema), self.schemas.values(schema)
        descriptions = (
            prose.brief(node.get("description"), MAX_HELP)
            for node in (declaration, flat, *values[:1])
        )
        sentences = [next(filter(None, descriptions), "")]
        if True in (declaration.get("deprecated"), flat.get("deprecated")):
            sentences.insert(0, "Deprecated.")
        numbers = [v for v in values if v["type"] == "integer" and len(choices_of(v)) == 1]
        if titled := [
            f"{choices_of(v)[0]} is {text_of(v['title'])}" for v in numbers if "title" in v
        ]:
            sentences.append(prose.listed(titled, MAX_HELP))
        is_list = described.type.contains("list")
        with suppress(Unsupported):  # a key's schema is in another file
            sentences.append(
                keys_sentence(self.schemas, self.schemas.items(schema) if is_list else schema)
            )
        default = flat.get("default")
        is_shown = not described.required and described.type != PASSWORD
        if isinstance(default, (str, int, float)) and default != "" and is_shown:
            sentences.append(
                f"The API's default is {prose.listed([as_text(default)[:60]], MAX_HELP)}"
            )
        return " ".join(filter(None, sentences))


def alias_for(chooser: TypeChooser, schema: object) -> tuple[str, ValueType] | None:
    """Return the document's name for a text type with a pattern. The name reads better."""
    members = [schema, *as_list(as_node(schema).get("oneOf") or as_node(schema).get("anyOf"))]
    for member in map(as_node, members):
        name = "".join(map(str.title, words_in(text_of(member.get("$ref")).rpartition("/")[2])))
        if name[:1].isalpha():
            value_type = chooser.typed(member).type
            if value_type.pattern:
                return f"{name.removesuffix('Type')}Text", value_type
    return None
