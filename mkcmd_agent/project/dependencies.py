"""Installing a project's dependencies into a folder, at the versions that it was tested with."""

import json
import shutil
import tempfile
import tomllib
from collections import Counter
from pathlib import Path

from mkcmd_agent.project.environment import run_tool, uv
from mkcmd_agent.project.layout import Project
from mkcmd_agent.runtime.core import CliError, Context

OTHER_LOCK_FILES = ("pylock.toml", "poetry.lock", "pdm.lock")
HINT = "Fix what uv reports. If the dependencies have changed, lock or install them again."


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
        # uv would split a path at its spaces.
        run_tool(ctx, [*argv, "--constraints", pins.as_uri()], project.root, code=code, hint=HINT)
    shutil.rmtree(folder / "bin", ignore_errors=True)
    for local in (folder / ".lock", *folder.glob("*.dist-info/direct_url.json")):
        local.unlink(missing_ok=True)  # a direct URL may hold a path or a password


def tested_versions(ctx: Context, project: Project, code: str) -> list[str]:
    """Return the version pins from the project's lock file, or else from its environment."""
    if (project.workspace / "uv.lock").is_file():
        argv = uv("export", "--frozen", "--no-hashes", "--no-emit-local", "--no-default-groups")
    elif locks := [file for name in OTHER_LOCK_FILES if (file := project.root / name).is_file()]:
        return versions_in(locks[0], code)
    elif project.has_environment():
        return installed_versions(ctx, project, code)
    else:
        return []
    return run_tool(ctx, argv, project.root, code=code, hint=HINT).splitlines()


def installed_versions(ctx: Context, project: Project, code: str) -> list[str]:
    """Return a pin for each installed package. An editable one is pinned to its folder."""

    def ask(*words: str) -> str:
        argv = uv("pip", *words, "--python", project.python())
        return run_tool(ctx, argv, project.root, code=code, hint=HINT)

    pins = ask("freeze", "--exclude-editable").splitlines()
    for each in json.loads(ask("list", "--editable", "--format", "json")):
        pins.append(f"{each['name']} @ {Path(each['editable_project_location']).as_uri()}")
    return pins


def versions_in(lock: Path, code: str) -> list[str]:
    try:
        table = tomllib.loads(lock.read_text("utf-8-sig"))
    except ValueError as error:
        raise CliError(f"Cannot read {lock}: {error}.", code=code, hint=HINT) from None
    packages = [
        each for each in table.get("package", table.get("packages", [])) if "version" in each
    ]
    counts = Counter(each["name"] for each in packages)
    pins = []
    for each in packages:
        pin, marker = f"{each['name']}=={each['version']}", each.get("marker", each.get("markers"))
        if isinstance(marker, str) and counts[each["name"]] > 1:  # one for each Python or system
            pin += f" ; {marker}"
        pins.append(pin)
    return pins
