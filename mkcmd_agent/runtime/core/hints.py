"""Reading a type hint, without importing `typing`."""

from __future__ import annotations

from .declarations import Param
from .json_data import MAX_INPUT_DEPTH, type_name, without_none
from .markers import is_field, is_for_pydantic

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .base import T

KEY_MARKERS = ("Required", "NotRequired", "ReadOnly")
STREAM_TYPES = "Iterator Iterable Generator AsyncIterator AsyncIterable AsyncGenerator".split()


class Hint:
    """An annotation with its quotes, aliases, `Annotated` and `| None` peeled off."""

    def __init__(self, annotation: Any, scope: dict[str, Any]) -> None:
        self.scope = scope  # where its quoted names are looked up
        self.extras: list[Any] = []  # from `Annotated`, innermost first
        self.markers: list[str] = []  # on a TypedDict's key
        self.members: list[object] = []  # of a union of several types
        self.nullable = False
        for _ in range(MAX_INPUT_DEPTH):
            self.type: Any = type(None) if annotation is None else annotation
            annotation = self.peel(self.type)
            if annotation is self.type:
                break
        else:
            raise RecursionError
        self.origin: Any = getattr(self.type, "__origin__", self.type)  # `list`, of `list[int]`
        self.arguments: tuple[Any, ...] = getattr(self.type, "__args__", ())

    def peel(self, annotation: Any) -> Any:
        """What is one layer further in; the annotation itself if nothing is."""
        if type(annotation) is type:
            return annotation
        origin = type_name(getattr(annotation, "__origin__", None) or type(annotation))
        name = origin.rpartition(".")[2]  # `typing_extensions` has the same names
        if isinstance(annotation, str):
            return eval(annotation, self.scope)
        if name == "ForwardRef":
            return annotation.__forward_arg__
        if hasattr(annotation, "__metadata__"):
            self.extras[:0] = annotation.__metadata__
            return annotation.__origin__
        if hasattr(annotation, "__value__") and hasattr(
            annotation, "__type_params__"
        ):  # `type X = `
            arguments = getattr(annotation, "__args__", ())
            bindings = dict(zip(annotation.__type_params__, arguments, strict=False))
            return substituted(annotation.__value__, bindings)
        if name == "NewType":
            return annotation.__supertype__
        if name == "TypeVar":
            return annotation.__bound__ or object
        if name in KEY_MARKERS:
            self.markers.append(name)
            return annotation.__args__[0]
        if origin in ("typing.Union", "types.UnionType"):
            members = [member for member in annotation.__args__ if not is_none(member)]
            self.nullable |= len(members) < len(annotation.__args__)
            if len(members) == 1:
                return members[0]
            self.members = members
        return annotation

    def merged(self, kind: type[T]) -> T:
        """One Param or Flag from all that it holds, so that a use can refine an alias."""
        total = kind()
        for extra in self.extras:
            if isinstance(extra, kind):
                vars(total).update(without_none(vars(extra)))
        return total

    def param(self) -> Param:
        """With the help of a plain string, a `Doc` or a `Field`, if it has none of its own."""
        param = self.merged(Param)
        for extra in reversed(self.extras):
            text = extra.description if is_field(extra) else getattr(extra, "documentation", extra)
            if not param.help and isinstance(text, str):
                param.help = " ".join(text.split())
        return param

    def constraints(self) -> list[object]:
        """The markers that pydantic must apply."""
        found: list[object] = []
        for extra in self.extras:
            found += extra.metadata if is_field(extra) else filter(is_for_pydantic, [extra])
        return found

    def stream_item(self) -> Hint | None:
        """The X of `Iterator[X]` and its like."""
        package, _, name = type_name(self.origin).partition(".")
        if package not in ("collections", "typing") or name not in STREAM_TYPES:
            return None
        return Hint(self.arguments[0] if self.arguments else object, self.scope)


def is_none(member: object) -> bool:
    """Also inside `Annotated`, as in pydantic's `SkipJsonSchema[None]`."""
    return getattr(member, "__origin__", member) is type(None)


def substituted(annotation: Any, bindings: dict[Any, Any]) -> Any:
    """With its type variables filled in."""
    variables = () if isinstance(annotation, type) else getattr(annotation, "__parameters__", ())
    if bindings and variables:
        return annotation[tuple(bindings.get(each, each) for each in variables)]
    return (
        bindings.get(annotation, annotation)
        if type_name(type(annotation)).endswith(".TypeVar")
        else annotation
    )


def type_bindings(kind: Any, arguments: tuple[Any, ...]) -> dict[Any, Any]:
    """What each type variable of a class, or of its bases, stands for."""
    own = dict(zip(getattr(kind, "__parameters__", ()), arguments, strict=False))
    inherited: dict[Any, Any] = {}
    for base in getattr(kind, "__orig_bases__", ()):
        filled = tuple(substituted(each, own) for each in getattr(base, "__args__", ()))
        inherited |= type_bindings(getattr(base, "__origin__", base), filled)
    return inherited | own
