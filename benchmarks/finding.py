"""Prints the bytes that an agent reads between a need and the right call. It needs npm."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from catalog import ITEM, Spec, function_source, safety, specs
from probes import Argv, mcp_client
from subjects import ENV, Subjects, call

from mkcmd_agent.runtime.core.parse.router import MAX_LISTED_COMMANDS

SIZES = (10, 100, 1000)
NEED, COMMAND = "close an issue that is fixed", "issues close"
ZOD = {"str": "z.string()", "int": "z.number()"}
FASTMCP = """\
import sys
from typing import Literal
from typing_extensions import TypedDict
from fastmcp import FastMCP
from fastmcp.server.transforms.search import BM25SearchTransform
server = FastMCP("my-cli")
{}
if sys.argv[1:]:
    server.add_transform(BM25SearchTransform())
server.run(show_banner=False)
"""


def printed(*argv: str | Path) -> int:
    return len(subprocess.run(argv, env=ENV, capture_output=True, check=True).stdout)


def size_of(value: object) -> int:
    return len(json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode())


def session(argv: Argv, *calls: dict[str, Any]) -> tuple[list[Any], list[str]]:
    """A server's tools, and the text of each call's reply."""
    with mcp_client(argv) as (_, send):
        tools = send("tools/list", 2)["tools"]
        replies = [send("tools/call", 3 + n, **each) for n, each in enumerate(calls)]
    return tools, [reply["content"][0]["text"] for reply in replies]


def by_mcp(argv: Argv, *calls: dict[str, Any]) -> int:
    """What a model is shown: names, descriptions, input schemas and replies."""
    tools, replies = session(argv, *calls)
    shown = [{key: each[key] for key in ("name", "description", "inputSchema")} for each in tools]
    assert COMMAND.replace(" ", "_") in str(replies or shown)
    return size_of(shown) + sum(len(text.encode()) for text in replies)


def incur_command(each: Spec) -> str:
    options = []
    for name, kind, default, about in each.parameters:
        zod = ZOD.get(kind) or f"z.enum({kind.removeprefix('Literal')})"
        zod += f".default({default})" if default else ""
        options.append(f"{name}: {zod}.describe({about!r})")
    *group, verb = each.name.split()
    body = f"description: {each.summary!r}, options: z.object({{{', '.join(options)}}}), run() {{}}"
    return f"group({' '.join(group)!r}).command({verb!r}, {{{body}}})"


def incur_program(folder: Path, size: int) -> Argv:
    if not (folder / "node_modules").exists():
        call("npm", "install", "--prefix", folder, "incur@0.7.1")
    file = folder / f"incur-{size}.mjs"
    lines = [
        "import { Cli, z } from 'incur'",
        "const groups = new Map([['', Cli.create('my-cli', {description: 'A tool.'})]])",
        "const group = (name) => groups.get(name) ?? groups.set(name, Cli.create(",
        "  name.split(' ').pop(), {description: `Work with ${name}.`})).get(name)",
        *map(incur_command, specs(size)),
        "const above = (name) => name.split(' ').slice(0, -1).join(' ')",
        "for (const name of groups.keys()) group(above(name))",
        "for (const name of [...groups.keys()].sort((a, b) => b.length - a.length))",
        "  if (name) group(above(name)).command(group(name))",
        "group('').serve()",
    ]
    file.write_text("\n".join(lines))
    return ("node", file)


def hints(each: Spec) -> dict[str, bool]:
    option, value = safety(each)
    return {{"read_only": "readOnlyHint", "destructive": "destructiveHint"}[option]: value}


def fastmcp_program(subjects: Subjects, size: int) -> Argv:
    tools = [
        f"@server.tool(annotations={hints(each)})\n"
        + function_source(each, each.name.replace(" ", "_"))
        for each in specs(size)
    ]
    file = subjects.folder / f"fastmcp-{size}.py"
    file.write_text(FASTMCP.format(ITEM + "".join(tools)))
    return (subjects.peer("fastmcp").with_name("python"), file)


def counts(subjects: Subjects, size: int) -> dict[str, int]:
    ours = subjects.catalog(size)
    incur, fastmcp = incur_program(subjects.folder, size), fastmcp_program(subjects, size)
    words, query = COMMAND.split(), {"query": NEED}
    is_in_skill = size <= MAX_LISTED_COMMANDS
    search = 0 if is_in_skill else printed(ours, "help", "--search", NEED)
    return {
        "argv: our skill, and one search if it lists no commands": printed(ours, "skill") + search,
        "argv: incur's help for the program, the group and the command": sum(
            printed(*incur, *words[:depth], "--help") for depth in range(3)
        ),
        "MCP: our tools and one `find`": by_mcp(
            (ours, "mcp", "serve", "--search"), {"name": "find", "arguments": query}
        ),
        "MCP: FastMCP's tools and one BM25 search": by_mcp(
            (*fastmcp, "search"), {"name": "search_tools", "arguments": query}
        ),
        "MCP: incur's tools, one search and one look-up": by_mcp(
            (*incur, "--mcp"),
            {"name": "search_tools", "arguments": query},
            {"name": "get_tool_details", "arguments": {"name": COMMAND.replace(" ", "_")}},
        ),
        "all of a direct `tools/list`: ours": size_of(session((ours, "mcp", "serve"))[0]),
        "all of a direct `tools/list`: FastMCP's": size_of(session(fastmcp)[0]),
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        subjects = Subjects(Path(scratch))
        columns = [counts(subjects, size) for size in SIZES]
    print("| Bytes, by the number of commands | 10 | 100 | 1,000 |\n|---|--:|--:|--:|")
    for name in columns[0]:
        print(f"| {name} | {' | '.join(f'{column[name]:,}' for column in columns)} |")


if __name__ == "__main__":
    main()
