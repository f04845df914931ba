"""Prints the table of docs/speed.md. Programs take turns, so that drift hits all alike."""

import itertools
import json
import random
import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from apis import REPO, ApiSubjects
from gitea import USER
from http_probes import HANDSHAKE_VERSION, STATELESS_VERSION, many_callers, one_caller
from probes import Argv, mcp_session, peak_of_stream, round_trip, tool_call, wall_time
from subjects import ENV, Subjects

ROUNDS = 31
SLOW_MS, SLOW_ROUNDS = 300, 5
QUICK_MS, QUICK_REPEATS = 130, 4  # in each round; the targets of these leave little room for noise
HELLO = ("hello", "--name", "Ada")
LIST_ISSUES = ("issues", "list", "--status", "open", "--json")
PIPED = "--"  # changes nothing for the program, and tells us to read its output
ROUND_TRIP: Argv = ("round-trip",)  # stands for no program, but for the probe of that name
NUMBERS = tuple(str(n) for n in range(100_000))
SIZES = (1, 50, 500)


class Row(NamedTuple):
    name: str
    ours: Callable[[], Argv]  # called late, so that a row which is left out installs nothing
    against: str
    theirs: Callable[[], Argv]
    target: float | None = None
    unit: str = "ms"
    floor: Callable[[], Argv] | None = None  # its time is taken off both sides


def program_rows(s: Subjects) -> Iterator[Row]:
    def ours(size: int, *words: str, built: bool = False) -> Callable[[], Argv]:
        return lambda: ((s.built if built else s.live)(size), *words)

    def peer(name: str, *words: str) -> Callable[[], Argv]:
        return lambda: (s.peer(name), *words)

    def python(code: str) -> Callable[[], Argv]:
        return lambda: (s.python, "-c", code)

    hello = ours(1, *HELLO, "--json")
    import_json = ("`import json`", python("import json"))
    yield Row("`hello --json`", hello, *import_json, 1.0)
    for name, target in (("argparse", None), ("click", 0.4), ("cyclopts", 0.5), ("typer", 0.5)):
        yield Row("`hello --json`", hello, name, peer(name, *HELLO, "--json"), target)
    yield Row("`hello`, text", ours(1, *HELLO), "`python -c pass`", python("pass"), 1.45)

    def only_loading() -> Argv:
        return (s.live(1).with_name("python"), "-c", "import gc, my_cli.core; gc.freeze()")

    yield Row(
        "`hello`'s floor: `import my_cli.core`", only_loading, "`python -c pass`", python("pass")
    )
    typed, imports = ours(0, "typed", "--path", ".", "--json"), "typing, dataclasses, pathlib, json"
    yield Row("a typed command", typed, f"`import {imports}`", python(f"import {imports}"), 1.15)
    yield Row("one command of 500", ours(500, *HELLO, "--json"), "one of 1", hello, 1.1)

    def pyz() -> Argv:
        return (s.python, s.packed("my-cli.pyz"), *HELLO, "--json")

    def binary(name: str) -> Callable[[], Argv]:
        return lambda: (s.packed(name), *HELLO, "--json")

    yield Row("`hello --json`, `.pyz`", pyz, "installed", hello)
    yield Row("`hello --json`, `--binary`", binary("my-cli"), "installed", hello)
    yield Row("`hello --json`, `--binary-dir`", binary("my-cli-dir/my-cli"), *import_json, 4.8)

    def dumps() -> Argv:
        return (s.python.with_name("bare-rows"),)

    yield Row("100,000 records", ours(0, "rows", "--json"), "`json.dumps`", dumps, 1.3)
    yield Row(
        "100,000 records, schema", ours(0, "typed-rows", "--json"), "`json.dumps`", dumps, 2.5
    )
    yield Row("100,000 records, table", ours(0, "typed-rows"), "`json.dumps`", dumps)

    def csv_loop() -> Argv:
        return (s.python.with_name("bare-rows"), "csv")

    as_csv = ours(0, "rows", "--csv")
    yield Row("100,000 records, CSV", as_csv, "a `csv.writer` loop", csv_loop, 1.5)
    as_table = ours(0, "rows", "--columns", "id,name")
    yield Row("100,000 records, `--columns`", as_table, "`json.dumps`", dumps)

    def loop() -> Argv:
        return (s.python.with_name("bare-stream"),)

    for mode, flags, target in (
        ("JSON lines", ["--json-lines"], 1.3),
        ("JSON", ["--json"], None),
        ("text", [], None),
    ):
        stream = ours(0, "stream", *flags)
        yield Row(f"a million streamed rows, {mode}", stream, "a `json.dumps` loop", loop, target)

    streamed = ours(0, "mcp", "serve", "stream", "{}")
    yield Row("a million streamed rows, by MCP", streamed, "a `json.dumps` loop", loop)
    spooled = ours(0, "mcp", "serve", "typed_rows", "{}")
    yield Row("100,000 records, schema, by MCP", spooled, "`json.dumps`", dumps)

    def piped_loop() -> Argv:
        return (*loop(), PIPED)

    piped = ours(0, "stream", "--json-lines", PIPED)
    for unit in ("ms", "MiB"):
        name = "a million streamed rows, JSON lines into a pipe"
        yield Row(name, piped, "a `json.dumps` loop", piped_loop, None, unit)

    by_mcp = ours(0, "mcp", "serve", "typed_rows", '{"fields": "id"}')
    yield Row("100,000 records, `fields`, by MCP", by_mcp, "`json.dumps`", dumps)

    def tracker_in(name: str) -> Callable[[], Argv]:
        framework = "argparse" if name == "bare" else name
        return lambda: (s.peer(framework).with_name(f"tracker-{name}"), *LIST_ISSUES)

    def tracker() -> Argv:
        return (s.tracker(), *LIST_ISSUES)

    yield Row("the tracker's `issues list`", tracker, "a script with no parser", tracker_in("bare"))
    for name, target in (("argparse", 0.5), ("click", 0.2), ("cyclopts", None), ("typer", None)):
        title = "the tracker's `issues list`, above its own work"
        yield Row(title, tracker, name, tracker_in(name), target, floor=tracker_in("bare"))
    for name in ("argparse", "click"):
        total = ("total", *NUMBERS)
        yield Row("100,000 positionals", ours(0, *total), name, peer(name, *total))

    serve = ours(1, "mcp", "serve")
    for what, unit, target in (
        ("start to `tools/list`", "ms", 1 / 15),
        ("one call", "µs", 0.25),
        ("memory of all its processes", "MiB", 0.4),
    ):
        yield Row(f"MCP, {what}", serve, "the official SDK", peer("sdk"), target, unit)
        yield Row(f"MCP, {what}", serve, "FastMCP", peer("fastmcp"), None, unit)

    def plain_prints() -> Argv:
        return (s.python, "-E", "-c", "for n in range(1_000_000): print('line', n)")

    for mode, call in (
        ("text", ["prints"]),
        ("JSON", ["prints", "--json"]),
        ("by MCP", ["mcp", "serve", "prints", "{}"]),
    ):
        yield Row(f"a million printed lines, {mode}", ours(0, *call), "plain Python", plain_prints)
    one_line = ours(0, "prints", "--count", "1", "--json")
    yield Row("one printed line, JSON", one_line, "`hello --json`", hello)

    for words, built, size in itertools.product(
        ("--help", "describe", "completions bash"), (False, True), SIZES
    ):
        name = f"`{words}`, {size}, {'built' if built else 'live'}"
        target = 2.4 if (words, size) == ("--help", 500) else None
        yield Row(name, ours(size, *words.split(), built=built), *import_json, target)

    def search() -> Argv:
        return (s.catalog(1000), "help", "--search", "close an issue that is fixed")

    yield Row("`help --search`, 1,000, built", search, *import_json, 3.6)

    def find() -> Argv:
        return (s.catalog(1000), "mcp", "serve", "--search", "find", '{"query": "close an issue"}')

    yield Row("`find`, 1,000, by MCP", find, *import_json)
    unbuilt = ours(500, "help", "--search", "find the things of group7")
    yield Row("`help --search`, 500, live", unbuilt, *import_json)


def http_rows(s: Subjects) -> Iterator[Row]:
    def ours(size: int, *flags: str) -> Callable[[], Argv]:
        return lambda: (s.with_http(size), "mcp", "serve", "--no-auth", *flags, "--http")

    def sdk(*words: str) -> Callable[[], Argv]:
        return lambda: (s.peer("sdk").with_name("with-sdk-http"), *words)

    against = "the official SDK"
    yield Row("HTTP, start to first reply", ours(1), against, sdk(), 0.5)
    for version in (HANDSHAKE_VERSION, STATELESS_VERSION):
        yield Row(f"HTTP, one call in {version}", ours(1), against, sdk(), 0.6, f"µs in {version}")
    for workers in ("8", "50"):
        name = f"HTTP, 50 callers of a 50 ms tool, {workers} workers"
        yield Row(name, ours(0, "--workers", workers), against, sdk("with 50 callers"))


def api_rows(a: ApiSubjects) -> Iterator[Row]:
    def gt(*words: str | Path) -> Callable[[], Argv]:
        return lambda: (a.gt, *words, *REPO, "--json")

    def tool(name: str, **arguments: object) -> Callable[[], Argv]:
        given = json.dumps({"owner": USER, "repo": "demo", **arguments})
        return lambda: (a.gt, "mcp", "serve", name, given)

    def bare(*words: str | Path) -> Callable[[], Argv]:
        return lambda: a.bare(*words)

    script, file = "a `urllib` script", a.subjects.folder / "out.bin"
    one, page = gt("issues", "get", "--index", "1"), gt("issues", "list")
    yield Row("Gitea: one issue", one, script, bare("issues/1"), 1.1)
    yield Row("Gitea: a page of 30 issues", page, script, bare("issues"), 1.1)
    for name in ("mcp2cli", "specli", "incur"):
        yield Row("Gitea: a page of 30 issues", page, name, partial(a.other_tool, name), 0.2)
    every, all_pages = gt("issues", "list", "--all"), bare("issues", "all")
    yield Row("Gitea: all 120 issues", every, script, all_pages, 1.1)
    saving = gt("repos", "raw", "download", "--filepath", "big", "--output", file)
    yield Row("Gitea: a 10 MB download", saving, script, bare("raw/big", file), 1.1)
    yield Row("Gitea: one issue, by MCP", tool("issues_get", index=1), script, bare("issues/1"))
    yield Row("Gitea: all 120 issues, by MCP", tool("issues_list", all=True), script, all_pages)


def slow_link_rows(a: ApiSubjects) -> Iterator[Row]:
    def whole_list(name: str, title: str, target: float) -> Row:
        return Row(
            f"slow link: `--all`, 40 {title}",
            lambda: (a.far, name, "list", "--all", "--json"),
            "a loop on one `httpx.Client`",
            lambda: (a.subjects.peer("httpx"), f"/{name}"),
            target,
        )

    yield whole_list("numbered", "numbered pages", 0.45)
    yield whole_list("cursors", "pages by cursor", 1.05)
    yield Row(
        "slow link: one call, by MCP",
        lambda: (a.far, "mcp", "serve", "rows_get", '{"id": "1"}'),
        "a round trip",
        lambda: ROUND_TRIP,
        1.3,
    )


def generator_rows(s: Subjects) -> Iterator[Row]:
    def typer() -> Argv:
        return (s.peer("typer"), *HELLO, "--json")

    def copier() -> Argv:
        return (
            s.generator.with_name("copier"),
            "copy",
            "-fq",
            s.small_template(),
            s.folder / "out",
        )

    def job(size: int, *words: str) -> Callable[[], Argv]:
        return lambda: (s.generator, *words, "--dir", s.project(size))

    def add(size: int) -> Callable[[], Argv]:
        return lambda: (s.generator, "add", "--name", "sync", "--dir", s.copy_of(size))

    def upgrade(size: int) -> Callable[[], Argv]:
        return lambda: (s.generator, "upgrade", "--dir", s.outdated(size))

    init = (s.generator, "init", "--name", "my-cli", "--dir", s.folder / "out")
    yield Row("`init`", lambda: init, "`copier copy`, 14 files", copier, 1.3)
    yield Row("`mkcmd-agent describe`", lambda: (s.generator, "describe"), "typer", typer, 1.1)
    for size in SIZES:
        yield Row(f"`add`, {size}", add(size), "typer", typer, 1.4)
    for size in SIZES:
        yield Row(f"`upgrade`, {size}", upgrade(size), "typer", typer)
    for name, size in itertools.product(("check", "build", "docs"), SIZES):
        yield Row(f"`{name}`, {size}", job(size, name), "typer", typer)

    def one_group(size: int) -> Callable[[], Argv]:
        return lambda: (s.generator, "check", "--dir", s.project(size, groups=1))

    yield Row("`check`, 5,000 in one group", one_group(5000), "500 in one", one_group(500), 12)

    def openapi(size: int) -> Callable[[], Argv]:
        @cache
        def argv() -> Argv:
            root, document = s.for_openapi(size)
            return (s.generator, "openapi", "--file", document, "--dir", root)

        return argv

    small = openapi(500)
    yield Row("`openapi`, 500 operations", small, "typer", typer)
    yield Row("`openapi`, 5,000 operations", openapi(5000), "500", small, 12)


def probe_for(row: Row, argv: Argv) -> Callable[[Argv], dict[str, float]]:
    if row.name.startswith("MCP"):
        return mcp_session
    if row.name.startswith("HTTP"):
        return many_callers if "callers" in row.name else one_caller
    if argv == ROUND_TRIP:
        return round_trip
    if argv[1:3] == ("mcp", "serve"):
        return tool_call
    return peak_of_stream if argv[-1] == PIPED else wall_time


def main(filters: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as servers:
        subjects = Subjects(Path(scratch))
        apis = ApiSubjects(subjects, servers)
        rows = [*program_rows(subjects), *http_rows(subjects), *api_rows(apis)]
        rows += [*slow_link_rows(apis), *generator_rows(subjects)]
        rows = [row for row in rows if not filters or any(each in row.name for each in filters)]
        pairs = [(row.ours(), row.theirs(), *([row.floor()] if row.floor else [])) for row in rows]
        ENV.update(apis.far_env)  # only now, as installers must not get its certificate
        probes: dict[Argv, Callable[[Argv], dict[str, float]]] = {}
        for row, pair in zip(rows, pairs, strict=True):
            probes |= {argv: probe_for(row, argv) for argv in pair}
        samples: dict[Argv, list[dict[str, float]]] = defaultdict(list)
        for round in range(1 + ROUNDS):  # the first only warms up
            print(f"round {round} of {ROUNDS}", end="\r", file=sys.stderr)
            quick = [argv for argv in probes if round and samples[argv][0]["ms"] < QUICK_MS]
            turns = [*probes, *quick * (QUICK_REPEATS - 1)]
            for argv in random.Random(round).sample(turns, len(turns)):
                times_calls = probes[argv] in (mcp_session, one_caller)  # however slow its start
                slow = round and samples[argv][0]["ms"] > SLOW_MS and not times_calls
                if not slow or round % (ROUNDS // SLOW_ROUNDS) == 0:
                    subjects.undo_writes()
                    samples[argv].append(probes[argv](argv))

    print("| Work | Ours | Against | Theirs | Ratio | Target |\n|---|--:|---|--:|--:|--:|")
    for row, pair in zip(rows, pairs, strict=True):
        medians = [statistics.median(s[row.unit] for s in samples[argv][1:]) for argv in pair]
        ours, theirs = (max(median - sum(medians[2:]), 0) for median in medians[:2])
        ratio = ours / theirs if theirs else float("nan")
        target = f"{row.target:.3g}{' missed' * (ratio > row.target)}" if row.target else ""
        unit = row.unit.split()[0]
        cells = [row.name, f"{ours:.1f} {unit}", row.against, f"{theirs:.1f} {unit}"]
        print(f"| {' | '.join(cells)} | {ratio:.2f} | {target} |")


if __name__ == "__main__":
    main(sys.argv[1:])
