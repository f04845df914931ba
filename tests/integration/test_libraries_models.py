"""Models keep what the caller sent, stay inside the root, and show only what they declare."""

import json
import sys

import pytest

from mkcmd_agent.checks.schema_changes import input_breaks

MODELS = """
from collections import deque
from collections.abc import Iterable
import pydantic
from pydantic import Base64Bytes, BaseModel, Field, Json, field_validator
class User(BaseModel):
    name: str
class Stored(User):
    password: str
class Cat(BaseModel):
    lives: int = 9
class Dog(BaseModel):
    breed: str
"""
SOURCES = {
    "subclass": "def run() -> list[User]: return [Stored(name='a', password='HASH')]",
    "extra": "def run() -> User: return {'name': 'a', 'password': 'HASH'}",
    "changed": "def run() -> Cat:\n    cat = Cat()\n    cat.lives = 'many'\n    return cat",
    "excluded": """
@pydantic.dataclasses.dataclass
class Row:
    n: int = Field(serialization_alias="num")
    password: str = Field(exclude=True)
def run() -> Row: return Row(1, "HASH")
""",
    "pets": "def run(x: list[Cat] | list[Dog] | Cat | Dog): return repr(x)",
    "values": """
def run(x: list[str | int | float | bool] = [], y: dict[str, str | float] = {},
        z: str | dict[str, int] = "", n: list[str] | list[int] = [], k: set[object] = set()):
    return repr(x or y or z or n)
""",
    "files": """
class Job(BaseModel, populate_by_name=True):
    source: Path | None = Field(None, alias="from")
    queue: deque[Path] = deque()
    lazy: Iterable[Path] = ()
    hidden: pydantic.Secret[Path] | None = None
    @field_validator("source")
    @classmethod
    def touch(cls, path):
        path.write_text("touched")
        return path
def run(job: Job): return "ran"
""",
    "exact": """
class Price(BaseModel):
    amount: Decimal
def run(price: Price | None = None, blob: Base64Bytes = b"", doc: Json[dict] = None):
    return repr(price.amount if price else blob or doc)
""",
    "bounded": """
def run(cost: Annotated[Decimal, Field(gt=5)], day: Annotated[date, Field(le=date(2030, 1, 1))]):
    ...
""",
    "unbounded": "def run(cost: Decimal, day: date): ...",
    "loose": "def run(x: Cat): ...",
    "cats": "def run(x: list[Cat]): return [cat.lives for cat in x]",
    "renamed": "class Cat(BaseModel):\n    spare: int = 9\ndef run(x: Cat): ...",
    "strict": "class Tom(Cat, extra='forbid'): ...\ndef run(x: Tom): ...",
    "dash": "def run(file: Path, /): return str(file)",
}
COMMANDS = {name: MODELS + source for name, source in SOURCES.items()}


@pytest.fixture(scope="module")
def lab(lab):
    lab.argv[0] = sys.executable  # which has pydantic
    return lab


@pytest.mark.parametrize("name", ["subclass", "extra", "changed"])
def test_a_result_that_is_not_its_model_is_refused(lab, name):
    assert "HASH" not in json.dumps(lab.error(name, code="invalid_output"))


def test_a_pydantic_dataclass_is_written_by_pydantic(lab):
    assert lab.result("excluded") == {"num": 1}


@pytest.mark.parametrize(
    ("name", "arguments", "value"),
    [
        ("pets", {"x": {"breed": "lab"}}, "Dog(breed='lab')"),
        ("pets", {"x": [{"breed": "lab"}]}, "[Dog(breed='lab')]"),
        ("pets", {"x": {}}, "Cat(lives=9)"),
        ("values", {"x": ["1.10", "no", "12", 12, True]}, "['1.10', 'no', '12', 12, True]"),
        ("values", {"y": {"a": "1.10"}}, "{'a': '1.10'}"),
        ("values", {"z": '{"a": 1}'}, """'{"a": 1}'"""),
        ("values", {"n": [1]}, "[1]"),
        ("exact", {"blob": "aGk="}, "b'hi'"),
        ("exact", {"doc": '{"a": 1}'}, "{'a': 1}"),
    ],
)
def test_json_arrives_as_it_was_sent(lab, name, arguments, value):
    assert lab.result(name, "--json-input", json.dumps(arguments)) == value


def test_only_words_are_guessed_at(lab):
    assert lab.result("values", "--x", "1.5", "--x=-007") == "[1.5, '-007']"
    assert lab.result("values", "--y", "a=1.5") == "{'a': 1.5}"
    assert lab.result("values", "--y", '{"a":"1.10"}') == "{'a': '1.10'}"
    assert lab.result("values", "--z", '{"a":1}') == "{'a': 1}"
    assert "a set holds no" in lab.error("values", "--k", "[[1]]")["message"]


def test_a_flag_takes_a_json_array_of_models(lab):
    assert lab.result("cats", "--x", '[{"lives": 1}, {"lives": 2}]', "--x", "{}") == [1, 2, 9]


def test_a_decimal_in_a_model_keeps_its_digits(lab):
    words = ["--price", '{"amount":12345678901234567.89}']
    assert lab.result("exact", *words) == "Decimal('12345678901234567.89')"


def test_no_validator_sees_a_path_outside_the_root(lab, tmp_path):
    (root := tmp_path / "root").mkdir()
    outside = str(tmp_path / "outside")
    jobs = [{key: outside} for key in ("from", "source", "hidden")]
    with lab.at(root).serve() as server:
        for job in [*jobs, {"queue": [outside]}, {"lazy": [outside]}]:
            assert server.error("files", job=job)["code"] == "outside_root"
        assert server.result("files", job={"from": "inside"}) == "ran"
        assert "standard input" in server.error("dash", file="-")["message"]
    assert [each.name for each in tmp_path.rglob("*side")] == ["inside"]


def test_a_file_named_dash_is_not_standard_input(lab):
    assert lab.result("dash", "-") == "-"
    assert lab.result("dash", "./-") == str(lab.root / "-")


def test_limits_of_a_decimal_and_a_date_are_listed(lab):
    cost, day = lab.result("bounded", "--help")["flags"]
    assert (cost["above"], day["max"]) == ("5", "2030-01-01")


@pytest.mark.parametrize(
    ("old", "new", "count"),
    [
        ("unbounded", "bounded", 2),
        ("loose", "renamed", 1),
        ("loose", "strict", 1),
        ("strict", "loose", 0),
    ],
)
def test_a_narrower_model_breaks_callers(lab, old, new, count):
    before, after = (lab.result(name, "--help")["inputSchema"] for name in (old, new))
    assert len(list(input_breaks(before, after, ""))) == count
