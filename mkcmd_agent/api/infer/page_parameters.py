"""The inputs of an operation that could select a page, with what the document says of them."""

import re

from mkcmd_agent.api.infer.candidate import Candidate
from mkcmd_agent.api.openapi.document import Node, as_node, text_of
from mkcmd_agent.api.openapi.input_builder import DeclaredInput
from mkcmd_agent.api.openapi.schemas import Schemas, choices_of
from mkcmd_agent.runtime.client.page_words import names_a_page_size, words_in_name

# The objects in a request that hold its paging fields, unlike a filter with a field `page`.
HOLDER_WORDS = set("page paging pagination pageable cursor options params request query".split())
DATA_FORMATS = ("date", "date-time", "password", "email", "binary")


def candidates_among(inputs: list[DeclaredInput], schemas: Schemas) -> list[Candidate]:
    candidates = []
    for each, schema, declaration in inputs:
        if each.location not in ("query", "header", "field") or each.type.kind == "password":
            continue
        if each.type.kind != "dict":
            if own := candidate(each.api_name, schema, declaration, schemas):
                is_header = each.location == "header"
                candidates.append(own._replace(is_required=each.required, is_header=is_header))
        elif each.is_spread or words_in_name(each.api_name) <= HOLDER_WORDS:
            if each.as_json or each.style:
                continue
            prefix = "" if each.is_spread else f"{each.api_name}."
            fields = schemas.fields(schema).schemas.items()
            candidates += filter(None, (candidate(prefix + k, v, {}, schemas) for k, v in fields))
    return candidates


def candidate(name: str, schema: object, declaration: Node, schemas: Schemas) -> Candidate | None:
    """Return a parameter as a candidate, if it takes any text or any number."""
    values, kinds = schemas.values(schema), schemas.kinds(schema)
    is_data = any(choices_of(each) or each.get("format") in DATA_FORMATS for each in values)
    if is_data and not names_a_page_size(name):
        return None
    if not kinds & {"string", "integer", "number", ""}:
        return None
    is_number = not kinds & {"string", ""}
    flat = as_node(next(iter(values), None)) | schemas.flat(schema)
    description = text_of(declaration.get("description") or flat.get("description"))[:1000]
    return Candidate(name, is_number, description, first_number(name, flat, description))


def first_number(name: str, schema: Node, description: str) -> int | None:
    """Return 0 or 1 if the document says where a page number or an offset starts."""
    pattern = r"(?i)\b(0|zero|1|one)[- ](?:based|indexed)|start\w* (?:at|from|with) (0|1)\b"
    if found := re.search(pattern, description):
        return int((found[1] or found[2]).lower() in ("1", "one"))
    if text_of(schema.get("default")) == "1":
        return 1
    # Page 0 can mean page 1, and a minimum offset of 1 may only mean that 0 is left out.
    usual = "1" if "page" in words_in_name(name) - {"offset"} and "offset" not in name else "0"
    stated = (text_of(schema.get("default")), text_of(schema.get("minimum")))
    return int(usual) if usual in stated else None
