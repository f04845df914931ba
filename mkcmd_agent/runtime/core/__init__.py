"""The command-line contract: one typed function in, one right answer on stdout.

`mkcmd-agent upgrade` replaces this file, so keep your own code elsewhere. Commands import the names
in `__all__`; the rest may change in any release.

Each section uses only those above it, so a call starts at the bottom, in `run_cli`. Start-up time
is mostly imports, so all but the free ones sit in the function that needs them.
"""

# These are all that the surfaces and the generator may use. A project's core.py is this docstring,
# `__all__`, and the modules in the order of `project.assembly.LAYERS`.
from .app import App as App
from .app import CallContext as CallContext
from .app import env_prefix as env_prefix
from .arguments import Arguments as Arguments
from .base import signal as signal
from .built_in import CONTRACT as CONTRACT
from .built_in import built_in_commands as built_in_commands
from .call import Call as Call
from .catalog import MANIFEST_FILE as MANIFEST_FILE
from .catalog import MANIFEST_VERSION as MANIFEST_VERSION
from .catalog import Manifest as Manifest
from .catalog import refuse_tool_collisions as refuse_tool_collisions
from .catalog import tool_collisions as tool_collisions
from .commands import Command as Command
from .containers import object_schema as object_schema
from .context import Context
from .declarations import Flag, Param, command, setup
from .errors import CliError, UsageError
from .errors import ErrorJson as ErrorJson
from .errors import after_run as after_run
from .errors import error_json as error_json
from .errors import redact_json as redact_json
from .event_loop import EventLoop as EventLoop
from .execute import as_cli_error as as_cli_error
from .execute import execute as execute
from .execute import failure_json as failure_json
from .execute import read_only_error as read_only_error
from .fields import Fields as Fields
from .flags import GLOBAL_FLAGS as GLOBAL_FLAGS
from .help import help_row as help_row
from .help import is_shared_at as is_shared_at
from .help import rows_with_fields as rows_with_fields
from .hints import Hint as Hint
from .inputs import parse_json_input as parse_json_input
from .json_data import MAX_INPUT_BYTES as MAX_INPUT_BYTES
from .json_data import as_json_types as as_json_types
from .json_data import dump_json as dump_json
from .json_data import is_finite as is_finite
from .json_data import load_json as load_json
from .json_data import without_none as without_none
from .layout import Layout as Layout
from .loading import SURFACE_ROUTES as SURFACE_ROUTES
from .loading import Commands as Commands
from .main import inspect_next_app as inspect_next_app
from .main import run_app as run_app
from .main import run_cli
from .paths import expand_home as expand_home
from .programs import end_session as end_session
from .records import ArgvRecord as ArgvRecord
from .records import Broken as Broken
from .records import Record as Record
from .records import argv_records as argv_records
from .records import deprecation as deprecation
from .records import key_of as key_of
from .records import record_of as record_of
from .records import result_keys as result_keys
from .records import route_of as route_of
from .records import takes_value as takes_value
from .records import tool_name as tool_name
from .redaction import private_texts as private_texts
from .redaction import quote as quote
from .redaction import redact as redact
from .router import MAX_LISTED as MAX_LISTED
from .routes import CORE_ROUTES as CORE_ROUTES
from .routes import Place as Place
from .routes import default_tool as default_tool
from .routes import is_under as is_under
from .routes import module_key as module_key
from .routes import module_path as module_path
from .routes import parents as parents
from .routes import route_fault as route_fault
from .routes import route_name as route_name
from .routes import route_segments as route_segments
from .routes import routes_by_module as routes_by_module
from .routes import start_of as start_of
from .scalars import Scalar as Scalar
from .signature import Signature as Signature
from .stdio import claim_stdout as claim_stdout
from .stdio import flush_standard_streams as flush_standard_streams
from .stdio import ignore_os_error as ignore_os_error
from .stdio import reopen_closed_streams as reopen_closed_streams
from .stdio import write_stderr as write_stderr
from .streams import JsonArray as JsonArray
from .text import as_text as as_text
from .text import display_width as display_width
from .text import escape_controls as escape_controls
from .text import exception_text as exception_text
from .text import joined as joined
from .text import nearest as nearest
from .text import one_line as one_line
from .windows import start_in_job as start_in_job

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .base import JsonObject as JsonObject

__all__ = ["CliError", "Context", "Flag", "Param", "UsageError", "command", "run_cli", "setup"]
