"""The executable that needs no Python, made by PyInstaller."""

import sys
from pathlib import Path

from mkcmd_agent.packing.stage import Stage
from mkcmd_agent.project.environment import uv
from mkcmd_agent.runtime.core.describe.catalog import MANIFEST_FILE

EXE = ".exe" if sys.platform == "win32" else ""
PYINSTALLER = "pyinstaller>=6,<7"
LAUNCHER = """\
import os
import sys

if sys.platform == "linux":
    # The bundle points LD_LIBRARY_PATH at its own libraries. Other programs must not load those,
    # so it is put back; and so a worker, which is this program again, must first set it once more.
    path = os.environ.pop("LD_LIBRARY_PATH", "")
    if sys._MEIPASS not in path:
        os.environ["LD_LIBRARY_PATH"] = f"{{sys._MEIPASS}}:{{path}}".rstrip(":")
        os.environ["LD_LIBRARY_PATH_ORIG"] = path
        os.execv(sys.executable, [sys.executable, *sys.argv[1:]])
    if path := os.environ.pop("LD_LIBRARY_PATH_ORIG", ""):
        os.environ["LD_LIBRARY_PATH"] = path

if any("multiprocessing" in word for word in sys.argv):  # else the import would only take time
    import multiprocessing

    multiprocessing.freeze_support()  # a process pool's worker goes no further

{start}

main()
"""


def build_binary(stage: Stage, *, as_folder: bool) -> Path:
    """Run PyInstaller, and return the path of the executable."""
    bundle_mode = "onedir" if as_folder else "onefile"
    folder, work_folder = stage.folder, stage.scratch / bundle_mode
    package = folder.joinpath(*stage.project.package.split("."))
    work_folder.mkdir()
    (work_folder / "launch.py").write_text(LAUNCHER.format(start=stage.start_line()), "utf-8")
    argv = uv("tool", "run", "--python", stage.python, "--from", PYINSTALLER, "pyinstaller")
    argv += [f"--{bundle_mode}", "--log-level=WARN", "--name=program", f"--paths={folder}"]
    argv += [
        f"--distpath={work_folder}",
        f"--specpath={work_folder}",
        f"--workpath={work_folder / 'work'}",
    ]
    # Commands and surfaces are imported by name, which PyInstaller cannot see.
    for file in sorted(package.rglob("*.py")):
        module = ".".join(file.relative_to(folder).with_suffix("").parts).removesuffix(".__init__")
        argv.append(f"--hidden-import={module}")
    for file in [package / MANIFEST_FILE, *stage.data_files()]:
        argv.append(f"--add-data={file}:{file.parent.relative_to(folder)}")
    argv += [f"--add-data={dist_info}:{dist_info.name}" for dist_info in folder.glob("*.dist-info")]
    stage.ctx.log("Running PyInstaller ...")
    stage.tool([*argv, str(work_folder / "launch.py")])
    return work_folder / ("program" if as_folder else "") / f"program{EXE}"
