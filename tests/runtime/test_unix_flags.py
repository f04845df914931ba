"""The flags that ported tools need: `rest`, `exclusive`, `hidden` and their own `-h`."""

import pytest

COMMANDS = {
    "exec": """
        def run(host: str, argv: Annotated[list[str], Flag(rest=True)], /,
                verbose: Annotated[bool, Flag(short="v")] = False) -> list[Any]:
            return [host, argv, verbose]
    """,
    "du": "def run(human: Annotated[bool, Flag(short='h')] = False) -> bool: return human",
    "ping": "def run(host: Annotated[str, Flag(short='h')] = '') -> str: return host",
    "show": """
        @command(exclusive=[("quiet", "level", "from_")])
        def run(quiet: bool = False, level: Annotated[int, Param(env="LEVEL")] = 0,
                from_: list[str] | None = None,
                old_name: Annotated[str, Flag(hidden=True)] = "") -> list[Any]:
            '''Show things.'''
            return [quiet, level, from_, old_name]
    """,
    "legacy dump": "@command(hidden=True)\ndef run() -> int:\n    '''Dump things.'''\n    return 1",
    "work": """
        from functools import partial
        def work(name: str, api_key: str, allow_delete: bool = True, n: int = 1) -> list[Any]:
            return [name, api_key == "KEY-VALUE", allow_delete, n]
        run = partial(work, api_key="KEY-VALUE", allow_delete=False)
    """,
    "copy": "def run(to: Annotated[str, Param(path=True)], /) -> str: return to",
}


def test_rest_takes_every_word_from_its_first_on(lab):
    words = ["ls", "-v", "--json", "--help", "-h", "--", "--json-fields"]
    assert lab.result("exec", "a", "-v", *words) == ["a", words, True]
    assert lab("exec", "a", "ls", "--json").stdout.split() == ["a", "ls", "--json", "false"]
    assert lab.result("exec", "--host", "a", "ls", "-v") == ["a", ["ls", "-v"], False]
    assert lab.result("exec", "a", "--", "-x") == ["a", ["-x"], False]
    assert lab("exec", "-x", "1", "a", "ls", "--json").stderr.startswith("error: Unknown flag")
    assert "my-cli exec [--verbose] <host> <argv>..." in lab("exec", "a", "--help").stdout


def test_a_commands_own_h_wins(lab):
    assert (lab.result("du", "-h"), lab.result("ping", "-h", "db")) == (True, "db")
    assert "-h, --human" in (shown := lab("du", "--help").stdout) and "-h, --help" not in shown
    assert lab("ping", "-h").stdout == lab("ping", "--help").stdout  # alone, it names no host
    assert "-h, --help" in lab("show", "-h").stdout


def test_a_boolean_may_be_repeated_but_not_contradicted(lab):
    assert lab.result("du", "-hh", "--human") is True
    lab.error("du", "--human", "--no-human")


def test_exclusive_parameters_are_refused_together_on_every_surface(lab):
    error = lab.error("show", "--quiet", "--level", 0, "--json-input", '{"from": ["a"]}')
    assert error["message"] == "--quiet cannot be used with --level or from."
    assert lab.result("show", "--no-quiet", "--level", 1)[:2] == [False, 1]
    assert lab.result("show", "--quiet", env={"LEVEL": "3"})[:2] == [True, 0]
    assert "(not with --level or --from)" in lab("show", "--help").stdout
    with lab.serve() as server:
        assert "at most one of: quiet, level, from." in server.tools()["show"]["description"]
        assert server.error("show", quiet=True, level=1)["code"] == "usage"
        assert server.result("show", quiet=True, level=0, **{"from": None})[0] is True


def test_a_default_that_is_spelled_out_beats_a_variable(project):
    source = """
        @command(exclusive=[("times", "forever")])
        def run(times: int = 3, forever: Annotated[bool, Param(env="EVER")] = False) -> bool:
            return forever
    """
    with project.define({"retry": source}).serve(env={"EVER": "1"}) as server:
        assert (server.result("retry"), server.result("retry", times=3)) == (True, False)


def test_what_is_hidden_still_works_and_is_described(lab):
    listings = [["--help"], ["show", "--help"], ["skill"], ["help", "--search", "dump old things"]]
    for words in listings:
        text = lab(*words).stdout
        assert "show" in text and "legacy" not in text and "old-name" not in text, words
    assert (lab.result("legacy", "dump"), lab.result("show", "--old-name", "x")[3]) == (1, "x")
    assert "Dump things." in lab("legacy", "dump", "--help").stdout
    assert lab.describe("legacy")["commands"][0]["hidden"]
    with lab.serve("--search") as server:
        assert server.result("find", query="dump things")["tool"] == "show"


def test_the_keywords_of_a_partial_are_no_parameters(lab):
    assert lab.result("work", "--name", "a", "--n", 2) == ["a", True, False, 2]
    lab.error("work", "--name", "a", "--allow-delete")
    with lab.serve() as server:
        listed = str(server.tools()["work"]) + lab("work", "--help").stdout
        assert "KEY" not in listed and "delete" not in listed
        assert server.error("work", name="a", allow_delete=True)["code"] == "usage"


def test_a_path_as_text_keeps_its_spelling_and_stays_in_the_root(lab):
    assert lab.result("copy", "./backup/") == "./backup/"
    with lab.serve() as server:
        assert server.error("copy", to="../x/")["code"] == "outside_root"


WRONG = {
    "def run(g: Annotated[bool, Flag(aliases=['-G'])]): ...": "Flag(short='G')",
    "def run(n: Annotated[int, Flag('-n')]): ...": "Flag(short='n')",
    "def run(a: Annotated[list[str], Flag(rest=True)]): ...": "positional",
    "def run(a: Annotated[str, Flag(hidden=True)]): ...": "required",
    "@command(exclusive=('a', 'b'))\ndef run(a: bool, b: bool): ...": '[("a", "b")]',
    "@command(exclusive=[('a', 'c')])\ndef run(a: bool, b: bool): ...": "`c` is not a parameter",
    "@command(exclusive=[('a', 'b')])\ndef run(a: str, b: bool): ...": "`a` is required",
    "def run(a: Annotated[int, Param(path=True)]): ...": "only on a str",
    "def run() -> dict[str, Media]: ...": "`-> Media`",
    "def run() -> Iterator[Media]: ...": "`-> Media`",
}


@pytest.mark.parametrize("source", WRONG)
def test_a_wrong_declaration_says_what_to_write(project, source):
    error = project.define({"bad": source}).error("bad", code="invalid_command")
    assert WRONG[source] in error["message"]
