"""A project, and the places in it."""

import re
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

from mkcmd_agent.project.pyproject import OLDEST_PYTHON
from mkcmd_agent.runtime.core import CliError, default_tool_name
from mkcmd_agent.runtime.core.declare.routes import BUILT_IN_WORDS, module_path, route_problem


class Project(NamedTuple):
    """A generated project. Each path that is a str is relative to `root`, with forward slashes."""

    root: Path
    bin: str
    package: str  # with a dot, if it is inside a package of the owner's
    import_root: str  # the folder that holds the top package; "" for `root` itself
    workspace: Path  # where .venv and uv.lock are: `root`, or the uv workspace around it
    has_dependencies: bool = False
    oldest_python: tuple[int, int] = OLDEST_PYTHON
    tests: str = "tests"
    is_single: bool = False  # it has one command, which callers do not name

    @property
    def is_embedded(self) -> bool:
        """Whether the CLI is a subpackage of an existing package, made by `init --package`."""
        return "." in self.package

    def folder_of(self, package: str) -> str:
        return "/".join(filter(None, [self.import_root, *package.split(".")]))

    @property
    def source(self) -> str:
        """The folder of the CLI's package, such as `src/billing/cli`."""
        return self.folder_of(self.package)

    @property
    def top_source(self) -> str:
        """The folder of the top-level package, such as `src/billing`."""
        return self.folder_of(self.package.partition(".")[0])

    @property
    def core_file(self) -> Path:
        return self.root / self.source / "core.py"

    @property
    def guide_file(self) -> str:
        return f"{self.source}/AGENTS.md" if self.is_embedded else "AGENTS.md"

    @property
    def commands(self) -> str:
        return f"{self.source}/commands"

    @property
    def registry(self) -> str:
        """The file whose `COMMANDS` lists the routes."""
        return f"{self.commands}/__init__.py"

    @property
    def first_route(self) -> str:
        """The command that `init` writes. A program's only command is named after the program."""
        if not self.is_single:
            return "hello"
        route = re.sub(r"[._]", "-", self.bin)
        return "main" if route_problem(route) or route in (*BUILT_IN_WORDS, "index") else route

    def require_subcommands(self) -> None:
        if self.is_single:
            raise CliError(
                f"`{self.bin}` is a single-command program, so it cannot have another command.",
                code="single_command",
                hint=f"To get sub-commands, remove `single=True` from {self.source}/__main__.py."
                " Callers must then name the command, as COMMANDS has it, so update its examples"
                " and tests.",
            )

    def stem(self, route: str) -> str:
        """A route's module or group folder, without `.py`."""
        return "/".join([self.commands, *module_path(route)])

    def module_file(self, route: str) -> str:
        """Return the file of a route's command. For a group's own command, that is index.py."""
        stem = self.stem(route)
        is_group = any((self.root / stem).glob("**/*.py"))
        return f"{stem}/index.py" if is_group else f"{stem}.py"

    def module_name(self, file: str) -> str:
        relative_path = file.removeprefix(f"{self.import_root}/") if self.import_root else file
        return relative_path.removesuffix(".py").replace("/", ".")

    def test_file(self, route: str) -> str:
        """Return the path of a command's test.

        In an existing package, the file name includes the name of the CLI's subpackage.
        """
        prefix = f"{self.package.rpartition('.')[2]}_" if self.is_embedded else ""
        return f"{self.tests}/test_{prefix}{default_tool_name(route)}.py"

    def program(self, name: str) -> str:
        """Return the path that a shell in `root` needs to run a program from the .venv."""
        path = f".venv/Scripts/{name}.exe" if sys.platform == "win32" else f".venv/bin/{name}"
        return path if self.workspace == self.root else str(self.workspace / path)

    def has_environment(self) -> bool:
        return (self.root / self.program("python")).exists()

    def python(self) -> Path:
        """Return the project's Python interpreter, or the generator's if it has no .venv."""
        return (
            self.root / self.program("python") if self.has_environment() else Path(sys.executable)
        )


def shell_line(folder: Path, *commands: list[str]) -> str:
    """Return one line of shell that changes to the folder and runs these commands."""
    if sys.platform == "win32":  # for PowerShell, whose 5.1 has no `&&`
        steps = [f"& {' '.join(map(powershell_word, words))}" for words in commands]
        return "; ".join([f"cd -LiteralPath {powershell_word(str(folder))} -ea Stop", *steps])
    return " && ".join(shlex.join(words) for words in (["cd", str(folder)], *commands))


def powershell_word(text: str) -> str:
    """Quote text as one PowerShell argument, unless it is a plain word or flag."""
    if re.fullmatch(r"(--)?[a-z][a-z-]*", text, re.IGNORECASE | re.ASCII):
        return text
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"  # curly quotes count too
