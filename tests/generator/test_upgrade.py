import shutil

import pytest

from mkcmd_agent import __version__
from mkcmd_agent.codegen.marked_text import BEGIN, END, marked, marked_part
from mkcmd_agent.project.runtime_files import shipped, stamped
from support import BIN, snapshot, succeed


@pytest.fixture(scope="module")
def current():
    return shipped()


@pytest.fixture(scope="module")
def earlier(pristine, current, tmp_path_factory):
    """A project with an earlier runtime: other code, one more file, and no skill surface yet."""
    project = pristine.copy(tmp_path_factory.mktemp("earlier") / "my-cli")
    for name, source in {**current, "surfaces/mcp/legacy.py": b""}.items():
        source = stamped(name, source + b"\nFROM_BEFORE = True\n", "0.0.9")
        (project.source / name).write_bytes(
            source.replace(b" search skill terminal\n", b" search terminal\n", 1)
        )
    (project.source / "surfaces/skill.py").unlink()
    return project


@pytest.fixture
def old(earlier, tmp_path):
    return earlier.copy(tmp_path / "my-cli")


def test_an_older_runtime_becomes_the_current_one(mkcmd, old, pristine):
    (old.source / "surfaces/mine.py").write_bytes(b"MINE = True\n")
    before = snapshot(old.root)
    preview = mkcmd.result("upgrade", "--dir", old.root, "--dry-run")
    assert snapshot(old.root) == before
    result = mkcmd.result("upgrade", "--dir", old.root, env={"PATH": ""})
    assert preview == {**result, "dryRun": True}
    assert (result["previous"], result["version"]) == ("0.0.9", __version__)
    mine = {"src/my_cli/surfaces/mine.py": b"MINE = True\n"}
    assert snapshot(old.root) == {**snapshot(pristine.root), **mine}
    old.assert_green()
    assert mkcmd.result("upgrade", "--dir", old.root)["files"] == []


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace("MAX_INPUT_DEPTH = 100", "MAX_INPUT_DEPTH = 101"),
        lambda text: text + "# my note\n",
        lambda text: "import mine\n" + text,
        lambda text: text.replace("Callers assume that", "My callers assume that"),
        lambda text: text.split("\n", 3)[3],
        lambda text: text + "def (",
    ],
)
@pytest.mark.long
def test_an_edit_is_never_lost(mkcmd, old, current, edit):
    core = old.source / "core.py"
    edited = edit(core.read_text())
    core.write_text(edited)
    before = snapshot(old.root)
    details = mkcmd.error("upgrade", "--dir", old.root, code="runtime_modified")["details"]
    assert details["files"] == ["src/my_cli/core.py"] and "+FROM_BEFORE" in details["diff"]
    assert snapshot(old.root) == before
    backups = mkcmd.result("upgrade", "--dir", old.root, "--force")["backups"]
    assert (old.root / backups[0]).read_text() == edited
    assert core.read_bytes() == current["core.py"]
    succeed(BIN / "ruff", "format", "--check", "--no-cache", cwd=old.root)


@pytest.mark.parametrize("which", ["old", "project"])
def test_line_ends_and_the_formatter_are_no_edits(mkcmd, request, which):
    project = request.getfixturevalue(which)
    style = ["line-length=60", "format.quote-style='single'", "format.indent-style='tab'"]
    style += ["format.line-ending='cr-lf'", "format.skip-magic-trailing-comma=true"]
    succeed(BIN / "ruff", "format", *(f"--config={each}" for each in style), project.root)
    assert b"\r\n\t" in (project.source / "core.py").read_bytes()
    assert bool(mkcmd.result("upgrade", "--dir", project.root)["files"]) == (which == "old")


def test_a_licence_above_the_header_is_kept(mkcmd, old, current):
    licence = "# Copyright © Acme\n#\n# SPDX-License-Identifier: MIT\n\n".encode()
    for name in ("core.py", "surfaces/completions.py"):
        (old.source / name).write_bytes(licence + (old.source / name).read_bytes())
    mkcmd.result("upgrade", "--dir", old.root)
    for name in ("core.py", "surfaces/completions.py"):
        assert (old.source / name).read_bytes() == licence + current[name]
    assert mkcmd.result("upgrade", "--dir", old.root)["files"] == []
    assert mkcmd.result("check", "--dir", old.root)["findings"] == []


def test_a_deleted_surface_stays_deleted(mkcmd, old):
    core = old.source / "core.py"  # as before there was an HTTP surface
    core.write_bytes(core.read_bytes().replace(b" mcp mcp_http ", b" mcp ", 1))
    for name in ("mcp", "mcp_http"):
        shutil.rmtree(old.source / "surfaces" / name)
    for _ in range(2):
        mkcmd.result("upgrade", "--dir", old.root)
        builtins = [each["name"] for each in old.describe()["builtins"]]
        assert builtins == ["describe", "help", "completions", "skill"]
    assert not (old.source / "surfaces/mcp_http").exists()
    shutil.rmtree(old.source / "surfaces")
    assert mkcmd.result("upgrade", "--dir", old.root, "--force")["files"] == []


def test_a_long_diff_is_left_out(mkcmd, old):
    with (old.source / "core.py").open("a") as core:
        core.write("# mine\n" * 400)
    diff = mkcmd.error("upgrade", "--dir", old.root, code="runtime_modified")["details"]["diff"]
    assert diff.count("\n") == 1 and "git log" in diff


def test_no_downgrade(mkcmd, project, current):
    (project.source / "core.py").write_bytes(stamped("core.py", current["core.py"], "0.10.0"))
    mkcmd.error("upgrade", "--dir", project.root, "--force", code="runtime_newer")


def test_the_marked_part_of_the_guide_is_kept_current_and_no_edit_is_lost(mkcmd, project):
    file = project.root / "AGENTS.md"
    current = file.read_text("utf-8")
    part = marked_part(current)
    before, after = "# Mine, é\n", "\nMore of mine.\n"
    wanted = before + current[part.start : part.end] + after
    for stale in (marked("What was true once.", "upgrade"), f"{BEGIN}\n{END}"):
        file.write_bytes((before + stale + after).replace("\n", "\r\n").encode("utf-8-sig"))
        assert mkcmd.result("upgrade", "--dir", project.root)["files"] == ["AGENTS.md"]
        assert file.read_bytes() == wanted.replace("\n", "\r\n").encode("utf-8-sig")
    file.write_text(edited := wanted.replace("## Subcommands", "## My rule"), "utf-8")
    result = mkcmd.result("upgrade", "--dir", project.root)
    assert file.read_text("utf-8") == edited and "You have edited" in result["notes"][0]
    (backup,) = mkcmd.result("upgrade", "--dir", project.root, "--force")["backups"]
    assert (project.root / backup).read_text("utf-8") == edited
    assert file.read_text("utf-8") == wanted


def test_it_prints_the_steps_since_the_projects_version(mkcmd, old):
    assert "What to do: run `mkcmd-agent openapi` again" in mkcmd("upgrade", cwd=old.root).stdout
    assert mkcmd.result("upgrade", cwd=old.root)["steps"] == []
