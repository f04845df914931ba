"""A route with its `run` and its setups, read once."""

from __future__ import annotations

import os

from .base import ABSENT
from .declarations import check_options
from .errors import InvalidCommand
from .flags import GLOBAL_FLAGS, is_long_flag, is_short_flag
from .functions import Function, Setup
from .hints import Hint
from .parameters import FlagSpelling, Parameter, json_or_none
from .redaction import keep_secret
from .routes import route_name, route_segments
from .sequences import ListOf
from .shape_builder import ShapeBuilder
from .shapes import Shape
from .signature import Signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from .base import JsonObject


class Command(Function):
    """A wrong declaration raises InvalidCommand."""

    def __init__(
        self, route: str, run: Any, signature: Signature | None = None, setups: Sequence[Setup] = ()
    ) -> None:
        super().__init__(run, signature or Signature(run), setups)
        self.route, self.name, self.segments = route, route_name(route), route_segments(route)
        self.options = self.signature.options
        self.confirm = self.options.get("confirm", self.options.get("destructive", False))
        self.parameters: dict[str, Parameter] = {}  # its own, then those of its setups
        self.by_key: dict[str, Parameter] = {}  # but for the secrets
        self.secrets: list[Parameter] = []
        self.flags: dict[str, FlagSpelling] = {}
        self.passed_on: list[str] = []  # the program's flags that `mcp serve` takes for its tools
        self.passed_on_from: Sequence[Setup] = ()
        self.output: Shape | None = None
        self.stream_item: Shape | None = None
        self.render_names: list[str] = []
        self.attempt("@command", check_options, self.options)
        self.read_parameters([n for n in self.signature.by_position if n not in self.segments])
        self.attempt("the return type", self.read_result)
        for function in (self, *setups):
            for parameter in function.own.values():
                self.attempt(f"parameter `{parameter.name}`", self.add, parameter)
        self.positionals = [each for each in self.own.values() if each.positional]
        self.keep_secrets()
        for parameter in self.by_key.values():
            self.attempt(f"parameter `{parameter.name}`", self.check_place, parameter)
        self.attempt("run", self.check_segments)
        self.attempt("`render`", self.read_render)
        if self.faults:
            raise InvalidCommand(self.file, ". ".join(self.faults))

    def read_result(self) -> None:
        hint = self.signature.hint("return")
        item = hint.stream_item() if hint else None
        if self.signature.yields and hint and not item:
            raise TypeError("it yields, so write `-> Iterator[X]`")
        if item or self.signature.yields:
            self.stream_item = ShapeBuilder(output=True).build(item or Hint(object, {}))
            self.output = ListOf(self.stream_item)
        elif hint:
            self.output = ShapeBuilder(output=True).build(hint)

    def read_render(self) -> None:
        try:
            render = Signature(self.options["render"])
        except (KeyError, TypeError):  # there is none, or it is something like `str`
            return
        for name in render.names[1:]:
            if name in self.parameters:
                self.render_names.append(name)
            elif name not in render.defaults and name != render.rest_name:
                raise TypeError(
                    f"after the result, it can take only parameters of `run`, not `{name}`"
                )

    def add(self, new: Parameter) -> None:
        if new.name in self.parameters:
            raise TypeError("a setup has one of that name too; rename one")
        if new.key in self.by_key:
            raise TypeError(
                f"it and `{self.by_key[new.key].name}` are both `{new.key}` in JSON; rename one"
            )
        fix, spellings = "rename one with Flag(name=...)", new.flags()
        for flag in (spelling.text for spelling in spellings):
            if not (is_long_flag(flag) or is_short_flag(flag)) or "=" in flag:
                raise TypeError(f"{flag} is not a flag; a short is one letter, a name one word")
            if self.is_built_in_flag(flag) and flag != "--json-lines":
                raise TypeError(f"it and the built-in {flag} have one spelling; {fix}")
            if flag in self.flags:
                raise TypeError(
                    f"it and `{self.flags[flag].parameter.name}` are both {flag}; {fix}"
                )
        self.flags |= {spelling.text: spelling for spelling in spellings}
        self.parameters[new.name] = new
        if new.param.secret:
            self.secrets.append(new)
        else:
            self.by_key[new.key] = new

    def pass_on(self, setups: Sequence[Setup]) -> None:
        """Take these setups' flags too, but for those that our own would hide."""
        self.passed_on_from = setups
        for parameter in (each for setup in setups for each in setup.own.values()):
            try:
                if not parameter.param.secret:
                    self.add(parameter)
                    self.passed_on.append(parameter.name)
            except TypeError:
                pass

    def check_place(self, parameter: Parameter) -> None:
        if parameter.repeats and parameter in self.positionals[:-1]:
            raise TypeError("a list takes the rest; put it last")
        if self.secrets and parameter.param.mcp is None and parameter.may_steer_a_secret():
            parameter.on_mcp = False
        has_source = parameter.param.env or parameter.default is not ABSENT
        can_be_set = parameter.on_mcp or has_source or parameter.shared_by == ""
        if not can_be_set and self.options.get("mcp") is not False:
            raise TypeError("no MCP caller can set it; give it a default or `env`, or `mcp=True`")

    def check_segments(self) -> None:
        for name in self.segments:
            each = self.own.get(name)
            is_unfit = each and (each.param.secret or each.repeats or each.is_switch)
            if is_unfit or name not in self.signature.names or name in self.supplied:
                raise TypeError(
                    f"the route has <{name}>; give it a parameter such as `{name}: str`"
                )

    def output_schema(self) -> JsonObject:
        return self.output.schema(output=True) if self.output else {}

    def keep_secrets(self) -> None:
        """Before any of its code runs, and wherever their values will come from."""
        for each in self.secrets:
            keep_secret(os.environ.get(str(each.param.env)))
            keep_secret(json_or_none(each.default))

    def is_built_in_flag(self, flag: str) -> bool:
        return flag in GLOBAL_FLAGS or flag == "-h" or (flag == "--yes" and bool(self.confirm))
