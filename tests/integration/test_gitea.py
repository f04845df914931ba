"""A project that is made from a real Gitea's own document, against that Gitea."""

import base64
import json
import random
import zipfile

import pytest
from gitea import USER, download, find_gitea, running_gitea
from mcp_over_http import TOKEN, HttpServer

from support import BIN, Program, need, new_project

pytestmark = pytest.mark.slow

BINARY = random.Random(0).randbytes(5000)


@pytest.fixture(scope="module")
def gt(tmp_path_factory):
    need(find_gitea(), "gitea")
    folder = tmp_path_factory.mktemp("gitea")
    with running_gitea() as (url, token):
        project = new_project(folder, "gt")
        (folder / "swagger.v1.json").write_bytes(download(f"{url}/swagger.v1.json"))
        mkcmd = Program([BIN / "mkcmd-agent"], project.root)
        made = mkcmd.result("openapi", "--file", "../swagger.v1.json")
        assert made["commands"] > 400 and made["skipped"] == []
        assert mkcmd.result("check")["findings"] == []
        env = {**project.env, "GT_URL": url, "GT_TOKEN": token, "no_proxy": "*"}
        yield Program(project.argv, folder, env)


class ByArgv:
    """With the interface of an `McpSession`."""

    def __init__(self, program):
        self.program = program

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def envelope(self, tool, arguments):
        words = [*tool.split("_"), *(["--yes"] if tool.endswith("delete") else [])]
        for key, value in arguments.items():
            flag = "--" + key.replace("_", "-")
            words += [flag] if value is True else [flag, value]
        return self.program.json(*words)

    def result(self, tool, /, **arguments):
        return self.envelope(tool, arguments)["result"]

    def error(self, tool, /, **arguments):
        return self.envelope(tool, arguments)["error"]


def whole(session, tool, /, **arguments):
    """Over MCP, a large result comes in pages of text."""
    if isinstance(session, ByArgv):
        return session.result(tool, **arguments)
    ref = session.call(tool, **arguments)["structuredContent"]["spooled"]["ref"]
    return json.loads(session.result("result_read", ref=ref, fields="items.number,next")["text"])


def test_a_summary_that_is_the_query_comes_first(gt):
    assert gt.result("help", "--search", "create repository")["best"]["name"] == "user repos create"


def test_two_users_of_one_http_server_see_only_their_own_repositories(gt):
    tokens = {}
    for name in ("cleo", "bob"):
        flags = ["--username", name, "--email", f"{name}@example.com", "--password", "long-enough"]
        gt.result("admin", "users", "create", *flags, "--no-must-change-password")
        login = "Basic " + base64.b64encode(f"{name}:long-enough".encode()).decode()
        words = ["users", "tokens", "create", name, "--name", "t", "--scopes", "all"]
        tokens[name] = {"X-Gitea-Token": gt.result(*words, env={"GT_TOKEN": login})["sha1"]}
    flags = ["--secret-header", "GT_TOKEN=X-Gitea-Token"]
    with HttpServer(gt, *flags, env={"GT_MCP_TOKEN": TOKEN}) as server:
        for name, headers in tokens.items():
            server.result("user_repos_create", headers, name=f"{name}s", private=True)
        for name, headers in [*tokens.items()] * 2:
            found = server.result("user_repos_list", headers, fields="full_name")["items"]
            assert found == [{"full_name": f"{name}/{name}s"}]
        assert (
            server.error("repos_get", tokens["bob"], owner="cleo", repo="cleos")["code"]
            == "not_found"
        )
        assert server.error("user_repos_list")["code"] == "unauthorized"


@pytest.mark.parametrize(
    ("query", "name", "within"),
    [
        ("create file", "contents create", 1),
        ("archive repository", "repos update", 2),
        ("who am i", "user get", 5),
    ],
)
def test_everyday_words_find_their_command(gt, query, name, within):
    found = gt.result("help", "--search", query)
    assert name in [each["name"] for each in [found["best"], *found["others"]]][:within]


def test_api_sends_what_the_document_does_not_offer(gt):
    repo = ["--owner", USER, "--repo", "escape"]
    gt.result("user", "repos", "create", "--name", "escape", "--auto-init", "--private")
    release = gt.result("releases", "create", *repo, "--tag-name", "v1")
    (gt.cwd / "asset.bin").write_bytes(BINARY)
    upload = ["--id", release["id"], "--attachment", "asset.bin"]
    url = gt.result("releases", "assets", "create", *repo, *upload)["browser_download_url"]
    gt.result("api", "GET", url, "--output", "fetched.bin")
    assert (gt.cwd / "fetched.bin").read_bytes() == BINARY
    assert gt.result("api", "GET", "/user", "--query", "undeclared=1")["login"] == USER
    post = ["api", "POST", f"/repos/{USER}/escape/issues", "--yes"]
    (gt.cwd / "wrong.json").write_text('{"title": 7}')
    assert gt.json(*post, "--body-file", "wrong.json")["error"]["details"]["status"] == 422


def test_thirty_issues_are_short_as_text_and_by_mcp(gt):
    repo = {"owner": USER, "repo": "thirty"}
    with gt.serve() as session:
        session.result("user_repos_create", name="thirty")
        for number in range(30):
            session.result("issues_create", **repo, title=f"The build fails on day {number}")
        reply = session.call("issues_list", **repo)
    text = gt("issues", "list", "--owner", USER, "--repo", "thirty").stdout
    assert text.count("The build fails") == 30 and len(text.encode()) < 4096
    preview = reply["content"][0]["text"]
    assert preview.count("The build fails") == 30 and len(preview.encode()) < 4096


@pytest.mark.parametrize("surface", ["argv", "mcp"])
def test_a_repositorys_life(gt, surface):
    repo = {"owner": USER, "repo": surface}
    with gt.serve() as quick, ByArgv(gt) if surface == "argv" else gt.serve() as session:
        session.result("user_repos_create", name=surface, auto_init=True, private=True)
        for number in range(1, 121):
            (session if number < 4 else quick).result("issues_create", **repo, title=f"#{number}")

        first = whole(session, "issues_list", **repo, limit=100)
        assert (len(first["items"]), first["next"]) == (50, {**repo, "limit": 100, "page": 2})
        assert whole(session, "issues_list", **first["next"])["items"][0]["number"] == 70
        listed = whole(session, "issues_list", **repo, limit=100, all=True)
        assert [each["number"] for each in listed["items"]] == list(range(120, 0, -1))
        assert listed["next"] is None

        edited = session.result("issues_update", **repo, index=7, body="Zoë")
        assert (edited["title"], edited["body"]) == ("#7", "Zoë")

        (gt.cwd / "up.zip").write_bytes(BINARY)
        asset = session.result("issues_assets_create", **repo, index=7, attachment="up.zip")
        assert (asset["name"], asset["size"]) == ("up.zip", len(BINARY))
        content = base64.b64encode(BINARY).decode()
        session.result("contents_create", **repo, filepath="a/b c.bin", content=content)
        session.result("repos_raw_download", **repo, filepath="a/b c.bin", output=f"{surface}.bin")
        assert (gt.cwd / f"{surface}.bin").read_bytes() == BINARY
        session.result(
            "repos_archive_download", **repo, archive="main.zip", output=f"{surface}.zip"
        )
        with zipfile.ZipFile(gt.cwd / f"{surface}.zip") as archive:
            assert archive.read(f"{surface}/a/b c.bin") == BINARY

        gt.error("issues", "delete", "--owner", USER, "--repo", surface, "--index", 7)
        assert session.result("issues_delete", **repo, index=7) is None
        missing = session.error("issues_get", **repo, index=7)
        assert (missing["code"], missing["details"]["status"]) == ("not_found", 404)
        refused = session.error("issues_create", **repo, title="")
        assert (refused["code"], refused["details"]["status"]) == ("invalid", 422)

    stranger = Program(gt.argv, gt.cwd, gt.env | {"GT_TOKEN": "0" * 40})
    with ByArgv(stranger) if surface == "argv" else stranger.serve() as session:
        unknown = session.error("user_get")
        assert (unknown["code"], unknown["details"]["status"]) == ("unauthorized", 401)
    flags = ["--owner", USER, "--repo", surface, "--all", "--json-fields", "items.number"]
    numbers = json.loads(gt("issues", "list", *flags).stdout)["result"]["items"]
    assert len(numbers) == 119 and numbers[0] == {"number": 120}
