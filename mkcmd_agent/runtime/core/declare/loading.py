"""Where commands come from: a project's package, and the built-in ones."""

from __future__ import annotations

import os
import sys

from ..base.errors import InvalidCommand
from ..base.redaction import environment_values, register_secret
from ..base.shims import ABSENT, import_module
from ..base.text import exception_text
from ..types.docstrings import Docstring
from .commands import Command
from .functions import Setup
from .parameters import ParameterFlag
from .routes import (
    BUILT_IN_WORDS,
    CORE_ROUTES,
    is_in_group,
    module_key,
    module_path,
    parent_groups,
    route_name,
    route_problem,
    routes_by_module,
)
from .signature import Signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import ModuleType
    from typing import Any

SURFACE_ROUTES = ["completions", "mcp serve", "mcp config", "skill"]


def import_route(package: str, route: str) -> ModuleType | None:
    """Import a route's module; None if there is no such file."""
    name = package
    try:
        module: ModuleType = import_module(name)
        for part in module_path(route):
            scope, name = vars(module), f"{name}.{part}"
            shadowed = scope.get(part, ABSENT)
            module = import_module(name)
            # Importing `list.py` binds `list` in its package, which would break `list[str]` there.
            if shadowed is not ABSENT:
                scope[part] = shadowed
            elif hasattr(sys.modules["builtins"], part):
                scope.pop(part, None)
        return module
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and error.name == name:
            return None
        problem = f"importing it failed with {exception_text(error)}"
        for text in environment_values():  # any may be a secret that the module did not declare yet
            if text in problem and not os.path.isabs(text) and not isinstance(error, ImportError):
                register_secret(text)
        raise InvalidCommand(name.replace(".", "/") + ".py", problem) from error


def setups_in(module: ModuleType | None, *, defined_there: bool = False) -> list[Any]:
    """Return the `@setup` functions in a module. With `defined_there`, skip imported ones."""
    members = vars(module).values() if module else ()
    functions = {
        function: None
        for function in members
        if type(function) is type(setups_in) and "__setup__" in vars(function)
    }
    return [
        function
        for function in functions
        if not defined_there or sys.modules.get(function.__module__) is module
    ]


class CommandSource:
    """A source of commands, which loads each once. A subclass implements `routes` and `read`."""

    def __init__(self, package: str = "") -> None:
        self.package = package  # where the docstrings of its groups are
        self.loaded: dict[str, Command | InvalidCommand] = {}
        self.by_first_word: dict[str, list[str]] = {}

    def routes(self) -> Sequence[str]:
        raise NotImplementedError

    def read(self, route: str) -> Command:
        raise NotImplementedError

    def setups_of(self, group: str) -> list[Setup]:
        """Return the setups that run for the commands of a group, outermost first."""
        return []

    def has_module(self, name: str) -> bool:
        """Whether a command's module exists, even if it is not registered."""
        module = import_route(self.package, "") if self.package else None
        paths = [
            os.path.join(folder, *module_path(name)) for folder in getattr(module, "__path__", ())
        ]
        return not route_problem(name) and any(os.path.isfile(f"{path}.py") for path in paths)

    def shared_flags(self, words: list[str]) -> dict[str, ParameterFlag]:
        """Return the flags of the program's setup, and of each group that these words may name."""
        groups = {""}
        for route in (route for word in words for route in self.starting_with(word)):
            groups.update(
                parent
                for parent in parent_groups(route_name(route))
                if set(parent.split()) <= set(words)
            )
        flags: dict[str, ParameterFlag] = {}
        for group in sorted(groups):
            try:
                for setup in self.setups_of(group):
                    flags |= {
                        flag.text: flag
                        for parameter in setup.own.values()
                        for flag in parameter.flags()
                    }
            except InvalidCommand:
                if not group:  # a group's own commands report its error
                    raise
        return flags

    def try_loading(self, route: str) -> Command | InvalidCommand:
        """Load a command, and return the error instead of raising it."""
        if route not in self.loaded:
            try:
                self.loaded[route] = self.read(route)
            except InvalidCommand as error:
                self.loaded[route] = error
        return self.loaded[route]

    def load(self, route: str) -> Command:
        """Load a command, or raise InvalidCommand. A failure is not cached."""
        outcome = self.try_loading(route)
        if isinstance(outcome, InvalidCommand):
            del self.loaded[route]  # the author may fix it while an MCP server is running
            raise outcome
        return outcome

    def starting_with(self, word: str) -> list[str]:
        """Return the routes whose first word is `word`."""
        if not self.by_first_word:
            for route in self.routes():
                self.by_first_word.setdefault(route.partition(" ")[0], []).append(route)
        return self.by_first_word.get(word, [])

    def routes_in(self, groups: Sequence[str]) -> list[str]:
        """Return the routes of the commands that have one of these names, or lie inside them."""
        routes = self.routes()
        return [
            route
            for route in routes
            if any(is_in_group(route_name(route), group) for group in groups)
        ]

    def group_summary(self, group: str) -> str:
        """Return the summary from a group's docstring, or "" if the group cannot be imported."""
        try:
            module = import_route(self.package, group)
        except InvalidCommand:
            return ""  # each of its commands reports the fault
        return Docstring(module.__doc__).summary if module else ""


class PackageCommands(CommandSource):
    """The modules of a package whose `COMMANDS` lists their routes."""

    def __init__(self, package: str, *, is_single: bool = False) -> None:
        super().__init__(package)
        self.is_single = is_single
        self.registry: Sequence[str] | None = None
        self.by_module: dict[str, list[str]] = {}
        self.setups: dict[str, list[Setup]] = {}

    def routes(self) -> Sequence[str]:
        if self.registry is None:
            module = import_module(self.package)
            routes = getattr(module, "COMMANDS", None)
            if not isinstance(routes, (list, tuple)) or not set(map(type, routes)) <= {str}:
                raise InvalidCommand(str(module.__file__), "COMMANDS must be a list of strings")
            if self.is_single and (len(routes) != 1 or " " in routes[0]):
                problem = (
                    "a single-command program needs one route, of one word; for sub-commands,"
                    " remove `single=True` from __main__.py"
                )
                raise InvalidCommand(str(module.__file__), problem)
            self.registry = routes
        return self.registry

    def read(self, route: str) -> Command:
        """Import a route's module, and build a Command from its `run` and its groups' setups."""
        self.check_route(route)
        module = import_route(self.package, route)
        group = route_name(route).rpartition(" ")[0]
        if module and hasattr(module, "__path__"):  # a command with children
            group = route_name(route)
            module = import_route(self.package, f"{route} index")
        if module is None:
            file = "/".join([*self.package.split("."), *module_path(route)]) + ".py"
            raise InvalidCommand(
                file, f"the route `{route}` has no module; create this file, or remove the route"
            )
        run = getattr(module, "run", None)
        try:
            signature = Signature(run)
        except TypeError as error:
            raise InvalidCommand(str(module.__file__), str(error)) from None
        if hasattr(run, "__setup__") or setups_in(module, defined_there=True):
            raise InvalidCommand(
                str(module.__file__),
                "a command's module cannot have a `@setup`; move it to a group's __init__.py",
            )
        command = Command(route, run, signature, self.setups_of(group))
        for word in BUILT_IN_WORDS if self.is_single else ():
            if word == route or f"--{word}" in command.flags:
                problem = f"`{word}` conflicts with the built-in --{word}; rename it"
                raise InvalidCommand(command.file, problem)
        return command

    def setups_of(self, group: str) -> list[Setup]:
        """Return the setups that run for the commands of a group, outermost first."""
        if group not in self.setups:
            outer_setups = self.setups_of(group.rpartition(" ")[0]) if group else []
            module = import_route(self.package, group)
            functions = [
                candidate
                for candidate in setups_in(module)
                if all(candidate is not setup.run for setup in outer_setups)
            ]
            if len(functions) > 1:
                raise InvalidCommand(
                    str(module and module.__file__),
                    "a group can have only one `@setup`; merge them",
                )
            group_setups = [Setup(group, function, outer_setups) for function in functions]
            if group_setups and group_setups[0].problems:
                problem = (
                    f"the setup `{functions[0].__name__}`: {'. '.join(group_setups[0].problems)}"
                )
                raise InvalidCommand(group_setups[0].file, problem)
            self.setups[group] = outer_setups + group_setups
        return self.setups[group]

    def check_route(self, route: str) -> None:
        """Raise InvalidCommand if the route is invalid, or shares its module with another."""
        file = "commands/__init__.py"
        if problem := route_problem(route):
            raise InvalidCommand(file, f"the route `{route}` is invalid: {problem}")
        same_module = self.routes_of_module(module_key(route))
        if len(same_module) > 1:
            names = " and ".join(f"`{other}`" for other in same_module)
            raise InvalidCommand(
                file, f"the routes {names} would use the same module; rename or remove one"
            )

    def routes_of_module(self, key: str) -> list[str]:
        """Return the registered routes whose `module_key` is `key`."""
        if not self.loaded:  # for a single command, a scan is quicker than building the index
            last_word = key.rpartition(".")[2].rstrip("_").replace("_", "-")
            return routes_by_module(route for route in self.routes() if last_word in route)[key]
        self.by_module = self.by_module or routes_by_module(self.routes())
        return self.by_module[key]


class BuiltInCommands(CommandSource):
    """`describe`, `help`, and the surfaces' commands that the author has not deleted or
    replaced.
    """

    def __init__(
        self, core: dict[str, Callable[..., object]], surfaces: str, own: CommandSource
    ) -> None:
        super().__init__(surfaces)
        self.core, self.own = core, own

    def routes(self) -> list[str]:
        return [route for route in CORE_ROUTES + SURFACE_ROUTES if self.offers(route)]

    def starting_with(self, word: str) -> list[str]:
        """Return the routes whose first word is `word`, without importing any other surface."""
        routes = [r for r in CORE_ROUTES + SURFACE_ROUTES if r.partition(" ")[0] == word]
        return list(filter(self.offers, routes))

    def surface(self, name: str) -> Any:
        """Import a surface's module. Return None if the author has deleted it."""
        return import_route(self.package, name)

    def offers(self, route: str) -> bool:
        """Whether a route is a built-in command that the author has not deleted or replaced."""
        if route in self.core:
            return True
        if route not in SURFACE_ROUTES or self.own.starting_with(route.partition(" ")[0]):
            return False
        return import_route(self.package, route) is not None

    def read(self, route: str) -> Command:
        """Build a built-in command. The `mcp` ones also accept the flags of the program's setup."""
        run = self.core.get(route) or vars(import_route(self.package, route))["run"]
        built_in = Command(route, run)
        if route.startswith("mcp "):
            try:
                built_in.forward_flags_of(self.own.setups_of(""))
            except InvalidCommand:
                pass  # the program's own commands report the broken setup
        return built_in
