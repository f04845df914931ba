"""Types for a command's parameters, whose values go out as the caller typed them."""

from __future__ import annotations

import re
from datetime import datetime
from typing import Annotated, Any

from ..core import AnyShape, ScalarShape, as_json_types, exact_number, load_json, register_secret

JSON_NUMBER = r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?"
TIME_WITH_ZONE = r"(?i)\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)"


class NumberShape(ScalarShape):
    def parse(self, value: Any) -> Any:
        number = super().parse(value)
        text = str(getattr(value, "text", value))  # a JSON number remembers its digits
        if text.lstrip("+-").isdigit():
            return int(text)
        return exact_number(text) if re.fullmatch(JSON_NUMBER, text) else number


class DateTimeShape(ScalarShape):
    def parse(self, value: Any) -> Any:
        parsed = super().parse(value)
        return value if re.fullmatch(TIME_WITH_ZONE, str(value)) else parsed


class PasswordShape(ScalarShape):
    def parse(self, value: Any) -> Any:
        text = super().parse(value)
        if text.count("\n") == 1:  # the line end of a file that holds just the password
            text = text.removesuffix("\n")
        register_secret(text)
        return text


class Base64Shape(ScalarShape):
    def parse(self, value: Any) -> Any:
        if isinstance(value, str):  # validate it, but allow the alphabet and padding of URLs too
            letters = "".join(value.split()).rstrip("=").replace("-", "+").replace("_", "/")
            super().parse(letters + "=" * (-len(letters) % 4))
            return value
        return as_json_types(super().parse(value))


class JsonShape(AnyShape):
    def from_words(self, words: Any) -> Any:
        if isinstance(words, str) and re.match(r'\s*(\{\s*"|\[\s*[{"])', words):
            return load_json(words)  # JSON with a typo must not be sent as a string
        return super().from_words(words)

    def read(self, value: Any, where: str, converter: Any) -> Any:
        as_json_types(value)  # refuses NaN and infinity
        return with_exact_numbers(value)


def with_exact_numbers(value: Any) -> Any:
    """Return a caller's JSON in a form that is written with the same digits."""
    if isinstance(value, dict):
        return {key: with_exact_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(with_exact_numbers, value))
    return exact_number(value.text) if hasattr(value, "text") else value


Number = Annotated[float, NumberShape(float)]
"""A number that keeps its digits: `2` stays `2`, and `1.10` stays `1.10`."""

DateTime = Annotated[datetime | str, DateTimeShape(datetime)]
"""A date and time. In ISO 8601 with a zone, it stays the text that was typed."""

Password = Annotated[str, PasswordShape(str)]
"""Text that dry runs, errors and logs show as `***`."""

Base64 = Annotated[str, Base64Shape(bytes)]
"""Base64 text. With `Flag(from_file=True)`, `--NAME-file` encodes a file's bytes."""

Json = Annotated[Any, JsonShape()]
"""Any JSON value. Its numbers keep their digits."""
