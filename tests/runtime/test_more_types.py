"""The types, callables and docstrings that existing code has."""

import json

import jsonschema
import pytest

COMMANDS = {
    "kinds": """
        from datetime import time as Clock
        from ipaddress import IPv4Address
        Level = Enum("Level", "LOW HIGH")
        class Spot(NamedTuple):
            x: int
            y: int = 0
        T = TypeVar("T")
        class Page(TypedDict, Generic[T]):
            items: list[T]
        class Days(Page[date]): ...

        def run(pair: Annotated[list[tuple[str, int]] | None, Flag(short="p")] = None,
                spot: Spot = None, many: tuple[int, ...] = None, tags: frozenset[str] = None,
                page: Page[Decimal] = None, days: Days = None, anything: Any = None,
                clock: Clock = None, wait: Annotated[timedelta, Param(max="30d")] = None,
                data: Annotated[bytes, Flag(from_file=True)] = None,
                limit: int | Literal["all"] = None, code: str | float | int = None,
                names: str | list[str] = None,
                env: Annotated[dict[str, int], Param(env="E")] = None,
                ports: Annotated[list[int], Param(env="PORTS")] = None, level: Level = None,
                case: Literal["mb", "Mb", "GB"] = None,
                host: Annotated[IPv4Address, Param(parse=IPv4Address)] = None,
                verbose: Annotated[int, Flag(short="v", count=True)] = 0):
            return [repr(value) for value in list(locals().values()) if value not in (None, 0)]
    """,
    "rest": "def run(first: str, *more: int, last=1.5): return [first, more, last]",
    "points": "def run(a: tuple[int, int], rest: list[tuple[int, int]], /): return [a, rest]",
    "result": """
        T = TypeVar("T")
        @dataclass
        class Page(Generic[T]):
            "A page.\\n\\nAttributes:\\n    items: What is on it."
            items: list[T]
        def run(code: str, /) -> Page[tuple[timedelta, bytes, set[int]]]: return eval(code)
    """,
    "method": """
        class Greeter:
            def greet(self, ctx: Context[Any, Any], name: str = "x"):
                "Greet."
                return name
        run = command(read_only=True)(Greeter().greet)
    """,
    "callable": """
        class Greeter:
            "Greet."
            async def __call__(self, name: str = "x"): return name
        run = Greeter()
    """,
    "partial": """
        import functools
        def greet(greeting: str, name: str = "x", ctx: Context | None = None, *, fixed: int):
            "Greet."
            return name
        run = functools.partial(greet, "Hi", fixed=1)
    """,
}


@pytest.mark.parametrize(
    ("words", "arguments", "value"),
    [
        ("-p a 1 -p b -2", {"pair": [["a", 1], ["b", -2]]}, "[('a', 1), ('b', -2)]"),
        ("--spot=1 0", {"spot": [1]}, "Spot(x=1, y=0)"),
        ("--many 1 --many 2", {"many": [1, 2]}, "(1, 2)"),
        ("--tags a --tags a", {"tags": ["a"]}, "frozenset({'a'})"),
        ('--page {"items":[1.10]}', {"page": {"items": ["1.10"]}}, "{'items': [Decimal('1.10')]}"),
        (
            '--days {"items":["2026-1-5"]}',
            {"days": {"items": ["2026-01-05"]}},
            "{'items': [datetime.date(2026, 1, 5)]}",
        ),
        ("--anything [1]", {"anything": [1]}, "[1]"),
        ("--anything word", {"anything": "word"}, "'word'"),
        ("--clock 9:30", {"clock": "09:30:00"}, "datetime.time(9, 30)"),
        ("--wait 90s", {"wait": "PT1M30S"}, "datetime.timedelta(seconds=90)"),
        ("--wait 7d1.5h", {"wait": "P1WT90M"}, "datetime.timedelta(days=7, seconds=5400)"),
        ("--wait 5ms", {"wait": "PT0.005S"}, "datetime.timedelta(microseconds=5000)"),
        ("--data /wA=", {"data": "/wA="}, "b'\\xff\\x00'"),
        ("--limit 5", {"limit": 5}, "5"),
        ("--limit ALL", {"limit": "all"}, "'all'"),
        ("--code 12345678901234567891", {"code": 12345678901234567891}, "12345678901234567891"),
        ("--code 1.5", {"code": 1.5}, "1.5"),
        ("--code 007", {"code": "007"}, "'007'"),
        ("--names a", {"names": "a"}, "'a'"),
        ("--names a --names b", {"names": ["a", "b"]}, "['a', 'b']"),
        ('--env A=1 --env {"B":2}', {"env": {"A": 1, "B": 2}}, "{'A': 1, 'B': 2}"),
        ("--level high", {"level": 2}, "<Level.HIGH: 2>"),
        ("--case gb", {"case": "GB"}, "'GB'"),
        ("--host 127.0.0.1", {"host": "127.0.0.1"}, "IPv4Address('127.0.0.1')"),
        ("-vv --verbose", {"verbose": 3}, "3"),
    ],
)
def test_one_value_on_every_surface(lab, server, words, arguments, value):
    assert lab.result("kinds", *words.split()) == [value]
    assert lab.result("kinds", "--json-input", json.dumps(arguments)) == [value]
    assert server.result("kinds", **arguments) == [value]
    jsonschema.validate(arguments, server.tools()["kinds"]["inputSchema"])


@pytest.fixture(scope="module")
def server(lab):
    with lab.serve() as session:
        yield session


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-p a", "expected 2 values"),
        ("-p a b", "-p[1]: expected an integer"),
        ("--wait 90", "a duration such as 90s"),
        ("--wait P1M", "a duration"),
        ("--wait 31d", "at most P30D"),
        ("--clock 9.30", "a time of day"),
        ("--data a*b=", "expected base64"),
        ("--limit some", "expected an integer, or one of all"),
        ("--env A", "KEY=VALUE"),
        ("--env A=1 --env A=2", "'A' appears twice"),
        ("--case MB", "one of mb, Mb, GB"),
        ("--host 1.2", "Expected 4 octets"),
        ("--verbose=2", "takes no value"),
    ],
)
def test_a_bad_value_is_named(lab, words, message):
    assert message in lab.error("kinds", *words.split())["message"]


def test_a_second_word_that_looks_like_a_flag(lab):
    assert "use --json-input" in lab.error("kinds", "-p", "a", "--word")["hint"]


def test_several_values_in_a_variable(lab):
    for text in ("1, 2", "[1, 2]"):
        assert lab.result("kinds", env={"PORTS": text}) == ["[1, 2]"]
    assert lab.result("kinds", env={"E": "A=1,B=2"}) == ["{'A': 1, 'B': 2}"]


def test_bytes_from_a_file(lab, tmp_path):
    (tmp_path / "data").write_bytes(b"\xff\r\n")
    assert lab.result("kinds", "--data-file", tmp_path / "data") == ["b'\\xff\\r\\n'"]


def test_help_shows_how_each_is_written(lab):
    text = lab("kinds", "--help").stdout
    for shown in (
        "--pair <string> <integer>",
        "<integer|all>",
        "<key=integer>",
        "low (1), high (2)",
    ):
        assert shown in text
    assert "\n    items: array " in text


def test_positionals(lab):
    assert lab.result("rest", 1, "--first", "a", 2, "--last", 3) == ["a", [1, 2], 3.0]
    assert lab.result("rest", "--first", "a") == ["a", [], 1.5]
    assert lab.result("points", 1, 2, 3, 4, 5, 6) == [[1, 2], [[3, 4], [5, 6]]]
    assert "expected 2 values" in lab.error("points", 1, 2, 3)["message"]


def test_results(lab):
    schema = lab.result("result", "--help")["outputSchema"]
    assert schema["properties"]["items"]["description"] == "What is on it."
    result = lab.result("result", "Page([(timedelta(-1, 1), b'a', {2, 1})])")
    assert result == {"items": [["-PT23H59M59S", "YQ==", [1, 2]]]}
    jsonschema.validate(result, schema)
    wrong = lab.error("result", "Page([(timedelta(), b'', {'a'})])", code="invalid_output")
    assert ".items[0][2][0] should be an integer" in wrong["message"]


@pytest.mark.parametrize("name", ["method", "callable", "partial"])
def test_any_callable(lab, name):
    entry = lab.result(name, "--help")
    assert (entry["summary"], [flag["name"] for flag in entry["flags"]]) == ("Greet.", ["--name"])
    assert (lab.result(name), lab.result(name, "--name", "Ada")) == ("x", "Ada")


DOCSTRINGS = [
    "Args:\n    a (list[int], optional): One\n        two.\n\n    *b: Three.\n\nKept.",
    "Keyword Arguments:\n    a: One two.\n    b: Three.\nKept.",
    "Parameters:\n- `a`: One two.\n- **b** (str) - Three.\n\nKept.",
    "Parameters\n----------\na : int, optional\n    One\n\n    two.\nb\n    Three.\n\nKept.",
    ":param int a: One\n    two.\n:type a: int\n:param b: Three.\n\nKept.",
]


def test_each_style_of_docstring(project):
    sources = [f"def run(a: int, b: str): {'Sum.' + chr(10) * 2 + text!r}" for text in DOCSTRINGS]
    sources.append(
        "def run(a: Annotated[int, 'One two.'], b: Annotated[str, 'Three.']): 'Sum.\\n\\nKept.'"
    )
    project.define({f"c{n}": source for n, source in enumerate(sources)})
    for entry in project.describe()["commands"][1:]:
        assert (entry["summary"], entry["description"]) == ("Sum.", "Kept."), entry["name"]
        assert [flag["description"] for flag in entry["flags"]] == ["One two.", "Three."]


def test_text_about_no_parameter_is_kept(project):
    project.define({"c": "def run(a: int): 'Sum.\\n\\nArgs:\\n    a: One.\\n    old: Gone.'"})
    assert project.result("c", "--help")["description"] == "Args:\n    old: Gone."
