"""Finding the places in a command line where a value would be run as code, as after `sh -c`."""

import re
from pathlib import PureWindowsPath
from typing import Literal, NamedTuple

PLACEHOLDER_MARK = "\0"  # stands for a placeholder whose value is free text


class Runner(NamedTuple):
    """A program that runs code or other programs, and which of its arguments it runs."""

    names: str
    # What its first operand is: a file to run, a script, a program with its own words, or the
    # start of a line that it joins for a shell.
    operand: Literal["file", "script", "program", "line"]
    script_options: str = ""  # their values are code, and take the place of a script operand
    value_options: str = ""  # the others that take a value
    skipped: int = 0  # operands before that one, such as a host


SHELLS = r"(ba|da|z|k|mk|a|c|tc)?sh"
PYTHONS = r"(pythonw?|pypy|pyw?)[\d.]*"
RUNNERS = [
    Runner(SHELLS, "file", value_options="-o -O --rcfile --init-file"),
    Runner(r"fish", "file", "-c -C --command --init-command"),
    Runner(r"su|runuser|script|flock", "program", "-c --command", "-s -g -G -w -E -u", skipped=1),
    Runner(PYTHONS, "file", "-c -m", "-W -X"),
    Runner(r"node(js)?|bun", "file", "-e -p --eval --print -r --require --import"),
    Runner(r"perl|ruby|lua[\d.]*|osascript|rscript|julia", "file", "-e -E -M", "-I -C"),
    Runner(r"php", "file", "-r -R -B -E", "-d -c"),
    Runner(r"[gmn]?awk", "script", "-e -f --source --file", "-F -v --assign --field-separator"),
    Runner(r"g?sed", "script", "-e -f --expression --file", "-l"),
    Runner(r"ssh", "line", "-o", "-b -c -D -e -F -i -J -L -l -m -p -R -S -W", skipped=1),
    Runner(r"watch|parallel", "line", value_options="-n -j --interval --jobs"),
    Runner(r"cmd|pwsh|powershell|eval", "line"),
    Runner(r"env", "program", "-S --split-string", "-u -C --unset --chdir"),
    Runner(r"sudo|doas", "program", value_options="-u -g -h -p -C -D -R -T --user --group"),
    Runner(r"timeout|chroot|taskset", "program", value_options="-s -k --signal", skipped=1),
    Runner(r"xargs", "program", value_options="-I -a -d -E -L -n -P -s"),
    Runner(r"sshpass", "program", value_options="-p -f -d"),
    Runner(r"nohup|nice|ionice|time|setsid|stdbuf|exec", "program", "", "-n -c -i -o -e -f"),
]
STARTS_A_PROGRAM = ("-exec", "-execdir", "-ok", "-okdir")


def find_runner(word: str) -> Runner | None:
    """Return the Runner for a program's name or path, or None if it is not known to run code."""
    name = PureWindowsPath(word).name.lower().removesuffix(".exe")  # splits at / and at \
    return next((runner for runner in RUNNERS if re.fullmatch(runner.names, name)), None)


def runs_a_value(words: list[str]) -> str | None:
    """Return the program that would run a placeholder's value as code, or None."""
    if runner := find_runner(words[0]):
        return check_runner(runner, words)
    # Any other program may start a runner, as `find -exec` and `docker exec` do.
    for index, word in enumerate(words[1:], 1):
        is_program = words[index - 1] in STARTS_A_PROGRAM
        if is_program and PLACEHOLDER_MARK in word:
            return words[0]
        runner = find_runner(word)
        is_known = runner and (is_program or runner.operand in ("file", "script") or word == "ssh")
        if is_known and (program := runs_a_value(words[index:])):
            return program
    return None


def check_runner(runner: Runner, words: list[str]) -> str | None:
    """Return the program that would run a placeholder as code, in a command line of this runner."""
    program, rest, operands = words[0], words[1:], list[str]()
    has_script = operand_is_script = False
    # Programs such as sed and ssh accept options after an operand too.
    allows_late_options = runner.operand == "script" or (
        runner.skipped and bool(runner.script_options)
    )
    while rest:
        if rest[0] == "--" or not re.match(
            r"[-+].|\w+=" if program == "env" else r"[-+].", rest[0]
        ):
            is_double_dash = rest[0] == "--"
            if not is_double_dash and (
                len(operands) < runner.skipped or (allows_late_options and not runner.skipped)
            ):
                operands.append(rest.pop(0))
                continue
            rest = rest[is_double_dash:]
            break
        options, value = read_option(runner, rest)
        operand_is_script |= runner.names == SHELLS and "-c" in options
        if options and options[-1] in runner.script_options.split():
            if PLACEHOLDER_MARK in value:
                return program
            has_script = True
            if runner.names == PYTHONS:  # the remaining words are the script's arguments
                return None
    operands = [*operands, *rest][runner.skipped :]
    if runner.operand == "line":
        return program if PLACEHOLDER_MARK in "".join(operands) else None
    if not operands or (has_script and runner.operand != "program"):
        return None
    if PLACEHOLDER_MARK in operands[0] and (runner.operand != "file" or operand_is_script):
        return program
    return runs_a_value(operands) if runner.operand == "program" else None


def read_option(runner: Runner, rest: list[str]) -> tuple[list[str], str]:
    """Consume one word of options from `rest`. Return its options, and the last one's value."""
    word, options_with_value = (
        rest.pop(0),
        f"{runner.script_options} {runner.value_options}".split(),
    )
    if word.startswith("--") or word[0] not in "-+":
        option, equals, value = word.partition("=")
        return [option], rest.pop(
            0
        ) if option in options_with_value and not equals and rest else value
    options = []
    for index, letter in enumerate(word[1:], 2):
        options.append(f"-{letter}")
        if options[-1] in options_with_value:
            attached_value = word[index:]
            if all(
                f"-{c}" in runner.script_options.split() for c in attached_value
            ):  # as in `node -pe`
                attached_value = ""
            return options, attached_value or (rest.pop(0) if rest else "")
    return options, ""
