"""`@setup`: shared flags, and what a command gets from them."""

import json
import signal

import pytest

from support import child_pid, default_sigint, posix_only, with_imports, write_tree

PROGRAM = '''
@dataclass
class Config:
    profile: str
    verbose: int
    log: Path

def note(config, text):
    with config.log.open("a") as log:
        log.write(text + " ")

@setup
def configure(ctx: Context, profile: Annotated[str, Param(env="PROFILE"), Flag(short="P")] = "dev",
              verbose: Annotated[int, Flag(short="v", count=True)] = 0,
              log: Path = Path("log"), host: str = "") -> Iterator[Config]:
    """Args:
        profile: Which settings to use.
    """
    config = Config(profile, verbose, log)
    note(config, "open")
    try:
        yield config
    except ZeroDivisionError:
        pass
    finally:
        note(config, "close")
'''
GROUP = '''
"""Things in the cloud."""
from my_cli.commands import Config, configure, note

class Client:
    pass

@setup
async def connect(config: Config, region: Annotated[str, Param(mcp=True)] = "eu",
                  token: Annotated[str, Param(env="TOKEN", secret=True)] = ""
                  ) -> AsyncIterator[Client]:
    client = Client()
    client.state = [config.profile, region, asyncio.current_task()]
    note(config, "connect")
    try:
        yield client
        note(config, "commit")
    finally:
        await asyncio.sleep(0.01)
        note(config, "disconnect")
'''
COMMANDS = {
    "show": """
        from my_cli.commands import Config
        def run(config: Config, words: list[str] = [], /):
            return [config.profile, config.verbose, words]
    """,
    "cloud = cloud/index.py": "def run(): return 'index'",
    "cloud <name> do": """
        from my_cli.commands.cloud import Client
        @command(confirm=lambda given: given["region"] == "us")
        async def run(client: Client, name: str, code: str = "", n: int = 0,
                      url: Annotated[str, Param(env="URL")] = ""):
            exec(code)
            return [*client.state[:2], client.state[2] is asyncio.current_task()]
    """,
}


@pytest.fixture(scope="module")
def app(lab):
    with (lab.commands / "__init__.py").open("a") as registry:
        registry.write(with_imports(PROGRAM))
    docstring, _, rest = GROUP.lstrip().partition("\n")
    write_tree(lab.commands, {"cloud/__init__.py": f"{docstring}\n{with_imports(rest)}"})
    return lab


@pytest.fixture
def cli(app, tmp_path):
    return app.at(tmp_path)


def log_of(cli):
    return (cli.cwd / "log").read_text().split()


@pytest.mark.parametrize(
    ("words", "result"),
    [
        ("show --profile x -vv", ["x", 2, []]),
        ("--profile x -v show a", ["x", 1, ["a"]]),
        ("--profile show show show", ["show", 0, ["show"]]),
        ("-vvP x show", ["x", 2, []]),
        ("-Px --verbose show", ["x", 1, []]),
        ("--region ap --profile=x cloud a do", ["x", "ap", True]),
        ("cloud --region ap a -P x do", ["x", "ap", True]),
        ("cloud --region ap", "index"),
    ],
)
def test_its_flags_stand_before_or_after_the_command(cli, words, result):
    assert cli.result(*words.split()) == result


def test_wrong_places(cli):
    assert "Unknown flag: '--region'" in cli.error("show", "--region", "ap")["message"]
    assert "Expected a command before '--n'" in cli.error("--n", 1, "cloud", "a", "do")["message"]
    assert cli.error("--profile", "x")["message"] == "Missing command."
    assert cli("-v").stdout == "my-cli 0.1.0\n"


def test_outermost_first_and_cleaned_up_in_reverse(cli):
    cli.result("cloud", "a", "do")
    assert log_of(cli) == ["open", "connect", "commit", "disconnect", "close"]


def test_a_failure_cleans_up_and_cannot_be_swallowed(cli):
    cli.error("cloud", "a", "do", "--code", "1 / 0", code="internal")
    assert log_of(cli) == ["open", "connect", "disconnect", "close"]


@posix_only
def test_so_does_ctrl_c(cli):
    code = "Path('pid').write_text('1'); time.sleep(600)"
    with cli.start("cloud", "a", "do", "--code", code, preexec_fn=default_sigint) as process:
        child_pid(cli.cwd / "pid")
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=30)[1] == b"error: Interrupted.\n"
    assert log_of(cli) == ["open", "connect", "disconnect", "close"]


@pytest.mark.long
def test_it_does_not_run_for_a_wrong_call_or_a_listing(cli, app, mkcmd):
    cli.error("cloud", "a", "do", "--n", "x")
    assert "--yes" in cli.error("cloud", "a", "do", "--region", "us")["hint"]
    for words in (
        "--help",
        "show -h",
        "describe",
        "skill",
        "completions fish",
        "mcp config --host codex",
    ):
        assert cli(*words.split()).returncode == 0
    assert mkcmd.result("check", "--dir", app.root)["commands"] == 4
    assert not list(cli.cwd.iterdir()) and not (app.root / "log").exists()


def test_help_and_describe(cli):
    flags = {flag["name"]: flag for flag in cli.result("cloud", "a", "do", "-h")["flags"]}
    assert (flags["--profile"]["shared"], flags["--region"]["shared"]) == ("", "cloud")
    assert flags["--profile"]["description"] == "Which settings to use." and "--client" not in flags
    assert "--profile" in cli("--help").stdout and "--region" not in cli("--help").stdout


def test_on_mcp(cli, tmp_path):
    (tmp_path / "root").mkdir()
    with cli.serve(
        "--root", "root", "--log", "log", "-P", "prod", env={"PROFILE": "env"}
    ) as server:
        # The group's secret counts as the command's, so `url` is kept out too.
        assert list(server.tools()["cloud_do"]["inputSchema"]["properties"]) == [
            "name",
            "code",
            "n",
            "region",
        ]
        for _ in range(2):
            assert server.result("cloud_do", name="a", region="ap") == ["prod", "ap", True]
        assert server.error("show", profile="x")["code"] == "usage"
    assert log_of(cli).count("close") == 2


def test_mcp_config_passes_the_programs_flags_on(cli, tmp_path):
    words = ["-vv", "--log", "here", "mcp", "config", "--host", "cursor", "--profile=-x"]
    args = json.loads(cli(*words).stdout)["mcpServers"]["my-cli"]["args"]
    given = args[args.index("--root") + 2 :]
    assert given == ["--profile=-x", "--verbose", "--verbose", f"--log={tmp_path / 'here'}"]
    with cli.serve(*given) as server:
        assert server.result("show") == ["-x", 2, []]


WRONG = {
    "@setup\ndef a() -> str: ...": "a class of your own",
    "@setup\ndef a() -> Iterator[dict[str, int]]: yield": "a class of your own",
    "@setup\ndef a() -> Path: ...": "a class of your own",
    "@setup\ndef a(n: int = 0): ...": "conflicts with a setup",
    "@setup\ndef a(m: int, /): ...": "cannot have positional parameters",
    "@setup\ndef a(): ...\n@setup\ndef b(): ...": "only one `@setup`",
    "from my_cli.commands import Own\n@setup\ndef a() -> Own: ...": "a parent group also returns",
}


@pytest.mark.long
def test_a_wrong_setup_breaks_only_its_own_commands(project):
    project.define(
        {f"g{n} go": "def run(n: int = 0): ..." for n in range(len(WRONG))}
        | {"lost": "@setup\ndef a(): ...\ndef run(): ..."}
    )
    write_tree(
        project.commands, {f"g{n}/__init__.py": with_imports(text) for n, text in enumerate(WRONG)}
    )
    with (project.commands / "__init__.py").open("a") as registry:
        registry.write(with_imports("class Own: ...\n@setup\ndef outer() -> Own: return Own()"))
    for n, message in enumerate(WRONG.values()):
        assert message in project.error(f"g{n}", "go", code="invalid_command")["message"]
    assert "__init__.py" in project.error("lost", code="invalid_command")["message"]
    assert project.json("hello", "--name", "Ada")["ok"]
