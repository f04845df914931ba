"""`Command`: a route, its `run` function and its setups."""

from __future__ import annotations

import os

from ..base.errors import InvalidCommand
from ..base.json_data import type_name
from ..base.media import MEDIA_PLACES
from ..base.redaction import register_secret
from ..base.shims import ABSENT
from ..types.arrays import ListShape
from ..types.media_shape import count_media
from ..types.shape_builder import ShapeBuilder
from ..types.shapes import Shape
from ..types.type_hints import TypeHint
from .decorators import check_options
from .flag_syntax import GLOBAL_FLAGS, YIELDING_FLAGS, is_long_flag, is_short_flag
from .functions import Setup, UserFunction
from .parameters import Parameter, ParameterFlag, json_or_none
from .routes import route_name, route_segments
from .signature import Signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, Literal

    from ..base.shims import JsonObject


class Command(UserFunction):
    """A command's parameters, flags, options and result type.

    Raises InvalidCommand if they are declared wrongly.
    """

    def __init__(
        self, route: str, run: Any, signature: Signature | None = None, setups: Sequence[Setup] = ()
    ) -> None:
        super().__init__(run, signature or Signature(run), setups)
        self.route, self.name, self.segments = route, route_name(route), route_segments(route)
        self.options = self.signature.options
        self.confirm = self.options.get("confirm", self.options.get("destructive", False))
        self.parameters: dict[str, Parameter] = {}  # its own, then those of its setups
        self.by_key: dict[str, Parameter] = {}  # by JSON key, without the secrets
        self.secrets: list[Parameter] = []
        self.flags: dict[str, ParameterFlag] = {}
        self.forwarded: list[str] = []  # the program's flags that `mcp serve` takes for its tools
        self.forwarded_setups: Sequence[Setup] = ()
        self.output: Shape | None = None
        self.stream_item: Shape | None = None
        self.returns_media = False
        # Whether what it prints is its result: always, or only if it turns out to return None.
        self.prints: Literal["always", "maybe"] | None = None
        self.exclusive: list[list[Parameter]] = []
        self.render_names: list[str] = []
        self.attempt("@command", check_options, self.options)
        self.read_parameters([n for n in self.signature.by_position if n not in self.segments])
        self.attempt("the return type", self.read_result)
        for function in (self, *setups):
            for parameter in function.own.values():
                self.attempt(f"parameter `{parameter.name}`", self.add, parameter)
        self.positionals = [each for each in self.own.values() if each.positional]
        self.positionals += [each for each in self.own.values() if each.flag.positional]
        self.register_secrets()
        for parameter in self.by_key.values():
            self.attempt(f"parameter `{parameter.name}`", self.check_parameter, parameter)
        self.attempt("run", self.check_segments)
        self.attempt("`render`", self.read_render)
        if not self.problems:
            self.attempt("`exclusive`", self.read_exclusive)
        if self.problems:
            raise InvalidCommand(self.file, ". ".join(self.problems))

    def read_result(self) -> None:
        hint, builder = self.signature.hint("return"), ShapeBuilder(output=True)
        item = hint.stream_item() if hint else None
        if self.signature.yields and hint and not item:
            raise TypeError("the function yields, so annotate it with `-> Iterator[X]`")
        if item or self.signature.yields:
            self.stream_item = builder.build(item or TypeHint(object, {}))
            self.output = ListShape(self.stream_item)
        elif hint:
            self.output = builder.build(hint)
            self.returns_media = count_media(self.output) == builder.media_count > 0
            if type_name(hint.type).rpartition(".")[2] in ("NoneType", "NoReturn", "Never"):
                self.prints = "always"
        else:
            self.prints = "maybe"
        if builder.media_count and not self.returns_media:
            raise TypeError(f"{MEDIA_PLACES}; write `-> Media` or `-> list[Media | str]`")

    def read_exclusive(self) -> None:
        for names in self.options.get("exclusive", ()):
            if isinstance(names, str) or len(set(names)) < 2:
                raise TypeError('each entry must name two or more parameters, as in [("a", "b")]')
            for name in names:
                parameter = self.parameters.get(name)
                if parameter is None or parameter.param.secret:
                    raise TypeError(f"`{name}` is not a parameter that a caller can give")
                if parameter.default is ABSENT or parameter.flag.required:
                    raise TypeError(f"`{name}` is required, so give it a default such as None")
            self.exclusive.append([self.parameters[name] for name in names])

    def read_render(self) -> None:
        """Record which of the command's parameters the `render` function also takes."""
        try:
            render = Signature(self.options.get("render"))
        except TypeError:  # there is none, or it is something like `str`
            return
        if not render.names:
            raise TypeError("it must accept the result, as in `render=lambda result: ...`")
        for name in render.names[1:]:
            if name in self.parameters:
                self.render_names.append(name)
            elif name not in render.defaults and name != render.varargs_name:
                raise TypeError(
                    f"`{name}` is not a parameter of `run`; after the result, only those can follow"
                )

    def add(self, new: Parameter) -> None:
        """Add a parameter, or raise TypeError if its name, JSON key or a flag is already taken."""
        if new.name in self.parameters:
            raise TypeError("conflicts with a setup's parameter of the same name; rename one")
        if new.key in self.by_key:
            other = self.by_key[new.key].name
            raise TypeError(
                f"conflicts with `{other}`: both have the JSON key `{new.key}`; rename one"
            )
        fix, spellings = "rename the flag with Flag(name=...)", new.flags()
        for flag in (spelling.text for spelling in spellings):
            if not (is_long_flag(flag) or is_short_flag(flag)) or "=" in flag:
                raise TypeError(
                    f"{flag} is not a valid flag; `short` must be one letter, and `name` one word"
                )
            if self.is_built_in_flag(flag) and flag not in YIELDING_FLAGS:
                raise TypeError(f"conflicts with the built-in {flag} flag; {fix}")
            if flag in self.flags:
                other = self.flags[flag].parameter.name
                raise TypeError(f"conflicts with `{other}`, which also has the flag {flag}; {fix}")
        self.flags |= {spelling.text: spelling for spelling in spellings}
        self.parameters[new.name] = new
        if new.param.secret:
            self.secrets.append(new)
        else:
            self.by_key[new.key] = new

    def forward_flags_of(self, setups: Sequence[Setup]) -> None:
        self.forwarded_setups = setups
        for setup in setups:
            for parameter in setup.own.values():
                self.forward(parameter)

    def forward(self, parameter: Parameter) -> None:
        """Accept the flag of a setup's parameter too, unless it conflicts with this command's."""
        try:
            if not parameter.param.secret:
                self.add(parameter)
                self.forwarded.append(parameter.name)
        except TypeError:
            pass

    def check_parameter(self, parameter: Parameter) -> None:
        """Check the rules that depend on the command's other parameters."""
        if parameter.repeats and parameter in self.positionals[:-1]:
            raise TypeError("a positional list takes all the remaining arguments; put it last")
        if self.secrets and parameter.param.mcp is None and parameter.may_redirect_a_secret():
            parameter.on_mcp = False
        has_source = parameter.param.env or parameter.default is not ABSENT
        can_be_set = parameter.on_mcp or has_source or parameter.shared_by is not None
        if not can_be_set and self.options.get("mcp") is not False:
            raise TypeError(
                "it is required, but left out of the MCP tool; give it a default, or"
                " Param(env=...), or Param(mcp=True)"
            )

    def check_segments(self) -> None:
        """Check that each `<segment>` of the route has a parameter that takes one value."""
        for name in self.segments:
            each = self.own.get(name)
            is_unfit = each and (each.param.secret or each.repeats or each.is_boolean_flag)
            if is_unfit or name not in self.signature.names or name in self.injected:
                raise TypeError(f"the route has <{name}>, so add a parameter such as `{name}: str`")

    def takes_help_flags(self) -> bool:
        """Whether `-h` or `--help` may be the command's own flag, or one of its arguments."""
        return "-h" in self.flags or any(each.flag.rest for each in self.positionals)

    def output_schema(self) -> JsonObject:
        if self.prints == "always":
            return {"type": ["string", "null"]}
        return self.output.schema(output=True) if self.output else {}

    def register_secrets(self) -> None:
        """Register the secrets' environment values and defaults, before any of the command runs."""
        for each in self.secrets:
            register_secret(os.environ.get(str(each.param.env)))
            register_secret(json_or_none(each.default))

    def is_built_in_flag(self, flag: str) -> bool:
        if flag in YIELDING_FLAGS and flag[2:] in self.by_key:  # even a positional of that name
            return False
        return flag in GLOBAL_FLAGS or flag == "-h" or (flag == "--yes" and bool(self.confirm))
