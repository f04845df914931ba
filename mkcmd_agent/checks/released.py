"""`check --against`: comparing today's commands with a saved `describe`."""

import json
from collections.abc import Iterator
from pathlib import Path

from mkcmd_agent.checks.compatibility import breaks, default_breaks
from mkcmd_agent.checks.findings import Code
from mkcmd_agent.project.inspection import Inspection
from mkcmd_agent.project.layout import Project
from mkcmd_agent.results import Finding
from mkcmd_agent.runtime.core import CommandRecord, UsageError, record_route
from mkcmd_agent.runtime.core.declare.routes import Program, route_name

MAX_SAVED_BYTES = 64 * 1024 * 1024
Released = dict[str, CommandRecord | None]  # by name; None for a command that was broken


def read_released(file: Path, project: Project) -> Released:
    """Read the commands from a saved `describe` output. Raise UsageError if it is invalid."""
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_SAVED_BYTES + 1)
        if len(data) > MAX_SAVED_BYTES:
            raise ValueError("it is over 64 MiB")
        released: Released = {}
        for entry in json.loads(data)["commands"]:
            record = released[entry["name"].strip()] = None if "error" in entry else entry
            if record:
                breaks(record, record)  # fails now if a key that a comparison needs is missing
        return released
    except OSError as error:
        reason = str(error.strerror)
    except json.JSONDecodeError as error:
        reason = f"it is not JSON ({error})"
    except (ValueError, RecursionError) as error:
        reason = str(error)
    except (LookupError, TypeError, AttributeError):
        reason = "it is not the output of `describe`"
    describe = Program(project.bin, is_single=project.is_single).call_of("describe")
    hint = f"Save one with `{describe} > FILE`."
    raise UsageError(f"Cannot read {file} for --against: {reason}.", hint)


def breaking_changes(
    project: Project, inspection: Inspection, released: Released, machine_dependent: set[str]
) -> Iterator[Finding]:
    """Yield a finding for each change since the `released` commands that can break a caller."""
    current = {
        record["name"]: record for record in inspection.records.values() if record.get("cli", True)
    }
    broken = set(map(route_name, inspection.problems))  # each has its own finding
    for name, old in released.items():
        if name not in current and name not in broken:
            yield Code.COMMAND_REMOVED.found(project.registry, f"`{name}` is gone.")
        elif old and name in current:
            changes = breaks(old, current[name])
            # Defaults that depend on the machine cannot be compared with saved ones.
            if record_route(current[name]) not in machine_dependent:
                changes += default_breaks(old, current[name])
            for change in changes:
                yield change.code.found(project.module_file(name), f"`{name}`: {change.change}.")
