"""`openapi`: a command for each operation of a document, kept in step with it."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from mkcmd_agent.changes.lock import locked
from mkcmd_agent.changes.plan import Plan
from mkcmd_agent.checks.commands import MAX_SERVER_AND_TOOL_NAME
from mkcmd_agent.codegen import http_tests
from mkcmd_agent.codegen.endpoints import Endpoint
from mkcmd_agent.codegen.http_module import endpoint_module
from mkcmd_agent.codegen.http_setup import SETUP_FILE, Access, setup_import, setup_module
from mkcmd_agent.codegen.http_verbs import effect_of
from mkcmd_agent.codegen.quoting import docstring_line
from mkcmd_agent.jobs import api_access
from mkcmd_agent.jobs.add import checked_route
from mkcmd_agent.jobs.api_routes import Entries, entries_for, match_earlier
from mkcmd_agent.jobs.regeneration import GeneratedFiles
from mkcmd_agent.openapi.files import invalid_document
from mkcmd_agent.openapi.naming import BUILT_IN_WORDS, Routes
from mkcmd_agent.openapi.reading import ApiDocument, Reading
from mkcmd_agent.project.environment import setup_steps
from mkcmd_agent.project.finding import find_project
from mkcmd_agent.project.layout import Project, shell_line
from mkcmd_agent.project.ledger import LEDGER_FILE, Entry, ledger_bytes, read_ledger
from mkcmd_agent.project.registry import Registry
from mkcmd_agent.project.runtime_files import require_current
from mkcmd_agent.results import ByVerb, Imported, Skipped
from mkcmd_agent.runtime import core
from mkcmd_agent.runtime.core import CliError, Context, UsageError


def import_document(
    ctx: Context,
    file: Path,
    folder: Path,
    tags: list[str],
    group: str | None,
    *,
    force: bool,
    dry_run: bool,
) -> Imported:
    group = "" if group is None else checked_group(group)
    project = find_project(ctx, folder)
    require_current(project.core_file)
    api = ApiDocument(ctx.path(file) if ctx.root else file)
    chosen = with_tags(api.readings, tags)
    if not any(isinstance(each.endpoint, Endpoint) for each in chosen):
        raise invalid_document(
            file, f"no operation can be a command; of {chosen[0].operation}, {chosen[0].endpoint}"
        )
    with locked(project.root):
        job = Import(project, api, group, force=force)
        job.plan_all(chosen)
        job.plan.apply(dry_run=dry_run)
        if not dry_run:
            remove_empty_groups(job.plan)
    return job.result(dry_run=dry_run)


def groups_of(routes: Iterable[str]) -> set[str]:
    return {group for route in routes for group in core.parents(core.route_name(route))}


def remove_empty_groups(plan: Plan) -> None:
    folders = {(plan.root / path).parent for path in plan.removals if path.endswith("__init__.py")}
    for folder in sorted(folders, reverse=True):
        shutil.rmtree(folder / "__pycache__", ignore_errors=True)
        core.ignore_os_error(folder.rmdir)


def checked_group(name: str) -> str:
    group = checked_route(name, "--group")
    if "<" in group or group.split()[0] in BUILT_IN_WORDS or len(group.split()) > 3:
        hint = "Use one plain word that is no built-in command, such as --group github."
        raise UsageError(f"Invalid value for --group: {name!r}.", hint)
    return group


def with_tags(readings: list[Reading], tags: list[str]) -> list[Reading]:
    known = {tag.casefold(): tag for each in readings for tag in each.operation.tags}
    for tag in tags:
        if tag.casefold() not in known:
            hint = f"The document has: {', '.join(sorted(known.values())[:200]) or 'none'}."
            raise UsageError(f"Unknown tag: {tag!r}.", hint)
    wanted = set(map(str.casefold, tags))
    return [r for r in readings if not tags or wanted & set(map(str.casefold, r.operation.tags))]


class Import:
    def __init__(self, project: Project, api: ApiDocument, group: str, *, force: bool) -> None:
        self.project, self.api, self.group, self.force = project, api, group, force
        self.plan = Plan(project.root)
        self.registry = Registry(self.plan.read(project.registry) or b"", project.registry)
        self.registered = set(self.registry.routes)
        self.home = project.stem(group)
        self.setup_file = f"{self.home}/{SETUP_FILE}"
        self.prefix = api_access.variable_prefix(project, self.plan, self.setup_file)
        self.test_file = project.test_file(core.joined(" ", group, "openapi"))
        self.ledger_file = f"{self.home}/{LEDGER_FILE}"
        stored = self.plan.read(self.ledger_file)
        has_run = all(map(self.plan.read, (self.setup_file, self.test_file)))
        self.has_lost_its_ledger = has_run and stored is None
        self.ledger = read_ledger(stored, self.ledger_file)
        self.files = GeneratedFiles(self.plan, self.home, self.ledger["hashes"], force=force)
        self.made: dict[str, tuple[Reading, Endpoint]] = {}  # by route
        self.skipped: list[Skipped] = [
            {"operation": path, "reason": reason} for path, reason in api.unreadable_paths.items()
        ]

    def plan_all(self, chosen: list[Reading]) -> None:
        api_access.plan_client(self.project, self.plan)
        kept, lost = match_earlier(self.api, self.ledger["operations"])
        self.refuse_strangers(kept, lost)
        entries = entries_for(self.api.readings, kept, self.free_routes())
        self.ledger["operations"] = kept
        for reading in chosen:
            self.plan_command(reading, entries[str(reading.operation)])
        gone = []
        for key, entry in lost.items():
            if self.files.drop(self.project.module_file(entry["route"])):
                gone.append(entry["route"])
            else:
                kept[key] = entry
        self.plan_groups(gone)
        self.plan_setup_and_test()
        self.files.settle()
        self.attach_setup()
        self.patch_registry(sorted(self.made.keys() - self.registered), gone)
        self.files.write_if_changed(self.ledger_file, ledger_bytes(self.ledger))

    def refuse_strangers(self, kept: Entries, lost: Entries) -> None:
        """Either would have us remove a project's commands, or write them all a second time."""
        if self.has_lost_its_ledger and not self.force:
            message = f"{self.ledger_file} is missing, though `openapi` has run here."
            hint = "Restore it from version control, or add --force to write the commands anew."
            raise CliError(message, code="invalid_ledger", hint=hint)
        if len(lost) > 4 * len(kept) and not self.force:
            message = f"The document lacks {len(lost)} of {len(lost | kept)} earlier operations."
            hint = "Give a second API its own --group, or add --force to replace the first."
            raise CliError(message, code="different_api", hint=hint)

    def free_routes(self) -> Routes:
        earlier = self.ledger["operations"].values()
        present = [] if self.has_lost_its_ledger else self.registry.routes
        taken = [*present, *(each["route"] for each in earlier)]
        routes = Routes(taken, self.group, MAX_SERVER_AND_TOOL_NAME - len(self.project.bin))
        routes.tools.update(each["tool"] for each in earlier if "tool" in each)
        return routes

    def plan_command(self, reading: Reading, entry: Entry) -> None:
        key, route, endpoint = str(reading.operation), entry["route"], reading.endpoint
        if isinstance(endpoint, str):
            self.skipped.append({"operation": key, "reason": endpoint})
        elif key in self.ledger["operations"] and route not in self.registered and not self.force:
            reason = f"you removed or renamed `{route}`; --force brings it back"
            self.skipped.append({"operation": key, "reason": reason})
        else:
            self.ledger["operations"][key], self.made[route] = entry, (reading, endpoint)
            source = endpoint_module(self.project, route, endpoint, entry.get("tool"))
            self.files.want(self.project.module_file(route), source)

    def top_groups(self) -> list[str]:
        """Those that import the setup."""
        return [self.group] if self.group else sorted({route.split()[0] for route in self.made})

    def plan_groups(self, gone: list[str]) -> None:
        is_served = api_access.gives_api(api_access.setup_of(self.project, self.plan, ""))
        importing = [] if is_served else self.top_groups()
        for group in sorted(groups_of(self.made)):
            stem = self.project.stem(group)
            if (self.plan.root / f"{stem}.py").exists():
                message = f"The group `{group}` would hide the module {stem}.py."
                raise CliError(message, code="route_collision", hint="Choose another --group.")
            nouns = group.split()[len(self.group.split()) :]
            summary = self.api.group_summary(nouns) if nouns else f"Commands for {group}."
            source = f'"""{docstring_line(summary)}"""\n'
            if group in importing:
                source += f"\n{setup_import(self.project, self.setup_file)}"
            self.files.want(f"{stem}/__init__.py", source, is_a_start=True)
        remaining = (self.registered | self.made.keys()) - set(gone)
        for group in groups_of(gone) - groups_of(remaining):
            self.files.drop(f"{self.project.stem(group)}/__init__.py", is_a_start=True)

    def plan_setup_and_test(self) -> None:
        of_add = setup_module(self.project, self.prefix, Access())
        self.files.count_as_unedited(self.setup_file, of_add)
        source = setup_module(self.project, self.prefix, self.api.access)
        self.files.want(self.setup_file, source, is_a_start=True)
        endpoints = {route: endpoint for route, (_, endpoint) in self.made.items()}
        source = http_tests.api_test(self.project, endpoints, self.prefix)
        self.files.want(self.test_file, source, is_a_start=True)

    def attach_setup(self) -> None:
        """A group of the owner's may lack the import, or have another setup."""
        ours = (self.project.module_name(self.setup_file), "api")
        for group in self.top_groups():
            chain = ["", *core.parents(group), group]
            *outer, own = (api_access.setup_of(self.project, self.plan, each) for each in chain)
            above = [each for each in outer if api_access.gives_api(each)]
            if own not in (None, *ours) or (above and (self.group or above[0] not in ours)):
                message = f"The group `{group}` has another setup, or belongs to another API."
                raise CliError(message, code="route_collision", hint="Choose another --group.")
            if own is None and not above:
                api_access.attach_setup(self.project, self.plan, group, self.setup_file)

    def patch_registry(self, added: list[str], gone: list[str]) -> None:
        registry = Registry(self.registry.without_routes(gone), self.project.registry)
        source = registry.with_routes(added) if added else registry.source
        self.files.write_if_changed(self.project.registry, source)

    def result(self, *, dry_run: bool) -> Imported:
        project, access = self.project, self.api.access
        by_verb: list[ByVerb] = [
            {"command": route, "operation": str(reading.operation), "effect": endpoint.effect}
            for route, (reading, endpoint) in sorted(self.made.items())
            if endpoint.effect != effect_of(endpoint.method)
        ]
        steps = [] if project.has_environment() else setup_steps(project)
        steps.append([project.program(project.bin), *self.group.split(), "--help"])
        words = ["url", *(each.word for each in access.credentials)]
        return {
            "commands": len(self.made),
            "dryRun": dry_run,
            "files": sorted(self.plan.writes),
            "removed": sorted(self.plan.removals),
            "edited": sorted(self.files.edited),
            "backups": self.plan.backups,
            "skipped": sorted(self.skipped, key=lambda each: each["operation"]),
            "byVerb": by_verb,
            "setup": self.setup_file,
            "variables": [f"{self.prefix}_{word.upper()}" for word in words],
            "next": [shell_line(project.root, *steps)],
        }
