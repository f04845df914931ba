"""The project and its dependencies, as if installed. Each artefact is made from this folder."""

import json
from pathlib import Path

from mkcmd_agent.project.environment import run_tool
from mkcmd_agent.project.excluded_files import FOR_DEVELOPERS
from mkcmd_agent.project.layout import Project
from mkcmd_agent.runtime.core import CliError, Context
from mkcmd_agent.runtime.core.declare.routes import Program
from mkcmd_agent.runtime.core.describe.catalog import MANIFEST_FILE
from mkcmd_agent.runtime.core.run.app import env_prefix

LOAD_SECONDS = 120


class Stage:
    def __init__(self, ctx: Context, project: Project, scratch: Path) -> None:
        self.ctx, self.project, self.scratch = ctx, project, scratch
        self.folder = scratch / "stage"
        self.python = project.python()

    def tool(self, argv: list[str]) -> str:
        """Run a build tool in the project's root, and return its stdout."""
        hint = "Fix what the tool reports. Nothing in dist/ was changed."
        return run_tool(self.ctx, argv, self.project.root, code="build_failed", hint=hint)

    def start_line(self) -> str:
        """Return the import statement that gives a launcher script the program's `main`."""
        return f"from {self.project.package}.__main__ import main"

    def native_distributions(self) -> list[str]:
        """Return the names of the staged distributions that contain platform-specific code."""
        dist_infos = sorted(self.folder.glob("*.dist-info"))
        native = [
            info for info in dist_infos if "-none-any" not in (info / "WHEEL").read_text("utf-8")
        ]
        return [info.name.partition("-")[0] for info in native]

    def data_files(self) -> list[Path]:
        """Return the files other than code, which a program may need to open by their path."""
        return [
            file
            for file in sorted(self.folder.rglob("*"))
            if file.is_file()
            and not file.relative_to(self.folder).parts[0].endswith(".dist-info")
            and file.suffix not in (".py", ".pyi", ".pyc", ".so", ".pyd")
            and file.name not in ("py.typed", MANIFEST_FILE, *FOR_DEVELOPERS)
        ]

    def verify(self, artefact: str, argv: list[str | Path], program: str) -> None:
        """Check that every command imports from a built artefact, away from the checkout."""
        env = {f"{env_prefix(program)}_LIVE": "1", "SHIV_ROOT": str(self.scratch / "shiv")}
        describe = Program(program, is_single=self.project.is_single).words_for("describe")
        process = self.ctx.exec(
            [*argv, *describe], cwd=self.scratch, env=env, timeout=LOAD_SECONDS, check=False
        )
        if process.returncode:
            problems = [process.stderr.strip()[-2000:]]
        else:
            entries = json.loads(process.stdout)["commands"]
            problems = [
                f"`{entry['name']}`: {entry['error']['message']}"
                for entry in entries
                if "error" in entry
            ]
        if problems:
            raise CliError(
                "\n".join([f"The {artefact} would not work:", *problems[:20]]),
                code="build_failed",
                hint="List each library in `dependencies`, and let the wheel include each module."
                " Nothing in dist/ was changed.",
            )

    def verify_wheel(self, program: str) -> None:
        """Check that every command imports from the unpacked wheel and its dependencies alone."""
        code = f"import site; site.addsitedir({str(self.folder)!r}); {self.start_line()}; main()"
        self.verify("wheel", [self.python, "-I", "-S", "-B", "-c", code], program)
