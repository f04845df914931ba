"""What a host gets: text, images and other files, large results, and no secret."""

import base64
import json
import sys

import pytest

from support import RUNTIME_PYTHON, at_terminal, posix_only

RUN_CODE = "    return eval(code)"
TOKEN = 'sk-0123456789"abcdef'
COMMANDS = {
    "any": f"from my_cli.core import Media\ndef run(code: str, /) -> Any:\n{RUN_CODE}",
    "shots": f"def run(code: str, /) -> list[Media | str]:\n{RUN_CODE}",
    "loose": f"from my_cli.core import Media\ndef run(code: str, /) -> list[Any]:\n{RUN_CODE}",
    "each": f"from my_cli.core import Media\ndef run(code: str, /) -> Iterator[Any]:\n{RUN_CODE}",
    "login": "def run(token: Annotated[str, Param(env='TOKEN', secret=True)]) -> str: return token",
}
PNG, DATA = "Media(b'\\x89PNG', 'image/png')", base64.b64encode(b"\x89PNG").decode()


def read_whole(server, reply):
    ref, offset, text = reply["structuredContent"]["spooled"]["ref"], 0, ""
    while offset is not None:
        page = server.result("result_read", ref=ref, offset=offset)
        text, offset = text + page["text"], page["next_offset"]
    return text


def test_text_is_sent_as_it_is(lab):
    text = 'a "quoted"\nlíne\\'
    with lab.serve() as server:
        reply = server.call("any", code=repr(text))
        assert reply["content"] == [{"type": "text", "text": text}]
        assert reply["structuredContent"] == {"result": text}
        assert read_whole(server, server.call("any", code=f"{text!r} * 9999")) == text * 9999


def test_media_is_sent_as_content(lab):
    others = "Media(b'a', 'audio/wav'), Media(b'a', 'application/pdf'), Media(b'a,b', 'text/csv')"
    with lab.serve() as server:
        assert "outputSchema" not in server.tools()["shots"]
        image = {"type": "image", "mimeType": "image/png", "data": DATA}
        assert server.call("any", code=PNG) == {"content": [image]}
        reply = server.call("shots", code=f"['Here:', {PNG}, {others}]")
        assert list(reply) == ["content"]
        text, picture, sound, pdf, table = reply["content"]
        assert (text["text"], picture, sound["type"]) == ("Here:", image, "audio")
        assert (pdf["resource"]["blob"], table["resource"]["text"]) == ("YQ==", "a,b")
        large = server.call("any", code="Media(bytes(99_999), 'image/png')")["content"][0]
        assert base64.b64decode(large["data"]) == bytes(99_999)
        for tool, code in (("loose", f"[{PNG}]"), ("any", f"{{'a': {PNG}}}"), ("each", f"[{PNG}]")):
            assert server.error(tool, code=code)["code"] == "invalid_output"
    with lab.serve(version="2024-11-05") as server:
        assert server.call("shots", code=f"[{others}]")["content"][0]["type"] == "resource"


def test_media_on_the_command_line(lab):
    assert lab.result("any", PNG) == {"mimeType": "image/png", "data": DATA}
    stdout, stderr = lab.start("shots", f"['Here:', {PNG}]").communicate()
    assert (stdout, stderr.strip()) == (b"\x89PNG", b"Here:")
    done = lab("shots", f"[{PNG}, {PNG}]")
    assert (done.returncode, done.stdout) == (1, "") and "--json" in done.stderr


@posix_only
def test_a_terminal_gets_no_bytes(lab):
    assert at_terminal(lab, "shots", f"['Here:', {PNG}]").startswith("Here:\n[image/png, 4 bytes")


@pytest.mark.skipif(RUNTIME_PYTHON != sys.executable, reason="it needs the MCP SDK")
def test_another_frameworks_content_says_what_to_write(project):
    imports = "from mcp.types import ImageContent\n"
    made = "ImageContent(type='image', data='', mimeType='image/png')"
    project.define(
        {
            "declared": f"{imports}def run() -> list[ImageContent]: ...",
            "undeclared": f"{imports}def run(): return [{made}]",
        }
    )
    assert "Media(" in project.error("declared", code="invalid_command")["message"]
    assert "Media(" in project.error("undeclared", code="invalid_output")["message"]


def test_max_result_sets_what_is_spooled(lab):
    with lab.serve("--max-result", 2000) as server:
        assert json.loads(read_whole(server, server.call("any", code="[1] * 1000"))) == [1] * 1000
    with lab.serve("--max-result", 10**6) as server:
        assert server.result("each", code="['abc'] * 99_999") == ["abc"] * 99_999
    assert "at least 1024" in lab("mcp", "serve", "--max-result", 0).stderr


def test_a_long_secret_is_hidden_in_any_result_and_the_reply_says_so(lab):
    token = "os.environ['TOKEN']"
    with lab.serve(env={"TOKEN": TOKEN}) as server:
        reply = server.call("any", code=f"{{{token}: ['Bad key ' + {token}, {token}[:9]]}}")
        assert reply["structuredContent"] == {"result": {"***": ["Bad key ***", TOKEN[:9]]}}
        assert "replaced with ***" in reply["content"][1]["text"]
        assert server.call("login")["content"][0]["text"] == "***"
        stream = read_whole(server, server.call("each", code=f"[{token}] * 20_000"))
        assert json.loads(stream) == ["***"] * 20_000
        text, file, _ = server.call("shots", code=f"[{token}, Media({token}.encode(), 'text/x')]")[
            "content"
        ]
        assert (text["text"], file["resource"]["text"]) == ("***", TOKEN)
        assert len(server.call("any", code="1")["content"]) == 1
    with lab.serve(env={"TOKEN": "postgres"}) as server:
        assert server.result("login") == "postgres"
    assert lab.result("login", env={"TOKEN": TOKEN}) == TOKEN
    with lab.serve(env={"TOKEN": 'pa"ss\\wörd\n0123456789'}) as server:
        for code in (f"__import__('json').dumps([{token}])", f"str([{token}])"):
            assert server.result("any", code=code)[2:-2] == "***"


def test_a_long_list_of_texts_is_spooled(lab):
    with lab.serve() as server:
        texts = read_whole(server, server.call("shots", code="['x' * 100_000, 'y']"))
    assert json.loads(texts) == ["x" * 100_000, "y"]


def test_a_secret_is_hidden_wherever_printed_text_is_cut(project):
    source = "def run(token: Annotated[str, Param(env='TOKEN', secret=True)]) -> None:\n"
    project.define({"say": source + "    print(token * 50_000)"})
    with project.serve(env={"TOKEN": TOKEN}) as server:
        assert read_whole(server, server.call("say")) == "***" * 50_000 + "\n"
