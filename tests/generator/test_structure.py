"""Dependencies point one way, and the core's modules make one sound file."""

import ast
import collections
import re

import pytest

from mkcmd_agent.project.assembly import LAYERS
from mkcmd_agent.project.runtime_files import FOLDER, shipped
from mkcmd_agent.runtime import core
from support import REPO, RUNTIME_PYTHON, Program, write_tree

# Each may import only those before it.
PACKAGES = """
    runtime results project changes codegen openapi checks packing jobs adapter cli __main__
""".split()


def imports_in(file):
    return [node for node in ast.walk(ast.parse(file.read_text())) if type(node) is ast.ImportFrom]


def test_each_module_of_the_core_is_a_layer():
    assert sorted(LAYERS) == sorted({file.stem for file in FOLDER.glob("core/*.py")} - {"__init__"})


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_earlier_ones(layer):
    for node in imports_in(FOLDER / f"core/{layer}.py"):
        if node.level:
            assert node.level == 1 and node.module in LAYERS[: LAYERS.index(layer)]
            assert not any(alias.asname for alias in node.names), "the one file would lack the name"


def test_no_two_layers_define_one_name():
    names = collections.Counter()
    for statement in ast.parse(shipped()["core.py"]).body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            names[statement.name] += 1
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            targets = statement.targets if type(statement) is ast.Assign else [statement.target]
            names.update(map(ast.unparse, targets))
    assert [name for name, count in names.items() if count > 1] == []


def test_the_generators_packages_import_only_earlier_ones():
    for index, package in enumerate(PACKAGES):
        place = REPO / "mkcmd_agent" / package
        for file in place.rglob("*.py") if place.is_dir() else [place.with_suffix(".py")]:
            for node in imports_in(file):
                if node.level or not node.module.startswith("mkcmd_agent"):
                    continue
                used = node.module.split(".")[1:2] or [alias.name for alias in node.names]
                assert set(used) <= {"__version__", *PACKAGES[: index + 1]}, (file, node.module)


def test_the_rest_uses_just_the_names_that_the_core_offers():
    offered = {
        alias.name for node in imports_in(FOLDER / "core/__init__.py") for alias in node.names
    }
    used = set(core.__all__)
    for file in [*(REPO / "mkcmd_agent").rglob("*.py"), *(REPO / "scripts").glob("*.py")]:
        for node in ast.walk(ast.parse(file.read_text())) if file.parent != FOLDER / "core" else ():
            if isinstance(node, ast.ImportFrom) and re.match(
                r"(.*runtime\.)?core", node.module or ""
            ):
                assert node.module.endswith("core"), file
                used |= {alias.name for alias in node.names}
            elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "core":
                used.add(node.attr)
    assert used == offered


def test_core_py_works_when_copied_alone_and_its_tracebacks_read_well(tmp_path):
    (tmp_path / "core.py").write_bytes(shipped()["core.py"])
    main = "raise SystemExit(run_cli(name='solo', about='', version='1', commands='commands'))"
    files = {
        "solo.py": f"from core import run_cli\n{main}",
        "commands/__init__.py": "COMMANDS = ['share']",
        "commands/share.py": "def run(among: int) -> float: return 1 / among",
    }
    write_tree(tmp_path, files)
    solo = Program([RUNTIME_PYTHON, "-S", "solo.py"], tmp_path)
    assert solo.result("share", "--among", 4) == 0.25
    assert [each["name"] for each in solo.describe()["builtins"]] == ["describe", "help"]
    traceback = solo("share", "--among", 0, env={"SOLO_DEBUG": "1"}).stderr
    frames = re.findall(r'/(\w+\.py)", line \d+, in (\w+)\n +(\S.*)', traceback)
    assert [frame[:2] for frame in frames[-3:]] == [
        ("core.py", "run"),
        ("core.py", "call"),
        ("share.py", "run"),
    ]
    assert "self.run(" in frames[-2][2]
