"""Collecting a caller's arguments, and converting them to the values that `run` gets."""

from __future__ import annotations

import os

from ..base.redaction import register_secret
from ..base.shims import ABSENT
from ..base.text import FALSE_WORDS
from ..context.context import Context
from ..declare.commands import Command
from ..declare.parameters import Parameter, json_or_none
from ..types.problems import Problems
from ..types.scalars import ChoiceShape
from ..types.shapes import InputConverter
from .field_selection import FieldSelection

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from ..base.shims import JsonObject, Values


class ValueOrigin:
    """Where a value came from, and how the caller spelled its name."""

    def __init__(self, source: Literal["argv", "json", "env", "server"], label: str) -> None:
        self.source, self.label = source, label


def split_list_variable(text: str) -> str | list[str]:
    """Split an environment variable that holds a list at its commas, unless it is JSON."""
    if text.lstrip().startswith(("[", "{")):
        return text
    return [item.strip() for item in text.split(",") if item.strip()]


class Arguments:
    """The arguments of one call, from a JSON object and then the environment, as on MCP."""

    fallback_hint = "See the tool's input schema."

    def __init__(self, command: Command) -> None:
        self.command = command
        self.values: Values = {}
        self.origins: dict[str, ValueOrigin] = {}  # also set if the caller misspelled the name
        self.problems = Problems()
        self.fields: FieldSelection | None = None
        self.bound: Values = {}  # converted, once the call is under way

    def set_value(self, parameter: Parameter, value: object, origin: ValueOrigin) -> None:
        """Set a parameter's value, and record a problem if it already has one."""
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
        """Return the parameters that a JSON object may set, by key."""
        return {key: each for key, each in self.command.by_key.items() if each.on_mcp}

    def take_json(self, arguments: JsonObject) -> None:
        """Take the values that are still missing from a JSON object of arguments."""
        by_key = self.settable()
        for key, value in arguments.items():
            parameter = by_key.get(key)
            if parameter is None:
                self.report_unknown_key(key, by_key)
            elif parameter.name not in self.values:
                if value is not None or parameter.shape.nullable:  # else null is "not given"
                    self.set_value(parameter, value, ValueOrigin("json", key))

    def report_unknown_key(self, key: str, by_key: dict[str, Parameter]) -> None:
        if meant := self.problems.add_unknown("argument", key, by_key):
            self.origins.setdefault(by_key[meant].name, ValueOrigin("json", meant))

    def take_settings(self, settings: Values) -> None:
        """Take the values that are still missing from the flags that `mcp serve` was given."""
        for name, value in settings.items():
            parameter = self.command.parameters.get(name)
            if parameter and parameter.shared_by is not None and name not in self.values:
                self.set_value(parameter, value, ValueOrigin("server", parameter.spelling))

    def fill(self) -> None:
        """Take the values that are still missing from the environment."""
        for name, parameter in self.command.parameters.items():
            variable = parameter.param.env
            is_missing = name not in self.values and name not in self.command.forwarded
            if variable and is_missing and (value := self.read_variable(variable)):
                self.set_value(parameter, value, ValueOrigin("env", variable))

    def read_variable(self, variable: str) -> str | None:
        value = os.environ.get(variable)
        # For a variable that is not set, an MCP host passes "" or its unexpanded `${NAME}`.
        return None if value in ("", f"${{{variable}}}", f"${{env:{variable}}}") else value

    def bind(self, ctx: Context) -> Values:
        """Return the converted values for `run`, with defaults.

        Raise one UsageError for all problems.
        """
        self.command.register_secrets()
        self.fill()
        for group in self.command.exclusive:
            self.check_exclusive(group)
        bound = {}
        for name, parameter in self.command.parameters.items():
            value = self.values.get(name)
            was_tried = name in self.origins and self.problems.count
            if value is not None or (name in self.values and parameter.shape.nullable):
                bound[name] = self.convert(parameter, value, ctx)
            elif not self.is_required(parameter):
                bound[name] = parameter.default_value()
            elif not was_tried and name not in self.command.forwarded:
                self.report_missing(parameter)
        self.raise_problems()
        return bound

    def check_exclusive(self, group: list[Parameter]) -> None:
        """Record a problem if several of these are set. The caller's wins over the environment."""
        names = [each.name for each in group if self.is_switched_on(each)]
        given = self.named_by_caller()
        # A default that the caller spells out conflicts with nothing, but still beats a variable.
        if any(each.name in given and self.values.get(each.name) for each in group) or (
            not given.isdisjoint(names)
        ):
            for name in set(names) - given:
                del self.values[name], self.origins[name]
        first, *others = [self.origins[n].label for n in names if n in self.origins] or [""]
        if others:
            message = f"{first} cannot be used with {' or '.join(others)}."
            self.problems.add(message, "Give only one of them.")

    def is_switched_on(self, parameter: Parameter) -> bool:
        """Whether it was given a value that means something. Models fill in nulls and defaults."""
        value = self.values.get(parameter.name)
        if value is None or parameter.name not in self.origins:
            return False
        if parameter.is_boolean_flag and not parameter.default:
            return str(value).lower() not in FALSE_WORDS
        return bool(value != [] and value != json_or_none(parameter.default))

    def convert(self, parameter: Parameter, value: object, ctx: Context) -> object:
        origin = self.origins.get(parameter.name) or ValueOrigin("argv", parameter.spelling)
        is_trusted = ctx.root is None or origin.source in ("env", "server")
        converter = InputConverter(
            self.problems,
            from_argv=origin.source == "argv",
            is_secret=bool(parameter.param.secret),
            confine=None if is_trusted else ctx.path,
        )
        if origin.source == "env" and isinstance(value, str):
            value = (
                split_list_variable(value)
                if parameter.repeats or parameter.shape.width > 1
                else value
            )
        is_text = origin.source != "json"
        converted = converter.convert(parameter.shape, value, origin.label, is_text=is_text)
        if parameter.param.secret:
            register_secret(json_or_none(converted))  # converting may have changed its text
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
                "a secret cannot be passed as an argument"
                if parameter.param.secret
                else "it is not an argument of the MCP tool"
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
            f"Use {parameter.item.expects}." if isinstance(parameter.item, ChoiceShape) else None,
        )

    def raise_problems(self) -> None:
        if self.problems.count:
            raise self.problems.as_error(self.fallback_hint)

    def confirm(self, values: Values) -> None:
        """Raise UsageError if the call needs confirmation.

        On MCP, the host asks the user instead.
        """
