"""Where the API is, and where each of its operations is."""

import posixpath
import re
from collections import Counter
from urllib.parse import urlsplit

from mkcmd_agent.api.openapi.document import Document, Node, Unsupported, as_list, as_node, text_of
from mkcmd_agent.api.openapi.operations import Operation
from mkcmd_agent.runtime.client.urls import origin_of

HOST_WITHOUT_SCHEME = r"//|([\w-]+\.)+[a-z]{2,}(:\d+)?(/|$)|[\w.-]+:\d+(/|$)"


class Servers:
    def __init__(self, document: Document, operations: list[Operation]) -> None:
        self.document = document
        self.main = self.main_server(operations)

    def main_server(self, operations: list[Operation]) -> str:
        """Return the document's first server, or else the one that most operations name."""
        root = self.document.root
        if self.document.is_swagger:
            host, path = text_of(root.get("host")), text_of(root.get("basePath")).rstrip("/")
            schemes = as_list(root.get("schemes"))
            scheme = "http" if "http" in schemes and "https" not in schemes else "https"
            return f"{scheme}://{host}/{path.lstrip('/')}".rstrip("/") if host else path
        counts = Counter(next(iter(own_servers(each)), "") for each in operations)
        usual = counts.most_common(1)[0][0]
        first = next(iter(urls_of(root)), usual)
        if re.match(HOST_WITHOUT_SCHEME, first):
            rest = first.removeprefix("//")
            return next((url for url in counts if url.endswith(f"://{rest}")), f"https://{rest}")
        return usual if "://" not in first and "" not in counts else first

    def url_and_base_path(self) -> tuple[str, str]:
        """Return the API's URL if the document has a usable one. Otherwise return its path."""
        if origin_of(self.main) and "{" not in self.main:
            return self.main, ""
        path = "" if "{" in path_of(self.main) else path_of(self.main).strip("./")
        return "", path and f"/{path}"

    def base_of(self, operation: Operation) -> str | None:
        """Return an operation's base path, relative to the API's, if it has one of its own."""
        scheme = self.main.partition("://")[0]
        own = [
            f"{scheme}://{url.removeprefix('//')}" if re.match(HOST_WITHOUT_SCHEME, url) else url
            for url in own_servers(operation)
        ]
        if not own or self.main in own:
            return None
        origin = origin_of(self.main)
        for url in own:
            if ("://" not in url or (origin and origin_of(url) == origin)) and "{" not in url:
                paths = (f"/{path_of(each).strip('/')}" for each in (url, self.main))
                relative = posixpath.relpath(*paths)
                return None if relative == "." else relative
        raise Unsupported(
            f"it is on another server, {own[0][:200]}, which must not get the credentials"
        )


def path_of(url: str) -> str:
    try:
        return urlsplit(url).path
    except ValueError:
        return ""


def own_servers(operation: Operation) -> list[str]:
    return urls_of(operation.node) or urls_of(operation.item)


def urls_of(node: Node) -> list[str]:
    """Return the server URLs of a document, path or operation, with their default variables."""
    urls = []
    for server in map(as_node, as_list(node.get("servers"))):
        url = text_of(server.get("url"))
        for name, variable in as_node(server.get("variables")).items():
            url = url.replace(f"{{{name}}}", text_of(as_node(variable).get("default")))
        urls.append(url.strip().rstrip("/"))
    return urls
