"""Planning the changes that bring a project up to date with an OpenAPI document."""

from collections.abc import Iterable

from mkcmd_agent.api.infer.effects import effect_of
from mkcmd_agent.api.infer.naming import ANY_REQUEST, Routes
from mkcmd_agent.api.model import Access, Endpoint
from mkcmd_agent.api.parameter_names import name_inputs
from mkcmd_agent.api.read_openapi import ApiDocument, NamedOperation
from mkcmd_agent.api.update import access
from mkcmd_agent.api.update.earlier_module import EarlierModule
from mkcmd_agent.api.update.generated_files import GeneratedFiles
from mkcmd_agent.api.update.routes import (
    Entries,
    entries_for,
    match_earlier,
    new_names,
    renamed_entries,
)
from mkcmd_agent.api.update.state import Entry, read_state, shape_of, state_bytes
from mkcmd_agent.api.write.any_request import any_request_module
from mkcmd_agent.api.write.command import endpoint_module
from mkcmd_agent.api.write.setup import SETUP_FILE, setup_import, setup_module
from mkcmd_agent.api.write.tests import api_test
from mkcmd_agent.changes.plan import Plan
from mkcmd_agent.checks.commands import MAX_SERVER_AND_TOOL_NAME
from mkcmd_agent.codegen.quoting import docstring_line
from mkcmd_agent.project.environment import setup_steps
from mkcmd_agent.project.excluded_files import API_STATE_FILE
from mkcmd_agent.project.layout import Project, shell_line
from mkcmd_agent.project.modules import declared_tool
from mkcmd_agent.project.registry import Registry
from mkcmd_agent.results import ByVerb, Imported, Skipped
from mkcmd_agent.runtime import core
from mkcmd_agent.runtime.core import CliError
from mkcmd_agent.runtime.core.declare.routes import route_name


def groups_of(routes: Iterable[str]) -> set[str]:
    """Return the folders that routes need. One of a single word needs its own, for the setup."""
    names = map(route_name, routes)
    return {group for name in names for group in core.parent_groups(name) or [name]}


def by_everyday_use(words: list[str]) -> tuple[object, ...]:
    """Return a sort key: a group's own commands first, and among those the usual verbs."""
    usual = ("list", "get", "create", "update", "delete")
    return len(words), (*usual, words[-1]).index(words[-1]), words


class DocumentImport:
    """One run of `openapi`: it plans all the changes to the project, and reports them."""

    def __init__(self, project: Project, api: ApiDocument, group: str, *, force: bool) -> None:
        self.project, self.api, self.group, self.force = project, api, group, force
        self.plan = Plan(project.root)
        self.registry = Registry(self.plan.read(project.registry) or b"", project.registry)
        self.registered = set(self.registry.routes)
        self.home = project.stem(group)
        self.setup_file = f"{self.home}/{SETUP_FILE}"
        self.prefix = access.variable_prefix(project, self.plan, self.setup_file)
        self.test_file = project.test_file(core.join_nonempty(" ", group, "openapi"))
        self.state_file = f"{self.home}/{API_STATE_FILE}"
        stored = self.plan.read(self.state_file)
        has_run = all(map(self.plan.read, (self.setup_file, self.test_file)))
        self.is_state_missing = has_run and stored is None
        self.state = read_state(stored, self.state_file)
        self.files = GeneratedFiles(self.plan, self.home, self.state["hashes"], force=force)
        self.commands: dict[str, tuple[NamedOperation, Endpoint]] = {}  # by route
        self.earlier_files: dict[str, str] = {}  # of the operations that api.toml renames
        self.other_routes: list[str] = []  # that of the `api` command, if we write it
        self.skipped: list[Skipped] = [
            {"operation": path, "reason": reason} for path, reason in api.unreadable_paths.items()
        ]

    def plan_all(self, chosen: list[NamedOperation]) -> None:
        access.plan_client(self.project, self.plan)
        kept, lost = match_earlier(self.api, self.state["operations"])
        self.refuse_unrelated_document(kept, lost)
        adopted = self.unrecorded_commands(kept)
        self.state["operations"] |= adopted
        kept |= adopted
        excluded = {key: kept.pop(key) for key in self.api.excluded & kept.keys()}
        gone = self.release_old_names(kept) + self.drop_modules(excluded)
        for key, entry in excluded.items():
            if entry["route"] in self.registered:
                file = self.project.module_file(entry["route"])
                self.refuse_edited("`exclude` matches", file, key)
        routes = self.free_routes(kept | lost | excluded, gone)
        gone += self.drop_modules(lost)
        self.state["operations"] = kept | lost | excluded
        self.plan_any_request(routes)
        entries = entries_for(
            self.api.operations, kept | renamed_entries(self.api, kept, routes), routes
        )
        chosen_keys = {str(each.operation) for each in chosen} | self.earlier_files.keys()
        for named in self.api.operations:
            if (
                str(named.operation) in chosen_keys
                and str(named.operation) not in self.api.excluded
            ):
                self.plan_command(named, entries[str(named.operation)])
        gone = [route for route in gone if route not in self.commands]
        self.plan_groups(gone)
        self.plan_setup_and_test()
        self.files.plan_writes()
        self.refuse_effects_that_cannot_apply()
        self.attach_setup()
        self.patch_registry(sorted(self.all_routes() - self.registered), gone)
        self.files.write_if_changed(self.state_file, state_bytes(self.state))

    def all_routes(self) -> set[str]:
        return {*self.commands, *self.other_routes}

    def file_of(self, route: str) -> str:
        is_one_word = " " not in route
        return (
            f"{self.project.stem(route)}/index.py"
            if is_one_word
            else self.project.module_file(route)
        )

    def drop_modules(self, entries: Entries) -> list[str]:
        """Plan to remove these entries' modules, and return their routes. Edited ones stay."""
        files = {key: self.project.module_file(entry["route"]) for key, entry in entries.items()}
        return [entries.pop(key)["route"] for key, file in files.items() if self.files.drop(file)]

    def release_old_names(self, kept: Entries) -> list[str]:
        """Plan to remove the modules that api.toml renames, and return their routes."""
        routes = []
        for key in new_names(self.api, kept, self.group.split()).keys() & kept.keys():
            routes.append(kept.pop(key)["route"])
            file = self.earlier_files[key] = self.project.module_file(routes[-1])
            if not self.files.drop(file):
                hint = "Rename it by hand and remove its `name`, or add --force to replace it."
                raise self.api.settings.invalid(f'["{key}"] renames {file}, which you edited', hint)
        return routes

    def refuse_edited(self, setting: str, file: str, key: str) -> None:
        hint = f"Make that change to {key} by hand, or add --force to give up your edit."
        raise self.api.settings.invalid(f"{setting} {file}, which you edited", hint)

    def refuse_effects_that_cannot_apply(self) -> None:
        """An edited module stays as it is, so it must not be less careful than api.toml says."""
        for route, (named, _) in self.commands.items():
            key, file = str(named.operation), self.file_of(route)
            if file in self.files.edited and key in self.api.entries:
                effect, source = self.api.entries[key].effect, self.plan.read(file) or b""
                if (effect == "destroy" and b"destructive=True" not in source) or (
                    effect == "write" and b"read_only=True" in source
                ):
                    self.refuse_edited("an `effect` cannot reach", file, key)

    def plan_any_request(self, routes: Routes) -> None:
        """Plan the `api` command, unless the owner has removed it, or has that name in use."""
        route = core.join_nonempty(" ", self.group, ANY_REQUEST)
        file = self.file_of(route)
        is_ours = self.files.key(file) in self.state["hashes"]
        is_ours |= b"return api.send(" in (self.plan.read(file) or b"")  # from another branch
        if not is_ours and route in routes.names | routes.groups:
            self.skipped.append({"operation": "any request", "reason": f"`{route}` is taken"})
        elif not is_ours or route in self.registered or self.force:
            routes.add(route)
            self.other_routes.append(route)
            self.files.want(file, any_request_module(self.project, route))

    def refuse_unrelated_document(self, kept: Entries, lost: Entries) -> None:
        """Refuse a run that would remove most of the commands, or write them all a second time."""
        if self.is_state_missing and not self.force:
            message = f"{self.state_file} is missing, though `openapi` has run here."
            hint = "Restore it from version control, or add --force to write the commands anew."
            raise CliError(message, code="invalid_ledger", hint=hint)
        if len(lost) > 4 * len(kept) and not self.force:
            message = f"The document lacks {len(lost)} of {len(lost | kept)} earlier operations."
            hint = "Give a second API its own --group, or add --force to replace the first."
            raise CliError(message, code="different_api", hint=hint)

    def unrecorded_commands(self, kept: Entries) -> Entries:
        """Find the commands that `openapi` wrote on a branch whose `_api.json` a merge dropped."""
        unrecorded = {
            shape_of(f"{each.endpoint.method} {each.endpoint.path}"): str(each.operation)
            for each in self.api.operations
            if isinstance(each.endpoint, Endpoint) and str(each.operation) not in kept
        }
        recorded = {entry["route"] for entry in self.state["operations"].values()}
        adopted: Entries = {}
        for route in sorted(self.registered - recorded) if recorded else ():
            source = self.plan.read(self.project.module_file(route)) or b""
            shape = shape_of(EarlierModule(source).operation() or "")
            if shape in unrecorded and self.may_have_written(route):
                adopted[key := unrecorded.pop(shape)] = {"route": route}
                if tool := declared_tool(source):
                    adopted[key]["tool"] = tool
        return adopted

    def may_have_written(self, route: str) -> bool:
        """Whether a command is in this API's groups, and has no test of its own as `add` writes."""
        groups = ["", *core.parent_groups(route_name(route))]
        homes = [g for g in groups if self.plan.read(f"{self.project.stem(g)}/{API_STATE_FILE}")]
        return homes[-1:] == [self.group] and not self.plan.read(self.project.test_file(route))

    def free_routes(self, entries: Entries, gone: list[str]) -> Routes:
        earlier = entries.values()
        present = set() if self.is_state_missing else self.registered - set(gone)
        taken = [*present, *(each["route"] for each in earlier)]
        routes = Routes(taken, self.group, MAX_SERVER_AND_TOOL_NAME - len(self.project.bin))
        routes.tools.update(each["tool"] for each in earlier if "tool" in each)
        routes.with_folders = {each["route"] for each in earlier if " " not in each["route"]}
        return routes

    def plan_command(self, named: NamedOperation, entry: Entry) -> None:
        key, route, endpoint = str(named.operation), entry["route"], named.endpoint
        if isinstance(endpoint, str):
            self.skipped.append({"operation": key, "reason": endpoint})
        elif key in self.state["operations"] and route not in self.registered and not self.force:
            reason = f"you removed or renamed `{route}`; --force brings it back"
            self.skipped.append({"operation": key, "reason": reason})
        else:
            self.state["operations"][key], self.commands[route] = entry, (named, endpoint)
            file = self.file_of(route)
            setup_names = {each.name for each in self.api.access.credentials}
            earlier = EarlierModule(self.plan.read(self.earlier_files.get(key, file)))
            name_inputs(endpoint, setup_names, earlier.input_names())
            self.files.want(file, endpoint_module(self.project, route, endpoint, entry.get("tool")))

    def top_groups(self) -> list[str]:
        """Return the groups that must import the setup."""
        return [self.group] if self.group else sorted({r.split()[0] for r in self.all_routes()})

    def plan_groups(self, gone: list[str]) -> None:
        is_served = access.gives_api(access.setup_of(self.project, self.plan, ""))
        importing = [] if is_served else self.top_groups()
        remaining = (self.registered - set(gone)) | self.all_routes()
        contents: dict[str, dict[str, None]] = {}
        for words in sorted(map(str.split, map(route_name, remaining)), key=by_everyday_use):
            for depth in range(len(words)):
                contents.setdefault(" ".join(words[:depth]), {})[words[depth]] = None
        for group in sorted(groups_of(self.all_routes())):
            stem = self.project.stem(group)
            if (self.plan.root / f"{stem}.py").exists() and f"{stem}.py" not in self.plan.removals:
                message = f"The group `{group}` would hide the module {stem}.py."
                raise CliError(message, code="route_collision", hint="Choose another --group.")
            nouns = group.split()[len(self.group.split()) :]
            summary = f"The `{group}` command."
            if group in contents:
                summary = self.api.group_summary(nouns or [group], list(contents[group]))
            source = f'"""{docstring_line(summary)}"""\n'
            if group in importing:
                source += f"\n{setup_import(self.project, self.setup_file)}"
            self.files.want(f"{stem}/__init__.py", source, user_owned=True)
        for group in groups_of(gone) - groups_of(remaining):
            self.files.drop(f"{self.project.stem(group)}/__init__.py", user_owned=True)

    def plan_setup_and_test(self) -> None:
        setup_from_add = setup_module(self.project, self.prefix, Access())
        self.files.count_as_unedited(self.setup_file, setup_from_add)
        source = setup_module(self.project, self.prefix, self.api.access)
        self.files.want(self.setup_file, source, user_owned=True)
        endpoints = {route: endpoint for route, (_, endpoint) in self.commands.items()}
        source = api_test(self.project, endpoints, self.prefix)
        self.files.want(self.test_file, source, user_owned=True)

    def attach_setup(self) -> None:
        """Add the setup's import to each group that lacks it. Refuse a group with another setup."""
        ours = (self.project.module_name(self.setup_file), "api")
        for group in self.top_groups():
            chain = ["", *core.parent_groups(group), group]
            *outer, own = (access.setup_of(self.project, self.plan, each) for each in chain)
            above = [each for each in outer if access.gives_api(each)]
            if own not in (None, *ours) or (above and (self.group or above[0] not in ours)):
                message = f"The group `{group}` has another setup, or belongs to another API."
                raise CliError(message, code="route_collision", hint="Choose another --group.")
            if own is None and not above:
                access.attach_setup(self.project, self.plan, group, self.setup_file)

    def patch_registry(self, added: list[str], gone: list[str]) -> None:
        registry = Registry(self.registry.without_routes(gone), self.project.registry)
        source = registry.with_routes(added) if added else registry.source
        self.files.write_if_changed(self.project.registry, source)

    def result(self, *, dry_run: bool) -> Imported:
        project = self.project
        by_verb: list[ByVerb] = [
            {"command": route, "operation": str(named.operation), "effect": endpoint.effect}
            for route, (named, endpoint) in sorted(self.commands.items())
            if endpoint.effect != effect_of(endpoint.method)
        ]
        steps = [] if project.has_environment() else setup_steps(project)
        steps.append([project.program(project.bin), *self.group.split(), "--help"])
        secrets = [each.variable(self.prefix) for each in self.api.access.credentials]
        return {
            "commands": len(self.commands),
            "dryRun": dry_run,
            "files": sorted(self.plan.writes),
            "removed": sorted(self.plan.removals),
            "edited": sorted(self.files.edited),
            "backups": self.plan.backups,
            "skipped": sorted(self.skipped, key=lambda each: each["operation"]),
            "byVerb": by_verb,
            "setup": self.setup_file,
            "variables": [f"{self.prefix}_URL", *secrets],
            "next": [shell_line(project.root, *steps)],
        }
