"""What users stored with each released generator still opens. CHANGELOG.md lists the formats."""

import json
import shutil

import pytest

from mkcmd_agent import __version__
from support import REPO, ForkedGenerator, Program, Project, released_generator, snapshot, succeed

RELEASES = {"0.1.0": "bd24c5d", "0.2.0": "04881a9"}
# Where each release that has `openapi` keeps its shop document.
SHOPS = {"0.2.0": "tests/shop.yaml"}


@pytest.fixture(scope="module")
def generators(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generators")
    found = {name: released_generator(commit, folder / name) for name, commit in RELEASES.items()}
    for version, old in found.items():
        assert old("--version").stdout == f"mkcmd-agent {version}\n"
    return found


@pytest.fixture(scope="module", params=RELEASES)
def stored(request, generators, tmp_path_factory):
    """That release's example tracker, with a stub, a wrapped program, a skill and a `describe`."""
    folder, commit = tmp_path_factory.mktemp("release"), RELEASES[request.param]
    old = generators[request.param]
    old.result("init", "--name", "tracker", cwd=folder)
    project = Project(folder / "tracker", "tracker")
    succeed("git", "archive", "-o", folder / "tar", f"{commit}:examples/tracker", cwd=REPO)
    succeed("tar", "-xf", "tar", "commands", "tests", cwd=folder)
    shutil.copytree(folder / "commands", project.commands, dirs_exist_ok=True)
    shutil.copytree(folder / "tests", project.root / "tests", dirs_exist_ok=True)
    old.result("check", "--fix", "--dir", project.root)
    old.result("add", "--name", "users <id> show", "--dir", project.root)
    old.result("add", "--name", "top", "--wrap", "head -n{n:int=1} {f:path}", "--dir", project.root)
    project.result("skill", "--install")
    secret = 'Annotated[str, Param("A token.", env="TOKEN", secret=True)]'
    login = "from typing import Annotated\n\nfrom tracker.core import Param\n\n\n"
    login += f'def run(token: {secret}) -> bool:\n    """Sign in."""\n    return bool(token)\n'
    (project.commands / "login.py").write_text(login)
    old.result("check", "--fix", "--dir", project.root)
    (project.root / "released.json").write_text(project("describe").stdout)
    project.version = request.param
    return project


def test_it_upgrades_and_stays_green(stored, mkcmd, tmp_path):
    project = stored.copy(tmp_path / "tracker")
    before = snapshot(project.root)
    result = mkcmd.result("upgrade", "--dir", project.root)
    assert (result["previous"], result["version"]) == (stored.version, __version__)
    changed = {name for name, data in snapshot(project.root).items() if before.get(name) != data}
    assert all(
        name.startswith(("src/tracker/core.py", "src/tracker/surfaces/")) for name in changed
    )
    assert list(dict.fromkeys(step["version"] for step in result["steps"])) == [
        version for version in [*RELEASES, __version__] if version > stored.version
    ]
    assert "AGENTS.md has no marks" in result["notes"][0]
    project.assert_green()
    found = mkcmd.result("check", "--against", "released.json", cwd=project.root)["findings"]
    assert [each["code"] for each in found] == ["not_implemented"]
    assert project.result("top", "--f", "README.md") == {"stdout": "# tracker\n"}
    assert len(project.result("skill", "--install")["files"]) == 2


def test_before_an_upgrade_add_works_and_check_and_build_ask_for_one(stored, mkcmd, tmp_path):
    project = stored.copy(tmp_path / "tracker")
    mkcmd.result("add", "--name", "sync", "--dir", project.root)
    project.error("sync", code="not_implemented")
    before = snapshot(project.root)
    for job in (["check"], ["check", "--fix"], ["build"], ["add", "--name", "ls", "--wrap", "ls"]):
        error = mkcmd.error(*job, "--dir", project.root, code="runtime_outdated")
        assert stored.version in error["message"] and "upgrade" in error["hint"]
    assert snapshot(project.root) == before


@pytest.fixture(scope="module", params=SHOPS)
def shop(request, generators, tmp_path_factory):
    """That release's commands for its shop document and for one more endpoint, after `upgrade`."""
    folder, old = tmp_path_factory.mktemp("shop"), generators[request.param]
    old.result("init", "--name", "my-cli", cwd=folder)
    project = Project(folder / "my-cli")
    document = succeed("git", "show", f"{RELEASES[request.param]}:{SHOPS[request.param]}", cwd=REPO)
    (project.root / "shop.yaml").write_text(document, "utf-8")
    project.made = old.result("openapi", "--file", "shop.yaml", cwd=project.root)
    old.result("add", "--name", "stock <sku> show", "--http", "GET /stock/{sku}", cwd=project.root)
    (project.root / "released.json").write_text(project("describe").stdout, "utf-8")
    project.before, project.version = snapshot(project.root), request.param
    project.upgraded = ForkedGenerator(project.root).result("upgrade")
    return project


def assert_calls_the_shop(project, api):
    env = {"MY_CLI_URL": api.url, "MY_CLI_TOKEN": "s3cret-key", "no_proxy": "*"}
    cli, orders = Program(project.argv, project.root, project.env | env), list(range(120))
    api.say(lambda seen: orders[(int(seen.query.get("page", 1)) - 1) * 50 :][:50])
    assert cli.result("orders", "list", "--all") == {"items": orders, "next": None}
    assert {(s.path, s.headers["X-Shop-Key"]) for s in api.seen} == {("/orders", "s3cret-key")}
    api.say({"id": 7})
    assert cli.result("orders", "create", "--item", "tea", "--gift") == {"id": 7}
    assert (api.only.method, api.only.path) == ("POST", "/orders")
    assert json.loads(api.only.body) == {"item": "tea", "gift": True}
    api.say({"left": 3})
    assert cli.result("stock", "a/b", "show") == {"left": 3}
    assert (api.only.path, api.only.headers["X-Shop-Key"]) == ("/stock/a%2Fb", "s3cret-key")


def test_api_commands_work_unchanged_on_the_new_runtime(shop, mkcmd, api):
    assert (shop.upgraded["previous"], shop.upgraded["version"]) == (shop.version, __version__)
    before, after = shop.before, snapshot(shop.root)
    changed = {name for name in before | after if before.get(name) != after.get(name)}
    own = {name for name in changed if not name.startswith("src/my_cli/surfaces/")}
    assert own == {"src/my_cli/core.py", "src/my_cli/client.py"}
    assert_calls_the_shop(shop, api)
    assert mkcmd.result("check", "--against", "released.json", cwd=shop.root)["findings"] == []


def test_api_commands_stay_green(shop, tmp_path):
    shop.copy(tmp_path / "my-cli").assert_green()


def test_openapi_opens_the_old_record_and_keeps_every_route(shop, mkcmd, api, tmp_path):
    def routes(project):
        return [each.get("route", each["name"]) for each in project.describe()["commands"]]

    project = shop.copy(tmp_path / "my-cli")
    result = mkcmd.result("openapi", "--file", "shop.yaml", cwd=project.root)
    assert (result["edited"], result["removed"], result["backups"]) == ([], [], [])
    assert result["commands"] == shop.made["commands"]
    assert routes(project) == [*routes(shop), "api"] and "stock <sku> show" in routes(project)
    assert_calls_the_shop(project, api)
