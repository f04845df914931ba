"""The manual's examples, run as a reader would run them."""

import json
import re
import shlex
import shutil
import sys

import pytest
import yaml

from mkcmd_agent.codegen.reference import reference_page
from support import BIN, ENV, REPO, Project, mypy_cache, need, run, succeed, write_tree

PAGES = [REPO / "README.md", *sorted(REPO.glob("docs/*.md"))]
TUTORIAL, INDEX = REPO / "docs/tutorial.md", REPO / "docs/README.md"


def blocks(text, language=r"\w+"):
    return re.findall(rf"^```({language})\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def lines_of(session):
    return re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", session, re.MULTILINE)


def assert_prints(line, shown, cwd, env):
    done = run("sh", "-c", f"exec 2>&1; {line}", cwd=cwd, env=env)
    pattern = ".*".join(map(re.escape, shown.split("..."))).replace(".*\\\n", ".*\n?")
    assert re.fullmatch(pattern, done.stdout, re.DOTALL), (line, done.stdout)
    shows_failure = re.search(r'^(error: |\{"ok":false)', shown, re.MULTILINE)
    assert (done.returncode != 0) == bool(shows_failure), (line, done.stdout)


def save_source(project, mkcmd, block):
    file = block.partition("\n")[0].removeprefix("# ")
    write_tree(project.root, {file: block})
    mkcmd.result("check", "--fix", "--dir", project.root)


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if "```console" in p.read_text() and p != TUTORIAL],
    ids=lambda page: page.name,
)
def test_each_session_prints_what_the_page_says(page, project, mkcmd, tmp_path):
    write_tree(tmp_path, {"bin/my-cli": f'#!/bin/sh\nexec {shlex.join(project.argv)} "$@"\n'})
    (tmp_path / "bin/my-cli").chmod(0o755)
    env = {**project.env, "PATH": f"{tmp_path}/bin:{BIN}:{ENV['PATH']}"}
    for language, block in blocks(page.read_text(), "python|console|yaml"):
        if language != "console" and block.startswith("# "):
            save_source(project, mkcmd, block)
        for line, shown in lines_of(block):
            assert_prints(line, shown, project.root, env)
    for sent, got in re.findall(r'\| `(\{"name".*)` \| `(.*)` \|', page.read_text()):
        with project.serve() as server:
            reply = server.request("tools/call", **json.loads(sent))
            assert reply["result"]["structuredContent"] == json.loads(got)


@pytest.mark.slow
def test_the_tutorial(tmp_path):
    env, before = {"PATH": f"{tmp_path}/bin:/usr/bin:/bin"}, ""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/mkcmd-agent").symlink_to(BIN / "mkcmd-agent")
    for language, block in blocks(TUTORIAL.read_text()):
        if language == "python":
            write_tree(tmp_path / "words", {block.partition("\n")[0].removeprefix("# "): block})
        for line, shown in lines_of(block):
            assert_prints(before + line, shown, tmp_path, env)
            before += f"{line}; " if line.startswith(("cd ", ". ")) else ""
    assert (tmp_path / "words/call.py").exists()


def test_each_page_opens_with_an_example():
    for page in PAGES[1:]:
        assert re.search(r"^(```|    \S)", "\n".join(page.read_text().split("\n")[:10]), re.M), page


@pytest.mark.slow
def test_the_readme_from_a_fresh_clone(clone, tmp_path):
    first, install = (text.splitlines() for _, text in blocks(PAGES[0].read_text(), "sh"))
    succeed("git", "clone", clone, tmp_path / "clone")
    env = {"PATH": f"{sys.base_prefix}/bin:/usr/bin:/bin"}
    succeed("sh", "-c", first[0], cwd=tmp_path / "clone", env=env)
    assert succeed(tmp_path / "clone/my-cli/.venv/bin/my-cli", "-v") == "my-cli 0.1.0\n"
    some = f"{first[1]} tests/generator/test_registry.py"  # all of them would include this one
    assert " passed" in succeed("sh", "-c", some, cwd=tmp_path / "clone", env=env)
    for index, line in enumerate(install):
        home = tmp_path / str(index)
        env = dict.fromkeys(["UV_TOOL_BIN_DIR", "PIPX_BIN_DIR", "PIPX_MAN_DIR"], str(home / "bin"))
        env |= {"UV_TOOL_DIR": str(home), "PIPX_HOME": str(home), "PATH": f"{BIN}:{ENV['PATH']}"}
        succeed("sh", "-c", line, cwd=clone, env=env)
        assert succeed(home / "bin/mkcmd-agent", "-v").startswith("mkcmd-agent ")


@pytest.mark.slow
def test_a_projects_own_pages(project, mkcmd):
    env = {"MYPY_CACHE_DIR": mypy_cache()}
    for page in ("README.md", "AGENTS.md"):
        for language, block in reversed(blocks((project.root / page).read_text())):
            if block.startswith("# "):
                save_source(project, mkcmd, block)
            elif language == "sh":
                succeed("sh", "-ec", block.replace(" && ", "; "), cwd=project.root, env=env)
    assert "4 passed" in succeed(project.root / ".venv/bin/pytest", cwd=project.root)
    for line in re.findall(r"\| `my-cli (.*)` \|", (project.root / "README.md").read_text()):
        succeed(project.root / ".venv/bin/my-cli", *line.split(), cwd=project.root)


@pytest.mark.slow
def test_a_projects_workflow(project):
    actionlint = shutil.which("actionlint", path=f"{REPO}/.venv/actionlint/bin:{ENV['PATH']}")
    need(actionlint, "actionlint")
    workflow = project.root / ".github/workflows/ci.yml"
    succeed(actionlint, workflow)
    steps = yaml.safe_load(workflow.read_text())["jobs"]["check"]["steps"]
    env = {"MYPY_CACHE_DIR": mypy_cache(), "PATH": f"{BIN}:{ENV['PATH']}"}
    printed = [succeed("sh", "-ec", s["run"], cwd=project.root, env=env) for s in steps[2:]]
    assert " passed" in printed[-1]


def test_the_examples_page(clone, tmp_path):
    succeed("git", "clone", clone, tmp_path / "clone")
    ((_, block),) = blocks((REPO / "examples/tracker/README.md").read_text())
    succeed("sh", "-ec", block, cwd=tmp_path / "clone", env={"PATH": f"{BIN}:{ENV['PATH']}"})
    assert Project(tmp_path / "tracker", "tracker").result("issues") == {"open": 0, "closed": 0}


def test_the_generators_own_examples(mkcmd, project):
    (project.root / "released.json").write_text(project("describe").stdout)
    shutil.copy(REPO / "tests/api/shop.yaml", project.root / "openapi.yaml")
    for entry in mkcmd.describe()["commands"][:-1]:  # test_build.py runs those of `build`
        for example in entry["examples"]:
            assert mkcmd.json(*shlex.split(example)[1:], cwd=project.root)["ok"], example


def test_the_reference_is_current(mkcmd, request):
    page = reference_page("mkcmd-agent", mkcmd.describe()["commands"], {}, calls_an_api=False)
    if request.config.getoption("--update-reference"):
        (REPO / "docs/reference.md").write_text(page, "utf-8")
    assert page == (REPO / "docs/reference.md").read_text("utf-8")


def test_every_page_is_listed_and_every_link_leads_somewhere():
    for page in [*PAGES, REPO / "AGENTS.md", REPO / "CHANGELOG.md"]:
        for link, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / link if link else page
            assert target.exists(), (page, link)
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else [""]
            anchors = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
            assert anchor in anchors, (page, link, anchor)
    assert all(f"({page.name})" in INDEX.read_text() for page in PAGES[1:] if page != INDEX)
