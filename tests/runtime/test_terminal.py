"""A terminal gets wrapping, cuts and colour. A pipe gets none of them."""

import re
import unicodedata

import pytest

from support import IS_WINDOWS, at_terminal

ABOUT = "Rows whose description is quite long enough to need several lines at any usual width " * 2
TITLE = "修正：設定ファイルの読み込みが遅い問題について詳しく調べる" * 3

if IS_WINDOWS:
    pytest.skip("these need a POSIX terminal", allow_module_level=True)

COMMANDS = {
    "rows": f'''
        def run(fail: bool = False):
            """List rows.

            Args:
                fail: {ABOUT}
            """
            if fail:
                raise CliError("{ABOUT}", hint="Try again.")
            return [{{"id": n, "title": "{TITLE}", "state": "open"}} for n in (1, 22)]
    ''',
}


def width_of(line):
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in line)


@pytest.mark.parametrize("columns", [60, 80, 160])
def test_everything_fits_the_width(lab, columns):
    env = {"COLUMNS": str(columns), "NO_COLOR": "1"}
    help, table, error = (
        at_terminal(lab, "rows", *flags, env=env) for flags in (["-h"], [], ["--fail"])
    )
    assert max(map(width_of, (help + table + error).splitlines())) <= columns
    assert ABOUT.strip() in " ".join(help.split()) and ABOUT.strip() in " ".join(error.split())
    rows = table.splitlines()[1:]
    assert [row.count("…") for row in rows] == [1, 1]
    assert len({width_of(row.partition("open")[0]) for row in rows}) == 1


def test_colour_adds_no_text(lab):
    env = {"COLUMNS": "80", "TERM": "xterm", "NO_COLOR": ""}
    coloured = at_terminal(lab, "--help", env=env)
    plain = at_terminal(lab, "--help", env=env | {"NO_COLOR": "1"})
    assert coloured != plain == re.sub(r"\x1b\[[\d;]*m", "", coloured)


@pytest.mark.parametrize("flags", [["-h"], [], ["--fail"]])
def test_a_pipe_gets_it_all_and_loads_no_terminal_code(lab, flags):
    done = lab("rows", *flags, env={"COLUMNS": "40", "PYTHONVERBOSE": "1"})
    text = done.stdout + done.stderr
    assert (ABOUT.strip() if flags else TITLE) in text and "\x1b" not in text
    assert "'my_cli.core'" in text and "surfaces.terminal" not in text
