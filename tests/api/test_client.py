"""Each promise of client.py, against a server on loopback."""

import base64
import email
import email.policy
import json
import random
import shutil
import socket
import ssl
import threading

import pytest

from fake_api import HANG_UP, FakeApi, Reply
from mkcmd_agent.project.runtime_files import shipped_file
from mkcmd_agent.runtime.client.replies import links_in
from support import PRELUDE, Program, need, posix_only, run, succeed

TOKEN, KEY = "t0ken-of-the-test", "key-of-the-test"
SETUP = """
from typing import Annotated
from my_cli.client import Api, bearer
from my_cli.core import Context, Param, setup

@setup
def connect(
    ctx: Context,
    url: Annotated[str, Param(env="URL")] = "",
    token: Annotated[str | None, Param(env="TOKEN", secret=True)] = None,
    key: Annotated[str | None, Param(env="KEY", secret=True)] = None,
    timeout: float = 20,
    base_path: str = "",
) -> Api:
    headers = {"Authorization": bearer(token)}
    return Api(ctx, url, base_path=base_path, headers=headers, query={"key": key}, timeout=timeout)
"""
PAGED = """
    @command(read_only=True)
    def run(
        api: Api, q: str | None = None, {name}: {kind} | None = None, {more} all: bool = False
    ) -> Page:
        query = dict(q=q, {name}={name}, {passed})
        return api.page("/items", query=query, by={by}, all=all)
"""


def paged(name, kind, by, other="limit"):
    more, passed = f"{other}: int | None = None,", f"{other}={other}"
    return PAGED.format(name=name, kind=kind, by=by, more=more, passed=passed)


COMMANDS = {
    "get": """
        @command(read_only=True)
        def run(api: Api, id: str = "1", note: str | None = None) -> Any:
            return api.get("/items/{id}", path={"id": id}, headers={"X-Note": note})
    """,
    "file": """
        def run(api: Api, name: str, output: Path | None = None) -> Any:
            saving = {"save_to": output} if output else {}
            return api.get("/files/{name:path}", path={"name": name}, **saving)
    """,
    "edit": """
        def run(
            api: Api, title: str | None = None, due: datetime | None = None,
            done: bool | None = None, owner: str | None = None, dry_run: bool = False,
        ) -> Any:
            fields = {"title": title, "due": due, "done": done}
            fields["owner"] = api.nullable("owner", owner)
            return api.patch("/items/1", fields=fields, dry_run=dry_run)
    """,
    "drop": """
        @command(destructive=True, confirm=unless_dry_run)
        def run(api: Api, dry_run: bool = False) -> Any:
            return api.write("GET", "/items.drop", dry_run=dry_run)
    """,
    "upload": """
        def run(api: Api, file: Path, raw: bool = False) -> Any:
            if raw:
                return api.put("/blob", content=file)
            return api.post("/blob", multipart={"tag": ["a", "é"], "no": None, "file": file})
    """,
    "pages": paged("page", "int", "ByPage('page', first=1)"),
    "any-pages": paged("page", "int", "ByPage('page')"),
    "offsets": paged("skip", "int", "ByOffset('skip')"),
    "cursors": paged("cursor", "str", "ByCursor('cursor')"),
    "ids": paged("after", "int", "ById('after', before='before')", other="before"),
    "afters": paged("after", "str", "ByCursor('after')", other="before").replace("int |", "str |"),
    "links": paged("unused", "int", "None"),
}
CLIENT_NAMES = "from {package}.client import *\n"
ITEMS = [{"id": number} for number in range(1, 121)]
BINARY = random.Random(0).randbytes(700_000) + b"\r\n\0\xff"


@pytest.fixture(scope="module")
def project(pristine, tmp_path_factory):
    project = pristine.copy(tmp_path_factory.mktemp("client") / "my-cli")
    project.define(COMMANDS, PRELUDE + CLIENT_NAMES)
    (project.source / "client.py").write_bytes(shipped_file("client.py"))
    with open(project.commands / "__init__.py", "a") as registry:
        registry.write(SETUP)
    return project


@pytest.fixture
def elsewhere():
    with FakeApi() as server:
        yield server


@pytest.fixture
def cli(project, api, tmp_path):
    env = {**project.env, "URL": api.url, "TOKEN": TOKEN, "KEY": KEY, "no_proxy": "*"}
    return Program(project.argv, tmp_path, env)


def has_credentials(seen):
    found = [TOKEN in str(seen.headers), KEY in seen.target]
    assert found in ([True, True], [False, False])
    return found[0]


# ---- what is sent


def test_only_what_was_given_is_sent_and_null_only_where_it_may_be(cli, api):
    for arguments, sent in [
        ({"title": "é\n"}, {"title": "é\n"}),
        ({"title": None, "done": False}, {"done": False}),
        ({"title": None, "owner": None}, {"owner": None}),
        ({}, {}),
    ]:
        api.say({})
        cli.result("edit", "--json-input", json.dumps(arguments))
        assert json.loads(api.only.body) == sent
        assert api.only.headers["Content-Type"] == "application/json"
    with cli.serve() as server:
        server.result("edit", title=None, due=None, owner=None)
        server.result("edit", title="x")
    assert [json.loads(each.body) for each in api.seen[1:]] == [{"owner": None}, {"title": "x"}]


def test_a_time_is_sent_with_its_zone(cli, api):
    cli.result("edit", "--due", "2026-01-05 09:30", env={"TZ": "UTC-2"})
    assert json.loads(api.only.body)["due"][:19] == "2026-01-05T09:30:00"
    assert json.loads(api.only.body)["due"][19] in "+-"


@pytest.mark.parametrize(
    ("value", "sent"),
    [("a/b", "a%2Fb"), ("../x?y=1#z", "..%2Fx%3Fy%3D1%23z"), ("é %2F", "%C3%A9%20%252F")],
)
def test_a_path_value_is_one_segment(cli, api, value, sent):
    cli.result("get", "--id", value)
    assert api.only.path == f"/items/{sent}"


def test_a_path_that_keeps_its_slashes_cannot_climb(cli, api):
    for flag, value in [("--id", each) for each in ("", ".", "..")] + [
        ("--name", each) for each in ("a/../b", "/a", "a//b", "a/", "./a")
    ]:
        error = cli.error("get" if flag == "--id" else "file", f"{flag}={value}")
        assert "another endpoint" in error["message"]
    cli.result("file", "--name", "docs/a b?.md")
    assert api.only.path == "/files/docs/a%20b%3F.md"


def test_a_header_cannot_bring_another(cli, api):
    assert "X-Note" in cli.error("get", "--note", "a\r\nX-Admin: 1")["message"]
    cli.result("get", env={"TOKEN": f"{TOKEN}\r\n"})
    assert api.only.headers["Authorization"] == f"Bearer {TOKEN}"


@pytest.mark.parametrize("url", ["", "example.invalid", "file:///etc", "http://a:hunter22@b/"])
def test_an_unfit_url_is_refused_and_not_shown(cli, url):
    error = cli.error("get", env={"URL": url})
    assert "URL" in error["hint"] and "hunter22" not in str(error)


@pytest.mark.parametrize("ending", ["", "/", "/git", "/git/api/v1", "/git/api/v1/"])
def test_the_url_may_have_the_base_path_or_lack_it(cli, api, ending):
    cli.result("get", "--base-path", "/git/api/v1", env={"URL": api.url + ending})
    assert api.only.path == "/git/api/v1/items/1"


def test_a_dry_run_needs_no_yes_sends_nothing_and_shows_no_secret(cli, api):
    assert "--yes" in cli.error("drop")["hint"]
    assert cli.result("drop", "--dry-run")["url"] == f"{api.url}/items.drop?key=***"
    shown = cli.result("edit", "--title", f"is {TOKEN}", "--dry-run")
    assert (shown["method"], shown["body"]) == ("PATCH", {"title": "is ***"})
    assert shown["headers"]["Authorization"] == "***"
    assert api.seen == []


def test_mcp_cannot_move_the_url(cli, api, elsewhere):
    with cli.serve() as server:
        assert server.error("get", url=elsewhere.url)["code"] == "usage"
    assert api.seen == elsewhere.seen == []


# ---- what comes back


@pytest.mark.parametrize(
    ("reply", "result"),
    [
        (Reply(204), None),
        (Reply(200, {"undeclared": [None]}), {"undeclared": [None]}),
        (Reply(200, b"<p>Hi</p>", content_type="text/html"), "<p>Hi</p>"),
        (Reply(200, b"007", content_type="text/plain"), "007"),
        (Reply(200, b"Zo\xeb", content_type="text/plain; charset=latin-1"), "Zoë"),
        (Reply(200, b"Done", content_type="application/json"), "Done"),
        (Reply(200, b'\xef\xbb\xbf["a",NaN,1e999]'), ["a", "NaN", "1e999"]),
        (Reply(200, b"\xff\0", content_type="x/y"), {"content_type": "x/y", "base64": "/wA="}),
    ],
)
def test_any_reply_is_passed_on_whole(cli, api, reply, result):
    api.say(reply)
    assert cli.result("get") == result


@pytest.mark.parametrize(
    ("status", "code"),
    [
        *[(400, "invalid"), (401, "unauthorized"), (403, "forbidden"), (404, "not_found")],
        *[(409, "conflict"), (422, "invalid"), (429, "rate_limited"), (500, "server_error")],
    ],
)
def test_a_failure_has_its_code_its_status_and_its_body(cli, api, status, code):
    api.say(Reply(status, {"message": f"No {TOKEN}", "n": 1}, retry_after=0))
    error = cli.error("get", code=code)
    assert error["details"] == {"status": status, "body": {"message": "No ***", "n": 1}}
    assert error["message"] == f"GET {api.url}/items/1 answered {status}: No ***."
    assert ("TOKEN" in error.get("hint", "")) == (status in (401, 403))


def test_a_200_that_says_it_failed_is_a_failure(cli, api):
    api.say({"ok": False, "error": "channel_not_found"})
    assert "channel_not_found" in cli.error("edit", code="invalid")["message"]


def test_a_reply_past_the_limit_is_refused_at_once(cli, api):
    api.say(Reply(200, b"[" * 300_000, content_length=2**30))
    cli.error("get", code="reply_too_large")


# ---- redirects


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_credentials_follow_a_read_only_at_their_origin(cli, api, elsewhere, status):
    away = f"{elsewhere.url}/cdn?sig=a%2Fb&key={KEY}"
    api.say(Reply(status, location="/moved é"), Reply(status, location=away))
    elsewhere.say("found")
    assert cli.result("get", "--note", "private") == "found"
    assert [each.path for each in api.seen] == ["/items/1", "/moved%20%E9"]
    assert all(map(has_credentials, api.seen))
    assert elsewhere.only.target == "/cdn?sig=a%2Fb"
    assert not has_credentials(elsewhere.only) and "X-Note" not in elsewhere.only.headers


@pytest.mark.parametrize(
    ("status", "code"), [(301, "redirected"), (302, "outcome_unknown"), (303, "outcome_unknown")]
)
def test_a_write_is_never_turned_into_a_get(cli, api, status, code):
    api.say(Reply(status, location="/login"), {})
    assert cli.error("edit", code=code)["details"]["location"] == f"{api.url}/login"
    assert api.only.method == "PATCH"


def test_a_write_is_repeated_whole_at_its_own_origin_alone(cli, api, elsewhere):
    api.say(Reply(308, location="/new"), "done")
    assert cli.result("edit", "--title", "x") == "done"
    assert [(each.method, each.body) for each in api.seen] == [("PATCH", b'{"title":"x"}')] * 2
    api.say(Reply(307, location=elsewhere.url))
    cli.error("edit", code="redirected")
    assert elsewhere.seen == []


@pytest.mark.parametrize("location", ["file:///etc/hostname", "/items/1", "http://[", "ftp://x/"])
def test_a_redirect_in_a_circle_or_out_of_http_fails(cli, api, location):
    api.say(Reply(302, location=location))
    cli.error("get", code="redirected")


# ---- retries and silence


@pytest.mark.parametrize("trouble", [429, 502, 503, 504, HANG_UP])
def test_a_read_is_retried_and_a_write_only_on_429(cli, api, trouble):
    first = trouble if trouble is HANG_UP else Reply(trouble, retry_after=0)
    api.say(first, "done")
    assert cli.result("get") == "done"
    for words in (["edit"], ["drop", "--yes"]):
        api.say(first, "done")
        if trouble == 429:
            assert cli.result(*words) == "done"
        else:
            error = cli.error(
                *words, code="outcome_unknown" if first is HANG_UP else "server_error"
            )
            assert "may have been done" in error["hint"] and len(api.seen) == 1


def test_retries_end(cli, api):
    api.say(Reply(503, retry_after="Thu, 01 Jan 2026 00:00:00 GMT"))
    cli.error("get", code="server_error")
    assert len(api.seen) == 4
    for wait in ("31", "Fri, 01 Jan 2100 00:00:00 GMT"):
        api.say(Reply(429, retry_after=wait))
        assert "Try again in" in cli.error("get", code="rate_limited")["hint"]
        assert len(api.seen) == 1


def test_a_silent_server_and_an_absent_one(cli, api):
    released = threading.Event()
    api.say(lambda _: released.wait(30))
    cli.error("get", "--timeout", 0.2, code="unreachable")
    cli.error("edit", "--timeout", 0.2, code="outcome_unknown")
    released.set()
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        env = {"URL": f"http://127.0.0.1:{unheard.getsockname()[1]}"}
        error = cli.error("edit", code="unreachable", env=env)
    assert "Nothing was sent" in error["hint"] and KEY not in str(error)


def test_it_uses_the_proxy_of_the_environment(cli, api):
    cli.result("get", env={"URL": "http://api.invalid", "http_proxy": api.url, "no_proxy": ""})
    assert api.only.target.startswith("http://api.invalid/items/1")


def test_tls_is_checked_and_never_left(cli, api, tmp_path):
    need(shutil.which("openssl"), "openssl")
    succeed(
        *"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes".split(),
        *"-keyout key.pem -out cert.pem -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split(),
        cwd=tmp_path,
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    with FakeApi(context) as secure:
        error = cli.error("edit", code="unreachable", env={"URL": secure.url})
        assert "CERTIFICATE_VERIFY_FAILED" in error["message"] and secure.seen == []
        trusting = {"URL": secure.url, "SSL_CERT_FILE": "cert.pem"}
        secure.say("safe", Reply(302, location=api.url))
        assert cli.result("get", env=trusting) == "safe"
        cli.error("get", code="redirected", env=trusting)
    assert api.seen == []


# ---- files


def test_files_go_up_byte_for_byte_also_on_a_retry(cli, api, tmp_path):
    (tmp_path / "é b.png").write_bytes(BINARY)
    api.say(Reply(429, retry_after=0), {})
    cli.result("upload", "--file", "é b.png", "--raw")
    cli.result("upload", "--file", "é b.png")
    assert [each.body for each in api.seen[:2]] == [BINARY, BINARY]
    head = f"Content-Type: {api.seen[2].headers['Content-Type']}\r\n\r\n".encode()
    parts = list(email.message_from_bytes(head + api.seen[2].body, policy=email.policy.HTTP).walk())
    assert [each.get_payload(decode=True) for each in parts[1:]] == [b"a", "é".encode(), BINARY]
    assert (parts[3].get_filename(), parts[3].get_content_type()) == ("é b.png", "image/png")
    assert "missing" in cli.error("upload", "--file", "missing")["message"]


def test_an_upload_that_is_refused_halfway_has_the_servers_reason(cli, api, tmp_path):
    (tmp_path / "large").write_bytes(bytes(30_000_000))
    api.skips_bodies = True
    api.say(Reply(401, {"message": "Who are you"}))
    assert "Who are you" in cli.error("upload", "--file", "large", code="unauthorized")["message"]


def test_a_download_is_whole_or_absent_and_replaces_nothing(cli, api, tmp_path):
    cut_short = Reply(200, BINARY[:1000], content_length=len(BINARY))
    api.say(cut_short, Reply(200, BINARY, content_type="application/json"))
    assert cli.result("file", "--name", "a", "--output", "a.bin")["bytes"] == len(BINARY)
    assert "exists" in cli.error("file", "--name", "b", "--output", "a.bin")["message"]
    assert len(api.seen) == 2
    api.say(Reply(404, b"no"))
    cli.error("file", "--name", "b", "--output", "b.bin", code="not_found")
    api.say(lambda _: (tmp_path / "c.bin").write_text("mine") and Reply(200, BINARY))
    cli.error("file", "--name", "c", "--output", "c.bin", code="file_error")
    files = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    assert files == {"a.bin": BINARY, "c.bin": b"mine"}
    with cli.serve() as server:
        assert server.error("file", name="a", output="../out")["code"] == "outside_root"
        assert server.error("upload", file="../secret")["code"] == "outside_root"


@posix_only
def test_files_are_streamed(cli, api, tmp_path):
    api.say(Reply(200, bytes(120_000_000)), {})
    for words in (["file", "--name", "a", "--output", "big"], ["upload", "--file", "big"]):
        peak = "import resource as r, subprocess as s, sys; s.check_call(sys.argv[1:]);"
        peak += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
        done = run(cli.argv[0], "-c", peak, *cli.argv, *words, env=cli.env, cwd=tmp_path)
        assert int(done.stdout.split()[-1]) < 60_000, done.stderr
    assert len(api.seen[1].body) > 120_000_000


# ---- pages


def by_number(seen, size=50):
    start = (int(seen.query.get("page", 1)) - 1) * size
    return ITEMS[start : start + size]


def with_link(seen, origin=""):
    page = int(seen.query.get("page", 1))
    relation = "next" if page < 3 else "first"
    link = f'<{origin}/items?limit=50&page={page + 1}&key={KEY}>; rel="{relation}"'
    return Reply(200, by_number(seen), link=link)


def by_cursor(seen):
    start = int(base64.b64decode(seen.query.get("cursor", "MA==")))
    cursor = base64.b64encode(b"%d" % (start + 50)).decode() if start < 100 else ""
    return {"ok": True, "rows": ITEMS[start : start + 50], "meta": {"next_cursor": cursor}}


def cursor_at(seen, wrap):
    start = int(seen.query.get("cursor", 0))
    return wrap(ITEMS[start:][:50], str(start + 50) if start < 100 else "")


def from_one(seen):
    start = int(seen.query.get("skip", 1))
    return {"skip": start, "total": 120, "rows": ITEMS[start - 1 :][:50]}


def by_last_id(seen):
    start = int(seen.query.get("cursor", 0))
    return {"data": ITEMS[start : start + 50], "has_more": start < 70}


def newest_first(seen):
    low, high = int(seen.query.get("after", 0)), int(seen.query.get("before", 999))
    return [item for item in ITEMS if low < item["id"] < high][::-1][:50]


SERVERS = {  # the command, the server, and how many requests the whole list takes
    "link": ("pages", with_link, 3),
    "link and no paging": ("links", with_link, 3),
    "link to a name that is not ours": ("pages", lambda s: with_link(s, "http://a.invalid"), 3),
    "short pages": ("pages", by_number, 4),
    "total in a header": ("pages", lambda s: Reply(200, by_number(s), x_total_count=120), 4),
    "total in the body": ("pages", lambda s: {"total_count": 120, "runs": by_number(s)}, 4),
    "offset": ("offsets", lambda s: ITEMS[int(s.query.get("skip", 0)) :][:50], 5),
    "offset from 1": ("offsets", from_one, 5),
    "pages from 0": (
        "any-pages",
        lambda s: {"number": (n := int(s.query.get("page", 0))), "content": ITEMS[n * 50 :][:50]},
        4,
    ),
    "all at once, with a link": (
        "pages",
        lambda s: Reply(200, ITEMS, x_total_count=120, link="</items?page=2>; rel=next"),
        2,
    ),
    "cursor": ("cursors", by_cursor, 3),
    "cursor in a header": (
        "cursors",
        lambda s: cursor_at(s, lambda rows, c: Reply(200, rows, x_ms_cursor=c)),
        3,
    ),
    "cursor in an object": (
        "cursors",
        lambda s: cursor_at(
            s, lambda rows, c: {"errors": [], "result": rows, "result_info": {"cursor": c}}
        ),
        3,
    ),
    "relative link": (
        "links",
        lambda s: cursor_at(
            s, lambda rows, c: {"data": rows, "next": c and {"uri": f"items?cursor={c}"}}
        ),
        3,
    ),
    "last id": ("cursors", by_last_id, 3),
    "url in the body": (
        "pages",
        lambda s: {
            "results": by_number(s),
            "next": f"?page={int(s.query.get('page', 1)) + 1}" if by_number(s)[20:] else None,
        },
        3,
    ),
    "ids": (
        "ids",
        lambda s: [] if "before" in s.query else ITEMS[int(s.query.get("after", 0)) :][:50],
        5,
    ),
    "ids, newest first": ("ids", newest_first, 6),
}


@pytest.mark.parametrize("kind", SERVERS)
def test_all_and_next_both_reach_the_end(cli, api, kind):
    command, server, requests = SERVERS[kind]
    api.say(server)
    whole = cli.result(command, "--q", "a b", "--all")
    assert sorted(whole["items"], key=lambda item: item["id"]) == ITEMS
    assert (whole["next"], len(api.seen)) == (None, requests)
    assert all(map(has_credentials, api.seen))
    items, arguments = [], {"q": "a b"}
    with cli.serve() as mcp:
        while arguments:
            assert arguments["q"] == "a b" and KEY not in str(arguments)
            page = mcp.result(command.replace("-", "_"), **arguments)
            items, arguments = items + page["items"], page["next"]
    assert items == whole["items"]


def test_next_is_for_json_input_and_a_short_page_is_not_the_end(cli, api):
    api.say(by_number)
    first = cli.result("pages", "--limit", 100)
    assert first == {"items": ITEMS[:50], "next": {"limit": 100, "page": 2}}
    assert cli.result("pages", "--json-input", json.dumps(first["next"]))["items"] == ITEMS[50:100]


def test_a_reply_that_says_there_is_no_next_page_is_believed(cli, api):
    api.say({"count": 1, "next": None, "results": [1]}, Reply(404))
    assert cli.result("pages", "--all") == {"items": [1], "next": None, "meta": {"count": 1}}


def test_an_empty_page_with_a_cursor_is_not_the_end(cli, api):
    api.say({"a": [], "next_cursor": "x"}, {"a": [1], "next_cursor": "y"}, {"a": []})
    assert cli.result("cursors", "--all") == {"items": [1], "next": None}


def linked(items, target):
    return Reply(200, items, link=f"</items?{target}>; rel=next")


def test_nor_is_one_with_a_link_unless_they_go_on_for_ever(cli, api):
    api.say(linked([1], "page=2"), linked([], "page=3"), [3])
    assert cli.result("pages", "--all")["items"] == [1, 3]
    api.say(lambda seen: linked([], f"page={int(seen.query['page']) + 1}"))
    assert cli.result("pages", "--page", 9)["meta"] == {"incomplete": True}
    api.say(lambda _: linked([], f"token=t{random.random()}"))
    cli.error("links", "--all", code="incomplete_list")


def test_nothing_else_passes_for_the_items_the_cursor_or_the_total(cli, api):
    side = {"unreachable": ["x", "y"], "links": {"self": f"/items?key={KEY}"}}
    last = Reply(200, {"a": [3], **side, "next_cursor": None}, x_ratelimit_reset_after=1)
    api.say({"a": [1], "next_cursor": "b"}, {"a": None, **side, "next_cursor": "c"}, last)
    page = cli.result("afters", "--all")
    assert (page["items"], page["meta"]["links"]) == ([1, 3], {"self": "/items?key=***"})
    api.say(*({"data": rows, "total": 1, "total_pages": 2} for rows in ([1], [2], [])))
    assert cli.result("pages", "--all")["items"] == [1, 2]


def test_ids_that_overlap_or_are_missing_are_an_error(cli, api):
    api.say([{"id": "g"}, {"id": "f"}], [{"id": "g"}], [])
    assert len(cli.error("ids", "--all", code="incomplete_list")["details"]["items"]) == 2
    api.say({"data": [], "has_more": True})
    cli.error("ids", "--all", code="incomplete_list")


def test_a_list_that_is_read_backwards(cli, api):
    api.say({"data": [{"id": "e"}, {"id": "f"}], "has_more": True, "last_id": "f"})
    assert cli.result("afters", "--before", "g")["next"] == {"before": "e"}


def test_a_failure_midway_keeps_the_items_and_the_way_on(cli, api):
    api.say(by_number, by_number, Reply(500, b"down"))
    details = cli.error("pages", "--all", code="server_error")["details"]
    assert (details["items"], details["status"]) == (ITEMS[:100], 500)
    api.say(by_number)
    assert cli.result("pages", "--json-input", json.dumps(details["next"]))["items"] == ITEMS[100:]


@pytest.mark.parametrize(
    "server",
    [ITEMS[:50], lambda _: Reply(200, [random.random()], link="</items?page=2>; rel=next")],
)
def test_a_repeated_page_is_an_error(cli, api, server):
    api.say(server)
    error = cli.error("pages", "--all", code="incomplete_list")
    assert "repeats" in error["message"] and error["details"]["items"]
    assert len(api.seen) == 2


def test_a_link_to_another_origin_gets_no_credentials(cli, api, elsewhere):
    api.say(Reply(200, [1], link=f'<{elsewhere.url}/more?key={KEY}>; rel="next"'))
    elsewhere.say([2])
    assert cli.result("pages") == {"items": [1, 2], "next": None}
    assert not has_credentials(elsewhere.only)


def test_a_list_that_cannot_be_paged_says_that_it_is_short(cli, api):
    api.say({"rows": [1], "has_more": True, "took": 3})
    assert cli.result("links")["meta"] == {"has_more": True, "took": 3, "incomplete": True}
    assert cli.error("links", "--all", code="incomplete_list")["details"]["items"] == [1]
    api.say({"rows": [1], "next": 7})
    cli.error("links", "--all", code="incomplete_list")
    api.say({"a": [1], "total": 3, "state": "x"}, {"a": [2], "total": 3, "state": "y"}, {"a": []})
    assert cli.error("pages", "--all", code="incomplete_list")["details"]["items"] == [1, 2]
    api.say({"a": [1]}, {"success": False, "errors": [{"message": "Busy"}]})
    assert "Busy" in cli.error("pages", "--all", code="invalid")["message"]
    api.say({"theme": "dark"})
    assert "not with a list" in cli.error("links", code="server_error")["message"]
    api.say(Reply(200, b"<h1>Sign in</h1>", content_type="text/html"))
    assert "not with a list" in cli.error("pages", code="server_error")["message"]


def test_a_plain_get_reads_a_linked_list_whole(cli, api):
    api.say(with_link)
    assert cli.result("get") == ITEMS


def test_link_headers_as_servers_write_them():
    generator = random.Random(1)
    noise = ['title="a, <b>; rel=\\"next\\""', "type=text/html", "anchor='#x'", "hreflang = de"]
    for _ in range(300):
        links = {each: f"/{each}?a=1,2;b" for each in generator.sample(["next", "prev", "last"], 2)}
        entries = []
        for relation, target in links.items():
            spelled = generator.choice(['rel="{}"', "rel={}", 'REL = "{} x"']).format(relation)
            parameters = [spelled, *generator.sample(noise, generator.randrange(3))]
            generator.shuffle(parameters)
            entries.append(generator.choice([";", " ; "]).join([f"<{target}>", *parameters]))
        found = links_in(generator.choice([",", ", "]).join(entries))
        assert {key: value for key, value in found.items() if key != "x"} == links
