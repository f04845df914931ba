"""Writing generated files again, without losing an edit."""

import posixpath

from mkcmd_agent.changes.plan import Plan
from mkcmd_agent.codegen.formatting import all_formatted
from mkcmd_agent.project.ledger import short_digest


class GeneratedFiles:
    """`hashes` says what we wrote last time, by path from `home`, and is brought up to date.

    A file that `is_a_start` is meant to be edited. `force` spares it, and no edit is reported,
    unless it is the setup and we would now write another.
    """

    def __init__(self, plan: Plan, home: str, hashes: dict[str, str], *, force: bool) -> None:
        self.plan, self.home, self.hashes, self.force = plan, home, hashes, force
        self.wanted: dict[str, str] = {}
        self.starts: set[str] = set()
        self.also_ours: dict[str, str] = {}
        self.edited: list[str] = []

    def key(self, path: str) -> str:
        return posixpath.relpath(f"/{path}", f"/{self.home}")

    def want(self, path: str, source: str, *, is_a_start: bool = False) -> None:
        self.wanted[path] = source
        self.starts.update([path] if is_a_start else [])

    def count_as_unedited(self, path: str, source: str) -> None:
        self.also_ours[path] = short_digest(source.encode())

    def is_edited(self, path: str, digest: str) -> bool:
        return digest not in (self.hashes.get(self.key(path)), self.also_ours.get(path))

    def drop(self, path: str, *, is_a_start: bool = False) -> bool:
        """False if it stays, for its edits."""
        present = self.plan.read(path)
        if present is not None:
            is_edited = self.is_edited(path, short_digest(present))
            if is_edited and (is_a_start or not self.force):
                self.edited += [] if is_a_start else [path]
                return False
            self.plan.remove(path, backup=is_edited)
        self.hashes.pop(self.key(path), None)
        return True

    def settle(self) -> None:
        """Plan a write for each wanted file that has changed, and that we may replace."""
        for path, source in all_formatted(self.wanted, self.plan.root).items():
            present, key = self.plan.read(path), self.key(path)
            digest = short_digest(source)
            if present is None:
                self.plan.write(path, source)
            elif present != source and (found := short_digest(present)) != digest:
                is_edited = self.is_edited(path, found)
                if is_edited and (path in self.starts or not self.force):
                    is_outdated = self.hashes.get(key, digest) != digest and path in self.also_ours
                    self.edited += [path] if is_outdated or path not in self.starts else []
                    continue
                self.plan.write(path, source, backup=is_edited)
            self.hashes[key] = digest

    def write_if_changed(self, path: str, content: bytes) -> None:
        if (self.plan.read(path) or b"").replace(b"\r\n", b"\n") != content.replace(b"\r\n", b"\n"):
            self.plan.write(path, content)
