"""The two commands that every program has: `describe` and `help`."""

from __future__ import annotations

from .app import App, CallContext
from .catalog import Listing
from .declarations import command
from .flags import GLOBAL_FLAGS
from .help import help_text
from .json_data import dump_json, without_none
from .loading import BuiltInCommands, Commands
from .records import record_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .base import JsonObject

CONTRACT = {
    "success": '{"ok":true,"command":NAME,"result":VALUE}',
    "failure": '{"ok":false,"command":NAME|null,"error":{"code","message","hint"?,"details"?}}',
    "stdout": "With --json, exactly one line of JSON. Logs go to stderr. Nothing prompts.",
    "exitCodes": {"0": "success", "1": "failure", "2": "usage error", "130": "interrupted"},
}


def description_of(app: App, listing: Listing) -> JsonObject:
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
        for heading in app.built_in_catalog.listing().headings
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


@command(read_only=True)
def describe_command(ctx: CallContext, topic: list[str] | None = None, /) -> str:
    """Print the contract and the commands as JSON.

    Args:
        topic: Only this command or group.
    """
    listing = ctx.app.argv_listing(ctx.app.router.topic(topic or ()).name)
    return dump_json(description_of(ctx.app, listing), ascii=ctx.needs_ascii(), indent=2)


@command(read_only=True)
def help_command(ctx: CallContext, topic: list[str] | None = None, /) -> object:
    """Show help for a command or a group.

    Args:
        topic: The command or group.
    """
    app = ctx.app
    match = app.router.topic(topic or ())
    ctx.command_name = match.name or "help"
    listing = app.argv_listing(match.name)
    own = next((record for record in listing.records if record["name"] == match.name), None)
    if match.route and not own:
        record_of(app.argv_command(match.route), app.name)  # raises why it is not listed
    if ctx.json:
        return own or description_of(app, listing)
    return help_text(app, match.name, own, listing)


def built_in_commands(surfaces: str, own: Commands) -> BuiltInCommands:
    """`surfaces` is the package that holds the rest."""
    return BuiltInCommands({"describe": describe_command, "help": help_command}, surfaces, own)
