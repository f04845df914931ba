"""Finding a command from a description in everyday words:

`help --search`, MCP's `find`, and hints.
"""

from __future__ import annotations

import math

from .. import core

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..core import App, ArgumentRecord, CommandRecord

SHOWN = 5
MAX_QUERY_WORDS = 24
MAX_CARD_HELP = 60  # characters for each parameter


def synonym_table(text: str) -> list[list[str]]:
    """Each line of the text is a group of words that mean the same."""
    return [line.split() for line in text.strip().splitlines()]


VERBS = synonym_table("""
    list ls all enumerate browse see
    show get view see read display describe inspect info detail print fetch cat
    create add new make generate open publish post file register insert set store write
    update edit change modify rename set patch alter
    delete rm remove del drop destroy erase purge kick
    search find query lookup grep
    run start trigger launch execute
    cancel stop abort kill halt
    download export save pull get fetch
    upload attach import push
    suspend block disable ban deactivate lock
    """)
NOUNS = synonym_table("""
    issue bug ticket
    comment reply
    config setting preference
    folder directory dir
    """)
QUESTION_WORDS = "which what who many much".split()  # they ask for a listing, or for one thing
FILLER = """
    a an and any are as at be by can do does for from how i in into is it its me my need of on one
    or our out please s so some that the their them this to up us want we with
""".split()
# How much a word counts in each part of a record.
NAME, SUMMARY, PARAMETERS = 3.0, 1.5, 0.5
EXACT_SUMMARY_BONUS = 2  # the bonus for a summary that has just the query's words
BY_SYNONYM, BY_PREFIX = 0.7, 0.6
UNSPACED = "\u0e00"  # from Thai on, scripts may put no space between words
WORD_BREAKS = str.maketrans(dict.fromkeys("-_/.,:;!?'\"`()[]<>{}*=|", " "))


def stem(word: str) -> str:
    """Remove a common English ending, so that "issues", "issue" and "issued" compare equal."""
    for ending, replacement in (("ies", "y"), ("ss", "ss"), ("s", ""), ("ing", ""), ("ed", "")):
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            word = word.removesuffix(ending) + replacement
            break
    return word.removesuffix("e") if len(word) > 3 else word


def words_of(text: str) -> list[str]:
    return text.lower().translate(WORD_BREAKS).split()


def synonyms(word: str, table: list[list[str]] = VERBS) -> list[str]:
    """Return the words that mean the same as `word`, by default among verbs."""
    return [each for alike in table if stem(word) in map(stem, alike) for each in alike]


class Index:
    """A search index: for each word, the commands that contain it and its weight in each."""

    def __init__(self, records: list[CommandRecord]) -> None:
        self.records, self.size = records, len(records)
        self.weights: dict[str, dict[int, float]] = {}
        commands_by_text: dict[
            tuple[str, float], list[int]
        ] = {}  # many records share a parameter's text
        for number, record in enumerate(records):
            for entry in core.argument_records(record):
                commands_by_text.setdefault((entry["name"], PARAMETERS), []).append(number)
                commands_by_text.setdefault((entry["description"], PARAMETERS), []).append(number)
                for choice in entry.get("choiceNames") or entry.get("choices") or ():
                    commands_by_text.setdefault((str(choice), PARAMETERS), []).append(number)
        for weight, key in ((SUMMARY, "summary"), (NAME, "name"), (NAME, "tool")):
            for number, record in enumerate(records):
                commands_by_text.setdefault((str(record.get(key, "")), weight), []).append(number)
        for (text, weight), numbers in commands_by_text.items():  # the heaviest come last, and stay
            weights = dict.fromkeys(numbers, weight)
            for word in words_of(text):
                self.weights.setdefault(word, {}).update(weights)
        self.stems = {word: stem(word) for word in self.weights}

    def matches(self, word: str, *, is_verb: bool) -> dict[str, float]:
        """Return the indexed words that a word of the query may mean, each with a confidence."""
        own, alike = stem(word), set(map(stem, synonyms(word, VERBS if is_verb else NOUNS)))
        if word in QUESTION_WORDS:
            return {"list": BY_SYNONYM, "show": BY_SYNONYM / 2}
        found = {}
        for known, known_stem in self.stems.items():
            shorter, longer = sorted((own, known_stem), key=len)
            if own == known_stem:
                found[known] = 1.0
            elif known_stem in alike:
                found[known] = BY_SYNONYM
            elif len(shorter) >= 4 and longer.startswith(shorter):
                found[known] = BY_PREFIX
            elif len(shorter) > 1 and shorter[0] >= UNSPACED and shorter in longer:
                found[known] = BY_PREFIX
        return found

    def scores(self, matches: dict[str, float]) -> dict[int, float]:
        """Score each command for one word of the query. A rare word counts for more."""
        best: dict[int, float] = {}
        for known, confidence in matches.items():
            for number, weight in self.weights.get(known, {}).items():
                best[number] = max(best.get(number, 0), weight * confidence)
        rarity = math.log(2 + self.size / (1 + sum(score > PARAMETERS for score in best.values())))
        return {number: score * rarity for number, score in best.items()}


def rank(index: Index, query: str) -> list[CommandRecord]:
    """Return the best few commands for a query.

    A verb alone matches only if the query has no noun.
    """
    words = list(dict.fromkeys(w for w in words_of(query) if w not in FILLER))[:MAX_QUERY_WORDS]
    subjects = [word for word in words if not synonyms(word) and word not in QUESTION_WORDS]
    records, totals = index.records, dict[int, float]()
    candidates: set[int] = set()
    understood: set[str] = set()
    verb = next(filter(synonyms, words), None)  # a later one is most often a noun: "a file"
    for word in words:
        matches = index.matches(word, is_verb=word == verb)
        understood.update(matches)
        scores = index.scores(matches)
        for number, score in scores.items():
            totals[number] = totals.get(number, 0) + score
        if word in subjects or not subjects:
            candidates.update(scores)

    asked = set(map(stem, words))

    def sort_key(number: int) -> tuple[float, int]:
        """Return a sort key.

        A command loses points for each word of its name that is not in the query.
        """
        unasked = sum(word not in understood for word in words_of(records[number]["name"]))
        summary = {stem(w) for w in words_of(records[number]["summary"]) if w not in FILLER}
        total = totals[number] * (EXACT_SUMMARY_BONUS if summary == asked else 1)
        return -total * 0.85 ** (unasked + ("deprecated" in records[number])), number

    return [records[number] for number in sorted(candidates, key=sort_key)[:SHOWN]]


def shortened(text: str, length: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else text[: length - 3].rpartition(" ")[0] + "..."


def heading(record: CommandRecord, name: str) -> str:
    note = core.deprecation_notice(record.get("deprecated"))
    return core.join_nonempty(
        ": ", name, core.join_nonempty(" ", shortened(record["summary"], 100), note)
    )


def card(record: CommandRecord) -> list[str]:
    """Return the lines that describe the best match: enough to call it."""
    lines = [heading(record, record["name"]), f"  {record['usage']}"]
    entries: list[ArgumentRecord] = [
        {**entry, "description": shortened(entry["description"], MAX_CARD_HELP)}
        for entry in core.argument_records(record)
        if "shared" not in entry and entry["name"] != "--yes"
    ]
    for form, about in core.rows_with_fields(record, entries):
        if form[0] == " " or about not in ("", "(required)"):  # else the usage has said it all
            lines.append(f"  {form}  {about}".rstrip())
    if "confirm" in record:
        lines.append(f"  needs --yes {record['confirm']}")
    lines += [f"  reads ${each['name']}" for each in record.get("secrets") or ()]
    if keys := core.result_keys(record):
        lines.append(f"  result: {shortened(', '.join(keys), 120)}")
    return lines


def no_match(index: Index, query: str, otherwise: str) -> str:
    """Return the advice for a query that matches no command."""
    groups = dict.fromkeys(record["name"].partition(" ")[0] for record in index.records)
    nouns = shortened(", ".join(groups), 400)
    advice = f"No command matches {core.quote(query)}. Try a verb and one of: {nouns}."
    verb = next(filter(synonyms, words_of(query)), "")
    names = verb and ", ".join(record["name"] for record in rank(index, verb))
    return core.join_nonempty(" ", advice, names and f"By `{verb}` alone: {names}.", otherwise)


def search(app: App, query: str, *, as_json: bool) -> object:
    index = Index(app.argv_listing().records)
    found = rank(index, query)
    if not found:
        advice = no_match(index, query, f"`{app.name} --help` lists what there is.")
        return {"best": None, "others": [], "hint": advice} if as_json else advice
    if as_json:
        return {
            "best": found[0],
            "others": [{"name": r["name"], "summary": r["summary"]} for r in found[1:]],
        }
    others = [f"  {heading(record, record['name'])}" for record in found[1:]]
    return "\n".join([*card(found[0]), *(["Or:", *others] if others else [])])


def intended_command(words: list[str], names: Iterable[str]) -> str | None:
    """Return the command that has these words in another order, as plurals, or with a synonym."""
    typed = [{stem(word), *map(stem, synonyms(word))} for text in words for word in words_of(text)]
    fitting = []
    for name in names:
        own = [stem(word) for word in words_of(name)]
        leading = typed[: len(own)]
        has_all_words = all(any(word in options for options in leading) for word in own)
        if has_all_words and len(leading) == len(own):
            fitting.append(name)
    return max(fitting, key=lambda name: len(words_of(name)), default=None)
