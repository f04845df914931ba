import pytest

from mkcmd_agent.codegen.placeholders import parse_template
from support import ForkedGenerator, posix_only, snapshot, succeed, write_tree

WRAPS = {
    "log": "git log --format=%s --max-count={limit:int=10} --author={author?} -- {path:path}",
    "find": "grep {-i fold:bool} {count:bool} {-e pattern...} {files:path...}",
    "lines <file>": "head -n{n:int=1} {file:path}",
    "echo": "printf '[%s]' {words...?} {a=x}{b=y} '{{{c=z}}}\"' {tail?}",
    "joined": "echo {a=}{b=} {x:float=1}",
    "absent": "no-such-program",
    "cat": "timeout {s:int=9} env A={a=1} sh -c 'cat \"$1\"' sh {file:path}",
    "long": "true --" + "o" * 90 + "={" + "n" * 40 + ":path=" + "é" * 80 + "} {f:float=1e20} ''",
}


@pytest.fixture(scope="module")
def wrapped(pristine, tmp_path_factory):
    project = pristine.copy(tmp_path_factory.mktemp("wrap") / "my-cli")
    for route, template in WRAPS.items():
        ForkedGenerator(project.root).result("add", "--name", route, "--wrap", template)
    write_tree(project.root, {"a.txt": "One\ntwo\n", "-b.txt": "dash\n"})
    succeed("git", "init", project.root)
    for file in ("a.txt", "-b.txt"):
        succeed("git", "add", "--", file, cwd=project.root)
        succeed("git", "commit", "-m", f"Add {file}", cwd=project.root)
    return project


def test_the_project_stays_green(wrapped, mkcmd):
    wrapped.assert_green()
    assert mkcmd.result("check", "--dir", wrapped.root)["findings"] == []


@pytest.mark.parametrize(
    ("line", "arguments", "stdout"),
    [
        ("log --path .", {"path": "."}, "Add -b.txt\nAdd a.txt\n"),
        ("log --path . --limit 1", {"path": ".", "limit": 1}, "Add -b.txt\n"),
        ("log --path . --author nobody", {"path": ".", "author": "nobody"}, ""),
        ("log --path=-b.txt", {"path": "-b.txt"}, "Add -b.txt\n"),
        (
            "find --fold --count --pattern one --pattern TWO --files a.txt",
            {"fold": True, "count": True, "pattern": ["one", "TWO"], "files": ["a.txt"]},
            "2\n",
        ),
        ("lines a.txt", {"file": "a.txt"}, "One\n"),
        ("echo", {}, '[xy][{z}"]'),
    ],
)
def test_real_programs_by_argv_and_by_mcp(wrapped, line, arguments, stdout):
    assert wrapped(*line.split()).stdout.rstrip() == stdout.rstrip()
    assert wrapped.result(*line.split()) == {"stdout": stdout}
    with wrapped.serve() as server:
        assert server.result(line.split()[0], **arguments) == {"stdout": stdout}


def test_values_stay_data_or_are_refused(wrapped):
    before = snapshot(wrapped.root)
    result = wrapped.result("echo", "--words", "; rm a.txt", "--words", "$(id)", "--c=--output=x")
    assert result["stdout"] == '[; rm a.txt][$(id)][xy][{--output=x}"]'
    assert wrapped.result("log", "--path=--output=x", "--author=--output=x") == {"stdout": ""}
    for words in (["--words=--output=x"], ["--tail=-v"], ["--a=", "--b=-v"]):
        wrapped.error("echo", *words)
    for words in (["--file=--help"], ["a.txt", "--n=-1"]):
        wrapped.error("lines", *words)
    wrapped.error("joined", "--b=--version")
    assert wrapped.result("joined", "--x=-0") == {"stdout": " 0.0\n"}
    assert snapshot(wrapped.root) == before


@posix_only
def test_a_final_slash_reaches_the_program(project, mkcmd):
    template = "cp {src:path} --target-directory={dst:path=~/none/} --no-target-directory"
    mkcmd.result("add", "--name", "unguarded", "--wrap", template, "--dir", project.root)
    mkcmd.result("add", "--name", "cp", "--wrap", "cp {src:path} {dst:path}", "--dir", project.root)
    project.error("cp", "--src", "README.md", "--dst", "backup/", code="program_failed")
    assert not (project.root / "backup").exists()
    project.assert_green()


def test_a_word_that_looks_like_a_json_array_reaches_the_program(wrapped):
    assert wrapped.result("echo", "--words", '["a","b"]')["stdout"].startswith('[["a","b"]]')


def test_no_byte_of_the_output_is_lost(wrapped):
    (wrapped.root / "latin").write_bytes(b"caf\xe9\n")
    with wrapped.start("cat", "--file", "latin") as process:
        assert process.communicate() == (b"caf\xe9\n", b"")
    assert wrapped.result("cat", "--file", "latin") == {"stdout": "caf\udce9\n"}
    with wrapped.serve() as server:
        assert server.result("cat", file="latin") == {"stdout": "caf\\xe9\n"}


def test_failures(wrapped):
    wrapped.error("absent", code="program_not_found")
    with wrapped.serve() as server:
        error = server.error("lines", file="absent.txt")
        assert error["code"] == "program_failed" and "No such file" in error["message"]
        assert server.error("lines", file="/etc/passwd")["code"] == "outside_root"


@pytest.mark.parametrize(
    "template",
    [
        "",
        "{program} x",
        "A=1 ls",
        "ls | wc",
        "ls 'open",
        "ls {a",
        "ls {a:colour}",
        "ls {class}",
        "ls {n:int=x}",
        "ls {a} {a:int}",
        "ls --{a}",
        "ls --a{b}",
        "ls x{a:bool}",
        "ls {a?}{b}",
        "ls {a:bool} {no_a:bool}",
        "ls --author {author?}",
        "head -n {n:int?}",
        "sh {-c script}",
        "sh -c 'echo {a}'",
        "timeout 5 sh -c 'echo {a}'",
        "env A=1 sh -c 'echo {a}'",
        "bash -cu 'echo {a}'",
        "bash -c -o pipefail 'echo {a}'",
        "bash -c -- 'echo {a}'",
        "find . -exec /bin/sh -c 'echo {a}' ';'",
        "python3 '-cprint({a})'",
        "node --eval={a}",
        "ssh host cat {a}",
        "awk -F, '/{a}/' file",
        "sed s/x/{a}/ file",
        "timeout 5 {a}",
        "awk -F , '{{print ${a}}}' {f:path}",
        "sed -ne 1p -ne '/{a}/p' f",
        "sed -n -e p --expression=s/a/{a}/",
        "find . -exec awk '/{a}/' {{}} ';'",
        "bash -ceo pipefail 'echo {a}'",
        "env -u FOO {a}",
        "xargs -I X {a} X",
        "sshpass -p x ssh host echo {a}",
        "python3 -W ignore '-cprint({a})'",
        "node -pe {a}",
        "py -c {a}",
        "'C:\\Python\\PYTHON.EXE' -c {a}",
        "su ada -c 'echo {a}'",
        "env A=1 {a} x",
    ],
)
def test_a_bad_template_writes_nothing(mkcmd, pristine, template):
    before = snapshot(pristine.root)
    error = mkcmd.error("add", "--name", "x", "--wrap", template, "--dir", pristine.root)
    assert "--wrap" in error["message"] and snapshot(pristine.root) == before


@pytest.mark.parametrize(
    "template",
    [
        "python3 script.py -c {config:path}",
        "python3 -c 'print(1)' -c {text}",
        "python3 -m json.tool {file:path}",
        "bash deploy.sh -c {config:path}",
        "node build.js -e {env}",
        "ssh -p 22 {host} uptime",
        "awk -F {sep} -v n={n} '{{print $1}}' {f:path}",
        "sed -n {line:int}p {f:path}",
        "sed -e p {f:path}",
        "sudo -u {user} whoami",
        "git log --grep time {branch}",
    ],
)
def test_a_value_that_stays_data_is_allowed(template):
    assert parse_template(template)
