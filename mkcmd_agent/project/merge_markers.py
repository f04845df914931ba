"""Noticing a file that git has left with a merge conflict."""

import re


def reject_merge_markers(data: bytes) -> None:
    """Raise ValueError, with the line's number, if the data has a conflict marker."""
    if marker := re.search(rb"(?m)^(<{7}|>{7})(?: |\r?$)", data):
        line = data.count(b"\n", 0, marker.start()) + 1
        raise ValueError(f"it has an unresolved merge conflict, with a marker on line {line}")
