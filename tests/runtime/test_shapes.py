"""Each shape's schema, reading and checking, without a process."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Annotated, Literal, NewType, NotRequired, Optional, TypedDict

import pytest

from mkcmd_agent.runtime.core import Flag, Param
from mkcmd_agent.runtime.core.base.json_data import OutputError
from mkcmd_agent.runtime.core.parse.field_selection import declared_keys
from mkcmd_agent.runtime.core.types.problems import Problems
from mkcmd_agent.runtime.core.types.shape_builder import ShapeBuilder
from mkcmd_agent.runtime.core.types.shapes import InputConverter
from mkcmd_agent.runtime.core.types.type_hints import TypeHint

Id = NewType("Id", int)
Small = Annotated[int, Param(min=1, max=5)]


class Colour(Enum):
    RED = "red"


class Row(TypedDict):
    id: int
    note: NotRequired["str | None"]


@dataclass
class Box:
    file: Path
    size: Small = 1


def shape(annotation, output=False):
    return ShapeBuilder(output=output).build(TypeHint(annotation, globals()))


def read(annotation, value, **options):
    reading = InputConverter(Problems(), **options)
    return reading.convert(shape(annotation), value, "x"), reading.problems.messages


def test_a_hint_is_peeled_to_its_type():
    hint = TypeHint(Optional[Annotated["Small", Param(max=9), Flag(short="s")]], globals())  # noqa: UP045
    param = hint.merged(Param)
    assert (hint.type, hint.nullable, hint.merged(Flag).short) == (int, True, "s")
    assert (param.min, param.max) == (1, 9)
    assert TypeHint(Id, {}).type is int and TypeHint(int | str | None, {}).members == [int, str]


@pytest.mark.parametrize(
    ("annotation", "as_input", "as_output"),
    [
        (Small, {"type": "integer", "minimum": 1, "maximum": 5}, {"type": "integer"}),
        (
            Path | None,
            {"type": "string", "format": "path", "nullable": True},
            {"type": ["string", "null"]},
        ),
        (date, {"type": "string", "format": "date"}, {"type": "string", "format": "date"}),
        (
            Literal["a", None],
            {"type": "string", "enum": ["a"], "nullable": True},
            {"anyOf": [{"type": "string", "enum": ["a"]}, {"type": "null"}]},
        ),
    ],
)
def test_schemas(annotation, as_input, as_output):
    assert shape(annotation).schema(output=False) == as_input
    assert shape(annotation, output=True).schema(output=True) == as_output


def test_which_keys_are_required():
    assert (shape(Row).required, shape(Box).required) == (["id"], ["file"])
    assert shape(Box, output=True).required == ["file", "size"]


@pytest.mark.parametrize(
    ("annotation", "given", "value"),
    [
        (int, "-7", -7),
        (int, 7.0, 7),
        (bool, "Off", False),
        (Decimal, "1.10", Decimal("1.10")),
        (Colour, "red", Colour.RED),
        (list[Small], '[1, "2"]', [1, 2]),
        (Row, {"id": "1", "note": None}, {"id": 1, "note": None}),
        (Box, {"file": "a", "size": None}, Box(Path("a"))),
    ],
)
def test_reading(annotation, given, value):
    converted, problems = read(annotation, given)
    assert (repr(converted), problems) == (repr(value), [])


def test_a_problem_names_its_place():
    assert read(list[Box], [{"size": 9}])[1] == [
        "Invalid value for x[0].size: expected at most 5, got 9.",
        "Missing required key: x[0].file.",
    ]
    assert read(list[int], ["a"], from_argv=True, is_secret=True)[1] == [
        "Invalid value for x: expected an integer."
    ]


def test_each_path_is_confined_at_any_depth():
    seen = []
    read(dict[str, list[Box]], {"k": [{"file": "a"}, {"file": "b"}]}, confine=seen.append)
    assert seen == [Path("a"), Path("b")]


@pytest.mark.parametrize(
    ("annotation", "good", "bad", "where"),
    [
        (float, 1, True, ""),
        (Small, 99, "1", ""),
        (date, "2026-01-02", "20260102", ""),
        (list[Row], ({"id": 1},), [{"id": 1}, {"note": None}], "[1].id"),
        (dict[str, Colour], {"a": "red"}, {"a": "RED"}, ".a"),
        (Row | Box, Box(Path("a")), {"id": 1, "file": "a"}, ""),
    ],
)
def test_checking_a_result(annotation, good, bad, where):
    shape(annotation, output=True).check(good)
    with pytest.raises(OutputError) as raised:
        shape(annotation, output=True).check(bad)
    assert raised.value.where == where


def test_the_fields_that_may_be_picked():
    annotations = [list[Row], Row | Box, dict[str, int], int, Row | None, object]
    expected = [["id", "note"], ["id", "note", "file", "size"], None, [], ["id", "note"], None]
    keys = [declared_keys(shape(each, output=True).schema(output=True)) for each in annotations]
    assert [each if each is None else list(each) for each in keys] == expected
