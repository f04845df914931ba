"""From a function's signature to a command."""

from __future__ import annotations

import os

from .base import ABSENT
from .context import Context
from .declarations import check_options
from .errors import InvalidCommand
from .flags import GLOBAL_FLAGS, is_long_flag, is_short_flag
from .hints import Hint, ShapeBuilder
from .parameters import FlagSpelling, Parameter
from .redaction import keep_secret
from .routes import route_name, route_segments
from .shapes import Shape
from .signature import Signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Command:
    """A route and its `run`, read once. A wrong declaration raises InvalidCommand."""

    def __init__(self, route: str, run: Any, signature: Signature | None = None) -> None:
        self.route, self.name, self.run = route, route_name(route), run
        self.signature = signature or Signature(run)
        self.options = self.signature.options
        self.doc: str | None = self.signature.function.__doc__
        self.file: str = self.signature.function.__code__.co_filename
        self.confirm = self.options.get("confirm", self.options.get("destructive", False))
        self.segments = route_segments(route)
        self.parameters: dict[str, Parameter] = {}
        self.flags: dict[str, FlagSpelling] = {}
        self.output: Shape | None = None
        self.context_name = ""
        self.faults: list[str] = []
        self.attempt("@command", check_options, self.options)
        self.attempt("run", self.read_signature)
        self.positionals = [each for each in self.parameters.values() if each.positional]
        self.by_key = {each.key: each for each in self.parameters.values() if not each.param.secret}
        self.secrets = [each for each in self.parameters.values() if each.param.secret]
        self.keep_secrets()
        for each in self.by_key.values():
            self.attempt(f"parameter `{each.name}`", self.decide_on_mcp, each)
        for each in self.positionals[:-1]:
            if each.repeats:
                self.faults.append(f"parameter `{each.name}`: a list takes the rest; put it last")
        if self.faults:
            raise InvalidCommand(self.file, ". ".join(self.faults))

    def keep_secrets(self) -> None:
        """Before any of its code runs, and wherever their values will come from."""
        for each in self.secrets:
            keep_secret(os.environ.get(str(each.param.env)))
            keep_secret(each.json_default(each.default))

    def decide_on_mcp(self, parameter: Parameter) -> None:
        if self.secrets and parameter.param.mcp is None and parameter.may_steer_a_secret():
            parameter.on_mcp = False
        has_source = parameter.param.env or parameter.default is not ABSENT
        if not (parameter.on_mcp or has_source) and self.options.get("mcp") is not False:
            raise TypeError("no MCP caller can set it; give it a default or `env`, or `mcp=True`")

    def attempt(self, subject: str, step: Callable[..., None], *arguments: object) -> None:
        """Note a step's fault and go on, so that the author sees them all at once."""
        try:
            step(*arguments)
        except RecursionError:
            self.faults.append(f"{subject}: its alias holds itself; use `Any` or a TypedDict there")
        except NameError as error:
            self.faults.append(f"{subject}: {error}; import it at run time, at the top of the file")
        except Exception as error:
            self.faults.append(f"{subject}: {error}")

    def read_signature(self) -> None:
        signature = self.signature
        if signature.yields:
            raise TypeError("it must return its result, not yield it")
        if signature.rest_name:
            raise TypeError(f"replace `*{signature.rest_name}` with a named list or dict")
        for name in signature.names:
            self.attempt(f"parameter `{name}`", self.read_parameter, name)
        self.attempt("the return type", self.read_result)
        for name in self.segments:
            each = self.parameters.get(name)
            is_unfit = each and (each.param.secret or each.repeats or each.is_switch)
            if is_unfit or name not in signature.names:
                raise TypeError(
                    f"the route has <{name}>; give it a parameter such as `{name}: str`"
                )

    def read_parameter(self, name: str) -> None:
        hint = self.signature.hint(name) or Hint(Context if name == "ctx" else object, {})
        if isinstance(hint.type, type) and issubclass(hint.type, Context):
            self.context_name = name
            return
        positional = name in self.signature.by_position and name not in self.segments
        self.add(Parameter(name, hint, self.signature.defaults.get(name, ABSENT), positional))

    def read_result(self) -> None:
        if hint := self.signature.hint("return"):
            self.output = ShapeBuilder(output=True).build(hint)

    def add(self, new: Parameter) -> None:
        for old in self.parameters.values():
            if old.key == new.key:
                raise TypeError(f"it and `{old.name}` are both `{new.key}` in JSON; rename one")
        fix = "rename one with Flag(name=...)"
        for spelling in new.flags():
            flag = spelling.text
            if not (is_long_flag(flag) or is_short_flag(flag)) or "=" in flag:
                raise TypeError(f"{flag} is not a flag; a short is one letter, a name one word")
            if self.is_built_in_flag(flag):
                raise TypeError(f"it and the built-in {flag} have one spelling; {fix}")
            if flag in self.flags:
                raise TypeError(
                    f"it and `{self.flags[flag].parameter.name}` are both {flag}; {fix}"
                )
            self.flags[flag] = spelling
        self.parameters[new.name] = new

    def is_built_in_flag(self, flag: str) -> bool:
        return flag in GLOBAL_FLAGS or flag == "-h" or (flag == "--yes" and bool(self.confirm))
