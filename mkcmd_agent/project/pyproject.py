"""What we read of a pyproject.toml, and the one line that we may add to it."""

import re
import tomllib
from pathlib import Path
from typing import Any

from mkcmd_agent.runtime.core import CliError, Context

OLDEST_PYTHON = (3, 11)  # that the runtime works on


class Pyproject:
    def __init__(self, ctx: Context, folder: Path) -> None:
        self.folder, file = folder, folder / "pyproject.toml"
        try:
            self.source = ctx.path(file).read_bytes()
            self.document = tomllib.loads(self.source.decode("utf-8-sig"))
        except (OSError, ValueError) as error:
            message = f"Cannot read {file}: {error}."
            raise CliError(message, code="not_a_project", hint="Repair that file.") from None

    def get(self, path: str, kind: type[Any] = dict) -> Any:
        """The value at a dotted path; an empty one, if there is none of that kind."""
        value: Any = self.document
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value if isinstance(value, kind) else kind()

    def name(self) -> str:
        return str(self.get("project.name", str) or self.get("tool.poetry.name", str))

    def scripts(self) -> dict[str, str]:
        scripts = self.get("tool.poetry.scripts") | self.get("project.scripts")
        return {name: str(target) for name, target in scripts.items()}

    def has_dependencies(self) -> bool:
        is_dynamic = "dependencies" in self.get("project.dynamic", list)
        of_poetry = self.get("tool.poetry.dependencies").keys() - {"python"}
        return bool(self.get("project.dependencies", list) or is_dynamic or of_poetry)

    def oldest_python(self) -> tuple[int, int]:
        allowed = self.get("project.requires-python", str)
        bound = re.search(
            r"[>~=^]=?\s*3\.(\d+)", allowed or self.get("tool.poetry.dependencies.python", str)
        )
        return (3, int(bound[1]) if bound else 0)

    def import_roots(self) -> list[str]:
        """The folders that may hold its packages, each backend's setting first."""
        named = [
            self.get("tool.setuptools.package-dir").get(""),
            *self.get("tool.setuptools.packages.find.where", list),
            self.get("tool.maturin.python-source", str),
            self.get("tool.uv.build-backend.module-root", str),
            self.get("tool.pdm.build.package-dir", str),
        ]
        inside = [Path(each).as_posix() for each in named if each and ".." not in Path(each).parts]
        return [*(each for each in inside if each != "." and each[0] != "/"), "src", ""]

    def tests_folder(self) -> str:
        settings = self.get("tool.pytest.ini_options") or self.get("tool.pytest")
        named = settings.get("testpaths", [])
        names = [*(named.split() if isinstance(named, str) else named), "tests", "test", "testing"]
        found = (n for n in names if "test" in n and ".." not in n and (self.folder / n).is_dir())
        return Path(next(found, "tests")).as_posix()

    def workspace_members(self) -> list[Path]:
        def folders(key: str) -> set[Path]:
            patterns = self.get(f"tool.uv.workspace.{key}", list)
            return {path for each in patterns if each != "." for path in self.folder.glob(each)}

        members = folders("members") - folders("exclude")
        return sorted(each for each in members if (each / "pyproject.toml").is_file())

    def with_script(self, name: str, target: str) -> bytes:
        """tomlkit lays the line out. It may also tidy others, so we take only what it added."""
        import tomlkit

        is_poetrys = not self.get("project.scripts") and (
            self.get("tool.poetry.scripts") or not self.get("project")
        )
        path = ["tool", "poetry", "scripts"] if is_poetrys else ["project", "scripts"]
        old = self.source.decode("utf-8-sig")
        newline = "\r\n" if "\r\n" in old else "\n"
        document, expected = tomlkit.parse(old), tomllib.loads(old)
        table: Any
        for table in (document, expected):
            for key in path:
                table.setdefault(key, {})
                table = table[key]
            table[name] = target
        entry = f"{tomlkit.key(name).as_string()} = {tomlkit.string(target).as_string()}"
        closing = f"{'' if old.endswith(newline) else newline}{newline}[{'.'.join(path)}]"
        attempts = [
            only_inserted(old, document.as_string(), newline),
            f"{old}{closing}{newline}{entry}{newline}",
        ]
        for text in attempts:
            try:
                if tomllib.loads(text) == expected:
                    return self.source.removesuffix(old.encode()) + text.encode()  # with any BOM
            except ValueError:
                pass
        hint = f"Move the scripts into a plain [{'.'.join(path)}] table, then run it again."
        raise CliError(
            "Cannot add a script to pyproject.toml as it is laid out.",
            code="unsupported_project",
            hint=hint,
        )


def shared_length(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))


def only_inserted(old: str, new: str, newline: str) -> str:
    """`old`, with the stretch in which `new` differs put in, and nothing taken out."""
    start = shared_length(old, new)
    shared_end = shared_length(old[start:][::-1], new[start:][::-1])
    added = new[start : len(new) - shared_end]
    return old[:start] + re.sub(r"\r?\n", newline, added) + old[start:]
