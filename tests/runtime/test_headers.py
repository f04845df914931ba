import ast
import io
import sys
import tokenize

from mkcmd_agent.project.digest import comments_of
from mkcmd_agent.project.runtime_files import body_digest, read_header, shipped, stamped
from support import REPO, RUNTIME_PYTHON, succeed


def test_each_header_is_true_of_its_file():
    for name, source in shipped().items():
        assert source == stamped(name, source)


def test_the_hash_is_the_same_in_every_release():
    source = b'def f(a, /, *, b=0):\n    """Doc."""\n    return f"{a!r:>{b}}", None  # note\n'
    assert body_digest(source) == "715ae2862cd710c909f2ddddbfb6128d07f76321203e24b96fe9239abc9cbad5"


def test_the_comments_in_the_hash_are_those_that_pythons_tokenizer_finds():
    tricky = "a = '#' \"'\" r'\\'#' '''\n#'' ''' \"\"\"\\\"\"\"#\"\"\" ''  # one ' \"\n#two"
    for source in [tricky, *(file.read_text("utf-8") for file in REPO.glob("mkcmd_agent/*/*.py"))]:
        tokens = tokenize.generate_tokens(io.StringIO(source).readline)
        assert comments_of(source) == [t.string for t in tokens if t.type == tokenize.COMMENT]


def test_the_runtime_imports_only_the_standard_library():
    for name, source in shipped().items():
        for node in ast.walk(ast.parse(source)):
            modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            if isinstance(node, ast.ImportFrom):
                assert node.level <= name.count("/") + (name != "core.py")
                modules = [] if node.level else [node.module]
            extra = {"uvicorn"} if name == "surfaces/mcp_http/server.py" else set()
            assert {each.partition(".")[0] for each in modules} <= sys.stdlib_module_names | extra


def test_the_hash_is_the_same_on_every_python():
    code = "from mkcmd_agent.project.runtime_files import *\n"
    code += "print(*map(body_digest, shipped().values()))"
    digests = succeed(RUNTIME_PYTHON, "-c", code, cwd=REPO).split()
    assert digests == [read_header(source).digest for source in shipped().values()]
