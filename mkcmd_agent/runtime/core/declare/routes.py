"""Routes, such as `users <user_id> show`: their names and their modules."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

MAX_ROUTE_WORDS = 16
CORE_ROUTES = ["describe", "help"]
# In a single-command program, these are flags: `--describe`.
BUILT_IN_WORDS = ("describe", "completions", "mcp", "skill")
NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789-"
# Python's lowercase keywords. Importing `keyword` would slow each call.
KEYWORDS = """and as assert async await break class continue def del elif else except finally for
    from global if import in is lambda nonlocal not or pass raise return try while with
    yield""".split()


class Program:
    """A program's name, and how a caller names each of its commands."""

    def __init__(self, name: str, *, is_single: bool = False) -> None:
        self.name, self.is_single = name, is_single

    def words_for(self, route: str) -> list[str]:
        """Return the arguments that select a route. The only command needs none."""
        words = route.split()
        if not (self.is_single and words):
            return words
        return [f"--{words[0]}", *words[1:]] if words[0] in (*BUILT_IN_WORDS, "help") else []

    def call_of(self, route: str) -> str:
        """Return what a caller types to run a route, such as `my-cli mcp serve`."""
        return " ".join([self.name, *self.words_for(route)])


def is_segment(word: str) -> bool:
    """Whether a word of a route is a placeholder, such as `<user_id>`."""
    return word.startswith("<")


def route_name(route: str) -> str:
    """Return a route without its segments: `users show`."""
    if "<" not in route:
        return route
    return " ".join(word for word in route.split() if not is_segment(word))


def route_segments(route: str) -> list[str]:
    """Return the names of a route's segments: `["user_id"]`."""
    return [word[1:-1] for word in route.split() if is_segment(word)]


def parent_groups(name: str) -> list[str]:
    """Return the groups that contain a command, outermost first: `a` and `a b` for `a b c`."""
    groups = []
    while name := name.rpartition(" ")[0]:
        groups.append(name)
    return groups[::-1]


def is_in_group(name: str, group: str) -> bool:
    """Whether `name` is the group itself, or a command or group inside it."""
    return name == group or name.startswith(group + " ")


def default_tool_name(route: str) -> str:
    """Return a route's MCP tool name, for a command that does not choose its own."""
    return route_name(route).replace("-", "_").replace(" ", "_")


def module_path(route: str) -> list[str]:
    """Return the parts of a route's module name. A Python keyword gets a trailing underscore."""
    words = route_name(route).replace("-", "_").split()
    return [word + "_" if word in KEYWORDS else word for word in words]


def module_key(route: str) -> str:
    """Return a key that is equal for two routes if they would need the same module."""
    return ".".join(module_path(route)).removesuffix(".index")


def routes_by_module(routes: Iterable[str]) -> dict[str, list[str]]:
    index: dict[str, list[str]] = {}
    for route in routes:
        index.setdefault(module_key(route), []).append(route)
    return index


def route_problem(route: str) -> str | None:
    """Return the reason why this text is not a valid route, or None if it is valid."""
    words = route.split(" ")
    if words[0] in CORE_ROUTES:
        return f"`{words[0]}` is reserved"
    if len(words) > MAX_ROUTE_WORDS:
        return f"a route has at most {MAX_ROUTE_WORDS} words"
    for index, word in enumerate(words):
        if index and is_segment(word) and word.endswith(">") and word[1:-1].isidentifier():
            if word in words[:index]:
                return f"{word} appears twice"
        elif not word[:1].isalpha() or word.strip(NAME_CHARACTERS):
            return (
                "a name is lowercase letters, digits and dashes, and starts with a letter; put"
                " spaces between words and <> around a segment, as in `users <id> show`"
            )
    return None
