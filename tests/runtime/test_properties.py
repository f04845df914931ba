"""Seeded properties of the parser, the validator and the MCP reader."""

import base64
import json
import random

import jsonschema
import pytest

from support import IS_WINDOWS, one_envelope, run

if IS_WINDOWS:
    pytest.skip("these fork", allow_module_level=True)

COMMANDS = {
    "all <key> kinds": """
        class Colour(Enum):
            RED = "red"
            DASH = "-d"
        @dataclass
        class Item:
            name: str
            price: Decimal | None = None
        from datetime import time as TimeOfDay
        from fractions import Fraction
        T = TypeVar("T")
        class Spot(NamedTuple):
            x: float
            name: str
        @dataclass
        class Page(Generic[T]):
            items: list[T]
        Level = Enum("Level", "LOW HIGH")
        def fraction(text):
            return Fraction(int(text[:9]), 7)
        @command(read_only=True)
        def run(words: list[str] = [], /, *, key: str, text: str = "d", n: int = 0,
                x: Annotated[float, Param(min=-1e9), Flag(short="x")] = 0.5, on: bool = True,
                day: date | None = None, at: datetime | None = None, id: UUID | None = None,
                file: Path | None = None, colour: Colour | None = None, price: Decimal = Decimal(1),
                ints: list[int] = [], item: Item | None = None, table: dict[str, list[Item]] = {},
                pair: list[tuple[str, int]] = [], spot: Spot | None = None, tags: set[int] = set(),
                clock: TimeOfDay | None = None, wait: timedelta | None = None, data: bytes = b"",
                limit: int | Literal["all"] = 0, env: dict[str, float] = {}, anything: Any = None,
                page: Page[int] | None = None, level: Level | None = None,
                ratio: Annotated[Fraction | None, Param(parse=fraction)] = None):
            return locals()
    """
}
PIECES = [*"-= \"'\\\n\t{}[]@$é🙂a1", "--", "--json", "-h", "-x", "null", "true", "kinds"]
# Starting a process for each of thousands of cases would take minutes, so this one forks.
MANY_RUNS = """
import json, os, sys
from my_cli.__main__ import main
import my_cli.commands.all.kinds, difflib
for argv in json.load(sys.stdin):
    if not os.fork():
        sys.argv[1:] = argv
        try:
            main()
        except SystemExit as stop:
            os._exit(stop.code)
    print("\\0", os.waitstatus_to_exitcode(os.wait()[1]), end="\\0", flush=True)
"""


def run_many(lab, cases):
    done = run(lab.argv[0], "-c", MANY_RUNS, input=json.dumps(cases), env=lab.env, cwd=lab.cwd)
    parts = done.stdout.split("\0")
    assert done.stderr == "" and len(parts) == 2 * len(cases) + 1
    for argv, stdout, status in zip(cases, parts[::2], parts[1::2], strict=False):
        yield one_envelope(type(done)(argv, int(status), stdout))


def valid_arguments(chance):
    def text():
        return "".join(chance.choices(PIECES, k=chance.randrange(4)))

    def item():
        return {"name": text(), "price": chance.choice([None, "1.10", "-1E+30"])}

    values = {
        "words": [text() for _ in range(chance.randint(1, 3))],
        "text": text(),
        "n": chance.randint(-(10**30), 10**30) >> chance.randrange(100),
        "x": chance.uniform(-1, 1) * 10 ** chance.randint(-20, 8),
        "on": chance.random() < 0.5,
        "day": f"{chance.randint(1, 9999):04}-02-28",
        "at": "2026-01-02T03:04:05" + chance.choice(["", "+00:00", ".000006-07:30"]),
        "id": f"{chance.getrandbits(32):08x}-0000-0000-0000-000000000000",
        "file": "a" + text(),
        "colour": chance.choice(["red", "-d"]),
        "price": f"{chance.randint(-99, 99)}.{chance.getrandbits(120)}0",
        "ints": [chance.randint(-9, 9) for _ in range(chance.randint(1, 3))],
        "item": item(),
        "table": {text(): [item()]},
        "pair": [[f"a{text()}", chance.randint(-9, 9)] for _ in range(chance.randint(1, 2))],
        "spot": [chance.random(), f"a{text()}"],
        "tags": sorted(chance.sample(range(99), 3)),
        "clock": f"{chance.randrange(24):02}:30:00" + chance.choice(["", ".500000", "+02:00"]),
        "wait": chance.choice(["PT0S", "P2D", "-PT1H30M", "P1DT0.000001S"]),
        "data": base64.b64encode(chance.randbytes(chance.randrange(9))).decode(),
        "limit": chance.choice(["all", -3, 10**20]),
        "env": {f"a{n}": chance.random() for n in range(chance.randint(1, 3))},
        "anything": chance.choice([1, 1.5, True, "word", [None, "1"], {"a": "2"}]),
        "page": {"items": [chance.randrange(9)]},
        "level": chance.choice([1, 2]),
    }
    return {"key": text(), **{k: v for k, v in values.items() if chance.random() < 0.5}}


def as_argv(arguments, chance):
    groups = []
    for key, value in arguments.items():
        if key == "on":
            groups.append(["--on" if value else "--no-on"])
        elif key in ("pair", "spot"):
            items = value if key == "pair" else [value]
            groups.append([str(word) for item in items for word in (f"--{key}", *item)])
        elif key == "env":
            groups.append([f"--env={name}={number}" for name, number in value.items()])
        elif key != "words":
            groups.append([])
            for each in value if key in ("ints", "tags") else [value]:
                word = each if isinstance(each, str) else json.dumps(each)
                apart = chance.random() < 0.5 and (word[:1] != "-" or word[1:2].isdigit())
                groups[-1] += [f"--{key}", word] if apart else [f"--{key}={word}"]
    chance.shuffle(groups)
    flags = [word for group in groups for word in group]
    return ["all", "kinds", "--json", *flags, "--", *arguments.get("words", [])]


def test_valid_arguments_give_one_result_on_every_surface(lab):
    chance = random.Random(3)
    cases = [valid_arguments(chance) for _ in range(300)]
    by_argv = run_many(lab, [as_argv(case, chance) for case in cases])
    by_json = run_many(
        lab, [["--json", "all", "kinds", "--json-input", json.dumps(c)] for c in cases]
    )
    with lab.serve() as server:
        schema = jsonschema.Draft202012Validator(server.tools()["all_kinds"]["inputSchema"])
        for case, first, second in zip(cases, by_argv, by_json, strict=True):
            assert first["ok"] and case.items() <= first["result"].items(), case
            assert first["result"] == second["result"] == server.result("all_kinds", **case)
            assert schema.is_valid(case) or '"price": null' in json.dumps(case)


def test_any_argv_with_json_gives_one_envelope(lab):
    chance = random.Random(5)
    flags = "key text n x on no-on day at id file colour price ints item table yes help".split()
    flags += "pair spot tags clock wait data limit env anything page level ratio".split()
    tokens = [f"--{flag}" for flag in [*flags, "json-input", "json-fields", "version"]] * 2 + PIECES
    tokens += [
        "",
        "\udcff",
        "1e999",
        "sNaN",
        "9" * 5000,
        "{}",
        '{"name":1}',
        "[[",
        "@",
        "@.",
        "all",
    ]
    cases = []
    for _ in range(1500):
        words = chance.choices(tokens, k=chance.randrange(7))
        words = [w + "=" + chance.choice(tokens) if chance.random() < 0.2 else w for w in words]
        words.insert(
            chance.randint(0, words.index("--") if "--" in words else len(words)), "--json"
        )
        cases.append(
            [*chance.choice([["all", "k", "kinds"]] * 4 + [["all"], ["help"], []]), *words]
        )
    codes = {envelope.get("error", {}).get("code") for envelope in run_many(lab, cases)}
    assert codes - {"unknown_field"} == {None, "usage"}


def test_any_json_value_is_converted_or_refused(lab):
    chance = random.Random(6)
    atoms = [
        None,
        True,
        0,
        -1,
        1.5,
        10**400,
        1e308,
        "",
        "x",
        "7",
        "[]",
        "{}",
        "\0",
        "\udcff",
        "nan",
    ]

    def value(depth=0):
        kind = chance.randrange(4 if depth < 3 else 2)
        if kind < 2:
            return chance.choice(atoms)
        items = [value(depth + 1) for _ in range(chance.randrange(3))]
        return items if kind == 2 else dict(zip(["name", "price"], items, strict=False))

    with lab.serve() as server:
        keys, codes = list(server.tools()["all_kinds"]["inputSchema"]["properties"]), set()
        for _ in range(4000):
            reply = server.call("all_kinds", **{"key": "k", chance.choice(keys): value()})
            codes.add(json.loads(reply["content"][0]["text"]).get("code"))
    assert codes == {None, "usage"}


def test_no_damaged_line_ends_the_server(lab):
    chance = random.Random(7)
    params = {"name": "hello", "arguments": {"name": "x"}, "_meta": {"progressToken": 1}}
    with lab.serve() as server:
        for n in range(3000):
            message = {"jsonrpc": "2.0", "id": f"m{n}", "method": "tools/call", "params": params}
            line = bytearray(json.dumps(message).encode())
            for _ in range(chance.randint(1, 3)):
                at = chance.randrange(len(line))
                line[at : at + chance.randrange(12)] = chance.choices(
                    b'{}[]",:\\0-e\x00\xff\r', k=2
                )
            server.write(line)
        last = server.send("ping")
        replies = server.finish()
    assert {"jsonrpc": "2.0", "id": last, "result": {}} in replies and len(replies) > 2900
    assert -32603 not in {reply.get("error", {}).get("code") for reply in replies}
