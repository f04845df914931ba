"""The runtime files that we ship, and the header that each one opens with."""

import hashlib
import json
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mkcmd_agent import __version__, runtime
from mkcmd_agent.project.assembly import joined_source
from mkcmd_agent.project.digest import code_digest
from mkcmd_agent.runtime.core import CliError

FOLDER = Path(runtime.__file__).parent
DIGESTS_FILE = Path(__file__).with_name("digests.json")  # only a wheel has it
CLIENT_FILE = "client.py"  # only a project with API commands gets it
HEADER = re.compile(
    r"# mkcmd-agent runtime (\d+(?:\.\d+)*)\n# body-sha256: (\w+)\n(?:# surfaces:(.*)\n)?"
)
# A project's author must not edit these files, so their own lint rules must not apply to them.
VENDORED = b"# ruff: noqa: PGH004\n# ruff: noqa\n"


class Header(NamedTuple):
    version: str
    digest: str
    surfaces: list[str]  # only core.py lists them


def surface_files() -> list[str]:
    return sorted(file.relative_to(FOLDER).as_posix() for file in FOLDER.glob("surfaces/**/*.py"))


@cache
def shipped_file(name: str) -> bytes:
    """Return one runtime file as a project gets it, by its path inside the project's package."""
    package = FOLDER / name.removesuffix(".py")
    source = joined_source(package).encode() if package.is_dir() else (FOLDER / name).read_bytes()
    return stamped(name, VENDORED + source)


def shipped() -> dict[str, bytes]:
    """Return the runtime files that every project gets, by their path inside its package."""
    return {name: shipped_file(name) for name in ["core.py", *surface_files()]}


def surface_of(name: str) -> str | None:
    """Return the surface that a file belongs to: `mcp` for `surfaces/mcp/serve.py`."""
    first = name.removeprefix("surfaces/").partition("/")[0].removesuffix(".py")
    return first if name.startswith("surfaces/") and first != "__init__" else None


def decoded(source: bytes) -> str:
    """Decode a file as UTF-8, without a byte-order mark and with Unix line endings."""
    return source.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def read_header(source: bytes) -> Header | None:
    match = HEADER.search(decoded(source))
    return Header(match[1], match[2], (match[3] or "").split()) if match else None


def without_header(source: bytes) -> str:
    return HEADER.sub("", decoded(source.removeprefix(comments_above_header(source))), count=1)


def comments_above_header(source: bytes) -> bytes:
    """Return the comments, such as a licence, that the author has put above the header."""
    above, found, _ = source.partition(b"# mkcmd-agent runtime ")
    lines = decoded(above).splitlines()
    return above if found and all(line.lstrip()[:1] in ("", "#") for line in lines) else b""


def body_digest(source: bytes) -> str | None:
    """Return the hash of a runtime file's code, leaving out its header."""
    code = without_header(source)
    known, key = known_digests(), hashlib.sha256(code.encode()).hexdigest()
    if key not in known:
        known[key] = code_digest(code)
    return known[key]


@cache
def known_digests() -> dict[str, str | None]:
    """Return the hashes that need no parsing, by the plain SHA-256 of their source."""
    return dict(json.loads(DIGESTS_FILE.read_bytes())) if DIGESTS_FILE.exists() else {}


def stamped(name: str, source: bytes, version: str = __version__) -> bytes:
    """Return the file with a header that has its version and its hash."""
    header = f"# mkcmd-agent runtime {version}\n# body-sha256: {body_digest(source)}\n"
    if name == "core.py":
        surfaces = sorted({surface for path in surface_files() if (surface := surface_of(path))})
        header += " ".join(["# surfaces:", *surfaces]) + "\n"
    return (header + without_header(source)).encode()


def version_numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def refuse_newer(name: str, source: bytes) -> None:
    """Raise CliError if a runtime file comes from a newer generator than this one."""
    header = read_header(source)
    if header and version_numbers(header.version) > version_numbers(__version__):
        message = f"{name} is from {header.version}, and this generator is {__version__}."
        raise CliError(message, code="runtime_newer", hint="Install a newer mkcmd-agent.")


def require_current(core_file: Path) -> None:
    """Raise unless a project's core.py has our version, since we load commands through it."""
    source = core_file.read_bytes() if core_file.is_file() else b""
    refuse_newer(core_file.name, source)
    header = read_header(source)
    if header is None or header.version != __version__:
        state = f"from {header.version}" if header else "missing, or has no header"
        message = f"The project's core.py is {state}, and this generator is {__version__}."
        raise CliError(message, code="runtime_outdated", hint="Run `mkcmd-agent upgrade`.")
