"""A JSON or YAML file as plain data, within limits."""

import json
import re
from pathlib import Path
from typing import Any

from mkcmd_agent.runtime.core import CliError

MAX_BYTES = 64 * 1024 * 1024
MAX_DEPTH = 200
MAX_VALUES = 10_000_000  # once YAML's aliases are spelled out
TOO_DEEP = f"it is nested over {MAX_DEPTH} levels deep"
CHECK_IT = "Give --file a Swagger 2.0 or OpenAPI 3.0 to 3.2 document, as JSON or YAML."


def invalid_document(file: Path, reason: str, hint: str = CHECK_IT) -> CliError:
    return CliError(f"Cannot use {file}: {reason.rstrip('.')}.", code="invalid_document", hint=hint)


def read_data(file: Path) -> Any:
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise ValueError("it is over 64 MiB")
        text = data.decode(json.detect_encoding(data))
        is_json = text.lstrip()[:1] == "{" and file.suffix.lower() not in (".yaml", ".yml")
        return json.loads(text, object_pairs_hook=unique_keys) if is_json else load_yaml(text)
    except OSError as error:
        is_url = re.match(r"https?:/", str(file))
        hint = "Download the document first." if is_url else CHECK_IT
        raise invalid_document(file, str(error.strerror), hint) from None
    except UnicodeDecodeError as error:
        raise invalid_document(
            file, f"byte {error.start} is not UTF-8", "Save it as UTF-8."
        ) from None
    except json.JSONDecodeError as error:
        raise invalid_document(file, f"it is not valid JSON ({error})") from None
    except RecursionError:
        raise invalid_document(file, TOO_DEEP) from None
    except ValueError as error:
        raise invalid_document(file, str(error)) from None


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries = dict(pairs)
    for key, value in pairs if len(entries) < len(pairs) else ():
        if entries[key] is not value and entries[key] != value:
            raise ValueError(f"the key {key!r} appears twice, with different values")
    return entries


class Number(float):
    """A YAML number that may be meant as text, like the 1.10 in a list of versions."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text


def load_yaml(text: str) -> Any:
    """Parse YAML as OpenAPI defines it: `on`, `010`, a bare date and every key are text."""
    import yaml

    class Loader(yaml.CSafeLoader):
        yaml_implicit_resolvers: dict[Any, Any] = {}

        def construct_mapping(self, node: Any, deep: bool = False) -> Any:
            own = [key.tag for key, _ in node.value if key.tag != "tag:yaml.org,2002:merge"]
            self.flatten_mapping(node)  # what `<<` brings in comes first
            pairs = [(self.construct_scalar(k), self.construct_object(v)) for k, v in node.value]
            merged = len(pairs) - len(own)
            return dict(pairs[:merged]) | unique_keys(pairs[merged:])

    loader: Any = Loader
    for kind, pattern in {
        "null": "~|null|Null|NULL|",
        "bool": "true|True|TRUE|false|False|FALSE",
        "int": "0|-?[1-9][0-9]*",
        "float": r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?",
        "merge": "<<",
    }.items():
        Loader.add_implicit_resolver(
            f"tag:yaml.org,2002:{kind}", re.compile(f"(?:{pattern})$"), None
        )
    loader.add_constructor("tag:yaml.org,2002:map", Loader.construct_mapping)
    loader.add_constructor("tag:yaml.org,2002:seq", Loader.construct_sequence)
    loader.add_constructor("tag:yaml.org,2002:float", lambda _, node: Number(node.value))
    for kind in ("timestamp", "binary", "merge"):
        loader.add_constructor(f"tag:yaml.org,2002:{kind}", Loader.construct_scalar)
    try:
        refuse_oversized(yaml.parse(text, Loader))
        return yaml.load(text, Loader)
    except (yaml.YAMLError, TypeError, AttributeError, KeyError) as error:  # these from a `!!tag`
        output = " ".join(str(error).replace(' in "<unicode string>"', "").split())
        raise ValueError(f"it is not valid YAML ({output[:300]})") from None


def refuse_oversized(events: Any) -> None:
    """Refuse YAML that is too deep for libyaml's stack, or whose aliases expand to too
    many values.
    """
    import yaml

    count = 0
    sizes: dict[str, int] = {}  # by anchor
    unfinished: list[tuple[str, int]] = []  # each with its anchor, and the count at its start
    for event in events:
        count += sizes.get(str(event.anchor), 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            unfinished.append((str(event.anchor), count))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = unfinished.pop()
            sizes[anchor] = count - start
        if len(unfinished) > MAX_DEPTH:
            raise ValueError(TOO_DEEP)
        if count > MAX_VALUES:
            raise ValueError(f"its aliases expand to over {MAX_VALUES:,} values")
