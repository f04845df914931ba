"""Records: commands as JSON. `describe` prints them, and help and MCP tools are built from them."""

from __future__ import annotations

from ..base.errors import ErrorJson, InvalidCommand, error_json
from ..base.json_data import as_json_types, strings_in, without_none
from ..base.redaction import redact
from ..base.shims import ABSENT, TypedDict
from ..base.text import as_text, join_nonempty, one_line
from ..declare.commands import Command
from ..declare.parameters import Parameter, json_or_none
from ..declare.routes import Program, default_tool_name, route_name
from ..parse.field_selection import declared_keys, merged_keys, rows_schema
from ..types.objects import object_schema
from ..types.scalars import ChoiceShape
from ..types.unions import UnionShape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any, Literal, NotRequired, Required

    from ..base.shims import JsonObject


MAX_CHOICES_IN_USAGE = 40  # characters


# In these types, a key whose value would be None is left out.
class ArgumentRecord(TypedDict, total=False):
    """A flag or a positional."""

    name: Required[str]
    key: str | None  # in JSON, where that is not the name with `_` for `-`
    short: str | None
    aliases: list[str] | None
    fileFlag: str | None
    type: Required[str]
    multiple: bool | None
    words: int | None  # how many it takes, if more than one
    count: bool | None
    rest: bool | None
    hidden: bool | None
    positional: bool | None  # a flag whose name may be left out
    choices: list[object] | None
    choiceNames: list[str] | None
    suggestions: list[str] | None  # the fixed values in a union
    required: Required[bool]
    default: Any
    min: Any
    max: Any
    above: Any
    below: Any
    pattern: str | None
    env: str | None
    description: Required[str]
    segment: str | None
    mcp: bool | None
    shared: str | None  # the group whose setup has it; "" for the whole program


class SecretRecord(TypedDict):
    name: str
    key: NotRequired[str]
    required: bool
    description: str
    once: NotRequired[bool]  # a setup with `once=True` reads it


class CommandSummary(TypedDict):
    """The part of a record that a list of commands shows, even for a broken command."""

    name: str
    route: NotRequired[str | None]
    summary: str
    deprecated: NotRequired[bool | str | None]


class BrokenRecord(CommandSummary):
    error: ErrorJson


class CommandRecord(CommandSummary):
    description: str
    usage: str
    flags: list[ArgumentRecord]
    positionals: list[ArgumentRecord]
    secrets: NotRequired[list[SecretRecord] | None]
    examples: list[str]
    errors: dict[str, str]
    readOnly: NotRequired[bool | None]
    destructive: NotRequired[bool | None]
    idempotent: NotRequired[bool | None]
    openWorld: NotRequired[bool | None]
    confirm: NotRequired[Literal["always", "sometimes"] | None]
    confirmExcept: NotRequired[str | None]  # the flag that spares the `--yes`
    columns: NotRequired[list[str] | None]
    concurrent: NotRequired[bool | None]
    exclusive: NotRequired[list[list[str]] | None]  # groups of JSON keys
    hidden: NotRequired[bool | None]
    single: NotRequired[bool | None]  # it is called with no command word
    tool: NotRequired[str | None]
    mcp: NotRequired[bool | None]
    cli: NotRequired[bool | None]
    stream: NotRequired[bool | None]
    prints: NotRequired[bool | None]
    media: NotRequired[bool | None]
    inputSchema: JsonObject
    outputSchema: NotRequired[JsonObject | None]


class BrokenCommand:
    """Stands in for the record of a command that does not load."""

    def __init__(self, route: str, error: InvalidCommand) -> None:
        self.route, self.name, self.error = route, route_name(route), error
        self.problem = redact(error.problem)

    def heading(self) -> BrokenRecord:
        heading: BrokenRecord = {
            "name": self.name,
            "route": self.route if self.route != self.name else None,
            "summary": f"Broken: {one_line(redact(self.error.message))}",
            "error": error_json(self.error),
        }
        return without_none(heading)


def record_route(heading: CommandSummary) -> str:
    """Return a command's route. A record has a `route` only if that differs from its name."""
    return heading.get("route") or heading["name"]


def tool_name(record: CommandRecord) -> str | None:
    """Return the name of a command's MCP tool, or None if it has none."""
    if record.get("mcp") is False:
        return None
    return record.get("tool") or default_tool_name(record["name"])


def deprecation_notice(note: bool | str | None) -> str:
    """Return the deprecation notice for help, or "" if the command is not deprecated."""
    if not note:
        return ""
    return "Deprecated." if note is True else f"Deprecated. {note}"


def command_record(
    command: Command, program: Program, private: Collection[str] = ()
) -> CommandRecord:
    """Build a command's record. A default that contains one of the `private` texts is left out."""
    doc, options = command.docstring(), command.options
    help_by_name = dict(doc.entries)
    for setup in (*command.setups, *command.forwarded_setups):
        help_by_name |= setup.docstring().entries
    flags: list[ArgumentRecord] = []
    positionals: list[ArgumentRecord] = []
    secrets: list[SecretRecord] = []
    properties, required = {}, []
    for name, parameter in command.parameters.items():
        description = parameter_help(
            parameter, help_by_name.get(name) or help_by_name.get(parameter.key, "")
        )
        is_required, variable = parameter.default is ABSENT, parameter.param.env
        if parameter.param.secret and variable:
            secrets.append(
                {
                    "name": variable,
                    "key": parameter.key,
                    "required": is_required,
                    "description": description,
                }
            )
            if any(setup.is_once and name in setup.own for setup in command.setups):
                secrets[-1]["once"] = True
            continue
        schema = properties[parameter.key] = property_schema(parameter, description, private)
        entry = argument_record(
            parameter, description, private, schema, is_segment=name in command.segments
        )
        if name in command.forwarded:
            entry["required"] = is_required = False
        (positionals if parameter.positional else flags).append(entry)
        if is_required and not variable:
            required.append(parameter.key)
    if command.confirm:
        description = "Confirm that it may go ahead."
        flags.append(
            {"name": "--yes", "type": "boolean", "required": False, "description": description}
        )
    has_rest = any("rest" in entry for entry in positionals)  # flags must then come before it
    in_order = (*flags, *positionals) if has_rest else (*positionals, *flags)
    usage = [usage_word(each) for each in in_order if each.keys().isdisjoint(["segment", "hidden"])]
    record: CommandRecord = {
        "name": command.name,
        "route": command.route if command.segments else None,
        "summary": doc.summary,
        "description": doc.description,
        "usage": " ".join([program.call_of(command.route), *usage]),
        "flags": flags,
        "positionals": positionals,
        "secrets": secrets or None,
        "examples": list(options.get("examples", ())),
        "errors": dict(options.get("errors", {})),
        "readOnly": options.get("read_only"),
        "destructive": options.get("destructive"),
        "idempotent": options.get("idempotent"),
        "openWorld": options.get("open_world"),
        "confirm": confirmation(command),
        "confirmExcept": flag_that_spares_confirmation(command),
        "columns": list(options.get("columns", ())) or None,
        "concurrent": options.get("concurrent") or None,
        "exclusive": [[each.key for each in group] for group in command.exclusive] or None,
        "hidden": options.get("hidden") or None,
        "single": not program.words_for(command.route) or None,
        "tool": options.get("tool"),
        "mcp": options.get("mcp"),
        "cli": options.get("cli"),
        "deprecated": options.get("deprecated") or None,
        "stream": bool(command.stream_item) or None,
        "prints": command.prints == "always" or None,
        "media": command.returns_media or None,
        "inputSchema": object_schema(properties, required),
        "outputSchema": command.output_schema() or None,
    }
    return without_none(record)


def confirmation(command: Command) -> Literal["always", "sometimes"] | None:
    """Return when a command requires `--yes`, or None if it never does."""
    if callable(command.confirm):
        return "sometimes"
    return "always" if command.confirm else None


def flag_that_spares_confirmation(command: Command) -> str | None:
    """Recognise a `confirm` that tests one boolean, like `lambda args: not args["dry_run"]`."""
    code = getattr(command.confirm, "__code__", None)
    if not callable(command.confirm) or code is None or code.co_names or code.co_freevars:
        return None
    names = [each for each in code.co_consts if type(each) is str and each in command.parameters]
    if len(names) != 1 or not command.parameters[names[0]].is_boolean_flag:
        return None
    try:
        is_spared = command.confirm({names[0]: False}) and not command.confirm({names[0]: True})
    except Exception:
        return None
    return command.parameters[names[0]].spelling if is_spared else None


def parameter_help(parameter: Parameter, entry: str) -> str:
    """Return a parameter's help, from its Param or `Field` and its `entry` in the docstring."""
    param_help = parameter.param.help or ""
    if parameter.overrides_docstring or entry.rstrip(".").lower() in param_help.lower():
        return param_help
    return (
        entry
        if param_help.rstrip(".").lower() in entry.lower()
        else f"{param_help.rstrip('.')}. {entry}"
    )


def visible_default(default: object, private: Collection[str]) -> object:
    """Return a default as JSON, or None if it contains a secret or one of the `private` texts."""
    value = json_or_none(default)
    text = "\0".join(strings_in(value))
    is_private = text and (
        redact(text) != text or any(private_text in text for private_text in private)
    )
    return None if is_private else value


def property_schema(
    parameter: Parameter, parameter_description: str, private: Collection[str]
) -> JsonObject:
    """Return a parameter's JSON Schema, with its help and any default that is safe to show."""
    schema = parameter.shape.schema(output=False)
    if parameter.default is None:
        schema.pop("nullable", None)  # null then means "not given", as it does for any type
    default = visible_default(parameter.default, private)
    type_description = schema.get("description", "").removeprefix(parameter.param.help or "")
    description = join_nonempty(" ", parameter_description, type_description.strip())
    return schema | without_none({"default": default, "description": description or None})


def default_json_key(name: str) -> str:
    return name.lstrip("-").replace("-", "_")


def json_key(entry: ArgumentRecord) -> str:
    """Return the JSON key of a flag or positional."""
    return entry.get("key") or default_json_key(entry["name"])


def argument_record(
    parameter: Parameter,
    description: str,
    private: Collection[str],
    schema: JsonObject,
    *,
    is_segment: bool,
) -> ArgumentRecord:
    """Build the record of a flag or positional.

    A default that contains one of the `private` texts is left out.
    """
    flag, param, item = parameter.flag, parameter.param, parameter.item
    default = parameter.default if flag.default is None else flag.default
    choices = item.choices if isinstance(item, UnionShape) else []

    def limit(param_limit: object, *keywords: str) -> object:
        """Return the limit from Param, or else the one that pydantic has put in the schema."""
        schema_limits = [
            schema[key] for key in keywords if key in schema and "prefixItems" not in schema
        ]
        return (
            as_json_types(param_limit)
            if param_limit is not None or not schema_limits
            else schema_limits[0]
        )

    entry: ArgumentRecord = {
        "name": parameter.word if parameter.positional else parameter.spelling,
        "key": parameter.key if parameter.key != default_json_key(parameter.word) else None,
        "short": parameter.short,
        "aliases": parameter.aliases or None,
        "fileFlag": parameter.file_flag,
        "type": item.label,
        "multiple": parameter.repeats or None,
        "words": item.width if item.width > 1 else None,
        "count": flag.count,
        "rest": flag.rest,
        "hidden": flag.hidden,
        "positional": flag.positional,
        "choices": list(item.members) if isinstance(item, ChoiceShape) else None,
        "choiceNames": (list(item.names) or None) if isinstance(item, ChoiceShape) else None,
        "suggestions": [text for choice in choices for text in choice.spellings] or None,
        "required": default is ABSENT if flag.required is None else flag.required,
        "default": None if flag.required else visible_default(default, private),
        "min": limit(param.min, "minimum", "minLength", "minItems", "formatMinimum"),
        "max": limit(param.max, "maximum", "maxLength", "maxItems", "formatMaximum"),
        "above": limit(None, "exclusiveMinimum", "formatExclusiveMinimum"),
        "below": limit(None, "exclusiveMaximum", "formatExclusiveMaximum"),
        "pattern": schema.get("pattern") or schema.get("x-pattern"),
        "env": param.env,
        "description": description,
        "segment": f"<{parameter.name}>" if is_segment else None,
        "mcp": None if parameter.on_mcp else False,
        "shared": parameter.shared_by,
    }
    return without_none(entry)


def result_keys(record: CommandRecord) -> list[str]:
    """Return the keys of a command's result, two levels deep, as --json-fields takes them."""
    names = []
    for key, schemas in (declared_keys(record.get("outputSchema") or {}) or {}).items():
        names += [f"{key}.{inner}" for inner in merged_keys(schemas) or ()] or [key]
    return names


def has_rows(record: CommandRecord) -> bool:
    """Whether a command's result is known to be a list of objects, or a page of them."""
    schema = rows_schema(record.get("outputSchema") or {})
    is_list = "items" in schema and declared_keys(schema) != {}
    return "media" not in record and (is_list or "columns" in record)


def argument_records(record: CommandRecord) -> list[ArgumentRecord]:
    return record["flags"] + record["positionals"]


def shown_arguments(entries: list[ArgumentRecord]) -> list[ArgumentRecord]:
    return [entry for entry in entries if "hidden" not in entry]


def takes_value(flag: ArgumentRecord) -> bool:
    return (flag["type"] != "boolean" or "multiple" in flag) and "count" not in flag


def argv_form(entry: ArgumentRecord, value: str | None = None) -> str:
    """Return how a flag or positional is written, such as `--limit <integer>`.

    `value` replaces the word in angle brackets.
    """
    name = entry["name"]
    if not name.startswith("-"):
        return " ".join([f"<{value or name}>"] * (entry.get("words") or 1))
    if takes_value(entry):
        name = f"[{name}]" if "positional" in entry else name
        return " ".join(
            [name, *(f"<{word}>" for word in ([value] if value else entry["type"].split()))]
        )
    return f"--[no-]{name[2:]}" if entry.get("default") is True else name


def usage_word(entry: ArgumentRecord) -> str:
    """Return a flag or positional as the usage line shows it, such as `[--tag <string>]...`."""
    # Name the choices if they are short, since the skill and `builtins` show only the usage line.
    choices = "|".join(map(as_text, entry.get("choiceNames") or entry.get("choices") or ()))
    word = argv_form(entry, one_line(choices) if len(choices) <= MAX_CHOICES_IN_USAGE else None)
    return (word if entry["required"] else f"[{word}]") + (
        "..." if "multiple" in entry or "count" in entry else ""
    )
