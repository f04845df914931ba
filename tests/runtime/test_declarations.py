"""Nothing that an author declares is silently dropped."""

import json
import shutil

import pytest

from mkcmd_agent.runtime.core.types.patterns import compile_pattern, means_the_same_in_javascript
from support import need, succeed

COMMANDS = {
    "stacked": """
        @command(examples=["my-cli stacked --yes"], errors={"a": "A."})
        @command(destructive=True, examples=["my-cli stacked -h"], errors={"b": "B."})
        def run(): ...
    """,
    "base": "@command(errors={'a': 'A.'})\ndef run(dry_run: bool = False): return dry_run",
    "careful": "from .base import run as base\nrun = command(destructive=True)(base)",
    "preview": """
        from functools import partial, update_wrapper
        from .base import run as base
        run = update_wrapper(partial(base, dry_run=True), base)
    """,
    "wrapper": """
        from functools import wraps
        from .base import run as base
        @wraps(base)
        def run(dry_run=True): return base(dry_run)
    """,
    "forever": "def run(limit: float = float('inf'), until: date = object()): return str(limit)",
    "digits": r"""
        class Mine(Param): ...
        def run(n: Annotated[str, Param(pattern=r"^\d+$")] = "1",
                size: Annotated[int, Mine(max=1)] = 1,
                word: Annotated[str, Param("A word.", pattern="(?i)^(?P<x>ab)$")] = "ab"): ...
    """,
}


def test_stacked_decorators_both_hold(lab):
    assert "--yes" in lab.error("stacked")["hint"]
    entry = lab.result("stacked", "--help")
    assert len(entry["examples"]) == 2 and set(entry["errors"]) == {"a", "b"}


def test_options_for_a_shared_function_stay_with_their_command(lab):
    entries = {entry["name"]: entry for entry in lab.describe()["commands"]}
    assert "destructive" not in entries["base"]
    assert entries["careful"]["destructive"] and entries["careful"]["errors"] == {"a": "A."}
    assert lab.result("careful", "--yes") is False


def test_the_outer_value_holds(lab):
    assert lab.result("wrapper") is True and lab.result("wrapper", "--no-dry-run") is False
    assert lab.result("preview") is True and lab.error("preview", "--no-dry-run")


def test_a_default_that_json_cannot_hold_is_only_left_out(lab):
    flags = lab.result("forever", "--help")["flags"]
    assert [(flag["required"], "default" in flag) for flag in flags] == [(False, False)] * 2
    with lab.serve() as server:
        assert "forever" in server.tools() and server.result("forever") == "inf"


def test_limits_are_enforced_whatever_the_schema_can_say(lab):
    for words in (["--n", "١٢٣"], ["--word", "abc"], ["--size", 2]):
        lab.error("digits", *words)
    assert lab.json("digits", "--n", "123", "--word", "AB")["ok"]
    properties = lab.result("digits", "--help")["inputSchema"]["properties"]
    assert properties["n"]["pattern"] == r"^\d+$" and "pattern" not in properties["word"]
    assert properties["word"]["description"] == "A word. Must match (?i)^(?P<x>ab)$ (Python)."


SHARED = (
    r"^\d+$ ^[^-] ^[a-z\d\-]{2,3}?$ (?:a|b)(?=c) (?<!a)b \D [\D] ^a\.b$ \x41 a$ ^[^\d]*$".split()
)
PYTHONS_OWN = r"(?i)a (?P<x>a) \w \ba \s \Aa\Z a{,2} a{ a*+ (?>a) []a] \- (?#c)a [\w] (a)\1".split()
SAMPLES = ["", "a", "A", "ab", "bc", "a.b", "12", "١٢", "12\n", "a\n", "-x", "é", "a-1"]


def test_javascript_agrees_on_each_pattern_that_stays_in_the_schema():
    need(shutil.which("node"), "node")
    assert list(filter(means_the_same_in_javascript, SHARED + PYTHONS_OWN)) == SHARED
    script = "const [ps, ts] = JSON.parse(process.argv[1]);"
    script += "console.log(JSON.stringify(ps.map(p => ts.map(t => new RegExp(p, 'u').test(t)))))"
    theirs = json.loads(succeed("node", "-e", script, json.dumps([SHARED, SAMPLES])))
    assert theirs == [[bool(compile_pattern(p).search(t)) for t in SAMPLES] for p in SHARED]


REFUSED = {
    "def run(force: bool = Param(help='x')): ...": "Param cannot be the default",
    "def run(force: bool = Flag(short='f')): ...": "Flag cannot be the default",
    "def run(tags: list[str] = field(default_factory=list)): ...": "Field cannot be the default",
    "def run(n: int = ...): ...": "`...` cannot be a default",
    "def run(n: Annotated[int, Param]): ...": "write Param(...)",
    "def run(n: Annotated[int, Param(min=2, max=1)]): ...": "swap them",
    "def run(n: list[Annotated[int, Flag(short='n')]]): ...": "put the Flag on the list",
    "def run(n: Annotated[str, Param(env='A', secret=True), Flag(short='n')]): ...": (
        "cannot be a flag"
    ),
    "def run(n: Annotated[int, Param(mcp=False)]): ...": "give it a default, or Param(env=",
}


@pytest.mark.long
def test_what_cannot_be_honoured_is_refused_on_every_surface(project):
    project.define({f"bad{n}": source for n, source in enumerate(REFUSED)})
    with project.serve() as server:
        for n, message in enumerate(REFUSED.values()):
            error = project.error(f"bad{n}", code="invalid_command")
            assert message in error["message"] and server.error(f"bad{n}") == error
