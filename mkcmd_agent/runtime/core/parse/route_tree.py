"""The tree of routes, which matches the first words of argv to a command."""

from __future__ import annotations

from ..declare.routes import is_segment, route_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


class PartialRoute:
    """A route whose first words have been matched."""

    def __init__(self, route: str, rest: list[str], segments: dict[str, int]) -> None:
        self.route = route
        self.rest = rest  # its words that are still to come
        self.segments = segments  # for each segment so far, the index of its word in argv

    def name_so_far(self) -> str:
        """Return the name of the group or command that the matched words lead to."""
        words = self.route.split()
        return route_name(" ".join(words[: len(words) - len(self.rest)]))


class RouteNode:
    """A node in the tree of commands: the routes that still match after `depth` words."""

    def __init__(self, partials: list[PartialRoute], depth: int) -> None:
        """Sort the routes by what each needs next: a fixed word, a segment, or nothing."""
        self.partials, self.depth = partials, depth
        self.complete: PartialRoute | None = None  # the first route that needs no further word
        self.by_next_word: dict[str, list[PartialRoute]] = {}
        self.before_segment: list[PartialRoute] = []
        self.visited: dict[str | None, RouteNode] = {}
        for partial in partials:
            if partial.rest and is_segment(partial.rest[0]):
                self.before_segment.append(partial)
            for word in partial.rest:  # a caller may leave a segment out, and use its flag instead
                if not is_segment(word):
                    self.by_next_word.setdefault(word, []).append(partial)
                    break
            else:
                self.complete = self.complete or partial

    @staticmethod
    def root(routes: Iterable[str]) -> RouteNode:
        """Return the root of the tree of these routes."""
        return RouteNode([PartialRoute(route, route.split(), {}) for route in routes], 0)

    def after_word(self, word: str) -> RouteNode | None:
        """Return the child node for a fixed word, if any route continues with that word."""
        if word not in self.visited and word in self.by_next_word:
            partials = [
                PartialRoute(
                    partial.route, partial.rest[partial.rest.index(word) + 1 :], partial.segments
                )
                for partial in self.by_next_word[word]
            ]
            self.visited[word] = RouteNode(partials, self.depth + 1)
        return self.visited.get(word)

    def after_segment(self) -> RouteNode | None:
        """Return the child node for any other word, if any route has a segment here."""
        if None not in self.visited and self.before_segment:
            partials = [
                PartialRoute(
                    partial.route,
                    partial.rest[1:],
                    {**partial.segments, partial.rest[0][1:-1]: self.depth},
                )
                for partial in self.before_segment
            ]
            self.visited[None] = RouteNode(partials, self.depth + 1)
        return self.visited.get(None)


class RouteMatch:
    """The command that the first words of argv name. For a group, `route` is None."""

    def __init__(self, route: str | None, name: str, taken: int, segments: dict[str, str]) -> None:
        self.route, self.name = route, name
        self.taken = taken  # how many words of argv it uses
        self.segments = segments
        self.is_final = False  # no further word could change it


def match_words(node: RouteNode, words: list[str]) -> RouteMatch:
    """Return the longest match for the words. A fixed word wins over a segment."""
    best = RouteMatch(None, "", 0, {})
    for word in words:
        after_word = node.after_word(word)
        next_node = after_word or node.after_segment()
        if next_node is None:
            break
        node = next_node
        if partial := node.complete:
            segments = {name: words[index] for name, index in partial.segments.items()}
            best = RouteMatch(partial.route, route_name(partial.route), node.depth, segments)
            best.is_final = not node.by_next_word and not node.before_segment
        elif after_word or best.route is None:  # otherwise it may be the last match's positional
            best = RouteMatch(None, node.partials[0].name_so_far(), node.depth, {})
    return best
