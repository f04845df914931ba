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
    """Parse text in which each line is a group of words that mean the same."""
    return [line.split() for line in text.strip().splitlines()]


VERBS = synonym_table("""
    list ls all enumerate browse see
    show get view see read display describe inspect info detail print fetch cat
    create add new make generate open publish post file register insert set store write
    update edit change modify rename set patch alter close reopen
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


def split_words(text: str) -> list[str]:
    return text.lower().translate(WORD_BREAKS).split()


def synonyms(word: str, table: list[list[str]] = VERBS) -> list[str]:
    """Return the words that mean the same as `word`, by default among verbs."""
    return [synonym for group in table if stem(word) in map(stem, group) for synonym in group]


class Index:
    """A search index: for each word, the commands that contain it and its weight in each."""

    def __init__(self, records: list[CommandRecord]) -> None:
        """Index the words in each command's name, summary and parameters.

        `weights[word][i]` is how much the word counts for the command `records[i]`.
        """
        self.records, self.size = records, len(records)
        self.weights: dict[str, dict[int, float]] = {}
        # Many commands share a parameter's text, so group by text and split each text only once.
        commands_by_text: dict[tuple[str, float], list[int]] = {}
        for position, record in enumerate(records):
            for entry in core.shown_arguments(core.argument_records(record)):
                commands_by_text.setdefault((entry["name"], PARAMETERS), []).append(position)
                commands_by_text.setdefault((entry["description"], PARAMETERS), []).append(position)
                for choice in entry.get("choiceNames") or entry.get("choices") or ():
                    commands_by_text.setdefault((str(choice), PARAMETERS), []).append(position)
        for weight, key in ((SUMMARY, "summary"), (NAME, "name"), (NAME, "tool")):
            for position, record in enumerate(records):
                commands_by_text.setdefault((str(record.get(key, "")), weight), []).append(position)
        # The texts were added from lowest to highest weight, so each word ends with its highest.
        for (text, weight), positions in commands_by_text.items():
            weights = dict.fromkeys(positions, weight)
            for word in split_words(text):
                self.weights.setdefault(word, {}).update(weights)
        self.stems = {word: stem(word) for word in self.weights}

    def matches(self, word: str, *, is_verb: bool) -> dict[str, float]:
        """Return the indexed words that a word of the query may mean, each with a confidence."""
        query_stem, synonym_stems = (
            stem(word),
            set(map(stem, synonyms(word, VERBS if is_verb else NOUNS))),
        )
        if word in QUESTION_WORDS:
            return {"list": BY_SYNONYM, "show": BY_SYNONYM / 2}
        confidences = {}
        for indexed_word, indexed_stem in self.stems.items():
            shorter, longer = sorted((query_stem, indexed_stem), key=len)
            if query_stem == indexed_stem:
                confidences[indexed_word] = 1.0
            elif indexed_stem in synonym_stems:
                confidences[indexed_word] = BY_SYNONYM
            elif len(shorter) >= 4 and longer.startswith(shorter):
                confidences[indexed_word] = BY_PREFIX
            elif len(shorter) > 1 and shorter[0] >= UNSPACED and shorter in longer:
                confidences[indexed_word] = BY_PREFIX
        return confidences

    def scores(self, matches: dict[str, float]) -> dict[int, float]:
        """Score the commands, by position, for one query word. A rare word counts for more."""
        best: dict[int, float] = {}
        for indexed_word, confidence in matches.items():
            for position, weight in self.weights.get(indexed_word, {}).items():
                best[position] = max(best.get(position, 0), weight * confidence)
        rarity = math.log(2 + self.size / (1 + sum(score > PARAMETERS for score in best.values())))
        return {position: score * rarity for position, score in best.items()}


def rank(index: Index, query: str) -> list[CommandRecord]:
    """Return the best few commands for a query.

    A verb alone matches only if the query has no noun.
    """
    if "".join(split_words(query)) == "whoami":
        query = "whoami get authenticated current user"
    words = list(dict.fromkeys(term for term in split_words(query) if term not in FILLER))[
        :MAX_QUERY_WORDS
    ]
    nouns = [word for word in words if not synonyms(word) and word not in QUESTION_WORDS]
    query_stems = set(map(stem, words))
    records, totals = index.records, dict[int, float]()
    candidates: set[int] = set()
    matched_words: set[str] = set()
    verb = next(filter(synonyms, words), None)  # a later one is most often a noun: "a file"
    for word in words:
        matches = index.matches(word, is_verb=word == verb)
        # No word counts twice: in "create file", `file` is not also a synonym of `create`.
        others = query_stems - {stem(word)}
        matches = {match: score for match, score in matches.items() if stem(match) not in others}
        matched_words.update(matches)
        scores = index.scores(matches)
        for position, score in scores.items():
            totals[position] = totals.get(position, 0) + score
        if word == words[0] and verb is None:  # "archive repository" may be `update --archived`
            for position, record in enumerate(records):
                is_named = not matches.keys().isdisjoint(split_words(record["name"]))
                if position in scores and record["name"].endswith("update") and not is_named:
                    totals[position] += scores[position]
        if word in nouns or not nouns:
            candidates.update(scores)

    def sort_key(position: int) -> tuple[float, int]:
        """Return a sort key.

        A command loses points for each word of its name that is not in the query.
        """
        unmatched_count = sum(
            word not in matched_words for word in split_words(records[position]["name"])
        )
        summary_stems = {
            stem(term) for term in split_words(records[position]["summary"]) if term not in FILLER
        }
        total = totals[position] * (EXACT_SUMMARY_BONUS if summary_stems == query_stems else 1)
        return -total * 0.85 ** (unmatched_count + ("deprecated" in records[position])), position

    return [records[position] for position in sorted(candidates, key=sort_key)[:SHOWN]]


def shortened(text: str, length: int) -> str:
    """Put text on one line, and cut it at a space with `...` if it is longer than `length`."""
    text = " ".join(text.split())
    return text if len(text) <= length else text[: length - 3].rpartition(" ")[0] + "..."


def heading(record: CommandRecord, name: str) -> str:
    """Return one line for a search result: its name, summary and any deprecation notice."""
    note = core.deprecation_notice(record.get("deprecated"))
    return core.join_nonempty(
        ": ", name, core.join_nonempty(" ", shortened(record["summary"], 100), note)
    )


def best_match_lines(record: CommandRecord) -> list[str]:
    """Return the lines that describe the best match: enough to call it."""
    lines = [heading(record, record["name"]), f"  {record['usage']}"]
    entries: list[ArgumentRecord] = [
        {**entry, "description": shortened(entry["description"], MAX_CARD_HELP)}
        for entry in core.argument_records(record)
        if "shared" not in entry and entry["name"] != "--yes"
    ]
    for form, description in core.rows_with_fields(record, entries):
        # Show an object's (indented) fields, and each row that says more than the usage line.
        if form[0] == " " or description not in ("", "(required)"):
            lines.append(f"  {form}  {description}".rstrip())
    if "confirm" in record:
        spared = record.get("confirmExcept")
        when = f", except with {spared}" if spared else f" {record['confirm']}"
        lines.append(f"  needs --yes{when}")
    lines += [f"  reads ${secret['name']}" for secret in record.get("secrets") or ()]
    if keys := core.result_keys(record):
        lines.append(f"  result: {shortened(', '.join(keys), 120)}")
    return lines


def no_match(index: Index, query: str, otherwise: str) -> str:
    """Return the advice for a query that matches no command."""
    groups = dict.fromkeys(record["name"].partition(" ")[0] for record in index.records)
    nouns = shortened(", ".join(groups), 400)
    advice = f"No command matches {core.quote(query)}. Try a verb and one of: {nouns}."
    verb = next(filter(synonyms, split_words(query)), "")
    names = verb and ", ".join(record["name"] for record in rank(index, verb))
    return core.join_nonempty(" ", advice, names and f"By `{verb}` alone: {names}.", otherwise)


def search(app: App, query: str, *, as_json: bool) -> object:
    """Run `help --search`: return the best command and other matches, as JSON data or text."""
    index = Index(app.argv_listing().shown().records)
    matches = rank(index, query)
    if not matches:
        advice = no_match(index, query, f"`{app.name} --help` lists what there is.")
        return {"best": None, "others": [], "hint": advice} if as_json else advice
    if as_json:
        return {
            "best": matches[0],
            "others": [
                {"name": other["name"], "summary": other["summary"]} for other in matches[1:]
            ],
        }
    others = [f"  {heading(record, record['name'])}" for record in matches[1:]]
    return "\n".join([*best_match_lines(matches[0]), *(["Or:", *others] if others else [])])


def intended_command(words: list[str], names: Iterable[str]) -> str | None:
    """Return the command that has these words in another order, as plurals, or with a synonym."""
    stems_by_typed_word = [
        {stem(word), *map(stem, synonyms(word))} for text in words for word in split_words(text)
    ]
    matching_names = []
    for name in names:
        name_stems = [stem(word) for word in split_words(name)]
        leading = stems_by_typed_word[: len(name_stems)]
        has_all_words = all(any(word in stems for stems in leading) for word in name_stems)
        if has_all_words and len(leading) == len(name_stems):
            matching_names.append(name)
    return max(matching_names, key=lambda name: len(split_words(name)), default=None)
