"""What a library, such as client.py, may learn about the command that is running."""

from __future__ import annotations

from ..base.json_data import as_json_types
from ..declare.commands import Command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..base.shims import JsonObject, Values


class RunningCommand:
    """The command of the current call, with the values that it was called with."""

    def __init__(self, command: Command, values: Values, given: frozenset[str]) -> None:
        self._command, self._values, self._given = command, values, given

    def given_arguments(self) -> JsonObject:
        """Return the arguments that the caller set, as `--json-input` would take them."""
        return {
            parameter.key: as_json_types(self._values[name])
            for name, parameter in self._command.own.items()
            if name in self._given
        }

    def single_value_types(self) -> dict[str, str]:
        """Return the type, such as "integer", of each parameter that is no list, by JSON key."""
        parameters = self._command.own.values()
        return {each.key: each.shape.label for each in parameters if not each.repeats}

    def setup_variables(self) -> dict[str, bool]:
        """Return the environment variables that its setups read, and whether each is a secret."""
        params = [each.param for setup in self._command.setups for each in setup.own.values()]
        return {param.env: bool(param.secret) for param in params if param.env}
