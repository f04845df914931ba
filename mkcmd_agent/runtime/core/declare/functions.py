"""A function that we call with a caller's arguments: a command's `run`, or a setup."""

from __future__ import annotations

from ..base.json_data import type_name
from ..base.shims import ABSENT
from ..context.context import Context
from ..types.docstrings import Docstring
from ..types.scalars import SCALARS
from ..types.type_hints import TypeHint
from .parameters import Parameter
from .signature import Signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from ..base.shims import Values


PLAIN_MODULES = ("builtins", "collections", "collections.abc", "typing")
FOREIGN_CONTEXTS = ("fastmcp.Context", "mcp.Context", "click.Context", "typer.Context")


class UserFunction:
    """An author's function, with its parameters.

    Declaration errors are collected in `problems`, so that the author sees them all at once.
    """

    def __init__(self, run: Any, signature: Signature, setups: Sequence[Setup]) -> None:
        self.run, self.signature, self.setups = run, signature, setups
        self.file: str = signature.function.__code__.co_filename
        self.own: dict[str, Parameter] = {}  # the parameters that a caller sets
        self.injected: dict[str, type] = {}  # the parameters that get `ctx`, or a setup's result
        self.problems: list[str] = []

    def attempt(self, subject: str, step: Callable[..., None], *arguments: object) -> None:
        """Run one step of reading the declaration, and record its failure as a problem of
        `subject`.
        """
        try:
            step(*arguments)
        except RecursionError:
            self.problems.append(
                f"{subject}: recursive type aliases are not supported; use `Any` or a TypedDict"
            )
        except NameError as error:
            self.problems.append(
                f"{subject}: {error}; import it at the top of the file, outside `if TYPE_CHECKING`"
            )
        except Exception as error:
            self.problems.append(f"{subject}: {error}")

    def read_parameters(self, positional: Sequence[str | None]) -> None:
        if name := self.signature.kwargs_name:
            self.problems.append(
                f"`**{name}` is not supported; use a parameter of type dict[str, ...]"
            )
        for name in self.signature.names:
            self.attempt(f"parameter `{name}`", self.read_parameter, name, name in positional)

    def read_parameter(self, name: str, positional: bool) -> None:
        hint, default = self.signature.hint(name), self.signature.defaults.get(name, ABSENT)
        if hint is None and name != "ctx" and type(default) not in (str, int, float, bool):
            raise TypeError("the type annotation is missing; add one, such as `str`")
        hint = hint or TypeHint(Context if name == "ctx" else type(default), {})
        if isinstance(hint.type, type) and issubclass(hint.type, Context):
            self.injected[name] = Context
        elif type_name(hint.origin) in FOREIGN_CONTEXTS:
            raise TypeError(
                "this Context belongs to another framework; import Context from core.py"
            )
        elif any(hint.type is each.provides for each in self.setups):
            self.injected[name] = hint.type
        elif name == self.signature.varargs_name:
            items = list[self.signature.function.__annotations__[name]]  # type: ignore[name-defined]
            self.own[name] = Parameter(name, TypeHint(items, hint.scope), [], positional=True)
        else:
            self.own[name] = Parameter(name, hint, default, positional)

    def docstring(self) -> Docstring:
        names = {*self.signature.names, *(each.key for each in self.own.values())}
        return Docstring(self.signature.doc, names)

    def call(self, values: Values, injectable: dict[type, object]) -> Any:
        """Call the function with the caller's values, and with `ctx` and the setups' results."""
        keywords = {name: values[name] for name in self.own}
        for name, kind in self.injected.items():
            keywords[name] = injectable[kind]
        leading = [keywords.pop(name) for name in self.signature.passed_by_position]
        rest = keywords.pop(self.signature.varargs_name) if self.signature.varargs_name else ()
        return self.run(*leading, *rest, **keywords)


class Setup(UserFunction):
    """A `@setup` function.

    It runs before each command in its group, which is "" for the program.
    """

    def __init__(self, group: str, run: Any, outer: Sequence[Setup]) -> None:
        super().__init__(run, Signature(run), outer)
        self.provides: type | None = None
        self.is_once: bool = run.__setup__["once"]
        self.read_parameters([])
        self.attempt("the return type", self.read_result)
        if self.signature.by_position or self.signature.varargs_name:
            self.problems.append(
                "a setup cannot have positional parameters; remove the `/` or `*args`"
            )
        for parameter in self.own.values():
            parameter.shared_by = group
            parameter.on_mcp = parameter.in_json_input = bool(parameter.param.mcp)
        needs = [each for each in outer if each.provides in self.injected.values()]
        if self.is_once and any(not each.is_once for each in needs):
            self.problems.append(
                "it has `once=True`, so it cannot take the result of a setup that runs for each"
                " call; give that one `once=True` too"
            )
        if self.is_once and any(parameter.on_mcp for parameter in self.own.values()):
            self.problems.append(
                "it has `once=True`, so later calls could not change its parameters; remove"
                " Param(mcp=True)"
            )

    def read_result(self) -> None:
        """Record the class that the setup returns or yields, by which commands ask for
        its result.
        """
        hint = self.signature.hint("return")
        if hint and self.signature.yields:
            hint = hint.stream_item() or hint
        if hint is None or hint.type is type(None):
            return
        is_plain = type_name(hint.type) in SCALARS or hint.origin.__module__ in PLAIN_MODULES
        if is_plain or hint.nullable or hint.arguments or not isinstance(hint.type, type):
            raise TypeError(
                "commands ask for a setup's result by its type, so return a class of your own"
            )
        if any(each.provides is hint.type for each in self.setups):
            raise TypeError(
                f"the setup of a parent group also returns {hint.type.__name__}; return"
                " another class"
            )
        self.provides = hint.type
