"""`api.toml`: the owner's corrections to what `openapi` infers."""

import re
import tomllib
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, NamedTuple

from mkcmd_agent.api.list_setting import ListSetting, list_setting, pagination_problem
from mkcmd_agent.api.model import Effect
from mkcmd_agent.project.names import DEVICE_NAMES, MAX_NAME_LENGTH
from mkcmd_agent.runtime.core import CliError
from mkcmd_agent.runtime.core.declare.routes import route_problem

EFFECTS: dict[str, Effect] = {"read": "read", "write": "write", "destructive": "destroy"}
ENTRY_KEYS = ("name", "summary", "effect", "columns", "pagination")
TOP_KEYS = ("exclude", "hide", "env")
EXAMPLE = 'Write an entry as ["GET /pets"], and under it a line such as name = "pets list".'


class OperationSetting(NamedTuple):
    """The entry of one operation."""

    name: str | None = None
    summary: str | None = None
    effect: Effect | None = None
    columns: list[str] | None = None
    pagination: ListSetting | None = None


class ApiSettings:
    def __init__(self, file: str, data: bytes | None) -> None:
        self.file = file
        try:
            tables = tomllib.loads((data or b"").decode("utf-8-sig"))
        except UnicodeDecodeError as error:
            raise self.invalid(f"byte {error.start} is not UTF-8", "Save it as UTF-8.") from None
        except (tomllib.TOMLDecodeError, RecursionError, ValueError) as error:
            raise self.invalid(f"it is not valid TOML ({error})") from None
        self.exclude = self.texts("`exclude`", tables.pop("exclude", []))
        self.hide = self.texts("`hide`", tables.pop("hide", []))
        self.env = self.read_env(tables.pop("env", {}))
        self.entries = {key: self.read_entry(key, entry) for key, entry in tables.items()}

    def invalid(self, reason: str, hint: str = EXAMPLE) -> CliError:
        return CliError(f"Cannot use {self.file}: {reason}.", code="invalid_settings", hint=hint)

    def unmatched(self, what: str, name: str, kind: str, known: Iterable[str]) -> CliError:
        close = get_close_matches(name, list(known), 1)
        hint = f'Did you mean "{close[0]}"?' if close else "Correct it, or remove it."
        return self.invalid(f"{what} matches {kind} of the document", hint)

    def texts(self, what: str, value: Any) -> list[str]:
        if not isinstance(value, list) or not all(type(v) is str and v.strip() for v in value):
            raise self.invalid(f"{what} must be a list of strings", 'Write it as ["a", "b"].')
        return [text.strip() for text in value]

    def read_env(self, table: object) -> dict[str, str]:
        hint = 'Under [env], write a path parameter and its variable: owner = "MY_CLI_OWNER".'
        if not isinstance(table, dict):
            raise self.invalid("`env` must be a table", hint)
        for key, variable in table.items():
            if key in TOP_KEYS and isinstance(variable, list):
                raise self.misplaced(key, "[env]")
            if not (isinstance(variable, str) and re.fullmatch(r"(?a)[A-Za-z_]\w*", variable)):
                raise self.invalid(f"`{key}` under [env] is not the name of a variable", hint)
        return table

    def misplaced(self, key: str, table: str) -> CliError:
        return self.invalid(f"`{key}` is inside {table}", "Move it above the file's first table.")

    def read_entry(self, key: str, entry: object) -> OperationSetting:
        if not isinstance(entry, dict) or len(key.split()) < 2:
            hint = f"The other keys are {', '.join(TOP_KEYS)}. {EXAMPLE}"
            raise self.invalid(f"`{key}` is no known key, and no table for an operation", hint)
        for name, value in entry.items():
            if name in TOP_KEYS:
                raise self.misplaced(name, f'["{key}"]')
            if name not in ENTRY_KEYS:
                hint = f"It takes {', '.join(ENTRY_KEYS)}."
                raise self.invalid(f'["{key}"] has the unknown key `{name}`', hint)
            if problem := self.value_problem(key, name, value):
                raise self.invalid(f'the {name} of ["{key}"] {problem}')
        table = entry.get("pagination")
        return OperationSetting(
            " ".join(entry.get("name", "").split()) or None,
            " ".join(entry.get("summary", "").split()) or None,
            EFFECTS.get(entry.get("effect", "")),
            entry.get("columns") and [name.strip() for name in entry["columns"]],
            None
            if table is None
            else ListSetting(False)
            if table is False
            else list_setting(table),
        )

    def value_problem(self, key: str, name: str, value: Any) -> str | None:
        if name == "pagination":
            return None if value is False else pagination_problem(value)
        if name == "columns":
            return None if self.texts(f'`columns` of ["{key}"]', value) else "must not be empty"
        if not (isinstance(value, str) and value.strip() and "".join(value.split()).isprintable()):
            return "must be a text in quotes"
        if name == "effect" and value not in EFFECTS:
            return 'must be "read", "write" or "destructive"'
        return name_problem(" ".join(value.split())) if name == "name" else None

    def check_columns(self, operation: str, columns: list[str], declared: list[str]) -> None:
        """Refuse a near miss. Any other key may be one that the document forgot."""
        for column in columns:
            key = column.partition(".")[0]
            by_lower_case = {each.lower(): each for each in declared}
            close = get_close_matches(key.lower(), by_lower_case, 1, 0.8)
            if close and key not in declared and column not in declared:
                reason = f'the column "{column}" of ["{operation}"] is no key of its items'
                raise self.invalid(reason, f'Did you mean "{by_lower_case[close[0]]}"?')

    def by_operation(self, operations: list[str]) -> dict[str, OperationSetting]:
        """Return the setting of each `METHOD /path` that has one. Each entry must match one."""
        found: dict[str, OperationSetting] = {}
        by_loose_key: dict[str, list[str]] = {}
        for each in operations if self.entries else ():
            by_loose_key.setdefault(loose_key(each), []).append(each)
        for key, setting in self.entries.items():
            similar = by_loose_key.get(loose_key(key), [])
            matches = [key] if key in similar else similar
            if len(matches) != 1:
                count = "several operations" if matches else "no operation"
                raise self.unmatched(f'["{key}"]', key, count, matches or operations)
            if matches[0] in found:
                raise self.invalid(f"{matches[0]} has two entries", "Remove one of them.")
            found[matches[0]] = setting
        return found

    def excluded(self, operations: list[str]) -> set[str]:
        """Return the operations that `exclude` matches. Each of its patterns must match one."""
        from fnmatch import fnmatchcase

        found: set[str] = set()
        for text in self.exclude:
            if len(text.split()) != 2:
                hint = 'Write it as "DELETE /pets/{id}", "PUT *" or "* /admin/*".'
                raise self.invalid(f'"{text}" in `exclude` is not a method and a path', hint)
            pattern = loose_key(text).replace("[", "[[]")
            matches = [
                each
                for each in operations
                if fnmatchcase(loose_key(each), pattern) or fnmatchcase(each, pattern)
            ]
            if not matches:
                raise self.unmatched(f'"{text}" in `exclude`', text, "no operation", operations)
            found.update(matches)
        return found


def name_problem(name: str) -> str | None:
    if "<" in name:
        return "cannot have a <segment>"
    if any(re.fullmatch(DEVICE_NAMES, w) or len(w) > MAX_NAME_LENGTH for w in name.split()):
        return "has a word that cannot be a file's name"
    problem = "`index` is reserved" if "index" in name.split()[1:] else route_problem(name)
    return problem and f"is invalid: {problem}"


def loose_key(operation: str) -> str:
    """Return `METHOD /path` without the differences that leave it the same operation."""
    method, path = operation.split(maxsplit=1)
    path = re.sub(r"{[^{}]*}|(?<=/):\w+", "{}", re.split("[?#]", path)[0])
    return f"{method.upper()} {path.rstrip('/ ')}"
