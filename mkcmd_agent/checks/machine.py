"""Commands whose declaration depends on the machine, such as a default read from the
environment.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mkcmd_agent.checks.findings import Code
from mkcmd_agent.project.inspection import Inspection
from mkcmd_agent.project.layout import Project
from mkcmd_agent.project.modules import defaults_from_environment
from mkcmd_agent.results import Finding
from mkcmd_agent.runtime.core import CommandRecord


def machine_dependent_routes(inspection: Inspection, isolated: Inspection) -> list[str]:
    """Return the routes whose records change when this machine's environment is hidden."""
    return [
        route
        for route, record in inspection.records.items()
        if isolated.records.get(route) != record
    ]


def portable_record(
    record: CommandRecord, elsewhere: CommandRecord | None, module: Path
) -> CommandRecord:
    """Return a record without what may have come from this machine, so that it can be published.

    If the command does not load elsewhere, only the text that its module spells out is safe.
    """
    source = "" if elsewhere else " ".join(module.read_text("utf-8", "replace").split())
    portable: CommandRecord = common_part(record, elsewhere or spelled_out(record, source))
    portable["usage"] = portable["usage"] or record["name"]
    return portable


def spelled_out(value: Any, source: str) -> Any:
    """Return a JSON value with only its names, and the strings that are in `source`."""
    if isinstance(value, dict):
        return {
            key: part if key in ("name", "short", "type") else spelled_out(part, source)
            for key, part in value.items()
            if key != "default"
        }
    if isinstance(value, list):
        return [spelled_out(part, source) for part in value]
    return value if isinstance(value, str) and " ".join(value.split()) in source else None


def common_part(own: Any, other: Any) -> Any:
    """Return what two JSON values agree on. Text that differs becomes empty, and the rest goes."""
    if own == other or isinstance(own, bool):
        return own
    if isinstance(own, dict):
        others = other if isinstance(other, dict) else {}
        parts = {key: common_part(part, others.get(key)) for key, part in own.items()}
        for key in ("default", "choices"):  # a part of these would pass for the whole
            if others.get(key) != own.get(key):
                parts.pop(key, None)
        return {key: part for key, part in parts.items() if part is not None and key in others}
    if isinstance(own, list):
        items = other if isinstance(other, list) else []
        named = {part.get("name"): part for part in items if isinstance(part, dict)}
        return [
            common_part(part, named.get(part.get("name"))) if isinstance(part, dict) else part
            for part in own
            if (part.get("name") in named if isinstance(part, dict) else part in items)
        ]
    return "" if isinstance(own, str) else None


def machine_findings(
    project: Project, routes: list[str], dependent: list[str]
) -> Iterator[Finding]:
    """Yield a warning for each command whose declaration depends on the machine.

    The warning never shows a value, which may be a secret.
    """
    differing = set(dependent)
    for route in routes:
        file = project.module_file(route)
        hints = [
            f'`{name}: Annotated[TYPE, Param(env="{variable}")]`'
            for name, variable in defaults_from_environment((project.root / file).read_bytes())
        ]
        message = (
            f"`{route}` is declared differently on other machines, so `build` cannot store its"
            " help."
        )
        if hints:
            advice = (
                f"A default reads an environment variable. Write {' and '.join(hints)}, with"
                " `secret=True` for a token."
            )
            yield Code.MACHINE_DEPENDENT.found(file, f"{message} {advice}")
        elif route in differing:
            yield Code.MACHINE_DEPENDENT.found(file, message)
