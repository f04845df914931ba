"""The keys of a nested object, as one sentence of help."""

from mkcmd_agent.api.openapi import prose
from mkcmd_agent.api.openapi.schemas import Schemas, choices_of
from mkcmd_agent.runtime.core import as_text

MAX_LEVELS = 3
MAX_SHAPE_BYTES = 2500
MAX_SHOWN_CHOICES = 12


def keys_sentence(schemas: Schemas, schema: object) -> str:
    """Describe an object to three levels, or to fewer if that would be too long."""
    for levels in range(MAX_LEVELS, 0, -1):
        keys = key_texts(schemas, schema, levels)
        if sum(map(len, keys)) <= MAX_SHAPE_BYTES:
            break
    return f"Keys: {prose.listed(keys, MAX_SHAPE_BYTES + 2 * len(keys))}" if keys else ""


def key_texts(schemas: Schemas, schema: object, levels: int) -> list[str]:
    def describe() -> list[str]:
        fields, texts = schemas.fields(schema), []
        for name, field in fields.schemas.items():
            if schemas.flat(field).get("readOnly") is not True:
                shape = value_text(schemas, field, levels - 1)
                text = f"{name} (required)" if name in fields.required else name
                texts.append(text if shape in ("", "string") else f"{text}: {shape}")
        return texts

    is_node = isinstance(schema, dict)
    return schemas.cached(f"keys {levels}", schema, describe, []) if is_node else []  # type: ignore[arg-type]


def value_text(schemas: Schemas, schema: object, levels: int, *, is_item: bool = False) -> str:
    values, kinds = schemas.values(schema), schemas.kinds(schema)
    if values and all(map(choices_of, values)):
        choices = list(dict.fromkeys(as_text(c) for each in values for c in choices_of(each)))
        return "|".join(choices[:MAX_SHOWN_CHOICES] + ["..."] * bool(choices[MAX_SHOWN_CHOICES:]))
    if kinds == {"array"} and not is_item:
        return f"[{value_text(schemas, schemas.items(schema), levels, is_item=True) or '...'}]"
    if kinds == {"object"}:
        return f"{{{', '.join(key_texts(schemas, schema, levels) if levels else []) or '...'}}}"
    return "" if "" in kinds else "|".join(sorted(kinds))
