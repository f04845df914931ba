"""From a need to a command, in a program of 100 and of 1,000."""

import json
import shutil

import pytest
from catalog import write_commands

from mkcmd_agent.runtime.surfaces.search import Index, rank
from support import REPO

LINES = (REPO / "tests/runtime/requests.txt").read_text().splitlines()
REQUESTS = [line.split(" | ") for line in LINES if line[0] != "#"]


@pytest.fixture(scope="module", params=[100, 1000])
def large(request, pristine, tmp_path_factory):
    project = pristine.copy(tmp_path_factory.mktemp("large") / "my-cli")
    write_commands(project.commands, request.param)
    return project


def test_everyday_words_find_the_command(large):
    records = large.describe()["commands"]
    found = [([r["name"] for r in rank(Index(records), need)], right) for need, right in REQUESTS]
    assert len(found) == 40
    assert sum(names[:1] == [right] for names, right in found) >= 32
    assert sum(right in names for names, right in found) >= 38


def test_the_skill_and_one_search_are_enough_to_call_it(large):
    card = large("help", "--search", "merge my PR").stdout
    assert "my-cli pulls merge --project <string> --id <integer>" in card
    assert len(card + large("skill").stdout) <= 1400


def test_no_match_says_what_to_try(large):
    reply = large.result("help", "--search", "feed the zebra")
    assert reply["best"] is None
    assert reply["hint"].startswith("No command matches") and "issues, pulls" in reply["hint"]


def test_top_level_help_imports_no_command(large):
    verbose = large("--help", env={"PYTHONVERBOSE": "1"})
    assert "help --search" in verbose.stdout and "issues ...  " in verbose.stdout
    assert "'my_cli.commands.issues'" in verbose.stderr
    assert "my_cli.commands.issues.list" not in verbose.stderr


def test_a_host_is_given_the_search_above_100_tools(large):
    entry = json.loads(large("mcp", "config", "--host", "cursor").stdout)["mcpServers"]["my-cli"]
    assert ("--search" in entry["args"]) == (large.commands / "dns").exists()


def test_a_program_works_without_search_and_terminal(project):
    for name in ("search.py", "terminal.py"):
        (project.source / "surfaces" / name).unlink()
    assert "no search" in project.error("help", "--search", "x")["message"]
    assert "hello" in project.error("helo")["hint"]
    assert project("mcp", "serve", "--search").returncode == 2
    shutil.rmtree(project.source / "surfaces")
    assert "hello" in project("--help").stdout
