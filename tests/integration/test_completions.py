"""Pressing TAB in real shells, at a real terminal."""

import contextlib
import fcntl
import os
import pty
import re
import shutil
import struct
import subprocess
import termios
import threading

import pytest

from support import BIN, ENV, REPO, Program, need, wait_until, with_imports, write_tree

COMMANDS = {
    "users = users/index.py": "def run(everyone: bool = False): ...",
    "users list": """
        def run(format: Annotated[Literal["table", "two words", "a:b", "$(touch pwned)"],
                                  Flag(short="f")] = "table",
                out: Path | None = None, name: str = "", colour: bool = True,
                note: Annotated[str, Flag(from_file=True)] = ""):
            '''It's "$(touch pwned)" `touch pwned` (touch pwned) [a]: \\\\

            Args:
                name: ';touch pwned;' $(touch pwned)
                    and a second line \\\\
            '''
    """,
    "users <user_id> show": "def run(user_id: str, wide: bool = False): ...",
    "draw": """
        def run(kind: Literal["ring"], /, at: tuple[int, int] = (0, 0), n: int | Literal["all"] = 0,
                level: Enum("Level", "LOW HIGH") | None = None): ...
    """,
    "exec": """
        def run(argv: Annotated[list[str], Flag(rest=True)], /,
                quiet: Annotated[bool, Flag(hidden=True)] = False): ...
    """,
    "legacy": "@command(hidden=True)\ndef run(): ...",
    "copy": "def run(mode: Literal['fast', 'slow'], files: list[Path], /, n: int = 0): ...",
}
SETUP = "@setup\ndef each(stage: Literal['test', 'live'] = 'test'): ..."
ARGUMENTS = {"bash": ["--noprofile", "-i"], "zsh": ["-i"], "fish": ["-i"]}


def with_setup(lab):
    if "@setup" not in (lab.commands / "__init__.py").read_text():
        with (lab.commands / "__init__.py").open("a") as registry:
            registry.write(with_imports(SETUP))


class Shell:
    def __init__(self, name, home):
        self.home, self.count, self.screen_text = home, 0, b""
        self.screen, terminal = pty.openpty()
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", 60, 250, 0, 0))
        env = {"HOME": str(home), "TERM": "vt100", "LC_ALL": "C.UTF-8", "PATH": os.defpath}
        self.process = subprocess.Popen(
            [shutil.which(name), *ARGUMENTS[name]],
            cwd=home / "work",
            env={**env, "PATH": f"{home}/bin:{os.defpath}"},
            preexec_fn=lambda: os.login_tty(terminal),
        )
        os.close(terminal)
        self.reader = threading.Thread(target=self.watch)
        self.reader.start()
        self.type("")

    def watch(self):
        with contextlib.suppress(OSError):
            while data := os.read(self.screen, 9999):
                self.screen_text += data

    def type(self, keys):
        """Type the keys, and return the words that the line then holds."""
        self.count += 1
        file = self.home / f"line{self.count}"
        wait_until(lambda: self.screen_text.count(b"ready>") >= 1)
        self.screen_text = b""
        os.write(self.screen, f"{keys}\x01record {file} \r".encode())
        wait_until(lambda: file.exists() and b"ready>" in self.screen_text.partition(b"ed!")[2])
        return file.read_text().splitlines()

    def close(self):
        self.process.kill(), self.process.wait(), self.reader.join(), os.close(self.screen)


@pytest.fixture(scope="module", params=list(ARGUMENTS))
def shell(request, lab, solo, tmp_path_factory):
    name, home = request.param, tmp_path_factory.mktemp("home")
    need(shutil.which(name), name)
    write_tree(
        home,
        {
            "work/report one.txt": "",
            "work/docs/guide.md": "",
            ".bashrc": "PS1='ready> '\n",
            ".zshrc": "PS1='ready> '; bindkey -e\n",
            ".config/fish/config.fish": """
                function fish_prompt; echo -n 'ready> '; end
                set fish_autosuggestion_enabled 0
            """,
            ".config/fish/completions/.keep": "",
            ".local/share/fish/generated_completions/.keep": "",
            "bin/record": '#!/bin/sh\nf=$1; shift; printf "%s\\n" "$@" > "$f"; echo recorded!\n',
            # TAB must start no program.
            "bin/my-cli": "#!/bin/sh\ntouch pwned\n",
            "bin/mkcmd-agent": "#!/bin/sh\ntouch pwned\n",
            "bin/solo": "#!/bin/sh\ntouch pwned\n",
            "real/solo": solo.as_script(),
            "real/my-cli": f'#!/bin/sh\nexec {" ".join(lab.argv)} "$@"\n',
        },
    )
    with_setup(lab)
    for program in (*home.glob("bin/*"), *home.glob("real/*")):
        program.chmod(0o755)
    docs = (REPO / "docs/help-and-completions.md").read_text()
    (line,) = re.findall(rf"^my-cli completions {name} .*", docs, re.MULTILINE)
    env = {**lab.env, "HOME": str(home), "PATH": f"{home}/real:{BIN}:{ENV['PATH']}"}
    for program in ("my-cli", "mkcmd-agent", "solo"):
        script = line.replace("my-cli", program).replace("solo completions", "solo --completions")
        assert Program([name, "-c"], home, env)(script).returncode == 0
    shell = Shell(name, home)
    yield shell
    shell.close()
    assert not list(home.rglob("pwned"))


TYPED = [
    ("my-cli us", "users"),
    ("my-cli users l", "list"),
    ("my-cli users 7 s", "show"),
    ("my-cli users 7 l", "l"),
    ("my-cli --json users a:b=c show --w", "--wide"),
    ("my-cli users show --u", "--user-id"),
    ("my-cli users --e", "--everyone"),
    ("my-cli users list --fo", "--format"),
    ("my-cli users list --no-", "--no-colour"),
    ("my-cli users list --json-f", "--json-fields"),
    ("my-cli users list --format ta", "table"),
    ("my-cli users list -f ta", "table"),
    ("my-cli users list --format=ta", "--format=table"),
    ("my-cli users list --format tw", "two words"),
    ("my-cli users list --format a:", "a:b"),
    ("my-cli users list --format \\$", "$(touch pwned)"),
    ("my-cli users list --name=x --out rep", "report one.txt"),
    ("my-cli users list --out=docs/g", "--out=docs/guide.md"),
    ("my-cli users list --note-file docs/", "docs/guide.md"),
    ("my-cli users list --name rep", "rep"),
    ("my-cli copy f", "fast"),
    ("my-cli copy --n 1 fast docs/x rep", "report one.txt"),
    ("my-cli copy -- fast --js", "--js"),
    ("my-cli draw --at 1 2 r", "ring"),
    ("my-cli draw --at 1 r", "r"),
    ("my-cli draw --n a", "all"),
    ("my-cli draw --level h", "high"),
    ("my-cli exec --st", "--stage"),
    ("my-cli exec ls --st", "--st"),
    ("my-cli exec --q", "--q"),
    ("my-cli leg", "leg"),
    ("solo --na", "--name"),
    ("solo --name a --sh", "--shout"),
    ("solo --mc", "--mcp"),
    ("solo --name a --complet", "--complet"),
    ("solo --mcp config --host vs", "vscode"),
    ("solo --completions z", "zsh"),
    ("solo des", "des"),
    ("my-cli --st", "--stage"),
    ("my-cli --stage li", "live"),
    ("my-cli --stage live users --stage test l", "list"),
    ("my-cli help users l", "list"),
    ("my-cli mcp config --host vs", "vscode"),
    ("my-cli completions z", "zsh"),
    ("mkcmd-agent up", "upgrade"),
    ("mkcmd-agent init --dr", "--dry-run"),
    ("mkcmd-agent check --against=rep", "--against=report one.txt"),
]


@pytest.mark.parametrize(("typed", "completed"), TYPED)
def test_tab(shell, typed, completed):
    assert shell.type(typed + "\t") == [*typed.split()[:-1], completed]


def test_an_empty_value_after_an_equals_sign(shell):
    assert shell.type("mkcmd-agent mcp config --host=\tvs\t")[-1] == "--host=vscode"


def test_help_text_is_never_run(shell):
    for typed in ("my-cli users ", "my-cli users list --", "my-cli users list --format "):
        shell.type(typed + "\t\t\x07\x05")
    assert not list(shell.home.rglob("pwned"))
