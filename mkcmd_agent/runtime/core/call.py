"""One run of the program, from argv to what is printed."""

from __future__ import annotations

import _thread
import io

from .answers import EnvelopeAnswer, LinesAnswer, TextAnswer, ended, success_envelope
from .app import App, CallContext
from .argv_arguments import ArgvArguments
from .command_line import CommandLine
from .errors import CliError
from .execute import Interrupted, as_cli_error, execute, failure_json
from .json_data import dump_json
from .loading import SURFACE_ROUTES
from .render import details_text
from .signals import SignalTrap
from .stdio import PipeClosed, answer_writer, point_at_nothing, write_stderr

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import TextIO

WITHOUT_ENVELOPE = ("describe", "mcp serve")


class Call:
    def __init__(self, app: App, argv: list[str], answer: TextIO) -> None:
        self.app, self.line = app, CommandLine(argv)
        self.ctx = CallContext(app, answer, read_only=app.setting("READ_ONLY"))
        self.ctx.json = self.line.wants_json()
        self.trap = SignalTrap(self.ctx, lambda: self.report(Interrupted()))
        self.given: ArgvArguments | None = None
        self.answer: TextAnswer | None = None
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
        if self.answer:
            self.answer.close()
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
            if given.command.route == "help" and values["search"] is None:
                self.app.router.topic(values["topic"] or ())

    def respond(self) -> None:
        try:
            texts = self.success_texts()
        except BaseException as caught:
            error = as_cli_error(caught, self.app)
        else:
            return self.write_answer(texts)
        self.report(error)

    def success_texts(self) -> Iterable[str]:
        app, ctx = self.app, self.ctx
        if self.line.wants_version():
            ctx.command_name = "version"
            version = {"name": app.name, "version": app.version}
            return [success_envelope(ctx, version) if ctx.json else f"{app.name} {app.version}\n"]
        given = self.given = self.line.parse(ctx)
        self.status = 2 if self.line.lacks_command else 0
        answer = self.answer = self.answer_for(given)
        try:
            return answer.finish(execute(given, ctx, answer.emit))
        finally:
            if ctx.cancelled:
                ctx.event_loop.cancel_tasks()
            else:
                ctx.event_loop.close()

    def answer_for(self, given: ArgvArguments) -> TextAnswer:
        ctx, route = self.ctx, given.command.route
        ctx.json = self.line.wants_json()
        if not ctx.json:
            ctx.stdout, ctx.layout = ctx.answer, self.app.layout_for(ctx.answer.fileno())
        is_built_in = self.app.built_in.offers(route)
        if is_built_in and route in SURFACE_ROUTES and isinstance(ctx.answer, io.TextIOWrapper):
            ctx.answer.reconfigure(encoding="utf-8")  # these print files, whatever the locale
        if not ctx.json or (is_built_in and route in WITHOUT_ENVELOPE):
            return TextAnswer(given, ctx)
        return LinesAnswer(given, ctx) if self.line.wants_lines else EnvelopeAnswer(given, ctx)

    def report(self, error: CliError) -> None:
        ctx = self.ctx
        self.status = None if isinstance(error, Interrupted) else error.exit_code
        redacted = failure_json(error, ctx)
        if ctx.json:
            envelope = {"ok": False, "command": ctx.command_name, "error": redacted}
            text = dump_json(envelope, ascii=ctx.needs_ascii()) + "\n"
            return write_stderr(text) if self.line.wants_lines else self.write_answer([text])
        details = details_text(self.given, error, redacted.get("details"), ctx.layout)
        try:
            self.write_answer([ended(details)])
        finally:
            write_stderr(self.app.layout_for(2).error(redacted))

    def write_answer(self, texts: Iterable[str]) -> None:
        if self.answering.acquire(blocking=False):
            self.ctx._clear_bar()
            write = answer_writer(self.ctx.answer, is_json=self.ctx.json)
            for text in texts:
                write(text)
            self.ctx.answer.flush()
