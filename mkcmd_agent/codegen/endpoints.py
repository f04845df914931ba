"""An HTTP endpoint as data, whether it came from `add --http` or from an OpenAPI document."""

import keyword
import re
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from mkcmd_agent.project.names import words_in
from mkcmd_agent.runtime.core import GLOBAL_FLAGS

Place = Literal["path", "query", "header", "cookie", "field", "body"]
Effect = Literal["read", "write", "destroy"]
BodyKind = Literal["fields", "json", "form", "multipart", "content"]  # as `Api` calls them
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
MAX_NAME_LENGTH = 50

# The setup's own, and those that a module's body uses.
RESERVED = {"api", "ctx", "api_url", "api_token", "as_json", "cookies", "delimited", "with_nulls"}
RESERVED |= {flag[2:].replace("-", "_") for flag in GLOBAL_FLAGS}


@dataclass
class Input:
    wire: str  # the API's name for it
    place: Place
    annotation: str
    required: bool
    help: str = ""
    sample: list[str] | None = None  # its values in an example; None if we know none that fits
    nullable: bool = False
    default: str | None = None  # as Python; only a required one has any, which is then sent
    is_constant: bool = False  # `default` is all that it can be, so it needs no flag
    encoding: str = "{}"  # the expression that is sent, around the parameter's name
    is_spread: bool = False  # a dict whose entries are sent as if each were an input
    alias: tuple[str, str] | None = None  # a name for a long part of `annotation`, and that part
    name: str = ""  # of the parameter


@dataclass
class Endpoint:
    method: str
    path: str  # as `Api` takes it
    effect: Effect
    summary: str
    paragraphs: list[str] = field(default_factory=list)
    inputs: list[Input] = field(default_factory=list)
    body: BodyKind | None = None
    content_type: str | None = None  # where it is not the usual one for that kind of body
    is_paged: bool = False
    paging: str | None = None  # as Python
    items_key: str | None = None
    downloads: bool = False
    deprecated: bool = False

    def own_flags(self) -> set[str]:
        """The names that the command needs for itself."""
        wanted = {
            "all": self.is_paged,
            "output": self.downloads,
            "dry_run": self.effect != "read",
            "no_dry_run": self.effect != "read",
            "no_all": self.is_paged,
            "yes": self.effect == "destroy",
        }
        return {name for name, is_wanted in wanted.items() if is_wanted}

    def name_inputs(self, of_setup: set[str]) -> None:
        """The first to want a name gets it; a later one is prefixed with its place."""
        taken = RESERVED | of_setup | self.own_flags()
        for each in self.inputs:
            stem = input_stem(each.wire)
            prefixed = f"{'body' if each.place == 'field' else each.place}_{stem}"
            name, number = stem if stem[0].isalpha() else prefixed, 1
            is_switch = "bool" in each.annotation
            while name in taken or (is_switch and f"no_{name}" in taken):
                name, number = prefixed if number == 1 else f"{prefixed}_{number}", number + 1
            taken |= {name, f"no_{name}"} if is_switch else {name}
            each.name = f"{name}_" if keyword.iskeyword(name) or name == "l" else name


def input_stem(wire: str) -> str:
    return python_stem(wire) or "value"


@cache
def python_stem(wire: str) -> str:
    """`pageSize` is `page_size`, `+1` is `plus_1`, and `created<` is `created_lt`."""
    spelled = re.sub(r"^-(?=\d)", "minus_", wire)
    for sign, word in {"+": "plus", "<": "lt", ">": "gt", "=": "eq", "!": "not"}.items():
        spelled = spelled.replace(sign, f"_{word}_")
    return "_".join(words_in(spelled))[:MAX_NAME_LENGTH].rstrip("_")
