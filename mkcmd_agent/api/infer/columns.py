"""The columns of a list's table, from the schema of its items."""

from collections.abc import Iterator
from contextlib import suppress

from mkcmd_agent.api.infer.effects import VERBS
from mkcmd_agent.api.infer.operation_words import segments_of, singular
from mkcmd_agent.api.openapi.document import Unsupported
from mkcmd_agent.api.openapi.schemas import Schemas
from mkcmd_agent.runtime.surfaces.columns import choose_columns

MAX_DEPTH = 3
DEEP_KEYS = ("author",)  # as in `commit.author.name`; no other third level is ever chosen


def columns_of(schemas: Schemas, item: object, url_path: str) -> list[str]:
    words = [word for word in segments_of(url_path)[0] if word not in VERBS]
    noun = singular(words[-1]).replace("-", "") if words else ""
    with suppress(Unsupported):  # the command then chooses from its data
        paths = [path for path in flat_paths(schemas, item, MAX_DEPTH) if path.isprintable()]
        return choose_columns(paths, noun)
    return []


def flat_paths(schemas: Schemas, schema: object, depth: int) -> Iterator[str]:
    """Yield the dotted paths at which an object has a single value, or a list of them."""
    for name, field in schemas.fields(schema).schemas.items():
        value = schemas.items(field) if schemas.kinds(field) == {"array"} else field
        if schemas.flat(field).get("writeOnly") is True:
            continue
        if not schemas.kinds(value) & {"object", "array"}:
            yield name
        elif depth == MAX_DEPTH or (depth > 1 and name in DEEP_KEYS):
            yield from (f"{name}.{path}" for path in flat_paths(schemas, value, depth - 1))
