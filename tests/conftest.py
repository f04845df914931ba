import shutil

import pytest

pytest.register_assert_rewrite("support")

from fake_api import FakeApi  # noqa: E402
from support import BIN, REPO, ForkedGenerator, new_project, succeed  # noqa: E402


def pytest_addoption(parser):
    about = "rewrite the committed output of `openapi` for shop.yaml"
    parser.addoption("--update-shop-output", action="store_true", help=about)
    parser.addoption("--update-reference", action="store_true", help="rewrite docs/reference.md")


@pytest.fixture
def mkcmd(tmp_path):
    return ForkedGenerator(tmp_path)


@pytest.fixture
def api():
    with FakeApi() as server:
        yield server


@pytest.fixture(scope="session")
def pristine(tmp_path_factory):
    """A fresh project that no test changes."""
    return new_project(tmp_path_factory.mktemp("pristine"), "my-cli")


@pytest.fixture(scope="session")
def solo(tmp_path_factory):
    """A fresh single-command program that no test changes."""
    return new_project(tmp_path_factory.mktemp("solo"), "solo", "--single")


@pytest.fixture
def project(pristine, tmp_path):
    return pristine.copy(tmp_path / "my-cli")


@pytest.fixture(scope="module")
def lab(request, pristine, tmp_path_factory):
    """A project with the test module's COMMANDS."""
    return pristine.copy(tmp_path_factory.mktemp("lab") / "my-cli").define(request.module.COMMANDS)


@pytest.fixture(scope="session")
def tracker(tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp("tracker"), "tracker")
    for name, target in [("commands", project.commands), ("tests", project.root / "tests")]:
        shutil.copytree(REPO / "examples/tracker" / name, target, dirs_exist_ok=True)
    (project.commands / "hello.py").unlink()
    (project.root / "tests/test_hello.py").unlink()
    return project


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    """The working tree as a repository of its own, with litter that must not ship."""
    folder = tmp_path_factory.mktemp("clone")
    names = succeed("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=REPO).split("\0")
    for name in filter(lambda name: (REPO / name).is_file(), names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(REPO / name, folder / name)
    for words in (["init"], ["add", "."], ["commit", "-m", "All"]):
        succeed("git", *words, cwd=folder)
    succeed(BIN / "python", "-m", "compileall", "-q", folder / "mkcmd_agent")
    succeed(BIN / "uv", "build", folder)
    return folder
