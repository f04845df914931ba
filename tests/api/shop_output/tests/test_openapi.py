import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest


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

        do_GET = answer

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", requests=requests)
        server.shutdown()


def test_calls_the_endpoint(cli, fake_api):
    reply = cli.json("reports", "get-2", env={"MY_CLI_URL": fake_api.url})
    assert reply["ok"], reply
    [(method, path)] = fake_api.requests
    assert method == "GET"
    assert "/Reports" in path


def test_each_command_loads(cli):
    commands = cli.json("help")["result"]["commands"]
    assert [each["name"] for each in commands if "error" in each] == []
