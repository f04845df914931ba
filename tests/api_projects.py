"""Small OpenAPI documents, and the projects that `openapi` makes of them."""

import json

from support import ForkedGenerator, Program

TOKEN = "s3cret-key"
TEXT, INTEGER, NUMBER = {"type": "string"}, {"type": "integer"}, {"type": "number"}


def array(items):
    return {"type": "array", "items": items}


def record(required=(), /, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def parameter(name, schema=TEXT, location="query", **more):
    return {"name": name, "in": location, "schema": schema, **more}


def body(schema, media_type="application/json", **media):
    return {"required": True, "content": {media_type: {"schema": schema, **media}}}


def responses(schema, media_type="application/json", headers=()):
    content = {"content": {media_type: {"schema": schema}}} if schema is not None else {}
    declared = {name: {"schema": TEXT} for name in headers}
    return {"200": {"description": "Done.", "headers": declared, **content}}


def schema_of(value):
    """The schema that describes a JSON value."""
    if isinstance(value, dict):
        return record(**{key: schema_of(item) for key, item in value.items()})
    if isinstance(value, list):
        return array(schema_of(value[0]) if value else {})
    return {"type": {bool: "boolean", int: "integer"}.get(type(value), "string")}


def run_openapi(project, document, *flags, code=None):
    """Run `openapi` on a document, or on its paths alone. Return its result, or its error."""
    whole = document if "paths" in document else {"openapi": "3.1.0", "paths": document}
    file = project.root.parent / "api.json"
    file.write_text(json.dumps(whole))
    mkcmd = ForkedGenerator(project.root.parent)
    words = ["openapi", "--file", file.name, "--dir", project.root, *flags]
    return mkcmd.error(*words, code=code) if code else mkcmd.result(*words)


def routes_by_operation(project):
    stored = json.loads((project.commands / "_api.json").read_text())
    return {operation: entry["route"] for operation, entry in stored["operations"].items()}


def caller(project, api, folder):
    env = {**project.env, "MY_CLI_URL": api.url, "MY_CLI_TOKEN": TOKEN, "no_proxy": "*"}
    return Program(project.argv, folder, env)


def outcome(server, route, **arguments):
    """Call a command by MCP. Return its result and its error, of which one is None."""
    reply = server.call(route.replace(" ", "_").replace("-", "_"), **arguments)
    if reply.get("isError"):
        return None, json.loads(reply["content"][0]["text"])
    return reply["structuredContent"]["result"], None
