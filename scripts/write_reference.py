"""Write docs/reference.md, or the file named, from the generator's real `describe` output."""

import json
import subprocess
import sys
from pathlib import Path

from mkcmd_agent.codegen.quoting import markdown_text
from mkcmd_agent.runtime.core.cli.help import help_row

describe = [sys.executable, "-m", "mkcmd_agent", "describe"]
document = json.loads(subprocess.run(describe, check=True, capture_output=True).stdout)

lines = ["# The generator's commands", ""]
lines += ["```sh", "mkcmd-agent add --help", "mkcmd-agent describe", "```", ""]
lines += ["These say the same as this page, which `scripts/write_reference.py` writes from them."]
for entry in document["commands"]:
    lines += ["", f"## `{entry['name']}`", "", entry["summary"], "", f"    {entry['usage']}"]
    for heading, rows in (
        ("Flag", map(help_row, entry["flags"])),
        ("Error", entry["errors"].items()),
    ):
        lines += ["", f"| {heading} | Meaning |", "|---|---|"]
        lines += [f"| `{name}` | {markdown_text(text)} |" for name, text in rows]
    fields = ", ".join(f"`{name}`" for name in entry["outputSchema"]["properties"])
    lines += ["", f"Result: {fields}.", "", *(f"    {example}" for example in entry["examples"])]
lines += ["", "## Built-in commands", ""]
lines += [f"- `{each['usage']}`: {each['summary']}" for each in document["builtins"]]

target = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "docs/reference.md"
target.write_text("\n".join(lines) + "\n", "utf-8")
