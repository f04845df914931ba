"""When a word on argv is JSON, and when it stays the text that was typed."""

import pytest

COMMANDS = {
    "words": """
        def run(rest: list[str] = [], /, texts: list[str] = [], numbers: list[int] = [],
                rows: list[list[int]] = [], anything: Any = None, mixed: str | float = "",
                raw: Annotated[list[str], Flag(verbatim=True)] = []):
            return repr(rest or texts or numbers or rows or anything or mixed or raw)
    """,
}


@pytest.mark.parametrize(
    ("words", "value"),
    [
        (["--texts", '["a", "b"]', "--texts", "c"], ["a", "b", "c"]),
        (["--texts", "[123]"], ["[123]"]),
        (["--texts", "[a-z]"], ["[a-z]"]),
        (["--numbers", "[1,2]", "--numbers", "3"], [1, 2, 3]),
        (["--rows", "[1,2]"], [[1, 2]]),
        (["--rows", "[[1],[2]]"], [[1], [2]]),
        (['["a","b"]'], ['["a","b"]']),
        (["--raw", '["a","b"]'], ['["a","b"]']),
        *[([flag, text], text) for flag in ("--anything", "--mixed") for text in ("1.10", "12e45")],
        (["--anything", "1.5"], 1.5),
        (["--mixed", "1.5"], 1.5),
    ],
)
def test_a_word_is_json_only_where_nothing_is_lost(lab, words, value):
    assert lab.result("words", *words) == repr(value)
