"""One run of the program, from argv to what is printed."""

from __future__ import annotations

import _thread
import io
import os
import sys

from ..base.errors import CliError, UsageError
from ..base.json_data import dump_json
from ..base.redaction import redact, redacted_pieces
from ..base.stdio import (
    PipeClosed,
    flush_standard_streams,
    redirect_to_devnull,
    stdout_writer,
    write_stderr,
)
from ..base.text import escape_controls
from ..context.progress import progress_bar
from ..declare.loading import SURFACE_ROUTES
from ..parse.argv_arguments import ArgvArguments
from ..run.app import App, CallContext
from ..run.execute import (
    ExitStatus,
    Interrupted,
    as_cli_error,
    execute,
    failure_json,
    printed_details,
)
from .command_line import CommandLine
from .output import (
    JsonLinesOutput,
    JsonOutput,
    TextOutput,
    json_string,
    success_envelope,
    with_final_newline,
)
from .render import details_text
from .signals import SignalHandler

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import TextIO

CLOSED_PIPE_STATUS = 141  # what a shell shows for a program that SIGPIPE has ended
WITHOUT_ENVELOPE = ("describe", "mcp serve")


class CliCall:
    """Runs one command line, and prints its result or its error."""

    def __init__(self, app: App, argv: list[str], stdout: TextIO) -> None:
        self.app, self.line = app, CommandLine(argv, app)
        self.ctx = CallContext(app, stdout, read_only=app.setting("READ_ONLY"))
        self.ctx.json = self.line.wants_json()
        self.trap = SignalHandler(self.ctx.cancellation, lambda: self.report(Interrupted()))
        self.arguments: ArgvArguments | None = None
        self.output: TextOutput | None = None
        self.status: int | None = 0  # None: it was interrupted
        self.output_lock = _thread.allocate_lock()  # only one thread may write the final output

    def run(self) -> int:
        """Run the command, print its output, and return the exit code."""
        self.trap.install()
        try:
            self.respond()
        except PipeClosed:
            if self.prints_to_stdout():  # it was cut short, perhaps before it could fail
                self.status = CLOSED_PIPE_STATUS
        except KeyboardInterrupt:
            self.status = None
        except OSError as error:  # a full disk, say
            write_stderr(f"error: Cannot write to stdout: {error.strerror}.\n")
            redirect_to_devnull(self.ctx.real_stdout.fileno())
            self.status = 1
        if self.output:
            self.output.close()
        if self.trap.number:
            self.trap.end_process(self.status)
        threading = sys.modules.get("threading")
        if threading and threading.active_count() > 1 and self.prints_to_stdout():
            flush_standard_streams()
            os.dup2(self.ctx.real_stdout.fileno(), 1)  # for the threads that are still printing
        return 130 if self.status is None else self.status

    def prints_to_stdout(self) -> bool:
        arguments = self.arguments
        return bool(arguments and arguments.command.prints == "always" and not self.ctx.json)

    def validate_example(self, *, check_values: bool) -> None:
        """Raise the error that an example's argv would cause. This reads no file or variable."""
        if self.line.wants_version():
            return
        arguments = self.line.parse(self.ctx)
        arguments.is_example = True
        arguments.raise_problems()
        if check_values and not arguments.input_files():
            values = arguments.bind(self.ctx)
            if arguments.command.route == "help" and values["search"] is None:
                self.app.router.topic(values["topic"] or ())

    def respond(self) -> None:
        try:
            texts = self.success_texts()
        except BaseException as caught:
            error = as_cli_error(caught, self.app)
        else:
            return self.write_output(texts)
        self.report(error)

    def success_texts(self) -> Iterable[str]:
        """Run the command, and return the pieces of text that are still to be printed."""
        app, ctx = self.app, self.ctx
        if self.line.wants_version():
            ctx.command_name = "version"
            version = {"name": app.name, "version": app.version}
            return [success_envelope(ctx, version) if ctx.json else f"{app.name} {app.version}\n"]
        arguments = self.arguments = self.line.parse(ctx)
        self.status = 2 if self.line.lacks_command else 0
        output = self.output = self.output_for(arguments)
        try:
            return output.finish(execute(arguments, ctx, output.emit))
        finally:
            if ctx.cancelled:
                ctx.event_loop.cancel_tasks()
            else:
                ctx.event_loop.close()

    def output_for(self, arguments: ArgvArguments) -> TextOutput:
        """Choose the output format, and set `ctx` up for it."""
        ctx, route = self.ctx, arguments.command.route
        if not ctx.json:
            ctx.stdout, ctx.layout = ctx.real_stdout, self.app.layout_for(ctx.real_stdout.fileno())
        is_built_in = self.app.built_in.offers(route)
        prints_a_file = "--csv" in arguments.built_in or (is_built_in and route in SURFACE_ROUTES)
        if prints_a_file and isinstance(ctx.real_stdout, io.TextIOWrapper):
            ctx.real_stdout.reconfigure(encoding="utf-8")  # whatever the locale
        if output := self.row_output(arguments):
            return output
        if not ctx.json or (is_built_in and route in WITHOUT_ENVELOPE):
            return TextOutput(arguments, ctx)
        return (
            JsonLinesOutput(arguments, ctx) if self.line.wants_lines else JsonOutput(arguments, ctx)
        )

    def row_output(self, arguments: ArgvArguments) -> TextOutput | None:
        """Return the output for a table or for CSV, if the caller or the command asks for one."""
        options = arguments.command.options
        flag = next((each for each in ("--csv", "--columns") if each in arguments.built_in), None)
        if flag and self.ctx.json:
            message = f"{flag} cannot be used with JSON output."
            raise UsageError(message, "Choose keys by --columns for text, --json-fields for JSON.")
        if not flag and (self.ctx.json or "columns" not in options or "render" in options):
            return None
        surface = self.app.built_in.surface("rows")
        has_rows = arguments.command.prints != "always" and not arguments.command.returns_media
        if flag and not surface:
            raise UsageError(f"{flag} needs surfaces/rows.py, which was deleted.", "Use --json.")
        if flag and not has_rows:
            raise UsageError(f"This command has no rows for {flag}.", "Leave it out.")
        return surface.RowOutput(arguments, self.ctx) if surface else None

    def report(self, error: CliError) -> None:
        """Print an error in the format that the caller asked for, and set the exit code."""
        ctx = self.ctx
        self.status = None if isinstance(error, Interrupted) else error.exit_code
        redacted, printed = failure_json(error, ctx), printed_details(error, ctx)
        if ctx.json:
            envelope = {"ok": False, "command": ctx.command_name, "error": redacted}
            text = dump_json(envelope, ascii=ctx.needs_ascii())
            texts: Iterable[str] = [text + "\n"]
            if printed:
                pieces = redacted_pieces(printed.pieces(), redact)
                texts = json_string(f'{text[:-2]},"details":', pieces, "}}\n", ctx)
            if not self.line.wants_lines:
                return self.write_output(texts)
            for text in texts:
                write_stderr(text)
            return
        details = details_text(self.arguments, error, redacted.get("details"), ctx.layout)
        try:
            texts = [] if error.details_on_stderr else [with_final_newline(details)]
            self.write_output(printed.pieces() if printed else texts)
        finally:
            if error.details_on_stderr:
                write_stderr(with_final_newline(escape_controls(details)))
            if not isinstance(error, ExitStatus):
                layout = self.app.layout_for(2)
                write_stderr(layout.error(redacted["message"], redacted.get("hint")))

    def write_output(self, texts: Iterable[str]) -> None:
        if self.output_lock.acquire(blocking=False):
            progress_bar.clear()
            write = stdout_writer(self.ctx.real_stdout, is_json=self.ctx.json)
            for text in texts:
                write(text)
            self.ctx.real_stdout.flush()
