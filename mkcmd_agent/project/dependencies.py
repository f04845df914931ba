"""Installing a project's dependencies into a folder, at the versions that it was tested with."""

import json
import shutil
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mkcmd_agent.project.environment import run_tool, uv
from mkcmd_agent.project.layout import Project
from mkcmd_agent.runtime.core import CliError, Context

OTHER_LOCK_FILES = ("pylock.toml", "poetry.lock", "pdm.lock")
HINT = "Fix what uv reports. If the dependencies have changed, lock or install them again."


@contextmanager
def dependencies_of(ctx: Context, project: Project) -> Iterator[Path | None]:
    """Yield a temporary folder with a project's dependencies, or None if it has a .venv."""
    if project.has_environment():
        yield None
        return
    with tempfile.TemporaryDirectory() as scratch:
        # Install an existing package too, since it may read its own metadata when it is imported.
        install_dependencies(
            ctx, project, Path(scratch), code="install_failed", with_project=project.is_embedded
        )
        yield Path(scratch)


def install_dependencies(
    ctx: Context, project: Project, folder: Path, *, code: str, with_project: bool = False
) -> None:
    """Install a project's dependencies into a folder. A failure is a CliError with this `code`."""
    folder.mkdir(exist_ok=True)
    if not (project.has_dependencies or with_project):
        return
    with tempfile.TemporaryDirectory() as scratch:
        pins = Path(scratch) / "pins.txt"
        pins.write_text("\n".join(tested_versions(ctx, project, code)), "utf-8")
        argv = uv("pip", "install", "--python", project.python(), "--target", folder)
        argv += ["--no-editable", "--link-mode", "copy", "--requirements", "pyproject.toml"]
        argv += ["."] if with_project else []
        # The constraints file is given as a URI, since uv would split a path at its spaces.
        run_tool(ctx, [*argv, "--constraints", pins.as_uri()], project.root, code=code, hint=HINT)
    shutil.rmtree(folder / "bin", ignore_errors=True)
    for local in (folder / ".lock", *folder.glob("*.dist-info/direct_url.json")):
        local.unlink(missing_ok=True)  # a direct URL may hold a path or a password


def tested_versions(ctx: Context, project: Project, code: str) -> list[str]:
    """Return the version pins from the project's lock file, or else from its environment."""
    if (project.workspace / "uv.lock").is_file():
        argv = uv("export", "--frozen", "--no-hashes", "--no-emit-local", "--no-default-groups")
    elif locks := [file for name in OTHER_LOCK_FILES if (file := project.root / name).is_file()]:
        return read_lock_file_pins(locks[0], code)
    elif project.has_environment():
        return installed_versions(ctx, project, code)
    else:
        return []
    return run_tool(ctx, argv, project.root, code=code, hint=HINT).splitlines()


def installed_versions(ctx: Context, project: Project, code: str) -> list[str]:
    """Return a pin for each installed package. An editable one is pinned to its folder."""

    def run_uv_pip(*words: str) -> str:
        argv = uv("pip", *words, "--python", project.python())
        return run_tool(ctx, argv, project.root, code=code, hint=HINT)

    pins = run_uv_pip("freeze", "--exclude-editable").splitlines()
    for package in json.loads(run_uv_pip("list", "--editable", "--format", "json")):
        pins.append(f"{package['name']} @ {Path(package['editable_project_location']).as_uri()}")
    return pins


def read_lock_file_pins(lock: Path, code: str) -> list[str]:
    """Return a `name==version` pin for each package in a pylock, Poetry or PDM lock file.

    If the file is invalid, raise a CliError with this `code`.
    """
    try:
        table = tomllib.loads(lock.read_text("utf-8-sig"))
    except ValueError as error:
        raise CliError(f"Cannot read {lock}: {error}.", code=code, hint=HINT) from None
    packages = [
        package
        for package in table.get("package", table.get("packages", []))
        if "version" in package
    ]
    counts = Counter(package["name"] for package in packages)
    pins = []
    for package in packages:
        pin, marker = (
            f"{package['name']}=={package['version']}",
            package.get("marker", package.get("markers")),
        )
        if isinstance(marker, str) and counts[package["name"]] > 1:  # versions vary by platform
            pin += f" ; {marker}"
        pins.append(pin)
    return pins
