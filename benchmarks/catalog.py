"""A realistic program of any size: a code host's CLI of 100 commands, and then more like them.

The commands are model-written. Each parameter is a name, a type, a default and its help.
"""

import itertools
from pathlib import Path
from typing import NamedTuple

Parameter = tuple[str, str, str | None, str]

# A group, its singular, and its commands beyond those of USUAL that it names.
GROUPS = """
issues; issue; list show create update; close=Close an issue as done or not planned; reopen=Reopen a closed issue
issues comments; comment on an issue; list create update delete
pulls; pull request; list show create update; merge=Merge a pull request into its base branch; diff=Print the changes of a pull request; approve=Approve a pull request as its reviewer
repos; repository; list show create update delete; fork=Fork a repository into your account; archive=Make a repository read-only
branches; branch; list show create delete; protect=Protect a branch against force pushes and deletion
releases; release; list show create update delete; upload=Attach a file to a release; download=Download an asset of a release
members; member of the organisation; list show; invite=Invite a person to the organisation by email; remove=Remove a member from the organisation
teams; team; list create update delete; show=Show a team and its members
webhooks; webhook; list show create update delete; test=Deliver a test event to a webhook
pipelines; pipeline; list show; run=Start a pipeline on a branch; cancel=Cancel a running pipeline; logs=Print the logs of a pipeline's jobs; retry=Run a failed pipeline again
secrets; secret; list delete; set=Set a secret that pipelines can read
deployments; deployment; list show create; rollback=Go back to the previous deployment
tokens; access token; list show create; revoke=Revoke an access token at once
invoices; invoice; list show; download=Download an invoice as a PDF
labels; label; list show create update delete
milestones; milestone; list show create update delete
users; user; list show update; search=Search for users by name or email; suspend=Suspend a user's account
wiki; wiki page; list show create update delete
notifications; notification; list show; clear=Mark all notifications as read; mute=Stop notifications about a thread
backups; backup; list show create delete; restore=Restore the data from a backup
"""  # noqa: E501
USUAL = {
    "list": "List each {}, newest first",
    "show": "Show one {}",
    "create": "Create a new {}",
    "update": "Change the fields of one {}",
    "delete": "Delete one {}",
}
AREAS = "billing cluster dns mail network storage catalog fleet support analytics".split()
THINGS = """
    policy quota region snapshot template volume zone alert certificate dashboard endpoint gateway
    image queue report schedule subnet topic
""".split()


class Spec(NamedTuple):
    name: str
    summary: str
    parameters: list[Parameter]


def spec(group: str, noun: str, verb: str, summary: str) -> Spec:
    parameters: list[Parameter] = [("project", "str", None, "The project, as owner/name.")]
    if verb not in ("list", "create"):
        parameters.append(("id", "int", None, f"The number of the {noun}."))
    if verb == "list":
        parameters.append(
            ("state", 'Literal["open", "closed"]', '"open"', "Only those in this state.")
        )
        parameters.append(("limit", "int", "30", "The most to return."))
    if verb in ("create", "update"):
        parameters.append(("title", "str", '""', f"The title of the {noun}."))
        parameters.append(("body", "str", '""', "A longer text, in Markdown."))
    return Spec(f"{group} {verb}", f"{summary}.", parameters)


def specs(size: int) -> list[Spec]:
    found = []
    for line in GROUPS.strip().splitlines():
        group, noun, usual, *special = line.split("; ")
        summaries = {verb: USUAL[verb].format(noun) for verb in usual.split()}
        summaries |= dict(each.split("=") for each in special)
        found += [spec(group, noun, verb, summary) for verb, summary in summaries.items()]
    for area, thing, verb in itertools.product(AREAS, THINGS, USUAL):
        noun = f"{area} {thing}"
        found.append(spec(f"{area} {thing}", noun, verb, USUAL[verb].format(noun)))
    return found[:size]


def function_source(each: Spec, name: str) -> str:
    declared = [
        f"{n}: {kind}" + (f" = {value}" if value else "") for n, kind, value, _ in each.parameters
    ]
    entries = "".join(f"        {n}: {about}\n" for n, _, _, about in each.parameters)
    result = "list[Item]" if each.name.endswith(" list") else "Item"
    docstring = f'    """{each.summary}\n\n    Args:\n{entries}    """'
    heading = f"def {name}({', '.join(declared)}) -> {result}:"
    return f"{heading}\n{docstring}\n    raise NotImplementedError\n"


ITEM = """\
class Item(TypedDict):
    id: int
    title: str
    state: str
    author: str
    created: str
"""


def safety(each: Spec) -> tuple[str, bool]:
    """An option of `@command`, and its value."""
    verb = each.name.split()[-1]
    if verb in ("delete", "remove", "revoke"):
        return "destructive", True
    return "read_only", verb in ("list", "show", "diff", "logs", "search")


def write_commands(folder: Path, size: int) -> None:
    """Into the commands/ of a project named my-cli."""
    (folder / "hello.py").unlink()
    (folder / "_item.py").write_text(f"from typing import TypedDict\n{ITEM}")
    for each in specs(size):
        *groups, verb = each.name.split()
        module = folder.joinpath(*groups, f"{verb}.py")
        module.parent.mkdir(parents=True, exist_ok=True)
        for depth in range(1, len(groups) + 1):
            about = f'"""Work with {" ".join(groups[:depth])}."""\n'
            folder.joinpath(*groups[:depth], "__init__.py").write_text(about)
        options = "{}={}".format(*safety(each))
        imports = "from typing import Literal\nfrom my_cli.commands._item import Item\n"
        imports += "from my_cli.core import command\n"
        module.write_text(f"{imports}@command({options})\n{function_source(each, 'run')}")
    (folder / "__init__.py").write_text(f"COMMANDS = {[each.name for each in specs(size)]}\n")


def made_up_api(size: int) -> dict[str, object]:
    """An OpenAPI document with five operations for each kind of thing."""
    fields = {f"field{n}": {"type": "string", "description": f"Field {n}."} for n in range(12)}
    thing = {"$ref": "#/components/schemas/Thing"}

    def json_of(schema: object) -> dict[str, object]:
        return {"content": {"application/json": {"schema": schema}}}

    read = {"summary": "Get a thing.", "responses": {"200": json_of(thing)}}
    write = {**read, "summary": "Save a thing.", "requestBody": json_of(thing)}
    listing = {
        "parameters": [{"name": "page", "in": "query", "schema": {"type": "integer"}}],
        "responses": {"200": json_of({"type": "array", "items": thing})},
    }
    paths: dict[str, object] = {}
    for number in range(size // 5):
        paths[f"/kind{number}/things"] = {"get": listing, "post": write}
        paths[f"/kind{number}/things/{{id}}"] = {"get": read, "patch": write, "delete": read}
    schemas = {"Thing": {"properties": fields}}
    return {"openapi": "3.1.0", "paths": paths, "components": {"schemas": schemas}}
