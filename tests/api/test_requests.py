"""What generated commands send, and what they make of the replies."""

import base64
import email
import email.policy
import json

import pytest
from api_projects import (
    INTEGER,
    NUMBER,
    TEXT,
    TOKEN,
    array,
    body,
    caller,
    outcome,
    parameter,
    record,
    responses,
    routes_by_operation,
    run_openapi,
)

from fake_api import Reply

BINARY, PASSWORD = {**TEXT, "format": "binary"}, {**TEXT, "format": "password"}
MULTIPART, FORM = "multipart/form-data", "application/x-www-form-urlencoded"
ISSUE = record(
    title=TEXT,
    owner={"type": ["string", "null"]},
    labels=array(TEXT),
    amount=NUMBER,
    due={**TEXT, "format": "date-time"},
    versions=array({}),
    icon={**TEXT, "format": "byte"},
)
COLOR = {"oneOf": [{**TEXT, "enum": ["red"]}, {"enum": [None]}]}
PHOTO = record(["title"], title=TEXT, image=BINARY, color=COLOR, extra={}, tags=array(TEXT))
PET = {**record(["kind"], kind=TEXT), "discriminator": {"propertyName": "kind"}}
SCHEMAS = {
    "Pet": PET,
    "Cat": {"allOf": [{"$ref": "#/components/schemas/Pet"}, record(["lives"], lives=INTEGER)]},
    "Count": {"$id": "urn:count", **record(n={"$ref": "#/$defs/n"}), "$defs": {"n": INTEGER}},
}


def post(request_body, *parameters):
    return {"post": {"requestBody": request_body, "parameters": list(parameters)}}


PATHS = {
    "/issues": {
        **post(body(ISSUE), parameter("weight", NUMBER)),
        "patch": {"requestBody": body(ISSUE, "application/merge-patch+json")},
    },
    "/rows": {
        "delete": {
            "parameters": [
                parameter("ids", array(INTEGER)),
                parameter("where", record(), style="deepObject"),
            ]
        },
        "put": {"requestBody": body(array(record(n=INTEGER)))},
    },
    "/issues/{id}": {
        "delete": {"parameters": [parameter("id", {}, "path")]},
        "get": {"responses": responses(ISSUE)},
        "query": {"requestBody": body(record(text=TEXT))},
        "additionalOperations": {"COPY": {}},
    },
    "/users": post(body(record(password=PASSWORD, mail=record(secret=PASSWORD)))),
    "/uploads": post(
        body(
            record(
                plain={},
                typed={"contentMediaType": "image/png"},
                several=array({}),
                about=record(a=INTEGER),
                note=TEXT,
            ),
            MULTIPART,
            encoding={"note": {"contentType": "text/markdown"}},
        )
    ),
    "/unions": post(
        body(
            {
                "oneOf": [
                    record(
                        ["n"],
                        n={"type": ["number", "string"]},
                        gaps=array({"type": ["string", "null"]}),
                    ),
                    array(INTEGER),
                ]
            }
        )
    ),
    "/accounts": post(
        body(record(password=TEXT, client_secret=TEXT, pin={**INTEGER, "format": "password"}))
    ),
    "/bares": post(body(BINARY, MULTIPART)),
    "/photos": post(
        {
            "required": True,
            "content": {k: {"schema": PHOTO} for k in ("application/json", FORM, MULTIPART)},
        }
    ),
    "/versions": post(body(record(a=TEXT), "application/json; api-version=2.0")),
    "/blobs": post(body({}, "*/*")),
    "/images": post(body(BINARY, "image/*")),
    "/pets": post(body({"$ref": "#/components/schemas/Pet"})),
    "/counts": post(body({"$ref": "#/components/schemas/Count"})),
    "/options": post({**body(record(["a", "ghost"], a=TEXT)), "required": False}),
    "/closeds": post(body({**record(["ghost"], a=TEXT), "additionalProperties": False})),
    "/sessions": post(
        body(record(["token"], token=TEXT), FORM), parameter("api_key", required=True)
    ),
    "/admins": {"post": {"security": [{"login": []}]}},
    "/digests": {"post": {"security": [{"digest": []}]}},
    "/certificates": {"post": {"security": [{"mutual": []}]}},
    "/olds": {"post": {"servers": [{"url": "https://a.invalid/v0/legacy"}]}},
    "/sames": {"post": {"servers": [{"url": "https://a.invalid/v1"}]}},
    "/elsewheres": {"post": {"servers": [{"url": "https://b.invalid/v1"}]}},
    "/brokens": post({"$ref": "#/nowhere"}),
    "/cracks": {"get": {"responses": responses({"$ref": "#/nowhere/either"})}},
    "/mixes": post(body(array(BINARY), "multipart/mixed")),
    "/raws": {"get": {"parameters": [{"name": "q", "in": "querystring"}]}},
    "/events": {"get": {"responses": responses(TEXT, "text/event-stream")}},
    "/lines": {"get": {"responses": responses(None) | responses({}, "application/x-ndjson")}},
    "/report": {"get": {"responses": responses(BINARY, "application/pdf")}},
    "/export": {"get": {"responses": responses(TEXT, "text/csv")}},
}
DOCUMENT = {
    "openapi": "3.2.0",
    "servers": [{"url": "a.invalid/v1"}, {"url": "https://b.invalid/v1"}],
    "security": [{"bearer": []}],
    "paths": PATHS,
    "x-ms-paths": {
        "/disks?op=trim": post(None, parameter("op", {"enum": ["trim"]}, required=True))
    },
    "components": {
        "schemas": SCHEMAS,
        "securitySchemes": {
            "bearer": {"type": "http", "scheme": "bearer"},
            "login": {"type": "http", "scheme": "basic"},
            "digest": {"type": "http", "scheme": "digest"},
            "mutual": {"type": "mutualTLS"},
        },
    },
}


@pytest.fixture(scope="module")
def made(pristine, tmp_path_factory):
    project = pristine.copy(tmp_path_factory.mktemp("requests") / "my-cli")
    project.report = run_openapi(project, DOCUMENT)
    return project.compile()


@pytest.fixture
def cli(made, api, tmp_path):
    return caller(made, api, tmp_path)


def parts_of(seen):
    """The name, file name, media type and content of each part of a multipart body."""
    head = f"Content-Type: {seen.headers['Content-Type']}\r\n\r\n".encode()
    message = email.message_from_bytes(head + seen.body, policy=email.policy.HTTP)
    return [
        (
            part.get_param("name", header="Content-Disposition"),
            part.get_filename(),
            part["Content-Type"],
            part.get_payload(decode=True),
        )
        for part in message.iter_parts()
    ]


def test_the_project_is_green_and_what_cannot_be_sent_is_skipped(made, mkcmd):
    assert mkcmd.result("check", "--dir", made.root)["findings"] == []
    made.assert_green()
    reasons = {each["operation"]: each["reason"] for each in made.report["skipped"]}
    for operation, reason in {
        "POST /digests": "digest authentication",
        "POST /certificates": "mutual TLS",
        "POST /elsewheres": "another server",
        "POST /brokens": "'#/nowhere' points to nothing",
        "GET /cracks": "'#/nowhere/either' points to nothing",
        "POST /mixes": "multipart/mixed",
        "GET /raws": "querystring",
    }.items():
        assert reason in reasons.pop(operation)
    assert not reasons


# ---- values


def test_piped_data_cannot_move_the_url(cli, api):
    record = json.dumps({"title": "x", "api_url": f"{api.url}/other"})
    assert "api_url" in cli.error("issues", "create", "--json-input", "-", input=record)["message"]
    assert api.seen == []


def test_an_empty_list_is_not_sent_as_no_filter(cli, api):
    for words in (["--json-input", '{"ids": []}'], ["--ids", "[]"]):
        assert "ids is empty" in cli.error("rows", "delete", "--yes", *words)["message"]
    cli.error("rows", "delete", "--yes", "--where", '{"owner": null}')
    with cli.serve() as server:
        assert server.error("rows_delete", ids=[], confirm=True)["code"] == "usage"
    assert api.seen == []


def test_a_json_array_is_the_list(cli, api):
    for words in (['["a","b"]'], ["[]"], ["[123]", "--labels", json.dumps(['["a"]'])]):
        cli.result("issues", "create", "--labels", *words)
    cli.result("rows", "update", "--body", '[{"n":1},{"n":2}]')
    labels = [seen.json["labels"] for seen in api.seen[:3]]
    assert labels == [["a", "b"], [], ["[123]", '["a"]']]
    assert api.seen[3].json == [{"n": 1}, {"n": 2}]


def test_numbers_keep_their_digits_both_ways(cli, api):
    numbers = ["2", "2.0", "1.10", "9007199254740993", "12345678901234567.89", "1e3"]
    with cli.serve() as server:
        assert (
            server.tools()["issues_create"]["inputSchema"]["properties"]["weight"]["type"]
            == "number"
        )
        for text in numbers:
            api.say(Reply(200, f'{{"n":{text}}}'.encode(), content_type="application/json"))
            done = cli("issues", "create", "--amount", text, "--weight", text, "--json")
            assert f'"result":{{"n":{text}}}' in done.stdout
            call = f'{{"name":"issues_create","arguments":{{"amount":{text},"weight":{text}}}}}'
            server.write(
                f'{{"jsonrpc":"2.0","id":9,"method":"tools/call","params":{call}}}'.encode()
            )
            assert f'{{"n":{text}}}' in server.receive()["result"]["content"][0]["text"]
            sent = (f"/issues?weight={text}", f'{{"amount":{text}}}'.encode())
            assert [(seen.target, seen.body) for seen in api.seen] == [sent, sent]


def test_text_and_times_go_out_as_typed(cli, api):
    cli.result("issues", "delete", "--id", "12e45", "--yes")
    due = "2026-01-05T09:30:00.123456789+00:00"
    cli.result("issues", "create", "--versions", "1.10", "--versions", "1.5", "--due", due)
    assert api.seen[0].path == "/issues/12e45"
    assert api.seen[1].json == {"versions": ["1.10", 1.5], "due": due}


def test_clear_sends_null(cli, api):
    assert "--clear owner" in " ".join(cli("issues", "create", "--help").stdout.split())
    cli.result("issues", "create", "--clear", "owner")
    cli.error("issues", "create", "--clear", "title")
    assert "both" in cli.error("issues", "create", "--clear", "owner", "--owner", "x")["message"]
    with cli.serve() as server:
        assert "--clear title" in server.error("issues_update", title=None)["hint"]
        server.result("issues_update", clear=["title"], owner=None)
    assert [seen.json for seen in api.seen] == [{"owner": None}, {"title": None, "owner": None}]


def test_a_password_is_hidden_and_may_come_from_a_file(cli, api, tmp_path):
    (tmp_path / "secret").write_text("hunter22\n")
    words = ["users", "create", "--password-file", "secret", "--mail", '{"secret": "open sesame"}']
    hidden = {"password": "***", "mail": {"secret": "***"}}
    assert cli.result(*words, "--dry-run")["body"] == hidden
    api.say(lambda seen: Reply(422, {"input": seen.json}))
    assert cli.error(*words, code="invalid")["details"]["body"] == {"input": hidden}
    assert api.only.json == {"password": "hunter22", "mail": {"secret": "open sesame"}}


def test_a_secret_is_known_by_its_name_too(cli):
    flags = ["--password", "hunter22", "--client-secret", "open sesame", "--pin", "9876"]
    shown = cli.result(
        "accounts", "create", *flags, "--extra-fields", '{"apiKey": "k-1"}', "--dry-run"
    )
    assert shown["body"] == dict.fromkeys(["password", "client_secret", "pin", "apiKey"], "***")


def test_each_member_of_a_union_can_be_sent_and_no_flag_is_overridden(cli, api):
    cli.result("unions", "create", "--json-input", '{"n": 1.50, "gaps": ["a", null]}')
    cli.result("unions", "create", "--body", "[1, 2]")
    assert "both" in cli.error("unions", "create", "--body", "[1]", "--n", 1)["message"]
    assert (
        "twice" in cli.error("unions", "create", "--n", 1, "--extra-fields", '{"n": 2}')["message"]
    )
    assert [seen.body for seen in api.seen] == [b'{"n":1.50,"gaps":["a",null]}', b"[1,2]"]


def test_base64_and_a_whole_body_may_come_from_files(cli, api, tmp_path):
    (tmp_path / "icon").write_bytes(b"\xff\0")
    (tmp_path / "rows.json").write_text('[{"n": 1.10}]\n')
    cli.result("issues", "create", "--icon-file", "icon")
    cli.result("rows", "update", "--body-file", "rows.json")
    assert [seen.body for seen in api.seen] == [b'{"icon":"/wA="}', b'[{"n":1.10}]']


# ---- bodies


def test_multipart_parts_are_as_declared(cli, api, tmp_path):
    (tmp_path / "a.txt").write_bytes(b"A")
    files = ["--plain", "a.txt", "--typed", "a.txt", "--several", "a.txt", "--several", "a.txt"]
    cli.result("uploads", "create", *files, "--about", '{"a": 1}', "--note", "# Hi")
    cli.result("bares", "create", "--file", "a.txt")
    assert parts_of(api.seen[0]) == [
        ("plain", "a.txt", "text/plain", b"A"),
        ("typed", "a.txt", "image/png", b"A"),
        *[("several", "a.txt", "text/plain", b"A")] * 2,
        ("about", None, "application/json", b'{"a":1}'),
        ("note", None, "text/markdown", b"# Hi"),
    ]
    assert parts_of(api.seen[1]) == [("file", "a.txt", "text/plain", b"A")]


def test_a_body_is_json_until_it_has_a_file(cli, api, tmp_path):
    (tmp_path / "a.png").write_bytes(b"A")
    cli.result("photos", "create", "--title", "x", "--color", "red", "--extra", "a.png")
    emptied = ["--title", "x", "--image", "a.png", "--tags", "[]"]
    assert "tags is empty" in cli.error("photos", "create", *emptied)["message"]
    cli.result("photos", "create", "--title", "x", "--image", "a.png")
    assert api.seen[0].json == {"title": "x", "color": "red", "extra": "a.png"}
    assert parts_of(api.seen[1]) == [
        ("title", None, None, b"x"),
        ("image", "a.png", "image/png", b"A"),
    ]


def test_media_types_are_as_declared_or_from_the_file(cli, api, tmp_path):
    for name in ("a.png", "a.pdf"):
        (tmp_path / name).write_bytes(b"A")
    cli.result("versions", "create")
    cli.result("blobs", "create", "--file", "a.pdf")
    cli.result("images", "create", "--file", "a.png")
    assert "image/*" in cli.error("images", "create", "--file", "a.pdf")["message"]
    assert [seen.headers["Content-Type"] for seen in api.seen] == [
        "application/json; api-version=2.0",
        "application/pdf",
        "image/png",
    ]


def test_fields_of_subtypes_undeclared_fields_and_optional_bodies(cli, api):
    cli.result("pets", "create", "--kind", "Cat", "--lives", 9, "--extra-fields", '{"x": null}')
    cli.result("counts", "create", "--n", 3)
    cli.result("options", "create")
    cli.result("closeds", "create")
    cli.error("closeds", "create", "--extra-fields", "{}")
    bodies = [seen.body for seen in api.seen]
    assert bodies == [b'{"kind":"Cat","lives":9,"x":null}', b'{"n":3}', b"", b"{}"]


def test_the_other_methods_and_paths(cli, api):
    cli.result("issues", "query", "--id", 1, "--text", "x")
    cli.result("issues", "copy", "--id", 1)
    cli.result("disks", "create")
    assert [(seen.method, seen.target, seen.body) for seen in api.seen] == [
        ("QUERY", "/issues/1", b'{"text":"x"}'),
        ("COPY", "/issues/1", b""),
        ("POST", "/disks?op=trim", b""),
    ]


# ---- servers and credentials


def test_an_operation_may_have_another_path_on_the_same_origin(made):
    urls = [made.result(name, "create", "--dry-run")["url"] for name in ("olds", "sames")]
    assert urls == ["https://a.invalid/v0/legacy/olds", "https://a.invalid/v1/sames"]


def test_each_operation_gets_its_own_credentials(made, cli, api):
    assert made.report["variables"] == ["MY_CLI_URL", "MY_CLI_TOKEN", "MY_CLI_LOGIN"]
    cli.result("admins", "create", env={"MY_CLI_LOGIN": "ada:pw"})
    cli.result("admins", "create")
    cli.result("sames", "create", env={"MY_CLI_TOKEN": "Key a b", "MY_CLI_LOGIN": "ada:pw"})
    words = ["sessions", "create", "--api-key", "key-one", "--token", "token-two"]
    cli.result(*words)
    login = f"Basic {base64.b64encode(b'ada:pw').decode()}"
    sent = [seen.headers["Authorization"] for seen in api.seen]
    assert sent == [login, None, "Key a b", f"Bearer {TOKEN}"]
    assert (api.seen[3].target, api.seen[3].body) == (
        "/sessions?api_key=key-one",
        b"token=token-two",
    )
    assert "key-one" not in str(cli.result(*words, "--dry-run"))


def test_a_token_is_never_sent_in_place_of_digest(generate, project, api, tmp_path):
    schemes = {"securitySchemes": {"d": {"type": "http", "scheme": "Digest"}}}
    generate({"openapi": "3.0.0", "components": schemes, "paths": {"/a/{id}": {"get": {}}}})
    caller(project, api, tmp_path).result("a", "get", "--id", 1)
    assert TOKEN not in str(api.only.headers)


# ---- replies


def test_a_reply_without_a_body_says_where_the_outcome_is(cli, api):
    api.say(Reply(202, location="/jobs/1"))
    assert cli.result("sames", "create") == {"status": 202, "location": "/jobs/1"}


def test_what_is_not_the_declared_reply_is_an_error(cli, api, tmp_path):
    api.say(Reply(202, {"state": "queued"}))
    cli.error("report", "download", "--output", "a.pdf", code="server_error")
    assert list(tmp_path.iterdir()) == []
    api.say(Reply(200, b'{"title": "cut', content_type="application/json"))
    assert "cut off" in cli.error("issues", "get", "--id", 1, code="server_error")["message"]
    api.say(Reply(302, location="/login"), Reply(200, b"<form>", content_type="text/html"))
    assert "login page" in cli.error("issues", "get", "--id", 1, code="server_error")["message"]


def test_an_error_has_its_request_id_and_stays_out_of_stdout(cli, api):
    api.say(Reply(401, {"message": "No"}, x_request_id="r-7", www_authenticate="Basic"))
    details = cli.error("export", code="unauthorized")["details"]
    assert (details["request_id"], details["www_authenticate"]) == ("r-7", "Basic")
    done = cli("export")
    assert (done.returncode, done.stdout) == (1, "") and "r-7" in done.stderr


def test_streams_are_items(cli, api):
    events = b': hi\r\nevent: add\r\ndata: {"n":\r\ndata: 1}\r\n\r\ndata: done\n\n'
    api.say(Reply(200, events, content_type="text/event-stream"))
    assert cli.result("events", "get") == [{"event": "add", "data": {"n": 1}}, {"data": "done"}]
    api.say(Reply(200, b'{"n":1}\n{"n":2}', content_type="application/x-ndjson"))
    assert cli.result("lines", "get") == [{"n": 1}, {"n": 2}]
    api.say(Reply(200, b'{"n":"caf\xe9"}\n', content_type="application/x-ndjson"))
    assert "not JSON" in cli.json("lines", "get")["error"]["message"]


def test_the_debug_trace_hides_secrets(cli, api):
    api.say(Reply(200, {}, set_cookie="session=abc"))
    trace = cli("sames", "create", env={"MY_CLI_DEBUG": "1"}).stderr
    assert f"> POST {api.url}/sames" in trace and "< 200" in trace
    assert TOKEN not in trace and "session=abc" not in trace


# ---- the table of style examples in the OpenAPI specification

VALUES = ["", "blue", ["blue", "black", "brown"], {"R": 100, "G": 200, "B": 150}]
# The location, the style and `explode`: a cell for each value, or None if it has none.
STYLE_TABLE = {
    ("path", "matrix", False): [
        ";color",
        ";color=blue",
        ";color=blue,black,brown",
        ";color=R,100,G,200,B,150",
    ],
    ("path", "matrix", True): [
        ";color",
        ";color=blue",
        ";color=blue;color=black;color=brown",
        ";R=100;G=200;B=150",
    ],
    ("path", "label", False): [".", ".blue", ".blue,black,brown", ".R,100,G,200,B,150"],
    ("path", "label", True): [".", ".blue", ".blue.black.brown", ".R=100.G=200.B=150"],
    ("path", "simple", False): [None, "blue", "blue,black,brown", "R,100,G,200,B,150"],
    ("path", "simple", True): [None, "blue", "blue,black,brown", "R=100,G=200,B=150"],
    ("header", "simple", False): ["", "blue", "blue,black,brown", "R,100,G,200,B,150"],
    ("header", "simple", True): ["", "blue", "blue,black,brown", "R=100,G=200,B=150"],
    ("query", "form", False): [
        "color=",
        "color=blue",
        "color=blue,black,brown",
        "color=R,100,G,200,B,150",
    ],
    ("query", "form", True): [
        "color=",
        "color=blue",
        "color=blue&color=black&color=brown",
        "R=100&G=200&B=150",
    ],
    ("query", "spaceDelimited", False): [
        None,
        None,
        "color=blue%20black%20brown",
        "color=R%20100%20G%20200%20B%20150",
    ],
    ("query", "pipeDelimited", False): [
        None,
        None,
        "color=blue%7Cblack%7Cbrown",
        "color=R%7C100%7CG%7C200%7CB%7C150",
    ],
    ("query", "deepObject", True): [
        None,
        None,
        None,
        "color%5BR%5D=100&color%5BG%5D=200&color%5BB%5D=150",
    ],
    ("cookie", "form", False): [
        "color=",
        "color=blue",
        "color=blue,black,brown",
        "color=R,100,G,200,B,150",
    ],
    ("cookie", "cookie", False): [
        "color=",
        "color=blue",
        "color=blue,black,brown",
        "color=R,100,G,200,B,150",
    ],
    ("cookie", "cookie", True): [
        "color=",
        "color=blue",
        "color=blue; color=black; color=brown",
        "R=100; G=200; B=150",
    ],
}


def test_each_cell_of_the_style_table(generate, project, api, tmp_path):
    schemas = [TEXT, TEXT, array(TEXT), {"type": "object"}]
    paths, cells = {}, {}
    for (location, style, explode), row in STYLE_TABLE.items():
        for value, schema, cell in zip(VALUES, schemas, row, strict=True):
            if cell is not None:
                path = f"/cell{len(paths)}/x" + ("{color}" if location == "path" else "")
                declared = parameter("color", schema, location, style=style, explode=explode)
                paths[path], cells[path] = (
                    {"put": {"parameters": [declared]}},
                    (location, value, cell),
                )
    generate(paths)
    routes = routes_by_operation(project)
    with caller(project, api, tmp_path).serve() as server:
        for path, (location, value, cell) in cells.items():
            api.say({})
            assert outcome(server, routes[f"PUT {path}"], color=value) == ({}, None)
            sent = {
                "path": api.only.path.partition("/x")[2],
                "query": api.only.target.partition("?")[2],
                "header": api.only.headers["color"],
                "cookie": api.only.headers["Cookie"],
            }
            assert sent[location] == cell


def test_reserved_characters_and_swaggers_separators(generate, project, api, tmp_path):
    pipes = {"type": "array", "items": TEXT, "collectionFormat": "pipes"}
    parameters = [{"name": "ids", "in": "path", **pipes}, {"name": "tags", "in": "header", **pipes}]
    generate({"swagger": "2.0", "paths": {"/a/{ids}": {"get": {"parameters": parameters}}}})
    reserved = parameter("url", allowReserved=True)
    generate({"/b/{id}": {"get": {"parameters": [reserved]}}}, "--group", "two")
    cli = caller(project, api, tmp_path)
    cli.result("a", "get", "--ids", '["a","b"]', "--tags", '["c","d"]')
    cli.result(
        "two", "b", "get", "--id", 1, "--url", "a/b:c&d#%41", env={"MY_CLI_TWO_URL": api.url}
    )
    assert (api.seen[0].path, api.seen[0].headers["tags"]) == ("/a/a%7Cb", "c|d")
    assert api.seen[1].target == "/b/1?url=a/b:c%26d%23%41"


# ---- running `openapi` again


def test_a_flag_keeps_its_meaning(generate, project, api, tmp_path):
    generate({"/pets": post(body(record(name=TEXT, clear=TEXT)))})
    grown = record(name=TEXT, clear=TEXT, owner={"type": ["string", "null"]})
    for _ in range(2):
        generate({"/pets": post(body(grown), parameter("name"))})
    flags = ["--name", "a", "--query-name", "b", "--clear", "c", "--clear-fields", "owner"]
    caller(project, api, tmp_path).result("pets", "create", *flags)
    assert api.only.target == "/pets?name=b"
    assert api.only.json == {"name": "a", "clear": "c", "owner": None}


def test_after_a_merge_the_other_branchs_modules_are_adopted(generate, project):
    ours = {"/pets/{id}": {"get": {}}}
    generate(ours)
    state = project.commands / "_api.json"
    our_state = state.read_text()
    both = {
        **ours,
        "/cars/{id}": {"get": {}, "delete": {}},
        "/cars": {"get": {"parameters": [parameter("page", INTEGER)]}},
    }
    generate(both)
    merged_state, registry = state.read_text(), (project.commands / "__init__.py").read_text()
    state.write_text(our_state)
    report = generate(both)
    assert (report["files"], report["edited"]) == (["src/my_cli/commands/_api.json"], [])
    assert state.read_text() == merged_state
    state.write_text(f"<<<<<<< HEAD\n{our_state}=======\n{merged_state}>>>>>>> other\n")
    assert "merge conflict" in generate(both, code="invalid_ledger")["message"]
    state.write_text(merged_state)
    (project.commands / "__init__.py").write_text(f"<<<<<<< HEAD\n{registry}")
    assert "merge conflict" in generate(both, code="registry_unrecognised")["message"]


def test_half_a_surrogate_pair_in_a_query_is_named(generate, project, api, tmp_path):
    generate({"/things": {"delete": {"parameters": [parameter("q")]}}})
    cli = caller(project, api, tmp_path)
    error = cli.error("things", "delete", "--yes", "--json-input", '{"q": "\\ud800"}')
    assert "surrogate" in error["message"] and not api.seen
