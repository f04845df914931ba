"""From a type hint to its shape, without importing `typing`."""

from __future__ import annotations

import sys

from .containers import ListOf, Object, OneOf
from .declarations import Flag, Param
from .json_data import MAX_INPUT_DEPTH, type_name, without_none
from .limits import Refined
from .scalars import SCALARS, Choice, Scalar
from .shapes import Shape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .base import T

KEY_MARKERS = ("Required", "NotRequired", "ReadOnly")
# Their markers limit or describe a parameter, and we would not honour them.
OTHER_LIBRARIES = (
    "annotated_types pydantic fastapi msgspec beartype typer click cyclopts tyro cappa"
)
OUR_SPELLING = (
    "write `x: Annotated[TYPE, Param(help, min, max, pattern, env), Flag(name, short)] = 1`"
)


def refuse_foreign(marker: object) -> None:
    kind = marker if isinstance(marker, type) else type(marker)
    if marker is Param or marker is Flag:
        raise TypeError(f"call {kind.__name__}, as in {kind.__name__}(...)")
    for base in kind.__mro__:
        if type_name(base).partition(".")[0] in OTHER_LIBRARIES.split():
            raise TypeError(f"{type_name(base)} has no effect here; {OUR_SPELLING}")


def refuse_marker_as_default(default: object) -> None:
    """`run` would get the marker itself, which is true whatever it says."""
    if type(default) in (str, int, bool, type(None)):
        return
    if isinstance(default, (Param, Flag)) or type_name(type(default)) == "dataclasses.Field":
        raise TypeError(f"a {type(default).__name__} is no default; {OUR_SPELLING}")
    if default is ...:
        raise TypeError("`...` is no default; a parameter with none is required")
    refuse_foreign(default)


class Hint:
    """An annotation with its quotes, aliases, `Annotated` and `| None` peeled off."""

    def __init__(self, annotation: Any, scope: dict[str, Any]) -> None:
        self.scope = scope  # where its quoted names are looked up
        self.extras: list[object] = []  # from `Annotated`, innermost first
        self.markers: list[str] = []  # on a TypedDict's key
        self.members: list[object] = []  # of a union of several types
        self.nullable = False
        for _ in range(MAX_INPUT_DEPTH):
            self.type: Any = type(None) if annotation is None else annotation
            annotation = self.peel(self.type)
            if annotation is self.type:
                return
        raise RecursionError

    def peel(self, annotation: Any) -> Any:
        """What is one layer further in; the annotation itself if nothing is."""
        origin = type_name(getattr(annotation, "__origin__", None) or type(annotation))
        name = origin.rpartition(".")[2]  # `typing_extensions` has the same names
        if isinstance(annotation, str):
            return eval(annotation, self.scope)
        if name == "ForwardRef":
            return annotation.__forward_arg__
        if hasattr(annotation, "__metadata__"):
            self.extras[:0] = annotation.__metadata__
            return annotation.__origin__
        if name == "TypeAliasType":
            return annotation.__value__
        if name == "NewType":
            return annotation.__supertype__
        if name in KEY_MARKERS:
            self.markers.append(name)
            return annotation.__args__[0]
        if origin in ("typing.Union", "types.UnionType"):
            members = [member for member in annotation.__args__ if member is not type(None)]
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


class ShapeBuilder:
    """Builds the shape of one parameter, or of one result."""

    def __init__(self, *, output: bool) -> None:
        self.output = output
        self.objects: dict[object, Shape] = {}  # by class, as one may hold itself

    def build(self, hint: Hint) -> Shape:
        for extra in () if self.output else hint.extras:
            refuse_foreign(extra)
        shape = self.bare_shape(hint)
        lists_none = isinstance(shape, Choice) and None in getattr(hint.type, "__args__", ())
        nullable = hint.nullable or lists_none or type(shape) is Shape
        if nullable or hint.extras:
            return Refined(shape, nullable, hint.merged(Param))
        return shape

    def nested(self, annotation: object, scope: dict[str, Any]) -> Shape:
        hint = Hint(annotation, scope)
        param = hint.merged(Param)
        if not self.output and (param.secret or param.env or param.mcp is not None):
            raise TypeError(
                "`env`, `secret` and `mcp` fit a whole parameter, not an item or field; move them"
            )
        return self.build(hint)

    def bare_shape(self, hint: Hint) -> Shape:
        kind, scope = hint.type, hint.scope
        origin = type_name(getattr(kind, "__origin__", kind))
        arguments = getattr(kind, "__args__", ())
        is_class = isinstance(kind, type)
        if origin in SCALARS:
            return Scalar(kind)
        if hint.members and self.output:
            return OneOf([self.nested(member, scope) for member in hint.members])
        if hint.members:
            raise TypeError(
                "an input has one type, or `X | None`; pick one, or split the parameter"
            )
        if kind is object or origin.endswith((".Any", ".NoReturn", ".Never")):
            return Shape()
        if origin.endswith(".Literal") or (is_class and hasattr(kind, "__members__")):
            choice = Choice(member for member in arguments or kind if member is not None)
            if choice.is_mixed and not self.output:
                raise TypeError("its choices mix types; use one type for all")
            return choice
        if origin in ("builtins.list", "collections.Sequence"):
            item = arguments[0] if arguments else object
            if not self.output and any(isinstance(e, Flag) for e in Hint(item, scope).extras):
                raise TypeError(
                    "a Flag fits the list, not its items: Annotated[list[X], Flag(...)]"
                )
            return ListOf(self.nested(item, scope))
        if origin in ("builtins.dict", "collections.Mapping"):
            if arguments and Hint(arguments[0], scope).type is not str:
                raise TypeError("JSON keys are strings; use dict[str, ...]")
            return Object(rest=self.nested(arguments[1] if arguments else object, scope))
        if is_class and (hasattr(kind, "__total__") or hasattr(kind, "__dataclass_fields__")):
            return self.objects.get(kind) or self.class_shape(kind)
        raise TypeError(
            f"{kind!r} is not supported; use str, int, float, bool, Path, date, datetime, Decimal,"
            " UUID, Literal, Enum, list, dict, TypedDict or a dataclass"
        )

    def class_shape(self, kind: Any) -> Shape:
        import typing

        annotations = typing.get_type_hints(kind, include_extras=True)
        scope = vars(sys.modules[kind.__module__])
        if hasattr(kind, "__total__"):
            shape, keys = Object(), typed_dict_keys(kind, annotations, scope)
        else:
            shape, keys = Object(build=kind), self.dataclass_keys(kind, annotations)
        self.objects[kind] = shape
        shape.required = [key for key, is_required in keys.items() if is_required]
        for key in keys:
            shape.named[key] = self.nested(annotations[key], scope)
        return shape

    def dataclass_keys(self, kind: Any, annotations: dict[str, Any]) -> dict[str, bool]:
        """Each key, and whether it is required."""
        from dataclasses import MISSING, InitVar, fields

        if self.output:
            return {field.name: True for field in fields(kind)}
        if any(isinstance(annotation, InitVar) for annotation in annotations.values()):
            raise TypeError(f"{kind.__name__} has an InitVar; make it a plain field")
        for field in fields(kind):
            refuse_marker_as_default(field.default)
        return {
            field.name: field.default is MISSING and field.default_factory is MISSING
            for field in fields(kind)
            if field.init
        }


def typed_dict_keys(
    kind: Any, annotations: dict[str, Any], scope: dict[str, Any]
) -> dict[str, bool]:
    """Each key, and whether it is required."""
    keys = {}
    for key, annotation in annotations.items():
        # `__required_keys__` cannot see a marker inside a string annotation.
        markers = Hint(annotation, scope).markers
        by_default = key in kind.__required_keys__
        keys[key] = "Required" in markers or (by_default and "NotRequired" not in markers)
    return keys
