"""Installs all that is measured, each program by uv into its own environment, with bytecode."""

import json
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from catalog import made_up_api, write_commands
from uv import find_uv_bin

from mkcmd_agent.project.runtime_files import shipped, stamped

HERE = Path(__file__).parent
ENV = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
REGISTRY = "src/my_cli/commands/__init__.py"
FILLER = '''\
from typing import Annotated, Literal, TypedDict

from my_cli.core import Param, command


class Page(TypedDict):
    items: list[str]
    more: bool


@command(examples=["my-cli {route} --query x"], read_only=True)
def run(
    query: str, limit: Annotated[int, Param(min=1)] = 10, order: Literal["up", "down"] = "up"
) -> Page:
    """Find the things of {route}.

    Args:
        query: What to look for.
        limit: Most items to return.
        order: Which way to sort.
    """
    return {{"items": [query] * limit, "more": order == "up"}}
'''


def call(*argv: str | Path) -> None:
    done = subprocess.run(argv, env=ENV, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{argv} failed:\n{done.stdout}{done.stderr}")


class Subjects:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.registries: dict[Path, bytes] = {}
        self.old_files: dict[Path, bytes] = {}
        self.scratch_projects: list[Path] = []
        self.install, self.project = cache(self._install), cache(self._project)
        self.generator = self.install("generator", str(HERE.parent)) / "mkcmd-agent"
        self.python = self.install("argparse", str(HERE / "peers")) / "python"

    def _install(self, name: str, requirement: str) -> Path:
        """Returns the folder of the environment's programs."""
        venv, uv = self.folder / f"env-{name}", find_uv_bin()
        call(uv, "venv", "--python", sys.executable, venv)
        # uv would otherwise reuse a wheel that it built from an earlier state of a folder.
        fresh = ["--refresh-package=mkcmd-agent", "--refresh-package=peers"]
        call(uv, "pip", "install", "--compile-bytecode", "--python", venv, *fresh, requirement)
        return venv / "bin"

    def peer(self, name: str) -> Path:
        extra = "" if name == "argparse" else f"[{name}]"
        return self.install(name, f"{HERE / 'peers'}{extra}") / f"with-{name}"

    def _project(self, size: int, groups: int = 20) -> Path:
        """`hello` and more, up to `size` commands. Size 0 has those of commands/ instead."""
        root = self.folder / f"project-{size}-{groups}"
        call(self.generator, "init", "--name", "my-cli", "--dir", root)
        commands = root / "src/my_cli/commands"
        routes = ["hello"]
        for number in range(1, size):
            group, name = f"group{number % groups}", f"find{number}"
            routes.append(f"{group} {name}")
            (commands / group).mkdir(exist_ok=True)
            (commands / group / "__init__.py").write_text(f'"""The things of {group}."""\n')
            (commands / group / f"{name}.py").write_text(FILLER.format(route=routes[-1]))
        for file in sorted((HERE / "commands").glob("*.py")) if size == 0 else ():
            shutil.copy(file, commands)
            routes.append(file.stem.replace("_", "-"))
        (commands / "__init__.py").write_text(f"COMMANDS = {routes}\n")
        call(self.python, "-m", "compileall", "-q", root / "src")
        return root

    def tracker(self) -> Path:
        root = self.folder / "tracker"
        if not root.exists():
            call(self.generator, "init", "--name", "tracker", "--dir", root)
            commands = HERE.parent / "examples/tracker/commands"
            shutil.copytree(commands, root / "src/tracker/commands", dirs_exist_ok=True)
        return self.install("tracker", str(root)) / "tracker"

    def catalog(self, size: int) -> Path:
        """The built program of catalog.py."""
        root = self.folder / f"catalog-{size}"
        if not root.exists():
            call(self.generator, "init", "--name", "my-cli", "--dir", root)
            write_commands(root / "src/my_cli/commands", size)
            call(self.generator, "build", "--dir", root)
        return self.install(root.name, str(next(root.glob("dist/*.whl")))) / "my-cli"

    def live(self, size: int) -> Path:
        return self.install(f"live-{size}", str(self.project(size))) / "my-cli"

    def with_http(self, size: int) -> Path:
        return self.install(f"http-{size}", f"{self.project(size)}[http]") / "my-cli"

    def built(self, size: int) -> Path:
        dist = self.project(size) / "dist"
        if not dist.exists():
            call(self.generator, "build", "--dir", self.project(size))
        return self.install(f"built-{size}", str(next(dist.glob("*.whl")))) / "my-cli"

    def packed(self, name: str) -> Path:
        """The .pyz or a binary of the one-command project."""
        root = self.folder / "packed"
        if not root.exists():
            call(self.generator, "init", "--name", "my-cli", "--dir", root)
            call(self.generator, "build", "--binary", "--binary-dir", "--dir", root)
        return root / "dist" / name

    def copy_of(self, size: int) -> Path:
        """A project for `add` to change."""
        root = shutil.copytree(self.project(size), self.folder / f"copy-{size}")
        self.registries[root] = (root / REGISTRY).read_bytes()
        return root

    def for_openapi(self, size: int) -> tuple[Path, Path]:
        """A new project, and a document of that many operations."""
        root = shutil.copytree(self.project(1), self.folder / f"api-{size}")
        self.scratch_projects.append(root)
        (self.folder / f"api-{size}.json").write_text(json.dumps(made_up_api(size)))
        return root, self.folder / f"api-{size}.json"

    def outdated(self, size: int) -> Path:
        """A project in which `upgrade` must replace every runtime file."""
        root = shutil.copytree(self.project(size), self.folder / f"outdated-{size}")
        for name, source in shipped().items():
            self.old_files[root / "src/my_cli" / name] = stamped(name, source, "0.0.1")
        return root

    def undo_writes(self) -> None:
        """So that each `init`, `add` and `upgrade` has the same work to do."""
        for file, source in self.old_files.items():
            if file.read_bytes() != source:
                file.write_bytes(source)
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        (self.folder / "out.bin").unlink(missing_ok=True)
        for root in self.scratch_projects:
            if (root / "src/my_cli/client.py").exists():
                shutil.rmtree(root)
                shutil.copytree(self.project(1), root)
        for root, registry in self.registries.items():
            if (root / "tests/test_sync.py").exists():
                (root / "tests/test_sync.py").unlink()
                (root / REGISTRY).with_name("sync.py").unlink()
                (root / REGISTRY).write_bytes(registry)

    def small_template(self) -> Path:
        template = self.folder / "template"
        template.mkdir()
        (template / "copier.yml").write_text("name: {type: str, default: my-cli}\n")
        for number in range(14):
            (template / f"file{number}.txt.jinja").write_text("This is {{ name }}.\n" * 20)
        return template
