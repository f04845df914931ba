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
    """Parse `PT1H30M` or `1h30m`. Months, years and numbers without a unit are ambiguous errors."""
    import re
    from datetime import timedelta

    count = r"(?:([0-9]+(?:\.[0-9]+)?){} ?)?".format
    short = "".join(map(count, ["w", "d", "h", "m(?!s)", "s", "ms"]))
    iso = f"P{count('W')}{count('D')}(?:T(?=.){count('H')}{count('M')}{count('S')})?"
    unsigned = text.removeprefix("-")
    parts = re.fullmatch(short, unsigned) or re.fullmatch(iso, unsigned.upper())
    if not parts or not any(parts.groups()):
        raise ValueError
    units = zip(DURATION_UNITS, parts.groups("0"), strict=False)
    length = timedelta(**{unit: float(amount) for unit, amount in units})
    return length if unsigned == text else -length
