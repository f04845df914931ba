"""What other libraries put in `Annotated`, or in the place of a default."""

from __future__ import annotations

from .declarations import Flag, Param
from .json_data import type_name

PYDANTIC_PACKAGES = ("pydantic", "pydantic_core", "annotated_types")
# Their markers limit or spell a parameter, and we would not honour them.
OTHER_PACKAGES = ("typer", "click", "cyclopts", "tyro", "cappa", "msgspec", "beartype")
INJECTING_PACKAGES = ("fastmcp", "uncalled_for", "docket", "fastapi")  # `Depends` and its like
SAME_MEANING = {"help": "help", "description": "help", "envvar": "env", "env_var": "env"}
SAME_MEANING |= {"min": "min", "ge": "min", "max": "max", "le": "max", "pattern": "pattern"}


def packages_of(marker: object) -> set[str]:
    kind = marker if isinstance(marker, type) else type(marker)
    return {base.__module__.partition(".")[0] for base in kind.__mro__}


def is_field(marker: object) -> bool:
    """Whether it is what pydantic's `Field(...)` returns."""
    return any(type_name(base) == "pydantic.FieldInfo" for base in type(marker).__mro__)


def is_for_pydantic(marker: object) -> bool:
    if hasattr(marker, "__get_pydantic_core_schema__") or hasattr(marker, "__pydantic_fields__"):
        return True
    return not packages_of(marker).isdisjoint(PYDANTIC_PACKAGES)


def refuse_foreign(marker: object) -> None:
    if marker is Param or marker is Flag:
        raise TypeError(f"call {type_name(marker).partition('.')[2]}, with brackets")
    if not packages_of(marker).isdisjoint(INJECTING_PACKAGES) and not is_field(marker):
        raise TypeError(
            f"{type_name(type(marker))} has no effect here; get the value from a @setup"
        )
    if not packages_of(marker).isdisjoint(OTHER_PACKAGES):
        raise TypeError(f"{type_name(type(marker))} has no effect here; write {respelled(marker)}")


def refuse_marker_as_default(default: object) -> None:
    """`run` would get the marker itself, which is true whatever it says."""
    if type(default) in (str, int, bool, type(None)):
        return
    if isinstance(default, (Param, Flag)):
        raise TypeError(f"a {type(default).__name__} is no default; put it in Annotated[TYPE, ...]")
    if type_name(type(default)) == "dataclasses.Field" or is_field(default):
        raise TypeError("a Field is no default here; write the value itself")
    if default is ...:
        raise TypeError("`...` is no default; a parameter with none is required")
    refuse_foreign(default)


def respelled(marker: object) -> str:
    """The Param and Flag that say what another library's marker does."""

    def texts(attribute: str) -> list[str]:
        value = getattr(marker, attribute, None)
        return [
            v for v in (value if isinstance(value, (list, tuple)) else [value]) if type(v) is str
        ]

    param = []
    for theirs, ours in SAME_MEANING.items():
        value = texts(theirs)[0] if texts(theirs) else getattr(marker, theirs, None)
        if type(value) in (str, int, float) and value != "":
            param.append(f"{ours}={value!r}")
    flag = ["count=True"] if getattr(marker, "count", False) is True else []
    for name in texts("default") + texts("param_decls") + texts("name") + texts("alias"):
        if name.startswith("-"):
            flag.append(
                f"{'name' if name[1:2] == '-' else 'short'}={name.split('/')[0].strip('-')!r}"
            )
    parts = [
        f"{kind}({', '.join(said)})" for kind, said in (("Param", param), ("Flag", flag)) if said
    ]
    spelling = f"Annotated[TYPE, {', '.join(parts)}]" if parts else "just the type"
    is_positional = "Argument" in type(marker).__name__
    return f"{spelling}, with a plain default if any" + (", before a `/`" if is_positional else "")
