def test_an_issue_from_creation_to_close(cli):
    body = "Steps:\n\n1. Log in.\n2. Wait.\n" * 500
    words = ["issues", "create", "Login fails", "-l", "bug", "--body-file", "-"]
    assert cli(*words, input=body, env={"LOGNAME": "ada"}).stdout == "Created #1: Login fails\n"
    cli.json("issues", 1, "comment", "--text", "Seen twice.")
    cli.json("issues", "close", "--issue-id", 1, "--on", "2026-03-01")
    assert cli.json("issues", 1, "show")["result"] == {
        "id": 1,
        "title": "Login fails",
        "status": "closed",
        "priority": "normal",
        "labels": ["bug"],
        "author": "ada",
        "closed": "2026-03-01",
        "body": body,
        "comments": ["Seen twice."],
    }
    assert cli.json("issues")["result"] == {"open": 0, "closed": 1}


def test_filters_combine(cli):
    cli("issues", "create", "Slow page", "--label", "web", "--priority", "high")
    cli("issues", "create", "Slow query", "--label", "db")
    cli("issues", "create", "Typo", "--label", "web")
    reply = cli.json("issues", "list", "--label", "web", "--grep", "slow", "--json-fields", "id")
    assert reply["result"] == [{"id": 1}]
    assert cli("issues", "list", "--priority", "high").stdout.splitlines() == [
        "id  title      status  priority  labels",
        "1   Slow page  open    high      web",
    ]


def test_the_flag_beats_the_variable(cli, tmp_path):
    cli("--db", "flag.db", "issues", "create", "One", env={"TRACKER_DB": "variable.db"})
    assert [file.name for file in tmp_path.iterdir()] == ["flag.db"]


def test_reading_makes_no_database(cli, tmp_path):
    assert cli.json("issues", 9, "show")["error"]["code"] == "not_found"
    assert not list(tmp_path.iterdir())
