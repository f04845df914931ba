"""Choosing the columns that a person would want to see. The generator uses this too."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator, Sequence
    from typing import Any

MAX_COLUMNS, MIN_COLUMNS = 6, 4
SAMPLE_SIZE = 100  # rows
PERSON = "(user|author|owner|actor|creator|assignee|createdby|uploader|sender|from)"
# A table has one column for each role, in this order: the first of its patterns that a key matches.
# Patterns ignore case, `_` and `-`. NOUN is what a row is, as in `order_id` and `order_name`.
ROLES = [
    "number iid id gid uid uuid NOUNid pk sha key code index .*[a-z]id",
    "title subject(.title)? login fullname name NOUN(name)? username displayname tagname summary"
    " label filename path slug email commit.message message question text ref key [a-z]+name"
    f" (?!{PERSON})[a-z]+[.](name|title)",
    "state state.(type|name) statetype status status.(name|phase) conclusion phase severity level"
    " visibility private (is)?(active|enabled|paused|draft|done|completed|archived|unread)",
    f"{PERSON}(.login|.username|.name|name)? commit.author.name email",
    "labels.name tags? type kind category role price amount total size version language event"
    " tagname (stars|stargazers)(count)?",
    "description message value body content comment note",
    "(last)?(updated|modified)(at|on|time|date)? start(ed)?(at|time) (published|enqueued)at"
    " commit.author.date created(at|on|time|date)? date time timestamp",
]
SECRET_KEY = r"password|secret|token|apikey|privatekey|salt"
TIME_KEY = r"(?i)(created|updated|modified)(_?at)?$"
DULL_KEY = r"(url|uri|href|link|etag|html|id|ids|hash|resourcetype)$|^_"


def choose_columns(paths: Collection[str], noun: str = "") -> list[str]:
    """Choose up to six of the dotted paths at which a row has a single value, or a list of them."""
    top = [path for path in paths if "." not in path]
    if len(top) == len(paths) <= MAX_COLUMNS:
        # A narrow terminal drops the last columns.
        return sorted(top, key=lambda path: bool(re.match(TIME_KEY, path)))
    plain = {re.sub(r"[_ -]", "", path.lower()): path for path in reversed(list(paths))}
    plain = {key: plain[key] for key in reversed(plain) if not re.search(SECRET_KEY, key)}
    if "title" not in plain and "id" in plain:  # then a number is a quantity, not what people cite
        plain.pop("number", None)
    if "name" in plain:  # then a hash is not what people cite
        plain.pop("sha", None)
    by_role: list[str | None] = []
    for role in ROLES:
        matches = (
            path
            for pattern in role.replace("NOUN", re.escape(noun)).split()
            for key, path in plain.items()
            if re.fullmatch(pattern, key) and path not in by_role
            if not pattern.startswith(".*") or is_own_id(path, top)
        )
        by_role.append(next(matches, None))
    if None not in by_role:
        by_role[-2] = None  # the long text
    *chosen, time = by_role
    columns = list(filter(None, chosen))
    for key, path in plain.items():
        is_new = path in top and path not in by_role and not re.search(DULL_KEY, key)
        if is_new and len(columns) < MIN_COLUMNS:
            columns.append(path)
    return [*columns, *filter(None, [time])] or list(paths)[:MAX_COLUMNS]


def is_own_id(path: str, top: Sequence[str]) -> bool:
    """Whether a key such as `order_id` is the row's own, as the first key usually is."""
    return [path] == top[:1] and bool(re.search(r"(_id|Id|ID)$", path))


def paths_in(value: Any, depth: int = 3) -> Iterator[str]:
    """Yield the dotted paths at which a JSON object has a single value, or a list of them."""
    for key, item in value.items() if type(value) is dict and depth else ():
        first = item[0] if type(item) is list and item else item
        if type(first) is dict:
            yield from (f"{key}.{path}" for path in paths_in(first, depth - 1))
        else:
            yield key


def columns_for(rows: Sequence[Any], declared: Sequence[str] = ()) -> list[str]:
    """Return the declared columns, unless the rows have none of them, or else choose some."""
    sample = [row for row in rows[:SAMPLE_SIZE] if type(row) is dict]
    keys = {key for row in sample for key in row}
    if declared and (not rows or any(c in keys or c.partition(".")[0] in keys for c in declared)):
        return list(declared)
    paths = dict.fromkeys(path for row in sample for path in paths_in(row))
    parents = {path.rpartition(".")[0] for path in paths}  # null or empty in some row
    return choose_columns([path for path in paths if path not in parents])
