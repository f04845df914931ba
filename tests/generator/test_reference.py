"""`mkcmd-agent docs`."""

from markdown_it import MarkdownIt

from support import succeed

COMMANDS = {
    "users list": '''
        def run(kind: Literal["a|b", "`c`"] = "a|b", token: str = os.environ.get("TOKEN", "none"),
                home: Path = Path.home()) -> list[str]:
            """List <b>the</b> *users*.

            # Not a heading

            Args:
                kind: One | two.
            """
    ''',
    "old": "@command(hidden=True)\ndef run() -> None: 'Hidden.'",
    "tool": "@command(cli=False)\ndef run() -> None: 'Only a tool.'",
}


def test_text_stays_text_and_nothing_of_this_machine_is_published(mkcmd, project, tmp_path):
    project.define(COMMANDS)
    mkcmd.result("docs", cwd=project.root, env={"TOKEN": "hunter2", "HOME": str(tmp_path)})
    page = (project.root / "docs/reference.md").read_text("utf-8")
    html = MarkdownIt().enable("table").render(page)
    assert "List &lt;b&gt;the&lt;/b&gt; *users*." in html and "<p># Not a heading</p>" in html
    assert "<td>One | two. (one of: a|b, `c`; default: a|b)</td>" in html
    assert "<h3>users list</h3>" in html
    assert not any(text in page for text in ("hunter2", str(tmp_path), "Hidden", "Only a tool"))


def test_it_keeps_the_owners_text(mkcmd, project):
    file = project.root / "docs/reference.md"
    assert mkcmd.result("docs", "--dry-run", cwd=project.root)["files"] and not file.exists()
    mkcmd.result("docs", cwd=project.root)
    assert mkcmd.result("docs", cwd=project.root)["files"] == []
    file.write_text("Mine.\n" + file.read_text("utf-8"), "utf-8")
    project.define({"sync": "def run() -> None: 'Sync it.'"})
    mkcmd.result("docs", cwd=project.root)
    assert (page := file.read_text("utf-8")).startswith("Mine.\n") and "Sync it." in page
    for own in (page.replace("Sync it.", "Edited."), "All mine.\n"):
        file.write_text(own, "utf-8")
        mkcmd.error("docs", cwd=project.root, code="docs_modified")
        (backup,) = mkcmd.result("docs", "--force", cwd=project.root)["backups"]
        assert (project.root / backup).read_text("utf-8") == own


def test_a_review_folds_the_runtime_and_nothing_else(project):
    succeed("git", "init", "-q", cwd=project.root)
    files = succeed("git", "ls-files", "--others", "--exclude-standard", cwd=project.root).split()
    marks = succeed("git", "check-attr", "linguist-generated", *files, cwd=project.root)
    folded = {line.split(":")[0] for line in marks.splitlines() if line.endswith(": set")}
    assert folded == {file for file in files if file.endswith("core.py") or "/surfaces/" in file}
