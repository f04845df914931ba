"""The generator, installed outside the checkout in each way that the README gives."""

import json
import tarfile
import zipfile

import pytest

from support import BIN, Program, succeed


def test_the_exact_contents_of_the_wheel_and_the_sdist(clone):
    tracked = succeed("git", "ls-files", "mkcmd_agent", "template", cwd=clone).splitlines()
    with zipfile.ZipFile(next(clone.glob("dist/*.whl"))) as wheel:
        names = {name for name in wheel.namelist() if ".dist-info/" not in name}
    added = {"mkcmd_agent/CHANGELOG.md", "mkcmd_agent/project/digests.json"}
    assert names == {name.replace("template/", "mkcmd_agent/template/") for name in tracked} | added
    with tarfile.open(next(clone.glob("dist/*.tar.gz"))) as sdist:
        names = {name.partition("/")[2] for name in sdist.getnames()}
    extra = {"README.md", "CHANGELOG.md", "pyproject.toml", "PKG-INFO", ".gitignore"}
    assert names == {*tracked, *extra, "hatch_build.py"}


@pytest.mark.parametrize("way", ["pip wheel", "uv wheel", "uv sdist", "uv git"])
@pytest.mark.slow
def test_from_install_to_a_passing_project(clone, tmp_path, way):
    installer, kind = way.split()
    source = {
        "wheel": next(clone.glob("dist/*.whl")),
        "sdist": next(clone.glob("dist/*.tar.gz")),
        "git": f"git+file://{clone}",
    }[kind]
    if installer == "pip":
        succeed(BIN / "python", "-m", "venv", "--without-pip", tmp_path)
        succeed(BIN / "pip", "--python", tmp_path, "install", source)
    else:
        env = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
        succeed(BIN / "uv", "tool", "install", "--python", BIN / "python", source, env=env)
    mkcmd, root = Program([tmp_path / "bin/mkcmd-agent"], tmp_path), tmp_path / "my-cli"
    made = mkcmd.result("init", "--name", "my-cli", "--description", 'One\n"é"', "--install")
    assert not [name for name in made["files"] if "pycache" in name or "copier" in name]
    assert (
        succeed(root / ".venv/bin/my-cli", "hello", "--name", "Ada", "--json")
        == '{"ok":true,"command":"hello","result":{"greeting":"Hello, Ada!"}}\n'
    )
    mkcmd.result("add", "--name", "sync", cwd=root)
    assert len(json.loads(succeed(root / ".venv/bin/my-cli", "describe"))["commands"]) == 2
    assert "4 passed" in succeed(root / ".venv/bin/pytest", cwd=root)
    assert mkcmd.describe()["name"] == "mkcmd-agent"
