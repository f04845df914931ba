"""Dependencies point one way, and the runtime's modules join into sound files."""

import ast
import collections
import re
from graphlib import TopologicalSorter

import pytest

from mkcmd_agent.project.runtime_files import FOLDER, shipped_file
from mkcmd_agent.runtime import core
from mkcmd_agent.runtime.core.declare.decorators import OPTION_TYPES, Options
from support import REPO, RUNTIME_PYTHON, Program, write_tree

# Each may import only those before it.
PACKAGES = """
    runtime results project changes codegen checks api packing jobs adapter cli __main__
""".split()
SECTIONS = "base context types declare parse describe run cli".split()
JOINED = ["core", "client"]


def imports_in(file):
    return [node for node in ast.walk(ast.parse(file.read_text())) if type(node) is ast.ImportFrom]


def modules_imported_by(file):
    """Also those that it imports inside a function, or only for their types."""
    for node in imports_in(file):
        base = file.parents[node.level - 1] if node.level else REPO
        place = base.joinpath(*(node.module or "").split("."))
        for path in (place, *(place / alias.name for alias in node.names)):
            yield from filter(
                lambda f: f.is_file(), [path.with_suffix(".py"), path / "__init__.py"]
            )


def test_no_module_is_in_an_import_cycle():
    files = list((REPO / "mkcmd_agent").rglob("*.py"))
    graph = {file: set(modules_imported_by(file)) - {file} for file in files}
    assert FOLDER / "surfaces/mcp/wire.py" in graph[FOLDER / "surfaces/mcp/pool.py"]
    assert len(list(TopologicalSorter(graph).static_order())) == len(files)


def test_the_sections_of_core_py_are_its_folders_and_are_listed_at_its_top():
    source = shipped_file("core.py").decode()
    assert re.findall(r"^# ==== (\w+) =+\n# \w", source, re.M) == SECTIONS
    assert re.findall(r"^    (\w+)  +\w", ast.get_docstring(ast.parse(source)), re.M) == SECTIONS
    modules = re.findall(r"^# ---- (\w+) ", source, re.M)
    assert sorted(modules) == sorted(file.stem for file in FOLDER.glob("core/*/[!_]*.py"))
    assert modules[0] == "collector", "it must act before the rest is loaded"


@pytest.mark.parametrize("package", JOINED)
def test_a_joined_module_imports_its_siblings_at_the_top_and_by_their_own_names(package):
    for file in (FOLDER / package).rglob("[!_]*.py"):
        for node in imports_in(file):
            if node.level:
                assert not any(alias.asname for alias in node.names), file
                assert "\n\n\n" not in "\n".join(file.read_text().split("\n")[: node.lineno]), file


@pytest.mark.parametrize("package", JOINED)
def test_no_two_joined_modules_define_one_name(package):
    names = collections.Counter()
    for statement in ast.parse(shipped_file(f"{package}.py")).body:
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


def test_the_core_offers_just_the_names_that_the_files_beside_it_use():
    offered = {
        alias.name for node in imports_in(FOLDER / "core/__init__.py") for alias in node.names
    }
    used = set(core.__all__)
    for file in [*FOLDER.glob("surfaces/**/*.py"), *FOLDER.glob("client/*.py")]:
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("core"):
                assert node.module == "core", file
                used |= {alias.name for alias in node.names}
            elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "core":
                used.add(node.attr)
    assert used == offered


def test_nothing_else_reads_a_private_member_of_the_context():
    for file in (REPO / "mkcmd_agent").rglob("*.py"):
        assert not re.search(r"\bctx\._", file.read_text()), file


def test_each_option_of_command_is_typed_checked_and_documented():
    documented = re.findall(r"^ +(\w+): ", core.command.__doc__, re.M)
    assert list(Options.__annotations__) == list(OPTION_TYPES) == documented


@pytest.mark.parametrize("package", JOINED)
def test_each_public_name_has_a_docstring_that_names_its_fields(package):
    source = ast.parse(shipped_file(f"{package}.py"))
    public = next(ast.literal_eval(n.value) for n in source.body if "__all__ =" in ast.unparse(n))
    definitions = {node.name: node for node in source.body if hasattr(node, "name")}
    aliases = {  # a type alias has its docstring below it
        ast.unparse(alias.targets[0])
        for alias, below in zip(source.body, source.body[1:], strict=False)
        if isinstance(alias, ast.Assign) and isinstance(getattr(below, "value", 0), ast.Constant)
        if isinstance(below, ast.Expr)
    }
    for name in set(public) - aliases:
        docstring = ast.get_docstring(definitions[name])
        assert docstring, name
        for method in definitions[name].body:
            if getattr(method, "name", "") == "__init__" and name != "Context":
                fields = [each.arg for each in (*method.args.args[1:], *method.args.kwonlyargs)]
                assert [field for field in fields if field not in docstring] == [], name


def test_core_py_works_when_copied_alone_and_its_tracebacks_read_well(tmp_path):
    (tmp_path / "core.py").write_bytes(shipped_file("core.py"))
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
