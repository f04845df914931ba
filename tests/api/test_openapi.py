"""`openapi`, and the commands that it writes, against a server on loopback."""

import base64
import copy
import json
import random
from urllib.parse import unquote

import pytest
from api_projects import caller

from fake_api import Reply
from mkcmd_agent.api.openapi.files import read_data
from mkcmd_agent.api.parameter_names import name_inputs
from mkcmd_agent.api.read_openapi import ApiDocument
from mkcmd_agent.api.settings import ApiSettings
from mkcmd_agent.api.write.command import endpoint_module
from mkcmd_agent.project.layout import Project
from mkcmd_agent.runtime.core import CliError
from support import BIN, REPO, Program, snapshot, succeed, write_tree

SHOP = REPO / "tests/api/shop.yaml"
DONE = {"responses": {"200": {"description": "Done."}}}


@pytest.fixture(scope="module")
def shop(pristine, tmp_path_factory):
    project = pristine.copy(tmp_path_factory.mktemp("shop") / "my-cli")
    project.made = Program([BIN / "mkcmd-agent"], project.root).result("openapi", "--file", SHOP)
    return project


@pytest.fixture
def cli(shop, api, tmp_path):
    return caller(shop, api, tmp_path)


def routes(project):
    return [each["name"] for each in project.describe()["commands"]][1:]


def test_the_project_is_green_and_has_no_dependency(shop, mkcmd):
    assert mkcmd.result("check", "--dir", shop.root)["findings"] == []
    shop.assert_green()
    assert "\ndependencies = []\n" in (shop.root / "pyproject.toml").read_text()
    assert shop("hello", "--name", "Ada").stdout == "Hello, Ada!\n"
    assert "secrets" not in shop.describe("hello")["commands"][0]


def test_names_and_safety(shop):
    kinds = {
        each["name"]: "read"
        if each.get("readOnly")
        else "destroy"
        if "confirm" in each
        else "write"
        for each in shop.describe()["commands"][1:]
    }
    long_name = "international-wholesale-customers preferred-delivery-arrangements"
    assert kinds == {
        "api": "destroy",
        **dict.fromkeys(["orders list", "orders get", "orders receipt get"], "read"),
        **dict.fromkeys(["reports get", "reports get-2", "help-api api-aux get"], "read"),
        f"{long_name} seasonal-exceptions get": "read",
        **dict.fromkeys(["orders create", "orders update", "orders lines replace"], "write"),
        **dict.fromkeys(["files create", "files update", "files download"], "write"),
        **dict.fromkeys(["session logout", "login create", "shelves update"], "write"),
        **dict.fromkeys(["orders delete", "orders purge", "session revoke"], "destroy"),
    }
    assert shop.made["commands"] == len(kinds) - 1  # `api` is for no one operation
    assert [(each["command"], each["effect"]) for each in shop.made["byVerb"]] == [
        ("orders purge", "destroy"),
        ("session logout", "write"),
        ("session revoke", "destroy"),
    ]
    reasons = {each["operation"]: each["reason"] for each in shop.made["skipped"]}
    assert "elsewhere.invalid" in reasons.pop("POST /imports")
    assert "another server" in reasons.pop("POST /uploads") and not reasons
    with shop.serve() as server:
        assert max(map(len, server.tools())) <= 64 - len("mcp__my-cli__")


def test_help_has_the_documents_words_as_text(shop):
    assert "What customers have bought." in shop("--help").stdout
    assert "Each item has: id, item, parent, kin." in shop("orders", "list", "--help").stdout
    record = shop.describe("reports get")["commands"][0]
    assert record["summary"] == 'Say """hi""" to \\N{x} {{ 1 + 1 }} $(id) ".'
    assert record["description"].startswith('""" import os.')


def test_the_setup_alone_knows_the_url_and_the_key(shop, cli, api):
    assert shop.result("orders", "delete", "--id", 1, "--dry-run")["url"].startswith(
        "https://shop.invalid/v2/orders/1"
    )
    flags = [each["name"] for each in shop.describe("orders list")["commands"][0]["flags"]]
    assert (
        flags
        == "--page --limit --access-token --query-all --query-json --on --all --api-url".split()
    )
    api.say([])
    cli.result("orders", "list", "--query-all", "--query-json", "x")
    assert api.only.target == "/orders?all=true&json=x"
    assert api.only.headers["X-Shop-Key"] == "s3cret-key"
    knowing = [f.name for f in shop.commands.rglob("*.py") if "x-shop-key" in f.read_text().lower()]
    assert knowing == ["_api.py"]


def test_yaml_keeps_its_spellings(shop):
    (flag,) = [f for f in shop.describe("orders list")["commands"][0]["flags"] if "choices" in f]
    assert (flag["name"], flag["choices"]) == ("--on", ["on", "no", "010", "1.10", "2026-01-01"])


def test_a_limit_that_the_server_lowers_loses_nothing(cli, api):
    api.say(lambda seen: list(range(120))[(int(seen.query.get("page", 1)) - 1) * 50 :][:50])
    assert cli.result("orders", "list", "--limit", 100, "--all")["items"] == list(range(120))
    assert "at most 100" in cli.error("orders", "list", "--limit", 101)["message"]


def test_a_body_of_all_of_with_a_cycle_and_a_read_only_field(cli, api):
    assert cli.error("orders", "create")["message"].count("Missing") == 2
    cli.error("orders", "create", "--item", "x", "--gift", "--id", 1)
    cli.result("orders", "create", "--item", "x", "--no-gift", "--parent", '{"item": null}')
    assert json.loads(api.only.body) == {"item": "x", "gift": False, "parent": {"item": None}}
    with cli.serve() as server:
        assert "gift" in server.error("orders_create", item="x")["message"]


def test_names_that_collide_and_both_kinds_of_nullable(cli, api):
    api.say(Reply(204))
    flags = ["--id", 7, "--body-id", "x", "--from", "y", "--body-dry-run"]
    assert cli.result("orders", "update", *flags) is None
    assert api.only.path == "/orders/7"
    assert api.only.headers["Content-Type"] == "application/merge-patch+json"
    assert json.loads(api.only.body) == {"id": "x", "from": "y", "dry_run": True}
    with cli.serve() as server:
        assert "--clear id" in server.error("orders_update", id=7, body_id=None)["hint"]
        server.result("orders_update", id=7, note=None, due=None)
    assert json.loads(api.seen[1].body) == {"note": None, "due": None}


def test_a_body_that_is_an_array(cli, api):
    for words in (['[{"sku":"a"},{"sku":"b"}]'], ['{"sku":"a"}', "--body", '{"sku":"b"}']):
        cli.result("orders", "lines", "replace", "--id", 1, "--body", *words)
        assert json.loads(api.seen[-1].body) == [{"sku": "a"}, {"sku": "b"}]


def test_each_style_of_parameter(cli, api):
    arguments = {"tags": ["a", "b"], "ids": ["1", "2"], "any": ["x", "y"], "sort": {"k": "up"}}
    arguments |= {"extra": {"e": 1}, "where": {"w": [1]}, "a_b": "é", "theme": "a;b"}
    cli.result("reports", "get", "--json-input", json.dumps(arguments), "--ts", "17.000100")
    assert unquote(api.only.target).partition("?")[2].split("&") == [
        *["tags=a", "tags=b", "ids=1,2", "any=x|y", "sort[k]=up"],
        *['where={"w":[1]}', "ts=17.000100", 'a"b\\=é', "e=1"],
    ]
    assert (api.only.headers["X-Version"], api.only.headers["Cookie"]) == ("two", "theme=a%3Bb")


def test_forms_files_and_html(cli, api, tmp_path):
    data = bytes(range(256))
    (tmp_path / "up").write_bytes(data)
    api.say({}, {}, {}, Reply(200, data), Reply(200, b"<p>", content_type="text/html"))
    cli.result("login", "create", "--user", "a&b", "--scope", "x", "--scope", "y")
    cli.result("files", "create", "--file", "up")
    cli.result("files", "update", "--path", "a/b c.png", "--file", "up")
    cli.result("files", "download", "--path", "a/b.pdf", "--output", "down")
    assert cli.result("orders", "receipt", "get", "--id", 1) == "<p>"
    form, multipart, raw, download, _ = api.seen
    assert form.body == b"user=a%26b&scope=x&scope=y"
    assert b'name="file"; filename="up"' in multipart.body and data in multipart.body
    assert (raw.path, raw.body, raw.headers["Content-Type"]) == (
        "/files/a/b%20c.png",
        data,
        "image/png",
    )
    assert (download.path, (tmp_path / "down").read_bytes()) == ("/files/a/b.pdf", data)


def test_swagger_with_a_relative_url(generate, project, api, tmp_path):
    listed = {"name": "ids", "in": "query", "type": "array", "items": {"type": "integer"}}
    parameters = [listed, {**listed, "name": "each", "collectionFormat": "multi"}]
    parameters.append({"name": "body", "in": "body", "schema": {"$ref": "#/definitions/a~1b"}})
    document = {
        "swagger": "2.0",
        "basePath": "/api/v1",
        "securityDefinitions": {"b": {"type": "basic"}},
    }
    document["definitions"] = {
        "a/b": {"properties": {"n": {"type": "integer", "x-nullable": True}}}
    }
    generate({**document, "paths": {"/pets": {"post": {"parameters": parameters, **DONE}}}})
    assert "MY_CLI_URL" in project.error("pets", "create")["hint"]
    arguments = json.dumps({"ids": [1, 2], "each": [3, 4], "n": None})
    caller(project, api, tmp_path).result(
        "pets", "create", "--json-input", arguments, env={"MY_CLI_TOKEN": "ada:pw"}
    )
    assert (api.only.target, api.only.body) == (
        "/api/v1/pets?ids=1,2&each=3&each=4",
        b'{"n":null}',
    )
    assert base64.b64decode(api.only.headers["Authorization"].split()[1]) == b"ada:pw"


def test_a_token_that_is_data_and_a_body_that_is_open(generate, project, api, tmp_path):
    token = {"name": "token", "in": "query", "required": True}
    price = {"anyOf": [{"type": "number"}, {"type": "string"}]}
    schema = {"properties": {"name": {}, "price": price}, "additionalProperties": True}
    body = {"content": {"application/json": {"schema": schema}}}
    objects = {"type": "array", "items": {"type": "object"}}
    reply = {
        "properties": {"errors": objects, "kinds": {"items": {"type": "string"}}, "rows": objects}
    }
    listing = {"parameters": [{"name": "cursor", "in": "query"}]}
    listing["responses"] = {"200": {"content": {"application/json": {"schema": reply}}}}
    generate(
        {
            "/devices": {
                "get": listing,
                "put": {"requestBody": body},
                "delete": {"parameters": [token]},
            }
        }
    )
    cli = caller(project, api, tmp_path)
    api.say({"errors": [], "kinds": ["a", "b"], "rows": [{}]})
    assert cli.result("devices", "list")["items"] == [{}]
    cli.result("devices", "delete", "--token", "abc", "--yes")
    cli.result("devices", "update", "--price", "1.10", "--extra-fields", '{"name": 1, "z": null}')
    assert api.seen[1].target == "/devices?token=abc"
    assert json.loads(api.seen[2].body) == {"name": 1, "price": "1.10", "z": None}


def test_no_parameter_is_dropped_for_its_spelling(generate, project):
    def taking(place):
        return {"get": {"parameters": [{"name": "q", "in": place}]}}

    made = generate({"/a": taking("Query "), "/b": taking("querry"), "/c": taking("body")})
    assert [each["operation"] for each in made["skipped"]] == ["GET /b", "GET /c"]
    assert project.describe("a")["commands"][0]["flags"][0]["name"] == "--q"


def test_two_schemes_that_go_together(generate, project, api, tmp_path):
    schemes = {"key": {"type": "apiKey", "in": "query", "name": "k"}}
    schemes["appId"] = {"type": "apiKey", "in": "header", "name": "X-App"}
    document = {"openapi": "3.0.0", "components": {"securitySchemes": schemes}}
    document |= {"security": [{"key": [], "appId": []}], "paths": {"/pets/{id}": {"get": DONE}}}
    assert generate(document)["variables"] == ["MY_CLI_URL", "MY_CLI_TOKEN", "MY_CLI_APP_ID"]
    caller(project, api, tmp_path).result("pets", "get", "--id", 1, env={"MY_CLI_APP_ID": "app"})
    assert (api.only.target, api.only.headers["X-App"]) == ("/pets/1?k=s3cret-key", "app")


def test_a_second_api_gets_neither_the_first_ones_place_nor_its_token(
    generate, project, api, tmp_path
):
    generate({"/pets/{id}": {"get": DONE}})
    before = snapshot(project.root)
    assert "--group" in generate({"/cars/{id}": {"get": DONE}}, code="different_api")["hint"]
    generate({"/cars/{id}": {"get": DONE}}, "--group", "pets", code="route_collision")
    assert snapshot(project.root) == before
    made = generate({"/cars/{id}": {"get": DONE}}, "--group", "fleet")
    assert made["variables"] == ["MY_CLI_FLEET_URL", "MY_CLI_FLEET_TOKEN"]
    cli = caller(project, api, tmp_path)
    cli.result("fleet", "cars", "get", "--id", 1, env={"MY_CLI_FLEET_URL": api.url})
    assert "Authorization" not in api.only.headers


def test_a_second_run_changes_nothing_and_a_dry_run_nothing_at_all(shop, mkcmd, project, tmp_path):
    again = shop.copy(tmp_path / "again")
    for file in again.commands.rglob("*.*"):  # as git may check them out
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    for each, flags in ((again, []), (project, ["--dry-run"])):
        before = snapshot(each.root)
        result = mkcmd.result("openapi", "--file", SHOP, "--dir", each.root, *flags)
        assert snapshot(each.root) == before
        assert result["files"] == (shop.made["files"] if flags else [])
        assert (result["commands"], result["edited"]) == (shop.made["commands"], [])


def test_a_changed_document_keeps_edits_and_names(generate, project, mkcmd):
    paths = {f"/{noun}/{{id}}": {"get": DONE, "delete": DONE} for noun in ("ants", "bees", "cats")}
    paths["/dogs/{id}/tags"] = {"post": {"operationId": "tagDog", **DONE}}
    generate(paths)
    mkcmd.result("add", "--name", "ants list", "--dir", project.root)
    edited = [project.commands / name for name in ("ants/get.py", "bees/get.py", "_api.py")]
    for file in edited:
        file.write_text(file.read_text() + "# Mine.\n")
    (project.commands / "ants/delete.py").unlink()
    registry = project.commands / "__init__.py"
    registry.write_text(registry.read_text().replace('    "ants delete",\n', ""))

    changed = {"summary": "Changed.", "operationId": "tagDog", **DONE}
    paths = {"/ants/{ant}": {"get": changed | {"operationId": "a"}, "delete": DONE}}
    paths |= {"/hounds/{id}/labels": {"post": changed}, "/dogs/tags": {"post": DONE}}
    paths["/ants"] = {"get": {"operationId": "listAnts", **DONE}}
    result = generate(paths)
    assert all(file.read_text().endswith("# Mine.\n") for file in edited)
    assert [name.partition("commands/")[2] for name in result["edited"]] == [
        "ants/get.py",
        "bees/get.py",
    ]
    assert "ants delete" in result["skipped"][0]["reason"]
    assert routes(project) == [
        *["ants get", "api", "bees get", "dogs tags create", "ants list"],
        *["ants list-2", "dogs tags create-2"],
    ]
    assert "/hounds/" in (project.commands / "dogs/tags/create.py").read_text()
    assert not (project.commands / "cats").exists()
    assert [each["code"] for each in mkcmd.result("check", cwd=project.root)["findings"]] == [
        "not_implemented"
    ]
    assert generate(paths)["files"] == []

    forced = generate(paths, "--force")
    assert len(forced["backups"]) == 2 and edited[2].read_text().endswith("# Mine.\n")
    assert "ants delete" in routes(project) and "bees get" not in routes(project)


def test_without_its_record_it_writes_no_command_twice(shop, mkcmd, tmp_path):
    project = shop.copy(tmp_path / "copied")
    (project.commands / "_api.json").unlink()
    words = ["openapi", "--file", SHOP, "--dir", project.root]
    mkcmd.error(*words, code="invalid_ledger")
    assert mkcmd.result(*words, "--force")["files"] == ["src/my_cli/commands/_api.json"]
    assert snapshot(project.commands) == snapshot(shop.commands)


def test_in_an_existing_package(mkcmd, tmp_path):
    pyproject = '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.11"\n'
    write_tree(tmp_path, {"pyproject.toml": pyproject, "shop/__init__.py": ""})
    mkcmd.result("init", "--name", "shop", "--package", "shop.cli")
    mkcmd.result("openapi", "--file", SHOP)
    mkcmd.result("add", "--name", "ping", "--http", "HEAD /ping")
    succeed(BIN / "ruff", "check", "--no-cache", "--select", "I,F", cwd=tmp_path)
    assert "6 passed" in succeed(BIN / "python", "-m", "pytest", cwd=tmp_path)


def test_tags_add_up_and_change_no_name(shop, project, mkcmd):
    words = ["openapi", "--file", SHOP, "--dir", project.root]
    assert "orders" in mkcmd.error(*words, "--tag", "order")["hint"]
    assert mkcmd.result(*words, "--tag", "Orders")["commands"] == 8
    assert routes(project) == [e for e in routes(shop) if e.split()[0] in ("api", "orders")]
    mkcmd.result(*words)
    assert mkcmd.result(*words, "--tag", "orders")["removed"] == []
    assert sorted(routes(project)) == routes(shop)


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
OPENING = '{"openapi": "3.0.0", "paths": {"/a": {"get": {"responses": %s}}}}'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no `openapi`"),
        ("<html>Sign in</html>", "no `openapi`"),
        ('{"name": "a package"}', "no `openapi`"),
        ('{"openapi": "3.0.0",}', "line 1"),
        ("a: [b", "not valid YAML"),
        ("a: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("a: &a [*a]", "not valid YAML"),
        ("openapi: 4.0.0", "4.0.0"),
        ("openapi: 3.1.0", "no operation"),
        ("openapi: 3.1.0\npaths: {/a: {get: {}}, /a: {put: {}}}", "'/a' appears twice"),
        (OPENING % '{"200": {"$ref": "#/nowhere"}}', "'#/nowhere' points to nothing"),
        (OPENING % '{"200": {"$ref": "#/paths/~1a/get/responses/200"}}', "circle"),
        (OPENING % ("[" * 300 + "]" * 300), "nested over"),
        ('{"a":' * 100_000, "nested over"),
        ("a: " + "[" * 100_000, "nest"),
        ("- " * 100_000, "nest"),
        (LAUGHS, "aliases expand"),
        (" " * (64 * 2**20 + 1), "64 MiB"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_document_is_refused_and_nothing_is_written(mkcmd, pristine, tmp_path, text, cause):
    (tmp_path / "api").write_text(text)
    before = snapshot(pristine.root)
    error = mkcmd.error("openapi", "--file", "api", "--dir", pristine.root, code="invalid_document")
    assert cause in error["message"]
    assert snapshot(pristine.root) == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_document_as_windows_saves_it(tmp_path, encoding):
    clean = read_data(SHOP)
    for name, text in (("a.yaml", SHOP.read_text()), ("a.json", json.dumps(clean, indent=1))):
        (tmp_path / name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
        assert read_data(tmp_path / name) == clean


def places_in(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        yield from places_in(item) if isinstance(item, (dict, list)) else ()


def test_a_damaged_document_gives_python_or_a_clear_error(tmp_path):
    generator, clean = random.Random(2), json.loads(json.dumps(read_data(SHOP)))
    project = Project(tmp_path, "my-cli", "my_cli", "src", tmp_path)
    junk = [None, True, -1, 1e400, "", "{", "\ud800", '"""', [], [[]], {}, {"$ref": "#/paths"}]
    for _ in range(150):
        document = copy.deepcopy(clean)
        places = list(places_in(document))
        for owner, key in generator.sample(places, 6):
            other, other_key = generator.choice(places)
            owner[key] = copy.deepcopy(generator.choice([*junk, other[other_key]]))
        (tmp_path / "api.json").write_text(json.dumps(document))
        try:
            operations = ApiDocument(tmp_path / "api.json", ApiSettings("", None)).operations
        except CliError as error:
            assert error.code == "invalid_document"
            continue
        for each in operations:
            if not isinstance(each.endpoint, str):
                name_inputs(each.endpoint, set(), {})
                compile(endpoint_module(project, str(each.name), each.endpoint, None), "", "exec")


# ---- add --http


def test_a_hand_written_client(project, mkcmd, api, tmp_path):
    for name, endpoint in {
        "issues <number> show": "GET /issues/{number:int}",
        "issues list": "GET /issues?state={state?}&label={labels...?}&page={page:int?}&v=2",
        "issues <number> edit": "patch /issues/{number:int}",
        "issues remove": "POST /issues/{number:int}/removal",
        "raw": "GET /raw/{file:path}?{lines:int=10}",
    }.items():
        mkcmd.result("add", "--name", name, "--http", endpoint, "--dir", project.root)
    project.assert_green()
    assert mkcmd.result("check", "--dir", project.root)["findings"] == []
    assert "--http" in (project.root / "AGENTS.md").read_text()
    cli = caller(project, api, tmp_path)
    api.say([1])
    assert cli.result("issues", 7, "show") == [1]
    assert cli.result("issues", "list", "--labels", "a")["next"] == {"labels": ["a"], "page": 2}
    cli.result("issues", 7, "edit", "--body", '{"title": null}')
    assert "--yes" in cli.error("issues", "remove", "--number", 7)["hint"]
    cli.result("raw", "--file", "a/b")
    assert [(each.method, each.target, each.body) for each in api.seen] == [
        ("GET", "/issues/7", b""),
        ("GET", "/issues?label=a&v=2", b""),
        ("GET", "/issues?label=a&page=1&v=2", b""),  # to learn whether pages count from 0
        ("PATCH", "/issues/7", b'{"title":null}'),
        ("GET", "/raw/a/b?lines=10", b""),
    ]
    assert {each.headers["Authorization"] for each in api.seen} == {"Bearer s3cret-key"}


@pytest.mark.parametrize(
    "endpoint",
    [
        "/a",
        "GET https://a.invalid/b",
        "GET /{a",
        "GET /{a?}",
        "GET /{a:date}",
        "GET /{api}",
        "GET /a",
    ],
)
def test_a_wrong_endpoint_is_refused(mkcmd, pristine, endpoint):
    error = mkcmd.error("add", "--name", "a <a> b", "--http", endpoint, "--dir", pristine.root)
    assert "--http" in error["message"]


def test_upgrade_keeps_the_client_current_and_leaves_an_owners_alone(
    shop, project, mkcmd, tmp_path
):
    copied = shop.copy(tmp_path / "copied")
    client = copied.source / "client.py"
    shipped = client.read_text()
    client.write_text(shipped + "MINE = 1\n")
    mkcmd.error("upgrade", "--dir", copied.root, code="runtime_modified")
    mkcmd.result("upgrade", "--force", "--dir", copied.root)
    assert client.read_text() == shipped
    (project.source / "client.py").write_text("MINE = 1\n")
    assert mkcmd.result("upgrade", "--dir", project.root)["files"] == []
    mkcmd.error("openapi", "--file", SHOP, "--dir", project.root, code="name_taken")
