"""Puts the hashes of the runtime files in the wheel, which spares `init` a third of its time."""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class DigestsHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        if version == "editable":
            return
        sys.path.insert(0, self.root)
        from mkcmd_agent.project import runtime_files

        runtime_files.shipped()
        runtime_files.shipped_file(runtime_files.CLIENT_FILE)
        file = Path(self.scratch.name, runtime_files.DIGESTS_FILE.name)
        file.write_text(json.dumps(runtime_files.known_digests()))
        build_data["force_include"][str(file)] = f"mkcmd_agent/project/{file.name}"

    def finalize(self, *_: object) -> None:
        self.scratch.cleanup()
