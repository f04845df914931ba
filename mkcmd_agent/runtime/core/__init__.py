"""The command-line framework: it turns a typed function into a command with a JSON contract.

`mkcmd-agent upgrade` replaces this file, so keep your own code elsewhere. Commands import the names
in `__all__`; the rest may change in any release.

Start-up time is mostly imports, so each costly module is imported in the function that needs it.
Each section uses only those above it, so a call starts at the very end, in `run_cli`.
"""

# A project's core.py is this docstring, `__all__`, and the folders of this package. Surfaces and
# client.py are shipped beside it, and may use only the names below. The generator is not shipped,
# so it imports whatever else it needs from the module that defines it.

# isort: off
# For authors: the public interface.
from .base.errors import CliError, UsageError
from .base.media import Media
from .cli.main import run_cli
from .context.context import Context
from .declare.decorators import command, setup
from .types.param import Flag, Param

# For every surface and for client.py: the current call, and text and JSON.
from .base.json_data import dump_json as dump_json, without_none as without_none
from .base.redaction import quote as quote, redact as redact
from .base.text import as_text as as_text, join_nonempty as join_nonempty, one_line as one_line
from .run.app import App as App, CallContext as CallContext

# For surfaces that list commands: completions, search, the skill and MCP's tools.
from .cli.built_in import CONTRACT as CONTRACT
from .cli.help import is_shared_at as is_shared_at, rows_with_fields as rows_with_fields
from .declare.flag_syntax import GLOBAL_FLAGS as GLOBAL_FLAGS
from .declare.routes import default_tool_name as default_tool_name, parent_groups as parent_groups
from .describe.records import (
    ArgumentRecord as ArgumentRecord,
    CommandRecord as CommandRecord,
    argument_records as argument_records,
    deprecation_notice as deprecation_notice,
    has_rows as has_rows,
    json_key as json_key,
    record_route as record_route,
    result_keys as result_keys,
    shown_arguments as shown_arguments,
    takes_value as takes_value,
    tool_name as tool_name,
)
from .parse.route_tree import RouteNode as RouteNode
from .run.execute import read_only_error as read_only_error

# For the MCP server: reading requests, and running commands in worker processes.
from .base.errors import error_json as error_json, process_result as process_result
from .base.json_data import MAX_INPUT_BYTES as MAX_INPUT_BYTES, load_json as load_json
from .base.media import MediaResult as MediaResult, media_json as media_json
from .base.paths import expand_home as expand_home
from .base.redaction import known_secrets as known_secrets
from .base.redaction import redact_standard_streams as redact_standard_streams
from .base.redaction import long_secrets as long_secrets, redacted_pieces as redacted_pieces
from .base.stdio import (
    flush_standard_streams as flush_standard_streams,
    reopen_closed_streams as reopen_closed_streams,
    write_all as write_all,
    write_stderr as write_stderr,
)
from .base.text import closest_match as closest_match
from .cli.streams import JsonArray as JsonArray
from .context.cancellation import Cancellation as Cancellation
from .context.child_processes import kill_process_tree as kill_process_tree
from .context.windows import start_in_job as start_in_job
from .declare.commands import Command as Command
from .declare.routes import route_name as route_name
from .parse.arguments import Arguments as Arguments
from .parse.field_selection import FieldSelection as FieldSelection
from .run.execute import as_cli_error as as_cli_error, execute as execute
from .run.execute import failure_json as failure_json, printed_details as printed_details
from .run.printed import PrintedText as PrintedText
from .types.objects import object_schema as object_schema

# For the terminal surface.
from .base.text import display_width as display_width, escape_controls as escape_controls
from .run.layout import Layout as Layout

# For tables and CSV.
from .base.json_data import as_json_type as as_json_type
from .cli.output import TextOutput as TextOutput
from .cli.render import is_flat as is_flat
from .cli.streams import nested_text as nested_text
from .parse.field_selection import (
    declared_keys as declared_keys,
    is_incomplete as is_incomplete,
    is_page as is_page,
    rows_schema as rows_schema,
    value_in as value_in,
)

# For client.py.
from .base.errors import redact_json as redact_json
from .base.json_data import as_json_types as as_json_types, exact_number as exact_number
from .base.redaction import register_secret as register_secret
from .run.running_command import RunningCommand as RunningCommand
from .types.scalars import ScalarShape as ScalarShape
from .types.shapes import AnyShape as AnyShape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .base.shims import JsonObject as JsonObject

__all__ = [
    "CliError",
    "Context",
    "Flag",
    "Media",
    "Param",
    "UsageError",
    "command",
    "run_cli",
    "setup",
]
