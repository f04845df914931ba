"""Commands that are declared with pydantic, or with another CLI library's markers."""

import json
import sys

import jsonschema
import pytest

from support import PRELUDE

LIBRARIES = """
import pydantic, typer
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, HttpUrl, PositiveInt
"""
COMMANDS = {
    "fields": """
        Commas = Annotated[list[str], BeforeValidator(lambda v: ",".join(v).split(","))]
        Doubled = Annotated[int, AfterValidator(lambda n: 2 * n)]
        def run(query: str = Field(description="What to find.", pattern=r"^\\w+$"),
                force: bool = Field(False), n: PositiveInt = 1,
                most: Annotated[int | None, Field(le=100, description="The most.")] = None,
                tags: list[str] = Field(default_factory=list, max_length=2),
                start: Annotated[int, Field(alias="from", default=7)] = Field(ge=0),
                words: Commas = [], twice: Annotated[list[Doubled], Field(min_length=1)] = [1],
                url: HttpUrl | None = None):
            '''Find.

            Args:
                most: At one time.
            '''
            return locals()
    """,
    "model": """
        class Part(BaseModel):
            '''A part.

            Attributes:
                file: Where it is.
            '''
            file: Path
            parts: list["Part"] = []
        class Order(BaseModel):
            count: int = Field(1, gt=0, description="How many.", alias="howMany")
            day: date | None = None
            part: Part | None = None
            log: Path = Path("/var/log/default")
        def run(order: Order, wrong: bool = False) -> list[Order]:
            return [{"howMany": "x"}] if wrong else [order]
    """,
    "option": "def run(force: bool = typer.Option(False, '--force/--safe', '-f', help='Go.')): ...",
    "argument": "def run(n: Annotated[int, typer.Argument(min=1, envvar='N')]): ...",
    "clicked": "import click\n@click.option('--n', envvar='N')\ndef run(n: str = ''): ...",
    "context": "import click\ndef run(ctx: click.Context): ...",
    "injected": """
        Depends = type("Depends", (), {"__module__": "uncalled_for.functional"})
        def run(user: str = Depends()): ...
    """,
    "plain": "def run(): ...",
}


@pytest.fixture(scope="module")
def cli(pristine, tmp_path_factory):
    project = pristine.copy(tmp_path_factory.mktemp("libraries") / "my-cli")
    project.argv[0] = sys.executable  # which has these libraries
    return project.define(COMMANDS, PRELUDE + LIBRARIES)


def test_fields_give_defaults_names_and_help(cli):
    defaults = {
        "force": False,
        "n": 1,
        "most": None,
        "tags": [],
        "start": 7,
        "words": [],
        "twice": [1],
    }
    assert cli.result("fields", "--query", "é") == {"query": "é", **defaults, "url": None}
    flags = {flag["name"]: flag for flag in cli.result("fields", "--help")["flags"]}
    assert flags["--query"]["required"] and flags["--query"]["description"] == "What to find."
    assert (flags["--most"]["description"], flags["--most"]["max"]) == (
        "The most. At one time.",
        100,
    )
    assert (flags["--n"]["above"], flags["--from"]["default"]) == (0, 7)


def test_pydantic_converts_once_on_every_surface(cli):
    words = "--query a --from 0 --words a,b --words c --twice 2 --url http://a.example"
    arguments = {
        "query": "a",
        "from": 0,
        "words": ["a,b", "c"],
        "twice": [2],
        "url": "http://a.example",
    }
    result = cli.result("fields", *words.split())
    assert (result["words"], result["twice"]) == (["a", "b", "c"], [4])
    assert (result["start"], result["url"]) == (0, "http://a.example/")
    assert cli.result("fields", "--json-input", json.dumps(arguments)) == result
    with cli.serve() as server:
        assert server.result("fields", **arguments) == result
        jsonschema.validate(arguments, server.tools()["fields"]["inputSchema"])


def test_every_limit_is_enforced(cli):
    words = "--query a-b --n -5 --most 900 --tags a --tags b --tags c --from -1 --url x"
    lines = cli.error("fields", *words.split())["message"].split("\n")
    assert [
        line.split()[3] for line in lines
    ] == "--query: --n: --most: --tags: --from: --url:".split()


def test_a_model_goes_in_and_out(cli):
    entry = cli.result("model", "--help")
    assert "$ref" not in json.dumps(entry) and "title" not in json.dumps(entry)
    part = entry["inputSchema"]["properties"]["order"]["properties"]["part"]
    assert (part["description"], part["properties"]["file"]["description"]) == (
        "A part.",
        "Where it is.",
    )
    result = cli.result("model", "--order", '{"howMany": "2", "day": "2026-01-05"}')
    assert result == [{"howMany": 2, "day": "2026-01-05", "part": None, "log": "/var/log/default"}]
    jsonschema.validate(result, entry["outputSchema"])
    assert cli.result("model", "--order", "{}", "--json-fields", "howMany") == [{"howMany": 1}]
    assert cli.error("model", "--order", '{"howMany": 0, "part": {}}')["message"].split("\n") == [
        "Invalid value for --order.howMany: Input should be greater than 0.",
        "Invalid value for --order.part.file: Field required.",
    ]
    assert (
        "[0].howMany"
        in cli.error("model", "--order", "{}", "--wrong", code="invalid_output")["message"]
    )


def test_a_path_in_a_model_is_held_to_the_root(cli):
    with cli.serve() as server:
        assert (
            server.result("model", order={"part": {"file": "~x"}})[0]["part"]["file"]
            == f"{cli.root}/~x"
        )
        assert server.result("model", order={})[0]["log"] == "/var/log/default"
        for path in ("../x", "~/x"):
            nested = {"part": {"file": "a", "parts": [{"file": path}]}}
            assert server.error("model", order=nested)["code"] == "outside_root"


@pytest.mark.parametrize(
    ("name", "spelling"),
    [
        ("option", "Annotated[TYPE, Param(help='Go.'), Flag(name='force', short='f')]"),
        (
            "argument",
            "Annotated[TYPE, Param(env='N', min=1)], with a plain default if any, before a `/`",
        ),
        ("clicked", "annotate the parameters"),
        ("context", "Context from core.py"),
        ("injected", "from a @setup"),
    ],
)
def test_another_librarys_marker_is_respelled(cli, name, spelling):
    assert spelling in cli.error(name, code="invalid_command")["message"]
