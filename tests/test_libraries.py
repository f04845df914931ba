"""Commands that are written with other libraries' declarations."""

import sys

import pytest

from support import PRELUDE


@pytest.fixture
def cli(project):
    """The generator's own environment has these libraries."""
    project.argv[0] = sys.executable
    return project


REFUSED = [
    "def run(force: bool = typer.Option(False)): ...",
    "def run(force: Annotated[bool, typer.Option('-f')] = False): ...",
    "def run(force: bool = Field(default=False)): ...",
    "def run(n: PositiveInt): ...",
    "def run(n: list[Annotated[int, Field(le=100)]]): ...",
]


def test_a_marker_that_we_would_not_honour_is_refused(cli):
    prelude = PRELUDE + "import typer\nfrom pydantic import Field, PositiveInt\n"
    cli.define({f"bad{n}": source for n, source in enumerate(REFUSED)}, prelude)
    for entry in cli.describe()["commands"][1:]:
        assert entry["error"]["code"] == "invalid_command" and "Param(" in entry["error"]["message"]
