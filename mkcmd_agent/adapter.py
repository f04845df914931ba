"""Joins a Typer app to the contract.

Typer declares each command, converts its values and calls it. The core validates first, since Typer
stops at the first bad value and lets `--description --dry-run` swallow a flag. It also writes the
envelope, and draws help, `describe` and the MCP tools from Typer's declarations.
"""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import typer
from typer.core import TyperOption

from mkcmd_agent import runtime
from mkcmd_agent.runtime import core
from mkcmd_agent.runtime.core import Context, Flag, Param, UsageError
from mkcmd_agent.runtime.core.cli.built_in import built_in_commands
from mkcmd_agent.runtime.core.declare.loading import CommandSource
from mkcmd_agent.runtime.core.declare.signature import Signature
from mkcmd_agent.runtime.core.types.type_hints import TypeHint


def app_from_typer(app: typer.Typer, name: str, version: str) -> core.App:
    """Wrap a Typer app in an App, so that it has --json, `describe` and the other surfaces."""
    commands = TyperCommands(app, name)
    built_in = built_in_commands(f"{runtime.__name__}.surfaces", commands)
    return core.App(name, str(app.info.help), lambda: version, commands, built_in)


def context_of(ctx: typer.Context) -> Context:
    """Return the core's Context for this call, or a plain one if Typer runs alone, as
    in CliRunner.
    """
    return ctx.ensure_object(Context)


class TyperSignature(Signature):
    """A Typer command's function, with each option restated as a Param and a Flag."""

    def __init__(self, function: Callable[..., Any], options: dict[str, TyperOption]) -> None:
        super().__init__(function)
        self.typer_options = options

    def hint(self, name: str) -> TypeHint | None:
        hint = super().hint(name)
        if hint and hint.type is typer.Context:
            return TypeHint(Context, {})
        if hint and (option := self.typer_options.get(name)):
            main_name, *aliases = long_names(option)
            short = next((flag for flag in option.opts if not flag.startswith("--")), None)
            if not isinstance(option.envvar, str | None):
                raise TypeError("`envvar` must be a single name, not a list")
            hint.extras = [Param(option.help, env=option.envvar), Flag(main_name, short, aliases)]
        return hint


def long_names(option: TyperOption) -> list[str]:
    return [name for name in option.opts if name.startswith("--")]


class TyperCommands(CommandSource):
    def __init__(self, app: typer.Typer, program: str) -> None:
        super().__init__()
        self.app, self.program = app, program

    @cached_property
    def group(self) -> Any:
        return typer.main.get_command(self.app)

    def routes(self) -> list[str]:
        return list(self.group.commands)

    def read(self, route: str) -> core.Command:
        """Build the core's Command from the Typer command at this route."""
        declared = self.group.commands[route]
        options = {option.name: option for option in declared.params}
        signature = TyperSignature(declared.callback, options)
        return core.Command(route, partial(self.call, route, options), signature)

    def call(
        self, route: str, options: dict[str, TyperOption], /, ctx: Context, **values: object
    ) -> object:
        """Call a command through Typer, with the validated values as one plain command line."""
        argv = [route]
        for name, value in values.items():
            argv += as_tokens(options[name], value)
        try:
            result = self.group.main(argv, self.program, standalone_mode=False, obj=ctx)
        except typer.BadParameter as error:
            raise UsageError(
                error.format_message(), "Check the arguments against --help."
            ) from None
        if result == INTERRUPTED:
            raise KeyboardInterrupt
        return result


INTERRUPTED = 130  # what Typer returns in place of a KeyboardInterrupt


def as_tokens(option: TyperOption, value: object) -> Iterator[str]:
    """Yield the command-line tokens that give this value to a Typer option."""
    if option.is_flag:
        yield from long_names(option)[:1] if value else option.secondary_opts[:1]
    elif value is not None:
        for item in value if isinstance(value, list) else [value]:
            yield f"{long_names(option)[0]}={item}"
