"""Finding a generated project, and the places in it."""

import os
import re
import shlex
import sys
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from mkcmd_agent.runtime.core import CliError, Context, module_path

OLDEST_PYTHON = (3, 11)  # that the runtime works on
PROJECT_HINT = "Run it inside a project, point --dir at one, or make one with `mkcmd-agent init`."


class Project(NamedTuple):
    """Paths that are text are relative to `root`, with forward slashes."""

    root: Path
    bin: str
    package: str
    has_dependencies: bool
    oldest_python: tuple[int, int]
    import_root: str = "src"

    @property
    def source(self) -> str:
        return f"{self.import_root}/{self.package}"

    @property
    def core_file(self) -> Path:
        return self.root / self.source / "core.py"

    @property
    def commands(self) -> str:
        return f"{self.source}/commands"

    @property
    def registry(self) -> str:
        return f"{self.commands}/__init__.py"

    def stem(self, route: str) -> str:
        """A route's module or group folder, without `.py`."""
        return "/".join([self.commands, *module_path(route)])

    def module_file(self, route: str) -> str:
        stem = self.stem(route)
        is_group = any((self.root / stem).glob("**/*.py"))
        return f"{stem}/index.py" if is_group else f"{stem}.py"

    def has_environment(self) -> bool:
        return (self.root / venv_program("python")).exists()

    def python(self) -> Path:
        """The project's own interpreter, or else ours."""
        return (
            self.root / venv_program("python") if self.has_environment() else Path(sys.executable)
        )

    def uv_lock(self) -> bool:
        return (self.root / "uv.lock").is_file()


def module_name(file: str) -> str:
    return file.removeprefix("src/").removesuffix(".py").replace("/", ".")


def venv_program(name: str) -> str:
    return f".venv/Scripts/{name}.exe" if sys.platform == "win32" else f".venv/bin/{name}"


def shell_line(folder: Path, *commands: list[str]) -> str:
    """Commands that work when pasted, whatever the shell's working folder is."""
    return " && ".join(shlex.join(words) for words in (["cd", str(folder)], *commands))


def find_project(ctx: Context, start: Path) -> Project:
    folder = ctx.path(start)
    if not folder.is_dir():
        raise CliError(f"{folder} is not a folder.", code="not_a_project", hint=PROJECT_HINT)
    for candidate in (folder, *folder.parents):
        if project := read_project(ctx, candidate):
            return project
        if str(candidate) == ctx.root:
            break
    raise CliError(f"No project is at or above {folder}.", code="not_a_project", hint=PROJECT_HINT)


def read_project(ctx: Context, root: Path) -> Project | None:
    """A project is a pyproject.toml with a script whose package, under src/, has a registry."""
    packages = [path.parents[1].name for path in root.glob("src/*/commands/__init__.py")]
    file = root / "pyproject.toml"
    if not packages or not os.path.lexists(file):
        return None
    try:
        table = tomllib.loads(ctx.path(file).read_text("utf-8-sig")).get("project", {})
        scripts = {name: target.partition(".")[0] for name, target in table["scripts"].items()}
    except (OSError, ValueError) as error:
        message = f"Cannot read {file}: {error}."
        raise CliError(message, code="not_a_project", hint="Repair that file.") from None
    except (KeyError, AttributeError, TypeError):
        return None
    for name, package in scripts.items():
        if package in packages:
            project = Project(root, name, package, has_dependencies(table), oldest_python(table))
            ctx.path(root / project.registry)
            return project
    return None


def has_dependencies(table: dict[str, Any]) -> bool:
    return bool(table.get("dependencies")) or "dependencies" in table.get("dynamic", ())


def oldest_python(table: dict[str, Any]) -> tuple[int, int]:
    bound = re.search(r"[>~=]=\s*3\.(\d+)", str(table.get("requires-python")))
    return max(OLDEST_PYTHON, (3, int(bound[1]) if bound else 0))
