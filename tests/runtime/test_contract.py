"""One contract, kept by the generator and by what it generates."""

import json
import os

import jsonschema
import pytest

from support import BIN, IS_WINDOWS, Program, one_envelope, posix_only, snapshot


@pytest.fixture(params=[pytest.param("generator", marks=pytest.mark.long), "generated"])
def cli(request, pristine, tmp_path):
    """Both have a command with a required --name and a boolean flag."""
    if request.param == "generator":
        cli = Program([BIN / "mkcmd-agent"], tmp_path)
        cli.name, cli.command, cli.switch = "mkcmd-agent", "init", "--dry-run"
    else:
        cli = pristine.at(tmp_path)
        cli.name, cli.command, cli.switch = "my-cli", "hello", "--shout"
    cli.good = [cli.command, "--name", "ada", cli.switch]
    return cli


def test_success_is_one_envelope_wherever_the_flag_stands(cli):
    first, last = cli("--json", *cli.good), cli(*cli.good, "--json")
    assert one_envelope(last)["command"] == cli.command
    assert (first.stdout, first.stderr) == (last.stdout, "")
    jsonschema.validate(
        one_envelope(last)["result"], cli.describe(cli.command)["commands"][0]["outputSchema"]
    )


def test_every_way_to_give_a_value(cli):
    expected = cli.result(*cli.good)
    assert cli.result(cli.command, cli.switch, "--name=ada") == expected
    assert cli.result(cli.command, cli.switch, "--json-input", '{"name": "ada"}') == expected
    assert cli.result(*cli.good, "--json-input", '{"name": "other"}') == expected
    assert cli.result(*cli.good, "--") == expected


def test_no_arguments_is_help_and_exit_2(cli):
    done = cli()
    assert done.returncode == 2
    assert "Commands:" in done.stdout and done.stdout == cli("--help").stdout == cli("help").stdout
    assert cli.json()["command"] is None


def test_a_missing_flag_shows_the_first_example(cli):
    error = cli.error(cli.command)
    assert error["message"] == "Missing required flag: --name."
    assert cli.describe(cli.command)["commands"][0]["examples"][0] in error["hint"]
    done = cli(cli.command)
    assert done.stdout == ""
    assert done.stderr == f"error: {error['message']}\nhint: {error['hint']}\n"


@pytest.mark.parametrize(
    ("words", "message", "hint"),
    [
        (["--bad"], "Unknown flag: '--bad'", "--name"),
        (["--nam", "ada"], "Unknown flag: '--nam'", "Did you mean --name?"),
        (["--name", "ada", "extra"], "Unexpected argument: 'extra'", "--help"),
        (["--name", "a", "--name", "b"], "--name was given more than once", "once"),
        (["--name", "--body", "x"], "--name needs a value", "--name=--body"),
        (["--name", "SWITCH"], "--name needs a value", "--name=--"),
        (["--name", "-json"], "--name needs a value", "--name=-json"),
        (["--name", "ada", "-x"], "Unknown flag: '-x'", "--name"),
        (["--name"], "--name needs a value", "--help"),
        (["--name", "ada", "SWITCH", "true"], "takes no value", "--no-"),
        (["--name", "ada", "SWITCH=1"], "takes no value", "alone"),
        (["--name", "ada", "--version"], "Unknown flag: '--version'", "--name"),
        (["--name", "ada", "--ctx", "x"], "Unknown flag: '--ctx'", "--name"),
        (["--name", "ada", "--json-fields", ""], "empty name", "id,title"),
        (["--json-input", "{bad"], "Invalid JSON", "@FILE"),
        (["--json-input", '{"nmae": "ada"}'], "Unknown argument: 'nmae'", "Did you mean name?"),
    ],
)
def test_nothing_typed_is_dropped_or_reinterpreted(cli, words, message, hint):
    error = cli.error(cli.command, *(word.replace("SWITCH", cli.switch) for word in words))
    assert message in error["message"] and hint in error["hint"]
    assert snapshot(cli.cwd) == {}


def test_an_unknown_command_suggests_a_near_one(cli):
    envelope = one_envelope(cli(cli.command + "x", "--json"))
    assert envelope["command"] is None
    assert f"Did you mean {cli.command}?" in envelope["error"]["hint"]
    assert one_envelope(cli("--bad", "--json"))["error"]["code"] == "usage"


def test_help_has_three_equal_forms(cli):
    text = cli("help", cli.command).stdout
    assert "Usage:" in text and "--name" in text and "Examples:" in text
    assert text == cli(cli.command, "--help").stdout == cli(cli.command, "--bad", "-h").stdout
    envelope = cli.json("help", cli.command)
    assert envelope == cli.json(cli.command, "--help")
    assert envelope["result"] == cli.describe(cli.command)["commands"][0]


def test_version(cli):
    version = cli.describe()["version"]
    assert cli("-v").stdout == cli("--version").stdout == f"{cli.name} {version}\n"
    assert one_envelope(cli("--version", "--json"))["result"] == {
        "name": cli.name,
        "version": version,
    }
    cli.error("--version", "extra")


def test_describe(cli):
    document = cli.describe()
    assert json.loads(cli("describe", "--json").stdout) == document
    keys = ["name", "version", "about", "contract", "globalFlags", "builtins", "commands"]
    assert list(document) == keys
    assert document["contract"]["exitCodes"]["2"] == "usage error"
    builtins = ["describe", "help", "completions", "mcp serve", "mcp config", "skill"]
    assert [each["name"] for each in document["builtins"]] == builtins
    for entry in document["commands"]:
        assert entry["summary"] and entry["examples"] and entry["usage"].startswith(cli.name)
        assert all(flag["description"] for flag in entry["flags"])
        for schema in (entry["inputSchema"], entry["outputSchema"]):
            jsonschema.Draft202012Validator.check_schema(schema)
    cli.error("describe", "nothing")


def test_mcp_gives_the_same_result(cli):
    with cli.serve() as server:
        arguments = {"name": "ada", cli.switch[2:].replace("-", "_"): True}
        assert server.result(cli.command, **arguments) == cli.result(*cli.good)


def test_a_closed_pipe_ends_quietly(cli):
    reader, writer = os.pipe()
    os.close(reader)
    with cli.start("describe", stdout=writer) as process:
        os.close(writer)
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("encoding", ["ascii", "latin-1", "utf-8"])
def test_no_encoding_crashes_it(cli, encoding):
    env = {"PYTHONIOENCODING": encoding}
    assert "é🙂{0}%s" in cli.error("é🙂{0}%s", env=env)["message"]
    assert IS_WINDOWS or "\\udcff" in cli.error("\udcff", env=env)["message"]
    assert cli("🙂", env=env).returncode == 2


@posix_only
@pytest.mark.parametrize("closing", ["<&-", "2>&-", "<&- 2>&-"])
def test_closed_descriptors(cli, closing):
    shell = Program(["sh", "-c", f'exec "$@" {closing}', "sh", *cli.argv], cli.cwd, cli.env)
    assert shell.result(*cli.good) == cli.result(*cli.good)
