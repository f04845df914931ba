"""Where the API is, and the credentials that it takes."""

import re
from collections import Counter
from contextlib import suppress
from urllib.parse import urlsplit

from mkcmd_agent.api.model import BASIC, BEARER, Access, Credential
from mkcmd_agent.api.openapi.document import Document, Node, Unsupported, as_list, as_node, text_of
from mkcmd_agent.api.openapi.operations import Operation
from mkcmd_agent.api.parameter_names import snake_case

TOKEN_NAMES = {"token", "access_token", "authorization"}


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
        self.names = TOKEN_NAMES | {snake_case(each.api_name) for each in self.schemes.values()}
        self.parameters: list[Node] = []
        for operation in operations:
            with suppress(Unsupported):
                self.parameters += operation.declared_parameters
        self.uses = Counter(snake_case(each["name"]) for each in self.parameters)
        self.servers = self.main_servers()

    def is_credential(
        self, name: str, location: str, description: Node, *, is_required: bool
    ) -> bool:
        """Whether a parameter carries the API's token.

        One named `token` may instead be a cursor, or data.
        """
        stem, text = snake_case(name), text_of(description.get("description"))
        if stem not in self.names or re.search(r"(?i)\bpag(e|ing|inat)|continuation", text):
            return False
        locations = {
            each.location for each in self.schemes.values() if snake_case(each.api_name) == stem
        }
        is_known = location in (*locations, "header") or stem in ("access_token", "authorization")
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
        """Return the document's server URLs. If it has none, those that most operations name."""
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
            raise Unsupported(
                f"it is on another server, {own[0][:200]}, which must not get the credentials"
            )

    def credentials(self) -> tuple[Credential, ...]:
        """Return the main credential, and each other one that some operation requires."""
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
                other = self.schemes[name]._replace(word=snake_case(name) or "key")
                if all(not conflicts(other, each) for each in chosen.values()):
                    chosen[name] = other
        return tuple(chosen.values())

    def options_of(self, operation: Operation) -> list[set[str]]:
        """Return the ways to authenticate an operation.

        Each is a set of schemes that go together.
        """
        listed = as_list(operation.node.get("security", self.document.root.get("security")))
        return [as_node(each).keys() & self.schemes.keys() for each in listed]

    def undeclared_token(self) -> Credential | None:
        """Return the token that most operations take as a parameter, in a document with
        no schemes.
        """
        found = Counter(
            credential_of("", each | {"type": "apiKey"})
            for each in self.parameters
            if self.is_credential(each["name"], each["in"], each, is_required=True)
        )
        return next((c for c, n in found.most_common(1) if n * 2 >= len(self.operations)), None)


def conflicts(one: Credential, other: Credential) -> bool:
    """Whether two credentials would use the same header, or the same environment variable."""
    same_place = (one.location, one.api_name.lower()) == (other.location, other.api_name.lower())
    return same_place or one.word in (other.word, "url")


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


def own_servers(operation: Operation) -> list[str]:
    return urls_of(operation.node) or urls_of(operation.item)


def urls_of(node: Node) -> list[str]:
    """Return the server URLs of a document, path or operation, with each variable at
    its default.
    """
    urls = []
    for server in map(as_node, as_list(node.get("servers"))):
        url = text_of(server.get("url"))
        for name, variable in as_node(server.get("variables")).items():
            url = url.replace(f"{{{name}}}", text_of(as_node(variable).get("default")))
        urls.append(url.strip().rstrip("/"))
    return urls
