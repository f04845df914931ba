"""Arguments from the command line, which can also come from files and may need --yes."""

from __future__ import annotations

from ..base.errors import CliError, InvalidCommand, UsageError
from ..base.json_data import dump_json
from ..base.redaction import quote
from ..base.text import exception_text
from ..context.context import Context
from ..declare.commands import Command
from ..declare.parameters import Parameter, json_or_none
from ..declare.routes import Program
from ..types.arrays import ListShape
from .arguments import Arguments, ValueOrigin
from .field_selection import FieldSelection, is_page
from .input_files import parse_json_input, read_bytes, read_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..base.shims import Values


class ArgvArguments(Arguments):
    def __init__(self, command: Command, program: Program) -> None:
        super().__init__(command)
        self.fallback_hint = f"Run `{program.call_of(command.name)} --help`."
        self.program = program
        self.rest_length = 0  # how many of the last words a `rest` list has taken
        self.built_in: dict[str, str] = {}  # the global flags and --yes, with any value
        self.unexpected: list[str] = []  # positionals that no parameter takes
        self.is_example = False  # `check` is validating an example, so ignore the environment

    def settable(self) -> dict[str, Parameter]:
        return {key: each for key, each in self.command.by_key.items() if each.in_json_input}

    def report_unknown_key(self, key: str, by_key: dict[str, Parameter]) -> None:
        if setting := self.command.by_key.get(key):
            message = f"--json-input cannot set {quote(key)}, which is a setting of the program."
            self.problems.add(message, f"Remove that key, or give it as {setting.spelling}.")
        else:
            super().report_unknown_key(key, by_key)

    def report_missing(self, parameter: Parameter) -> None:
        if parameter.param.secret:
            return super().report_missing(parameter)
        kind = "argument" if parameter.positional else "flag"
        self.report_missing_argument(parameter, kind, parameter.spelling)
        if parameter.name in self.command.segments:
            self.problems.add_hint(f"Or give it in place: `{self.command.route}`.")
        if examples := self.command.options.get("examples"):
            self.problems.add_hint(f"Example: {examples[0]}", last=True)  # so that it can be pasted

    def expand_json_arrays(self) -> None:
        """Replace each word of a list flag that is a JSON array with that array's items."""
        for name, words in self.values.items():
            parameter = self.command.parameters[name]
            shape = parameter.shape.bare()
            if parameter.positional or parameter.flag.verbatim or not isinstance(shape, ListShape):
                continue
            arrays = list(map(shape.items_in, words)) if type(words) is list else []
            if any(array is not None for array in arrays):
                self.values[name] = [
                    item
                    for word, array in zip(words, arrays, strict=True)
                    for item in ([shape.item.from_words(word)] if array is None else array)
                ]
                self.origins[name] = ValueOrigin("json", self.origins[name].label)

    def input_files(self) -> dict[str, str]:
        """Return the files that must be read, by the flag that named each."""
        files = {}
        for name, value in self.values.items():
            flag = self.origins[name].label
            if flag == self.command.parameters[name].file_flag:
                files[flag] = value
        source = self.built_in.get("--json-input", "")
        if source == "-" or source.startswith("@"):
            files["--json-input"] = source.removeprefix("@")
        return files

    def fill(self) -> None:
        """Take the missing values from files, --json-input, the environment and Flag defaults."""
        command = self.command
        self.expand_json_arrays()
        files, map_input = self.input_files(), command.options.get("map_input")
        if list(files.values()).count("-") > 1:
            self.problems.add("Only one flag can read standard input.", "Give the others a file.")
        if files or map_input:
            self.raise_problems()  # before anything consumes stdin or runs the author's code
        json_file = files.pop("--json-input", None)
        for flag, path in files.items():
            parameter = command.flags[flag].parameter
            read = read_bytes if parameter.shape.label == "base64" else read_text
            self.values[parameter.name] = read(path, flag)
        if json_file is not None:
            self.take_json(parse_json_input(read_bytes(json_file, "--json-input")))
        elif "--json-input" in self.built_in:
            self.take_json(parse_json_input(self.built_in["--json-input"]))
        super().fill()
        for name, parameter in command.parameters.items():
            if parameter.flag.default is not None and name not in command.forwarded:
                self.values.setdefault(name, parameter.copy_of(parameter.flag.default))
        if map_input:
            self.values = self.mapped_by(map_input)

    def mapped_by(self, map_input: Callable[[Values], object]) -> Values:
        """Return the values after the command's `map_input` function has adjusted them."""
        try:
            mapped = map_input(self.values)
        except CliError as error:
            raise UsageError(error.message, error.hint) from error
        except Exception as error:
            raise UsageError(
                exception_text(error), "Check the arguments against --help."
            ) from error
        names = self.command.parameters.keys()
        if not isinstance(mapped, dict) or not mapped.keys() <= names:
            problem = (
                f"`map_input` must return a dict whose keys are parameter names: {', '.join(names)}"
            )
            raise InvalidCommand(self.command.file, problem)
        return mapped

    def read_variable(self, variable: str) -> str | None:
        return None if self.is_example else super().read_variable(variable)

    def bind(self, ctx: Context) -> Values:
        values = super().bind(ctx)
        if "--json-fields" in self.built_in:
            self.fields = FieldSelection(
                self.built_in["--json-fields"], self.command.output_schema()
            )
        return values

    def is_required(self, parameter: Parameter) -> bool:
        if self.is_example and parameter.param.env:
            return False
        return bool(parameter.flag.required) or super().is_required(parameter)

    def confirm(self, values: Values) -> None:
        if "--yes" in self.built_in:
            return
        rule = self.command.confirm
        if rule(dict(values)) if callable(rule) else rule:
            message = f"`{self.command.name}` needs confirmation; nothing was done."
            raise UsageError(message, "Run it again with --yes.")

    def next_page_hint(self, result: Any) -> str:
        """If a result is a page that has a next one, say how to get that. Otherwise return ""."""
        if not is_page(result) or result["next"] is None:
            return ""
        from shlex import quote as shell_word

        following, by_key = result["next"], self.command.by_key
        if type(following) is not dict or not following.keys() <= by_key.keys():
            return f"There are more; `next` is {dump_json(following)}."
        given = [each for each in self.command.own.values() if each.name in self.named_by_caller()]
        changed = {
            by_key[key].spelling: value if type(value) is str else dump_json(value)
            for key, value in following.items()
            if value != json_or_none(self.bound.get(by_key[key].name))
        }
        flags = [
            f"{flag}{'=' if text[:1] == '-' else ' '}{shell_word(text)}"
            for flag, text in changed.items()
        ]
        dropped = [each.spelling for each in given if each.key not in following]
        how = " ".join(flags) + (f" without {' and '.join(sorted(dropped))}" if dropped else "")
        every = next(
            (flag for flag in ("--all-pages", "--all") if flag in self.command.flags), None
        )
        return f"For the next page, use {how}" + (f"; for all, {every}." if every else ".")
