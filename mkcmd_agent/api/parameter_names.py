"""Python names for an endpoint's inputs."""

import keyword
import re
from functools import cache

from mkcmd_agent.api.model import Endpoint
from mkcmd_agent.project.names import words_in
from mkcmd_agent.runtime.core import GLOBAL_FLAGS

MAX_NAME_LENGTH = 50
# The setup's parameters, the functions that a command's body calls, and the global flags.
RESERVED = {"api", "ctx", "api_url", "api_token", "as_json", "cookies", "delimited", "with_nulls"}
RESERVED |= {flag[2:].replace("-", "_") for flag in GLOBAL_FLAGS}


def name_inputs(endpoint: Endpoint, setup_names: set[str]) -> None:
    """Give each input a unique name. After a conflict, the later one gets its location in front."""
    taken = RESERVED | setup_names | endpoint.own_flags()
    for each in endpoint.inputs:
        stem = input_stem(each.api_name)
        prefixed = f"{'body' if each.location == 'field' else each.location}_{stem}"
        name, number = stem if stem[0].isalpha() else prefixed, 1
        has_no_flag = each.type.contains("boolean")  # it also takes `--no-NAME`
        while name in taken or (has_no_flag and f"no_{name}" in taken):
            name, number = prefixed if number == 1 else f"{prefixed}_{number}", number + 1
        taken |= {name, f"no_{name}"} if has_no_flag else {name}
        each.name = f"{name}_" if keyword.iskeyword(name) or name == "l" else name


def input_stem(api_name: str) -> str:
    return snake_case(api_name) or "value"


@cache
def snake_case(api_name: str) -> str:
    """Convert a name: `pageSize` to `page_size`, `+1` to `plus_1`, `created<` to `created_lt`."""
    text = re.sub(r"^-(?=\d)", "minus_", api_name)
    for sign, word in {"+": "plus", "<": "lt", ">": "gt", "=": "eq", "!": "not"}.items():
        text = text.replace(sign, f"_{word}_")
    return "_".join(words_in(text))[:MAX_NAME_LENGTH].rstrip("_")
