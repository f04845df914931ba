"""Python names for an endpoint's inputs."""

import keyword
import re
from collections.abc import Mapping
from functools import cache

from mkcmd_agent.api.model import Endpoint, Input, Location
from mkcmd_agent.project.names import words_in
from mkcmd_agent.runtime.core import GLOBAL_FLAGS

MAX_NAME_LENGTH = 50
# The setup's parameters, the functions that a command's body calls, and the global flags.
RESERVED = {
    "api",
    "ctx",
    "api_url",
    "api_token",
    "as_json",
    "combined",
    "cookies",
    "styled",
    "with_nulls",
}
RESERVED |= {flag[2:].replace("-", "_") for flag in GLOBAL_FLAGS} - {"columns", "csv"}
# For a flag of the command's own, whose usual name an input already had in an earlier run.
SECOND_NAMES = {"all": "all_pages", "clear": "clear_fields", "output": "output_path"}


def name_inputs(
    endpoint: Endpoint, setup_names: set[str], earlier: Mapping[tuple[Location, str], str]
) -> None:
    """Give each input a unique name. After a conflict, the later one gets its location in front.

    `earlier` has the names from the last run, by location and API name. Those stay.
    """
    taken = RESERVED | setup_names | flag_names(set(endpoint.own_flags()) - SECOND_NAMES.keys())
    for each in endpoint.inputs:
        name = earlier.get((each.location, each.api_name), "")
        if name and name.rstrip("_") not in taken:
            each.name = name
            taken |= {name.rstrip("_")}
    for each in endpoint.inputs:
        if each.name:
            each.from_file &= f"{each.name.rstrip('_')}_file" not in taken
            taken |= names_needed(each, each.name.rstrip("_"))
    for flag in SECOND_NAMES.keys() & set(endpoint.own_flags()):
        if flag in taken:
            endpoint.renamed_flags[flag] = SECOND_NAMES[flag]
        taken |= flag_names({endpoint.own_name(flag)})
    stems = {input_stem(each.api_name) for each in endpoint.inputs}
    for each in endpoint.inputs:
        if not each.name:
            each.from_file &= f"{input_stem(each.api_name)}_file" not in stems
            name = free_name(each, taken)
            taken |= names_needed(each, name)
            each.name = f"{name}_" if keyword.iskeyword(name) or name == "l" else name


def flag_names(own_flags: set[str]) -> set[str]:
    """Return the names of a command's own flags, with the `--no-` form of each switch."""
    return own_flags | {f"no_{name}" for name in own_flags & {"all", "all_pages", "dry_run"}}


def names_needed(unnamed: Input, name: str) -> set[str]:
    """Return the names of all the flags that an input would have under this name."""
    negated = {f"no_{name}"} if unnamed.type.contains("boolean") else set()
    return {name, *negated, *([f"{name}_file"] if unnamed.from_file else [])}


def free_name(unnamed: Input, taken: set[str]) -> str:
    stem = input_stem(unnamed.api_name)
    prefixed = f"{'body' if unnamed.location == 'field' else unnamed.location}_{stem}"
    name, number = stem if stem[0].isalpha() else prefixed, 1
    while names_needed(unnamed, name) & taken:
        name, number = prefixed if number == 1 else f"{prefixed}_{number}", number + 1
    return name


def input_stem(api_name: str) -> str:
    return snake_case(api_name) or "value"


@cache
def snake_case(api_name: str) -> str:
    """Convert a name: `pageSize` to `page_size`, `+1` to `plus_1`, `created<` to `created_lt`."""
    text = re.sub(r"^-(?=\d)", "minus_", api_name)
    for sign, word in {"+": "plus", "<": "lt", ">": "gt", "=": "eq", "!": "not"}.items():
        text = text.replace(sign, f"_{word}_")
    return "_".join(words_in(text))[:MAX_NAME_LENGTH].rstrip("_")
