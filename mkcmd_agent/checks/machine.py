"""Commands that are declared differently on another machine, say with a token as their default."""

from collections.abc import Iterator

from mkcmd_agent.checks.findings import Code
from mkcmd_agent.project.layout import Project
from mkcmd_agent.project.modules import defaults_from_environment
from mkcmd_agent.project.survey import Survey
from mkcmd_agent.results import Finding


def machine_dependent_routes(survey: Survey, sterile: Survey) -> list[str]:
    return [route for route, each in survey.records.items() if sterile.records.get(route) != each]


def machine_findings(
    project: Project, routes: list[str], dependent: list[str]
) -> Iterator[Finding]:
    """They never show a value, which may be a secret."""
    differing = set(dependent)
    for route in routes:
        file = project.module_file(route)
        spellings = [
            f'`{name}: Annotated[TYPE, Param(env="{variable}")]`'
            for name, variable in defaults_from_environment((project.root / file).read_bytes())
        ]
        message = f"`{route}` depends on this machine, so listings will import it."
        if spellings:
            advice = f"Write {' and '.join(spellings)}, with `secret=True` for a token."
            yield Code.MACHINE_DEPENDENT.found(file, f"{message} {advice}")
        elif route in differing:
            yield Code.MACHINE_DEPENDENT.found(file, message)
