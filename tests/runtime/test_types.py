"""From annotations to validation, schemas and results."""

import json
import re
from pathlib import Path

import jsonschema
import pytest

from support import PRELUDE, posix_only, run

COMMANDS = {
    "kinds": """
        class Colour(Enum):
            RED = "red"
            BLUE = "blue"
        class Level(Enum):
            LOW = 1
            HIGH = 2
        class Query(TypedDict):
            text: str
            limit: NotRequired["int"]
        @dataclass
        class Point:
            x: Decimal
            tags: list[Colour] = field(default_factory=list)
            def __post_init__(self):
                if self.x == 13:
                    raise ValueError("13 is unlucky")

        def run(s: str | None = None, i: int | None = None, f: float | None = None,
                b: bool | None = None, p: Path | None = None, d: date | None = None,
                t: datetime | None = None, m: Decimal | None = None, u: UUID | None = None,
                lit: Literal["a", "b"] | None = None, n: Literal[1, 2] | None = None,
                colour: Colour | None = None, level: Level | None = None,
                ints: list[int] | None = None, table: dict[str, float] | None = None,
                free: dict[str, Any] | None = None, query: Query | None = None,
                point: Point | None = None, from_: str | None = None):
            return [[type(v).__name__, v] for v in list(locals().values()) if v is not None][0]
    """,
    "limits": """
        Count = Annotated[int, Param(min=1, max=5, help="Shared.")]
        def run(count: Annotated[Count, Param(max=9)] | None = None,
                word: Annotated[str, Param(min=2, max=4, pattern="^[a-z$]+$")] = "ok",
                tag: Annotated[list[Count], Param(max=2)] = [],
                day: Annotated[date, Param(min=date(2020, 1, 1))] = date(2021, 1, 1),
                price: Annotated[Decimal, Param(min=0.1)] = Decimal(1),
                port: Annotated[int, Param(env="PORT")] = 80):
            return [count, port]
    """,
    "rest": """
        async def run(first: int, rest: list[str] = [], /, ext: list[str] = ["d"], title: str = "",
                      quick: bool = True):
            await asyncio.sleep(0)
            return [first, rest, ext, title, quick]
    """,
    "give": """
        @dataclass
        class Node:
            name: str
            day: date | None
            children: list["Node"]
        class Row(TypedDict):
            id: int
            kind: Literal["a"] | None
            score: NotRequired[float]
        def run(code: str, /) -> list[Row] | Node:
            return eval(code)
    """,
    "loose": "def run(code: str, /): return eval(code)",
    "documented": '''
        def run(a: int, b: Annotated[int, Param(help="From Param.")], c: int = 3):
            """First line
            goes on.

            Longer {text} with %s.

            Args:
                a (int): One: two
                    and three.
                b: Loses.

            Returns:
                Nothing.
            """
    ''',
}
UUID = "12345678-1234-5678-1234-567812345678"
LONG = "0.1000000000000000000000000000000000000001"


@pytest.mark.parametrize(
    ("words", "kind", "value"),
    [
        (["--s", "007"], "str", "007"),
        (["--s", '["a"]'], "str", '["a"]'),
        (["--s", ""], "str", ""),
        (["--s", "- item"], "str", "- item"),
        (["--s", "--two words"], "str", "--two words"),
        (["--s=--flag"], "str", "--flag"),
        (["--i", "-10"], "int", -10),
        (["--f", "-1e3"], "float", -1000.0),
        (["--b"], "bool", True),
        (["--no-b"], "bool", False),
        (["--p", "a b/é"], type(Path()).__name__, str(Path("a b/é"))),
        (["--d", "2026-02-28"], "date", "2026-02-28"),
        (["--t", "2026-02-28T10:00Z"], "datetime", "2026-02-28T10:00:00+00:00"),
        (["--m", "1.10"], "Decimal", "1.10"),
        (["--json-input", f'{{"m": {LONG}}}'], "Decimal", LONG),
        (["--json-input", '{"i": 7.0}'], "int", 7),
        (["--json-input", '{"f": 7}'], "float", 7.0),
        (["--u", UUID], "UUID", UUID),
        (["--lit", "b"], "str", "b"),
        (["--n", "2"], "int", 2),
        (["--colour", "red"], "Colour", "red"),
        (["--level", "2"], "Level", 2),
        (["--ints", "1", "--ints=-2"], "list", [1, -2]),
        (["--table", '{"a": 1.5}'], "dict", {"a": 1.5}),
        (["--free", '{"a": [null, 0.5]}'], "dict", {"a": [None, 0.5]}),
        (["--query", '{"text": "x", "limit": null}'], "dict", {"text": "x"}),
        (["--point", '{"x": 1.50, "tags": ["red"]}'], "Point", {"x": "1.50", "tags": ["red"]}),
        (["--from", "x"], "str", "x"),
        (["--json-input", '{"from": "x"}'], "str", "x"),
    ],
)
def test_each_type_arrives_converted(lab, words, kind, value):
    assert lab.result("kinds", *words) == [kind, value]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--i", "1.5"], "--i: expected an integer, got '1.5'"),
        (["--i", "1_0"], "expected an integer"),
        (["--i", "١"], "expected an integer"),
        (["--i", "9" * 5000], "expected an integer"),
        (["--json-input", '{"i": true}'], "for i: expected an integer, got true"),
        (["--json-input", '{"s": true}'], "expected a string"),
        (["--json-input", '{"n": true}'], "expected one of 1, 2"),
        (["--json-input", '{"f": NaN}'], "finite"),
        (["--json-input", '{"s": "a", "s": "b"}'], "the key 's' appears twice"),
        (["--json-input", "[]"], "expected a JSON object"),
        (["--f", "inf"], "finite"),
        (["--f", "1e999"], "finite"),
        (["--m", "NaN"], "finite"),
        (["--m", "1,5"], "decimal"),
        (["--p", ""], "expected a path"),
        (["--d", "2026-02-30"], "expected a date"),
        (["--colour", "green"], "expected one of red, blue"),
        (["--b", "--no-b"], "--no-b was given more than once, also as --b"),
        (["--free", '{"a": [1e999]}'], "finite"),
        (["--table", '{"a": "x"}'], "--table.a: expected a finite number"),
        (["--query", '{"txt": "x"}'], "Unknown key in --query: 'txt'"),
        (["--query", "{}"], "Missing required key: --query.text"),
        (["--query", "{bad"], "expected a JSON object (Expecting property name"),
        (["--point", '{"x": 13}'], "13 is unlucky"),
        (["--json-input", '{"ints": [1, "x"]}'], "ints[1]"),
    ],
)
def test_a_bad_value_is_named(lab, words, message):
    assert message in lab.error("kinds", *words)["message"]


def test_all_bad_values_come_together(lab):
    words = "--count 10 --word a --tag 6 --tag 1 --tag 1 --day 2019-12-31 --price 0.09 --bad"
    assert lab.error("limits", *words.split(), env={"PORT": "x"})["message"].split("\n") == [
        "Unknown flag: '--bad'.",
        "Invalid value for --count: expected at most 9, got '10'.",
        "Invalid value for --word: expected at least 2 characters, got 'a'.",
        "Invalid value for --tag: expected at most 5, got '6'.",
        "Invalid value for --tag: expected at most 2 items, got ['6', '1', '1'].",
        "Invalid value for --day: expected at least 2020-01-01, got '2019-12-31'.",
        "Invalid value for --price: expected at least 0.1, got '0.09'.",
        "Invalid value for PORT: expected an integer, got 'x'.",
    ]


def test_limits_include_their_ends_and_a_pattern_allows_no_final_newline(lab):
    assert lab.result("limits", "--count", 9, "--price", "0.1", "--word", "a$") == [9, 80]
    assert "match" in lab.error("limits", "--word", "ab\n")["message"]


def test_a_variable_fills_only_what_is_absent(lab):
    assert lab.result("limits", env={"PORT": "1"}) == [None, 1]
    assert lab.result("limits", "--port", 2, env={"PORT": "1"}) == [None, 2]
    assert lab.result("limits", env={"PORT": ""}) == [None, 80]
    assert lab.result("limits", "--json-input", '{"port": null}', env={"PORT": "1"}) == [None, 1]


def test_positionals(lab):
    assert lab.result("rest", -10) == [-10, [], ["d"], "", True]
    assert lab.result("rest", 1, "f1", "--ext", "a", "f2")[1:3] == [["f1", "f2"], ["a"]]
    assert lab.result("rest", 1, "--no-quick", "--", "foo", "--help", "--json")[1::3] == [
        ["foo", "--help", "--json"],
        False,
    ]
    assert not lab("rest", 1, "--", "--json").stdout.startswith("{")
    assert lab.error("rest")["message"] == "Missing required argument: <first>."
    assert "takes no value" in lab.error("rest", 1, "--quick", "false")["message"]


@posix_only
def test_many_bad_values_give_a_short_error(lab):
    message = lab.error("kinds", *["--ints=x"] * 5000)["message"]
    assert message.endswith("And 4980 more.") and len(message) < 2000


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
    ],
)
def test_a_json_file_as_people_save_it(lab, tmp_path, encode):
    (tmp_path / "in.json").write_bytes(encode('{\n"s": "é"\n}\n'))
    assert lab.result("kinds", "--json-input", f"@{tmp_path}/in.json") == ["str", "é"]


def test_json_input_limits(lab):
    def nested(depth):
        return '{"free": {"a": ' + "[" * (depth - 2) + "]" * (depth - 2) + "}}"

    assert lab.result("kinds", "--json-input", "-", input=nested(100))[0] == "dict"
    for depth in (101, 200_000):
        assert (
            "100 levels deep"
            in lab.error("kinds", "--json-input", "-", input=nested(depth))["message"]
        )
    assert "16 MiB" in lab.error("kinds", "--json-input", "@/dev/zero")["message"]
    assert "No such file" in lab.error("kinds", "--json-input", "@absent")["message"]


@pytest.mark.parametrize(
    "code",
    [
        "[{'id': 1, 'kind': None, 'score': 2}, {'id': 2, 'kind': 'a'}]",
        "Node('a', date(2026, 1, 1), [Node('b', '2026-01-02', ())])",
    ],
)
def test_a_result_fits_its_own_schema(lab, code):
    schema = lab.describe("give")["commands"][0]["outputSchema"]
    jsonschema.validate(lab.result("give", code), schema, format_checker=jsonschema.FormatChecker())


@pytest.mark.parametrize(
    ("command", "code", "message"),
    [
        ("give", "[{'id': '1', 'kind': None}]", "[0].id should be an integer"),
        ("give", "[{'id': True, 'kind': None}]", "[0].id should be an integer"),
        ("give", "[{'id': 1}]", "[0].kind is missing"),
        ("give", "[{'id': 1, 'kind': 'b'}]", "one of a"),
        ("give", "[{'id': 1, 'kind': None, 'x': 1}]", "[0].x is not a declared key"),
        ("give", "[{'id': 1, 'kind': None, 'score': float('nan')}]", ""),
        ("give", "Node('a', datetime(2026, 1, 1), [])", ".day should be a date"),
        ("give", "Node('a', None, [Node(1, None, [])])", ".children[0].name"),
        ("give", "None", "union"),
        ("loose", "{'a': [float('inf')]}", ""),
        ("loose", "Decimal('NaN')", ""),
        ("loose", "1j", "complex"),
        ("loose", "{(1,): 2}", "key"),
        ("loose", "(a := [], a.append(a))[0]", ""),
    ],
)
def test_a_wrong_result_says_that_the_command_ran(lab, command, code, message):
    error = lab.error(command, code, code="invalid_output")
    assert "command ran" in error["message"] and message in error["message"]
    done = lab(command, code)
    if spelled := re.search("nan|inf", code.lower()):  # only JSON cannot hold these
        assert done.returncode == 0 and spelled[0] in done.stdout
    else:
        assert (done.returncode, done.stdout) == (1, "")


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("100", "100\n"),
        ("None", ""),
        ("'{a} [b]%s[/b]'", "{a} [b]%s[/b]\n"),
        ("{'a': [], 'b': None}", "a: []\nb:\n"),
        ("['a', 2]", "a\n2\n"),
        ("{'a': True, 'b': {'c': 1}, 'd': 'x\\ny'}", "a: true\nb:\n  c: 1\nd:\n  x\n  y\n"),
        (
            "[{'n': '日本', 'v': 'a\\nb'}, {'n': 'x', 'w': 0}]",
            "n     v     w\n日本  a\\nb\nx           0\n",
        ),
        ("[{'a': {'b': 1}}, {'a': 2}]", "a:\n  b: 1\n\na: 2\n"),
    ],
)
def test_text_output(lab, code, text):
    done = lab("loose", code)
    assert (done.returncode, done.stdout) == (0, text)


def test_text_output_stays_in_proportion(lab):
    for code in (
        "[{str(n): n} for n in range(999)]",
        "[{'a': 'x' * 99999, 'b': 1}] + [{'a': 1, 'b': 1}] * 999",
    ):
        assert 0 < len(lab("loose", code).stdout) < 200_000


def test_types_that_refer_to_each_other_stay_in_proportion(project):
    fields = "".join(f"    to{n}: 'T{n} | None' = None\n" for n in range(12))
    source = "".join(f"@dataclass\nclass T{n}:\n{fields}" for n in range(12))
    source += """
class A(TypedDict):
    up: "A | B | None"
    kind: Literal["a"]
class B(TypedDict):
    up: "A | B | None"
    kind: Literal["b"]
def run(tangle: T0 | None = None) -> A | B:
    node = None
    for _ in range(60):
        node = {"up": node, "kind": "b"}
    return node
"""
    project.define({"deep": source})
    assert len(project("describe", timeout=30).stdout) < 500_000
    assert project.result("deep", timeout=30)["kind"] == "b"


def test_help_comes_from_the_docstring(lab):
    entry = lab.result("documented", "--help")
    assert entry["summary"] == "First line goes on."
    assert entry["description"] == "Longer {text} with %s.\n\nReturns:\n    Nothing."
    assert [flag["description"] for flag in entry["flags"]] == [
        "One: two and three.",
        "From Param.",
        "",
    ]
    assert entry["usage"] == "my-cli documented --a <integer> --b <integer> [--c <integer>]"
    assert "outputSchema" not in entry


def test_usage_shows_a_few_choices(lab):
    assert "[--colour <red|blue>]" in lab.result("kinds", "--help")["usage"]


def test_input_schemas_are_flat_and_valid(lab):
    for entry in lab.describe()["commands"]:
        schema = entry["inputSchema"]
        jsonschema.Draft202012Validator.check_schema(schema)
        assert "anyOf" not in json.dumps(schema) and "$ref" not in json.dumps(schema)
        assert all(isinstance(each["type"], str) for each in schema["properties"].values())
        assert schema["additionalProperties"] is False


def test_string_annotations(project):
    source = """
        class Mode(Enum):
            FAST = "fast"
        class Options(TypedDict):
            depth: NotRequired[int]
        Alias = Annotated[Mode, Flag(short="m")]
        def run(ctx: Context, mode: Alias, kind: Literal["a"], options: Options) -> list[Mode]:
            return [mode]
    """
    project.define({"lazy": source}, prelude="from __future__ import annotations\n" + PRELUDE)
    assert project.result("lazy", "-m", "fast", "--kind", "a", "--options", "{}") == ["fast"]


@pytest.mark.parametrize(
    ("version", "source"),
    [
        ((3, 12), "type Count = Annotated[int, Param(max=7)]\ndef run(n: Count | None): return n"),
        ((3, 14), "def run(n: Count): return n\nCount = Annotated[int, Param(max=7)]"),
    ],
)
def test_newer_annotation_forms(project, version, source):
    if run(project.argv[0], "-c", f"import sys; sys.exit(sys.version_info < {version})").returncode:
        pytest.skip(f"needs RUNTIME_PYTHON of {version} or later")
    project.define({"new": source})
    assert project.result("new", "--n", 7) == 7
    project.error("new", "--n", 8)


def test_an_option_may_be_of_a_subclass(project):
    source = (
        "from collections import OrderedDict\n@command(errors=OrderedDict(a='A.'))\ndef run(): ..."
    )
    assert project.define({"sub": source}).result("sub", "--help")["errors"] == {"a": "A."}


WRONG = {
    "def run(x): ...": "`x`: the type annotation is missing",
    "def run(x: complex): ...": "`x`: the type complex is not supported; use",
    "def run(x: 'Absent'): ...": "`x`: name 'Absent' is not defined",
    "def run(x: dict[int, str]): ...": "use dict[str, ...]",
    "def run(**x: str): ...": "`**x` is not supported",
    "def run(x: list[str], y: str, /): ...": "`x`: a positional list takes all",
    "def run(json: bool): ...": "the built-in --json",
    "def run(x: bool, no_x: bool): ...": "`no_x`: conflicts with `x`, which also has the flag",
    "def run(x: Annotated[str, Flag(short='xy')]): ...": "`short` must be one letter",
    "def run(x: Annotated[str, Param(secret=True)]): ...": "give it `env=`",
    "def run(x: Annotated[str, Param(pattern='(')]): ...": "regular expression: missing )",
    "def run(x: Annotated[bool, Param(min=1)]): ...": "the limit 1 is not valid",
    "def run(x: list[Annotated[float, Param(max=1e999)]]): ...": "the limit inf is not valid",
    "def run(x: list[Annotated[str, Param(env='A', secret=True)]]): ...": "a whole parameter",
    "Tree = list['Tree']\ndef run(x: Tree): ...": "recursive type aliases",
    "def run() -> complex: ...": "the return type",
    "def run() -> int: yield": "annotate it with `-> Iterator[X]`",
    "@command(destructive=True)\ndef run(yes: bool): ...": "the built-in --yes",
    "@command(examples='x')\ndef run(): ...": "`examples` must be a list",
    "@command(readonly=True)\ndef run(): ...": "unknown option `readonly`",
    "async def m(x): ...\n@command(map_input=m)\ndef run(): ...": "must not be async",
    "def main(): ...": "no function named `run`",
    "import absent_module": "No module named 'absent_module'",
    "sys.exit(4)": "SystemExit",
    "def run(:": "SyntaxError",
}


@pytest.mark.long
def test_a_wrong_declaration_breaks_only_its_own_command(project):
    project.define({f"bad{n}": source for n, source in enumerate(WRONG)})
    listing = project.describe()["commands"]
    for n, message in enumerate(WRONG.values()):
        error = project.error(f"bad{n}", code="invalid_command")
        assert f"bad{n}.py" in error["message"] and message in error["message"]
        assert listing[n + 1]["error"] == error
    project.error("bad0", "--help", code="invalid_command")
    assert project("--help").stdout.count("Broken:") == len(WRONG)
    assert project.result("hello", "--name", "Ada") == {"greeting": "Hello, Ada!"}
