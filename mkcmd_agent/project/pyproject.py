"""What we read of a pyproject.toml, and the one line that we may add to it."""

import re
import tomllib
from contextlib import suppress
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
        """Return the value at a dotted path, such as `project.name`.

        If it is missing or is not of type `kind`, return an empty `kind()`.
        """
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
        poetry_dependencies = self.get("tool.poetry.dependencies").keys() - {"python"}
        return bool(self.get("project.dependencies", list) or is_dynamic or poetry_dependencies)

    def oldest_python(self) -> tuple[int, int]:
        """Return the oldest Python that the project allows, or (3, 0) if it sets no minimum."""
        allowed = self.get("project.requires-python", str)
        bound = re.search(
            r"[>~=^]=?\s*3\.(\d+)", allowed or self.get("tool.poetry.dependencies.python", str)
        )
        return (3, int(bound[1]) if bound else 0)

    def import_roots(self) -> list[str]:
        """Return the folders that may hold packages: any configured ones, `src`, and the root."""
        configured = [
            self.get("tool.setuptools.package-dir").get(""),
            *self.get("tool.setuptools.packages.find.where", list),
            self.get("tool.maturin.python-source", str),
            self.get("tool.uv.build-backend.module-root", str),
            self.get("tool.pdm.build.package-dir", str),
        ]
        in_project = [
            Path(folder).as_posix()
            for folder in configured
            if folder and ".." not in Path(folder).parts
        ]
        return [*(folder for folder in in_project if folder != "." and folder[0] != "/"), "src", ""]

    def tests_folder(self) -> str:
        """Return the folder for tests: one from pytest's `testpaths`, or one with a usual name."""
        settings = self.get("tool.pytest.ini_options") or self.get("tool.pytest")
        test_paths = settings.get("testpaths", [])
        names = [
            *(test_paths.split() if isinstance(test_paths, str) else test_paths),
            "tests",
            "test",
            "testing",
        ]
        existing = (
            name
            for name in names
            if "test" in name and ".." not in name and (self.folder / name).is_dir()
        )
        return Path(next(existing, "tests")).as_posix()

    def workspace_members(self) -> list[Path]:
        def folders(key: str) -> set[Path]:
            patterns = self.get(f"tool.uv.workspace.{key}", list)
            return {
                path for pattern in patterns if pattern != "." for path in self.folder.glob(pattern)
            }

        members = folders("members") - folders("exclude")
        return sorted(member for member in members if (member / "pyproject.toml").is_file())

    def with_script(self, name: str, target: str) -> bytes:
        """Return the file with one more script, and with every other byte as it was."""
        import tomlkit

        is_poetry = not self.get("project.scripts") and (
            self.get("tool.poetry.scripts") or not self.get("project")
        )
        path = ["tool", "poetry", "scripts"] if is_poetry else ["project", "scripts"]
        old_text = self.source.decode("utf-8-sig")
        document, expected = tomlkit.parse(old_text), tomllib.loads(old_text)
        tomlkit_text = document.as_string()
        for root in (document, expected):
            set_value(root, [*path, name], target)
        new_text = with_same_insertion(old_text, tomlkit_text, document.as_string())
        with suppress(tomllib.TOMLDecodeError):
            if tomllib.loads(new_text) == expected:
                return (
                    self.source.removesuffix(old_text.encode()) + new_text.encode()
                )  # with any BOM
        message = "Cannot add a script to pyproject.toml without changing its other lines."
        hint = f"Move the scripts into a plain [{'.'.join(path)}] table, then run it again."
        raise CliError(message, code="unsupported_project", hint=hint)


def set_value(table: Any, path: list[str], value: object) -> None:
    """Set a nested key. New tables are added complete: tomlkit may lose a later change to one."""
    first, *rest = path
    if rest and first in table:
        return set_value(table[first], rest, value)
    for key in reversed(rest):
        value = {key: value}
    table[first] = value


def common_prefix_length(one: str, other: str) -> int:
    """Return the length of the prefix that two texts have in common."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))


def with_same_insertion(original: str, before: str, after: str) -> str:
    """Insert into `original` the text that turned `before` into `after`, at the same place.

    `before` is `original` as tomlkit writes it, which may have tables in another order. So the
    place is found by the text that precedes it, back to the last table header.
    """
    start = common_prefix_length(before, after)
    suffix_length = common_prefix_length(before[start:][::-1], after[start:][::-1])
    newline = "\r\n" if "\r\n" in original else "\n"
    added = re.sub(r"\r?\n", newline, after[start : len(after) - suffix_length])
    preceding = before[before.rfind("\n[", 0, max(start - 2, 0)) + 1 : start]
    head, anchor, tail = original.partition(preceding)
    return head + anchor + added + tail
