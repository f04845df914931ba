"""Rows as tables, as CSV and with fewer fields: from lists, streams and pages, on each surface."""

import csv
import io
import json
import shutil

import jsonschema
import pytest

from mkcmd_agent.runtime.core import display_width
from mkcmd_agent.runtime.surfaces.columns import columns_for
from support import at_terminal, posix_only

ISSUES = """
    def issues(count):
        return [{"id": 100 + n, "number": n, "title": f"Fix 日本 {n} " + "very " * 12 + "soon",
                 "user": {"login": "ada"}, "labels": [{"name": "bug"}, {"name": "ui"}],
                 "body": "x" * 2000, "state": "open", "updated_at": "2026-01-31T09:30:00.5+01:00"}
                for n in range(count)]
"""
COMMANDS = {
    "listed": ISSUES
    + """
    @command(columns=["number", "title", "user.login"])
    def run(count: int = 2) -> list[dict[str, Any]]: return issues(count)
    """,
    "streamed": ISSUES
    + """
    @command(columns=["number", "title", "user.login"])
    def run(count: int = 2) -> Iterator[dict[str, Any]]: yield from issues(count)
    """,
    "paged": ISSUES
    + """
    def run(count: int = 2, page: int = 1, all: bool = False) -> Any:
        return {"items": issues(count), "next": {"count": count, "page": page + 1}}
    """,
    "typed": """
        @dataclass
        class Row:
            id: int
            day: date
        def run() -> list[Row]:
            Path("ran").touch()
            return [Row(1, date(2026, 1, 31))]
    """,
    "given": "def run(rows: Any) -> Any: return rows",
    "each": "def run(rows: Any) -> Iterator[Any]: yield from rows",
    "own": """
        def run(csv: bool = False, columns: int = 0, fields: str = "") -> list[dict[str, Any]]:
            return [{"csv": csv, "columns": columns, "fields": fields}]
    """,
}
KINDS = ["listed", "streamed", "paged"]


def read_csv(program, *words):
    stdout, _ = program.start(*words, "--csv").communicate()
    return list(csv.reader(io.StringIO(stdout.decode(), newline="")))


def test_a_table_has_one_whole_line_for_each_row(lab):
    done = lab("listed")
    header, *rows = done.stdout.splitlines()
    assert header.split() == ["number", "title", "user.login"] and len(rows) == 2
    assert rows[0].endswith("very soon  ada") and done.stderr.startswith("2 rows. Use --columns")
    assert lab("streamed").stdout.splitlines()[0] == "number\ttitle\tuser.login"
    paged = lab("paged", "--count", 1)
    chosen = ["number", "title", "state", "user.login", "labels.name", "updated_at"]
    assert paged.stdout.split()[:6] == chosen and "bug, ui" in paged.stdout
    assert "1 row. For the next page, use --page 2; for all, --all." in paged.stderr
    assert (lab("listed", "--count", 0).stdout, lab("paged", "--count", 0).stdout) == ("", "")


@pytest.mark.parametrize("kind", KINDS)
def test_each_way_to_choose_fields_works_on_each_kind_of_rows(lab, kind):
    assert lab(kind, "--columns", "id,labels.name").stdout.split()[-3:] == ["101", "bug,", "ui"]
    assert read_csv(lab, kind, "--columns", "id,user.login")[:2] == [
        ["id", "user.login"],
        ["100", "ada"],
    ]
    rows = [{"id": 100}, {"id": 101}]
    lines = lab(kind, "--json-lines", "--json-fields", "id")
    assert list(map(json.loads, lines.stdout.splitlines())) == rows
    assert ("--page 2" in lines.stderr) == (kind == "paged")
    whole = {"items": rows, "next": {"count": 2, "page": 2}} if kind == "paged" else rows
    assert lab.result(kind, "--json-fields", "id") == whole
    with lab.serve("--search") as server:
        assert server.result("call_write", tool=kind, fields="id") == whole
    assert "Unknown field" in lab(kind, "--columns", "idd").stderr


def test_a_known_type_refuses_an_unknown_field_before_it_runs(lab, tmp_path):
    program = lab.at(tmp_path)
    assert program("typed", "--columns", "name").returncode == 2
    program.error("typed", "--csv")
    with lab.serve("--root", tmp_path) as server:
        assert server.error("typed", fields="name")["code"] == "usage"
        assert not (tmp_path / "ran").exists()
        reply = server.call("typed", fields="day")["structuredContent"]
        assert reply == {"result": [{"day": "2026-01-31"}]}
        jsonschema.validate(reply, server.tools()["typed"]["outputSchema"])
    assert read_csv(program, "typed") == [["id", "day"], ["1", "2026-01-31"]]


def test_a_commands_own_flags_win(lab):
    own = {"csv": True, "columns": 3, "fields": ""}
    assert lab.result("own", "--csv", "--columns", 3) == [own]
    assert lab("own", "--help").stdout.count("  --csv") == 1
    with lab.serve() as server:
        assert server.result("own", fields="csv")[0]["fields"] == "csv"


@pytest.mark.parametrize("kind", ["given", "each"])
def test_csv_keeps_text_and_runs_no_formula(lab, kind):
    plain = ['a,"b"', "line\r\nbreak\rhere", "日本語", "-5", "+1.5e3", "", " x"]
    formulas = ["=1+1", "@a", "-2+3", "+cmd", "\t=1", " =1", "＝1"]
    rows = [{"=t": text, "n": -1, "on": True, "deep": {"a": [1]}} for text in plain + formulas]
    header, *found = read_csv(lab, kind, "--json-input", json.dumps({"rows": rows}))
    assert header == ["'=t", "n", "on", "deep"]
    assert [row[0] for row in found] == plain + [f"'{text}" for text in formulas]
    assert found[0][1:] == ["-1", "true", '{"a":[1]}']


def test_csv_loses_no_key_of_a_later_row(lab):
    rows = '[{"a": 1}, {"b": 2}]'
    assert read_csv(lab, "given", "--rows", rows) == [["a", "b"], ["1", ""], ["", "2"]]
    done = lab("each", "--rows", rows, "--csv")
    assert done.returncode == 1 and "--columns" in done.stderr


@posix_only
@pytest.mark.parametrize(("width", "count"), [(80, 5), (160, 6)])
def test_a_terminal_gets_one_line_for_each_row(lab, width, count):
    env = {"COLUMNS": str(width), "NO_COLOR": "1", "TZ": "UTC"}
    header, *rows, _ = at_terminal(lab, "paged", env=env).splitlines()
    assert len(header.split()) == count and len(rows) == 2
    assert max(map(display_width, rows)) <= width
    assert rows[0].endswith("2026-01-31 08:30") == (width == 160)


@pytest.mark.parametrize("kind", KINDS)
def test_spooled_rows_are_previewed_by_their_columns(lab, kind):
    with lab.serve() as server:
        reply = server.call(kind, count=30)
    preview = reply["structuredContent"]["spooled"]["preview"]
    assert [row[0] for row in preview["rows"]] == list(range(30)) and preview["count"] == 30
    assert preview["columns"][:2] == ["number", "title"] and "body" in preview["otherKeys"]
    assert preview.get("next") == ({"count": 30, "page": 2} if kind == "paged" else None)


def test_no_secret_is_chosen_as_a_column():
    row = dict.fromkeys("user_id password api_key token city zip street url html_url".split(), "")
    assert columns_for([row]) == ["user_id", "city", "zip", "street"]


def test_a_program_works_without_the_surface(lab, tmp_path):
    project = lab.copy(tmp_path / "my-cli")
    shutil.rmtree(project.source / "surfaces")
    assert "title: Fix" in project("listed").stdout
    assert project("listed", "--csv").returncode == 2


@pytest.mark.parametrize(
    ("result", "flags", "expected"),
    [
        ([{"a": ["x", "y"]}, {"a": ["x, y"]}], [], [["a"], ["x, y"], ['["x, y"]']]),
        ([{"a": [{"k": 1}, {}, {"k": 3}]}], ["--columns", "a.k"], [["a.k"], ["[1,null,3]"]]),
        (["a", "b"], [], [["value"], ["a"], ["b"]]),
        ({"total_count": 1, "runs": [{"id": 7}]}, [], [["id"], ["7"]]),
        ({"total_count": 0, "runs": []}, [], []),
        ({"ok": True, "data": [{"id": 7}]}, ["--columns", "id"], [["id"], ["7"]]),
        ({"total": 1, "runs": [{"id": 7}]}, ["--columns", "total"], [["total"], ["1"]]),
        ({"id": 1, "tags": ["a"]}, [], [["id", "tags"], ["1", "a"]]),
        ([{"id": 7}], ["--columns", "di"], []),
    ],
)
def test_csv_keeps_the_shape_of_untyped_data(project, result, flags, expected):
    project.define({"data": f"def run() -> Any: return {result!r}"})
    assert list(csv.reader(project("data", "--csv", *flags).stdout.splitlines())) == expected
