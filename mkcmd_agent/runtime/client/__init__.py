"""The HTTP client behind this program's API commands.

`mkcmd-agent upgrade` replaces this file. The URL and the credentials are in the setup that makes
the `Api`, which is yours to edit. Each section uses only those above it, so a call starts at the
end, in `Api`. The network modules are imported only for a request, so that help stays quick.
"""

from .api import Api
from .pagination import ByCursor, ById, ByOffset, ByPage, Page
from .values import as_json, basic, bearer, cookies, delimited, unless_dry_run, with_nulls

__all__ = [
    "Api",
    "ByCursor",
    "ById",
    "ByOffset",
    "ByPage",
    "Page",
    "as_json",
    "basic",
    "bearer",
    "cookies",
    "delimited",
    "unless_dry_run",
    "with_nulls",
]
