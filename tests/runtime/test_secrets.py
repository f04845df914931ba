"""A secret goes only where its owner meant it to."""

import base64
import json

import pytest

COMMANDS = {
    "do": """
        def run(ctx: Context, code: str, /,
                token: Annotated[str, Param(env="TOKEN", secret=True)]) -> Any:
            exec(compile(code, "", "exec"), {**globals(), **locals()})
    """,
    "fetch": """
        def run(token: Annotated[str, Param(env="TOKEN", secret=True)],
                base_url: Annotated[str, Param(env="URL")], mirror: str = "https://mirror.example",
                region: Annotated[str, Param(env="REGION", mcp=True)] = "eu",
                csv: Annotated[bool, Param(mcp=False)] = False, query: str = ""):
            return [base_url, mirror, region, csv]
    """,
    "public": "def run(base_url: Annotated[str, Param(env='URL')] = 'https://a.example'): ...",
    "stored": """
        def spill(given):
            print("mapping", os.environ.get("TOKEN"), "from-a-file-123")
            return given
        @command(map_input=spill)
        def run(n: int = 0,
                token: Annotated[str, Param(env="TOKEN", secret=True)] = "from-a-file-123"):
            raise ValueError(token)
    """,
    "careless": """
        os.environ["FROM_DOTENV"] = "dotenv-hunter2"
        def run(token: str = os.environ.get("API_TOKEN", ""),
                keys: list[str] = ["A dotenv-hunter2"]):
            return token
    """,
}
OWN = {"TOKEN": "hunter2", "URL": "https://own.example"}


def test_an_mcp_caller_cannot_say_where_a_token_goes(lab):
    with lab.serve(env=OWN) as server:
        tools = server.tools()
        assert list(tools["fetch"]["inputSchema"]["properties"]) == ["region", "query"]
        assert list(tools["public"]["inputSchema"]["properties"]) == ["base_url"]
        for key in ("base_url", "mirror", "csv"):
            error = server.error("fetch", **{key: "https://other.example"})
            assert error["message"] == f"Unknown argument: '{key}'."
        assert server.result("fetch", region="us") == [
            OWN["URL"],
            "https://mirror.example",
            "us",
            False,
        ]


def test_argv_still_can(lab):
    assert lab.result("fetch", "--json-input", '{"base_url": "a"}', "--csv", env=OWN)[::3] == [
        "a",
        True,
    ]
    entry = lab.result("fetch", "--help")
    assert [flag["name"] for flag in entry["flags"] if flag.get("mcp") is False] == [
        "--base-url",
        "--mirror",
        "--csv",
    ]
    assert "base_url" in entry["inputSchema"]["properties"]


@pytest.mark.parametrize("unset", ["", "${TOKEN}", "${env:TOKEN}"])
def test_a_variable_that_the_host_could_not_fill_is_named(lab, unset):
    with lab.serve(env={"TOKEN": unset}) as server:
        assert server.error("fetch")["message"].split("\n") == [
            "Missing required environment variable: TOKEN.",
            "Missing required environment variable: URL.",
        ]


@pytest.mark.parametrize(
    ("secret", "code"),
    [
        ("http://ada:hunter2@127.0.0.1/", "import urllib.request as r; r.urlopen(token)"),
        ("http://ada:hun%2Fter2@a/", "raise ValueError('hun/ter2')"),
        ("http://hunter2@a/", "raise ValueError('as hunter2')"),
        ("http://a/hook/hunter2?x=1", "raise OSError('Max retries with url: /hook/hunter2?x=1')"),
        ("http://a/v1?key=hunter2hunter2&x=1", "raise KeyError('hunter2hunter2')"),
        ("pg://ada:hunter2?pw@a/db", "import urllib.parse as p; p.urlsplit(token).port"),
        ("ada:hunter2hunter2", "raise KeyError(token.split(':')[1])"),
        ("Bearer hunter2hunter2", "raise KeyError(token.split()[1])"),
        ("hunter2", "print(token, file=sys.__stdout__); sys.__stderr__.write(token)"),
        ("hunter2", "sys.stderr.buffer.write(token.encode()); sys.stdout.buffer.write(b'hunter2')"),
    ],
)
def test_no_part_of_a_secret_is_written(lab, secret, code):
    done = lab("do", code, env={"TOKEN": secret, "MY_CLI_DEBUG": "1", "no_proxy": "*"})
    assert "***" in done.stderr and "ter2" not in done.stdout + done.stderr


@pytest.mark.parametrize("user", ["", "a:", "ab:", "abc:"])
def test_nor_is_it_in_base64(lab, user):
    header = base64.b64encode(f"{user}hunter2hunter2".encode()).decode()
    shown = lab.error(
        "do", f"raise KeyError('{header}')", env={"TOKEN": "hunter2hunter2"}, code="internal"
    )
    assert "***" in shown["message"] and header[8:16] not in shown["message"]


def test_a_log_handler_from_before_the_core_is_covered(project):
    project.define({"do": COMMANDS["do"]})
    (project.source / "__init__.py").write_text("import logging\nlogging.basicConfig()")
    done = project("do", "import logging; logging.error(token)", env={"TOKEN": "hunter2"})
    assert done.stderr == "ERROR:root:***\n"


def test_a_secret_is_known_before_any_code_runs_wherever_it_came_from(lab):
    assert lab("stored").stderr.splitlines()[:2] == ["mapping None ***", "error: ValueError: ***"]
    assert "hunter2" not in lab("stored", "--n", "hunter2", env=OWN).stderr


def test_nor_is_it_in_the_error_of_an_import(project):
    project.define({"early": "int(os.environ['TOKEN'])"})
    error = project.error("early", env={"TOKEN": "hunter2hunter2"}, code="invalid_command")
    assert "'***'" in error["message"]


def test_a_short_secret_leaves_messages_readable(lab):
    code = "raise CliError(f'Not a valid token: {token!r}.')"
    for secret in ("a", "t", "val", "oken"):
        error = lab.error("do", code, env={"TOKEN": secret}, code="error")
        assert error["message"] == "Not a valid token: '***'."


def test_no_listing_shows_a_default_that_came_from_a_variable(lab):
    env = {"API_TOKEN": "hunter2hunter2"}
    assert lab.result("careless", env=env) == "hunter2hunter2"
    for words in ("careless --help", "describe", "skill", "completions zsh"):
        shown = lab(*words.split(), env=env).stdout
        assert "--token" in shown and "hunter2" not in shown
    with lab.serve(env=env) as server:
        assert "hunter2" not in json.dumps(server.tools()["careless"])


def test_a_short_default_from_a_credentials_variable_is_not_shown(project):
    source = "def run(pin: str = os.environ['DOOR_PIN'], level: str = os.environ['LEVEL']): ..."
    project.define({"door": source})
    text = project("door", "--help", env={"DOOR_PIN": "4711", "LEVEL": "info"}).stdout
    assert "4711" not in text and "default: info" in text


def test_a_usage_error_quotes_no_object_that_may_hold_a_password(project):
    project.define({"login": "def run(user: dict[str, list[str]]) -> None: ..."})
    for text, is_quoted in {
        '{"password": "hunter2",}': False,
        '{"name": "hunter2",}': True,
    }.items():
        message = project.error("login", "--user", text, code="usage")["message"]
        assert ("hunter2" in message) == is_quoted
