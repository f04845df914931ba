"""A project that is made from a real Django REST framework API's document, against that API."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from api_projects import outcome, routes_by_operation, run_openapi
from gitea import download

from support import Program

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def notes(pristine, tmp_path_factory):
    folder = tmp_path_factory.mktemp("django")
    project = pristine.copy(folder / "my-cli")
    app = Program([sys.executable, Path(__file__).with_name("django_app.py")], folder)
    with app.start(folder, stderr=subprocess.DEVNULL) as server:
        try:
            url = f"http://127.0.0.1:{int(server.stdout.readline())}"
            assert run_openapi(project, json.loads(download(f"{url}/schema")))["skipped"] == []
            cli = Program(project.argv, folder, {**project.env, "MY_CLI_URL": url, "no_proxy": "*"})
            cli.routes = routes_by_operation(project)
            yield cli
        finally:
            server.kill()


@pytest.mark.parametrize("name", ["pages", "offsets", "cursors"])
def test_each_kind_of_pagination_gives_all_rows(notes, name):
    whole = notes.result(name, "list", "--all")
    assert [row["id"] for row in whole["items"]] == list(range(1, 46))
    rows, arguments = [], {}
    with notes.serve() as server:
        while arguments is not None:
            page, _ = outcome(server, f"{name} list", **arguments)
            assert len(page["items"]) <= 10 and "incomplete" not in page.get("meta", {})
            rows, arguments = rows + page["items"], page["next"]
    assert rows == whole["items"]


def test_a_null_a_decimal_and_a_file_arrive(notes):
    patch = [*notes.routes["PATCH /pages/{id}/"].split(), "--id", 3]
    note = notes.result(*patch, "--clear", "owner", "--price", "1.10")
    assert (note["owner"], note["price"]) == (None, "1.10")
    (notes.cwd / "up.bin").write_bytes(bytes(range(256)))
    note = notes.result(*patch, "--attachment", "up.bin", "--title", "é")
    stored = notes.cwd / note["attachment"].rpartition("/")[2]
    assert stored.name != "up.bin" and stored.read_bytes() == bytes(range(256))
    assert note["title"] == "é"
