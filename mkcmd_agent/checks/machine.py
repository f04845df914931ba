"""Commands whose declaration depends on the machine, such as a default read from the
environment.
"""

from collections.abc import Iterator

from mkcmd_agent.checks.findings import Code
from mkcmd_agent.project.inspection import Inspection
from mkcmd_agent.project.layout import Project
from mkcmd_agent.project.modules import defaults_from_environment
from mkcmd_agent.results import Finding


def machine_dependent_routes(inspection: Inspection, isolated: Inspection) -> list[str]:
    """Return the routes whose records change when this machine's environment is hidden."""
    return [
        route
        for route, record in inspection.records.items()
        if isolated.records.get(route) != record
    ]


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
