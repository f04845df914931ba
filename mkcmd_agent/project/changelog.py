"""The upgrade steps in the generator's own CHANGELOG.md."""

import re
from pathlib import Path

from mkcmd_agent.project.runtime_files import version_numbers
from mkcmd_agent.results import UpgradeStep

PACKAGE = Path(__file__).parents[1]
# A wheel carries it inside the package; a checkout has it beside.
CHANGELOG = next(filter(Path.exists, [PACKAGE / "CHANGELOG.md", PACKAGE.parent / "CHANGELOG.md"]))


def steps_since(previous: str) -> list[UpgradeStep]:
    """Return the table rows of each later release, oldest release first."""
    releases = re.findall(r"(?ms)^## ([\d.]+)\n(.*?)(?=^## |\Z)", CHANGELOG.read_text("utf-8"))
    return [
        {"version": version, "change": change, "action": action}
        for version, text in reversed(releases)
        if version_numbers(version) > version_numbers(previous)
        for change, action in re.findall(r"(?m)^\| (.*) \| (.*) \|$", without_links(text))[1:]
    ]


def without_links(text: str) -> str:
    return re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", text)
