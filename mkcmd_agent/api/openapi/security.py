"""The credentials that an API takes, and which of them each operation needs."""

import re
from collections import Counter
from contextlib import suppress

from mkcmd_agent.api.model import BASIC, BEARER, Credential
from mkcmd_agent.api.openapi.document import Document, Node, Unsupported, as_list, as_node, text_of
from mkcmd_agent.api.openapi.operations import Operation
from mkcmd_agent.api.parameter_names import snake_case

TOKEN_NAMES = {"token", "access_token", "authorization"}
KEY_NAMES = {"api_key", "apikey", "x_api_key", "auth_token", "x_auth_token", "client_secret"}
# HTTP schemes that answer a challenge or sign each request, where we could only send fixed text.
COMPUTED_SCHEMES = r"digest|negotiate|ntlm|hoba|mutual|scram.*|dpop|oauth|aws4.*|hawk|signature"


class Security:
    def __init__(self, document: Document, operations: list[Operation]) -> None:
        self.document, self.operations = document, operations
        components = as_node(document.root.get("components"))
        declared = document.root.get("securityDefinitions") or components.get("securitySchemes")
        self.schemes: dict[str, Credential] = {}
        self.unsupported: dict[str, str] = {}  # by name: what kind of scheme it is
        for name, scheme in as_node(declared).items():
            with suppress(Unsupported):  # it is in another file; the setup can be edited
                self.add_scheme(name, document.resolved(scheme))
        self.key_names = KEY_NAMES | {snake_case(each.api_name) for each in self.schemes.values()}
        self.parameters: list[Node] = []
        for operation in operations:
            with suppress(Unsupported):
                self.parameters += operation.declared_parameters
        self.uses = Counter(snake_case(each["name"]) for each in self.parameters)
        self.chosen = self.choose_credentials()

    def add_scheme(self, name: str, scheme: Node) -> None:
        kind, word = text_of(scheme.get("type")), text_of(scheme.get("scheme"))
        if kind == "mutualTLS":
            self.unsupported[name] = "mutual TLS"
        elif kind == "http" and re.fullmatch(COMPUTED_SCHEMES, word.lower()):
            self.unsupported[name] = f"{word.lower()} authentication"
        elif credential := credential_of(name, scheme):
            self.schemes[name] = credential

    @property
    def credentials(self) -> tuple[Credential, ...]:
        return tuple(self.chosen.values())

    def sends(self, name: str, location: str) -> bool:
        """Whether the setup sends this parameter."""
        return any(place_of(each) == place(location, name) for each in self.credentials)

    def is_secret(self, name: str, declaration: Node, *, is_required: bool) -> bool:
        """Whether a parameter holds a credential. One named `token` may be a cursor instead."""
        stem, text = snake_case(name), text_of(declaration.get("description"))
        if re.search(r"(?i)\bpag(e|ing|inat)|continuation", text):
            return False
        if stem != "token":
            return stem in TOKEN_NAMES | self.key_names
        says_so = re.search(r"(?i)\bo?auth|\b(api|access) (token|key)|\bscope", text)
        return is_required or bool(says_so)

    def repeats_the_token(self, name: str) -> bool:
        """Whether most operations have this parameter, as another way to give the API's token."""
        stem = snake_case(name)
        is_common = self.uses[stem] > 1 and self.uses[stem] * 2 >= len(self.operations)
        return stem in TOKEN_NAMES and is_common and bool(self.schemes)

    def alternative_for(self, operation: Operation) -> str | None:
        """Return the `word` of the credential that an operation needs in place of the main one."""
        options = self.options_of(operation)
        if not options:
            names = [name for each in self.requirements(operation) for name in each]
            if kinds := [self.unsupported[name] for name in names if name in self.unsupported]:
                raise Unsupported(f"it needs {kinds[0]}, which is not supported")
        words = [
            [self.chosen[name].word for name in sorted(option) if self.chosen[name].is_alternative]
            for option in options
            if option <= self.chosen.keys()
        ]
        return min(words, key=len)[0] if words and all(words) else None

    def choose_credentials(self) -> dict[str, Credential]:
        """Return the main credential, and each other one that some operation requires."""
        if not self.schemes:
            return {} if self.unsupported else {"": self.undeclared_token() or BEARER}
        all_options = [self.options_of(each) for each in self.operations]
        usable = Counter(name for options in all_options for name in set().union(*options))
        most = max(usable.values(), default=0)
        main = min(self.schemes, key=lambda n: (usable[n] * 2 < most, rank(self.schemes[n])))
        chosen = {main: self.schemes[main]}
        for options in all_options:
            fewest = min(options, key=lambda o: (len(o - chosen.keys()), -len(o)), default=set())
            for name in sorted(fewest - chosen.keys()):
                credential, word = self.schemes[name], snake_case(name) or "key"
                while word in ("url", *(each.word for each in chosen.values())):
                    word = f"other_{word}"
                has_taken_place = place_of(credential) in map(place_of, chosen.values())
                if credential.location == "header" or not has_taken_place:
                    chosen[name] = credential._replace(word=word, is_alternative=has_taken_place)
        return chosen

    def requirements(self, operation: Operation) -> list[Node]:
        declared = operation.node.get("security", self.document.root.get("security"))
        return list(map(as_node, as_list(declared)))

    def options_of(self, operation: Operation) -> list[set[str]]:
        """Return the supported ways to authenticate an operation, each as a set of schemes."""
        return [
            each.keys() & self.schemes.keys()
            for each in self.requirements(operation)
            if each.keys().isdisjoint(self.unsupported)
        ]

    def undeclared_token(self) -> Credential | None:
        """Return the token that most operations take as a parameter, if no scheme is declared."""
        counts = Counter(
            credential_of("", each | {"type": "apiKey"})
            for each in self.parameters
            if snake_case(each["name"]) in TOKEN_NAMES
            and self.is_secret(each["name"], each, is_required=each.get("required") is True)
        )
        token, count = next(iter(counts.most_common(1)), (None, 0))
        return token if count * 2 >= len(self.operations) else None


def place(location: str, name: str) -> tuple[str, str]:
    return location, name.lower() if location == "header" else name


def place_of(credential: Credential) -> tuple[str, str]:
    return place(credential.location, credential.api_name)


def rank(credential: Credential) -> int:
    """Return a sort key for credentials. A header is best, since a query ends up in logs."""
    if credential.scheme and credential != BASIC:
        return 0
    is_extra = re.search(r"(?i)otp|sudo|imperson|\bapp|client|account|user", credential.api_name)
    if credential.location == "header" and credential != BASIC:
        return 4 if is_extra else 1
    return 2 if credential == BASIC else 3


def credential_of(name: str, scheme: Node) -> Credential | None:
    """Return the credential for a security scheme, or None if we cannot send it.

    An API key in the Authorization header may need a prefix, which only its description gives.
    """
    kind, api_name = text_of(scheme.get("type")), text_of(scheme.get("name"))
    if kind == "basic" or text_of(scheme.get("scheme")).lower() == "basic":
        return BASIC
    if kind in ("http", "oauth2", "openIdConnect"):
        return authorization_credential(text_of(scheme.get("scheme")))
    location = scheme.get("in")
    if kind != "apiKey" or not re.fullmatch(r"[!-~]+", api_name):
        return None
    if location == "header" and api_name.lower() == "authorization":
        description = text_of(scheme.get("description"))
        if match := re.search(
            r"""(?i)["'`](bearer|token|bot|key|apikey|api-key)\b[ "'`]""", description
        ):
            return authorization_credential(match[1])
        if match := re.search(r"(?i)\bbearer|\bbot", f"{name} {description}"):
            return authorization_credential(match[0].title())
    is_known = location in ("header", "query", "cookie")
    return Credential("token", "The API's key.", location, api_name) if is_known else None  # type: ignore[arg-type]


def authorization_credential(word: str) -> Credential:
    if word.lower() in ("", "bearer") or not re.fullmatch(r"[A-Za-z-]+", word):
        return BEARER
    return BEARER._replace(scheme=word)
