import pytest
import skills_ref

from support import BIN, Project, snapshot, succeed


@pytest.mark.parametrize(
    ("name", "description", "skill"),
    [
        ("my-cli", "Does one thing", "my-cli"),
        ("@acme/a_b--c.d", 'x: "y" \\ # --- ----- {z} 🙂\n---\n\x1b\x85\ufffe', "a-b-c-d"),
        ("123", "", "123"),
        ("n" * 64, "long " * 500, "n" * 64),
    ],
    ids=range(4),
)
def test_it_is_valid_for_any_name_and_description(mkcmd, name, description, skill):
    made = mkcmd.result("init", "--name", name, f"--description={description}", "--dir", "p")
    project = Project(mkcmd.cwd / "p", made["package"])
    for file in project.result("skill", "--install")["files"]:
        folder = (project.root / file).parent
        assert (project.root / file).read_text() == project("skill").stdout
        succeed(BIN / "agentskills", "validate", folder)
        read = skills_ref.read_properties(folder)
        assert read.name == skill and " ".join(description.split())[:800] in read.description


@pytest.mark.parametrize("group", ["", "g{} "])
def test_five_hundred_commands_point_to_search(project, group):
    project.define({f"{group.format(n % 5)}c{n}": "def run(): 'One.'" for n in range(500)}, "")
    text = project("skill").stdout
    assert len(text.splitlines()) < 500 and "help --search" in text and "There are 501" in text


def test_install_replaces_its_own_file_but_never_an_edited_one(project):
    first, second = (project.root / file for file in project.result("skill", "--install")["files"])
    first.write_bytes(first.read_bytes().replace(b"\n", b"\r\n"))
    project.define({"sync": "def run(): ..."}).result("skill", "--install")
    assert "my-cli sync" in first.read_text()
    second.write_text(second.read_text() + "My note.\n")
    project.define({"other": "def run(): ..."})
    before = snapshot(project.root)
    project.error("skill", "--install", code="skill_modified")
    project.error("skill", "--install", code="read_only", env={"MY_CLI_READ_ONLY": "1"})
    assert snapshot(project.root) == before


def test_install_follows_no_symlink_out(project, tmp_path):
    (project.root / ".claude").symlink_to(tmp_path)
    project.error("skill", "--install", code="unsafe_path")
    assert not (project.root / ".agents").exists()
