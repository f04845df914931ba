"""What the generator's commands return. These types are their output schemas."""

from typing import Literal, NotRequired, TypedDict


class Initialised(TypedDict):
    name: str
    bin: str
    package: str
    dir: str
    dryRun: bool
    files: list[str]
    backups: NotRequired[list[str]]
    next: list[str]


class Added(TypedDict):
    command: str
    dryRun: bool
    files: list[str]
    removed: NotRequired[list[str]]
    backups: NotRequired[list[str]]
    next: list[str]


class Finding(TypedDict):
    code: str
    severity: Literal["error", "warning"]
    file: str
    message: str
    fix: str


class Checked(TypedDict):
    commands: int
    findings: list[Finding]
    registered: NotRequired[list[str]]


class Upgraded(TypedDict):
    previous: str | None
    version: str
    dryRun: bool
    files: list[str]
    removed: list[str]
    backups: list[str]


class Built(TypedDict):
    wheel: str
    pyz: str
    binary: NotRequired[str]
    warnings: list[str]


def render_checked(result: Checked) -> str:
    lines = [f"registered: {route}" for route in result.get("registered", ())]
    for found in result["findings"]:
        lines.append(f"{found['file']}: {found['severity']} {found['code']}: {found['message']}")
        lines.append(f"  fix: {found['fix']}")
    errors = sum(found["severity"] == "error" for found in result["findings"])
    warnings = len(result["findings"]) - errors
    lines.append(f"commands: {result['commands']}, errors: {errors}, warnings: {warnings}")
    return "\n".join(lines)
