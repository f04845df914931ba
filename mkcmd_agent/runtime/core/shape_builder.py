"""From a hint to its shape."""

from __future__ import annotations

import sys

from .containers import Object
from .declarations import Flag
from .hints import Hint, substituted, type_bindings
from .json_data import type_name
from .limits import Refined
from .markers import is_field, is_for_pydantic, refuse_foreign, refuse_marker_as_default
from .pydantic_shapes import Validated
from .scalars import SCALARS, Choice, Parsed, Scalar
from .sequences import ListOf, Tuple
from .shapes import Shape
from .unions import OneOf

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
        self.objects: dict[object, Shape] = {}  # by class, as one may hold itself

    def build(self, hint: Hint) -> Shape:
        for extra in () if self.output else hint.extras:
            refuse_foreign(extra)
        param = hint.param()
        if param.parse:
            shape: Shape = Parsed(param.parse, hint.type)
        elif not self.output and (constraints := hint.constraints()):
            shape = self.constrained_shape(hint, constraints)
        else:
            shape = self.bare_shape(hint)
        lists_none = isinstance(shape.bare(), Choice) and None in hint.arguments
        nullable = hint.nullable or lists_none or type(shape.bare()) is Shape
        return Refined(shape, nullable, param) if nullable or hint.extras else shape

    def nested(self, annotation: object, scope: dict[str, Any]) -> Shape:
        hint = Hint(annotation, scope)
        param = hint.param()
        if not self.output and (param.secret or param.env or param.mcp is not None):
            raise TypeError(
                "`env`, `secret` and `mcp` fit a whole parameter, not a part; move them"
            )
        return self.build(hint)

    def constrained_shape(self, hint: Hint, constraints: list[object]) -> Shape:
        from typing import Annotated

        try:
            decodes = any(type_name(type(each)) in DECODERS for each in constraints)
            inner = None if decodes or is_for_pydantic(hint.origin) else self.bare_shape(hint)
        except TypeError:  # a validator may know the type
            inner = None
        kind = hint.type
        converts_first = not any(type_name(type(each)) in RAW_VALIDATORS for each in constraints)
        if isinstance(inner, ListOf) and converts_first:
            kind = inner.build  # its items have been validated, and must not be again
        elif inner and converts_first and not inner.is_leaf:
            kind = dict if isinstance(inner, Object) and inner.rest else object
        return Validated(Annotated[(kind, *constraints)], inner, converts_first=converts_first)

    def bare_shape(self, hint: Hint) -> Shape:
        kind, arguments = hint.origin, hint.arguments
        package, _, name = type_name(kind).partition(".")
        is_class = isinstance(kind, type)
        if f"{package}.{name}" in SCALARS:
            return Scalar(kind)
        if hint.members:
            return OneOf([self.nested(member, hint.scope) for member in hint.members])
        if kind is object or name in ("Any", "NoReturn", "Never"):
            return Shape()
        if name == "Literal" or (is_class and hasattr(kind, "__members__")):
            return self.choice_shape([each for each in arguments or kind if each is not None])
        if package in ("builtins", "collections") and name in LIST_TYPES:
            return self.list_shape(hint, LIST_TYPES[name])
        if package in ("builtins", "collections") and name in DICT_TYPES:
            if arguments and self.nested(arguments[0], hint.scope).bare().native not in (str, None):
                raise TypeError("JSON keys are strings; use dict[str, ...]")
            return Object(rest=self.nested(arguments[1] if arguments else object, hint.scope))
        if is_class and (is_for_pydantic(kind) or has_pydantic_defaults(kind)):
            return Validated(hint.type, None, converts_first=False)
        if is_class and any(
            hasattr(kind, mark) for mark in ("__total__", "__dataclass_fields__", "_fields")
        ):
            return self.objects.get(hint.type) or self.class_shape(hint)
        raise TypeError(
            f"{hint.type!r} is not supported; use a JSON type, Path, a date or time, Decimal,"
            " UUID, an Enum, a dataclass, a TypedDict or a pydantic model, or give it"
            " Param(parse=...)"
        )

    def choice_shape(self, members: list[object]) -> Shape:
        choice = Choice(members)
        if self.output or not choice.is_mixed:
            return choice
        by_kind: dict[type, list[object]] = {}
        for value, member in choice.members.items():
            by_kind.setdefault(type(value), []).append(member)
        return OneOf([Choice(each) for each in by_kind.values()])

    def list_shape(self, hint: Hint, build: type) -> Shape:
        if build is tuple and hint.arguments and hint.arguments[-1] is not ...:
            items = [self.nested(each, hint.scope) for each in hint.arguments]
            return Tuple(items, lambda *values: values)
        annotation = hint.arguments[0] if hint.arguments else object
        if not self.output and any(
            isinstance(e, Flag) for e in Hint(annotation, hint.scope).extras
        ):
            raise TypeError("a Flag fits the list, not its items: Annotated[list[X], Flag(...)]")
        return ListOf(self.nested(annotation, hint.scope), build)

    def class_shape(self, hint: Hint) -> Shape:
        import typing

        kind, bindings = hint.origin, type_bindings(hint.origin, hint.arguments)
        declared = typing.get_type_hints(kind, include_extras=True)
        annotations = {key: substituted(each, bindings) for key, each in declared.items()}
        scope = vars(sys.modules[kind.__module__])
        if issubclass(kind, tuple):
            names, defaults = kind._fields, kind._field_defaults
            items = [self.nested(annotations.get(name, object), scope) for name in names]
            return Tuple(items, kind, optional=len(defaults))
        if hasattr(kind, "__total__"):
            shape, keys = Object(doc=kind.__doc__), typed_dict_keys(kind, annotations, scope)
        else:
            shape, keys = Object(kind, doc=kind.__doc__), self.dataclass_keys(kind, annotations)
        self.objects[hint.type] = shape
        shape.required = [key for key, is_required in keys.items() if is_required]
        for key in keys:
            shape.named[key] = self.nested(annotations[key], scope)
            default = None if self.output or keys[key] else getattr(kind, key, None)
            if isinstance(default, (bool, int)):  # a text might have come from a variable
                shape.defaults[key] = default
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


def has_pydantic_defaults(kind: type) -> bool:
    return any(
        is_field(each.default) for each in getattr(kind, "__dataclass_fields__", {}).values()
    )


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
