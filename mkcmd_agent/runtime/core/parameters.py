"""One parameter of `run`, and its spellings on argv."""

from __future__ import annotations

from .base import ABSENT
from .containers import ListOf
from .declarations import Flag, Param
from .hints import Hint, ShapeBuilder, refuse_marker_as_default
from .json_data import Mismatch, as_json_types, strings_in
from .paths import path_from_text
from .shapes import Shape


class Parameter:
    def __init__(self, name: str, hint: Hint, default: object, positional: bool) -> None:
        self.name = name
        self.key = name.rstrip("_")  # in JSON: `from_` is `from`
        self.param, self.flag = hint.merged(Param), hint.merged(Flag)
        self.shape = ShapeBuilder(output=False).build(hint)
        self.positional = positional
        bare = self.shape.bare()
        self.repeats = isinstance(bare, ListOf)
        self.item = bare.item.bare() if isinstance(bare, ListOf) else bare
        self.is_switch = bare.label == "boolean" and not positional
        self.default = False if default is ABSENT and self.is_switch else default
        self.word = (self.flag.name or self.key.strip("_").replace("_", "-")).lstrip("-")
        self.spelling = f"<{self.word}>" if positional else f"--{self.word}"
        self.aliases = [f"--{alias.lstrip('-')}" for alias in self.flag.aliases or ()]
        self.short = self.flag.short and f"-{self.flag.short.lstrip('-')}"
        self.file_flag = f"--{self.word}-file" if self.flag.from_file else None
        self.on_mcp = not self.param.secret and self.param.mcp is not False
        self.check_declaration()

    @staticmethod
    def json_default(default: object) -> object:
        """None, if there is none or JSON cannot hold it."""
        try:
            return None if default is ABSENT else as_json_types(default)
        except (Mismatch, RecursionError):
            return None

    def may_steer_a_secret(self) -> bool:
        """A setting such as a base URL, which decides where a token is sent."""
        defaults = [self.json_default(self.default), self.json_default(self.flag.default)]
        return bool(self.param.env) or any("://" in text for text in strings_in(defaults))

    def copy_of(self, default: object) -> object:
        """One that the command may change without the next call seeing it."""
        if isinstance(default, list):
            return [self.copy_of(item) for item in default]
        if isinstance(default, dict) or hasattr(default, "__dataclass_fields__"):
            from copy import deepcopy

            return deepcopy(default)
        if self.item.label == "path" and str(default).startswith("~"):
            return path_from_text(type(default), str(default))
        return default

    def check_declaration(self) -> None:
        refuse_marker_as_default(self.default)
        if self.param.secret and (self.param.mcp or any(vars(self.flag).values())):
            raise TypeError("a secret has no flag and is in no tool; drop its Flag or `mcp`")
        if type(self.shape.bare()) is Shape:
            raise TypeError("give it a type annotation such as `str`")
        if self.default is None and not self.shape.nullable:
            raise TypeError("its default is None; add `| None` to its type")
        if self.param.secret and (not self.param.env or self.positional):
            raise TypeError("a secret comes from the environment; give it `env=`, after any `/`")
        if self.file_flag and (self.is_switch or self.repeats):
            raise TypeError("a file holds one value; drop `from_file`")
        if self.positional and (self.short or self.aliases):
            raise TypeError("a positional has no short form or alias; move it after the `/`")
        if self.flag.required and self.flag.default is not None:
            raise TypeError("a required flag has no default; drop one of the two")

    def flags(self) -> list[FlagSpelling]:
        """Each flag that sets it."""
        if self.param.secret:
            return []
        flags = [FlagSpelling(self.file_flag, self, None)] if self.file_flag else []
        if self.positional:
            return flags
        long_names = [self.spelling, *self.aliases]
        for name in filter(None, [*long_names, self.short]):
            flags.append(FlagSpelling(name, self, True if self.is_switch else None))
        if self.is_switch:
            flags += [FlagSpelling(f"--no-{name[2:]}", self, False) for name in long_names]
        return flags


class FlagSpelling:
    def __init__(self, text: str, parameter: Parameter, stands_for: bool | None) -> None:
        self.text, self.parameter = text, parameter
        self.stands_for = stands_for  # None if the flag takes a value
