"""Completions, and the lines that Windows users paste, in a real PowerShell."""

import json
import re
import shutil
import sys

import pytest
from test_completions import COMMANDS, TYPED, with_setup

from mkcmd_agent.project.layout import shell_line
from support import BIN, ENV, REPO, need, succeed, write_tree

__all__ = ["COMMANDS"]
PWSH = shutil.which("pwsh", path=REPO / ".venv/powershell/bin") or shutil.which("pwsh")
# What TAB would make of each line, as the words that a program would then get.
PRESS_TAB = """
$ErrorActionPreference = 'Stop'
$null = TabExpansion2 'my-cli draw --at ' 17
foreach ($line in Get-Content ../lines) {
  $found = TabExpansion2 $line $line.Length
  $text = $found.CompletionMatches | Select-Object -First 1 | % CompletionText
  $completed = if ($text) { $line.Substring(0, $found.ReplacementIndex) + $text } else { $line }
  Invoke-Expression "../bin/record $completed"
}
"""


def pwsh(script, home, cwd, path=ENV["PATH"]):
    need(PWSH, "pwsh")
    env = {"HOME": str(home), "PATH": path, "XDG_CONFIG_HOME": str(home / "config")}
    env |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    return succeed(PWSH, "-NonInteractive", "-Command", script, cwd=cwd, env=env)


def test_tab(lab, solo, tmp_path):
    with_setup(lab)
    cases = {typed.replace("\\$", "'$"): completed for typed, completed in TYPED}
    cases = {typed: completed for typed, completed in cases.items() if "mkcmd" not in typed}
    files = {"work/report one.txt": "", "work/docs/guide.md": "", "lines": "\n".join(cases)}
    files |= {"bin/my-cli": lab.as_script(), "bin/solo": solo.as_script()}
    files["bin/record"] = f"#!{sys.executable}\nimport json, sys; print(json.dumps(sys.argv[1:]))"
    write_tree(tmp_path, files)
    for program in tmp_path.glob("bin/*"):
        program.chmod(0o755)
    docs = (REPO / "docs/help-and-completions.md").read_text()
    (setting_up,) = re.findall(r"```powershell\n(.*?)```", docs, re.DOTALL)
    setting_up += setting_up.replace("my-cli completions", "solo --completions").replace(
        "my-cli", "solo"
    )
    pwsh(setting_up, tmp_path, tmp_path, f"{tmp_path}/bin:{ENV['PATH']}")
    assert (tmp_path / ".my-cli.ps1").read_text().isascii()
    lines = pwsh(PRESS_TAB, tmp_path, tmp_path / "work").splitlines()
    got = {typed: json.loads(line)[-1] for typed, line in zip(cases, lines, strict=True)}
    assert {typed: word.replace("./", "") for typed, word in got.items()} == {
        typed: word.replace("./", "") for typed, word in cases.items()
    }
    assert not list(tmp_path.rglob("pwned"))


def test_a_next_line_for_windows(tmp_path, monkeypatch):
    folder = tmp_path / "it's [a] $x ‘y’"
    write_tree(folder, {"my tool": '#!/bin/sh\npwd; printf "%s\\n" "$@"'})
    (folder / "my tool").chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        line = shell_line(folder, ["./my tool", "--name", ".[dev]"], ["./my tool", "$(a); 1kb"])
    shown = pwsh(line, tmp_path, "/").splitlines()
    assert shown == [str(folder), "--name", ".[dev]", str(folder), "$(a); 1kb"]


@pytest.mark.slow
def test_a_projects_readme(project, tmp_path):
    """This Python would make `bin` where Windows makes `Scripts`, so a link stands in."""
    (block,) = re.findall(
        r"```powershell\n(.*?)```", (project.root / "README.md").read_text(), re.S
    )
    (project.root / ".venv").mkdir()
    (project.root / ".venv/Scripts").symlink_to("bin")
    shown = pwsh(block, tmp_path, project.root, f"{BIN}:{ENV['PATH']}")
    assert "Hello, Ada!" in shown and "3 passed" in shown
