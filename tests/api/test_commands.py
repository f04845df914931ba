"""What people meet in an API's commands: names, help, `api.toml`, `api`, and `init --openapi`."""

import json
import re

import pytest
from api_projects import (
    INTEGER,
    TEXT,
    TOKEN,
    array,
    body,
    caller,
    parameter,
    record,
    responses,
    routes_by_operation,
)

from fake_api import Reply
from support import REPO, Project, snapshot, write_tree

ROW = record(id=INTEGER, url=TEXT, name=TEXT, owner=record(login=TEXT), created_at=TEXT)
SEARCH = {"requestBody": body(record(offset=INTEGER)), "responses": responses(array(ROW))}
NOTE = parameter("name", {"type": "string", "pattern": "notes/[^/]+"}, "path")
TEXT_DOWNLOAD = {
    "operationId": "DownloadRaw",
    "responses": {"200": {"content": {"text/plain": {}}}},
}
NAMES = {
    "POST /flow_runs/filter": (SEARCH, "flow-runs list"),
    "PUT /items/{item_id}": ({"operationId": "update_item_items__item_id__put"}, "items replace"),
    "PATCH /items/{item_id}": ({"operationId": "edit_items__item_id__patch"}, "items update"),
    "POST /kernels/{id}/interrupt": ({}, "kernels interrupt"),
    "POST /kernels/{id}/hibernate": ({"summary": "Hibernate a kernel"}, "kernels hibernate"),
    "POST /checkpoints/{id}": ({"summary": "Restore a file"}, "checkpoints restore"),
    "DELETE /books/{id}": ({"operationId": "books_destroy"}, "books delete"),
    "DELETE /indexes/{id}": ({"operationId": "indexes.remove"}, "indexes delete"),
    "GET /tasks/:taskUid": ({}, "tasks get"),
    "DELETE /api/v1/{name}": ({"parameters": [NOTE]}, "notes delete"),
    "GET /version": ({}, "version"),
    "GET /containers/{id}/json": ({"operationId": "ContainerInspect"}, "containers get"),
    "POST /swarm/init": ({"operationId": "SwarmInit"}, "swarm init"),
    "GET /mails/{id}/raw": (TEXT_DOWNLOAD, "mails raw download"),
    "GET /repos/{id}/watch_data": ({"operationId": "watch_data"}, "repos watch-data get"),
    "GET /contents/{path}": ({}, "contents get"),
    "DELETE /contents/{path}": ({}, "contents delete"),
}


def document(operations):
    paths = {}
    for key, operation in operations.items():
        method, path = key.split()
        paths.setdefault(path, {})[method.lower()] = operation
    return paths


def test_names_and_what_their_commands_send(generate, project, api, tmp_path):
    generate(document({key: operation for key, (operation, _) in NAMES.items()}))
    assert routes_by_operation(project) == {key: name for key, (_, name) in NAMES.items()}
    cli = caller(project, api, tmp_path)
    for words, target in {
        "tasks get 7": "/tasks/7",
        "tasks get --task-uid 7": "/tasks/7",
        "notes delete --yes notes/abc": "/api/v1/notes/abc",
        "version": "/version",
        "contents get --path=": "/contents/",
    }.items():
        api.say({})
        cli.result(*words.split())
        assert api.only.target == target
    cli.error("contents", "delete", "", "--yes")
    assert "--output" in project("mails", "raw", "download", "--help").stdout
    assert "--yes" in cli.error("checkpoints", "restore", 1)["hint"]
    assert project.describe("repos")["commands"][0]["readOnly"]
    card = project("help", "--search", "delete a book").stdout
    assert "needs --yes, except with --dry-run" in card


def test_help_has_no_filler_and_shows_nested_shapes(generate, project, mkcmd):
    kind = record(any_=array({"enum": ["OPEN", "DONE"]}))
    nested = record(state=record(type=kind), size=INTEGER)
    runs = {"requestBody": body(record(title=TEXT, filter=nested))}
    generate(document({"POST /runs": runs, "GET /runs/{id}/logs": {}, "DELETE /runs/{id}": {}}))
    shown = project("runs", "create", "--help").stdout
    assert re.search(r"--title <string> *\n", shown)
    assert "Keys: state: {type: {any_: [OPEN|DONE]}}, size: integer." in shown
    top = project("--help").stdout
    assert re.search(r"runs \.\.\. +create, delete, logs\.", top)
    assert "MY_CLI_URL" in top and "MY_CLI_TOKEN" in top
    assert mkcmd.result("check", "--dir", project.root)["findings"] == []


def test_hints_for_a_refused_login(generate, project, api, tmp_path):
    generate(document({"GET /version": {}}))
    cli = caller(project, api, tmp_path)
    api.say(Reply(403))
    assert "may not do this" in cli.error("version", code="forbidden")["hint"]
    unset = cli.error("version", code="forbidden", env={"MY_CLI_TOKEN": ""})
    assert unset["hint"] == "No credentials were sent. Set MY_CLI_TOKEN."
    api.say(Reply(401, www_authenticate='Basic realm="a, b c"'))
    assert "asks for Basic" in cli.error("version", code="unauthorized")["hint"]


RUNS = {
    "POST /{owner}/runs/query": {**SEARCH, "parameters": [parameter("X-Version", TEXT, "header")]},
    "GET /runs/{id}": {},
    "PUT /runs/{id}": {},
    "GET /admin/users": {},
}
SETTINGS = """\
exclude = ["PUT *", "* /admin/*"]
hide = ["x-version"]

[env]
owner = "MY_CLI_OWNER"

["POST /{owner}/runs/query"]
name = "jobs list"
summary = "List the jobs."
effect = "read"
columns = ["name", "owner.login"]

["GET /runs/{id}"]
name = "show"
effect = "destructive"
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_api_toml_corrects_commands_that_stay_generated(generate, project, api, tmp_path, encoding):
    generate(document(RUNS))
    newline = "\r\n" if encoding == "utf-8-sig" else "\n"
    (project.root / "api.toml").write_text(SETTINGS, encoding, newline=newline)
    assert generate(document(RUNS))["edited"] == []
    names = {each["name"]: each for each in project.describe()["commands"]}
    assert sorted(names) == ["api", "hello", "jobs list", "show"]
    assert not (project.commands / "runs").exists() and not (project.commands / "admin").exists()
    assert names["show"]["destructive"] and names["jobs list"]["summary"] == "List the jobs."
    assert "version" not in names["jobs list"]["usage"]
    api.say(lambda seen: [] if seen.json else [{"id": 1, "name": "a", "owner": {"login": "b"}}])
    done = caller(project, api, tmp_path)("jobs", "list", "--all", env={"MY_CLI_OWNER": "ada"})
    assert done.stdout.split() == ["name", "owner.login", "a", "b"]
    assert api.seen[0].path == "/ada/runs/query"
    assert generate(document(RUNS))["files"] == []
    generate(document(RUNS | {"GET /runs/{id}": {"parameters": [parameter("new")]}}))
    assert "--new" in project("show", "--help").stdout


def test_two_commands_may_swap_their_names(generate, project, api, tmp_path):
    paths = document({"GET /runs/{id}": {}, "PUT /runs/{id}": {}})
    generate(paths)
    old = routes_by_operation(project)
    swapped = dict(zip(old, reversed(old.values()), strict=True))
    entries = [f'["{key}"]\nname = "{name}"' for key, name in swapped.items()]
    (project.root / "api.toml").write_text("\n".join(entries))
    generate(paths)
    assert routes_by_operation(project) == swapped
    caller(project, api, tmp_path).result("runs", "get", 1)
    assert api.only.method == "PUT"


def test_a_typo_in_api_toml_is_named_and_nothing_is_written(generate, project):
    generate(document(RUNS))
    edited = project.commands / "runs/get.py"
    edited.write_text(edited.read_text() + "# mine\n")
    entry = '["GET /runs/{id}"]\n'
    for text, cause in {
        'exlude = ["PUT *"]': "`exlude`",
        'exclude = "PUT *"': "list of strings",
        'exclude = ["PUT /nothing/*"]': '"PUT /nothing/*" in `exclude`',
        'hide = ["x-versoin"]': '"x-versoin" in `hide`',
        '[env]\nonwer = "A"': "`onwer` under [env]",
        '[env]\nowner = "A B"': "not the name of a variable",
        entry + 'exclude = ["PUT *"]': "`exclude` is inside",
        entry + 'effect = "reads"': "the effect of",
        entry + 'columns = "id"': "`columns`",
        entry + 'name = "Runs Show"': "the name of",
        entry + 'name = "runs show"': "which you edited",
        '["PUT /runs/{id}"]\nname = "hello"': "another command has that name",
        '["PUT /runs/{id}"]\nname = "hello there"': "`hello` is a command",
        entry + "name = runs": "line 2",
        entry + 'effect = "destructive"': "cannot reach",
        'exclude = ["GET /runs/*"]': "`exclude` matches",
        '["POST /{owner}/runs/query"]\neffect = "read"\ncolumns = ["nam"]': 'column "nam"',
    }.items():
        (project.root / "api.toml").write_text(text)
        before = snapshot(project.root)
        assert cause in generate(document(RUNS), code="invalid_settings")["message"], text
        assert snapshot(project.root) == before


def test_the_api_command_sends_any_request(generate, project, api, tmp_path):
    generate(document(RUNS))
    cli = caller(project, api, tmp_path)
    env = {"MY_CLI_URL": f"{api.url}/v1"}
    for target in ("/a%2Fb?x={1}", "a%2Fb?x={1}", "/v1/a%2Fb?x={1}", api.url + "/v1/a%2Fb?x={1}"):
        api.say({"id": 1})
        words = ["get", target, "--query", "q=a=b&c", "--query", "q=2", "--header", "X-A=1"]
        assert cli.result("api", *words, env=env) == {"id": 1}
        assert api.only.target == "/v1/a%2Fb?x=%7B1%7D&q=a%3Db%26c&q=2"
        assert (api.only.headers["X-A"], api.only.headers["Authorization"][7:]) == ("1", TOKEN)
    api.say(Reply(201, {}, x_b="2"))
    cli.error("api", "POST", "/runs")
    cli.error("api", "GET", "http://other.invalid/runs")
    cli.error("api", "GET", "/runs", code="read_only", env={"MY_CLI_READ_ONLY": "1"})
    assert not api.seen
    reply = cli.result("api", "PUT", "/r", "--body-file", "-", "--include", "--yes", input="{1.10")
    assert (reply["status"], reply["headers"]["X-B"]) == (201, "2")
    assert (api.only.body, api.only.headers["Content-Type"]) == (b"{1.10", "application/json")
    (tmp_path / "a.txt").write_text("text")
    cli.result("api", "POST", "/r", "--upload", "file=a.txt", "--form", "k=v", "--yes")
    assert b'filename="a.txt"' in api.seen[-1].body and b'name="k"' in api.seen[-1].body
    with project.serve() as server:
        assert "api" not in server.tools()


def test_bytes_reach_stdout_unchanged(generate, project, api, tmp_path):
    generate({"/files/{id}": {"get": {"responses": responses({}, "application/zip")}}})
    cli = caller(project, api, tmp_path)
    for data in (b"\xff\x00\r\n", b"no newline"):
        api.say(Reply(200, data, content_type="text/plain"))
        for words in (["files", "download", 1, "--output", "-"], ["api", "GET", "/files/1"]):
            assert cli.start(*words).communicate() == (data, b"")
    cli.error("files", "download", 1, "--output", "-")


def test_the_api_command_stays_out_once_it_is_removed(generate, project):
    generate(document(RUNS))
    project.register("hello", *routes_by_operation(project).values())
    generate(document(RUNS))
    project.error("api", "GET", "/")


def test_init_makes_a_client_in_one_step(mkcmd, tmp_path):
    shop = REPO / "tests/api/shop.yaml"
    assert "commands: " in mkcmd("init", "--name", "my-cli", "--openapi", shop).stdout
    project = Project(tmp_path / "my-cli")
    project.assert_green()
    readme = (project.root / "README.md").read_text()
    assert "MY_CLI_TOKEN" in readme and "hello" not in readme + str(list(snapshot(project.root)))
    assert mkcmd.result("openapi", "--file", shop, "--dir", project.root)["files"] == []
    (tmp_path / "bad.json").write_text("{}")
    mkcmd.error("init", "--name", "other", "--openapi", "bad.json", code="invalid_document")
    assert not (tmp_path / "other").exists()


def test_the_manuals_oauth_setup(generate, project, api, tmp_path):
    generate(document({"GET /version": {}}))
    page = (REPO / "docs/api-authentication.md").read_text()
    write_tree(project.commands, {"_api.py": re.findall(r"```python\n(.*?)```", page, re.S)[-1]})
    env = {"MY_CLI_CLIENT_ID": "a", "MY_CLI_CLIENT_SECRET": "b&c", "MY_CLI_AUTH_URL": api.url}
    api.say({"access_token": "fresh-token"}, Reply(400, {"message": "Bad fresh-token"}))
    error = caller(project, api, tmp_path).error("version", code="invalid", env=env)
    login, call = api.seen
    assert login.body == b"grant_type=client_credentials&client_id=a&client_secret=b%26c"
    assert call.headers["Authorization"] == "Bearer fresh-token"
    assert "fresh-token" not in json.dumps(error)
