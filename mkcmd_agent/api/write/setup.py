"""The one setup that knows an API's URL and credentials."""

from mkcmd_agent.api.model import BASIC, BEARER, Access, Credential
from mkcmd_agent.api.write.command import imports, names_used
from mkcmd_agent.codegen.quoting import python_string
from mkcmd_agent.project.layout import Project

SETUP_FILE = "_api.py"
SETUP_NAME = "connect_to_api"


def credential_expression(credential: Credential, access: Access) -> str:
    """Return the expression that the setup sends for a credential."""
    main, value = access.credentials[0], credential.name
    if credential.is_alternative and credential.scheme and credential.scheme == main.scheme:
        value += f" or {main.name}"  # documents often declare one token as several schemes
    if credential.scheme in (BASIC.scheme, BEARER.scheme):
        return f"{str(credential.scheme).lower()}({value})"
    if credential.scheme:
        return f"bearer({value}, {python_string(credential.scheme)})"
    return value


def setup_module(project: Project, prefix: str, access: Access) -> str:
    """Return the source of `_api.py`. `prefix` starts the names of its environment variables."""
    about_url = "The API's base URL." if access.url else "The API's base URL, which must be set."
    parameters = [
        "ctx: Context",
        f'api_url: Annotated[str, Param(env="{prefix}_URL")] = {python_string(access.url)}',
    ]
    entries = [f"        api_url: {about_url}\n"]
    sent: dict[str, list[str]] = {"header": [], "query": [], "cookie": []}
    alternatives = []
    for each in access.credentials:
        secret = f'Param(env="{each.variable(prefix)}", secret=True)'
        parameters.append(f"{each.name}: Annotated[str | None, {secret}] = None")
        entries.append(f"        {each.name}: {each.help}\n")
        entry = f"{python_string(each.api_name)}: {credential_expression(each, access)}"
        if each.is_alternative:
            alternatives.append(f"{python_string(each.word)}: {{{entry}}}")
        else:
            sent[each.location].append(entry)
    if sent["cookie"]:
        sent["header"].append(f'"Cookie": cookies({{{", ".join(sent["cookie"])}}})')
    arguments = ["ctx", "api_url"]
    arguments += [f"base_path={python_string(access.base_path)}"] if access.base_path else []
    for keyword, location in (("headers", "header"), ("query", "query")):
        arguments += [f"{keyword}={{{', '.join(sent[location])}}}"] if sent[location] else []
    arguments += [f"other_credentials={{{', '.join(alternatives)}}}"] if alternatives else []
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
    """Return the import that attaches the setup to a group."""
    return f"from {project.module_name(setup_file)} import {SETUP_NAME} as {SETUP_NAME}\n"
