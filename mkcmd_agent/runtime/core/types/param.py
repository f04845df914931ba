"""`Param` and `Flag`, which an author puts inside `Annotated`."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, Never


class Param:
    """Describes a parameter, for the command line and MCP alike: `Annotated[int, Param(min=1)]`.

    Args:
        help: The help text. It replaces the parameter's entry in the docstring.
        min: The lowest number or date, or the shortest length of a text or list.
        max: The highest number or date, or the longest length of a text or list.
        pattern: A regular expression that a text or path must match.
        env: The environment variable to read when the caller does not give the parameter.
        secret: Read it only from `env`, and hide its value in errors and logs.
        mcp: False leaves it out of the MCP tool. True adds a parameter that would be left out.
        parse: A function that converts the caller's text, for a type that is not supported.
        path: For a str: treat it as a Path is treated, but keep its spelling, such as a final `/`.
    """

    def __init__(
        self,
        help: str | None = None,
        min: Any = None,
        max: Any = None,
        pattern: str | None = None,
        env: str | None = None,
        secret: bool = False,
        mcp: bool | None = None,
        parse: Callable[[str], object] | None = None,
        path: bool = False,
        **unknown: Never,
    ) -> None:
        if unknown:
            raise TypeError(
                f"Param has no `{next(iter(unknown))}`; a default goes in the signature, as in"
                " `n: int = 3`, and a flag's name in Flag(...)"
            )
        self.help = help
        self.min = min
        self.max = max
        self.pattern = pattern
        self.env = env
        self.secret = secret or None  # None does not override the Param of a type alias
        self.mcp = mcp
        self.parse = parse
        self.path = path or None


class Flag:
    """Describes how a parameter is written on the command line. MCP ignores it.

    Use it inside `Annotated`, as in `Annotated[bool, Flag(short="n")]`.

    Args:
        name: The long flag, if it differs from the parameter's name.
        short: A one-letter flag.
        aliases: More long flags for the same parameter.
        default: A default that applies only on the command line.
        required: Whether the command line must give it, even if it has a default.
        from_file: Also accept `--NAME-file PATH`, which reads the value from a file or stdin.
        count: For an int: count how often the flag is given, as in `-vvv`.
        verbatim: For a list: each word is one item, even if it is a JSON array.
        rest: For the last positional list: it takes every word from its first on, flags too.
        positional: The flag's name may be left out, as in `get 7` for `get --id 7`.
        hidden: Leave it out of help, search and completions.
    """

    def __init__(
        self,
        name: str | None = None,
        short: str | None = None,
        aliases: Sequence[str] | None = None,
        default: object = None,
        required: bool | None = None,
        from_file: bool = False,
        count: bool = False,
        verbatim: bool = False,
        rest: bool = False,
        hidden: bool = False,
        positional: bool = False,
    ) -> None:
        self.name = name
        self.short = short
        self.aliases = [aliases] if isinstance(aliases, str) else aliases
        self.default = default
        self.required = required
        self.from_file = from_file or None
        self.count = count or None
        self.verbatim = verbatim or None
        self.rest = rest or None
        self.hidden = hidden or None
        self.positional = positional or None
