"""A function that we call with a caller's arguments: a command's `run`, or a setup."""

from __future__ import annotations

from .base import ABSENT
from .context import Context
from .docstrings import Docstring
from .hints import Hint
from .json_data import type_name
from .parameters import Parameter
from .scalars import SCALARS
from .signature import Signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from .base import Values

PLAIN_MODULES = ("builtins", "collections", "collections.abc", "typing")
FOREIGN_CONTEXTS = ("fastmcp.Context", "mcp.Context", "click.Context", "typer.Context")


class Function:
    """Reading it notes each fault and goes on, so that the author sees them all at once."""

    def __init__(self, run: Any, signature: Signature, setups: Sequence[Setup]) -> None:
        self.run, self.signature, self.setups = run, signature, setups
        self.file: str = signature.function.__code__.co_filename
        self.own: dict[str, Parameter] = {}
        self.supplied: dict[str, type] = {}  # the parameters that get `ctx`, or a setup's result
        self.faults: list[str] = []

    def attempt(self, subject: str, step: Callable[..., None], *arguments: object) -> None:
        try:
            step(*arguments)
        except RecursionError:
            self.faults.append(f"{subject}: its alias holds itself; use `Any` or a TypedDict there")
        except NameError as error:
            self.faults.append(f"{subject}: {error}; import it at run time, at the top of the file")
        except Exception as error:
            self.faults.append(f"{subject}: {error}")

    def read_parameters(self, positional: Sequence[str | None]) -> None:
        if name := self.signature.keywords_name:
            self.faults.append(f"replace `**{name}` with a named dict")
        for name in self.signature.names:
            self.attempt(f"parameter `{name}`", self.read_parameter, name, name in positional)

    def read_parameter(self, name: str, positional: bool) -> None:
        hint, default = self.signature.hint(name), self.signature.defaults.get(name, ABSENT)
        if hint is None and name != "ctx" and type(default) not in (str, int, float, bool):
            raise TypeError("give it a type annotation such as `str`")
        hint = hint or Hint(Context if name == "ctx" else type(default), {})
        if isinstance(hint.type, type) and issubclass(hint.type, Context):
            self.supplied[name] = Context
        elif type_name(hint.origin) in FOREIGN_CONTEXTS:
            raise TypeError("that Context is another framework's; import the one in core.py")
        elif any(hint.type is each.provides for each in self.setups):
            self.supplied[name] = hint.type
        elif name == self.signature.rest_name:
            items = list[self.signature.function.__annotations__[name]]  # type: ignore[name-defined]
            self.own[name] = Parameter(name, Hint(items, hint.scope), [], positional=True)
        else:
            self.own[name] = Parameter(name, hint, default, positional)

    def docstring(self) -> Docstring:
        names = {*self.signature.names, *(each.key for each in self.own.values())}
        return Docstring(self.signature.doc, names)

    def call(self, values: Values, supplies: dict[type, object]) -> Any:
        keywords = {name: values[name] for name in self.own}
        for name, kind in self.supplied.items():
            keywords[name] = supplies[kind]
        leading = [keywords.pop(name) for name in self.signature.passed_by_position]
        rest = keywords.pop(self.signature.rest_name) if self.signature.rest_name else ()
        return self.run(*leading, *rest, **keywords)


class Setup(Function):
    """It runs before each command below its group, which is "" for the whole program."""

    def __init__(self, group: str, run: Any, outer: Sequence[Setup]) -> None:
        super().__init__(run, Signature(run), outer)
        self.provides: type | None = None
        self.read_parameters([])
        self.attempt("its result", self.read_result)
        if self.signature.by_position or self.signature.rest_name:
            self.faults.append("its parameters are flags; drop the `/` or the `*`")
        for parameter in self.own.values():
            parameter.shared_by, parameter.on_mcp = group, bool(parameter.param.mcp)

    def read_result(self) -> None:
        hint = self.signature.hint("return")
        if hint and self.signature.yields:
            hint = hint.stream_item() or hint
        if hint is None or hint.type is type(None):
            return
        is_plain = type_name(hint.type) in SCALARS or hint.origin.__module__ in PLAIN_MODULES
        if is_plain or hint.nullable or hint.arguments or not isinstance(hint.type, type):
            raise TypeError("commands ask for it by its type, so make that a class of its own")
        if any(each.provides is hint.type for each in self.setups):
            raise TypeError(f"an outer setup gives a {hint.type.__name__} too; use another class")
        self.provides = hint.type
