"""A value type as a Python annotation."""

from collections.abc import Mapping

from mkcmd_agent.api.model import ValueType
from mkcmd_agent.codegen.quoting import python_literal

TYPE_NAMES = {
    "any": "Json",
    "text": "str",
    "password": "Password",
    "base64": "Base64",
    "integer": "int",
    "number": "Number",
    "boolean": "bool",
    "date": "date",
    "datetime": "DateTime",
    "file": "Path",
}


def annotation_of(value_type: ValueType, aliases: Mapping[ValueType, str]) -> str:
    """Return the annotation. A type that is in `aliases` is written by that name."""
    if value_type in aliases:
        return aliases[value_type]
    members = [annotation_of(member, aliases) for member in value_type.members]
    match value_type.kind:
        case "choice":
            text = f"Literal[{', '.join(map(python_literal, value_type.choices))}]"
        case "list":
            text = f"list[{members[0]}]"
        case "dict":
            text = f"dict[str, {members[0]}]"
        case "union":
            text = " | ".join(members)
        case kind:
            text = TYPE_NAMES[kind]
    limits = {"min": value_type.min, "max": value_type.max, "pattern": value_type.pattern}
    keywords = [f"{key}={python_literal(v)}" for key, v in limits.items() if v is not None]
    text = f"Annotated[{text}, Param({', '.join(keywords)})]" if keywords else text
    return f"{text} | None" if value_type.nullable else text
