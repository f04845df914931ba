"""One run of the program, from argv to what is printed."""

from __future__ import annotations

import io

from .app import App, CallContext
from .command_line import CommandLine
from .errors import CliError, after_run, error_json
from .execute import Interrupted, as_cli_error, execute
from .json_data import dump_json
from .loading import SURFACE_ROUTES
from .render import details_text, error_text, result_text
from .signals import SignalTrap
from .signature import Command
from .stdio import PipeClosed, point_at_nothing, write_stderr

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TextIO

WITHOUT_ENVELOPE = ("describe", "mcp serve")


class Call:
    def __init__(self, app: App, argv: list[str], answer: TextIO) -> None:
        self.app, self.line = app, CommandLine(argv)
        self.ctx = CallContext(app, answer, read_only=app.setting("READ_ONLY"))
        self.ctx.json = self.line.wants_json
        if not self.ctx.json:
            self.ctx.stdout = answer
        self.trap = SignalTrap(self.ctx)
        self.command: Command | None = None
        self.status = 0

    def run(self) -> int:
        """Print the answer, and return the exit status."""
        self.trap.install()
        try:
            self.respond()
        except PipeClosed:
            pass
        except KeyboardInterrupt:
            return self.trap.exit_status()
        except OSError as error:  # a full disk, say
            write_stderr(f"error: Cannot write to stdout: {error.strerror}.\n")
            point_at_nothing(self.ctx.answer.fileno())
            return 1
        return self.status

    def rehearse(self, *, check_values: bool) -> None:
        """Raise what is wrong with an example's argv. Reads no file and no variable."""
        if self.line.wants_version():
            return
        given = self.line.parse(self.ctx)
        given.is_rehearsal = True
        given.raise_problems()
        if check_values and not given.input_files():
            values = given.bind(self.ctx)
            if given.command.route == "help":
                self.app.router.topic(values["topic"] or ())

    def respond(self) -> None:
        try:
            text = self.success_text()
        except BaseException as caught:
            error = as_cli_error(caught, self.app)
        else:
            return self.write_answer(text)
        self.report(error)

    def success_text(self) -> str:
        app, ctx = self.app, self.ctx
        if self.line.wants_version():
            ctx.command_name = "version"
            version = {"name": app.name, "version": app.version}
            return self.success_envelope(version) if ctx.json else f"{app.name} {app.version}"
        given = self.line.parse(ctx)
        command = self.command = given.command
        self.status = 2 if self.line.lacks_command else 0
        is_built_in = app.built_in.offers(command.route)
        if is_built_in and command.route in SURFACE_ROUTES:
            if isinstance(ctx.answer, io.TextIOWrapper):
                ctx.answer.reconfigure(encoding="utf-8")  # these print files, whatever the locale
        result = execute(given, ctx)
        if given.fields:
            result = given.fields.pick(result)
        if ctx.json and not (is_built_in and command.route in WITHOUT_ENVELOPE):
            return after_run(self.success_envelope, result)
        return after_run(lambda value: result_text(command, value), result)

    def success_envelope(self, result: object) -> str:
        envelope = {"ok": True, "command": self.ctx.command_name, "result": result}
        return dump_json(envelope, ascii=self.ctx.needs_ascii())

    def report(self, error: CliError) -> None:
        self.status = self.trap.exit_status() if isinstance(error, Interrupted) else error.exit_code
        redacted = error_json(error)
        if self.ctx.json:
            envelope = {"ok": False, "command": self.ctx.command_name, "error": redacted}
            return self.write_answer(dump_json(envelope, ascii=self.ctx.needs_ascii()))
        try:
            self.write_answer(details_text(self.command, error, redacted.get("details")))
        finally:
            write_stderr(error_text(redacted))

    def write_answer(self, text: str) -> None:
        self.ctx.clear_progress()
        self.ctx.answer.write(text if not text or text.endswith("\n") else text + "\n")
        self.ctx.answer.flush()
