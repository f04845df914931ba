import random

import pytest

from mkcmd_agent.project.registry import Registry
from mkcmd_agent.runtime.core import CliError


def patch(source, *routes):
    return Registry(source.encode(), "file").with_routes(routes or ["new"]).decode()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('["a"]', '["a", "new"]'),
        ("['a',]  # é ]", "['a', 'new',]  # é ]"),
        ("[]", '["new"]'),
        ('[\n    "a",\n]', '[\n    "a",\n    "new",\n]'),
        ('[\r\n\t"a"  # é, one\r\n]', '[\r\n\t"a",  # é, one\r\n\t"new"\r\n]'),
        ('[\n  "a",\n  # "b",\n  ]', '[\n  "a",\n  # "b",\n  "new",\n  ]'),
        ("[\n]", '[\n    "new",\n]'),
        ('[("a"),\n "b"]', '[("a"),\n "b", "new"]'),
    ],
)
def test_a_patch_follows_the_layout(before, after):
    start = "\ufeff'é'; COMMANDS: list[str] = "
    assert patch(start + before) == start + after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('["x", "a", "y"]', '["a", ]'),
        ('[\n    "x",\n    "y",\n    "a",\n]', '[\n    "a",\n]'),
        ('[\r\n\t"a",\r\n\t"x",\r\n\t"y"\r\n]', '[\r\n\t"a",\r\n]'),
        ('[\n  "x",  # one, two\n  "a",\n]', '[\n  # one, two\n  "a",\n]'),
    ],
)
def test_a_removal_takes_the_line_and_leaves_the_comment(before, after):
    registry = Registry(f"COMMANDS = {before}".encode(), "file")
    assert registry.without_routes(["x", "y"]).decode() == f"COMMANDS = {after}"


@pytest.mark.parametrize(
    "source",
    [
        "COMMANDS = base + extra",
        "COMMANDS = [*base]",
        "COMMANDS = ['a']\nCOMMANDS += ['b']",
        "COMMANDS = ['a']\nCOMMANDS.clear()",
        "COMMANDS = OTHER = ['a']",
        "if x:\n    COMMANDS = ['a']",
        "COMMANDS = [",
        "",
    ],
)
def test_anything_else_is_refused(source):
    with pytest.raises(CliError) as caught:
        patch(source)
    assert caught.value.code == "registry_unrecognised"


def test_any_layout_is_patched_rightly_or_refused():
    chance, patched = random.Random(1), 0
    gaps = ["", " ", "\n", "\n    ", "\t", '  # é, ] ) "x"\n', "\n\n", " \\\n", "\x0c", " # \\\n"]
    forms = ['"{}"', "'{}'", '"""{}"""', "r'{}'", '("{}")', '"" "{}"', '(\n"{}" # ),\n)', '"{}#],"']
    for _ in range(3000):
        items = [chance.choice(forms).format(f"c{n}") for n in range(chance.randrange(4))]
        inside = ",".join(chance.choice(gaps) + item + chance.choice(gaps) for item in items)
        inside += chance.choice(["", ","]) + chance.choice(gaps)
        start = chance.choice(["", "\ufeff", '"""é\n"""\n', "# COMMANDS = []\n", "x = '🙂'; "])
        source = f"{start}COMMANDS = [{inside}]" + chance.choice(["", "\n", " # ]\ny = ['z']\n"])
        source = source.replace("\n", chance.choice(["\n", "\r\n", "\r"]))
        old, new = {}, {}
        try:
            exec(source.encode(), old)
        except SyntaxError:
            with pytest.raises(CliError):
                patch(source)
            continue
        result = patch(source, "new", "a <b> c")
        exec(result.encode(), new)
        assert new["COMMANDS"] == [*old["COMMANDS"], "new", "a <b> c"], source
        remaining = iter(result)
        assert all(character in remaining for character in source), source
        patched += 1
        gone = chance.sample(new["COMMANDS"], 2)
        try:
            exec(Registry(result.encode(), "file").without_routes(gone), old)
        except CliError:
            assert "(" in inside
        else:
            assert old["COMMANDS"] == [each for each in new["COMMANDS"] if each not in gone], source
    assert patched > 2000
