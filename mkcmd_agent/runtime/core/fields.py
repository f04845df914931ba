"""--json-fields: keeping some keys of a result."""

from __future__ import annotations

from .errors import CliError, UsageError, after_run
from .json_data import as_json_type
from .redaction import quote
from .shapes import Shape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from .base import JsonObject

MAX_SEEN_KEYS = 200  # for the hint; an endless stream may have endless keys


class Fields:
    def __init__(self, text: str, output: Shape | None) -> None:
        """Where the result's type can tell, an unknown name is refused before `run`."""
        self.names = [name.strip() for name in text.split(",")]
        if "" in self.names:
            raise UsageError(
                "--json-fields has an empty name.", "Write it as --json-fields id,title."
            )
        self.seen: JsonObject = {}  # the keys that a stream's items have had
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
        picked = list(map(self.pick_item, rows))
        if rows:
            self.require_seen(result, is_whole=True)
        return picked if type(result) is list else picked[0]

    def pick_item(self, item: object) -> object:
        item = as_json_type(item)
        if type(item) is not dict:
            return item
        picked = {name: item[name] for name in self.names if name in item}
        if self.declared is None:
            self.seen.update(
                dict.fromkeys(map(str, item if len(self.seen) < MAX_SEEN_KEYS else picked))
            )
        return picked

    def require_seen(self, result: object = None, *, is_whole: bool = False) -> None:
        """Where only the result can tell, an unknown name is an error after the fact."""
        try:
            if self.declared is None and (self.seen or is_whole):
                self.require_among(self.seen)
        except UsageError as error:
            kept = "; its whole result is in `details`" if is_whole else ""
            message = f"The command did run{kept}. {error.message}"
            raise CliError(message, code="unknown_field", hint=error.hint, details=result) from None
