"""What users stored with each released generator still opens. CHANGELOG.md lists the formats."""

import shutil

import pytest

from mkcmd_agent import __version__
from support import REPO, Project, released_generator, snapshot, succeed

RELEASES = {"0.1.0": "bd24c5d"}


@pytest.fixture(scope="module", params=RELEASES)
def stored(request, tmp_path_factory):
    """That release's example tracker, with a stub, a wrapped program, a skill and a `describe`."""
    folder, commit = tmp_path_factory.mktemp("release"), RELEASES[request.param]
    old = released_generator(commit, folder / "generator")
    assert old("--version").stdout == f"mkcmd-agent {request.param}\n"
    old.result("init", "--name", "tracker")
    project = Project(folder / "tracker", "tracker")
    succeed("git", "archive", "-o", folder / "tar", f"{commit}:examples/tracker", cwd=REPO)
    succeed("tar", "-xf", "tar", "commands", "tests", cwd=folder)
    shutil.copytree(folder / "commands", project.commands, dirs_exist_ok=True)
    shutil.copytree(folder / "tests", project.root / "tests", dirs_exist_ok=True)
    old.result("check", "--fix", "--dir", project.root)
    old.result("add", "--name", "users <id> show", "--dir", project.root)
    old.result("add", "--name", "top", "--wrap", "head -n{n:int=1} {f:path}", "--dir", project.root)
    project.result("skill", "--install")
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
    for job in (["check"], ["check", "--fix"], ["build"]):
        error = mkcmd.error(*job, "--dir", project.root, code="runtime_outdated")
        assert stored.version in error["message"] and "upgrade" in error["hint"]
    assert snapshot(project.root) == before
