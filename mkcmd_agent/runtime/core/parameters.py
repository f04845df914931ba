"""One parameter of `run` or of a setup, and its spellings on argv."""

from __future__ import annotations

from .base import ABSENT
from .containers import Object
from .declarations import Flag, Param
from .hints import Hint
from .json_data import Mismatch, as_json_types, strings_in
from .markers import is_field, refuse_marker_as_default
from .paths import path_from_text
from .sequences import ListOf
from .shape_builder import ShapeBuilder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def json_or_none(value: object) -> object:
    try:
        return None if value is ABSENT else as_json_types(value)
    except (Mismatch, RecursionError):
        return None


class Parameter:
    shared_by: str | None = None  # the group whose setup it belongs to; "" for the whole program

    def __init__(self, name: str, hint: Hint, default: object, positional: bool) -> None:
        self.name, self.positional = name, positional
        self.key = name.rstrip("_")  # in JSON: `from_` is `from`
        self.default = default
        self.default_factory: Callable[[], object] | None = None
        self.take_fields(hint)
        hint.nullable |= self.default is None
        self.param, self.flag = hint.param(), hint.merged(Flag)
        self.replaces_entry = bool(hint.merged(Param).help)  # that of the docstring
        self.shape = ShapeBuilder(output=False).build(hint)
        bare = self.shape.bare()
        self.item = bare.item.bare() if isinstance(bare, ListOf) else bare
        self.repeats = bare.repeats and not (positional and isinstance(bare, Object))
        self.is_switch = bare.label == "boolean" and not positional
        if (
            self.default is ABSENT
            and (self.is_switch or self.flag.count)
            and not self.flag.required
        ):
            self.default = False if self.is_switch else 0
        self.word = (self.flag.name or self.key.strip("_").replace("_", "-")).lstrip("-")
        self.spelling = f"<{self.word}>" if positional else f"--{self.word}"
        self.aliases = [f"--{alias.lstrip('-')}" for alias in self.flag.aliases or ()]
        self.short = self.flag.short and f"-{self.flag.short.lstrip('-')}"
        self.file_flag = f"--{self.word}-file" if self.flag.from_file else None
        self.on_mcp = not self.param.secret and self.param.mcp is not False
        self.check_declaration()

    def take_fields(self, hint: Hint) -> None:
        """pydantic's `Field`, in `Annotated` or as the default, may give a default and a name."""
        if is_field(self.default):
            hint.extras.append(self.default)
            self.default = ABSENT
        for field in filter(is_field, reversed(hint.extras)):
            if isinstance(field.validation_alias or field.alias, str):
                self.key = field.validation_alias or field.alias
            if self.default is ABSENT and not field.is_required():
                self.default_factory = field.default_factory
                self.default = None if field.default_factory else field.default

    def check_declaration(self) -> None:
        refuse_marker_as_default(self.default)
        if self.param.secret and (self.param.mcp or any(vars(self.flag).values())):
            raise TypeError("a secret has no flag and is in no tool; drop its Flag or `mcp`")
        if self.param.secret and (not self.param.env or self.positional):
            raise TypeError("a secret comes from the environment; give it `env=`, after any `/`")
        if self.file_flag and (self.is_switch or isinstance(self.shape.bare(), ListOf)):
            raise TypeError("a file holds one value; drop `from_file`")
        if self.positional and (self.short or self.aliases):
            raise TypeError("a positional has no short form or alias; move it after the `/`")
        if self.flag.required and self.flag.default is not None:
            raise TypeError("a required flag has no default; drop one of the two")
        if self.flag.count and (self.positional or self.shape.label != "integer"):
            raise TypeError("`count` fits a flag of type int")

    def may_steer_a_secret(self) -> bool:
        """A setting such as a base URL, which decides where a token is sent."""
        defaults = [json_or_none(self.default), json_or_none(self.flag.default)]
        return bool(self.param.env) or any("://" in text for text in strings_in(defaults))

    def default_value(self) -> object:
        return self.default_factory() if self.default_factory else self.copy_of(self.default)

    def copy_of(self, default: object) -> object:
        """One that the command may change without the next call seeing it."""
        if isinstance(default, list):
            return [self.copy_of(item) for item in default]
        is_record = hasattr(default, "__dataclass_fields__") or hasattr(default, "model_fields_set")
        if is_record or isinstance(default, (dict, set)):
            from copy import deepcopy

            return deepcopy(default)
        if self.item.label == "path" and str(default).startswith("~"):
            return path_from_text(type(default), str(default))
        return default

    def flag_width(self) -> int:
        """How many words follow its flag."""
        return 0 if self.is_switch or self.flag.count else self.shape.width

    def flags(self) -> list[FlagSpelling]:
        """Each flag that sets it."""
        if self.param.secret:
            return []
        flags = [FlagSpelling(self.file_flag, self, 1)] if self.file_flag else []
        if self.positional:
            return flags
        long_names = [self.spelling, *self.aliases]
        flags += [
            FlagSpelling(name, self, self.flag_width())
            for name in (*long_names, self.short)
            if name
        ]
        if self.is_switch:
            flags += [FlagSpelling(f"--no-{n[2:]}", self, 0, negates=True) for n in long_names]
        return flags


class FlagSpelling:
    def __init__(self, text: str, parameter: Parameter, width: int, negates: bool = False) -> None:
        self.text, self.parameter, self.negates = text, parameter, negates
        self.width = width  # how many words it takes
