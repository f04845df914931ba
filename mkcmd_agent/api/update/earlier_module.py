"""What a module from an earlier run says: the operation that it calls, and its flags' meanings."""

import ast

from mkcmd_agent.api.model import Location
from mkcmd_agent.project.modules import parsed

LOCATIONS: dict[str | None, Location] = {"path": "path", "query": "query", "headers": "header"}
LOCATIONS |= dict.fromkeys(["fields", "files", "form", "multipart"], "field")


class EarlierModule:
    def __init__(self, source: bytes | None) -> None:
        self.parameters: set[str] = set()
        self.call: ast.Call | None = None
        module = parsed(source or b"")
        for statement in module.body if module else ():
            match statement:
                case ast.FunctionDef(name="run", body=[*_, ast.Return(value=ast.Call() as call)]):
                    self.parameters = {each.arg for each in statement.args.args} - {"api"}
                    self.call = call

    def operation(self) -> str | None:
        """Return the `METHOD /path` that it calls, with the path as `Api` takes it."""
        if not (self.call and isinstance(self.call.func, ast.Attribute)):
            return None
        given = [*(k.value for k in self.call.keywords if k.arg == "method"), *self.call.args]
        texts = [str(each.value) for each in given if isinstance(each, ast.Constant)]
        method = "GET" if self.call.func.attr == "page" else self.call.func.attr.upper()
        return " ".join([method, *texts][-2:])

    def input_names(self) -> dict[tuple[Location, str], str]:
        """Return the name of each parameter, by the location and the API name of what it fills."""
        names: dict[tuple[Location, str], str] = {}
        for keyword in self.call.keywords if self.call else ():
            if keyword.arg in LOCATIONS:
                names |= self.names_in(keyword.value, LOCATIONS[keyword.arg])
            elif keyword.arg in ("json", "content") and (name := self.parameter_in(keyword.value)):
                names["body", "body"] = names["body", "file"] = name
        return names

    def names_in(self, node: ast.expr, location: Location) -> dict[tuple[Location, str], str]:
        names: dict[tuple[Location, str], str] = {}
        if (
            isinstance(node, ast.Call) and node.args
        ):  # `combined`: a dict, and those that are spread
            node, *spread = node.args
            names = {
                (location, name): name for name in filter(None, map(self.parameter_in, spread))
            }
        entries = zip(node.keys, node.values, strict=True) if isinstance(node, ast.Dict) else ()
        for key, value in entries:
            match key, value:
                case _, ast.Call(func=ast.Name("cookies"), args=[cookies]):
                    names |= self.names_in(cookies, "cookie")
                case ast.Constant(str(api_name)), _ if name := self.parameter_in(value):
                    names[location, api_name] = name
                case None, _ if name := self.parameter_in(value):  # a dict that is spread
                    names.setdefault((location, name), name)
        return names

    def parameter_in(self, node: ast.expr) -> str | None:
        names = (each.id for each in ast.walk(node) if isinstance(each, ast.Name))
        return next((name for name in names if name in self.parameters), None)
