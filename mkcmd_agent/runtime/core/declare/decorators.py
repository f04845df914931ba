"""The decorators `@command` and `@setup`."""

from __future__ import annotations

import sys

from ..base.shims import TypedDict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, TypeVar, Unpack, overload


class Options(TypedDict, total=False):
    """The keywords of `@command`. `OPTION_TYPES` checks them at run time."""

    examples: list[str] | tuple[str, ...]
    errors: dict[str, str]
    render: Callable[..., object]
    columns: list[str] | tuple[str, ...]
    map_input: Callable[[dict[str, Any]], dict[str, Any]]
    confirm: bool | Callable[[dict[str, Any]], bool]
    exclusive: Sequence[Sequence[str]]
    deprecated: bool | str
    tool: str
    read_only: bool
    destructive: bool
    idempotent: bool
    open_world: bool
    concurrent: bool
    hidden: bool
    mcp: bool
    cli: bool


OPTION_TYPES: dict[str, tuple[str, ...]] = {
    "examples": ("list", "tuple"),
    "errors": ("dict",),
    "render": ("function",),
    "columns": ("list", "tuple"),
    "map_input": ("function",),
    "confirm": ("bool", "function"),
    "exclusive": ("list", "tuple"),
    "deprecated": ("bool", "str"),
    "tool": ("str",),
    **dict.fromkeys(["read_only", "destructive", "idempotent", "open_world"], ("bool",)),
    **dict.fromkeys(["concurrent", "hidden", "mcp", "cli"], ("bool",)),
}

if TYPE_CHECKING:
    Run = TypeVar("Run", bound=Callable[..., object])

if TYPE_CHECKING:

    @overload
    def command(run: Run, /) -> Run: ...
    @overload
    def command(**options: Unpack[Options]) -> Callable[[Run], Run]: ...


def command(run: Any = None, /, **options: Any) -> Any:
    """Set the options of a command's `run` function, which stays an ordinary function.

    Args:
        examples: Command lines to show in help. `mkcmd-agent check` validates them.
        errors: The error codes that the command can raise, each with its meaning.
        render: A function that turns the result into the text that people see.
        columns: The keys of its rows to show as a table, such as `["id", "user.login"]`.
        map_input: A function that adjusts the command line's arguments before they are validated.
        confirm: Require `--yes`: always, or when this function of the arguments returns true.
        exclusive: Groups of parameters of which a caller may give only one: `[("a", "b")]`.
        deprecated: True, or a note that says what to use instead.
        tool: The name of the MCP tool, if not the command's words joined by `_`.
        read_only: The command changes nothing, so it may run in read-only mode.
        destructive: The command may destroy data. It then requires `--yes` by default.
        idempotent: Running it twice has the same effect as running it once.
        open_world: The command talks to outside systems, such as a web API.
        concurrent: It shares no memory with other calls, so an MCP server may run it beside them.
        hidden: Leave it out of help, search and completions. It can still be called.
        mcp: False leaves the command out of the MCP server.
        cli: False makes it an MCP tool only.
    """

    if run is not None and not callable(run):
        raise TypeError("@command takes only keyword options; a command's name comes from COMMANDS")
    module = sys._getframe(1).f_globals.get("__name__")

    def attach(function: Any) -> Any:
        earlier_options = getattr(function, "__command__", {})
        if type(function) is not type(attach) or function.__module__ != module:
            from functools import partial, update_wrapper

            # Set the options on a wrapper, since other commands may use the same callable.
            function = update_wrapper(partial(function), function)
        function.__command__ = merge_options(earlier_options, options)
        return function

    return attach if run is None else attach(run)


if TYPE_CHECKING:

    @overload
    def setup(function: Run, /) -> Run: ...
    @overload
    def setup(*, once: bool = False) -> Callable[[Run], Run]: ...


def setup(function: Any = None, /, *, once: bool = False) -> Any:
    """Mark a function that runs before each command of a group, or of the whole program.

    Put it in the group's `__init__.py`. Its parameters become flags of those commands. A command
    gets its result by declaring a parameter of the same type. If it yields, the code after `yield`
    runs when the command ends.

    Args:
        once: On MCP, run it before the first call only, and clean up when the server stops.
    """

    def mark(function: Any) -> Any:
        vars(function)["__setup__"] = {"once": once}
        return function

    return mark if function is None else mark(function)


def merge_options(inner: dict[str, Any], outer: dict[str, Any]) -> dict[str, Any]:
    """Merge the options of two decorators. Lists and errors add up; otherwise the outer wins."""
    options = inner | outer
    for name in inner.keys() & outer.keys():
        if name == "errors":
            options[name] = inner[name] | outer[name]
        elif name in ("examples", "exclusive") and not isinstance(outer[name], str):
            options[name] = [*outer[name], *inner[name]]
    return options


IS_COROUTINE = 0x80  # a bit of `co_flags`


def check_options(options: Options) -> None:
    """Raise TypeError for an unknown option of `@command`, or a value of the wrong type."""
    for name, value in options.items():
        if name not in OPTION_TYPES:
            known = ", ".join(OPTION_TYPES)
            raise TypeError(f"unknown option `{name}`; use {known}. Help goes in the docstring")
        class_names = {base.__name__ for base in type(value).__mro__}
        if ({"function"} if callable(value) else class_names).isdisjoint(OPTION_TYPES[name]):
            example = ', such as {"not_found": "No such user."}' if name == "errors" else ""
            raise TypeError(f"`{name}` must be a {' or '.join(OPTION_TYPES[name])}{example}")
        code = getattr(value, "__code__", None)
        if code and code.co_flags & IS_COROUTINE:
            raise TypeError(f"`{name}` must not be async")
    errors = options.get("errors", {})
    texts = [*options.get("examples", ()), *options.get("columns", ()), *errors, *errors.values()]
    if not all(isinstance(text, str) for text in texts):
        raise TypeError("`examples`, `columns` and `errors` must contain only strings")
    if options.get("read_only") and options.get("destructive"):
        raise TypeError("a command cannot be both `read_only` and `destructive`; remove one")
