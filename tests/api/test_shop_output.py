"""What `openapi` writes for shop.yaml is committed, so that a reviewer sees each change to it."""

import shutil

from support import REPO, snapshot

DOCUMENT, COMMITTED = REPO / "tests/api/shop.yaml", REPO / "tests/api/shop_output"


def files_in(folder):
    return {name: data.decode() for name, data in snapshot(folder).items() if data is not None}


def test_the_committed_output_is_current(project, mkcmd, request):
    written = mkcmd.result("openapi", "--file", DOCUMENT, "--dir", project.root)["files"]
    generated = {
        name.removeprefix("src/my_cli/"): (project.root / name).read_bytes().decode()
        for name in written
        if name != "src/my_cli/client.py"
    }
    if request.config.getoption("--update-shop-output"):
        shutil.rmtree(COMMITTED, ignore_errors=True)
        for name, text in generated.items():
            (COMMITTED / name).parent.mkdir(parents=True, exist_ok=True)
            (COMMITTED / name).write_bytes(text.encode())
    assert generated == files_in(COMMITTED), "If this is intended, add --update-shop-output."
