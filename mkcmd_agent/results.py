"""What the generator's commands return. These types are their output schemas."""

from typing import Any, Literal, NotRequired, TypedDict

from mkcmd_agent.runtime.core import Layout, one_line
from mkcmd_agent.runtime.core.cli.render import default_text

DEFAULT_DESCRIPTION = "A command-line tool."


class Added(TypedDict):
    command: str
    dryRun: bool
    files: list[str]
    removed: NotRequired[list[str]]
    backups: NotRequired[list[str]]
    next: list[str]


class Skipped(TypedDict):
    operation: str
    reason: str


class ByVerb(TypedDict):
    """A command whose effect is not the one that its method says."""

    command: str
    operation: str
    effect: Literal["read", "write", "destroy"]


class Imported(TypedDict):
    commands: int
    dryRun: bool
    files: list[str]
    removed: list[str]
    edited: list[str]
    backups: list[str]
    skipped: list[Skipped]
    byVerb: list[ByVerb]
    setup: str
    variables: list[str]
    next: list[str]


class ApiSummary(TypedDict):
    commands: int
    skipped: list[Skipped]
    byVerb: list[ByVerb]
    setup: str
    variables: list[str]


class Initialised(TypedDict):
    name: str
    bin: str
    package: str
    dir: str
    dryRun: bool
    files: list[str]
    backups: NotRequired[list[str]]
    api: NotRequired[ApiSummary]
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


class Documented(TypedDict):
    commands: int
    dryRun: bool
    files: list[str]
    backups: list[str]


class UpgradeStep(TypedDict):
    version: str
    change: str
    action: str


class Upgraded(TypedDict):
    previous: str | None
    version: str
    dryRun: bool
    files: list[str]
    removed: list[str]
    backups: list[str]
    steps: list[UpgradeStep]
    notes: list[str]


class Built(TypedDict):
    wheel: str
    pyz: str
    binary: NotRequired[str]
    binaryDir: NotRequired[str]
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


def render_upgraded(result: Upgraded) -> str:
    would_be = "would be " if result["dryRun"] else ""
    lines = [f"{would_be}written: {file}" for file in result["files"]]
    lines += [f"{would_be}removed: {file}" for file in result["removed"]]
    lines += [f"{would_be}backed up: {file}" for file in result["backups"]]
    lines = lines or ["Everything is up to date."]
    versions = f"version: {result['version']}, previous: {result['previous'] or 'unknown'}"
    lines.append(versions + (" (a dry run)" if result["dryRun"] else ""))
    for version in dict.fromkeys(step["version"] for step in result["steps"]):
        lines += ["", f"Changes in {version} that may affect your code or its callers:"]
        for step in result["steps"]:
            if step["version"] == version:
                lines += [f"- {step['change']}", f"  What to do: {step['action']}"]
    return "\n".join([*lines, *(f"\nnote: {note}" for note in result["notes"])])


def render_imported(result: Imported) -> str:
    lines = [f"skipped {each['operation']}: {each['reason']}" for each in result["skipped"]]
    for each in result["byVerb"]:
        kinds = {"destroy": "destructive", "write": "not read-only", "read": "read-only"}
        kind = kinds[each["effect"]]
        lines.append(f"{kind}, by its verb or api.toml: {each['command']} ({each['operation']})")
    lines += [f"edited, so left alone: {file}" for file in result["edited"]]
    lines += [f"backed up: {file}" for file in result["backups"]]
    written, removed = len(result["files"]), len(result["removed"])
    counts = f"commands: {result['commands']}, files written: {written}, removed: {removed}"
    lines.append(counts + (" (a dry run)" if result["dryRun"] else ""))
    lines.append(f"settings: {', '.join(result['variables'])}, read by {result['setup']}")
    return "\n".join(map(one_line, [*lines, *(f"next: {line}" for line in result["next"])]))


def render_initialised(result: Initialised) -> str:
    """An API has too many files to list."""
    if "api" not in result:
        return default_text(result, Layout())
    own: Any = {key: result.get(key, []) for key in ("dryRun", "files", "backups", "next")}
    return render_imported(own | result["api"] | {"removed": [], "edited": []})
