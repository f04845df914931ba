"""The two zip formats that `build` writes: a wheel with one more file, and a .pyz."""

import base64
import hashlib
import io
import zipfile
from pathlib import Path

SHEBANG = b"#!/usr/bin/env python3\n"


def wheel_with(wheel: Path, name: str, content: bytes) -> bytes:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    out = io.BytesIO()
    with zipfile.ZipFile(wheel) as old, zipfile.ZipFile(out, "w") as new:
        for entry in old.infolist():
            data = old.read(entry)
            if entry.filename.endswith(".dist-info/RECORD"):
                added = zipfile.ZipInfo(name, entry.date_time)
                added.external_attr = entry.external_attr
                new.writestr(added, content, zipfile.ZIP_DEFLATED)
                data = f"{name},sha256={digest},{len(content)}\n".encode() + data
            new.writestr(entry, data)
    return out.getvalue()


def pyz_of(folder: Path) -> bytes:
    """Not compressed: that spares each start an import of zlib, and the work."""
    out = io.BytesIO()
    out.write(SHEBANG)
    with zipfile.ZipFile(out, "w", strict_timestamps=False) as archive:
        for path in sorted(folder.rglob("*")):
            archive.write(path, path.relative_to(folder))
    return out.getvalue()
