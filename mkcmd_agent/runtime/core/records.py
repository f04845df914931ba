"""A record is a command as JSON: its `describe` entry, from which every listing is drawn."""

from __future__ import annotations

from .base import ABSENT, TypedDict
from .commands import Command
from .containers import object_schema
from .docstrings import Docstring
from .errors import ErrorJson, InvalidCommand, error_json
from .json_data import as_json_types, strings_in, without_none
from .parameters import Parameter
from .redaction import redact
from .routes import default_tool, route_name
from .scalars import Choice
from .text import as_text, joined, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container
    from typing import Any, Literal, NotRequired, Required

    from .base import JsonObject

MAX_CHOICES_IN_USAGE = 40  # characters


# In these, a key that may be None is left out when it is.
class ArgvRecord(TypedDict, total=False):
    """A flag or a positional."""

    name: Required[str]
    key: str | None  # in JSON, where that is not the name with `_` for `-`
    short: str | None
    aliases: list[str] | None
    fileFlag: str | None
    type: Required[str]
    multiple: bool | None
    choices: list[object] | None
    required: Required[bool]
    default: Any
    min: Any
    max: Any
    pattern: str | None
    env: str | None
    description: Required[str]
    segment: str | None
    mcp: bool | None


class SecretRecord(TypedDict):
    name: str
    key: NotRequired[str]
    required: bool
    description: str


class Heading(TypedDict):
    """What a list of commands shows of each, broken or not."""

    name: str
    route: NotRequired[str | None]
    summary: str
    deprecated: NotRequired[bool | str | None]


class BrokenRecord(Heading):
    error: ErrorJson


class Record(Heading):
    description: str
    usage: str
    flags: list[ArgvRecord]
    positionals: list[ArgvRecord]
    secrets: NotRequired[list[SecretRecord] | None]
    examples: list[str]
    errors: dict[str, str]
    readOnly: NotRequired[bool | None]
    destructive: NotRequired[bool | None]
    idempotent: NotRequired[bool | None]
    openWorld: NotRequired[bool | None]
    confirm: NotRequired[Literal["always", "sometimes"] | None]
    tool: NotRequired[str | None]
    mcp: NotRequired[bool | None]
    cli: NotRequired[bool | None]
    inputSchema: JsonObject
    outputSchema: NotRequired[JsonObject | None]


class Broken:
    """Stands in for the record of a command that does not load."""

    def __init__(self, route: str, error: InvalidCommand) -> None:
        self.route, self.name, self.error = route, route_name(route), error
        self.fault = redact(error.fault)

    def heading(self) -> BrokenRecord:
        heading: BrokenRecord = {
            "name": self.name,
            "route": self.route if self.route != self.name else None,
            "summary": f"Broken: {one_line(redact(self.error.message))}",
            "error": error_json(self.error),
        }
        return without_none(heading)


def route_of(heading: Heading) -> str:
    return heading.get("route") or heading["name"]


def tool_name(record: Record) -> str | None:
    """A record's MCP tool, or None if it has none."""
    if record.get("mcp") is False:
        return None
    return record.get("tool") or default_tool(record["name"])


def deprecation(note: bool | str | None) -> str:
    if not note:
        return ""
    return "Deprecated." if note is True else f"Deprecated. {note}"


def record_of(command: Command, program: str, private: Container[str] = ()) -> Record:
    """A default that holds one of the `private` texts is left out."""
    doc, options = Docstring(command.doc), command.options
    flags: list[ArgvRecord] = []
    positionals: list[ArgvRecord] = []
    secrets: list[SecretRecord] = []
    properties, required = {}, []
    for name, parameter in command.parameters.items():
        documented = doc.arguments.get(name) or doc.arguments.get(parameter.key, "")
        about = parameter.param.help or documented
        is_needed, variable = parameter.default is ABSENT, parameter.param.env
        if parameter.param.secret and variable:
            secrets.append(
                {
                    "name": variable,
                    "key": parameter.key,
                    "required": is_needed,
                    "description": about,
                }
            )
            continue
        entry = argv_record(parameter, about, private, is_segment=name in command.segments)
        properties[parameter.key] = property_schema(parameter, about, private)
        (positionals if parameter.positional else flags).append(entry)
        if is_needed and not variable:
            required.append(parameter.key)
    if command.confirm:
        about = "Confirm that it may go ahead."
        flags.append({"name": "--yes", "type": "boolean", "required": False, "description": about})
    usage = [usage_word(entry) for entry in (*positionals, *flags) if "segment" not in entry]
    record: Record = {
        "name": command.name,
        "route": command.route if command.segments else None,
        "summary": doc.summary,
        "description": doc.description,
        "usage": " ".join([program, command.route, *usage]),
        "flags": flags,
        "positionals": positionals,
        "secrets": secrets or None,
        "examples": list(options.get("examples", ())),
        "errors": dict(options.get("errors", {})),
        "readOnly": options.get("read_only"),
        "destructive": options.get("destructive"),
        "idempotent": options.get("idempotent"),
        "openWorld": options.get("open_world"),
        "confirm": "sometimes"
        if callable(command.confirm)
        else "always"
        if command.confirm
        else None,
        "tool": options.get("tool"),
        "mcp": options.get("mcp"),
        "cli": options.get("cli"),
        "deprecated": options.get("deprecated") or None,
        "inputSchema": object_schema(properties, required),
        "outputSchema": (command.output.schema(output=True) or None) if command.output else None,
    }
    return without_none(record)


def listed_default(parameter: Parameter, default: object, private: Container[str]) -> object:
    value = parameter.json_default(default)
    is_private = any(text in private or redact(text) != text for text in strings_in(value))
    return None if is_private else value


def property_schema(parameter: Parameter, about: str, private: Container[str]) -> JsonObject:
    schema = parameter.shape.schema(output=False)
    if parameter.default is None:
        schema.pop("nullable", None)  # null then means "not given", as it does for any type
    default = listed_default(parameter, parameter.default, private)
    description = joined(" ", None if parameter.param.help else about, schema.get("description"))
    return schema | without_none({"default": default, "description": description or None})


def usual_key(name: str) -> str:
    return name.lstrip("-").replace("-", "_")


def key_of(entry: ArgvRecord) -> str:
    return entry.get("key") or usual_key(entry["name"])


def argv_record(
    parameter: Parameter, about: str, private: Container[str], *, is_segment: bool
) -> ArgvRecord:
    flag, param, item = parameter.flag, parameter.param, parameter.item
    default = parameter.default if flag.default is None else flag.default
    entry: ArgvRecord = {
        "name": parameter.word if parameter.positional else parameter.spelling,
        "key": parameter.key if parameter.key != usual_key(parameter.word) else None,
        "short": parameter.short,
        "aliases": parameter.aliases or None,
        "fileFlag": parameter.file_flag,
        "type": item.label,
        "multiple": parameter.repeats or None,
        "choices": list(item.members) if isinstance(item, Choice) else None,
        "required": default is ABSENT if flag.required is None else flag.required,
        "default": None if flag.required else listed_default(parameter, default, private),
        "min": as_json_types(param.min),
        "max": as_json_types(param.max),
        "pattern": param.pattern,
        "env": param.env,
        "description": about,
        "segment": f"<{parameter.name}>" if is_segment else None,
        "mcp": None if parameter.on_mcp else False,
    }
    return without_none(entry)


def argv_records(record: Record) -> list[ArgvRecord]:
    return record["flags"] + record["positionals"]


def takes_value(flag: ArgvRecord) -> bool:
    return flag["type"] != "boolean" or "multiple" in flag


def argv_form(entry: ArgvRecord, value: str | None = None) -> str:
    """How a caller writes it. `value` replaces the word in angle brackets."""
    name = entry["name"]
    if not name.startswith("-"):
        return f"<{value or name}>"
    if takes_value(entry):
        return f"{name} <{value or entry['type']}>"
    return f"--[no-]{name[2:]}" if entry.get("default") else name


def usage_word(entry: ArgvRecord) -> str:
    # Usage is all that the skill and `builtins` show, so it names a few choices.
    choices = "|".join(map(as_text, entry.get("choices") or ()))
    word = argv_form(entry, one_line(choices) if len(choices) <= MAX_CHOICES_IN_USAGE else None)
    return (word if entry["required"] else f"[{word}]") + ("..." if "multiple" in entry else "")
