"""Comparing the registry with the files in commands/, without importing any."""

from collections.abc import Iterator
from typing import NamedTuple

from mkcmd_agent.checks.findings import Code
from mkcmd_agent.project.layout import Project
from mkcmd_agent.project.modules import defines_run
from mkcmd_agent.results import Finding
from mkcmd_agent.runtime.core.declare.routes import module_key, route_problem, routes_by_module


def route_findings(project: Project, routes: list[str]) -> tuple[list[Finding], list[str]]:
    """Return the problems with the routes, and the routes that have none."""
    findings, usable = [], []
    valid = []
    for route in routes:
        if problem := route_problem(route):
            findings.append(Code.INVALID_ROUTE.found(project.registry, f"`{route}`: {problem}."))
        else:
            valid.append(route)
    for route, *others in routes_by_module(valid).values():
        stem = project.stem(route)
        file = project.module_file(route)
        if others:
            names = " and ".join(f"`{name}`" for name in (route, *others))
            findings.append(
                Code.ROUTE_COLLISION.found(project.registry, f"{names} would use the same module.")
            )
        elif file != f"{stem}.py" and (project.root / f"{stem}.py").exists():
            message = f"{stem}.py conflicts with the folder {stem}/; move it to {stem}/index.py."
            findings.append(Code.ROUTE_COLLISION.found(f"{stem}.py", message))
        elif not (project.root / file).exists():
            findings.append(Code.MISSING_MODULE.found(file, f"The route `{route}` has no module."))
        else:
            usable.append(route)
    return findings, usable


class Orphan(NamedTuple):
    """A command's module that is not in the registry."""

    file: str
    route: str | None  # the route that it needs, if the file's name allows one

    def finding(self) -> Finding:
        if self.route is None:
            return Code.INVALID_ROUTE.found(
                self.file, "This file's name cannot be a command's name."
            )
        message = f"This module is not in COMMANDS; its route would be `{self.route}`."
        return Code.UNREGISTERED_MODULE.found(self.file, message)


def orphans(project: Project, routes: list[str]) -> Iterator[Orphan]:
    """Yield each module in commands/ that defines `run` but has no route in the registry."""
    folder = project.root / project.commands
    registered_modules = {module_key(route) for route in routes if not route_problem(route)}
    for path in sorted(folder.rglob("*.py")):
        parts = path.relative_to(folder).with_suffix("").parts
        key = ".".join(parts).removesuffix(".index")
        is_helper = any(part.startswith(("_", ".")) for part in parts)
        if (
            key in registered_modules
            or is_helper
            or not (path.is_file() and defines_run(path.read_bytes()))
        ):
            continue
        route = " ".join(word.removesuffix("_").replace("_", "-") for word in key.split("."))
        has_dot = any("." in part for part in parts)
        route_leads_here = not has_dot and not route_problem(route) and module_key(route) == key
        yield Orphan(path.relative_to(project.root).as_posix(), route if route_leads_here else None)
