"""An HTTP API as data, whether it came from `add --http` or from an OpenAPI document."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Kind = Literal[
    "any",
    "text",
    "integer",
    "float",
    "decimal",
    "boolean",
    "date",
    "datetime",
    "file",
    "choice",
    "list",
    "dict",
    "union",
]
Location = Literal["path", "query", "header", "cookie", "field", "body"]
Effect = Literal["read", "write", "destroy"]
BodyKind = Literal["fields", "json", "form", "multipart", "content"]  # the keywords of `Api`

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")


@dataclass(frozen=True)
class ValueType:
    """The type of one input."""

    kind: Kind
    members: tuple["ValueType", ...] = ()  # a list's item, a dict's value, or a union's members
    choices: tuple[str | int, ...] = ()
    min: float | None = None  # of a number's value, or of a text's or list's length
    max: float | None = None
    pattern: str | None = None
    nullable: bool = False  # only for a dict's value; an input has its own

    def walk(self) -> Iterator["ValueType"]:
        """Yield this type, and each type inside it."""
        yield self
        for member in self.members:
            yield from member.walk()

    def contains(self, kind: Kind) -> bool:
        return any(each.kind == kind for each in self.walk())

    @property
    def first_kind(self) -> Kind:
        """Its kind; for a union, the kind of the first member."""
        return self.members[0].kind if self.kind == "union" else self.kind


ANY, TEXT, FILE = ValueType("any"), ValueType("text"), ValueType("file")


@dataclass
class Input:
    """One parameter or body field of an endpoint, which becomes a parameter of its command."""

    api_name: str
    location: Location
    type: ValueType
    required: bool
    help: str = ""
    sample: list[str] | None = None  # its values in an example; None if we know none that is valid
    nullable: bool = False
    default: str | float | None = None  # only a required input has one, which is then sent
    is_constant: bool = False  # `default` is its only valid value, so it needs no flag
    as_json: bool = False  # it is sent as JSON text
    separator: str | None = None  # a list is sent as one text, with this between its items
    is_spread: bool = False  # a dict whose entries are sent as if each were an input
    from_file: bool = False  # it also gets a `--NAME-file` flag
    alias: tuple[str, ValueType] | None = None  # the document's name for a part of its type
    name: str = ""  # of the Python parameter


class Pagination(NamedTuple):
    """How to ask for the next page of a list."""

    scheme: Literal["page", "offset", "cursor", "id"]
    parameter: str
    first: int | None = None  # the first page's number or the first offset, if the document says
    before: str | None = None  # by id: the parameter that asks for earlier ids
    id_key: str = "id"


@dataclass
class Endpoint:
    """One operation of an API, which becomes one command."""

    method: str
    path: str  # with placeholders, as `Api` takes it
    effect: Effect
    summary: str
    paragraphs: list[str] = field(default_factory=list)
    inputs: list[Input] = field(default_factory=list)
    body: BodyKind | None = None
    content_type: str | None = None  # if it is not the usual one for that kind of body
    is_list: bool = False  # its command returns a `Page`
    pagination: Pagination | None = None
    items_key: str | None = None  # where the list is in the reply
    downloads: bool = False
    deprecated: bool = False

    def own_flags(self) -> set[str]:
        """Return the parameter names that the command needs for itself, such as `dry_run`."""
        wanted = {
            "all": self.is_list,
            "output": self.downloads,
            "dry_run": self.effect != "read",
            "no_dry_run": self.effect != "read",
            "no_all": self.is_list,
            "yes": self.effect == "destroy",
        }
        return {name for name, is_wanted in wanted.items() if is_wanted}


class Credential(NamedTuple):
    """A secret that the setup sends with each request."""

    word: str  # the end of the names of its parameter and its environment variable
    help: str
    location: Literal["header", "query", "cookie"]
    api_name: str
    scheme: str | None = None  # what precedes it in an Authorization header, such as "Bearer"

    @property
    def name(self) -> str:
        return f"api_{self.word}"


BEARER = Credential("token", "The API's token.", "header", "Authorization", "Bearer")
BASIC = Credential("token", "The login, as user:password.", "header", "Authorization", "Basic")


class Access(NamedTuple):
    """Where an API is, and how to authenticate."""

    url: str = ""  # empty if the document does not say
    base_path: str = ""
    credentials: tuple[Credential, ...] = (BEARER,)
