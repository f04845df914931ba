"""Building the shape for a type annotation."""

from __future__ import annotations

import sys

from ..base.json_data import type_name
from ..base.media import Media, foreign_content_problem
from .arrays import ListShape, TupleShape
from .foreign_markers import (
    is_pydantic_field,
    needs_pydantic,
    reject_foreign_marker,
    reject_marker_as_default,
)
from .limits import LimitedShape
from .media_shape import MediaShape
from .objects import ObjectShape
from .param import Flag
from .pydantic_shapes import PydanticShape
from .scalars import SCALARS, ChoiceShape, CustomShape, PathTextShape, ScalarShape
from .shapes import AnyShape, Shape
from .type_hints import TypeHint, substituted, type_bindings
from .unions import UnionShape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LIST_TYPES: dict[str, type] = {
    **dict.fromkeys(["list", "Sequence", "MutableSequence", "Collection", "Iterable"], list),
    **dict.fromkeys(["set", "Set", "MutableSet"], set),
    "frozenset": frozenset,
    "tuple": tuple,
}
DICT_TYPES = ("dict", "Mapping", "MutableMapping")
DECODERS = ("pydantic.EncodedBytes", "pydantic.Json")  # they take text, whatever they give
RAW_VALIDATORS = ("pydantic.BeforeValidator", "pydantic.WrapValidator", "pydantic.PlainValidator")


class ShapeBuilder:
    """Builds the shape of one parameter, or of one result."""

    def __init__(self, *, output: bool) -> None:
        self.output = output
        self.objects: dict[object, Shape] = {}  # by class, since a class may refer to itself
        self.media_count = 0

    def build(self, hint: TypeHint) -> Shape:
        for extra in () if self.output else hint.extras:
            reject_foreign_marker(extra)
        param = hint.param()
        own_shapes = [extra for extra in hint.extras if isinstance(extra, Shape)]
        if param.parse:
            shape: Shape = CustomShape(param.parse, hint.type)
        elif param.path:
            if hint.type is not str:
                raise TypeError("`path` works only on a str; for a list, put it on the item type")
            shape = PathTextShape()
        elif own_shapes and not self.output:  # such as client.py's `Number`
            shape = own_shapes[-1]
        elif not self.output and (constraints := hint.constraints()):
            shape = self.constrained_shape(hint, constraints)
        else:
            shape = self.bare_shape(hint)
        lists_none = isinstance(shape.bare(), ChoiceShape) and None in hint.arguments
        nullable = hint.nullable or lists_none or isinstance(shape.bare(), AnyShape)
        return LimitedShape(shape, nullable, param) if nullable or hint.extras else shape

    def nested(self, annotation: object, scope: dict[str, Any]) -> Shape:
        """Build the shape of a list's item, an object's field or a union's member."""
        hint = TypeHint(annotation, scope)
        param = hint.param()
        if not self.output and (param.secret or param.env or param.mcp is not None):
            raise TypeError(
                "`env`, `secret` and `mcp` apply to a whole parameter, not to an item or field;"
                " move them to the outermost annotation"
            )
        return self.build(hint)

    def constrained_shape(self, hint: TypeHint, constraints: list[object]) -> Shape:
        """Build the shape of a type that has pydantic constraints or validators."""
        from typing import Annotated

        try:
            decodes = any(type_name(type(each)) in DECODERS for each in constraints)
            inner = None if decodes or needs_pydantic(hint.origin) else self.bare_shape(hint)
        except TypeError:  # a validator may know the type
            inner = None
        kind = hint.type
        converts_first = not any(type_name(type(each)) in RAW_VALIDATORS for each in constraints)
        if isinstance(inner, ListShape) and converts_first:
            kind = inner.build  # its items have been validated, and must not be again
        elif inner and converts_first and not inner.is_leaf:
            kind = dict if isinstance(inner, ObjectShape) and inner.rest else object
        return PydanticShape(Annotated[(kind, *constraints)], inner, converts_first=converts_first)

    def bare_shape(self, hint: TypeHint) -> Shape:
        """Build the shape of the type itself, without `| None` and the limits of its Param."""
        kind, arguments = hint.origin, hint.arguments
        package, _, name = type_name(kind).partition(".")
        is_class = isinstance(kind, type)
        if f"{package}.{name}" in SCALARS:
            return ScalarShape(kind)
        if kind is Media and self.output:
            self.media_count += 1
            return MediaShape()
        if self.output and (problem := foreign_content_problem(kind)):
            raise TypeError(problem)
        if hint.members:
            return UnionShape([self.nested(member, hint.scope) for member in hint.members])
        if kind is object or name in ("Any", "NoReturn", "Never"):
            return AnyShape()
        if name == "Literal" or (is_class and hasattr(kind, "__members__")):
            choices = arguments or hint.origin
            return self.choice_shape([each for each in choices if each is not None])
        if package in ("builtins", "collections") and name in LIST_TYPES:
            return self.list_shape(hint, LIST_TYPES[name])
        if package in ("builtins", "collections") and name in DICT_TYPES:
            if arguments and self.nested(arguments[0], hint.scope).bare().native not in (str, None):
                raise TypeError("dict keys must be strings, as in JSON; use dict[str, ...]")
            return ObjectShape(rest=self.nested(arguments[1] if arguments else object, hint.scope))
        if is_class and (needs_pydantic(kind) or has_pydantic_defaults(kind)):
            return PydanticShape(hint.type, None, converts_first=False)
        if is_class and any(
            hasattr(kind, mark) for mark in ("__total__", "__dataclass_fields__", "_fields")
        ):
            return self.objects.get(hint.type) or self.class_shape(hint)
        raise TypeError(
            f"the type {name if is_class else hint.type} is not supported; use a JSON type,"
            " Path, a date or time, Decimal,"
            " UUID, an Enum, a dataclass, a TypedDict or a pydantic model, or give it"
            " Param(parse=...), or return it from a @setup function"
        )

    def choice_shape(self, members: list[object]) -> Shape:
        choice = ChoiceShape(members)
        if self.output or not choice.is_mixed:
            return choice
        by_kind: dict[type, list[object]] = {}
        for value, member in choice.members.items():
            by_kind.setdefault(type(value), []).append(member)
        return UnionShape([ChoiceShape(each) for each in by_kind.values()])

    def list_shape(self, hint: TypeHint, build: type) -> Shape:
        if build is tuple and hint.arguments and hint.arguments[-1] is not ...:
            items = [self.nested(each, hint.scope) for each in hint.arguments]
            return TupleShape(items, lambda *values: values)
        annotation = hint.arguments[0] if hint.arguments else object
        if not self.output and any(
            isinstance(e, Flag) for e in TypeHint(annotation, hint.scope).extras
        ):
            raise TypeError(
                "put the Flag on the list, not on its items: Annotated[list[X], Flag(...)]"
            )
        return ListShape(self.nested(annotation, hint.scope), build)

    def class_shape(self, hint: TypeHint) -> Shape:
        """Build the shape of a NamedTuple, TypedDict or dataclass."""
        import typing

        kind, bindings = hint.origin, type_bindings(hint.origin, hint.arguments)
        declared = typing.get_type_hints(kind, include_extras=True)
        annotations = {key: substituted(each, bindings) for key, each in declared.items()}
        scope = vars(sys.modules[kind.__module__])
        if issubclass(kind, tuple):
            names, defaults = hint.origin._fields, hint.origin._field_defaults
            items = [self.nested(annotations.get(name, object), scope) for name in names]
            return TupleShape(items, kind, optional=len(defaults))
        if hasattr(kind, "__total__"):
            shape, keys = ObjectShape(doc=kind.__doc__), typed_dict_keys(kind, annotations, scope)
        else:
            shape, keys = (
                ObjectShape(kind, doc=kind.__doc__),
                self.dataclass_keys(kind, annotations),
            )
        self.objects[hint.type] = shape
        shape.required = [key for key, is_required in keys.items() if is_required]
        for key in keys:
            shape.named[key] = self.nested(annotations[key], scope)
            default = None if self.output or keys[key] else getattr(kind, key, None)
            if isinstance(default, (bool, int)):  # text may be a secret from the environment
                shape.defaults[key] = default
        return shape

    def dataclass_keys(self, kind: Any, annotations: dict[str, Any]) -> dict[str, bool]:
        """Return the fields of a dataclass, and whether each is required."""
        from dataclasses import MISSING, InitVar, fields

        if self.output:
            return {field.name: True for field in fields(kind)}
        if any(isinstance(annotation, InitVar) for annotation in annotations.values()):
            raise TypeError(
                f"{kind.__name__} has an InitVar, which is not supported; use a plain field"
            )
        for field in fields(kind):
            reject_marker_as_default(field.default)
        return {
            field.name: field.default is MISSING and field.default_factory is MISSING
            for field in fields(kind)
            if field.init
        }


def has_pydantic_defaults(kind: type) -> bool:
    return any(
        is_pydantic_field(each.default)
        for each in getattr(kind, "__dataclass_fields__", {}).values()
    )


def typed_dict_keys(
    kind: Any, annotations: dict[str, Any], scope: dict[str, Any]
) -> dict[str, bool]:
    """Return the keys of a TypedDict, and whether each is required."""
    keys = {}
    for key, annotation in annotations.items():
        # `__required_keys__` cannot see a marker inside a string annotation.
        markers = TypeHint(annotation, scope).markers
        by_default = key in kind.__required_keys__
        keys[key] = "Required" in markers or (by_default and "NotRequired" not in markers)
    return keys
