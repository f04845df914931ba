"""The one setup that knows an API's URL and credentials."""

from typing import Literal, NamedTuple

from mkcmd_agent.codegen.http_module import imports, names_used
from mkcmd_agent.codegen.quoting import python_string
from mkcmd_agent.project.layout import Project

SETUP_FILE = "_api.py"
SETUP_NAME = "connect_to_api"


class Credential(NamedTuple):
    word: str  # in the names of its parameter and its variable
    help: str
    place: Literal["header", "query", "cookie"]
    wire: str
    encoding: str = "{}"  # the expression that is sent, around the parameter's name

    @property
    def name(self) -> str:
        return f"api_{self.word}"


BEARER = Credential("token", "The API's token.", "header", "Authorization", "bearer({})")


class Access(NamedTuple):
    url: str = ""  # empty, if the document does not say
    base_path: str = ""
    credentials: tuple[Credential, ...] = (BEARER,)


def setup_module(project: Project, prefix: str, access: Access) -> str:
    """`prefix` is that of its variables."""
    about_url = "The API's base URL." if access.url else "The API's base URL, which must be set."
    parameters = [
        "ctx: Context",
        f'api_url: Annotated[str, Param(env="{prefix}_URL")] = {python_string(access.url)}',
    ]
    entries = [f"        api_url: {about_url}\n"]
    sent: dict[str, list[str]] = {"header": [], "query": [], "cookie": []}
    for each in access.credentials:
        secret = f'Param(env="{prefix}_{each.word.upper()}", secret=True)'
        parameters.append(f"{each.name}: Annotated[str | None, {secret}] = None")
        entries.append(f"        {each.name}: {each.help}\n")
        value = each.encoding.replace("{}", each.name, 1)
        sent[each.place].append(f"{python_string(each.wire)}: {value}")
    if sent["cookie"]:
        sent["header"].append(f'"Cookie": cookies({{{", ".join(sent["cookie"])}}})')
    arguments = ["ctx", "api_url"]
    arguments += [f"base_path={python_string(access.base_path)}"] if access.base_path else []
    for keyword, place in (("headers", "header"), ("query", "query")):
        arguments += [f"{keyword}={{{', '.join(sent[place])}}}"] if sent[place] else []
    call = f"Api({', '.join(arguments)}, timeout=60)"
    return f'''\
"""Where the API is, and how to sign in to it. This file is yours to edit."""

{imports(project, {"Annotated", "Context", "Param", "setup", *names_used(call)})}


@setup
def {SETUP_NAME}({", ".join(parameters)}) -> Api:
    """Make the client that each command gets as `api`.

    Args:
{"".join(entries)}    """
    return {call}
'''


def setup_import(project: Project, setup_file: str) -> str:
    """The line that has a group's commands run after the setup."""
    return f"from {project.module_name(setup_file)} import {SETUP_NAME} as {SETUP_NAME}\n"
