"""The .pyz: a plain zip where Python can run one, and else one that shiv unpacks at first start."""

import io
import zipfile
from pathlib import Path

from mkcmd_agent.packing.stage import Stage
from mkcmd_agent.project.environment import uv

SHIV = "shiv>=1.0.8,<2"
INTERPRETER = "/usr/bin/env python3"
LAUNCHER = "_launch"
# Any Python must be able to read this much.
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
        # Beside the source is where a zip keeps bytecode. Another Python version uses the source.
        options = ["-q", "-b", "--invalidation-mode", "unchecked-hash", "-s", str(stage.folder)]
        stage.ctx.exec([stage.python, "-m", "compileall", *options, stage.folder], check=False)
        target.write_bytes(zip_of(stage.folder))


def zip_of(folder: Path) -> bytes:
    """Return a folder as a runnable zip.

    It is not compressed, so that a start need not import zlib.
    """
    out = io.BytesIO()
    out.write(f"#!{INTERPRETER}\n".encode())
    with zipfile.ZipFile(out, "w", strict_timestamps=False) as archive:
        for path in sorted(folder.rglob("*")):
            archive.write(path, path.relative_to(folder))
    return out.getvalue()
