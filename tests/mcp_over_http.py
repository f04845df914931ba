"""A program that serves MCP over HTTP, and a bare client for it."""

import http.client
import json
import re
import threading
from contextlib import closing

TOKEN = "the-servers-own-token"
META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


def tool_request(tool, arguments, *, version="2026-07-28", id=1, **meta):
    """The body and the headers of one call."""
    is_stateless = version >= "2026"
    params = {"name": tool, "arguments": arguments, "_meta": (META if is_stateless else {}) | meta}
    headers = {"MCP-Protocol-Version": version, "Mcp-Method": "tools/call", "Mcp-Name": tool}
    return {"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}, headers


class HttpClient:
    def __init__(self, port):
        self.port, self.url = port, f"http://127.0.0.1:{port}/mcp"

    def send(self, body, headers=None, method="POST", path="/mcp"):
        """Return the connection, whose response has not been read. A header of None is left out."""
        usual = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
        usual["Accept"] = "application/json, text/event-stream"
        given = {name: value for name, value in (usual | (headers or {})).items() if value}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request(method, path, body if type(body) is bytes else json.dumps(body), given)
        return connection

    def post(self, *request, **options):
        """Return the status, and each JSON message of the response."""
        with closing(self.send(*request, **options)) as connection:
            response = connection.getresponse()
            text = response.read().decode()
        if response.headers["Content-Type"] == "text/event-stream":
            return response.status, list(map(json.loads, re.findall(r"(?m)^data: (.*)", text)))
        return response.status, [json.loads(text)] if text.startswith(("{", "[")) else []

    def call(self, tool, headers=None, /, **arguments):
        body, own = tool_request(tool, arguments)
        status, [reply] = self.post(body, own | (headers or {}))
        assert status == 200, reply
        return reply["result"]

    def result(self, tool, headers=None, /, **arguments):
        return self.call(tool, headers, **arguments)["structuredContent"]["result"]

    def error(self, tool, headers=None, /, **arguments):
        return json.loads(self.call(tool, headers, **arguments)["content"][0]["text"])

    def tools(self):
        _, [reply] = self.post({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
        return [tool["name"] for tool in reply["result"]["tools"]]


class HttpServer(HttpClient):
    def __init__(self, program, *flags, env=None, port=0):
        env = {"MY_CLI_MCP_TOKEN": TOKEN, **(env or {})}
        self.process = program.start("mcp", "serve", "--http", port, *flags, env=env)
        self.log = []
        for line in self.process.stderr:
            self.log.append(line)
            if found := re.search(rb"Serving MCP at .*:(\d+)/mcp", line):
                break
        assert found, self.log
        super().__init__(int(found[1]))
        self.reader = threading.Thread(target=lambda: self.log.extend(self.process.stderr))
        self.reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.wait(60)
        finally:
            self.process.kill()
            self.reader.join()
            self.process.__exit__(None, None, None)
