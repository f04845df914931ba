"""`build`: a wheel, a .pyz and perhaps a native executable, each with the manifest."""

import json
import tempfile
from pathlib import Path

from mkcmd_agent.changes.lock import locked
from mkcmd_agent.changes.plan import Plan, write_failed
from mkcmd_agent.checks.machine import machine_dependent_routes, machine_findings
from mkcmd_agent.checks.run_checks import run_checks
from mkcmd_agent.packing.binary import EXE, build_binary
from mkcmd_agent.packing.pyz import build_pyz
from mkcmd_agent.packing.stage import Stage
from mkcmd_agent.packing.wheel import Wheel
from mkcmd_agent.project.dependencies import install_dependencies
from mkcmd_agent.project.discovery import find_project
from mkcmd_agent.project.environment import uv
from mkcmd_agent.project.inspection import Inspection, inspect_isolated
from mkcmd_agent.project.runtime_files import require_current
from mkcmd_agent.results import Built
from mkcmd_agent.runtime.core import Context
from mkcmd_agent.runtime.core.describe.catalog import MANIFEST_FILE, MANIFEST_VERSION, Manifest

EXECUTABLE = 0o777


def build_project(ctx: Context, folder: Path, *, binary: bool, binary_dir: bool) -> Built:
    project = find_project(ctx, folder)
    require_current(project.core_file)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            return build(Stage(ctx, project, Path(scratch)), binary=binary, binary_dir=binary_dir)
    except OSError as error:
        raise write_failed(error) from None


def build(stage: Stage, *, binary: bool, binary_dir: bool) -> Built:
    """Build each artefact in the staging folder, check that it runs, then write all to dist/."""
    ctx, project, plan = stage.ctx, stage.project, Plan(stage.project.root)
    install_dependencies(ctx, project, stage.folder, code="build_failed")
    stage.tool(uv("build", "--wheel", "--python", stage.python, "--out-dir", stage.scratch))
    wheel = Wheel(next(stage.scratch.glob("*.whl")))
    left_out = wheel.complete(project)
    wheel.unpack(stage.folder)
    checked, inspection = run_checks(
        ctx, project, dependencies=stage.folder, compare_machines=False
    )

    isolated = inspect_isolated(ctx, project, stage.folder, stage.folder)
    machine_dependent = machine_dependent_routes(inspection, isolated)
    manifest_name = f"{project.package.replace('.', '/')}/{MANIFEST_FILE}"
    wheel.add(manifest_name, build_manifest(inspection, isolated, set(machine_dependent)))
    wheel.unpack(stage.folder)
    stage.verify_wheel(inspection.name)
    plan.write(f"dist/{wheel.name}", wheel.content())

    findings = [
        *checked["findings"],
        *machine_findings(project, inspection.routes, machine_dependent),
    ]
    result: Built = {
        "wheel": str(project.root / "dist" / wheel.name),
        "pyz": str(project.root / f"dist/{project.bin}.pyz"),
        "warnings": [f"{finding['file']}: {finding['message']}" for finding in findings],
    }
    if left_out:
        names = ", ".join(left_out[:10]) + (" and more" if left_out[10:] else "")
        result["warnings"].append(f"The build backend leaves out {names}; see .gitignore.")
    if native := stage.native_distributions():
        reason = f"the native code of {', '.join(native)}"
        result["warnings"].append(f"The .pyz needs this Python version and system, for {reason}.")
    if binary:
        executable = build_binary(stage, as_folder=False)
        stage.verify("binary", [executable], inspection.name)
        plan.write(f"dist/{project.bin}{EXE}", executable.read_bytes(), mode=EXECUTABLE)
        result["binary"] = str(project.root / f"dist/{project.bin}{EXE}")
    if binary_dir:
        executable = build_binary(stage, as_folder=True)
        stage.verify("binary folder", [executable], inspection.name)
        plan_folder(plan, executable, f"dist/{project.bin}-dir", f"{project.bin}{EXE}")
        result["binaryDir"] = str(project.root / f"dist/{project.bin}-dir")
    pyz = stage.scratch / "program.pyz"
    build_pyz(stage, pyz)
    stage.verify(".pyz", [stage.python, "-I", "-S", pyz], inspection.name)
    plan.write(f"dist/{project.bin}.pyz", pyz.read_bytes(), mode=EXECUTABLE)
    with locked(project.root):
        plan.apply()
    return result


def plan_folder(plan: Plan, executable: Path, target: str, name: str) -> None:
    """Plan to copy the executable's folder to `target`, with the executable renamed to `name`.

    Libraries from an earlier build are removed, since they could be loaded by mistake.
    """
    source = executable.parent
    for file in sorted(filter(Path.is_file, source.rglob("*"))):
        relative_path = name if file == executable else file.relative_to(source).as_posix()
        plan.write(
            f"{target}/{relative_path}", file.read_bytes(), mode=file.stat().st_mode & EXECUTABLE
        )
    for file in filter(Path.is_file, (plan.root / target / "_internal").rglob("*")):
        if (path := file.relative_to(plan.root).as_posix()) not in plan.writes:
            plan.remove(path)


def build_manifest(
    inspection: Inspection, isolated: Inspection, machine_dependent: set[str]
) -> bytes:
    """Return the manifest, without records that depend on this machine and so may hold secrets."""
    manifest: Manifest = {
        "version": MANIFEST_VERSION,
        "programVersion": inspection.version,
        "commands": {
            route: record
            for route, record in inspection.records.items()
            if route not in machine_dependent
        },
        "groups": {
            group: summary
            for group, summary in inspection.groups.items()
            if isolated.groups.get(group) == summary
        },
    }
    return json.dumps(manifest, separators=(",", ":")).encode()
