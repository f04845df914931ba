"""An operation's request body, as inputs of a command."""

from mkcmd_agent.api.model import ANY, FILE, TEXT, Endpoint, Input, ValueType
from mkcmd_agent.api.openapi import prose
from mkcmd_agent.api.openapi.document import Node, Unsupported, as_node, text_of
from mkcmd_agent.api.openapi.input_builder import MAX_HELP, InputBuilder
from mkcmd_agent.api.openapi.media_types import FORM, JSON, MULTIPART, is_sendable
from mkcmd_agent.api.openapi.operations import Operation
from mkcmd_agent.api.openapi.schemas import choices_of, is_binary, kind_of
from mkcmd_agent.runtime.client.bodies import bare_media_type, is_json_type

FILES = ValueType("list", (FILE,))
STYLE_KEYS = {"style", "explode", "allowReserved"}


class BodyReader:
    def __init__(self, builder: InputBuilder, operation: Operation, endpoint: Endpoint) -> None:
        self.builder, self.schemas, self.endpoint = builder, builder.schemas, endpoint
        self.body = operation.request_body()
        self.content = operation.document.content_of(self.body)

    def fill(self) -> None:
        """Set the endpoint's kind of body, and add its inputs."""
        if not self.content:
            return
        media_type = chosen_type = min(self.content, key=self.rank)
        kind, endpoint = bare_media_type(media_type), self.endpoint
        if kind.startswith("multipart/") and kind != MULTIPART:
            raise Unsupported(f"its body is {kind[:40]}, which is not supported")
        if self.holds_json(media_type):
            media_type = self.read_json(media_type)
        elif kind in (FORM, MULTIPART):
            self.read_form(media_type)
        else:
            media_type = self.read_raw(media_type)
        is_usual = kind == MULTIPART or media_type in (JSON, FORM, "application/octet-stream")
        if not is_usual and is_sendable(media_type):
            endpoint.content_type = media_type
        if self.schemas.document.has_passwords:
            endpoint.hidden_keys = self.schemas.password_keys([self.schema_of(chosen_type)])

    def schema_of(self, media_type: str) -> object:
        return self.schemas.with_subtypes(self.content[media_type].get("schema"))

    def holds_json(self, media_type: str) -> bool:
        """Whether a body is JSON. For `*/*`, only a schema for structured data says so."""
        schema = self.schema_of(media_type)
        if any(map(is_binary, self.schemas.values(schema))):
            return False
        kind = bare_media_type(media_type)
        is_open = kind in ("*/*", "application/*")
        return is_json_type(kind) or (is_open and bool(self.schemas.kinds(schema) - {"", "string"}))

    def rank(self, media_type: str) -> int:
        """Return a sort key: JSON is first, unless only a multipart form can upload the files."""
        kind = bare_media_type(media_type)
        if kind == MULTIPART and (files := self.file_fields(media_type)):
            others = [each for each in self.content if self.holds_json(each)]
            if not others or media_type == next(iter(self.content)):
                return 0
            fields = self.schemas.fields(self.schema_of(media_type))
            in_json = self.schemas.fields(self.schema_of(others[0])).schemas
            has_binary = any(map(self.file_type, in_json.values()))
            if not self.can_add_files(others[0]) and (has_binary or files.keys() & fields.required):
                return 0
        if self.holds_json(media_type):
            return 1 if kind == JSON else 2
        return 3 if kind in (FORM, MULTIPART) else 5 if kind.startswith("multipart/") else 4

    def file_type(self, schema: object, *, if_untyped: bool = False) -> ValueType | None:
        """Return the type of a schema that describes one file or several, or else None."""

        def is_file(variant: Node) -> bool:
            is_untyped = not kind_of(variant) and not choices_of(variant)
            return is_binary(variant) or (if_untyped and is_untyped)

        has_list = "array" in self.schemas.kinds(schema)
        if_untyped &= len(self.schemas.kinds(schema)) == 1
        if has_list and any(map(is_file, self.schemas.values(self.schemas.items(schema)))):
            return FILES
        return FILE if any(map(is_file, self.schemas.values(schema))) else None

    def file_fields(self, media_type: str) -> dict[str, ValueType]:
        """Return the fields of a multipart form that are files, with their types."""
        files = {}
        # If the body may also be JSON, a field without a type takes any JSON.
        offers_json = any(map(self.holds_json, self.content))
        for name, schema in self.schemas.fields(self.schema_of(media_type)).schemas.items():
            part_type = text_of(self.encoding(media_type, name).get("contentType"))
            is_text = is_json_type(part_type) or bare_media_type(part_type) == "text/plain"
            if value_type := self.file_type(schema, if_untyped=not (is_text or offers_json)):
                files[name] = value_type
            elif part_type and not is_text and "object" in self.schemas.kinds(schema):
                files[name] = FILE  # we write an object only as JSON, so the caller brings a file
        return files

    def encoding(self, media_type: str, name: str) -> Node:
        return as_node(as_node(self.content[media_type].get("encoding")).get(name))

    def multipart_type(self) -> str | None:
        return next((each for each in self.content if bare_media_type(each) == MULTIPART), None)

    def can_add_files(self, json_type: str) -> bool:
        """Whether a multipart form is offered that has all the fields of the JSON body."""
        multipart = self.multipart_type()
        in_json = self.schemas.fields(self.schema_of(json_type)).schemas
        in_form = self.schemas.fields(self.schema_of(multipart)).schemas if multipart else {}
        return bool(in_json) and in_json.keys() <= in_form.keys()

    def read_json(self, media_type: str) -> str:
        """Add the inputs of a JSON body, and return the media type to send it with."""
        schema, endpoint = self.schema_of(media_type), self.endpoint
        has_fields = bool(self.schemas.fields(schema).schemas)
        if not has_fields or "array" in self.schemas.kinds(schema):
            endpoint.body, required = "json", self.body.get("required") is True and not has_fields
            endpoint.inputs.append(
                self.builder.build(
                    "body", "body", schema, required=required, declaration=self.body, in_json=True
                )
            )
        if has_fields:
            endpoint.body = "fields"
            multipart_type = self.multipart_type() if self.can_add_files(media_type) else None
            fields = self.read_fields(media_type, multipart_type)
            is_merge_patch = "merge-patch" in media_type
            endpoint.clearable = [
                each.api_name
                for each in fields
                if each.nullable or (is_merge_patch and not each.required)
            ]
        return JSON if "*" in media_type else media_type

    def read_form(self, media_type: str) -> None:
        schema, endpoint = self.schema_of(media_type), self.endpoint
        is_multipart = bare_media_type(media_type) == MULTIPART
        endpoint.body = "multipart" if is_multipart else "form"
        if is_multipart and (value_type := self.file_type(schema)):
            about = prose.brief(self.body.get("description"), MAX_HELP) or "The file to upload."
            endpoint.inputs.append(Input("file", "field", value_type, True, about, ["FILE"]))
            return
        if not self.schemas.kinds(schema) & {"object", ""}:
            raise Unsupported("its form is not an object, so its fields have no names")
        self.read_fields(media_type, media_type if is_multipart else None)

    def read_fields(self, media_type: str, multipart_type: str | None) -> list[Input]:
        """Add an input for each field, and for each file of the multipart form.

        Return those inputs.
        """
        schema, endpoint = self.schema_of(media_type), self.endpoint
        fields, body_is_json = self.schemas.fields(schema), endpoint.body == "fields"
        files = self.file_fields(multipart_type) if multipart_type else {}
        schemas = dict(fields.schemas)
        if multipart_type:
            in_form = self.schemas.fields(self.schema_of(multipart_type)).schemas
            schemas |= {name: in_form[name] for name in files}
        required = fields.required & fields.schemas.keys()
        needs_fields = self.body.get("required") is True and "array" not in self.schemas.kinds(
            schema
        )
        endpoint.is_body_optional = bool(required) and not needs_fields
        schemas |= dict.fromkeys(sorted(fields.required - schemas.keys()), Node())
        inputs = []
        for name, field_schema in schemas.items():
            merged_schema = self.schemas.flat(field_schema)
            if merged_schema.get("readOnly") is True:
                continue
            is_required = name in required and not endpoint.is_body_optional
            encoding = self.encoding(multipart_type or media_type, name)
            field_is_json = body_is_json or is_json_type(text_of(encoding.get("contentType")))
            field_input = self.builder.build(
                name,
                "field",
                field_schema,
                required=is_required,
                declaration=merged_schema,
                in_json=field_is_json,
            )
            field_input.nullable &= body_is_json
            field_input.required &= not field_input.nullable  # its null is given by --clear instead
            if name in required and not field_input.required and not field_input.from_file:
                field_input.help += " The API requires it in a body."
            if name in files:
                field_input.type, field_input.sample, field_input.from_file = (
                    files[name],
                    ["FILE"],
                    False,
                )
            if not body_is_json or name in files:
                self.apply_encoding(
                    field_input, field_schema, encoding, is_part=bool(multipart_type)
                )
            inputs.append(field_input)
        endpoint.inputs += inputs
        if self.schemas.allows_other_fields(schema):
            about = "More fields of the body, as a JSON object."
            more = ValueType("dict", (ANY,))
            endpoint.inputs.append(
                Input("extra_fields", "field", more, required=False, help=about, is_spread=True)
            )
        return inputs

    def apply_encoding(
        self, field_input: Input, schema: object, encoding: Node, *, is_part: bool
    ) -> None:
        """Apply a form field's Encoding Object. A style, if it has one, replaces its media type."""
        part_type, is_file = text_of(encoding.get("contentType")), field_input.type.contains("file")
        headers = as_node(encoding.get("headers")).values() if is_part else ()
        if any(self.schemas.document.resolved(h).get("required") is True for h in headers):
            raise Unsupported(
                f"the multipart field {field_input.api_name!r} needs its own headers, which"
                " is not supported"
            )
        if encoding.keys() & STYLE_KEYS and not is_file:
            self.builder.apply_style(field_input, schema, encoding)
            is_deep = encoding.get("style") == "deepObject" and field_input.type.contains("dict")
            if is_part and is_deep:
                raise Unsupported(
                    f"the multipart field {field_input.api_name!r} has the style deepObject"
                )
            if is_part and field_input.style and field_input.style.explode:
                field_input.style = None  # each item is a part of its own anyway
        elif not is_part:
            field_input.as_json = is_json_type(part_type) or self.schemas.kinds(schema) == {
                "object"
            }
        else:
            values = self.schemas.values(
                self.schemas.items(schema) if field_input.type == FILES else schema
            )
            part_type = part_type or text_of(next(iter(values), {}).get("contentMediaType"))
            if is_file and part_type == "application/octet-stream" and not encoding:
                return  # schemas say that of any file, and its name may tell more
            part_type = part_type if is_file else part_type.partition(",")[0].strip()
            if is_sendable(part_type) and (is_file or "*" not in part_type):
                field_input.part_type = part_type

    def read_raw(self, media_type: str) -> str:
        """Add the input for a body that is a text or a file. Return the media types it may have."""
        self.endpoint.body = "content"
        about = prose.brief(self.body.get("description"), MAX_HELP)
        values = self.schemas.values(self.schema_of(media_type))
        is_text = bare_media_type(media_type).startswith("text/") or (
            bare_media_type(media_type) == "*/*" and set(map(kind_of, values)) == {"string"}
        )
        if is_text and not any(map(is_binary, values)):
            about = about or "The text to send."
            self.endpoint.inputs.append(
                Input("body", "body", TEXT, True, about, ["TEXT"], from_file=True)
            )
            is_plain = "*" in media_type or media_type == "text/plain"
            return "text/plain; charset=utf-8" if is_plain else media_type
        about = about or "The file to upload."
        self.endpoint.inputs.append(Input("file", "body", FILE, True, about, ["FILE"]))
        family = media_type.partition("/")[0]
        if family not in ("image", "audio", "video"):
            return media_type
        return ", ".join(each for each in self.content if each.startswith(f"{family}/"))
