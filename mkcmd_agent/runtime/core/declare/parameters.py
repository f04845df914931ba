"""One parameter of `run` or of a setup, and its spellings on argv."""

from __future__ import annotations

from ..base.json_data import OutputError, as_json_types, strings_in
from ..base.paths import expand_home, path_from_text
from ..base.shims import ABSENT
from ..types.arrays import ListShape
from ..types.foreign_markers import is_pydantic_field, reject_marker_as_default
from ..types.objects import ObjectShape
from ..types.param import Flag, Param
from ..types.shape_builder import ShapeBuilder
from ..types.type_hints import TypeHint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def json_or_none(value: object) -> object:
    """Convert a value to JSON types, or return None if it is absent or cannot be converted."""
    try:
        return None if value is ABSENT else as_json_types(value)
    except (OutputError, RecursionError):
        return None


class Parameter:
    """A parameter's name, type, default and flags. A wrong declaration raises TypeError."""

    shared_by: str | None = None  # the group whose setup it belongs to; "" for the whole program

    def __init__(self, name: str, hint: TypeHint, default: object, positional: bool) -> None:
        self.name, self.positional = name, positional
        self.key = name.rstrip("_")  # in JSON: `from_` is `from`
        self.default = default
        self.default_factory: Callable[[], object] | None = None
        self.apply_pydantic_fields(hint)
        hint.nullable |= self.default is None
        self.param, self.flag = hint.param(), hint.merged(Flag)
        self.overrides_docstring = bool(hint.merged(Param).help)
        self.shape = ShapeBuilder(output=False).build(hint)
        bare = self.shape.bare()
        self.item = bare.item.bare() if isinstance(bare, ListShape) else bare
        self.repeats = bare.repeats and not (positional and isinstance(bare, ObjectShape))
        self.is_boolean_flag = bare.label == "boolean" and not positional
        if (
            self.default is ABSENT
            and (self.is_boolean_flag or self.flag.count)
            and not self.flag.required
        ):
            self.default = False if self.is_boolean_flag else 0
        self.word = (self.flag.name or self.key.strip("_").replace("_", "-")).lstrip("-")
        self.spelling = f"<{self.word}>" if positional else f"--{self.word}"
        self.aliases = [f"--{alias.lstrip('-')}" for alias in self.flag.aliases or ()]
        self.short = self.flag.short and f"-{self.flag.short.lstrip('-')}"
        self.file_flag = f"--{self.word}-file" if self.flag.from_file else None
        self.on_mcp = not self.param.secret and self.param.mcp is not False
        self.in_json_input = True  # false for a setting, which piped data must not change
        self.check_declaration()

    def apply_pydantic_fields(self, hint: TypeHint) -> None:
        """Take the default and the alias from a pydantic `Field`, in `Annotated` or as
        the default.
        """
        if is_pydantic_field(self.default):
            hint.extras.append(self.default)
            self.default = ABSENT
        for field in filter(is_pydantic_field, reversed(hint.extras)):
            if isinstance(field.validation_alias or field.alias, str):
                self.key = field.validation_alias or field.alias
            if self.default is ABSENT and not field.is_required():
                self.default_factory = field.default_factory
                self.default = None if field.default_factory else field.default

    def check_declaration(self) -> None:
        reject_marker_as_default(self.default)
        if self.param.secret and (self.param.mcp or any(vars(self.flag).values())):
            raise TypeError(
                "a secret cannot be a flag or an MCP argument; remove its Flag or `mcp`"
            )
        if self.param.secret and (not self.param.env or self.positional):
            raise TypeError(
                "a secret is read only from the environment; give it `env=`, and do not make it"
                " positional (before a `/`)"
            )
        if self.file_flag and self.is_boolean_flag:
            raise TypeError("`from_file` does not work on a bool; remove it")
        for name in filter(None, [self.flag.name, *(self.flag.aliases or ())]):
            if name.startswith("-") and not name.startswith("--"):
                raise TypeError(
                    f"`name` and `aliases` are long flags, so {name} would become -{name}; for"
                    f" one letter, write Flag(short={name[1:2]!r})"
                )
        if self.flag.positional and (self.positional or self.flag_width() != 1 or self.repeats):
            raise TypeError("`positional` works only on a flag that takes one value")
        if self.flag.rest and not (self.positional and self.repeats):
            raise TypeError("`rest` works only on a list that is positional (before a `/`)")
        has_source = self.default is not ABSENT or self.param.env or self.flag.default is not None
        if self.flag.hidden and (self.flag.required or not has_source):
            raise TypeError(
                "it is required, so help must show it; remove `hidden`, or add a default"
            )
        if self.positional and (self.short or self.aliases):
            raise TypeError("a positional cannot have `short` or `aliases`; move it after the `/`")
        if self.flag.required and self.flag.default is not None:
            raise TypeError("a Flag cannot have both `required` and `default`; remove one")
        if self.flag.count and (self.positional or self.shape.label != "integer"):
            raise TypeError("`count` works only on an int that is not positional")

    def may_redirect_a_secret(self) -> bool:
        """Whether it may be a setting such as a base URL, which decides where a token is sent."""
        defaults = [json_or_none(self.default), json_or_none(self.flag.default)]
        return bool(self.param.env) or any("://" in text for text in strings_in(defaults))

    def default_value(self) -> object:
        return self.default_factory() if self.default_factory else self.copy_of(self.default)

    def copy_of(self, default: object) -> object:
        """Copy a mutable default, so that the command can change it without affecting
        later calls.
        """
        if isinstance(default, list):
            return [self.copy_of(item) for item in default]
        is_record = hasattr(default, "__dataclass_fields__") or hasattr(default, "model_fields_set")
        if is_record or isinstance(default, (dict, set)):
            from copy import deepcopy

            return deepcopy(default)
        if self.item.label == "path" and str(default).startswith("~"):
            is_text = isinstance(default, str)
            return (
                expand_home(str(default))
                if is_text
                else path_from_text(type(default), str(default))
            )
        return default

    def flag_width(self) -> int:
        """Return how many words follow its flag on the command line."""
        return 0 if self.is_boolean_flag or self.flag.count else self.shape.width

    def flags(self) -> list[ParameterFlag]:
        """Return every flag that sets this parameter."""
        if self.param.secret:
            return []
        flags = [ParameterFlag(self.file_flag, self, 1)] if self.file_flag else []
        if self.positional:
            return flags
        long_names = [self.spelling, *self.aliases]
        flags += [
            ParameterFlag(name, self, self.flag_width())
            for name in (*long_names, self.short)
            if name
        ]
        if self.is_boolean_flag:
            flags += [ParameterFlag(f"--no-{n[2:]}", self, 0, negates=True) for n in long_names]
        return flags


class ParameterFlag:
    """One flag that sets a parameter: its long name, an alias, `-s`, `--no-NAME` or
    `--NAME-file`.
    """

    def __init__(self, text: str, parameter: Parameter, width: int, negates: bool = False) -> None:
        self.text, self.parameter, self.negates = text, parameter, negates
        self.width = width  # how many words it takes
