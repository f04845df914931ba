"""Cheap replacements for standard modules that are slow to import, and shared type aliases."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

if TYPE_CHECKING:
    import signal as signal
    from typing import TypedDict as TypedDict

    JsonObject = dict[str, Any]  # free-form JSON: a schema, a message, a caller's arguments
    Values = dict[str, Any]  # by the name of a parameter of `run`
    T = TypeVar("T")
else:
    signal = __import__("_signal")  # `signal` itself imports `enum`

    class TypedDict(dict):
        """A plain dict at run time. Only type checkers need the real TypedDict."""

        def __init_subclass__(cls, total=True):
            pass


ABSENT: Any = object()  # "no value", where None is a valid one


def import_module(name: str) -> Any:
    """Do what `importlib.import_module` does, without importing `importlib`."""
    __import__(name)
    return sys.modules[name]
