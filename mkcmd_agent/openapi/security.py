"""Where the API is, and the credentials that it takes."""

import re
from collections import Counter
from contextlib import suppress
from urllib.parse import urlsplit

from mkcmd_agent.codegen.endpoints import python_stem
from mkcmd_agent.codegen.http_setup import BEARER, Access, Credential
from mkcmd_agent.codegen.quoting import python_string
from mkcmd_agent.openapi.document import Document, Node, Unsupported, as_list, as_node, text_of
from mkcmd_agent.openapi.operations import Operation

TOKEN_NAMES = {"token", "access_token", "authorization"}
BASIC = Credential("token", "The login, as user:password.", "header", "Authorization", "basic({})")


class Security:
    def __init__(self, document: Document, operations: list[Operation]) -> None:
        self.document, self.operations = document, operations
        root = document.root
        declared = root.get("securityDefinitions") or as_node(root.get("components")).get(
            "securitySchemes"
        )
        self.schemes: dict[str, Credential] = {}
        for name, scheme in as_node(declared).items():
            try:
                if credential := credential_of(name, document.resolved(scheme)):
                    self.schemes[name] = credential
            except Unsupported:
                pass  # it is in another file; the setup can be edited
        self.names = TOKEN_NAMES | {python_stem(each.wire) for each in self.schemes.values()}
        self.parameters: list[Node] = []
        for operation in operations:
            with suppress(Unsupported):
                self.parameters += operation.declared_parameters()
        self.uses = Counter(python_stem(each["name"]) for each in self.parameters)
        self.servers = self.main_servers()

    def is_credential(self, name: str, place: str, about: Node, *, is_required: bool) -> bool:
        """A `token` may also be a cursor, or one that the call cannot do without: a device's."""
        stem, text = python_stem(name), text_of(about.get("description"))
        if stem not in self.names or re.search(r"(?i)\bpag(e|ing|inat)|continuation", text):
            return False
        places = {each.place for each in self.schemes.values() if python_stem(each.wire) == stem}
        is_known = place in (*places, "header") or stem in ("access_token", "authorization")
        says_so = re.search(r"(?i)\bo?auth|\b(api|access) (token|key)|\bscope", text)
        is_common = self.uses[stem] > 1 and self.uses[stem] * 2 >= len(self.operations)
        return is_known or is_common or bool(says_so) or not is_required

    def access(self) -> Access:
        url = self.servers[0] if self.servers else ""
        try:
            parts = urlsplit(url)
        except ValueError:
            return Access(credentials=self.credentials())
        if parts.scheme in ("http", "https") and parts.netloc and not re.search(r"[{}@]", url):
            return Access(url, "", self.credentials())
        path = "" if "{" in parts.path else parts.path.strip("./")
        return Access("", path and f"/{path}", self.credentials())

    def main_servers(self) -> list[str]:
        """The document's; if it names none, those that most operations do."""
        root = self.document.root
        if self.document.is_swagger:
            host, path = text_of(root.get("host")), text_of(root.get("basePath")).rstrip("/")
            schemes = as_list(root.get("schemes"))
            scheme = "http" if "http" in schemes and "https" not in schemes else "https"
            return [f"{scheme}://{host}/{path.lstrip('/')}".rstrip("/") if host else path]
        own = Counter(tuple(own_servers(each)) for each in self.operations)
        return urls_of(root) or list(own.most_common(1)[0][0] if own else ())

    def require_main_server(self, operation: Operation) -> None:
        own = own_servers(operation)
        if own and not set(own) & set(self.servers):
            raise Unsupported(f"it is on another server, {own[0][:200]}, and credentials go to one")

    def credentials(self) -> tuple[Credential, ...]:
        """The main one, and each other that some operation cannot do without."""
        options = [self.options_of(each) for each in self.operations]
        usable = Counter(name for each in options for name in set().union(*each))
        if not self.schemes:
            return (self.undeclared_token() or BEARER,)
        most = max(usable.values(), default=0)
        main = min(self.schemes, key=lambda n: (usable[n] * 2 < most, rank(self.schemes[n])))
        chosen = {main: self.schemes[main]}
        for alternatives in options:
            fewest = min(alternatives, key=lambda o: (len(o - chosen.keys()), -len(o)), default=())
            for name in sorted(fewest):
                other = self.schemes[name]._replace(word=python_stem(name) or "key")
                if all(not is_rival(other, each) for each in chosen.values()):
                    chosen[name] = other
        return tuple(chosen.values())

    def options_of(self, operation: Operation) -> list[set[str]]:
        """Each is the schemes that must go together."""
        listed = as_list(operation.node.get("security", self.document.root.get("security")))
        return [as_node(each).keys() & self.schemes.keys() for each in listed]

    def undeclared_token(self) -> Credential | None:
        """A document with no scheme may have most operations ask for a token as a parameter."""
        found = Counter(
            credential_of("", each | {"type": "apiKey"})
            for each in self.parameters
            if self.is_credential(each["name"], each["in"], each, is_required=True)
        )
        return next((c for c, n in found.most_common(1) if n * 2 >= len(self.operations)), None)


def is_rival(one: Credential, other: Credential) -> bool:
    same_place = (one.place, one.wire.lower()) == (other.place, other.wire.lower())
    return same_place or one.word in (other.word, "url")


def rank(credential: Credential) -> int:
    """A token in a header is best: a query ends up in logs."""
    if credential.encoding.startswith("bearer"):
        return 0
    is_extra = re.search(r"(?i)otp|sudo|imperson|\bapp|client|account|user", credential.wire)
    if credential.place == "header" and credential != BASIC:
        return 4 if is_extra else 1
    return 2 if credential == BASIC else 3


def credential_of(name: str, scheme: Node) -> Credential | None:
    kind, wire = text_of(scheme.get("type")), text_of(scheme.get("name"))
    if kind == "basic" or text_of(scheme.get("scheme")).lower() == "basic":
        return BASIC
    if kind in ("http", "oauth2", "openIdConnect"):
        return with_scheme(text_of(scheme.get("scheme")))
    place = scheme.get("in")
    if kind != "apiKey" or not re.fullmatch(r"[!-~]+", wire):
        return None
    if place == "header" and wire.lower() == "authorization":
        about = text_of(scheme.get("description"))
        if said := re.search(r"""(?i)["'`](bearer|token|bot|key|apikey|api-key)\b[ "'`]""", about):
            return with_scheme(said[1])
        if said := re.search(r"(?i)\bbearer|\bbot", f"{name} {about}"):
            return with_scheme(said[0].title())
    is_known = place in ("header", "query", "cookie")
    return Credential("token", "The API's key.", place, wire) if is_known else None  # type: ignore[arg-type]


def with_scheme(word: str) -> Credential:
    if word.lower() in ("", "bearer") or not re.fullmatch(r"[A-Za-z-]+", word):
        return BEARER
    return BEARER._replace(encoding=f"bearer({{}}, {python_string(word)})")


def own_servers(operation: Operation) -> list[str]:
    return urls_of(operation.node) or urls_of(operation.item)


def urls_of(node: Node) -> list[str]:
    """With each variable at its default."""
    urls = []
    for server in map(as_node, as_list(node.get("servers"))):
        url = text_of(server.get("url"))
        for name, variable in as_node(server.get("variables")).items():
            url = url.replace(f"{{{name}}}", text_of(as_node(variable).get("default")))
        urls.append(url.strip().rstrip("/"))
    return urls
