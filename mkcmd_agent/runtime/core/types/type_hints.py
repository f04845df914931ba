"""Reading a type hint, without importing `typing`."""

from __future__ import annotations

from ..base.json_data import MAX_INPUT_DEPTH, type_name, without_none
from .foreign_markers import is_pydantic_field, needs_pydantic
from .param import Param

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..base.shims import T


KEY_MARKERS = ("Required", "NotRequired", "ReadOnly")
STREAM_TYPES = "Iterator Iterable Generator AsyncIterator AsyncIterable AsyncGenerator".split()


class TypeHint:
    """A type annotation, unwrapped from its quotes, aliases, `Annotated` and `| None`."""

    def __init__(self, annotation: Any, scope: dict[str, Any]) -> None:
        self.scope = scope  # where its quoted names are looked up
        self.extras: list[Any] = []  # from `Annotated`, innermost first
        self.markers: list[str] = []  # on a TypedDict's key
        self.members: list[object] = []  # of a union of several types
        self.nullable = False
        for _ in range(MAX_INPUT_DEPTH):
            self.type: Any = type(None) if annotation is None else annotation
            annotation = self.unwrap(self.type)
            if annotation is self.type:
                break
        else:
            raise RecursionError
        self.origin: Any = getattr(self.type, "__origin__", self.type)  # `list`, of `list[int]`
        self.arguments: tuple[Any, ...] = getattr(self.type, "__args__", ())

    def unwrap(self, annotation: Any) -> Any:
        """Remove one wrapper from an annotation. Return it unchanged if it has none."""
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
        is_type_alias = hasattr(annotation, "__value__") and hasattr(annotation, "__type_params__")
        if is_type_alias:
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
        """Merge the hint's markers of one kind, Param or Flag. Outer values override inner ones."""
        combined = kind()
        for extra in self.extras:
            if isinstance(extra, kind):
                vars(combined).update(without_none(vars(extra)))
        return combined

    def param(self) -> Param:
        """Return the hint's merged Param. Missing help comes from a string, `Doc` or `Field`."""
        param = self.merged(Param)
        for extra in reversed(self.extras):
            text = (
                extra.description
                if is_pydantic_field(extra)
                else getattr(extra, "documentation", extra)
            )
            if not param.help and isinstance(text, str):
                param.help = " ".join(text.split())
        return param

    def constraints(self) -> list[object]:
        """Return the markers that pydantic must apply."""
        markers: list[object] = []
        for extra in self.extras:
            markers += (
                extra.metadata if is_pydantic_field(extra) else filter(needs_pydantic, [extra])
            )
        return markers

    def stream_item(self) -> TypeHint | None:
        """Return the X of `Iterator[X]` or a similar type, or None for any other type."""
        package, _, name = type_name(self.origin).partition(".")
        if package not in ("collections", "typing") or name not in STREAM_TYPES:
            return None
        return TypeHint(self.arguments[0] if self.arguments else object, self.scope)


def is_none(member: object) -> bool:
    """Whether a union's member is None, even inside `Annotated`, as in `SkipJsonSchema[None]`."""
    return getattr(member, "__origin__", member) is type(None)


def substituted(annotation: Any, bindings: dict[Any, Any]) -> Any:
    """Return the annotation with its type variables replaced by their bindings."""
    is_class = isinstance(annotation, type)
    variables = () if is_class else getattr(annotation, "__parameters__", ())
    if bindings and variables:
        return annotation[tuple(bindings.get(variable, variable) for variable in variables)]
    return (
        bindings.get(annotation, annotation)
        if type_name(type(annotation)).endswith(".TypeVar")
        else annotation
    )


def type_bindings(kind: Any, arguments: tuple[Any, ...]) -> dict[Any, Any]:
    """Return the type that each type variable of a generic class, or of its bases, stands for."""
    direct = dict(zip(getattr(kind, "__parameters__", ()), arguments, strict=False))
    inherited: dict[Any, Any] = {}
    for base in getattr(kind, "__orig_bases__", ()):
        base_arguments = tuple(
            substituted(argument, direct) for argument in getattr(base, "__args__", ())
        )
        inherited |= type_bindings(getattr(base, "__origin__", base), base_arguments)
    return inherited | direct
