"""An HTTP server on loopback, which answers as each test tells it to."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

HANG_UP = object()


class Seen(NamedTuple):
    method: str
    target: str
    headers: object
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def json(self):
        return json.loads(self.body)


class Reply:
    def __init__(self, status=200, body=b"", **headers):
        is_json = not isinstance(body, bytes)
        self.status, self.body = status, json.dumps(body).encode() if is_json else body
        self.headers = {"Content-Length": len(self.body)}
        self.headers |= {"Content-Type": "application/json"} if is_json else {}
        self.headers |= {name.replace("_", "-").title(): each for name, each in headers.items()}


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        length = 0 if self.server.skips_bodies else int(self.headers.get("Content-Length", 0))
        seen = Seen(self.command, self.path, self.headers, self.rfile.read(length))
        self.server.seen.append(seen)
        answers = self.server.answers
        reply = answers.pop(0) if len(answers) > 1 else answers[0]
        reply = reply(seen) if callable(reply) else reply
        if reply is HANG_UP:
            return
        reply = reply if isinstance(reply, Reply) else Reply(200, reply)
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(reply.body if self.command != "HEAD" else b"")

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = do_QUERY = do_COPY = answer

    def log_message(self, *_):
        pass


class FakeApi(ThreadingHTTPServer):
    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.skips_bodies = False
        self.say({})
        threading.Thread(target=self.serve_forever, args=[0.005]).start()

    def say(self, *answers):
        """Each is JSON, a Reply, HANG_UP, or a function that gives one. The last repeats."""
        self.answers, self.seen = list(answers), []

    @property
    def only(self):
        (seen,) = self.seen
        return seen

    def handle_error(self, *_):
        pass  # a client that left early

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
