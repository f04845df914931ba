"""--json-fields: keeping some keys of a result."""

from __future__ import annotations

from .errors import CliError, UsageError, after_run
from .json_data import as_json_type
from .redaction import quote
from .shapes import Shape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection


class Fields:
    def __init__(self, text: str, output: Shape | None) -> None:
        """Where the result's type can tell, an unknown name is refused before `run`."""
        self.names = [name.strip() for name in text.split(",")]
        if "" in self.names:
            raise UsageError(
                "--json-fields has an empty name.", "Write it as --json-fields id,title."
            )
        self.declared = output.fields() if output else None
        if self.declared is not None:
            self.require_among(self.declared)

    def require_among(self, known: Collection[str]) -> None:
        if unknown := ", ".join(quote(name) for name in self.names if name not in known):
            keys = ", ".join(known) or "none, as the result is not a record"
            raise UsageError(f"Unknown field in --json-fields: {unknown}.", f"Known: {keys}.")

    def pick(self, result: object) -> object:
        """From an object, or from each object in a list."""
        result = after_run(as_json_type, result)
        rows = (
            [after_run(as_json_type, row) for row in result] if type(result) is list else [result]
        )
        if self.declared is None and rows:
            self.require_in_rows(rows, result)
        picked = [
            {name: row[name] for name in self.names if name in row} if type(row) is dict else row
            for row in rows
        ]
        return picked if type(result) is list else picked[0]

    def require_in_rows(self, rows: list[object], result: object) -> None:
        keys: dict[str, None] = {}
        for row in rows:
            if type(row) is dict:
                keys.update(dict.fromkeys(map(str, row)))
        try:
            self.require_among(keys)
        except UsageError as error:
            message = f"The command did run; its whole result is in `details`. {error.message}"
            raise CliError(message, code="unknown_field", hint=error.hint, details=result) from None
