"""The progress bar that `ctx.progress` draws on stderr."""

from __future__ import annotations

import os
import time

from ..base.redaction import redact
from ..base.stdio import write_stderr
from ..base.text import one_line

BAR_WIDTH = 24
BAR_INTERVAL = 0.1  # seconds


class ProgressBar:
    """One line on the terminal that is redrawn in place. Without a terminal it draws nothing."""

    drawn_at = 0.0

    def draw(self, done: float, total: float | None, message: str) -> None:
        now = time.monotonic()
        if now - self.drawn_at < BAR_INTERVAL and done != total:
            return
        if not os.isatty(2) or os.environ.get("TERM") == "dumb":
            return
        self.drawn_at = now
        line = f"{done:.10g}"
        if total:
            share = max(0, min(done / total, 1))
            bar = ("#" * int(share * BAR_WIDTH)).ljust(BAR_WIDTH, "-")
            line = f"[{bar}] {share:4.0%} {line}/{total:.10g}"
        # With wrapping off, a long line cannot spill into a row that `\r` does not reach.
        write_stderr(f"\r\x1b[?7l{line} {one_line(redact(message))}\x1b[K\x1b[?7h")

    def clear(self) -> None:
        """Erase the bar, so that other output starts on a clean line."""
        if self.drawn_at:
            self.drawn_at = 0.0
            write_stderr("\r\x1b[K")


progress_bar = ProgressBar()
