"""Recognising other libraries' markers, such as `typer.Option`, in `Annotated` or as a default."""

from __future__ import annotations

from ..base.json_data import type_name
from .param import Flag, Param

PYDANTIC_PACKAGES = ("pydantic", "pydantic_core", "annotated_types")
# Markers from these packages set limits or flag names, which we would silently ignore.
OTHER_PACKAGES = ("typer", "click", "cyclopts", "tyro", "cappa", "msgspec", "beartype")
INJECTING_PACKAGES = ("fastmcp", "uncalled_for", "docket", "fastapi")  # `Depends` and its like
SAME_MEANING = {"help": "help", "description": "help", "envvar": "env", "env_var": "env"}
SAME_MEANING |= {"min": "min", "ge": "min", "max": "max", "le": "max", "pattern": "pattern"}


def defining_packages(marker: object) -> set[str]:
    """Return the top-level packages that define an object's class and its base classes."""
    kind = marker if isinstance(marker, type) else type(marker)
    return {base.__module__.partition(".")[0] for base in kind.__mro__}


def is_pydantic_field(marker: object) -> bool:
    """Whether an object is the result of pydantic's `Field(...)`."""
    return any(type_name(base) == "pydantic.FieldInfo" for base in type(marker).__mro__)


def needs_pydantic(marker: object) -> bool:
    """Whether a type or marker can be validated only by pydantic."""
    if hasattr(marker, "__get_pydantic_core_schema__") or hasattr(marker, "__pydantic_fields__"):
        return True
    return not defining_packages(marker).isdisjoint(PYDANTIC_PACKAGES)


def reject_foreign_marker(marker: object) -> None:
    """Raise TypeError for a marker that would have no effect, and say what to write instead."""
    if marker is Param or marker is Flag:
        name = type_name(marker).partition(".")[2]
        raise TypeError(f"{name} is missing its parentheses; write {name}(...)")
    if not defining_packages(marker).isdisjoint(INJECTING_PACKAGES) and not is_pydantic_field(
        marker
    ):
        raise TypeError(
            f"{type_name(type(marker))} has no effect here; get the value from a @setup"
        )
    if not defining_packages(marker).isdisjoint(OTHER_PACKAGES):
        raise TypeError(
            f"{type_name(type(marker))} has no effect here; write {equivalent_annotation(marker)}"
        )


def reject_marker_as_default(default: object) -> None:
    """Raise TypeError if a default is a marker, since `run` would get the marker as its value."""
    if type(default) in (str, int, bool, type(None)):
        return
    if isinstance(default, (Param, Flag)):
        name = type(default).__name__
        raise TypeError(f"{name} cannot be the default value; write Annotated[TYPE, {name}(...)]")
    if type_name(type(default)) == "dataclasses.Field" or is_pydantic_field(default):
        raise TypeError("a Field cannot be the default value here; write the value itself")
    if default is ...:
        raise TypeError("`...` cannot be a default; to make the parameter required, remove `= ...`")
    reject_foreign_marker(default)


def equivalent_annotation(marker: object) -> str:
    """Return the annotation, with Param and Flag, that does what another library's marker does."""

    def string_values(attribute: str) -> list[str]:
        value = getattr(marker, attribute, None)
        return [
            item
            for item in (value if isinstance(value, (list, tuple)) else [value])
            if type(item) is str
        ]

    param_arguments = []
    for foreign_keyword, param_keyword in SAME_MEANING.items():
        value = (
            string_values(foreign_keyword)[0]
            if string_values(foreign_keyword)
            else getattr(marker, foreign_keyword, None)
        )
        if type(value) in (str, int, float) and value != "":
            param_arguments.append(f"{param_keyword}={value!r}")
    flag_arguments = ["count=True"] if getattr(marker, "count", False) is True else []
    for name in (
        string_values("default")
        + string_values("param_decls")
        + string_values("name")
        + string_values("alias")
    ):
        if name.startswith("-"):
            flag_arguments.append(
                f"{'name' if name[1:2] == '-' else 'short'}={name.split('/')[0].strip('-')!r}"
            )
    parts = [
        f"{kind}({', '.join(keywords)})"
        for kind, keywords in (("Param", param_arguments), ("Flag", flag_arguments))
        if keywords
    ]
    spelling = f"Annotated[TYPE, {', '.join(parts)}]" if parts else "just the type"
    is_positional = "Argument" in type(marker).__name__
    return f"{spelling}, with a plain default if any" + (", before a `/`" if is_positional else "")
