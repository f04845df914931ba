"""What a function declares. `inspect` would take longer to import than all the rest."""

from __future__ import annotations

from .declarations import Options
from .hints import Hint
from .json_data import type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .base import Values

TAKES_REST, TAKES_KEYWORDS = 0x04, 0x08  # bits of `co_flags`
IS_GENERATOR, IS_ASYNC = 0x20 | 0x200, 0x80 | 0x200


def defaults_of(function: Any) -> Values:
    code, trailing = function.__code__, function.__defaults__ or ()
    names = code.co_varnames[code.co_argcount - len(trailing) : code.co_argcount]
    return dict(zip(names, trailing, strict=False)) | (function.__kwdefaults__ or {})


class Signature:
    """Raises TypeError if `run` is no function, nor anything that ends in one."""

    def __init__(self, run: Any) -> None:
        self.options: Options = getattr(run, "__command__", Options())
        self.defaults: Values = {}
        self.bound = 0  # how many of the first parameters a `partial` or a method has filled
        self.is_async = False
        self.doc: str | None = None
        while (inner := self.peel(run)) is not run:
            run = inner
            self.options = self.options or getattr(run, "__command__", Options())
        self.function, code = run, run.__code__
        count = code.co_argcount + code.co_kwonlyargcount
        declared = code.co_varnames
        ordered = list(declared[min(self.bound, code.co_argcount) : code.co_argcount])
        self.by_position = [name for name in declared[: code.co_posonlyargcount] if name in ordered]
        self.rest_name = declared[count] if code.co_flags & TAKES_REST else None
        has_keywords = code.co_flags & TAKES_KEYWORDS
        self.keywords_name = declared[count + bool(self.rest_name)] if has_keywords else None
        self.names = [
            *ordered,
            *filter(None, [self.rest_name]),
            *declared[code.co_argcount : count],
        ]
        self.passed_by_position = ordered if self.rest_name else self.by_position
        self.yields = bool(code.co_flags & IS_GENERATOR)

    def peel(self, run: Any) -> Any:
        """What `run` calls. A default that an outer layer gives is the one that holds."""
        kind = type_name(type(run))
        if kind.startswith("click.") or hasattr(run, "__click_params__"):
            raise TypeError(
                "Click's decorators have no effect here; annotate the parameters instead"
            )
        if kind == "functools.partial":
            self.bound += len(run.args)
            self.defaults = run.keywords | self.defaults
            return run.func
        if kind == "builtins.method":
            self.bound += 1
            return run.__func__
        if kind == "builtins.function":
            self.defaults = defaults_of(run) | self.defaults
            self.is_async |= bool(run.__code__.co_flags & IS_ASYNC)
            self.doc = self.doc or run.__doc__
            return getattr(run, "__wrapped__", run)
        if hasattr(run, "__wrapped__"):
            return run.__wrapped__
        if callable(run) and hasattr(type(run).__call__, "__code__") and not isinstance(run, type):
            self.doc = self.doc or run.__call__.__doc__ or run.__doc__
            return run.__call__
        raise TypeError("it has no function `run`; define one")

    def hint(self, name: str) -> Hint | None:
        """That of a parameter, or of `return`."""
        annotations = self.function.__annotations__
        return Hint(annotations[name], self.function.__globals__) if name in annotations else None
