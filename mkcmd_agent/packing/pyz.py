"""The .pyz: a plain zip where Python can run one, and else one that shiv unpacks at first start."""

import io
import zipfile
from pathlib import Path

from mkcmd_agent.packing.stage import Stage
from mkcmd_agent.project.environment import uv

SHIV = "shiv>=1.0.8,<2"
INTERPRETER = "/usr/bin/env python3"
LAUNCHER = "_launch"
# This check must be valid syntax in every Python version.
VERSION_GUARD = """\
import sys

if sys.version_info < {oldest}:
    sys.exit("{name} needs Python {oldest[0]}.{oldest[1]} or later, not " + sys.version.split()[0])
"""
PLATFORM = "__import__('importlib.machinery').machinery.EXTENSION_SUFFIXES[0]"
PLATFORM_GUARD = f"""\
if {PLATFORM} != {{platform!r}}:
    sys.exit("{{name}} has native code for {{label}}. Use that Python, or install the wheel.")
"""


def build_pyz(stage: Stage, target: Path) -> None:
    """Write the program to `target` as a .pyz.

    A program with dependencies or data files is packed by shiv, and any other as a plain zip.
    """
    project = stage.project
    launcher = VERSION_GUARD.format(name=project.bin, oldest=project.oldest_python)
    if stage.native_distributions():
        platform = stage.tool([str(stage.python), "-I", "-c", f"print({PLATFORM})"]).strip()
        label = platform.split(".")[1]
        launcher += PLATFORM_GUARD.format(name=project.bin, platform=platform, label=label)
    launcher += f"{stage.start_line()}\n"
    if project.has_dependencies or stage.data_files():
        (stage.folder / f"{LAUNCHER}.py").write_text(launcher, "utf-8")
        argv = uv("tool", "run", "--python", stage.python, "--from", SHIV, "shiv", "--reproducible")
        argv += ["--site-packages", str(stage.folder), "--entry-point", f"{LAUNCHER}:main"]
        stage.tool([*argv, "--python", INTERPRETER, "--output-file", str(target)])
    else:
        (stage.folder / "__main__.py").write_text(f"{launcher}main()\n", "utf-8")
        # In a zip, Python looks for each .pyc next to its .py file, which is what -b gives.
        # Other Python versions ignore the .pyc and use the source.
        options = ["-q", "-b", "--invalidation-mode", "unchecked-hash", "-s", str(stage.folder)]
        stage.ctx.exec([stage.python, "-m", "compileall", *options, stage.folder], check=False)
        target.write_bytes(make_runnable_zip(stage.folder))


def make_runnable_zip(folder: Path) -> bytes:
    """Return the bytes of a zip of the folder, with a `#!` line so that it can be run.

    The files are not compressed: the program starts faster if Python does not have to import zlib.
    """
    buffer = io.BytesIO()
    buffer.write(f"#!{INTERPRETER}\n".encode())
    with zipfile.ZipFile(buffer, "w", strict_timestamps=False) as archive:
        for path in sorted(folder.rglob("*")):
            archive.write(path, path.relative_to(folder))
    return buffer.getvalue()
