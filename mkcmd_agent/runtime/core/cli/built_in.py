"""The two commands that every program has: `describe` and `help`."""

from __future__ import annotations

from ..base.errors import UsageError
from ..base.json_data import json_dumper, without_none
from ..declare.decorators import command
from ..declare.flag_syntax import GLOBAL_FLAGS
from ..declare.loading import BuiltInCommands, CommandSource
from ..describe.catalog import Listing
from ..describe.records import command_record
from ..run.app import App, CallContext
from .help import built_in_headings, help_text, overview_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..base.shims import JsonObject


MAX_INLINE_LENGTH = 160
CONTRACT = {
    "success": '{"ok":true,"command":NAME,"result":VALUE}',
    "failure": '{"ok":false,"command":NAME|null,"error":{"code","message","hint"?,"details"?}}',
    "stdout": "With --json, exactly one line of JSON. Logs go to stderr. Nothing prompts.",
    "exitCodes": {"0": "success", "1": "failure", "2": "usage error", "130": "interrupted"},
}


def describe_document(app: App, listing: Listing) -> JsonObject:
    """Return the document that `describe` prints."""
    global_flags = [
        {
            "name": name,
            "value": flag.value or None,
            "description": flag.about,
            "short": flag.short or None,
        }
        for name, flag in GLOBAL_FLAGS.items()
    ]
    built_in = [
        {key: value for key, value in heading.items() if key in ("name", "summary", "usage")}
        for heading in built_in_headings(app)
    ]
    document = {
        "name": app.name,
        "version": app.version,
        "about": app.about,
        "contract": CONTRACT,
        "globalFlags": [without_none(flag) for flag in global_flags],
        "builtins": built_in,
        "groups": listing.groups or None,
        "commands": listing.headings,
    }
    return without_none(document)


def indented_json(value: object, dump: Callable[[object], str], margin: str = "") -> str:
    """Format JSON with indentation, but keep each short object or list on one line."""
    is_long = isinstance(value, (dict, list)) and len(value) > MAX_INLINE_LENGTH
    text = "" if is_long else dump(value)
    if not isinstance(value, (dict, list)) or 0 < len(text) <= MAX_INLINE_LENGTH:
        return text
    inner_margin = margin + " "
    if isinstance(value, list):
        lines = [inner_margin + indented_json(item, dump, inner_margin) for item in value]
        return "[\n" + ",\n".join(lines) + f"\n{margin}]"
    lines = [
        f"{inner_margin}{dump(key)}: {indented_json(item, dump, inner_margin)}"
        for key, item in value.items()
    ]
    return "{\n" + ",\n".join(lines) + f"\n{margin}}}"


@command(read_only=True)
def describe_command(ctx: CallContext, topic: list[str] | None = None, /) -> str:
    """Print the contract and the commands as JSON.

    Args:
        topic: Only this command or group.
    """
    listing = ctx.app.argv_listing(ctx.app.router.topic(topic or ()).name)
    return indented_json(describe_document(ctx.app, listing), json_dumper(ctx.needs_ascii()))


@command(read_only=True, render=str)
def help_command(
    ctx: CallContext, topic: list[str] | None = None, /, search: str | None = None
) -> object:
    """Show help for a command or a group, or search for one.

    Args:
        topic: The command or group.
        search: Find the command for a task, from a few words.
    """
    app = ctx.app
    if search is not None:
        if surface := app.built_in.surface("search"):
            return surface.search(app, " ".join([search, *(topic or ())]), as_json=ctx.json)
        raise UsageError("This program has no search.", app.router.help_hint(""))
    if not topic and not ctx.json and app.router.has_many_commands():
        return overview_text(app, ctx.layout)
    match = app.router.topic(topic or ())
    ctx.command_name = match.name or "help"
    listing = app.argv_listing(match.name)
    topic_record = next(
        (record for record in listing.records if record["name"] == match.name), None
    )
    if match.route and not topic_record:
        command_record(app.argv_command(match.route), app.program)  # raises why it is not listed
    listing = listing.shown()
    if ctx.json:
        return topic_record or describe_document(app, listing)
    return help_text(app, match.name, topic_record, listing, ctx.layout)


def built_in_commands(surfaces: str, own: CommandSource) -> BuiltInCommands:
    """Return the built-in commands. `surfaces` is the package of the optional ones."""
    return BuiltInCommands({"describe": describe_command, "help": help_command}, surfaces, own)
