"""Routes and their matching, without a process."""

import keyword

import pytest

from mkcmd_agent.runtime.core.declare import routes
from mkcmd_agent.runtime.core.declare.routes import KEYWORDS
from mkcmd_agent.runtime.core.describe.catalog import tool_collisions
from mkcmd_agent.runtime.core.parse.route_tree import RouteNode, match_words

ROUTES = ["users", "users list", "users <id> show", "users <id> keys <key> drop", "a b <x>"]


@pytest.mark.parametrize(
    ("words", "route", "name", "taken", "segments"),
    [
        ("", None, "", 0, {}),
        ("nothing", None, "", 0, {}),
        ("users", "users", "users", 1, {}),
        ("users list more", "users list", "users list", 2, {}),
        ("users list show", "users list", "users list", 2, {}),
        ("users 7", "users", "users", 1, {}),
        ("users 7 show", "users <id> show", "users show", 3, {"id": "7"}),
        ("users <id> show", "users <id> show", "users show", 3, {"id": "<id>"}),
        ("users show", "users <id> show", "users show", 2, {}),
        ("users 7 keys", None, "users keys", 3, {}),
        ("users 7 keys k drop", ROUTES[3], "users keys drop", 5, {"id": "7", "key": "k"}),
        ("users keys k drop", ROUTES[3], "users keys drop", 4, {"key": "k"}),
        ("a", None, "a", 1, {}),
        ("a b", "a b <x>", "a b", 2, {}),
        ("a b c d", "a b <x>", "a b", 3, {"x": "c"}),
    ],
)
def test_matching(words, route, name, taken, segments):
    match = match_words(RouteNode.root(ROUTES), words.split())
    assert (match.route, match.name, match.taken, match.segments) == (route, name, taken, segments)


def test_a_node_keeps_no_value_of_an_earlier_match():
    start = RouteNode.root(ROUTES)
    ids = [match_words(start, ["users", id, "show"]).segments["id"] for id in "12"]
    assert ids == ["1", "2"]


@pytest.mark.parametrize(
    ("route", "name", "module", "tool", "groups"),
    [
        ("sync-users", "sync-users", "sync_users", "sync_users", []),
        ("import", "import", "import_", "import", []),
        ("a <x> class c", "a class c", "a.class_.c", "a_class_c", ["a", "a class"]),
        ("a index", "a index", "a", "a_index", ["a"]),
    ],
)
def test_names(route, name, module, tool, groups):
    assert routes.route_problem(route) is None
    assert (routes.route_name(route), routes.module_key(route)) == (name, module)
    assert (routes.default_tool_name(route), routes.parent_groups(name)) == (tool, groups)


@pytest.mark.parametrize(
    "route", ["", "A", "1a", "a_b", "a  b", "<x> a", "a <x> <x>", "a <1>", "help", "a" + " a" * 16]
)
def test_a_bad_route_has_a_problem(route):
    assert routes.route_problem(route)


def test_each_later_claim_to_a_tool_collides_with_the_first():
    claims = [("a", "t"), ("b", None), ("c", None), ("d", "t"), ("e", "u"), ("f", "t")]
    assert [each.message[:11] for each in tool_collisions(claims)] == ["`a` and `d`", "`a` and `f`"]


def test_the_keywords_are_pythons():
    assert KEYWORDS == [word for word in keyword.kwlist if word.islower()]
