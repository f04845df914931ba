"""The findings of `check`. docs/maintaining.md lists their codes."""

from enum import Enum
from typing import Literal

from mkcmd_agent.results import Finding

UNDO = "Undo the change, or save a new `describe` once callers have moved."


class Code(Enum):
    """The code of a finding, with its severity and how to fix it."""

    REGISTRY_UNRECOGNISED = "error", "Make COMMANDS a literal list of strings."
    PROJECT_UNLOADABLE = (
        "error",
        "Make `python -m PACKAGE --help` work in the project's environment.",
    )
    INVALID_ROUTE = "error", "Rename the route and its module."
    ROUTE_COLLISION = "error", "Rename or remove one of the two."
    TOOL_COLLISION = "error", "Rename one, or set @command(tool=...)."
    MISSING_MODULE = "error", "Write the module, or take the route out of COMMANDS."
    UNREGISTERED_MODULE = (
        "error",
        "Run `mkcmd-agent check --fix`, or start the file's name with `_`.",
    )
    INVALID_COMMAND = "error", "Change the declaration as the message says."
    INVALID_EXAMPLE = "error", "Correct the example in @command(examples=...)."
    INVALID_TOOL_NAME = (
        "error",
        "Set @command(tool=...) to a short name of letters, digits, _ and -.",
    )
    INVALID_ARGUMENT_NAME = (
        "error",
        "Rename the parameter, with up to 64 ASCII letters, digits and _.",
    )
    MISSING_HELP = "warning", "Write it in the docstring; a parameter's help goes under `Args:`."
    NOT_IMPLEMENTED = "warning", "Write `run`."
    LONG_DESCRIPTION = "warning", "Shorten the docstring; MCP hosts cut it near 2 KB."
    MACHINE_DEPENDENT = "warning", "Use Param(env=...), or work the value out inside `run`."
    DEFAULT_CHANGED = "error", UNDO
    ERROR_CODE_REMOVED = "error", UNDO
    COMMAND_REMOVED = "error", UNDO
    FLAG_REMOVED = "error", "Bring the old name back; a flag can keep it in Flag(aliases=...)."
    CHOICE_REMOVED = "error", UNDO
    NEWLY_REQUIRED = "error", "Give it a default, or undo the change."
    TYPE_NARROWED = "error", UNDO
    RESULT_FIELD_REMOVED = "error", UNDO
    RESULT_TYPE_CHANGED = "error", UNDO

    def __new__(cls, *_: str) -> "Code":
        member = object.__new__(cls)
        member._value_ = len(cls.__members__)  # otherwise two with the same fix would be merged
        return member

    def __init__(self, severity: Literal["error", "warning"], fix: str) -> None:
        self.severity, self.fix = severity, fix

    def found(self, file: str, message: str) -> Finding:
        """Return a finding with this code, for a problem in `file`."""
        return {
            "code": self.name.lower(),
            "severity": self.severity,
            "file": file,
            "message": message,
            "fix": self.fix,
        }
