"""Reading a function's signature without `inspect`, which is slow to import."""

from __future__ import annotations

from ..base.json_data import type_name
from ..types.type_hints import TypeHint
from .decorators import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..base.shims import Values


HAS_VARARGS, HAS_KWARGS = 0x04, 0x08  # bits of `co_flags`
IS_GENERATOR, IS_ASYNC = 0x20 | 0x200, 0x80 | 0x200


def parameter_defaults(function: Any) -> Values:
    """Return the default values of a function's parameters, by name."""
    code, positional_defaults = function.__code__, function.__defaults__ or ()
    names = code.co_varnames[code.co_argcount - len(positional_defaults) : code.co_argcount]
    return dict(zip(names, positional_defaults, strict=False)) | (function.__kwdefaults__ or {})


class Signature:
    """The parameters of `run`, seen through decorators, partials, methods and callable objects.

    Raises TypeError if no function is behind it.
    """

    def __init__(self, run: Any) -> None:
        self.options: Options = getattr(run, "__command__", Options())
        self.defaults: Values = {}
        self.bound = 0  # how many of the first parameters a `partial` or a method has filled
        self.fixed: set[str] = set()  # the keywords that a `partial` has bound
        self.is_async = False
        self.doc: str | None = None
        while (inner := self.unwrap(run)) is not run:
            run = inner
            self.options = self.options or getattr(run, "__command__", Options())
        self.function, code = run, run.__code__
        named_count = code.co_argcount + code.co_kwonlyargcount
        variable_names = code.co_varnames
        positional_names = list(
            variable_names[min(self.bound, code.co_argcount) : code.co_argcount]
        )
        self.by_position = [
            name for name in variable_names[: code.co_posonlyargcount] if name in positional_names
        ]
        self.varargs_name = variable_names[named_count] if code.co_flags & HAS_VARARGS else None
        has_keywords = code.co_flags & HAS_KWARGS
        self.kwargs_name = (
            variable_names[named_count + bool(self.varargs_name)] if has_keywords else None
        )
        keyword_names = variable_names[code.co_argcount : named_count]
        names = [*positional_names, self.varargs_name, *keyword_names]
        self.names = [name for name in names if name and name not in self.fixed]
        positional_names = [name for name in positional_names if name not in self.fixed]
        self.passed_by_position = positional_names if self.varargs_name else self.by_position
        self.yields = bool(code.co_flags & IS_GENERATOR)

    def unwrap(self, run: Any) -> Any:
        """Return the callable that `run` wraps, or `run` itself.

        Outer defaults override inner ones.
        """
        kind = type_name(type(run))
        if kind.startswith("click.") or hasattr(run, "__click_params__"):
            raise TypeError(
                "Click's decorators have no effect here; annotate the parameters instead"
            )
        if kind == "functools.partial":
            self.bound += len(run.args)
            self.fixed.update(run.keywords)
            return run.func
        if kind == "builtins.method":
            self.bound += 1
            return run.__func__
        if kind == "builtins.function":
            self.defaults = parameter_defaults(run) | self.defaults
            self.is_async |= bool(run.__code__.co_flags & IS_ASYNC)
            self.doc = self.doc or run.__doc__
            return getattr(run, "__wrapped__", run)
        if hasattr(run, "__wrapped__"):
            return run.__wrapped__
        if callable(run) and hasattr(type(run).__call__, "__code__") and not isinstance(run, type):
            self.doc = self.doc or run.__call__.__doc__ or run.__doc__
            return run.__call__
        raise TypeError("the module has no function named `run`; define one")

    def hint(self, name: str) -> TypeHint | None:
        """Return the annotation of a parameter, or of "return". None if it has none."""
        annotations = self.function.__annotations__
        return (
            TypeHint(annotations[name], self.function.__globals__) if name in annotations else None
        )
