"""The wheel: what the project's own build backend makes, put right and given the manifest."""

import base64
import csv
import hashlib
import io
import zipfile
from pathlib import Path

from mkcmd_agent.project.excluded_files import FOR_DEVELOPERS, is_excluded
from mkcmd_agent.project.imports import modules_needed_by
from mkcmd_agent.project.layout import Project
from mkcmd_agent.runtime.core import CliError

FILE_MODE = 0o100644 << 16


class Wheel:
    def __init__(self, file: Path) -> None:
        self.name = file.name
        with zipfile.ZipFile(file) as archive:
            kept = [entry for entry in archive.infolist() if not is_excluded(entry.filename)]
            self.files = {e.filename: (e, archive.read(e)) for e in kept if not e.is_dir()}
        self.record = next(name for name in self.files if name.endswith(".dist-info/RECORD"))

    def add(self, name: str, content: bytes) -> None:
        entry = zipfile.ZipInfo(name, self.files[self.record][0].date_time)
        entry.external_attr, entry.compress_type = FILE_MODE, zipfile.ZIP_DEFLATED
        self.files[name] = (entry, content)

    def complete(self, project: Project) -> list[str]:
        """Add the CLI's modules that the build backend left out. Return the other missing files.

        A backend leaves out what .gitignore matches, which may be a command group named `env` or
        `build`.
        """
        left_out = []
        cli_paths = ("commands/", "surfaces/", "core.py", "client.py", "__")
        prefixes = tuple(f"{project.source}/{part}" for part in cli_paths)
        for path in sorted((project.root / project.top_source).rglob("*")):
            file = path.relative_to(project.root).as_posix()
            name = path.relative_to(project.root / project.import_root).as_posix()
            if (
                name in self.files
                or is_excluded(name)
                or path.suffix == ".pyc"
                or not path.is_file()
            ):
                continue
            if path.suffix == ".py" and file.startswith(prefixes):
                self.add(name, path.read_bytes())
            elif not path.name.startswith(".") and path.name not in FOR_DEVELOPERS:
                left_out.append(file)
        self.refuse_missing_modules(project, left_out)
        return left_out

    def refuse_missing_modules(self, project: Project, left_out: list[str]) -> None:
        """Raise CliError if a module in the wheel imports one of the `left_out` files."""
        modules = [file for file in left_out if file.endswith(".py")]
        missing = {project.module_name(file).removesuffix(".__init__") for file in modules}
        for name, (_, source) in self.files.items() if missing else ():
            imported_modules = (
                modules_needed_by(source, name.split("/")[:-1]) if name.endswith(".py") else ()
            )
            if missing_imports := sorted(missing.intersection(imported_modules)):
                message = f"{name} imports {missing_imports[0]}, which the wheel leaves out."
                hint = (
                    "See .gitignore and the build backend's settings. Nothing in dist/ was changed."
                )
                raise CliError(message, code="build_failed", hint=hint)

    def unpack(self, folder: Path) -> None:
        with zipfile.ZipFile(io.BytesIO(self.content())) as archive:
            archive.extractall(folder)

    def content(self) -> bytes:
        """Return the wheel's bytes, with the metadata last and a new RECORD of file hashes."""
        buffer, record_text = io.BytesIO(), io.StringIO()
        record_writer = csv.writer(record_text, lineterminator="\n")
        with zipfile.ZipFile(buffer, "w") as archive:
            for name in sorted(self.files, key=lambda name: ".dist-info/" in name):
                if name != self.record:
                    entry, data = self.files[name]
                    archive.writestr(entry, data)
                    record_writer.writerow([name, f"sha256={record_digest(data)}", len(data)])
            record_writer.writerow([self.record, "", ""])
            archive.writestr(self.files[self.record][0], record_text.getvalue())
        return buffer.getvalue()


def record_digest(data: bytes) -> str:
    """Return a file's hash in the form that a wheel's RECORD uses."""
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
