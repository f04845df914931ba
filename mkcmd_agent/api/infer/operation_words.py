"""The nouns and the verb in an operation's path and operationId."""

import re

from mkcmd_agent.api.infer.effects import (
    ALSO_NOUNS,
    DATA_NOUNS,
    DESTROYING,
    NEUTRAL,
    OVERWRITING,
    READING,
    READING_METHODS,
    VERBS,
    WRITING,
    effect_of,
    first_verb,
    further_verbs,
)
from mkcmd_agent.api.model import Effect, Endpoint
from mkcmd_agent.api.openapi.document import text_of
from mkcmd_agent.api.openapi.operations import Operation
from mkcmd_agent.project.names import dashed, words_in

PARAMETER = "{}"  # stands for any `{parameter}` in a path
EXTENSIONS = r"\.(json|xml|ya?ml|php|aspx?|do)$"
FILE_NAME = (
    r"[^.]*\.(png|svg|jpg|gif|csv|txt|html|gpg|pub|pem|zip|pdf|diff|patch|rss|ics|aac|m3u8|mp[34])"
)
SAME_VERBS = dict.fromkeys(["edit", "modify", "patch", "change"], "update")
SAME_VERBS |= dict.fromkeys(["retrieve", "fetch", "show", "view", "describe", "read"], "get")
SAME_VERBS["inspect"] = "get"
METHOD_VERBS = {"POST": "create", "PUT": "update", "PATCH": "update", "HEAD": "head"}
PLAIN_VERBS = {None, "create", "update", "set", "get", "list"}
NEVER_NOUNS = set("activate cancel deactivate disable enable logout reset restart stop".split())
MAKING = {"create", "creates", "add", "adds", "upload", "uploads"}
SEARCHING = {"list", "search", "filter", "find"}
NOUNS_THAT_READ = {"info", "history", "identity", "status", "me", "version", "test"}


def singular(word: str) -> str:
    if word.endswith("ies"):
        return f"{word[:-3]}y"
    if re.search(r"(ss|[sc]h|x|tus|ias)es$", word):
        return word[:-2]
    return word if re.search(r"(ss|us|is|ias|dns|tls|^os)$", word) else word.removesuffix("s")


def is_plural(word: str) -> bool:
    return singular(word) != word


def segments_of(path: str) -> tuple[list[str], bool]:
    """Split a path into dashed words.

    Also return whether it ends in an RPC name, as `/chat.delete` does.
    """
    segments: list[str] = []
    is_rpc = False
    for segment in re.sub(EXTENSIONS, "", re.split(r"[?#]", path)[0]).split("/"):
        if "{" in segment:
            parts = [PARAMETER, *re.findall(r"\}:(\w+)$", segment)]
        else:
            is_whole = re.fullmatch(rf"v?[\d.]+|{FILE_NAME}", segment)
            parts = [segment] if is_whole else re.split(r"[.:]", segment.strip(".:"))
        is_rpc = len(parts) > 1 if segment else is_rpc
        segments += filter(None, (p if p == PARAMETER else dashed(p) for p in parts))
    if segments[1:][-1:] == ["json"]:  # a format, as in `/containers/json`
        segments.pop()
    return segments, is_rpc and segments[-1:] not in ([], [PARAMETER])


class OperationWords:
    """The words that describe one operation, from which its name and its effect are inferred."""

    def __init__(self, operation: Operation, *, is_alone: bool) -> None:
        """`is_alone` means that no other method has the same path."""
        self.operation, self.method, self.is_alone = operation, operation.method, is_alone
        self.segments, self.is_rpc = segments_of(operation.path_for_naming())
        self.ends_open = self.segments[-1:] == [PARAMETER]
        # FastAPI ends each id with the path and the method.
        ending = re.sub(r"\W", "_", f"{operation.path}_{operation.method.lower()}")
        self.id_words = words_in(operation.id.rpartition("/")[2].removesuffix(ending))
        self.summary_words = words_in(text_of(operation.node.get("summary"))[:200])
        self.last = next((each for each in reversed(self.segments) if each != PARAMETER), "")
        first, *_, final = self.last.split("-") * 2
        is_stored = first == final and not is_alone  # what a PUT writes, a GET reads
        is_data = final in DATA_NOUNS or (is_stored and self.summary_words[:1] == ["get"])
        self.is_noun_phrase = self.method == "GET" and first in ALSO_NOUNS and is_data
        self.id_verb = self.verb_in_id()
        self.id_verb = None if self.is_noun_phrase and self.id_verb == first else self.id_verb
        self.is_action = not self.is_noun_phrase and self.last_is_action()

    def verb_in_id(self) -> str | None:
        """Return the verb at the start or the end of the operationId.

        A noun of the path is no verb.
        """
        words = [word for each in self.segments for word in each.split("-")]
        stems = {singular(word)[:5] for word in words if word not in self.last.split("-")}
        stems |= {singular(word)[:5] for word in words if is_plural(word)}
        opening = [word for word in self.id_words if word != "current"][:2]
        opening.sort(key=lambda word: word not in READING)
        verbs = [word for word in opening + self.id_words[-1:] if word in VERBS]
        sure = [word for word in verbs if word in READING | DESTROYING or word[:5] not in stems]
        likely = [word for word in verbs if word in opening and self.method != "GET"]
        verb = next(iter(sure + likely), None)
        if verb and {"create", "update"} <= set(self.id_words):
            return "set"
        return None if verb in ("post", "put") else verb

    def last_is_action(self) -> bool:
        """Whether the path's last word is an action, such as `merge`, rather than a resource."""
        words = self.last.split("-")
        if self.is_rpc or (self.last in DESTROYING and not self.id_says_it_reads()):
            return True
        if self.id_verb in words and (len(words) == 1 or self.is_alone):
            return True
        if self.ends_open or self.method == "DELETE":
            return False
        if not self.is_alone:
            return self.last in VERBS and self.method == "POST"
        if len(words) > 1:
            opens_with_verb = words[0] in VERBS and not is_plural(self.last)
            sure_verbs = {"POST": WRITING - ALSO_NOUNS, "GET": {"list"}}.get(self.method, ())
            if opens_with_verb and words[0] in sure_verbs:
                return True
            return not self.id_verb and (opens_with_verb or not DESTROYING.isdisjoint(words))
        if self.method in READING_METHODS:
            is_verb = self.last in VERBS and not self.id_says_it_reads()
            return is_verb or self.last in READING | NEUTRAL
        # A verb that no list has, as in `POST /swarm/init`: the id has it, and no other verb.
        is_only_verb = self.last in self.id_words and not self.id_verb and not is_plural(self.last)
        is_only_verb &= "post" not in self.id_words and not MAKING & set(self.summary_words[:1])
        opens_summary = [singular(word) for word in self.summary_words[:1]] == words
        return self.last in VERBS or (self.method == "POST" and (is_only_verb or opens_summary))

    def id_says_it_reads(self) -> bool:
        """Whether the operationId says that this only reads.

        `getUsersDelete` merely repeats the path.
        """
        repeats = self.id_verb == "get" and self.last in DESTROYING | NEVER_NOUNS
        return self.method in READING_METHODS and self.id_verb in READING and not repeats

    def effect(self) -> Effect:
        action = self.last.split("-") if self.is_action else []
        verbs = [singular(word) for word in self.summary_words[:1]]
        verbs += action if first_verb(action) not in READING else []
        destroying = [word for word in verbs if word in DESTROYING | OVERWRITING]
        destroying = [
            w for w in destroying if w in DESTROYING or self.method not in READING_METHODS
        ]
        effect = effect_of(
            self.method, action, destroying, [self.id_verb or ""], *self.further_verbs()
        )
        if effect == "read" and self.is_rpc:  # in an RPC API, GET does not imply a read
            looks = set(action) & (READING | NEUTRAL | NOUNS_THAT_READ)
            return "read" if looks or is_plural(self.last) else "write"
        return effect

    def further_verbs(self) -> list[list[str]]:
        return further_verbs(self.last.split("-")) + further_verbs(self.id_words)

    def only_searches(self) -> bool:
        """Whether its verb is list, search, filter or find, and nothing says that it writes."""
        last_words = [] if self.ends_open else self.last.split("-")
        verbs = [*last_words[:1], *last_words[-1:], self.id_verb, *self.id_words[:1]]
        others = [*map(singular, self.summary_words[:1]), self.id_verb, first_verb(last_words)]
        others += [verb for [verb] in self.further_verbs() + further_verbs(self.summary_words[:3])]
        return not SEARCHING.isdisjoint(verbs) and (WRITING | DESTROYING).isdisjoint(others)

    def verb(self, endpoint: Endpoint | None, *, has_items: bool) -> str:
        """Return the verb for a path that ends in a resource.

        `has_items` means that `PATH/{id}` exists.
        """
        verb = SAME_VERBS.get(self.id_verb or "", self.id_verb)
        if self.method == "GET" and verb in (None, "get", "find", "list"):
            if endpoint and endpoint.downloads:
                return "download"
            is_list = bool(endpoint and endpoint.is_list)
            if self.ends_open:
                return "list" if is_list and verb == "list" else "get"
            is_list |= verb == "list" or (has_items and is_plural(self.last))
            return "list" if is_list else "get"
        if self.method == "POST" and self.ends_open and verb is None and self.summary_words:
            verb = singular(self.summary_words[0])  # a POST to one item seldom creates it
            verb = SAME_VERBS.get(verb, verb) if verb in VERBS - READING - {"post"} else None
        if self.method == "PUT" and "patch" in self.operation.item and verb in (None, "update"):
            return "replace"
        if self.method == "DELETE" and verb in (*PLAIN_VERBS, "destroy", "remove"):
            return f"un{self.last}" if f"un{self.last}" in VERBS else "delete"
        if self.method == "PUT" and not verb and self.ends_open and endpoint and not endpoint.body:
            return "add"
        if self.method in ("HEAD", "OPTIONS", "TRACE") or verb is None:
            return METHOD_VERBS.get(self.method, self.method.lower())
        return "update" if verb == "get" and self.method in ("PUT", "PATCH") else verb
