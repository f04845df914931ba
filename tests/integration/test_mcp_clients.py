"""The official clients, parity with argv, and what hosts are told."""

import asyncio
import functools
import json
import shutil
import tomllib

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp_over_http import TOKEN, HttpServer

from support import BIN, REPO, Program, need, succeed

COMMANDS = {
    "rich": """
        class Rich(TypedDict):
            when: datetime
            day: date
            id: UUID
            price: Decimal
            file: Path
            kind: Literal["a"] | None
            note: str | None
            more: tuple[timedelta, bytes, set[int], int | str]
        def run(ctx: Context, size: int = 0, fail: bool = False,
                key: Annotated[str, Param(env="API_KEY", secret=True)] = "",
                url: Annotated[str, Param(env="API_URL")] = "",
                code: Annotated[str, Param(pattern=r"(?i)^(?P<x>\\w+)$")] = "a",
                ids: list[int | None] = [], pair: tuple[str, int] = ("a", 1),
                limit: int | Literal["all"] = 1, wait: timedelta | None = None,
                data: bytes = b"", tags: set[str] = set(), extra: Any = None) -> Rich:
            ctx.progress(1, 2)
            if fail:
                raise CliError("No.", code="mine")
            return {"when": datetime(2026, 1, 1), "day": date(2026, 1, 1), "id": UUID(int=1),
                    "price": Decimal("1.50"), "file": Path("a"), "kind": None, "note": "x" * size,
                    "more": (timedelta(hours=1), b"a", {2, 1}, limit)}
    """,
    "picture": "def run() -> list[Media | str]: return ['A dot.', Media(b'a', 'image/png')]",
    "login": "def run(token: Annotated[str, Param(env='TOKEN', secret=True)]): ...",
}
CALLS = [
    ["hello", {"name": "Ada"}],
    ["rich", {"pair": ["b", 2], "limit": "all"}],
    ["rich", {"size": 40_000}],
    ["rich", {"fail": True}],
    ["picture", {}],
]
TOOLS = ["hello", "rich", "picture", "login", "result_read"]
AUTHORIZED = {"Authorization": f"Bearer {TOKEN}"}
CLIENTS = [("sdk", "legacy", None), ("client", "legacy", "2025-11-25")]
CLIENTS += [("client", "auto", "2026-07-28")]


def launch(lab):
    return {"command": lab.argv[0], "args": [*lab.argv[1:], "mcp", "serve"], "env": lab.env}


def assert_results(results, *, is_spooled=True):
    hello, rich, large, failed, picture = results
    assert [each["type"] for each in picture["content"]] == ["text", "image"]
    assert hello["structuredContent"] == {"result": {"greeting": "Hello, Ada!"}}
    assert rich["structuredContent"]["result"]["price"] == "1.50"
    assert rich["structuredContent"]["result"]["more"] == ["PT1H", "YQ==", [1, 2], "all"]
    if is_spooled:
        assert large["structuredContent"]["spooled"]["bytes"] > 40_000
    else:
        assert large["structuredContent"]["result"]["note"] == "x" * 40_000
    assert failed["isError"] and json.loads(failed["content"][0]["text"])["code"] == "mine"


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_python_client(lab, mode, version):
    async def session():
        progress = asyncio.Queue()

        async def report(done, total, _):
            progress.put_nowait((done, total))

        async with Client(StdioServerParameters(**launch(lab)), mode=mode) as client:
            assert client.protocol_version == version
            assert [tool.name for tool in (await client.list_tools()).tools] == TOOLS
            results = [await client.call_tool(*call, progress_callback=report) for call in CALLS]
            assert await asyncio.wait_for(progress.get(), 30) == (1, 2)
            ref = results[2].structured_content["spooled"]["ref"]
            assert not (await client.call_tool("result_read", {"ref": ref})).is_error
        return [result.model_dump(by_alias=True) for result in results]

    assert_results(asyncio.run(session()))


@pytest.fixture(scope="module", params=["direct", "search"])
def remote(request, lab):
    """A server over HTTP, with the calls to make and the tools that it should list."""
    is_search = request.param == "search"
    with HttpServer(lab, *["--search"] * is_search) as server:
        wrapped = [["call_write", {"tool": tool, "arguments": given}] for tool, given in CALLS]
        server.calls = wrapped if is_search else CALLS
        server.listed = ["find", "call_read", "call_write"] if is_search else TOOLS[:-1]
        yield server


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_python_client_over_http(remote, mode, version):
    async def session():
        progress = []

        async def report(done, *_):
            progress.append(done)

        async with httpx2.AsyncClient(headers=AUTHORIZED, trust_env=False) as http:
            transport = streamable_http_client(remote.url, http_client=http)
            async with Client(transport, mode=mode) as client:
                assert client.protocol_version == version
                assert [tool.name for tool in (await client.list_tools()).tools] == remote.listed
                call = functools.partial(client.call_tool, progress_callback=report)
                results = [await call(*each) for each in remote.calls]
        assert 1 in progress
        return [result.model_dump(by_alias=True) for result in results]

    assert_results(asyncio.run(session()), is_spooled=False)


@pytest.mark.parametrize(("library", "mode", "version"), CLIENTS)
def test_the_typescript_clients_over_http(remote, library, mode, version):
    folder = REPO / "tests/integration/typescript"
    need(shutil.which("node") and (folder / "node_modules").exists(), "`npm install` in its folder")
    job = {"library": library, "mode": mode, "url": remote.url, "headers": AUTHORIZED}
    seen = json.loads(
        succeed("node", folder / "drive.mjs", json.dumps(job | {"calls": remote.calls}))
    )
    assert (seen["version"], seen["tools"]) == (version, remote.listed) and 1 in seen["progress"]
    assert_results(seen["results"], is_spooled=False)


@pytest.mark.parametrize(("library", "mode", "version"), CLIENTS)
def test_the_typescript_clients(lab, library, mode, version):
    folder = REPO / "tests/integration/typescript"
    need(shutil.which("node") and (folder / "node_modules").exists(), "`npm install` in its folder")
    job = {"library": library, "mode": mode, "server": launch(lab), "calls": CALLS}
    seen = json.loads(succeed("node", folder / "drive.mjs", json.dumps(job)))
    assert (seen["version"], seen["tools"]) == (version, TOOLS)
    assert_results(seen["results"])


PARITY = [
    ("issues create One --author ada -l bug --priority high --body é", "issues_create",
     {"title": "One", "author": "ada", "labels": ["bug"], "priority": "high", "body": "é"}),
    ('import --issue {"title":"Two"}', "import", {"issues": [{"title": "Two"}]}),
    ("issues 1 comment --text hi", "issues_comment", {"issue_id": 1, "text": "hi"}),
    ("issues 1 close --on 2026-01-05", "issues_close", {"issue_id": 1, "on": "2026-01-05"}),
    ("issues 1 show", "issues_show", {"issue_id": 1}),
    ("issues 9 show", "issues_show", {"issue_id": 9}),
    ("issues list --grep two", "issues_list", {"search": "two"}),
    ("export", "export", {}),
    ("purge --dry-run", "purge", {"dry_run": True}),
    ("purge --yes", "purge", {}),
    ("issues", "issues", {}),
]  # fmt: skip


def test_the_tracker_gives_equal_results_by_argv_and_by_mcp(tracker, tmp_path_factory):
    cli = tracker.at(tmp_path_factory.mktemp("argv"))
    with tracker.at(tmp_path_factory.mktemp("mcp")).serve() as server:
        tools = server.tools()
        assert set(tools) == {tool for _, tool, _ in PARITY} | {"result_read"}
        for line, tool, arguments in PARITY:
            envelope = cli.json(*line.split())
            if envelope["ok"]:
                assert server.result(tool, **arguments) == envelope["result"]
            else:
                assert server.error(tool, **arguments) == envelope["error"]
        assert "author" in server.error("issues_create", title="No map_input")["message"]
    assert not [word for word in ("yes", "grep", "body-file", "--") if word in json.dumps(tools)]
    assert tools["issues_list"]["inputSchema"]["properties"]["limit"]["default"] == 100
    create = tools["issues_create"]["inputSchema"]
    assert "label" not in create["properties"] and create["required"] == ["title", "author"]


def test_the_tracker_is_a_clean_project(tracker, mkcmd):
    tracker.assert_green()
    assert mkcmd.result("check", "--dir", tracker.root)["findings"] == []


@pytest.mark.parametrize(
    ("host", "key", "env"),
    [
        ("claude-code", "mcpServers", ["${API_URL:-}", "${API_KEY:-}", "${TOKEN}"]),
        ("cursor", "mcpServers", ["${env:API_URL}", "${env:API_KEY}", "${env:TOKEN}"]),
        ("vscode", "servers", ["${env:API_URL}", "${env:API_KEY}", "${env:TOKEN}"]),
        ("codex", "mcp_servers", None),
    ],
)
def test_a_hosts_configuration_starts_the_server(lab, tmp_path, host, key, env):
    root = tmp_path / 'a "b" \\ é🙂'
    root.mkdir()
    given = {"TOKEN": "hunter2", "PYTHONIOENCODING": "cp1252"}
    text = lab("mcp", "config", "--host", host, cwd=root, env=given).stdout
    assert "hunter2" not in text and not list(root.iterdir())
    entry = (tomllib if host == "codex" else json).loads(text)[key]["my-cli"]
    names = ["API_URL", "API_KEY", "TOKEN"]
    if env:
        assert entry["env"] == dict(zip(names, env, strict=True))
    else:
        assert entry["env_vars"] == [*names, "MY_CLI_READ_ONLY"]
    assert entry["command"].startswith("/")
    assert entry["args"][-4:] == ["mcp", "serve", "--root", str(root)]
    with Program([entry["command"], *entry["args"][:-4]], "/", lab.env).serve() as server:
        assert list(server.tools()) == TOOLS


def test_the_configuration_under_uvx_outlasts_the_cache(project, tmp_path):
    env = {"UV_CACHE_DIR": str(tmp_path / "cache")}
    uvx = Program([BIN / "uv", "tool", "run", "--from", project.root, "my-cli"], tmp_path, env)
    entry = json.loads(uvx("mcp", "config", "--host", "cursor").stdout)["mcpServers"]["my-cli"]
    shutil.rmtree(tmp_path / "cache")
    with Program([entry["command"], *entry["args"][:-4]], "/", env).serve() as server:
        assert server.result("hello", name="Ada") == {"greeting": "Hello, Ada!"}


def test_the_generators_tools_never_pass_the_root(mkcmd, project):
    inside = project.root / "tests"
    with mkcmd.serve("--root", inside) as server:
        assert list(server.tools()) == [
            "init",
            "add",
            "openapi",
            "check",
            "docs",
            "upgrade",
            "build",
            "result_read",
        ]
        assert server.error("add", name="sync")["code"] == "not_a_project"
        assert server.error("add", name="sync", dir="..")["code"] == "outside_root"
        (inside / "away").symlink_to(project.root.parent / "elsewhere")
        assert server.error("init", name="away")["code"] == "outside_root"
        assert server.result("init", name="new")["dir"] == str(inside / "new")
        assert server.result("add", name="sync", dir="new")["command"] == "sync"
        assert server.result("check", dir="new")["commands"] == 2
