"""`mcp serve --search` keeps every guard of the direct tools."""

import json

import pytest

from support import child_pid, is_running, posix_only, wait_until

COMMANDS = {
    "notes read": '''
        @command(read_only=True)
        def run(file: Path) -> str:
            """Read a note."""
            return file.read_text()
    ''',
    "notes write": "def run(file: Path): file.write_text('written')",
    "notes erase": "@command(destructive=True)\ndef run(file: Path): file.unlink()",
    "notes hidden": "@command(read_only=True, mcp=False)\ndef run(): ...",
    "costly": "@command(read_only=True, confirm=True)\ndef run(): return 1",
    "many": """
        @command(read_only=True)
        def run(): return {"items": [{"id": n, "text": "x" * 99} for n in range(999)], "next": 5}
    """,
    "slow": """
        @command(read_only=True)
        def run(ctx: Context): ctx.exec(['sh', '-c', 'sleep 600 & echo $! > child; wait'])
    """,
}


def call(server, caller, tool, **arguments):
    reply = server.call(caller, tool=tool, arguments=arguments)
    return reply.get("structuredContent") or json.loads(reply["content"][0]["text"])


def test_each_caller_says_what_it_can_do(lab):
    with lab.serve("--search") as server:
        tools = server.tools()
        found = server.result("find", query="erase a note")
        assert "notes_hidden" not in str(server.result("find", query="hidden notes"))
    assert list(tools) == ["find", "call_read", "call_write", "call_destructive", "result_read"]
    assert tools["call_read"]["annotations"] == {"readOnlyHint": True}
    assert tools["call_destructive"]["annotations"]["destructiveHint"]
    assert (found["tool"], found["use"]) == ("notes_erase", "call_destructive")
    assert found["arguments"]["file"].startswith("string, required.")


def test_no_caller_reaches_past_its_kind(lab, tmp_path):
    with lab.at(tmp_path).serve("--search") as server:
        for tool in ("notes_write", "notes write", "notes_erase", "costly"):
            assert "cannot be run by" in call(server, "call_read", tool, file="a")["message"]
        assert "error" in server.request("tools/call", name="notes_write", arguments={"file": "a"})
        assert not (tmp_path / "a").exists()
        call(server, "call_write", "notes_write", file="a")
        assert "call_destructive" in call(server, "call_write", "notes_erase", file="a")["hint"]
        assert call(server, "call_read", "notes_read", file="a") == {"result": "written"}
        assert call(server, "call_read", "notes_read", file="../a")["code"] == "outside_root"
        assert "Unknown tool" in call(server, "call_read", "notes_hidden")["message"]


@pytest.mark.parametrize("flags", [["--read-only"], ["--only", "many"]])
def test_what_is_not_offered_is_neither_found_nor_run(lab, tmp_path, flags):
    with lab.at(tmp_path).serve("--search", *flags) as server:
        assert "call_write" not in server.tools()
        assert "notes_write" not in str(server.result("find", query="write notes"))
        assert "Unknown tool" in call(server, "call_read", "notes_write", file="a")["message"]


def test_a_large_result_is_spooled_and_can_be_trimmed(lab):
    with lab.serve("--search") as server:
        ref = call(server, "call_read", "many")["spooled"]["ref"]
        page = server.result("result_read", ref=ref, fields="items.id,next")
        assert json.loads(page["text"]) == {"items": [{"id": n} for n in range(999)], "next": 5}
        assert server.error("result_read", ref=ref, fields="items.nope")["code"] == "usage"


@posix_only
def test_cancelling(lab, tmp_path):
    with lab.at(tmp_path).serve("--search") as server:
        id = server.begin("call_read", tool="slow")
        pid = child_pid(tmp_path / "child")
        server.cancel(id)
        wait_until(lambda: not is_running(pid))
        assert server.finish() == []


@pytest.mark.parametrize(
    ("sent", "meant"),
    [
        ("notes_get", "notes_read"),
        ("read_notes", "notes_read"),
        ("notes_raed", "notes_read"),
        ("notes_count", None),
    ],
)
def test_a_hint_names_no_tool_for_its_group_alone(lab, sent, meant):
    with lab.serve("--search") as finder, lab.serve() as direct:
        hints = [str(call(finder, "call_read", sent)), str(direct.request("tools/call", name=sent))]
    assert all(f"mean {meant}?" in hint if meant else "mean" not in hint for hint in hints)
