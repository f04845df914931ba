"""The wheel: what the project's own build backend makes, put right and given the manifest."""

import base64
import csv
import hashlib
import io
import zipfile
from pathlib import Path

from mkcmd_agent.project.layout import Project
from mkcmd_agent.project.litter import is_litter

FILE_MODE = 0o100644 << 16


class Wheel:
    def __init__(self, file: Path) -> None:
        self.name = file.name
        with zipfile.ZipFile(file) as archive:
            kept = [entry for entry in archive.infolist() if not is_litter(entry.filename)]
            self.files = {e.filename: (e, archive.read(e)) for e in kept if not e.is_dir()}
        self.record = next(name for name in self.files if name.endswith(".dist-info/RECORD"))

    def add(self, name: str, content: bytes) -> None:
        entry = zipfile.ZipInfo(name, self.files[self.record][0].date_time)
        entry.external_attr, entry.compress_type = FILE_MODE, zipfile.ZIP_DEFLATED
        self.files[name] = (entry, content)

    def add_missing_commands(self, project: Project) -> None:
        """A backend leaves out what .gitignore names, and a group may well be `env` or `build`."""
        for file in sorted((project.root / project.commands).rglob("*.py")):
            name = file.relative_to(project.root / project.import_root).as_posix()
            is_module = not any(part.startswith(".") for part in name.split("/"))
            if is_module and file.is_file() and name not in self.files:
                self.add(name, file.read_bytes())

    def unpack(self, folder: Path) -> None:
        with zipfile.ZipFile(io.BytesIO(self.content())) as archive:
            archive.extractall(folder)

    def content(self) -> bytes:
        out, rows = io.BytesIO(), io.StringIO()
        record = csv.writer(rows, lineterminator="\n")
        with zipfile.ZipFile(out, "w") as archive:
            for name in sorted(self.files, key=lambda name: ".dist-info/" in name):
                if name != self.record:
                    entry, data = self.files[name]
                    archive.writestr(entry, data)
                    record.writerow([name, f"sha256={record_digest(data)}", len(data)])
            record.writerow([self.record, "", ""])
            archive.writestr(self.files[self.record][0], rows.getvalue())
        return out.getvalue()


def record_digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
