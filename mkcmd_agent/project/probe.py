"""Run by a project's own Python: load each command, and print what is known of it as JSON lines.

    python -P probe.py PACKAGE FOLDER_THAT_HOLDS_IT [DEPENDENCY_FOLDER]

It uses the project's core, never ours, and calls no command's `run`.
"""

import importlib
import json
import os
import re
import runpy
import shlex
import site
import sys
from typing import Any

# An operator or a comment, or else a word. `shlex` alone cannot tell `|` from `'|'`.
SHELL_TOKEN = re.compile(
    r"""(\d?[<>]+|[|&;()\n]|#.*)|((?:\$\(.*?\)|\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^\s|&;<>()])+)"""
)


def load_app(core: Any, package: str) -> Any:
    """Return the App that the package's `__main__` would run."""
    apps: list[object] = []
    core.inspect_next_app(apps.append)
    try:
        runpy.run_module(package, run_name="__main__")
    except SystemExit:
        pass
    if not apps:
        raise RuntimeError("__main__.py does not call run_cli")
    return apps[0]


def calls_in(example: str, program: str) -> list[list[str]]:
    """Return the arguments of each call to the program in a line of shell."""
    calls: list[list[str]] = []
    is_in_call = False
    for operator, text in SHELL_TOKEN.findall(example.replace("\\\n", "")):
        word = "".join(shlex.split(text))
        if operator:
            is_in_call = False
        elif is_in_call:
            calls[-1].append(word)
        elif os.path.basename(word) == program:
            calls.append([])
            is_in_call = True
    if not calls:
        raise ValueError(f"it does not run {program}")
    return calls


def example_problem(core: Any, app: Any, example: str) -> str | None:
    """Return the reason why an example is not a valid call, or None."""
    try:
        for argv in calls_in(example, app.name):
            # An example with a `$` gets values from the shell, so those cannot be checked.
            core.CliCall(app, argv, sys.stderr).validate_example(check_values="$" not in example)
    except core.CliError as error:
        if error.code == "usage":  # else it names a broken command, which has its own finding
            return str(core.error_json(error)["message"])
    except Exception as error:
        return str(core.redact(core.exception_text(error)))
    return None


def main(package: str, source: str, *dependencies: str) -> None:
    """Load every command of the package, and print a report as the last line of JSON."""
    sys.path.insert(0, source)
    for folder in dependencies:
        site.addsitedir(folder)
    core: Any = importlib.import_module(f"{package}.core")
    out = core.claim_stdout()

    def report(**line: object) -> None:
        out.write(json.dumps(line) + "\n")

    app = load_app(core, package)
    routes, records, problems, groups, invalid_examples = app.commands.routes(), {}, {}, {}, []
    for route in routes:
        report(loading=route)  # if the process dies, this tells which command killed it
        entry = app.catalog.entry(route)
        if isinstance(entry, core.BrokenCommand):
            problems[route] = entry.problem
        else:
            records[route] = entry
        for group in core.parent_groups(core.route_name(route)):
            if group not in groups:
                groups[group] = app.commands.group_summary(group)
    for route, record in records.items():
        for example in record["examples"]:
            if problem := example_problem(core, app, example):
                invalid_examples.append([route, example, problem])
    report(
        name=app.name,
        version=app.version,
        routes=routes,
        records=records,
        problems=problems,
        groups=groups,
        examples=invalid_examples,
    )
    os._exit(0)  # a thread that an import started must not keep us waiting


if __name__ == "__main__":
    main(*sys.argv[1:])
