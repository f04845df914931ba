"""One run of the program, from argv to what is printed."""

from __future__ import annotations

import _thread
import io

from .app import App, CallContext
from .command_line import CommandLine
from .commands import Command
from .errors import CliError, after_run, error_json
from .execute import Interrupted, as_cli_error, execute
from .json_data import dump_json
from .loading import SURFACE_ROUTES
from .render import details_text, error_text, result_text
from .signals import SignalTrap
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
        self.trap = SignalTrap(self.ctx, lambda: self.report(Interrupted()))
        self.command: Command | None = None
        self.status: int | None = 0  # None: it was interrupted
        self.answering = _thread.allocate_lock()  # taken once, by whoever writes the answer

    def run(self) -> int:
        """Print the answer, and return the exit status."""
        self.trap.install()
        try:
            self.respond()
        except PipeClosed:
            pass
        except KeyboardInterrupt:
            self.status = None
        except OSError as error:  # a full disk, say
            write_stderr(f"error: Cannot write to stdout: {error.strerror}.\n")
            point_at_nothing(self.ctx.answer.fileno())
            self.status = 1
        if self.trap.number:
            self.trap.end_process(self.status)
        return 130 if self.status is None else self.status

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
        try:
            result = execute(given, ctx)
        finally:
            if ctx.cancelled:
                ctx.event_loop.cancel_tasks()
            else:
                ctx.event_loop.close()
        if given.fields:
            result = given.fields.pick(result)
        if ctx.json and not (is_built_in and command.route in WITHOUT_ENVELOPE):
            return after_run(self.success_envelope, result)
        return after_run(
            lambda value: result_text(command, value, at_terminal=self.at_terminal()), result
        )

    def at_terminal(self) -> bool:
        return self.ctx.answer.isatty()

    def success_envelope(self, result: object) -> str:
        as_ascii = self.ctx.needs_ascii()
        name, value = (dump_json(each, ascii=as_ascii) for each in (self.ctx.command_name, result))
        return f'{{"ok":true,"command":{name},"result":{value}}}'

    def report(self, error: CliError) -> None:
        self.status = None if isinstance(error, Interrupted) else error.exit_code
        redacted = error_json(error)
        if self.ctx.json:
            envelope = {"ok": False, "command": self.ctx.command_name, "error": redacted}
            return self.write_answer(dump_json(envelope, ascii=self.ctx.needs_ascii()))
        details = redacted.get("details")
        try:
            self.write_answer(
                details_text(self.command, error, details, at_terminal=self.at_terminal())
            )
        finally:
            write_stderr(error_text(redacted))

    def write_answer(self, text: str) -> None:
        if not self.answering.acquire(blocking=False):
            return
        self.ctx._clear_bar()
        answer, text = self.ctx.answer, text if not text or text.endswith("\n") else text + "\n"
        answer.flush()
        try:  # bytes that were no text, from a file's name or a program, go out as they came
            data = text.encode(answer.encoding, "strict" if self.ctx.json else "surrogateescape")
        except UnicodeEncodeError:
            data = text.encode(answer.encoding, "backslashreplace")
        answer.buffer.write(data)
        answer.flush()
