"""Writing generated files again, without losing an edit."""

import posixpath

from mkcmd_agent.api.update.state import short_digest
from mkcmd_agent.changes.plan import Plan
from mkcmd_agent.codegen.formatting import all_formatted


class GeneratedFiles:
    """Plans writes and removals of generated files, and leaves edited ones alone.

    `hashes` has the hash of what we wrote last time, by path from `home`, and is updated in place.

    A `user_owned` file is meant to be edited, so `force` does not replace it. Its edits are not
    reported, unless it is the setup and we would now write a different one.
    """

    def __init__(self, plan: Plan, home: str, hashes: dict[str, str], *, force: bool) -> None:
        self.plan, self.home, self.hashes, self.force = plan, home, hashes, force
        self.wanted: dict[str, str] = {}
        self.user_owned_paths: set[str] = set()
        self.other_known_hashes: dict[str, str] = {}
        self.edited: list[str] = []

    def key(self, path: str) -> str:
        return posixpath.relpath(f"/{path}", f"/{self.home}")

    def want(self, path: str, source: str, *, user_owned: bool = False) -> None:
        self.wanted[path] = source
        self.user_owned_paths.update([path] if user_owned else [])

    def count_as_unedited(self, path: str, source: str) -> None:
        """Treat a file with this source as unedited, although `hashes` does not have it."""
        self.other_known_hashes[path] = short_digest(source.encode())

    def is_edited(self, path: str, digest: str) -> bool:
        return digest not in (self.hashes.get(self.key(path)), self.other_known_hashes.get(path))

    def drop(self, path: str, *, user_owned: bool = False) -> bool:
        """Plan to remove a file. Return False if it stays because it was edited."""
        present = self.plan.read(path)
        if present is not None:
            is_edited = self.is_edited(path, short_digest(present))
            if is_edited and (user_owned or not self.force):
                self.edited += [] if user_owned else [path]
                return False
            self.plan.remove(path, backup=is_edited)
        self.hashes.pop(self.key(path), None)
        return True

    def plan_writes(self) -> None:
        """Plan a write for each wanted file that has changed, and that we may replace."""
        for path, source in all_formatted(self.wanted, self.plan.root).items():
            present, key = self.plan.read(path), self.key(path)
            if path in self.plan.removals:  # another operation has taken over its name
                self.plan.removals.remove(path)
                self.plan.write(path, source)
                present = source
            digest = short_digest(source)
            if present is None:
                self.plan.write(path, source)
            elif present != source and (found := short_digest(present)) != digest:
                is_edited = self.is_edited(path, found)
                if is_edited and (path in self.user_owned_paths or not self.force):
                    is_outdated = (
                        self.hashes.get(key, digest) != digest and path in self.other_known_hashes
                    )
                    self.edited += (
                        [path] if is_outdated or path not in self.user_owned_paths else []
                    )
                    continue
                self.plan.write(path, source, backup=is_edited)
            self.hashes[key] = digest

    def write_if_changed(self, path: str, content: bytes) -> None:
        if (self.plan.read(path) or b"").replace(b"\r\n", b"\n") != content.replace(b"\r\n", b"\n"):
            self.plan.write(path, content)
