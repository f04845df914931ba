"""Inspecting a project's commands by loading them in a separate process."""

import json
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from mkcmd_agent.project.layout import Project
from mkcmd_agent.runtime.core import CliError, CommandRecord, Context

PROBE = Path(__file__).with_name("probe.py")
ELSEWHERE = PROBE.with_name("probe_elsewhere.py")
TIMEOUT_SECONDS = 120
KEPT_VARIABLES = ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
# A script that runs a command in an almost empty environment. `ctx.exec` can only add variables.
EMPTY_ENVIRONMENT = f"""
import os, subprocess, sys
env = {{name: os.environ[name] for name in {KEPT_VARIABLES} if name in os.environ}}
env.update(HOME=os.getcwd(), USERPROFILE=os.getcwd(), USER="nobody", TZ=sys.argv[1])
sys.exit(subprocess.call(sys.argv[2:], env=env))
"""


class Inspection(NamedTuple):
    name: str
    version: str
    routes: list[str]
    records: dict[str, CommandRecord]  # by route, with even the defaults that a listing would hide
    problems: dict[str, str]  # by route, for those that have no record
    groups: dict[str, str]
    examples: list[tuple[str, str, str]]  # those that do not parse: route, example, why


class Unloadable(Exception):
    """The project could not be loaded. `route` is the command that was being imported, if any."""

    def __init__(self, reason: str, route: str | None) -> None:
        self.reason, self.route = reason, route


def inspect_project(ctx: Context, project: Project, dependencies: Path | None) -> Inspection:
    """Load a project's commands in a separate process, and return what was found."""
    source = project.root / project.import_root
    return run_probe(ctx, probe_argv(project, source, dependencies), project.root)


def inspect_isolated(
    ctx: Context, project: Project, source: Path, dependencies: Path | None
) -> Inspection:
    """Inspect a copy of the source as if on another machine, with other files and variables.

    If it does not load that way, return an empty Inspection.
    """
    other_day_timezone = "XXX+24" if time.localtime().tm_gmtoff >= 0 else "XXX-24"
    argv: list[str | Path] = [project.python(), "-S", "-c", EMPTY_ENVIRONMENT, other_day_timezone]
    argv += probe_argv(project, source, dependencies, ELSEWHERE)
    try:
        with tempfile.TemporaryDirectory() as empty_folder:
            return run_probe(ctx, argv, Path(empty_folder))
    except Unloadable:
        return Inspection("", "", [], {}, {}, {}, [])


def probe_argv(
    project: Project, source: Path, dependencies: Path | None, script: Path = PROBE
) -> list[str | Path]:
    """Return the command line that runs probe.py on the project's package in `source`."""
    # Without a .venv, the generator's Python is used, and -S hides the generator's libraries.
    isolation = [] if project.has_environment() else ["-S"]
    folders = filter(None, [source, dependencies])
    return [project.python(), *isolation, "-B", "-P", script, project.package, *folders]


def run_probe(ctx: Context, argv: list[str | Path], folder: Path) -> Inspection:
    """Run probe.py and return its report. Raise Unloadable if it stops before the end."""
    try:
        process = ctx.exec(argv, cwd=folder, timeout=TIMEOUT_SECONDS, check=False)
    except CliError as error:
        raise Unloadable(error.message, None) from None
    json_lines = [line for line in process.stdout.split("\n") if line.startswith('{"')]
    last_report = json.loads(json_lines[-1]) if json_lines else {}
    if "records" in last_report:
        return Inspection(**last_report)
    last_error_line = process.stderr.strip().rpartition("\n")[2]
    raise Unloadable(
        f"Python exited with status {process.returncode}. {last_error_line}",
        last_report.get("loading"),
    )
