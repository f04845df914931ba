"""`build`: a wheel, a .pyz and perhaps a native executable, each with the manifest."""

import json
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

from mkcmd_agent.changes.plan import Plan, write_failed
from mkcmd_agent.checks.examination import examine
from mkcmd_agent.packing import archives
from mkcmd_agent.project.environment import run_tool, uv
from mkcmd_agent.project.layout import Project, find_project
from mkcmd_agent.project.runtime_files import require_current
from mkcmd_agent.project.survey import Survey, Unloadable, survey
from mkcmd_agent.results import Built
from mkcmd_agent.runtime.core import MANIFEST_FILE, MANIFEST_VERSION, Context, Manifest

EXE = ".exe" if sys.platform == "win32" else ""
PYINSTALLER = "pyinstaller>=6,<7"
# A bundle points LD_LIBRARY_PATH at its own libraries, which other programs must not load.
RESTORE_LIBRARY_PATH = """\
import os

os.environ.pop("LD_LIBRARY_PATH", None)
if "LD_LIBRARY_PATH_ORIG" in os.environ:
    os.environ["LD_LIBRARY_PATH"] = os.environ.pop("LD_LIBRARY_PATH_ORIG")
"""


def build_project(ctx: Context, folder: Path, *, binary: bool) -> Built:
    project = find_project(ctx, folder)
    require_current(project.core_file)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            return Build(ctx, project, Path(scratch)).run(binary=binary)
    except OSError as error:
        raise write_failed(error) from None


class Build:
    def __init__(self, ctx: Context, project: Project, scratch: Path) -> None:
        self.ctx, self.project, self.scratch = ctx, project, scratch
        self.stage = scratch / "stage"  # the project and its dependencies, as if installed
        self.python = project.python()
        self.warnings: list[str] = []

    def run(self, *, binary: bool) -> Built:
        project, plan = self.project, Plan(self.project.root)
        native = self.stage_dependencies()
        checked, found = examine(self.ctx, project, dependencies=self.stage)
        self.warnings += [f"{each['file']}: {each['message']}" for each in checked["findings"]]
        wheel, content = self.wheel(found)
        plan.write(wheel, content)
        result: Built = {"wheel": str(project.root / wheel), "pyz": None, "warnings": self.warnings}
        if binary:
            plan.write(f"dist/{project.bin}{EXE}", self.executable(), mode=0o777)
            result["binary"] = str(project.root / f"dist/{project.bin}{EXE}")
        pyz = f"dist/{project.bin}.pyz"
        if native:
            self.warnings.append(
                f"No .pyz: Python cannot load the native code of {', '.join(native)} from a zip."
                " Ship the wheel, or build with --binary."
            )
            if (project.root / pyz).exists():
                plan.remove(pyz)  # an older one would pass for this build's
        else:
            plan.write(pyz, self.pyz(), mode=0o777)
            result["pyz"] = str(project.root / pyz)
        plan.apply()
        return result

    def tool(self, argv: list[str]) -> None:
        hint = "Fix what the tool reports. Nothing in dist/ was changed."
        run_tool(self.ctx, argv, self.project.root, code="build_failed", hint=hint)

    def stage_dependencies(self) -> list[str]:
        """Returns those with native code."""
        self.stage.mkdir()
        if not self.project.has_dependencies:
            return []
        self.tool(
            uv("pip", "install", "--python", self.python, "--target", self.stage)
            + ["--no-editable", "--link-mode", "copy", "--requirements", "pyproject.toml"]
        )
        shutil.rmtree(self.stage / "bin", ignore_errors=True)
        for local in (self.stage / ".lock", *self.stage.glob("*.dist-info/direct_url.json")):
            local.unlink(missing_ok=True)  # a direct URL may hold a path or a password
        return [
            info.name.partition("-")[0]
            for info in sorted(self.stage.glob("*.dist-info"))
            if "-none-any" not in (info / "WHEEL").read_text("utf-8")
        ]

    def manifest(self, found: Survey) -> bytes:
        """Only what comes out the same with this machine's environment hidden.

        Anything else, such as a default read from a variable, might be a secret and would be stale.
        """
        try:
            sterile = survey(self.ctx, self.project, self.stage, sterile=True)
        except Unloadable:
            sterile = Survey(found.name, [], {}, {}, {}, [])
        records = {r: each for r, each in found.records.items() if sterile.records.get(r) == each}
        groups = {g: text for g, text in found.groups.items() if sterile.groups.get(g) == text}
        self.warnings += [
            f"`{route}` depends on this machine, so listings will import it. Use Param(env=...)."
            for route in found.records
            if route not in records
        ]
        manifest: Manifest = {"version": MANIFEST_VERSION, "commands": records, "groups": groups}
        return json.dumps(manifest, separators=(",", ":")).encode()

    def wheel(self, found: Survey) -> tuple[str, bytes]:
        """Build it, and unpack it into the stage."""
        self.tool(uv("build", "--wheel", "--python", self.python, "--out-dir", self.scratch))
        (plain,) = self.scratch.glob("*.whl")
        with zipfile.ZipFile(plain) as wheel:
            wheel.extractall(self.stage)
        name, manifest = f"{self.project.package}/{MANIFEST_FILE}", self.manifest(found)
        (self.stage / name).write_bytes(manifest)
        return f"dist/{plain.name}", archives.wheel_with(plain, name, manifest)

    def launcher(self) -> str:
        return f"from {self.project.package}.__main__ import main\n\nmain()\n"

    def pyz(self) -> bytes:
        (self.stage / "__main__.py").write_text(self.launcher())
        # Beside the source is where a zip keeps bytecode. Another Python version uses the source.
        options = ["-q", "-b", "--invalidation-mode", "unchecked-hash", "-s", str(self.stage)]
        # A dependency may carry files that do not compile; the source still serves for those.
        self.ctx.exec([self.python, "-m", "compileall", *options, self.stage], check=False)
        return archives.pyz_of(self.stage)

    def executable(self) -> bytes:
        package, work = self.project.package, self.scratch / "pyinstaller"
        work.mkdir()
        (work / "launch.py").write_text(RESTORE_LIBRARY_PATH + self.launcher())
        argv = uv("tool", "run", "--python", self.python, "--from", PYINSTALLER, "pyinstaller")
        argv += ["--onefile", "--log-level=WARN", "--name=program", f"--paths={self.stage}"]
        argv += [f"--distpath={work}", f"--specpath={work}", f"--workpath={work / 'work'}"]
        # Commands and surfaces are imported by name, which PyInstaller cannot see.
        for file in sorted(filter(Path.is_file, (self.stage / package).rglob("*"))):
            inside = file.relative_to(self.stage)
            if file.suffix == ".py":
                module = ".".join(inside.with_suffix("").parts).removesuffix(".__init__")
                argv.append(f"--hidden-import={module}")
            else:
                argv.append(f"--add-data={file}:{inside.parent}")
        argv += [f"--add-data={info}:{info.name}" for info in self.stage.glob("*.dist-info")]
        self.ctx.log("Running PyInstaller ...")
        self.tool([*argv, str(work / "launch.py")])
        return (work / f"program{EXE}").read_bytes()
