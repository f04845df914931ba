"""A route, such as `users <user_id> show`: its name, its module, and the words that reach it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

MAX_ROUTE_WORDS = 16
CORE_ROUTES = ["describe", "help"]
NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789-"
# Python's, in lowercase. Importing `keyword` would slow each call.
KEYWORDS = """and as assert async await break class continue def del elif else except finally for
    from global if import in is lambda nonlocal not or pass raise return try while with
    yield""".split()


def is_segment(word: str) -> bool:
    return word.startswith("<")


def route_name(route: str) -> str:
    """Its fixed words: `users show`."""
    if "<" not in route:
        return route
    return " ".join(word for word in route.split() if not is_segment(word))


def route_segments(route: str) -> list[str]:
    return [word[1:-1] for word in route.split() if is_segment(word)]


def parents(name: str) -> list[str]:
    """The groups above a name, outermost first."""
    groups = []
    while name := name.rpartition(" ")[0]:
        groups.append(name)
    return groups[::-1]


def is_under(name: str, group: str) -> bool:
    return name == group or name.startswith(group + " ")


def default_tool(route: str) -> str:
    return route_name(route).replace("-", "_").replace(" ", "_")


def module_path(route: str) -> list[str]:
    words = route_name(route).replace("-", "_").split()
    return [word + "_" if word in KEYWORDS else word for word in words]


def module_key(route: str) -> str:
    """Equal for two routes that need one module."""
    return ".".join(module_path(route)).removesuffix(".index")


def routes_by_module(routes: Iterable[str]) -> dict[str, list[str]]:
    index: dict[str, list[str]] = {}
    for route in routes:
        index.setdefault(module_key(route), []).append(route)
    return index


def route_fault(route: str) -> str | None:
    """Why this text is not a route, or None if it is one."""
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
            return "a name is lowercase letters, digits and dashes, and starts with a letter"
    return None


class Walk:
    """One route, part of the way along."""

    def __init__(self, route: str, rest: list[str], segments: dict[str, int]) -> None:
        self.route = route
        self.rest = rest  # its words that are still to come
        self.segments = segments  # which of the caller's words filled each

    def name_so_far(self) -> str:
        words = self.route.split()
        return route_name(" ".join(words[: len(words) - len(self.rest)]))


class Place:
    """A point in the tree of commands: the routes that `depth` words can still lead to."""

    def __init__(self, walks: list[Walk], depth: int) -> None:
        self.walks, self.depth = walks, depth
        self.arrived: Walk | None = None  # the first that needs no further word
        self.by_next_word: dict[str, list[Walk]] = {}
        self.before_segment: list[Walk] = []
        self.visited: dict[str | None, Place] = {}
        for walk in walks:
            if walk.rest and is_segment(walk.rest[0]):
                self.before_segment.append(walk)
            for word in walk.rest:  # a segment may be left out, and given by its flag
                if not is_segment(word):
                    self.by_next_word.setdefault(word, []).append(walk)
                    break
            else:
                self.arrived = self.arrived or walk

    def after_word(self, word: str) -> Place | None:
        if word not in self.visited and word in self.by_next_word:
            walks = [
                Walk(walk.route, walk.rest[walk.rest.index(word) + 1 :], walk.segments)
                for walk in self.by_next_word[word]
            ]
            self.visited[word] = Place(walks, self.depth + 1)
        return self.visited.get(word)

    def after_segment(self) -> Place | None:
        if None not in self.visited and self.before_segment:
            walks = [
                Walk(walk.route, walk.rest[1:], {**walk.segments, walk.rest[0][1:-1]: self.depth})
                for walk in self.before_segment
            ]
            self.visited[None] = Place(walks, self.depth + 1)
        return self.visited.get(None)


def start_of(routes: Iterable[str]) -> Place:
    return Place([Walk(route, route.split(), {}) for route in routes], 0)


class Match:
    """What a call's leading words name: a command, or else a group, which has no route."""

    def __init__(self, route: str | None, name: str, taken: int, segments: dict[str, str]) -> None:
        self.route, self.name = route, name
        self.taken = taken  # how many of the words
        self.segments = segments
        self.is_final = False  # no further word could change it


def match_words(place: Place, words: list[str]) -> Match:
    """The longest match. A fixed word beats a segment."""
    best = Match(None, "", 0, {})
    for word in words:
        after_word = place.after_word(word)
        following = after_word or place.after_segment()
        if following is None:
            break
        place = following
        if walk := place.arrived:
            segments = {name: words[index] for name, index in walk.segments.items()}
            best = Match(walk.route, route_name(walk.route), place.depth, segments)
            best.is_final = not place.by_next_word and not place.before_segment
        elif after_word or best.route is None:  # else the word may yet be an index's positional
            best = Match(None, place.walks[0].name_so_far(), place.depth, {})
    return best
