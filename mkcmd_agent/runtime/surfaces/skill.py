"""`skill`: a SKILL.md in the Agent Skills format, for this version of the program."""

from __future__ import annotations

import os
import re

from ..core import (
    CONTRACT,
    CallContext,
    CliError,
    argument_records,
    command,
    one_line,
    read_only_error,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    from ..core import App, CommandRecord

FOLDERS = (".agents/skills", ".claude/skills")
MAX_BODY_BYTES = 11_000  # with the front matter, under 16 KB
MAX_DESCRIPTION = 1024
SEAL = "<!-- generated; sha256 of the text above: {} -->\n"


@command(
    read_only=True,  # --install checks for itself
    errors={"skill_modified": "An installed SKILL.md was edited; nothing was written."},
    render=lambda result: result if isinstance(result, str) else "\n".join(result["files"]),
)
def run(ctx: CallContext, install: bool = False) -> str | dict[str, list[str]]:
    """Print a SKILL.md that teaches an agent this program.

    Args:
        install: Write it under .agents/skills/ and .claude/skills/ here.
    """
    app = ctx.app
    name = re.sub(r"[^a-z0-9]+", "-", app.name.lower())[:64].strip("-")
    text = append_hash(front_matter(app, name) + body(app))
    if not install:
        return text
    if ctx.read_only:
        raise read_only_error("skill --install")
    files = [f"{folder}/{name}/SKILL.md" for folder in FOLDERS]
    try:
        install_files({resolve_install_path(ctx, file) for file in files}, text)
    except OSError as error:
        message = f"Cannot write {error.filename or 'the skill'}: {error.strerror}."
        raise CliError(message, code="write_failed", hint="Check that folder.") from None
    return {"files": files}


def front_matter(app: App, name: str) -> str:
    """Return the YAML header of SKILL.md, with the skill's name and description."""
    when_to_use = f"Use it when a task calls for the {app.name} command-line tool."
    about = " ".join(app.about.split())[: MAX_DESCRIPTION - len(when_to_use) - 2]
    about += "." if about[-1:].isalnum() else ""
    description = f"{about} {when_to_use}".strip().replace("\\", "\\\\").replace('"', '\\"')
    description = "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in description)
    # Readers end the front matter at the first `---`, even inside quotes.
    description = re.sub(r"-(?=--)", r"\\x2d", description)
    return f'---\nname: "{name}"\ndescription: "{description}"\n---\n'


def body(app: App) -> str:
    """Return the skill's text: every command if there are few, or else how to search for one."""
    count = len(app.commands.routes())
    if not app.router.has_many_commands():
        text = full_body(
            app, [line for r in app.argv_listing().shown().records for line in command_lines(r)]
        )
        if len(text.encode(errors="replace")) <= MAX_BODY_BYTES:
            return text
    if app.program.is_single:
        return full_body(app, [f"Run `{app.name} --help`."])
    find = "help --search WORDS" if app.built_in.surface("search") else "--help"
    return f"""
There are {count} commands. `{app.name} {find}` finds one, and `NAME --help` explains it.
`--json` gives one line: `ok`, then `result` or `error`. `--json-fields id,a.b` keeps it small.
Exit 2 means that nothing was done: follow `error.hint`. Ask the user before adding `--yes`.

"""


def full_body(app: App, lines: list[str]) -> str:
    """Return the text of a skill that lists every command. `lines` is that list."""
    commands = "\n".join(lines)
    name, describe = ("", "--describe") if app.program.is_single else (" NAME", "describe")
    return f"""
# {escape_markdown(app.name)} {escape_markdown(app.version)}

Add `--json` to each call but `{describe}`. Stdout is then exactly one line, one of:

    {CONTRACT["success"]}
    {CONTRACT["failure"]}

- Exit 2 means that the call was wrong and nothing was done: follow `error.hint`. After any other
  failure, branch on `error.code`.
- `{app.name}{name} --help` explains the flags. For the schemas, use `{app.name} {describe}{name}`.
- `--json-fields id,user.name` keeps only those keys of the result, or of its rows.
  `--json-input JSON|@FILE|-` takes the arguments as one object. `--json-lines`, in place of
  `--json`, prints one row a line.
- Nothing prompts. A command that asks for `--yes` may destroy data: be sure that the user wants it.

## Commands

{commands}

"""


def command_lines(record: CommandRecord) -> list[str]:
    """Return a command's Markdown list item: its usage, summary, variables and first example."""
    summary = escape_markdown(record["summary"]) + (
        " (deprecated)" if "deprecated" in record else ""
    )
    lines = [f"- {code(record['usage'])}: {summary}".rstrip(": ")]
    if secrets := [code(secret["name"]) for secret in record.get("secrets") or ()]:
        lines.append(f"  - Reads {', '.join(secrets)} from the environment.")
    for entry in argument_records(record):
        if "rest" in entry:
            lines.append(f"  - Put `--json` and other flags before {code(entry['name'])}.")
        if entry["required"] and (variable := entry.get("env")):
            lines.append(f"  - {code(variable)} can supply {code(entry['name'])}.")
    return lines + [f"  - Example: {code(example)}" for example in record["examples"][:1]]


def code(text: str) -> str:
    """Format text as Markdown code, whatever backticks it contains."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    gap = " " if "`" in text else ""
    return f"{fence}{gap}{one_line(text)}{gap}{fence}"


def escape_markdown(text: str) -> str:
    """Escape text so that Markdown shows it as it is."""
    return re.sub(r"[\\`*_\[\]<>&~]", r"\\\g<0>", one_line(text))


def append_hash(text: str) -> str:
    """Append a line with the text's hash, so that a later edit can be detected."""
    from hashlib import sha256

    text = text.encode(errors="replace").decode()
    return text + SEAL.format(sha256(text.encode()).hexdigest()[:16])


def resolve_install_path(ctx: CallContext, file: str) -> Path:
    """Return the path to install the skill at.

    Raise CliError if the file there was edited, or if a symlink leads out of the current folder.
    """
    path = ctx.path(file)
    if not path.is_relative_to(ctx.path(".")):
        message = f"{file} leads out of this folder through a symlink."
        raise CliError(message, code="unsafe_path", hint="Redirect `skill` to that file yourself.")
    if path.exists():
        text = path.read_text("utf-8-sig", errors="replace").rstrip("\n") + "\n"
        if append_hash(text[: text.rfind("\n", 0, -1) + 1]) != text:
            hint = "Move or delete it, then install again."
            raise CliError(f"{file} was edited.", code="skill_modified", hint=hint)
    return path


def install_files(paths: set[Path], text: str) -> None:
    """Write the text to temporary files first, so that a failure leaves the old skills in place."""
    temporary = {path: path.with_name(f".SKILL.md.{os.getpid()}") for path in paths}
    try:
        for file in temporary.values():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode())
        for path, file in temporary.items():
            file.replace(path)
    finally:
        for file in filter(os.path.exists, temporary.values()):
            file.unlink()
