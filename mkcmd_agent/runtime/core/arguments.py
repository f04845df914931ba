"""What a caller gave, on its way to the arguments of `run`."""

from __future__ import annotations

import os

from .base import ABSENT
from .commands import Command
from .context import Context
from .parameters import Parameter, json_or_none
from .problems import Problems
from .redaction import keep_secret
from .scalars import Choice
from .shapes import Reading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from .base import JsonObject, Values


class Origin:
    """Where a value came from, and how the caller spelled its name."""

    def __init__(self, source: Literal["argv", "json", "env", "server"], label: str) -> None:
        self.source, self.label = source, label


def items_of(text: str) -> str | list[str]:
    """A variable that holds several values: JSON, or items with commas between."""
    if text.lstrip().startswith(("[", "{")):
        return text
    return [item.strip() for item in text.split(",") if item.strip()]


class Arguments:
    """As an MCP tool takes them: a JSON object, then the environment. Argv builds on this."""

    fallback_hint = "See the tool's input schema."

    def __init__(self, command: Command) -> None:
        self.command = command
        self.values: Values = {}
        self.origins: dict[str, Origin] = {}  # also set for a try that failed
        self.problems = Problems()
        self.bound: Values = {}  # converted, once the call is under way

    def give(self, parameter: Parameter, value: object, origin: Origin) -> None:
        name = parameter.name
        if name in self.values:
            first = self.origins[name].label
            also = "" if origin.label == first else f", also as {first}"
            self.problems.add(f"{origin.label} was given more than once{also}.", "Give it once.")
        self.values[name], self.origins[name] = value, origin

    def named_by_caller(self) -> frozenset[str]:
        origins = self.origins.items()
        return frozenset(name for name, origin in origins if origin.source in ("argv", "json"))

    def settable(self) -> dict[str, Parameter]:
        return {key: each for key, each in self.command.by_key.items() if each.on_mcp}

    def take_json(self, arguments: JsonObject) -> None:
        """Fill what is absent from an object that is keyed as the MCP tool is."""
        by_key = self.settable()
        for key, value in arguments.items():
            parameter = by_key.get(key)
            if parameter is None:
                if meant := self.problems.add_unknown("argument", key, by_key):
                    self.origins.setdefault(by_key[meant].name, Origin("json", meant))
            elif parameter.name not in self.values:
                if value is not None or parameter.shape.nullable:  # else null is "not given"
                    self.give(parameter, value, Origin("json", key))

    def take_settings(self, settings: Values) -> None:
        """Fill what is absent from the flags that `mcp serve` was given."""
        for name, value in settings.items():
            parameter = self.command.parameters.get(name)
            if parameter and parameter.shared_by == "" and name not in self.values:
                self.give(parameter, value, Origin("server", parameter.spelling))

    def fill(self) -> None:
        """Add what the caller left to other sources."""
        for name, parameter in self.command.parameters.items():
            variable = parameter.param.env
            is_open = name not in self.values and name not in self.command.passed_on
            if variable and is_open and (value := self.read_variable(variable)):
                self.give(parameter, value, Origin("env", variable))

    def read_variable(self, variable: str) -> str | None:
        value = os.environ.get(variable)
        # For a variable that has no value, an MCP host passes "", or its own reference to it.
        return None if value in ("", f"${{{variable}}}", f"${{env:{variable}}}") else value

    def bind(self, ctx: Context) -> Values:
        """The arguments of `run`, converted and with its defaults; or one UsageError."""
        self.command.keep_secrets()
        self.fill()
        bound = {}
        for name, parameter in self.command.parameters.items():
            value = self.values.get(name)
            was_tried = name in self.origins and self.problems.count
            if value is not None or (name in self.values and parameter.shape.nullable):
                bound[name] = self.convert(parameter, value, ctx)
            elif not self.is_required(parameter):
                bound[name] = parameter.default_value()
            elif not was_tried and name not in self.command.passed_on:
                self.report_missing(parameter)
        self.raise_problems()
        return bound

    def convert(self, parameter: Parameter, value: object, ctx: Context) -> object:
        origin = self.origins.get(parameter.name) or Origin("argv", parameter.spelling)
        is_trusted = ctx.root is None or origin.source in ("env", "server")
        reading = Reading(
            self.problems,
            from_argv=origin.source == "argv",
            is_secret=bool(parameter.param.secret),
            confine=None if is_trusted else ctx.path,
        )
        if origin.source == "env" and isinstance(value, str):
            value = items_of(value) if parameter.repeats or parameter.shape.width > 1 else value
        is_text = origin.source != "json"
        converted = reading.convert(parameter.shape, value, origin.label, is_text=is_text)
        if parameter.param.secret:
            keep_secret(json_or_none(converted))  # converting may have respelled it
        return converted

    def is_required(self, parameter: Parameter) -> bool:
        return parameter.default is ABSENT

    def report_missing(self, parameter: Parameter) -> None:
        variable = parameter.param.env
        if parameter.key not in self.settable() and not variable:
            message = f"Missing required setting: {parameter.spelling}."
            self.problems.add(message, f"Start `mcp serve` with {parameter.spelling}.")
        elif parameter.key not in self.settable():
            why = (
                "a secret is never an argument"
                if parameter.param.secret
                else "it is no argument of the tool"
            )
            message = f"Missing required environment variable: {variable}."
            self.problems.add(message, f"Set {variable}; {why}.")
        else:
            self.report_missing_argument(parameter, "argument", parameter.key)

    def report_missing_argument(self, parameter: Parameter, kind: str, label: str) -> None:
        variable = parameter.param.env
        self.problems.add(
            f"Missing required {kind}: {label}.",
            variable and f"{variable} sets {label}.",
            f"Use {parameter.item.expects}." if isinstance(parameter.item, Choice) else None,
        )

    def raise_problems(self) -> None:
        if self.problems.count:
            raise self.problems.as_error(self.fallback_hint)

    def confirm(self, values: Values) -> None:
        """Raise unless the call may go ahead. On MCP, asking is the host's job."""
