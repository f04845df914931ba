"""Model-written wrong calls: each works, or its error holds what the retry needs."""

import shlex

import pytest

ISSUE = """
class Author(TypedDict):
    name: str
    email: str
class Issue(TypedDict):
    id: int
    author: Author
ONE = {"id": 1, "author": {"name": "Ada", "email": "a@example.invalid"}}
"""
COMMANDS = {
    "issues list": ISSUE
    + "def run(offset: int = 0, limit: int = 9, state: Literal['open', 'closed'] = 'open',"
    + " label: list[str] = [], since: date | None = None) -> list[Issue]: return [ONE]",
    "issues show": ISSUE + "def run(issue_id: int, /) -> Issue: return ONE",
    "issues create": "def run(title: str, dry_run: bool = False): return title",
    "issues delete": "@command(confirm=True)\ndef run(issue_id: int, /, store: str = ''): return 1",
    "pets <pet_id> show": "def run(pet_id: int): return pet_id",
    "pets add": """
        @dataclass
        class Shot:
            vaccine: str
        @command(confirm=True, deprecated="Use adopt.")
        def run(species: Literal["dog", "cat"], shots: list[Shot] = [],
                age: Annotated[int, Param(max=50)] = 1):
            "動物を登録する。"
    """,
    "dotted": "def run(): return {'a.b': 1, 'a': {'b': 2, 'c': 3}, 'n': None}",
}
WORKING = """
issues create --title x --dry_run
-V
issues show --issue-id 1
issues show --issue_id=1
issues list --state OPEN
issues list --limit=5
--json issues list
help issues list
issues list -h
issues list --since 2026-1-5
issues list --json-fields author.name
issues delete --issue-id 1 --yes
"""
# The call, what its error must say, and the retry.
FIXED = """
issues list -o json | Use --json. | issues list --json
issues list --format json | Use --json. | issues list --json
issues list --format=json | Use --json. | issues list --json
issues list --output jsonl | Use --json-lines. | issues list --json-lines
issues list --fields id | Use --json-fields | issues list --json-fields id
issues list --jq .id | Use --json-fields | issues list --json-fields id
issues delete 1 --force | Use --yes. | issues delete 1 --yes
issues delete 1 -y | Use --yes. | issues delete 1 --yes
issues delete -f 1 | Use --yes. | issues delete 1 --yes
issues delete 1 | with --yes | issues delete 1 --yes
issues create --title x --yes | leave that out | issues create --title x
issues get 1 | Did you mean show? | issues show 1
issues view 1 | Did you mean show? | issues show 1
pets get 3 | Did you mean pets <pet_id> show? | pets 3 show
issues ls | Did you mean list? | issues list
issues rm 1 --yes | Did you mean delete? | issues delete 1 --yes
issues add --title x | Did you mean create? | issues create --title x
issue list | Did you mean issues list? | issues list
list issues | Did you mean issues list? | issues list
issues_list | Did you mean issues list? | issues list
version | Use --version. | --version
issues list --labels a | Did you mean --label? | issues list --label a
issues list --lim 5 | Did you mean --limit? | issues list --limit 5
issues list --state opened | one of open, closed | issues list --state open
issues list --since yesterday | such as 2026-01-31 | issues list --since 2026-01-31
issues create x | Missing required flag: --title | issues create --title x
issues create --title x --dry-run true | --dry-run | issues create --title x --dry-run
issues show --id 1 | <issue-id> | issues show 1
issues list --json-fields author.mail | author.email | issues list --json-fields author.email
"""


@pytest.mark.parametrize("call", WORKING.strip().splitlines())
def test_a_call_with_one_meaning_works(lab, call):
    done = lab(*shlex.split(call))
    assert done.returncode == 0 and done.stdout


@pytest.mark.parametrize("row", FIXED.strip().splitlines())
def test_one_retry_is_enough(lab, row):
    call, advice, retry = row.split(" | ")
    done = lab(*shlex.split(call))
    assert done.returncode == 2 and advice in done.stdout + done.stderr
    assert "mean --offset" not in done.stderr and "mean --store" not in done.stderr
    assert lab(*shlex.split(retry)).returncode == 0


def test_a_module_with_no_route(lab):
    (lab.commands / "issues/close.py").write_text("def run(): ...")
    assert 'add "issues close" to COMMANDS' in lab.error("issues", "close")["hint"]


def test_fields_reach_into_a_result(lab):
    assert lab.result("issues", "list", "--json-fields", "author.name,id") == [
        {"author": {"name": "Ada"}, "id": 1}
    ]
    assert lab.result("dotted", "--json-fields", "a.b,a.c") == {"a.b": 1, "a": {"c": 3}}
    assert "a.c" in lab.error("dotted", "--json-fields", "a.d", code="unknown_field")["hint"]
    assert "id, author.name, author.email" in lab("issues", "list", "--help").stdout


@pytest.mark.parametrize("need", ["register a dog", "登録"])
def test_the_card_has_all_that_the_call_needs(lab, need):
    card = lab("help", "--search", need).stdout
    for part in ("pets add:", "Use adopt.", "vaccine: string", "max: 50", "needs --yes always"):
        assert part in card


def test_a_search_with_only_a_known_verb_names_its_commands(lab):
    assert "By `remove` alone: issues delete." in lab("help", "--search", "remove bob").stdout
