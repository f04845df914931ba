"""Random list servers with their documents: a list is whole, or else it says that it is not."""

import os
import random
from collections import Counter
from urllib.parse import urlencode

import pytest
from api_projects import (
    INTEGER,
    TEXT,
    caller,
    outcome,
    parameter,
    responses,
    routes_by_operation,
    run_openapi,
    schema_of,
)

from fake_api import Reply

PAGE_SIZE = 10
SERVERS = 150
SEEDS = range(int(os.environ.get("PAGINATION_SEEDS", 1)))
PARAMETERS = {
    "page": ["page", "pageNumber", "p", "page[number]", "page_no"],
    "offset": ["offset", "skip", "start", "startIndex", "from"],
    "cursor": ["cursor", "pageToken", "token", "after", "continue", "marker", "startKey"],
    "last_id": ["starting_after", "after", "since_id"],
}
CURSOR_KEYS = ["next_cursor", "nextPageToken", "next", "cursor", "end_cursor", "continuation"]


def nested(path, value):
    return {path[0]: nested(path[1:], value)} if path else value


def merged(one, other):
    shared = {key: merged(one[key], other[key]) for key in one.keys() & other.keys()}
    return one | other | shared


class ListServer:
    """One list, whose every trait is chosen independently."""

    def __init__(self, choices, path):
        def name(usual):
            invented = "".join(choices.choice("bdgkvz") + choices.choice("aiou") for _ in "abc")
            return choices.choice(usual) if choices.random() < 0.85 else invented

        pick, self.path = choices.choice, path
        self.style = pick(list(PARAMETERS))
        self.parameter = name(PARAMETERS[self.style])
        self.first, self.documents_first = pick([0, 1]), pick([True, False])
        self.link = pick([None, None, None, "header", "body"])
        self.declares_parameter = not self.link or pick([True, False])
        self.declares_reply = pick([True, False])
        self.wrapper = pick([(), (), (name(["data", "result"]),)])
        self.items_key = name(["items", "results", "values", "widgets"])
        self.facts_key = pick([(), (name(["meta", "pagination", "paging"]),)])
        self.is_bare = pick([True, False, False]) and self.link != "body"
        self.cursor_key, self.link_key = name(CURSOR_KEYS), name(["next_url", "nextLink"])
        self.at_the_end = pick(["null", "empty", "missing", "one more"])
        self.total = pick([None, None, "true", "true", "of the page", "capped", "too high"])
        self.total_key = name(["total", "totalCount", "count"])
        self.has_more_key = pick([None, None, name(["has_more", "hasNext"])])
        self.size_parameter = pick([None, name(["limit", "per_page"])])
        self.past_the_end = pick(["empty", "empty", "404", "400", "last page", "first page"])
        has_ids = self.style == "last_id" or pick([True, True, False])
        numbers = range(pick([0, 1, 7, 10, 20, 25, 25, 61]))
        self.rows = [{"id": 7 * n + 3} if has_ids else {"text": f"row {n}"} for n in numbers]

    def __repr__(self):
        return repr({**vars(self), "rows": (len(self.rows), self.rows[:1])})

    def operation(self):
        schema = TEXT if self.style == "cursor" else INTEGER
        if self.documents_first and self.style in ("page", "offset"):
            schema = {**schema, "default": self.first}
        parameters = [parameter(self.parameter, schema)] if self.declares_parameter else []
        parameters += [parameter(self.size_parameter, INTEGER)] if self.size_parameter else []
        example, headers = self.page(self.rows[:1] or [{"id": 1}], "x", has_more=True)
        declared = (
            (schema_of(example), "application/json", headers) if self.declares_reply else [None]
        )
        return {"get": {"parameters": parameters, "responses": responses(*declared)}}

    def start_of(self, text):
        if text is None:
            return 0
        if self.style == "cursor":
            return int(text.removeprefix("c"))
        if self.style == "last_id":
            return sum(row["id"] <= int(text) for row in self.rows)
        return max(int(text) - self.first, 0) * (PAGE_SIZE if self.style == "page" else 1)

    def answer(self, seen):
        start = self.start_of(seen.query.get(self.parameter))
        gives_one_more = self.at_the_end == "one more" and self.style == "cursor"
        if start and start >= len(self.rows) and not gives_one_more:
            if self.past_the_end in ("404", "400"):
                return Reply(int(self.past_the_end), {"message": "No such page."})
            last = max(len(self.rows) - 1, 0) // PAGE_SIZE * PAGE_SIZE
            start = {"last page": last, "first page": 0}.get(self.past_the_end, start)
        rows, end = self.rows[start : start + PAGE_SIZE], start + PAGE_SIZE
        following = {
            "page": end // PAGE_SIZE + self.first,
            "offset": end + self.first,
            "cursor": f"c{end}",
            "last_id": rows[-1].get("id") if rows else None,
        }[self.style]
        has_more = end < len(self.rows)
        has_next = has_more or (gives_one_more and rows)
        content, headers = self.page(rows, following if has_next else None, has_more=has_more)
        return Reply(200, content, **headers)

    def page(self, rows, following, *, has_more):
        """Return a reply's body and its headers."""
        facts, headers = {}, {}
        link = f"{self.path}?{urlencode({self.parameter: following})}"
        onward = {self.cursor_key: following} if self.style == "cursor" else {}
        onward |= {self.link_key: link} if self.link == "body" else {}
        if following is not None:
            facts |= onward
            headers |= {"Link": f'<{link}>; rel="next"'} if self.link == "header" else {}
        elif self.at_the_end != "missing":
            facts |= dict.fromkeys(onward, "" if self.at_the_end == "empty" else None)
        count = len(self.rows)
        totals = {"true": count, "of the page": len(rows), "capped": min(count, PAGE_SIZE)}
        facts |= {self.total_key: totals.get(self.total, count + 30)} if self.total else {}
        facts |= {self.has_more_key: has_more} if self.has_more_key else {}
        if self.is_bare:
            texts = {key: str(value).lower() for key, value in facts.items() if value is not None}
            return rows, headers | {f"X-{k}".replace("_", "-"): v for k, v in texts.items()}
        content = merged({self.items_key: rows}, nested(self.facts_key, facts))
        return nested(self.wrapper, content), headers


def rows_by_next(server, route, arguments):
    """Follow `next`. Return the rows, and whether anything said that some may be missing."""
    rows = []
    while arguments is not None and len(rows) < 200:  # a list that starts over has no last page
        page, error = outcome(server, route, **arguments)
        if error or (isinstance(page, dict) and page.get("meta", {}).get("incomplete")):
            return rows, True
        rows += lists_in(page)
        arguments = page.get("next") if isinstance(page, dict) else None
        arguments = arguments if isinstance(arguments, dict) else None

    return rows, False


def lists_in(value):
    """The items of a page, or of a reply that was passed on as it came."""
    if isinstance(value, dict):
        return [row for item in value.values() for row in lists_in(item)]
    return value if isinstance(value, list) else []


@pytest.mark.parametrize("seed", SEEDS)
def test_a_list_is_whole_or_says_that_it_is_not(project, api, tmp_path, seed):
    choices = random.Random(seed)
    paths = [f"/{a}{b}s" for a in "bcdfghjklmnpr" for b in "bcdfghjklmnp"][:SERVERS]
    servers = {path: ListServer(choices, path) for path in paths}
    run_openapi(project, {path: each.operation() for path, each in servers.items()})
    routes = routes_by_operation(project)
    api.say(lambda seen: servers[seen.path].answer(seen))
    outcomes, wrong = Counter(), []
    with caller(project, api, tmp_path).serve() as mcp:
        for path, server in servers.items():
            route = routes[f"GET {path}"]
            large = {server.size_parameter: 100} if server.size_parameter == "limit" else {}
            result, error = outcome(mcp, route, all=True, **large)
            kind = (
                error["code"] if error else "whole" if result["items"] == server.rows else "wrong"
            )
            outcomes[kind] += 1
            if kind not in ("whole", "incomplete_list"):
                wrong.append(("--all", error or len(result["items"]), server))
            rows, was_warned = rows_by_next(mcp, route, large)
            if not was_warned and any(row not in rows for row in server.rows):
                wrong.append(("next", len(rows), server))
    assert not wrong, "\n".join(map(repr, wrong))
    assert outcomes["whole"] > SERVERS / 2, outcomes
