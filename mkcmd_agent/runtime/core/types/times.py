"""Parsing dates, times and durations. `fromisoformat` alone rejects `9:30` and misreads typos."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from datetime import date, datetime, timedelta

CLOCK_PATTERN = r"\d\d(:\d\d(:\d\d([.,]\d+)?)?)?|\d{4}(\d\d([.,]\d+)?)?"
ZONE_PATTERN = r"Z|[+-]\d\d(:?[0-5]\d(:?[0-5]\d)?)?"
DURATION_UNITS = ("weeks", "days", "hours", "minutes", "seconds", "milliseconds")


def parse_date(text: str) -> date:
    from datetime import date

    year, *rest = text.split("-")
    if len(rest) == 2 and all(part.isdigit() for part in rest):
        text = "-".join([year, *(part.zfill(2) for part in rest)])
    day = date.fromisoformat(text)
    if text.isdigit() and len(text) != len("20260131"):  # Python would ignore the digits after
        raise ValueError
    return day


def iso_clock(text: str) -> str:
    """Normalise a time of day, with or without a zone, to a form that `fromisoformat` reads."""
    import re

    text = "0" + text if text[1:2] == ":" else text
    parts = re.fullmatch(f"(?P<clock>{CLOCK_PATTERN}) ?(?P<zone>{ZONE_PATTERN})?", text.upper())
    if not parts or not text.isascii():
        raise ValueError
    return parts["clock"] + (parts["zone"] or "")


def parse_datetime(text: str) -> datetime:
    from datetime import datetime

    text = text.upper()
    day, has_clock, clock = text.partition("T" if "T" in text else " ")
    return datetime.fromisoformat(f"{parse_date(day)}T{iso_clock(clock) if has_clock else '00'}")


def parse_duration(text: str) -> timedelta:
    """Parse `PT1H30M` or `1h30m`. Reject months, years and bare numbers, which are ambiguous."""
    import re
    from datetime import timedelta

    # `unit("h")` is the pattern for an optional number followed by that letter.
    unit = r"(?:([0-9]+(?:\.[0-9]+)?){} ?)?".format
    short = "".join(map(unit, ["w", "d", "h", "m(?!s)", "s", "ms"]))
    iso = f"P{unit('W')}{unit('D')}(?:T(?=.){unit('H')}{unit('M')}{unit('S')})?"
    unsigned = text.removeprefix("-")
    match = re.fullmatch(short, unsigned) or re.fullmatch(iso, unsigned.upper())
    if not match or not any(match.groups()):
        raise ValueError
    units = zip(DURATION_UNITS, match.groups("0"), strict=False)
    duration = timedelta(**{name: float(amount) for name, amount in units})
    return duration if unsigned == text else -duration
