"""The runtime files that we ship, and the header that each one opens with."""

import gc
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from mkcmd_agent import __version__, runtime
from mkcmd_agent.project.assembly import assembled_core
from mkcmd_agent.project.digest import code_digest
from mkcmd_agent.runtime.core import CliError

FOLDER = Path(runtime.__file__).parent
CLIENT_FILE = "client.py"  # only a project with API commands gets it
HEADER = re.compile(
    r"# mkcmd-agent runtime (\d+(?:\.\d+)*)\n# body-sha256: (\w+)\n(?:# surfaces:(.*)\n)?"
)
# The owner cannot edit these files, so the rules that they turn on must not reach them.
VENDORED = b"# ruff: noqa: PGH004\n# ruff: noqa\n"


class Header(NamedTuple):
    version: str
    digest: str
    surfaces: list[str]  # only core.py lists them


def surface_files() -> list[str]:
    return sorted(file.relative_to(FOLDER).as_posix() for file in FOLDER.glob("surfaces/**/*.py"))


def shipped_core() -> bytes:
    return stamped("core.py", VENDORED + assembled_core(FOLDER / "core").encode())


def shipped_copy(name: str) -> bytes:
    return stamped(name, VENDORED + (FOLDER / name).read_bytes())


def shipped_surfaces() -> dict[str, bytes]:
    return {name: shipped_copy(name) for name in surface_files()}


def shipped() -> dict[str, bytes]:
    """All that each project gets, with their headers, by path inside its package."""
    return {"core.py": shipped_core(), **shipped_surfaces()}


@contextmanager
def core_meanwhile() -> Iterator[Callable[[], bytes]]:
    """`shipped_core`, worked out in another process, as hashing it takes a fifth of a second."""
    argv = [sys.executable, "-S", "-m", __name__]
    with subprocess.Popen(argv, cwd=FOLDER.parents[1], stdout=subprocess.PIPE) as child:

        def finished() -> bytes:
            source = child.communicate()[0]
            if child.returncode:
                raise subprocess.CalledProcessError(child.returncode, argv)
            return source

        try:
            yield finished
        finally:
            child.kill()


def surface_of(name: str) -> str | None:
    """`surfaces/mcp/serve.py` belongs to `mcp`."""
    first = name.removeprefix("surfaces/").partition("/")[0].removesuffix(".py")
    return first if name.startswith("surfaces/") and first != "__init__" else None


def decoded(source: bytes) -> str:
    return source.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def read_header(source: bytes) -> Header | None:
    match = HEADER.search(decoded(source))
    return Header(match[1], match[2], (match[3] or "").split()) if match else None


def without_header(source: bytes) -> str:
    return HEADER.sub("", decoded(source.removeprefix(owners_preamble(source))), count=1)


def owners_preamble(source: bytes) -> bytes:
    """Comments that the owner has put above the header, such as a licence."""
    above, found, _ = source.partition(b"# mkcmd-agent runtime ")
    lines = decoded(above).splitlines()
    return above if found and all(line.lstrip()[:1] in ("", "#") for line in lines) else b""


def body_digest(source: bytes) -> str | None:
    return code_digest(without_header(source))


def stamped(name: str, source: bytes, version: str = __version__) -> bytes:
    """The file with a header that is true of it."""
    header = f"# mkcmd-agent runtime {version}\n# body-sha256: {body_digest(source)}\n"
    if name == "core.py":
        surfaces = sorted({surface for path in surface_files() if (surface := surface_of(path))})
        header += " ".join(["# surfaces:", *surfaces]) + "\n"
    return (header + without_header(source)).encode()


def version_numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def refuse_newer(name: str, source: bytes) -> None:
    header = read_header(source)
    if header and version_numbers(header.version) > version_numbers(__version__):
        message = f"{name} is from {header.version}, and this generator is {__version__}."
        raise CliError(message, code="runtime_newer", hint="Install a newer mkcmd-agent.")


def require_current(core_file: Path) -> None:
    """Loading a project's commands goes through its core, and we know only our own."""
    source = core_file.read_bytes() if core_file.is_file() else b""
    refuse_newer(core_file.name, source)
    header = read_header(source)
    if header is None or header.version != __version__:
        found = f"from {header.version}" if header else "missing, or has no header"
        message = f"The project's core.py is {found}, and this generator is {__version__}."
        raise CliError(message, code="runtime_outdated", hint="Run `mkcmd-agent upgrade`.")


if __name__ == "__main__":
    gc.disable()
    sys.stdout.buffer.write(shipped_core())
