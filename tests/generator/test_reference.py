"""`mkcmd-agent docs`."""

import re

from markdown_it import MarkdownIt

from support import REPO, succeed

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


def page_of(mkcmd, project, commands, **env):
    project.define(commands)
    mkcmd.result("docs", cwd=project.root, env=env)
    return (project.root / "docs/reference.md").read_text("utf-8")


def test_no_text_or_fact_of_this_machine_is_published(mkcmd, project):
    texts = '''
        KEY = %s
        @command(errors={"gone": KEY}, examples=[f"my-cli hello --name '{KEY}'"])
        def run(a: Annotated[str, Param(help=KEY)], b: Literal["x", KEY], c: int = 7) -> None:
            """Its summary."""
    '''
    facts = """
        import platform, shutil, uuid
        def run(a=platform.node(), b=platform.platform(), c=shutil.which("git") or "",
                e=sys.executable, f=uuid.getnode(), g=getattr(os, "uname", platform.node)()[1]): ...
    """
    commands = {"a": texts % "os.getenv('KEY', '')", "b": texts % "os.environ['KEY']", "c": facts}
    page = page_of(mkcmd, project, commands, KEY="hunter2")
    assert "hunter2" not in page and "one of" not in page and page.count("`--b <") == 3
    assert page.count("default:") == 1 and page.count("Its summary.") == 4


def test_a_docstrings_code_and_lists_keep_their_form(mkcmd, project):
    source = '''
        def run() -> None:
            """Sync `a_b.toml`, or *it*.

            Modes:
            - fast
            - safe

            ```toml
            mode = "fast"  # or safe

            retries = 3
            ```
            """
    '''
    html = MarkdownIt().render(page_of(mkcmd, project, {"sync": source}))
    assert "<p>Sync <code>a_b.toml</code>, or *it*.</p>" in html
    assert "Modes:\n- fast\n- safe\n\nmode = &quot;fast&quot;  # or safe\n\nretries = 3\n<" in html


def test_a_code_with_two_meanings_names_the_commands(mkcmd, project):
    source = "@command(errors={'gone': '%s', 'same': 'Same.'})\ndef run() -> None: ..."
    page = page_of(mkcmd, project, {"a": source % "No user.", "b": source % "No file."})
    assert "| In a: No user. |" in page and "| In b: No file. |" in page and "| Same. |" in page


def test_an_api_project_lists_the_manuals_error_codes_of_requests(mkcmd, project):
    assert "API requests" not in page_of(mkcmd, project, {})
    mkcmd.result("add", "--name", "pets list", "--http", "GET /pets", cwd=project.root)
    mkcmd.result("docs", cwd=project.root)
    page = (project.root / "docs/reference.md").read_text("utf-8")
    manual = (REPO / "docs/calling-an-api.md").read_text("utf-8").partition("| Code | Cause |")[2]
    codes = re.findall(r"`(\w+)`", " ".join(re.findall(r"(?m)^\| (.*?) \|", manual)))
    assert re.findall(r"(?m)^\| `(\w+)`", page.split("API requests")[1].split("##")[0]) == codes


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
