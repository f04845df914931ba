"""`check --against`: a saved `describe`, and what today's commands break of it."""

import json
from collections.abc import Iterator
from pathlib import Path

from mkcmd_agent.checks.compatibility import breaks, default_breaks
from mkcmd_agent.checks.findings import Code
from mkcmd_agent.project.layout import Project
from mkcmd_agent.project.survey import Survey
from mkcmd_agent.results import Finding
from mkcmd_agent.runtime.core import Record, UsageError, route_name, route_of

MAX_SAVED_BYTES = 64 * 1024 * 1024
Released = dict[str, Record | None]  # by name; None for a command that was broken


def read_released(file: Path, program: str) -> Released:
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_SAVED_BYTES + 1)
        if len(data) > MAX_SAVED_BYTES:
            raise ValueError("it is over 64 MiB")
        released: Released = {}
        for entry in json.loads(data)["commands"]:
            record = released[entry["name"].strip()] = None if "error" in entry else entry
            if record:
                breaks(record, record)  # touches all that a comparison needs
        return released
    except OSError as error:
        reason = str(error.strerror)
    except json.JSONDecodeError as error:
        reason = f"it is not JSON ({error})"
    except (ValueError, RecursionError) as error:
        reason = str(error)
    except (LookupError, TypeError, AttributeError):
        reason = "it is not the output of `describe`"
    hint = f"Save one with `{program} describe > FILE`."
    raise UsageError(f"Cannot read {file} for --against: {reason}.", hint)


def breaking_changes(
    project: Project, survey: Survey, released: Released, machine_dependent: set[str]
) -> Iterator[Finding]:
    current = {each["name"]: each for each in survey.records.values() if each.get("cli", True)}
    broken = set(map(route_name, survey.faults))  # each has its own finding
    for name, old in released.items():
        if name not in current and name not in broken:
            yield Code.COMMAND_REMOVED.found(project.registry, f"`{name}` is gone.")
        elif old and name in current:
            found = breaks(old, current[name])
            if route_of(current[name]) not in machine_dependent:  # else defaults differ anyway
                found += default_breaks(old, current[name])
            for each in found:
                yield each.code.found(project.module_file(name), f"`{name}`: {each.change}.")
