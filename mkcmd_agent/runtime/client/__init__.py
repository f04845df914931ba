"""The HTTP client behind this program's API commands.

`mkcmd-agent upgrade` replaces this file. The URL and the credentials are in the setup that makes
the `Api`, which is yours to edit. Each section uses only those above it, so a call starts at the
end, in `Api`. The network modules are imported only for a request, so that help stays quick.
"""

from .api import Api
from .argument_types import Base64, DateTime, Json, Number, Password
from .pagination import Page
from .schemes import ByCursor, ById, ByOffset, ByPage, ByUnknown
from .styles import cookies, styled
from .values import as_json, basic, bearer, combined, delimited, unless_dry_run, with_nulls

__all__ = [
    "Api",
    "Base64",
    "ByCursor",
    "ById",
    "ByOffset",
    "ByPage",
    "ByUnknown",
    "DateTime",
    "Json",
    "Number",
    "Page",
    "Password",
    "as_json",
    "basic",
    "bearer",
    "combined",
    "cookies",
    "delimited",
    "styled",
    "unless_dry_run",
    "with_nulls",
]
