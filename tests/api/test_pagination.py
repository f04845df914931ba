"""Generated commands against lists that are paginated in many ways, and `api.toml`."""

import gzip
import itertools
import json
import threading
from typing import NamedTuple

import pytest
from api_projects import (
    INTEGER,
    TEXT,
    array,
    body,
    caller,
    outcome,
    parameter,
    record,
    responses,
    routes_by_operation,
    run_openapi,
    schema_of,
)

from fake_api import FakeApi, Reply, Seen
from support import snapshot

ROWS = [{"id": number} for number in range(1, 26)]
PAGE, OFFSET = parameter("page", INTEGER), parameter("offset", INTEGER)
LIMIT = parameter("limit", INTEGER)


class Case(NamedTuple):
    parameters: list
    answer: object
    expected: str = "whole"  # or an error's code


def numbered(wrap=lambda rows: rows, name="page", first=1):
    def answer(seen):
        return wrap(ROWS[(int(seen.query.get(name, first)) - first) * 10 :][:10])

    return answer


def by_offset(name):
    return lambda seen: ROWS[int(seen.query.get(name, 0)) :][:10]


def by_cursor(name, wrap, expected="whole"):
    def answer(seen):
        start = int(seen.query.get(name, "c0")[1:])
        return wrap(ROWS[start : start + 10], f"c{start + 10}" if start < 20 else None)

    return Case([parameter(name)], answer, expected)


def cursor_at(name, key, expected="whole"):
    return by_cursor(name, lambda rows, cursor: {"items": rows, key: cursor}, expected)


def linked(seen):
    start = int(seen.query.get("at", 0))
    following = f"{seen.path}?snapshot=7&at={start + 10}" if start < 20 else None
    rows = ROWS if not start or seen.query.get("snapshot") == "7" else ROWS[::-1]
    return {"data": rows[start : start + 10], "links": {"next": following}}


def filtered_after_cutting(seen):
    stored = [*ROWS[:4], None, None, *ROWS[4:13], None, *ROWS[13:]]
    return list(filter(None, stored[int(seen.query.get("offset", 0)) :][:10]))


def second_page_is(reply):
    return lambda seen: reply if seen.query.get("page") == "2" else numbered(in_items)(seen)


def in_items(rows):
    return {"items": rows}


def search_with_both(seen):
    if "page" in seen.query:  # it then ignores `limit`, and has a page size of its own
        return {"hits": ROWS[(int(seen.query["page"]) - 1) * 20 :][:20]}
    return {"hits": by_offset("offset")(seen), "estimatedTotalHits": 25}


def tasks(seen):
    start = 25 - int(seen.query.get("from", 25))
    return {"results": ROWS[start:][:10], "from": 25 - start, "next": max(15 - start, 0) or None}


def next_page_header(seen):
    start = int(seen.query.get("_token", "t0")[1:])
    link = f"http://{seen.headers['Host']}{seen.path}?_token=t{start + 10}"
    return Reply(200, {"data": ROWS[start:][:10]}, **({"next_page": link} if start < 20 else {}))


def with_an_empty_page(seen):
    pages = {"": (0, 10, "a"), "a": (10, 10, "b"), "b": (10, 25, None)}
    start, end, cursor = pages[seen.query.get("cursor", "")]
    return {"items": ROWS[start:end], "next_cursor": cursor}


def with_next_page(seen):
    number = int(seen.query.get("page", 1))
    rows = [] if "from" in seen.query else ROWS[number * 10 - 10 :][:10]
    return {"items": rows, "next_page": number + 1 if number < 3 else None}


def echoing(seen):
    return {
        "items": ROWS[int(seen.query.get("marker", 0)) :][:10],
        "marker": seen.query.get("marker"),
    }


def two_part_cursor(seen):
    start = int(seen.query.get("key", 0)) + int(seen.query.get("id", 3 * ("key" in seen.query)))
    onward = {"next_key": str(start + 9), "next_id": "1"}
    return {"items": ROWS[start:][:10], **(onward if start < 20 else dict.fromkeys(onward))}


def with_a_hole(seen):
    pages = {"1": ROWS[:10], "3": ROWS[10:]}
    return {"items": pages.get(seen.query.get("page", "1"), []), "total_pages": 3}


def ends_with_zero(seen):
    start = int(seen.query.get("cursor", 0))
    return {"items": ROWS[start:][:10], "next_cursor": str((start + 10) % 30)}


def link_replaces_skip(seen):
    start = int(seen.query.get("cursor", 0)) + int(seen.query.get("skip", 0))
    link = f'<{seen.path}?cursor={start + 10}>; rel="{"next" if start < 15 else "last"}"'
    return Reply(200, ROWS[start:][:10], link=link)


def as_django_does(seen):
    number = int(seen.query.get("page", 1))
    link = f"{seen.path}?page={number + 1}" if number < 3 else None
    return {"count": 25, "next": link, "results": ROWS[number * 10 - 10 :][:10]}


def numbered_or_by_cursor(name, step):
    """It has a cursor only for a caller who has asked for cursors."""

    def answer(seen):
        start = (int(seen.query.get(name, step > 1)) - (step > 1)) * step
        return {"items": ROWS[start:][:10], "next_cursor": None}

    return Case([parameter("cursor"), parameter(name, INTEGER)], answer)


def zero_means_one(seen):
    return ROWS[max(int(seen.query.get("page", 0)) - 1, 0) * 10 :][:10]


def without_a_next_link(rows):
    return Reply(200, rows, link='<?page=1>; rel="first", <?page=3>; rel="last"')


FROM_ZERO = {**INTEGER, "default": 0}
TICKS = itertools.count()
CASES = {
    "pages from 0": Case([PAGE], numbered(first=0)),
    "another total": Case([PAGE], numbered(lambda r: {"items": r, "billing_info": {"total": 2}})),
    "total of its page": Case([PAGE], numbered(lambda r: {"items": r, "total": len(r)})),
    "capped total": Case([PAGE], numbered(lambda r: {"items": r, "total": 10})),
    "token": cursor_at("token", "next_token"),
    "from": cursor_at("from", "next_token"),
    "after_cursor": cursor_at("cursor", "after_cursor"),
    "next_batch": cursor_at("since", "next_batch"),
    "scroll_id": cursor_at("scroll_id", "scroll_id"),
    "nextKey": cursor_at("startKey", "nextKey"),
    "bookmark": cursor_at("bookmark", "bookmark"),
    "lastEvaluatedKey": cursor_at("startKey", "lastEvaluatedKey"),
    "in data": by_cursor("cursor", lambda r, c: {"data": {"items": r, "next_cursor": c}}),
    "pages.next": by_cursor(
        "starting_after",
        lambda r, c: {"data": r, "pages": {"next": {"starting_after": c}} if c else {}},
    ),
    "beside has_more": by_cursor(
        "page_token", lambda r, c: {"data": {"items": r, "page_token": c, "has_more": bool(c)}}
    ),
    "continue": by_cursor("continue", lambda r, c: {"items": r, "metadata": {"continue": c}}),
    "paging.next": by_cursor(
        "after", lambda r, c: {"results": r, **({"paging": {"next": {"after": c}}} if c else {})}
    ),
    "meta.page.after": by_cursor(
        "cursor", lambda r, c: {"data": r, "meta": {"page": {"after": c}}}
    ),
    "start": Case([parameter("start", INTEGER)], by_offset("start")),
    "p": Case(
        [parameter("p", INTEGER)], numbered(lambda r: {"issues": r, "paging": {"total": 25}}, "p")
    ),
    "only a link": Case([], linked),
    "a link with more than the flags": Case([parameter("at", INTEGER)], linked),
    "filtered after cutting": Case([OFFSET, LIMIT], filtered_after_cutting),
    "both offset and page": Case([OFFSET, LIMIT, PAGE], search_with_both),
    "from and a numeric next": Case([parameter("from", INTEGER), LIMIT], tasks),
    "Next-Page": Case([parameter("_token"), parameter("_limit", INTEGER)], next_page_header),
    "gzipped": Case(
        [PAGE],
        numbered(
            lambda r: Reply(
                200,
                gzip.compress(json.dumps(r).encode()),
                content_type="application/json",
                content_encoding="gzip",
            )
        ),
    ),
    "another link": Case([PAGE], numbered(lambda r: Reply(200, r, link="</x>; rel=deprecation"))),
    "an empty page with a cursor": Case([parameter("cursor")], with_an_empty_page),
    "{} for an empty list": Case([PAGE], numbered(lambda r: {"items": r} if r else {})),
    "a filter named from": Case([PAGE, parameter("from")], with_next_page),
    "an echo of the request": Case([parameter("marker")], echoing),
    "a cursor in two parts": Case([parameter("key"), parameter("id")], two_part_cursor),
    "an empty page before the last": Case([PAGE], with_a_hole),
    "a last cursor of 0": Case([parameter("cursor")], ends_with_zero),
    "a link without skip": Case(
        [parameter("cursor"), parameter("skip", FROM_ZERO)], link_replaces_skip
    ),
    "links and a count": Case([PAGE], as_django_does),
    "an unused cursor": Case(
        [OFFSET], lambda seen: {"items": by_offset("offset")(seen), "nextCursor": None}
    ),
    "pages beside an unused cursor": numbered_or_by_cursor("page", 10),
    "offsets beside an unused cursor": numbered_or_by_cursor("offset", 1),
    "page 0 is page 1": Case([parameter("page", FROM_ZERO)], zero_means_one),
    "a last link but no next": Case([PAGE], numbered(without_a_next_link)),
    "only an earlier time": Case(
        [parameter("before", description="Only the items earlier than this time.")],
        lambda _: ROWS[:10],
        "incomplete_list",
    ),
    "a page number named offset": Case(
        [parameter("offset", FROM_ZERO, description="The page number.")],
        numbered(name="offset", first=0),
    ),
    "an offset that is a page number": Case(
        [parameter("offset", FROM_ZERO)],
        lambda seen: ROWS[int(seen.query.get("offset", 0)) * 10 :][:10],
        "incomplete_list",
    ),
    "Content-Range": Case(
        [], lambda _: Reply(200, ROWS[:10], content_range="0-9/25"), "incomplete_list"
    ),
    "only a page count": Case(
        [], lambda _: {"items": ROWS[:10], "total_pages": 3}, "incomplete_list"
    ),
    "no success": Case([PAGE], second_page_is({"success": False, "items": None}), "server_error"),
    "a code of failure": Case([PAGE], second_page_is({"code": 429, "items": []}), "server_error"),
    "an invented cursor": cursor_at("wibble", "wobble", "incomplete_list"),
    "described in another language": Case(
        [parameter("seite", INTEGER, description="Die Nummer der Seite.")],
        numbered(name="seite"),
        "incomplete_list",
    ),
    "only a page size": Case([LIMIT], lambda _: ROWS[:10], "incomplete_list"),
    "an error as 200": Case([PAGE], second_page_is({"error": "quota exceeded"}), "server_error"),
    "an empty 202": Case([PAGE], second_page_is(Reply(202)), "server_error"),
    "the same rows for ever": Case(
        [PAGE], lambda _: [{**row, "at": next(TICKS)} for row in ROWS[:10]], "incomplete_list"
    ),
    "short of its total": Case(
        [PAGE], numbered(lambda r: {"items": r, "total": 40}), "incomplete_list"
    ),
}
PATHS = {
    (name, is_declared): f"/{'declared' if is_declared else 'undeclared'}/list{number}"
    for number, name in enumerate(CASES)
    for is_declared in (True, False)
}


def declared_reply(case):
    first = case.answer(Seen("GET", "/", {"Host": "x"}, b""))
    if isinstance(first, Reply):
        is_zipped = "Content-Encoding" in first.headers
        first = json.loads(gzip.decompress(first.body) if is_zipped else first.body)
    return schema_of(first)


@pytest.fixture(scope="module")
def lists(pristine, tmp_path_factory):
    """Calls the command for a case, with or without a declared reply."""
    project = pristine.copy(tmp_path_factory.mktemp("lists") / "my-cli")
    paths, answers = {}, {}
    for (name, is_declared), path in PATHS.items():
        case = CASES[name]
        reply = responses(declared_reply(case) if is_declared else None)
        paths[path] = {"get": {"parameters": case.parameters, "responses": reply}}
        answers[path] = case.answer
    run_openapi(project, paths)
    routes = routes_by_operation(project)
    with FakeApi() as api, caller(project, api, project.root).serve() as mcp:
        api.say(lambda seen: answers[seen.path](seen))
        yield lambda key, /, **arguments: outcome(mcp, routes[f"GET {PATHS[key]}"], **arguments)


# Only a declared reply shows that these parameters take what that key holds.
NEEDS_THE_REPLY = ("from", "next_batch", "from and a numeric next", "a cursor in two parts")


@pytest.mark.parametrize("is_declared", [True, False])
def test_all_gives_each_row_once_or_fails(lists, is_declared):
    found, expected = {}, {}
    for name, case in CASES.items():
        result, error = lists((name, is_declared), all=True)
        found[name] = error["code"] if error else "whole" if result["items"] == ROWS else result
        is_unknown = name in NEEDS_THE_REPLY and not is_declared
        expected[name] = "incomplete_list" if is_unknown else case.expected
        assert not error or error["details"]["items"][:10] != [], name
    assert found == expected


def test_next_reaches_each_row(lists):
    for name in [name for name, case in CASES.items() if case.expected == "whole"]:
        rows, arguments = [], {}
        while arguments is not None:
            page, _ = lists((name, True), **arguments)
            assert "incomplete" not in page.get("meta", {}), name
            rows, arguments = rows + page["items"], page["next"]
        assert list({row["id"]: row for row in rows}.values()) == ROWS, name


def test_one_page_is_one_page_and_next_says_what_its_link_says(lists):
    page, _ = lists(("links and a count", True), page=1)
    assert (page["items"], page["next"]) == (ROWS[:10], {"page": 2})
    assert lists(("a link without skip", True), skip=3)[0]["next"] == {"cursor": "13"}


def test_the_last_page_says_when_the_list_ends_short_of_its_total(lists):
    assert lists(("short of its total", True), page=3)[0]["meta"]["incomplete"]
    assert "incomplete" not in lists(("p", True), p=3)[0]["meta"]


def test_rows_that_have_no_ids_of_their_own(generate, project, api, tmp_path):
    generate(
        {"/days": {"get": {"parameters": [PAGE]}}, "/lines": {"get": {"parameters": [OFFSET]}}}
    )
    cli = caller(project, api, tmp_path)
    days = [{"name": f"sensor {n % 10}", "day": n // 10} for n in range(30)]
    api.say(
        lambda seen: {"items": days[int(seen.query.get("page", 1)) * 10 - 10 :][:10], "count": 10}
    )
    assert cli.result("days", "list", "--all")["items"] == days
    api.say(lambda seen: days[int(seen.query.get("page", 0)) * 10 :][:10])
    assert (
        "from 0 or from 1" in cli.error("days", "list", "--all", code="incomplete_list")["message"]
    )
    api.say(lambda seen: [f"line {row['id']}" for row in filtered_after_cutting(seen)])
    assert "overlap" in cli.error("lines", "list", "--all", code="incomplete_list")["message"]


@pytest.mark.parametrize(
    "declared", [None, record(tickets=array(record(id=INTEGER)), data=array({}))]
)
def test_an_empty_list_with_a_usual_name_hides_no_items(generate, project, api, tmp_path, declared):
    listing = {"get": {"parameters": [PAGE], "responses": responses(declared)}}
    generate({"/tickets": listing, "/queue": listing})
    api.say(numbered(lambda rows: {"tickets": rows, "data": []}))
    cli, routes = caller(project, api, tmp_path), routes_by_operation(project)
    assert cli.result(*routes["GET /tickets"].split(), "--all")["items"] == ROWS
    error = cli.error(*routes["GET /queue"].split(), "--all", code="incomplete_list")
    assert "`tickets`" in error["message"]


def test_a_list_that_we_cannot_continue_says_so_and_keeps_its_cursor(lists):
    page, _ = lists(("an invented cursor", True))
    assert page["meta"]["incomplete"] and "c10" in json.dumps(page)
    _, error = lists(("an invented cursor", True), all=True)
    assert f'["GET {PATHS["an invented cursor", True]}"]' in error["hint"]
    assert 'pagination = { cursor = "wibble"' in error["hint"]


def test_a_reply_that_is_no_list(generate, project, api, tmp_path):
    keyed = {"type": "object", "additionalProperties": record(n=INTEGER)}
    declared = {"/text": (TEXT, "text/plain"), "/image": ({}, "image/png"), "/map": (keyed,)}
    declared["/rows"] = (array(record(id=INTEGER)),)
    generate(
        {
            p: {"get": {"parameters": [PAGE], "responses": responses(*r)}}
            for p, r in declared.items()
        }
    )
    cli = caller(project, api, tmp_path)
    api.say(Reply(200, b"Two", content_type="text/plain"), Reply(200, b"\x89PNG"), {"a": {"n": 1}})
    assert cli.result("text", "--page", 2) == "Two"
    assert cli.result("image", "download", "--output", "a.png")["bytes"] == 4
    assert cli.result("map") == {"a": {"n": 1}}
    for reply in (Reply(200, b'[{"a": "\xe9"}]', content_type="application/json"), {"a": {"n": 1}}):
        api.say(reply)
        cli.error("rows", "list", "--all", code="server_error")


def test_an_endless_list_stops_at_its_limit(generate, project, api, tmp_path):
    generate({"/rows": {"get": {"parameters": [parameter("page", {**INTEGER, "default": 1})]}}})
    api.say(lambda seen: [int(seen.query.get("page", 1))] * 300_000)
    error = caller(project, api, tmp_path).error("rows", "list", "--all", code="incomplete_list")
    assert "a million" in error["message"] and len(error["details"]["items"]) == 900_000


def test_a_post_that_searches_is_a_read_and_a_write_is_never_repeated(
    generate, project, api, tmp_path
):
    listing = {"requestBody": body(record(offset=INTEGER, limit=INTEGER, name=TEXT))}
    listing["responses"] = responses(array(record(id=INTEGER)))
    saving = {**listing, "summary": "Create a saved search"}
    paths = {"/runs/filter": {"post": listing}, "/saved/search": {"post": saving}}
    paths |= {
        f"/mail/{verbs}": {"post": listing} for verbs in ("search-and-delete", "find-or-create")
    }
    made = generate({**paths, "/runs": {"post": listing, "delete": {}}})
    destroying, entry = made["byVerb"]
    assert (destroying["operation"], destroying["effect"]) == (
        "POST /mail/search-and-delete",
        "destroy",
    )
    assert (entry["operation"], entry["effect"]) == ("POST /runs/filter", "read")
    assert project.describe(entry["command"])["commands"][0]["readOnly"]
    cli = caller(project, api, tmp_path)
    api.say(lambda seen: ROWS[seen.json.get("offset", 0) :][:10])
    assert cli.result(*entry["command"].split(), "--name", "x", "--all")["items"] == ROWS
    assert {seen.json["name"] for seen in api.seen} == {"x"}
    assert cli.result(*entry["command"].split())["next"] == {"offset": 10}
    api.say(Reply(200, {"data": ROWS[:10]}, next_page=f"{api.url}/runs?_token=x"))
    assert cli.result("runs", "delete", "--yes")["meta"] == {"incomplete": True}
    assert api.only.method == "DELETE"


def test_x_ms_pageable(generate, project, api, tmp_path):
    pageable = {"x-ms-pageable": {"nextLinkName": "onward", "itemName": "things"}}
    generate({"/things": {"get": {**pageable, "parameters": [parameter("$top", INTEGER)]}}})
    api.say({"things": [1], "other": [0], "onward": "/things?x=2"}, {"things": [2]})
    assert caller(project, api, tmp_path).result("things", "list", "--all")["items"] == [1, 2]


def test_incomplete_survives_selected_fields_and_reaches_stderr(generate, project, api, tmp_path):
    generate({"/rows": {"get": {"parameters": [LIMIT], "responses": responses(array({}))}}})
    api.say(ROWS)
    cli = caller(project, api, tmp_path)
    done = cli("rows", "list", "--json-fields", "items.id")
    assert json.loads(done.stdout)["result"]["meta"] == {"incomplete": True}
    assert "may have more items" in cli("rows", "list").stderr


# ---- several pages at a time


@pytest.fixture
def numbered_cli(generate, project, api, tmp_path):
    generate({"/rows": {"get": {"parameters": [parameter("page", {**INTEGER, "default": 1})]}}})
    return caller(project, api, tmp_path)


@pytest.mark.parametrize("added, removed", [(1, 0), (0, 1), (1, 1)])
def test_a_list_that_moves_while_four_pages_are_in_flight(numbered_cli, api, added, removed):
    before = [{"id": number} for number in range(100)]
    after = [{"id": -1}] * added + before[: 100 - removed] if added else before[removed:]
    together, has_moved = threading.Barrier(4), threading.Event()

    def answer(seen):
        number = int(seen.query.get("page", 1))
        rows = after if has_moved.is_set() else before
        if 2 <= number <= 5 and rows is before:
            together.wait(20)
            has_moved.set()
            rows = before if number % 2 else after
        return {"items": rows[number * 10 - 10 :][:10], "total": len(rows)}

    api.say(answer)
    assert numbered_cli.result("rows", "list", "--all")["items"] == after


def test_after_a_rate_limit_it_asks_for_one_page_at_a_time(numbered_cli, api):
    lock, in_flight, most = threading.Lock(), set(), {}

    def answer(seen):
        number = int(seen.query.get("page", 1))
        with lock:
            in_flight.add(number)
            is_first_try, most[number] = number not in most, len(in_flight)
        threading.Event().wait(0.01)
        in_flight.remove(number)
        if number == 2 and is_first_try:
            return Reply(429, retry_after=0)
        return {"items": [number] if number <= 20 else [], "total": 20}

    api.say(answer)
    assert numbered_cli.result("rows", "list", "--all")["items"] == list(range(1, 21))
    assert {most[number] for number in range(10, 21)} == {1}


# ---- api.toml

ODD = {
    "/rows/{group}/odd": {
        "get": {
            "parameters": [
                parameter("wibble"),
                parameter("n", INTEGER),
                parameter("X-At", TEXT, "header"),
            ]
        },
        "delete": {},
    }
}
ENTRY = '["GET /rows/{group}/odd"]\npagination = %s\n'


def odd_answer(seen):
    start = int(seen.query.get("wibble") or seen.headers.get("X-At") or seen.query.get("n", 0))
    following = str(start + 10) if start < 20 else None
    content = {"x": {"rows": ROWS[start:][:10], "decoys": [{}], "on": following}, "total": 99}
    content |= {"sum": 25, "again": bool(following)}
    return Reply(200, content, **({"x_on": following} if following else {}))


@pytest.mark.parametrize(
    "setting",
    [
        'cursor = "wibble", next = "x.on", total = false',
        'cursor = "X-At", next_header = "X-On", total = false',
        'cursor = "n", last_id = "id", has_more = "again", total = false',
        'offset = "n", total = "sum"',
    ],
)
def test_api_toml_says_how_a_list_is_paginated(generate, project, api, tmp_path, setting):
    text = ENTRY % f'{{ {setting}, items = "x.rows" }}'
    (project.root / "api.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    generate(ODD)
    api.say(odd_answer)
    route = routes_by_operation(project)["GET /rows/{group}/odd"].split()
    assert caller(project, api, tmp_path).result(*route, "--group", 1, "--all")["items"] == ROWS
    assert len(api.seen) == 3


def test_a_wrong_setting_cuts_no_list_short(generate, project, api, tmp_path):
    (project.root / "api.toml").write_text(
        '["GET /events"]\npagination = { cursor = "from", next_header = "X-Nope" }\n'
        '["GET /mails"]\npagination = { offset = "start", total = "count" }\n'
    )
    start = {**parameter("start"), "description": "Pagination offset"}
    lists = {"/events": parameter("from"), "/mails": start, "/notes": start}
    generate({path: {"get": {"parameters": [each]}} for path, each in lists.items()})
    cli = caller(project, api, tmp_path)
    api.say({"items": ROWS[:10], "paging": {"resume_at": "c10"}})
    cli.error("events", "list", "--all", code="incomplete_list")
    api.say(lambda seen: {"items": (rows := by_offset("start")(seen)), "count": len(rows)})
    for name in ("mails", "notes"):
        assert cli.result(name, "list", "--all")["items"] == ROWS


def test_a_typo_in_a_key_of_api_toml_gives_no_short_list(generate, project, api, tmp_path):
    api.say({"events": ROWS[:10], "paging": {"resume_at": "10"}})
    for setting, code in {
        'next = "paging.resume"': "incomplete_list",
        'next = "paging.resume_at", items = "event"': "server_error",
    }.items():
        (project.root / "api.toml").write_text(ENTRY % f'{{ cursor = "wibble", {setting} }}')
        generate(ODD)
        route = routes_by_operation(project)["GET /rows/{group}/odd"].split()
        caller(project, api, tmp_path).error(*route, "--group", 1, "--all", code=code)


def test_a_second_api_has_a_file_of_its_own_and_false_turns_pages_off(
    generate, project, api, tmp_path
):
    paths = {"/rows": {"get": {"parameters": [PAGE]}}}
    (project.root / "api.two.toml").write_text('["GET /rows"]\npagination = false')
    generate(paths)
    generate(paths, "--group", "two")
    api.say(Reply(200, [1], link="</rows?page=2>; rel=next"))
    cli = caller(project, api, tmp_path)
    assert cli.result("two", "rows", "get", env={"MY_CLI_TWO_URL": api.url}) == [1]
    assert len(api.seen) == 1
    assert cli.result("rows", "list")["next"] == {"page": 2}


def test_a_mistake_in_api_toml_is_named_and_nothing_is_written(generate, project):
    for text, cause in {
        '["GET /rows/{group}/odds"]\npagination = false': '["GET /rows/{group}/odds"] matches no',
        '["DELETE /rows/{id}/odd"]\npagination = { page = "n" }': "changes data",
        '["GET /rows/{group}/odd"]\npaging = false': "unknown key `paging`",
        "pagination = false": "`pagination` is no known key",
        "[GET /rows]": "line 1",
        ENTRY % '{ page = "m" }': "no parameter `m`",
        ENTRY % '{ page = "n", offset = "n" }': "both `offset` and `page`",
        ENTRY % '{ page = "n", first = "1" }': "whole number",
        ENTRY % '{ cursor = "n", nxt = "on" }': "unknown key `nxt`",
        ENTRY % "true": "a table, or false",
    }.items():
        (project.root / "api.toml").write_text(text)
        before = snapshot(project.root)
        assert cause in generate(ODD, code="invalid_settings")["message"]
        assert snapshot(project.root) == before
