"""Finding the program's version. `importlib.metadata` is slow, so it is the last resort."""

from __future__ import annotations

import os


def normalised_name(distribution: str) -> str:
    return distribution.lower().replace("-", "_").replace(".", "_")


def find_version(distribution: str, import_root: str) -> str:
    """Return a distribution's version. `import_root` is the folder that holds its top package."""
    name = normalised_name(distribution)
    entries = os.listdir(import_root) if os.path.isdir(import_root) else []
    for entry in entries:
        owner, _, version = entry.removesuffix(".dist-info").partition("-")
        if entry.endswith(".dist-info") and normalised_name(owner) == name:
            return version
    # In a checkout, what was installed may be older than what pyproject.toml now says.
    for folder in (import_root, os.path.dirname(import_root)):
        if os.path.isfile(file := os.path.join(folder, "pyproject.toml")):
            import tomllib

            with open(file, encoding="utf-8-sig") as stream:
                project = tomllib.loads(stream.read()).get("project", {})
            if normalised_name(project.get("name", "")) == name and "version" in project:
                return str(project["version"])
    from importlib import metadata

    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "unknown"
