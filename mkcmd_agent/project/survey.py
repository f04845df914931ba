"""What a project's commands are, learnt by loading them in a process of their own."""

import json
import tempfile
from pathlib import Path
from typing import NamedTuple

from mkcmd_agent.project.layout import Project
from mkcmd_agent.runtime.core import CliError, Context, Record

PROBE = Path(__file__).with_name("probe.py")
TIMEOUT_SECONDS = 120
KEPT_VARIABLES = ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
# `ctx.exec` can only add to the environment, so this steps in between to empty it.
EMPTY_ENVIRONMENT = f"""
import os, subprocess, sys
env = {{name: os.environ[name] for name in {KEPT_VARIABLES} if name in os.environ}}
env.update(dict.fromkeys(["HOME", "USERPROFILE"], os.getcwd()))
sys.exit(subprocess.call(sys.argv[1:], env=env))
"""


class Survey(NamedTuple):
    name: str
    routes: list[str]
    records: dict[str, Record]  # by route
    faults: dict[str, str]  # by route, for those that have no record
    groups: dict[str, str]
    examples: list[tuple[str, str, str]]  # those that do not parse: route, example, why


class Unloadable(Exception):
    def __init__(self, reason: str, route: str | None) -> None:
        self.reason, self.route = reason, route


def survey(
    ctx: Context, project: Project, stage: Path | None = None, *, sterile: bool = False
) -> Survey:
    """`stage` holds the dependencies. `sterile` takes the project from there too, and so hides the
    checkout from the commands, as well as this machine's variables, home and working folder.
    """
    python = project.python()
    argv: list[str | Path] = [python, "-B", "-P", PROBE, project.package]
    argv += [] if sterile else [project.root / "src"]
    argv += [stage] if stage else []
    if sterile:
        argv[:0] = [python, "-c", EMPTY_ENVIRONMENT]
    try:
        with tempfile.TemporaryDirectory() as empty:
            folder = empty if sterile else project.root
            done = ctx.exec(argv, cwd=folder, timeout=TIMEOUT_SECONDS, check=False)
    except CliError as error:
        raise Unloadable(error.message, None) from None
    lines = [line for line in done.stdout.split("\n") if line.startswith('{"')]
    last = json.loads(lines[-1]) if lines else {}
    if "records" in last:
        return Survey(**last)
    said = done.stderr.strip().rpartition("\n")[2]
    raise Unloadable(f"Python exited with status {done.returncode}. {said}", last.get("loading"))
