"""Places in a command line where a word is run as code, wherever the program stands in it."""

import re
from pathlib import PurePath

# Each program, and the options after which it takes a script.
SCRIPT_OPTIONS = {
    r"(ba|da|z|k|mk|a|c|tc)?sh|su|runuser|flock|script": r"-\w*c\w*|--command",
    r"fish": r"-\w*[cC]|--(init-)?command",
    r"(python|pypy)[\d.]*": r"-\w*[cm]",
    r"node(js)?|bun|deno": r"-\w*[ep]|--eval|--print|eval",
    r"perl|ruby|lua[\d.]*|osascript|Rscript|julia": r"-\w*[eE]",
    r"php": r"-r",
    r"pwsh|powershell": r"(?i:-c(ommand)?)",
    r"cmd": r"(?i:/[ck])",
    r"env": r"-\w*S|--split-string",
}
SHELL_OPTIONS_WITH_VALUE = ("-o", "+o", "-O", "+O")
# These join all their words into one line for a shell.
JOINERS = r"ssh|watch|eval|parallel|cmd|pwsh|powershell"
# The first operand of these is a script, or a program to run.
OPERAND_RUNNERS = r"[gm]?awk|sed|env|sudo|doas|nohup|nice|time|xargs|setsid|stdbuf|exec|timeout"
HOLE = "\0"  # stands for a placeholder


def program_name(word: str) -> str:
    return PurePath(word).name.removesuffix(".exe")


def runner_of(word: str, before: list[str]) -> str | None:
    """The program that would run this word as code, if any would."""
    for index, earlier in enumerate(before):
        program, between = program_name(earlier), before[index + 1 :]
        starts_a_command = index == 0 or any(map(runs_its_operand, before[:index]))
        if starts_a_command and re.fullmatch(JOINERS, program):
            if program != "ssh" or operands(between):  # its first is only the host
                return program
        if (
            starts_a_command
            and runs_its_operand(earlier)
            and is_first_operand(program, between, word)
        ):
            return program
        for programs, option in SCRIPT_OPTIONS.items():
            if re.fullmatch(programs, program) and is_script(option, between, word):
                return program
    return None


def runs_its_operand(word: str) -> bool:
    return bool(re.fullmatch(OPERAND_RUNNERS, program_name(word)))


def operands(words: list[str]) -> list[str]:
    """Less the options, and the values of those that may stand before a script."""
    kept = []
    for earlier, word in zip(["", *words], words, strict=False):
        if not word.startswith(("-", "+")) and earlier not in SHELL_OPTIONS_WITH_VALUE:
            kept.append(word)
    return kept


def is_first_operand(program: str, between: list[str], word: str) -> bool:
    if program == "sed" and between[-1:] in (["-e"], ["--expression"]):
        return True
    is_setting = re.compile(r"-.*|\w+=.*|[\d.]+[smhd]?", re.DOTALL).fullmatch
    earlier = [each for each in operands(between) if not is_setting(each)]
    if program == "timeout":  # its first operand is a duration
        return bool(operands(between)) and not set(earlier) - {operands(between)[0]}
    return not earlier and not is_setting(word)


def is_script(option: str, between: list[str], word: str) -> bool:
    if re.match(rf"({option})(=|[^\w-])", word) or re.match(rf"-[ce]\w.*{HOLE}", word, re.DOTALL):
        return not operands(between)  # it is joined to the option
    for index, earlier in enumerate(between):
        if re.fullmatch(option, earlier) and not operands(between[index + 1 :]):
            return True
    return False
