"""What an author declares about a command and its parameters."""

from __future__ import annotations

import sys

from .base import TypedDict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, TypeVar, Unpack, overload


class Param:
    """Facts about a parameter that hold on every surface. Use it inside `Annotated`.

    `min` and `max` bound a number or a date, the length of a text, or the size of a list.
    """

    def __init__(
        self,
        help: str | None = None,
        min: Any = None,
        max: Any = None,
        pattern: str | None = None,
        env: str | None = None,
        secret: bool = False,
        mcp: bool | None = None,
        parse: Callable[[str], object] | None = None,
    ) -> None:
        self.help = help
        self.min = min
        self.max = max
        self.pattern = pattern
        self.env = env
        self.secret = secret or None  # None is "not said", which leaves an alias's word standing
        self.mcp = mcp
        self.parse = parse


class Flag:
    """How a parameter is spelled on argv; MCP never sees it. Use it inside `Annotated`."""

    def __init__(
        self,
        name: str | None = None,
        short: str | None = None,
        aliases: Sequence[str] | None = None,
        default: object = None,
        required: bool | None = None,
        from_file: bool = False,
        count: bool = False,
    ) -> None:
        self.name = name
        self.short = short
        self.aliases = [aliases] if isinstance(aliases, str) else aliases
        self.default = default
        self.required = required
        self.from_file = from_file or None
        self.count = count or None


class Options(TypedDict, total=False):
    """What `@command` takes. `check_options` holds each value to the outer types written here."""

    examples: list[str] | tuple[str, ...]
    errors: dict[str, str]
    render: Callable[..., object]
    map_input: Callable[[dict[str, Any]], dict[str, Any]]
    confirm: bool | Callable[[dict[str, Any]], bool]
    deprecated: bool | str
    tool: str
    read_only: bool
    destructive: bool
    idempotent: bool
    open_world: bool
    mcp: bool
    cli: bool


if TYPE_CHECKING:
    Run = TypeVar("Run", bound=Callable[..., object])

if TYPE_CHECKING:

    @overload
    def command(run: Run, /) -> Run: ...
    @overload
    def command(**options: Unpack[Options]) -> Callable[[Run], Run]: ...


def command(run: Any = None, /, **options: Any) -> Any:
    """Attach `Options` to a module's `run`, which stays a plain function."""

    module = sys._getframe(1).f_globals.get("__name__")

    def attach(function: Any) -> Any:
        earlier = getattr(function, "__command__", {})
        if type(function) is not type(attach) or function.__module__ != module:
            from functools import partial, update_wrapper

            function = update_wrapper(partial(function), function)  # other commands may use it too
        function.__command__ = stacked(earlier, options)
        return function

    return attach if run is None else attach(run)


def setup(function: Run) -> Run:
    """Mark the function that runs before each command of a group, or of the whole program."""
    vars(function)["__setup__"] = True
    return function


def stacked(inner: dict[str, Any], outer: dict[str, Any]) -> dict[str, Any]:
    """The options of two decorators. Examples and errors add up; else the outer one decides."""
    options = inner | outer
    for name in inner.keys() & outer.keys():
        if name == "errors":
            options[name] = inner[name] | outer[name]
        elif name == "examples" and not isinstance(outer[name], str):
            options[name] = [*outer[name], *inner[name]]
    return options


IS_COROUTINE = 0x80  # a bit of `co_flags`


def check_options(options: Options) -> None:
    declared: dict[str, str] = Options.__annotations__
    for name, value in options.items():
        if name not in declared:
            raise TypeError(f"it has no option `{name}`; use {', '.join(declared)}")
        members = declared[name].replace("Callable", "function").split(" | ")
        allowed = [member.partition("[")[0] for member in members]
        actual = (
            ["function"] if callable(value) else [each.__name__ for each in type(value).__mro__]
        )
        if not set(actual) & set(allowed):
            raise TypeError(f"`{name}` must be a {' or '.join(allowed)}")
        if hasattr(value, "__code__") and value.__code__.co_flags & IS_COROUTINE:
            raise TypeError(f"`{name}` must not be async")
    errors = options.get("errors", {})
    texts = [*options.get("examples", ()), *errors, *errors.values()]
    if not all(isinstance(text, str) for text in texts):
        raise TypeError("`examples` and `errors` must hold strings")
    if options.get("read_only") and options.get("destructive"):
        raise TypeError("it cannot be both `read_only` and `destructive`; drop one")
