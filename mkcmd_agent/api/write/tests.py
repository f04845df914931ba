"""The tests that come with API commands. None of them reaches the API."""

import shlex

from mkcmd_agent.api.model import Endpoint
from mkcmd_agent.api.write.command import example_words
from mkcmd_agent.codegen import stubs
from mkcmd_agent.codegen.quoting import python_string, python_strings
from mkcmd_agent.project.layout import Project

FAKE_API = '''\
@pytest.fixture
def fake_api():
    """A server on this machine. It records each request, and answers with an empty list."""
    requests = []


    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            requests.append((self.command, self.path))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"[]")

        do_{method} = answer

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{{server.server_port}}", requests=requests)
        server.shutdown()
'''


def endpoint_test(project: Project, route: str, endpoint: Endpoint, prefix: str) -> str:
    """Return a test that runs a command's example against a fake server."""
    words = shlex.split(" ".join(example_words(route, endpoint)))
    words = [word for word in words if word != "--dry-run"]
    words += ["--yes"] if endpoint.effect == "destroy" else []
    opening = endpoint.path.partition("{")[0].partition("?")[0]
    is_plain = all(c.isascii() and (c.isalnum() or c in "/-_.") for c in opening)
    return f"""\
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

{stubs.test_imports(project)}

{FAKE_API.format(method=endpoint.method)}

{stubs.test_opening(project, "test_calls_the_endpoint", "fake_api")}
    reply = cli.json({python_strings(words)}, env={{"{prefix}_URL": fake_api.url}})
    assert reply["ok"], reply
    [(method, path)] = fake_api.requests
    assert method == "{endpoint.method}"
    assert {python_string(opening if is_plain else "/")} in path
"""


def api_test(project: Project, endpoints: dict[str, Endpoint], prefix: str) -> str:
    """Return the tests for a whole API: one calls its simplest command, and one loads them all."""
    routes = [route for route, each in endpoints.items() if runs_from_its_example(each)]
    routes.sort(key=lambda r: (endpoints[r].effect != "read", len(endpoints[r].inputs), r))
    opening = stubs.test_imports(project)
    if routes:
        opening = endpoint_test(project, routes[0], endpoints[routes[0]], prefix)
    return f"""\
{opening}

{stubs.test_opening(project, "test_each_command_loads")}
    commands = cli.json("help")["result"]["commands"]
    assert [each["name"] for each in commands if "error" in each] == []
"""


def runs_from_its_example(endpoint: Endpoint) -> bool:
    needed = [each for each in endpoint.inputs if each.required]
    return all(each.sample is not None and not each.type.contains("file") for each in needed)
