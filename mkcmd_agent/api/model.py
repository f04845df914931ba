"""An HTTP API as data, whether it came from `add --http` or from an OpenAPI document."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from mkcmd_agent.runtime.client.page_reply import ListLayout

Kind = Literal[
    "any",
    "text",
    "password",
    "base64",
    "integer",
    "number",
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

# A "maybe_page" is passed on as it comes, unless the caller asks for `--all`. A "value" that is
# "unpaginated" is passed on even if it links to a next page.
ReplyKind = Literal["value", "unpaginated", "page", "maybe_page", "stream", "file"]

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "QUERY")


@dataclass(frozen=True)
class ValueType:
    """The type of one input."""

    kind: Kind
    members: tuple["ValueType", ...] = ()  # a list's item, a dict's value, or a union's members
    choices: tuple[str | int, ...] = ()
    min: float | None = None  # of a number's value, or of a text's or list's length
    max: float | None = None
    pattern: str | None = None
    nullable: bool = False  # only for a list's item or a dict's value; an input has its own

    def walk(self) -> Iterator["ValueType"]:
        """Yield this type, and each type inside it."""
        yield self
        for member in self.members:
            yield from member.walk()

    def contains(self, kind: Kind) -> bool:
        return any(each.kind == kind for each in self.walk())


ANY, TEXT, FILE = ValueType("any"), ValueType("text"), ValueType("file")
PASSWORD = ValueType("password")


class Style(NamedTuple):
    """How a value is written in a URL, a header or a form. The fields are OpenAPI's."""

    name: str
    explode: bool
    allow_reserved: bool = False


def explodes_by_default(style_name: str) -> bool:
    return style_name in ("form", "cookie")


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
    style: Style | None = None  # if it is not the client's own for that location
    part_type: str | None = None  # its media type in a multipart body
    is_spread: bool = False  # a dict whose entries are sent as if each were an input
    from_file: bool = False  # it also gets a `--NAME-file` flag
    alias: tuple[str, ValueType] | None = None  # the document's name for a part of its type
    is_positional: bool = False  # its flag's name may be left out
    env: str | None = None  # the environment variable that may fill it
    name: str = ""  # of the Python parameter


class Pagination(NamedTuple):
    """How to ask for the next page of a list. The client's `By` classes explain the fields."""

    scheme: Literal["page", "offset", "cursor", "id", "unknown"]
    parameters: tuple[str, ...]  # only "unknown" may have several
    first: int | None = None
    key: str | None = None
    last_id: str | None = None
    before: str | None = None


@dataclass
class Endpoint:
    """One operation of an API, which becomes one command."""

    method: str
    path: str  # with placeholders, as `Api` takes it
    effect: Effect
    summary: str
    paragraphs: list[str] = field(default_factory=list)
    deprecated: bool = False
    base: str | None = None  # its own base path, relative to the API's
    auth: str | None = None  # the `word` of a credential that replaces the main one

    inputs: list[Input] = field(default_factory=list)
    body: BodyKind | None = None
    content_type: str | None = None  # if it is not the usual one for that kind of body
    is_body_optional: bool = False  # without any field, no body is sent
    clearable: list[str] = field(default_factory=list)  # the fields that may be sent as null
    hidden_keys: list[str] = field(default_factory=list)  # of passwords inside JSON values

    reply: ReplyKind = "value"
    accept: str | None = None
    pagination: Pagination | None = None
    layout: ListLayout = ListLayout()
    columns: list[str] = field(default_factory=list)

    # The names of those of `own_flags` whose usual name belongs to an input.
    renamed_flags: dict[str, str] = field(default_factory=dict)

    @property
    def is_list(self) -> bool:
        return self.reply == "page"

    @property
    def downloads(self) -> bool:
        return self.reply == "file"

    def own_flags(self) -> list[str]:
        """Return the parameters that the command needs for itself, such as `dry_run`."""
        wanted = {
            "output": self.downloads,
            "clear": bool(self.clearable),
            "all": self.reply in ("page", "maybe_page"),
            "dry_run": self.effect != "read",
            "yes": self.effect == "destroy",
        }
        return [name for name, is_wanted in wanted.items() if is_wanted]

    def own_name(self, flag: str) -> str:
        return self.renamed_flags.get(flag, flag)


class Credential(NamedTuple):
    """A secret that the setup sends."""

    word: str  # the end of the names of its parameter and its environment variable
    help: str
    location: Literal["header", "query", "cookie"]
    api_name: str
    scheme: str | None = None  # what precedes it in an Authorization header, such as "Bearer"
    is_alternative: bool = False  # it takes another's header, for the operations that need it

    @property
    def name(self) -> str:
        return f"api_{self.word}"

    def variable(self, prefix: str) -> str:
        return f"{prefix}_{self.word.upper()}"


BEARER = Credential("token", "The API's token.", "header", "Authorization", "Bearer")
BASIC = Credential("token", "The login, as user:password.", "header", "Authorization", "Basic")


class Access(NamedTuple):
    """Where an API is, and how to authenticate."""

    url: str = ""  # empty if the document does not say
    base_path: str = ""
    credentials: tuple[Credential, ...] = (BEARER,)
