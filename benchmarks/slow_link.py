"""A list API over TLS, behind a relay that makes loopback as slow as a real network.

Run it with a folder that has `cert.pem` and `key.pem`. It prints the relay's port.
"""

import asyncio
import gzip
import json
import random
import ssl
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

ROUND_TRIP_SECONDS = 0.040
BYTES_PER_SECOND = 50_000_000 / 8
PAGES, PAGE_SIZE = 40, 100


def document() -> dict[str, object]:
    def listing(name: str, schema: dict[str, object], **keys: object) -> dict[str, object]:
        reply = {"properties": {"items": {"type": "array", "items": {"type": "object"}}, **keys}}
        return {
            "parameters": [{"name": name, "in": "query", "schema": schema}],
            "responses": {"200": {"content": {"application/json": {"schema": reply}}}},
        }

    number, text = {"type": "integer"}, {"type": "string"}
    paths = {
        "/numbered": {"get": listing("page", {**number, "default": 1}, total=number)},
        "/cursors": {"get": listing("cursor", {**text}, next_cursor=text)},
        "/rows/{id}": {"get": {}},
    }
    return {"openapi": "3.1.0", "paths": paths}


def row(number: int) -> dict[str, object]:
    """About 300 bytes, which compress about as well as real records do."""
    note = random.Random(number).randbytes(30).hex()
    about = {"state": "open", "labels": ["bug", "help wanted"], "created": "2026-01-31T09:30:00Z"}
    link = f"https://tracker.example/projects/demo/issues/{number}"
    return {"id": number, "title": f"Issue number {number}", "note": note, "url": link, **about}


@cache
def reply_to(target: str, *, compressed: bool) -> bytes:
    url = urlsplit(target)
    page = int(next(iter(dict(parse_qsl(url.query)).values()), 1))
    rows = [row(page * PAGE_SIZE + n) for n in range(PAGE_SIZE if page <= PAGES else 0)]
    content = {
        "/numbered": {"items": rows, "total": PAGES * PAGE_SIZE},
        "/cursors": {"items": rows, "next_cursor": str(page + 1) if page < PAGES else None},
    }.get(url.path, row(1))
    body = json.dumps(content).encode()
    body, encoding = (
        (gzip.compress(body), "Content-Encoding: gzip\r\n") if compressed else (body, "")
    )
    head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n"
    return f"{head}{encoding}\r\n".encode() + body


async def serve_api(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError, EOFError):
        while request := (await reader.readuntil(b"\r\n\r\n")).decode():
            writer.write(reply_to(request.split()[1], compressed="gzip" in request))
    writer.close()


class Direction:
    """One direction of the link, whose bandwidth all connections share."""

    def __init__(self) -> None:
        self.free_at = 0.0

    async def carry(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        loop = asyncio.get_running_loop()
        with suppress(OSError):
            while data := await reader.read(16_384):
                self.free_at = max(self.free_at, loop.time()) + len(data) / BYTES_PER_SECOND
                loop.call_at(self.free_at + ROUND_TRIP_SECONDS / 2, writer.write, data)
        loop.call_at(max(self.free_at, loop.time()) + ROUND_TRIP_SECONDS, writer.close)


async def main(folder: Path) -> None:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    api = await asyncio.start_server(serve_api, "127.0.0.1", 0, ssl=tls)
    up, down = Direction(), Direction()

    async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await asyncio.sleep(ROUND_TRIP_SECONDS)  # TCP's handshake
        from_api, to_api = await asyncio.open_connection(*api.sockets[0].getsockname())
        await asyncio.gather(up.carry(reader, to_api), down.carry(from_api, writer))

    server = await asyncio.start_server(relay, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
