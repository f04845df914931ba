"""`openapi`: a command for each operation of a document, kept in step with it."""

import shutil
from pathlib import Path

from mkcmd_agent.changes.lock import locked
from mkcmd_agent.changes.plan import Plan
from mkcmd_agent.checks.commands import MAX_SERVER_AND_TOOL_NAME
from mkcmd_agent.codegen import http_tests, stubs
from mkcmd_agent.codegen.endpoints import Endpoint
from mkcmd_agent.codegen.http_module import endpoint_module
from mkcmd_agent.codegen.http_setup import SETUP_FILE, Access, setup_import, setup_module
from mkcmd_agent.codegen.http_verbs import effect_of
from mkcmd_agent.codegen.quoting import docstring_line
from mkcmd_agent.jobs import api_access
from mkcmd_agent.jobs.add import checked_route
from mkcmd_agent.jobs.regeneration import GeneratedFiles
from mkcmd_agent.openapi.files import invalid_document
from mkcmd_agent.openapi.naming import BUILT_IN_WORDS, Name, Routes
from mkcmd_agent.openapi.reading import Api, Reading
from mkcmd_agent.openapi.wording import Wording
from mkcmd_agent.project.environment import setup_steps
from mkcmd_agent.project.finding import find_project
from mkcmd_agent.project.layout import Project, shell_line
from mkcmd_agent.project.ledger import LEDGER_FILE, Entry, ledger_bytes, read_ledger, shape_of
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
    api = Api(ctx.path(file) if ctx.root else file)
    chosen = with_tags(api.readings, tags)
    if not any(isinstance(each.endpoint, Endpoint) for each in chosen):
        raise invalid_document(
            file, f"no operation can be a command; of {chosen[0].operation}, {chosen[0].endpoint}"
        )
    with locked(project.root):
        job = Import(project, api, group, force=force)
        job.plan_commands(chosen)
        job.plan.apply(dry_run=dry_run)
        if not dry_run:
            remove_empty_groups(job.plan)
    return job.result(dry_run=dry_run)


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
    def __init__(self, project: Project, api: Api, group: str, *, force: bool) -> None:
        self.project, self.api, self.group, self.force = project, api, group, force
        self.plan = Plan(project.root)
        self.registry = Registry(self.plan.read(project.registry) or b"", project.registry)
        self.home = project.stem(group)
        self.setup_file = f"{self.home}/{SETUP_FILE}"
        self.prefix = api_access.variable_prefix(project, self.plan, self.setup_file)
        ledger_file = f"{self.home}/{LEDGER_FILE}"
        self.ledger = read_ledger(self.plan.read(ledger_file), ledger_file)
        self.files = GeneratedFiles(self.plan, self.home, self.ledger["hashes"], force=force)
        self.made: dict[str, tuple[Reading, Endpoint]] = {}  # by route
        self.skipped: list[Skipped] = [
            {"operation": path, "reason": reason} for path, reason in api.unreadable_paths.items()
        ]

    def plan_commands(self, chosen: list[Reading]) -> None:
        api_access.plan_client(self.project, self.plan)
        earlier = self.ledger["operations"]
        kept, lost = self.match_earlier(earlier)
        entries = self.routes_for_all(kept)
        self.ledger["operations"] = kept
        registered = set(self.registry.routes)
        for reading in chosen:
            key = str(reading.operation)
            if isinstance(reading.endpoint, str):
                self.skipped.append({"operation": key, "reason": reading.endpoint})
            elif key in kept and kept[key]["route"] not in registered and not self.force:
                reason = f"you removed or renamed `{kept[key]['route']}`; --force brings it back"
                self.skipped.append({"operation": key, "reason": reason})
            else:
                entry = kept[key] = entries[key]
                self.made[entry["route"]] = reading, reading.endpoint
                source = endpoint_module(
                    self.project, entry["route"], reading.endpoint, entry.get("tool")
                )
                self.files.want(self.project.module_file(entry["route"]), source)
        gone = []
        for key, entry in lost.items():
            if self.files.drop(self.project.module_file(entry["route"])):
                gone.append(entry["route"])
            else:
                kept[key] = entry
        remaining = (registered | self.made.keys()) - set(gone)
        self.plan_groups(remaining, gone)
        self.plan_setup_and_test(remaining)
        self.files.settle()
        self.attach_setup()
        self.patch_registry(sorted(self.made.keys() - registered), gone)
        self.files.write_if_changed(f"{self.home}/{LEDGER_FILE}", ledger_bytes(self.ledger))

    def match_earlier(self, earlier: dict[str, Entry]) -> tuple[dict[str, Entry], dict[str, Entry]]:
        """The entries that still have an operation, under its present name, and the others."""
        kept: dict[str, Entry] = {}
        lost = dict(earlier)
        for mark in (lambda key, _: key, lambda key, _: shape_of(key), lambda _, id: id):
            by_mark = {mark(key, entry.get("id")): key for key, entry in lost.items()}
            for operation in (each.operation for each in self.api.readings):
                own = mark(str(operation), operation.id)
                if own and own in by_mark and str(operation) not in kept:
                    kept[str(operation)] = lost.pop(by_mark.pop(own))
        if len(lost) > 4 * len(kept) and not self.force:
            raise CliError(
                f"The document lacks {len(lost)} of the {len(earlier)} earlier operations.",
                code="different_api",
                hint="Give a second API its own --group, or add --force to replace the first.",
            )
        unreadable = self.api.unreadable_paths
        kept |= {key: each for key, each in lost.items() if key.partition(" ")[2] in unreadable}
        return kept, {key: each for key, each in lost.items() if key not in kept}

    def routes_for_all(self, kept: dict[str, Entry]) -> dict[str, Entry]:
        """Also for those that --tag leaves out, so that no tag changes a name."""
        earlier = self.ledger["operations"].values()
        present = [*self.registry.routes, *(each["route"] for each in earlier)]
        routes = Routes(present, self.group, MAX_SERVER_AND_TOOL_NAME - len(self.project.bin))
        routes.tools.update(each["tool"] for each in earlier if "tool" in each)
        first: dict[Name, Wording] = {}
        for each in sorted(self.api.readings, key=lambda each: str(each.operation) not in kept):
            first.setdefault(each.name, each.wording)
        entries = {key: entry.copy() for key, entry in kept.items()}
        for each in sorted(
            self.api.readings, key=lambda each: first[each.name] is not each.wording
        ):
            key, rival = str(each.operation), first[each.name]
            if key not in entries:
                route = routes.claim(
                    each.name, each.wording, None if rival is each.wording else rival
                )
                entries[key] = {"route": route}
            entries[key].pop("id", None)
            if each.operation.id:
                entries[key]["id"] = each.operation.id
        for key, entry in entries.items():
            if key not in kept and (tool := routes.short_tool(entry["route"])):
                entry["tool"] = tool
        return entries

    def top_groups(self) -> list[str]:
        """Those that import the setup."""
        return [self.group] if self.group else sorted({route.split()[0] for route in self.made})

    def plan_groups(self, remaining: set[str], gone: list[str]) -> None:
        tops = self.top_groups()
        is_served = not self.group and api_access.setup_of(self.project, self.plan, "") not in (
            None,
            "other",
        )
        for group in sorted({group for route in self.made for group in core.parents(route)}):
            stem = self.project.stem(group)
            if (self.plan.root / f"{stem}.py").exists():
                message = f"The group `{group}` would hide the module {stem}.py."
                raise CliError(message, code="route_collision", hint="Choose another --group.")
            nouns = group.split()[len(self.group.split()) :]
            summary = self.api.group_summary(nouns) if nouns else f"Commands for {group}."
            line = (
                f"\n{setup_import(self.project, self.setup_file)}"
                if group in tops and not is_served
                else ""
            )
            self.files.want(
                f"{stem}/__init__.py", f'"""{docstring_line(summary)}"""\n{line}', is_a_start=True
            )
        in_use = {group for route in remaining for group in core.parents(core.route_name(route))}
        for group in {group for route in gone for group in core.parents(route)} - in_use:
            self.files.drop(f"{self.project.stem(group)}/__init__.py", is_a_start=True)

    def plan_setup_and_test(self, remaining: set[str]) -> None:
        self.files.count_as_unedited(
            self.setup_file, setup_module(self.project, self.prefix, Access())
        )
        source = setup_module(self.project, self.prefix, self.api.access)
        self.files.want(self.setup_file, source, is_a_start=True)
        test_file = self.project.test_file(core.joined(" ", self.group, "openapi"))
        source = http_tests.loading_test(self.project)
        simplest = min(self.made.items(), key=lambda each: awkwardness(*each), default=None)
        if simplest and not any(awkwardness(*simplest)[:2]):
            route, (_, endpoint) = simplest
            calling = http_tests.endpoint_test(self.project, route, endpoint, self.prefix)
            source = f"{calling}\n\n{source}"
        else:
            source = f"{stubs.test_imports(self.project)}\n\n{source}"
        self.files.want(test_file, source, is_a_start=True)

    def attach_setup(self) -> None:
        """A group of the owner's may lack the import, or have another setup."""
        ours = (self.project.module_name(self.setup_file), "api")
        for group in self.top_groups():
            chain = ["", *core.parents(group), group]
            *outer, own = (api_access.setup_of(self.project, self.plan, each) for each in chain)
            above = [each for each in outer if each not in (None, "other")]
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
            "variables": [
                f"{self.prefix}_{word}"
                for word in ["URL", *(each.word.upper() for each in access.credentials)]
            ],
            "next": [
                shell_line(
                    project.root,
                    *steps,
                    [project.program(project.bin), *self.group.split(), "--help"],
                )
            ],
        }


def awkwardness(route: str, made: tuple[Reading, Endpoint]) -> tuple[bool, bool, bool, int, str]:
    """The test takes the command that it can call most easily."""
    _, endpoint = made
    needed = [each for each in endpoint.inputs if each.required]
    needs_a_file = any("Path" in each.annotation for each in needed)
    lacks_a_sample = any(each.sample is None for each in needed)
    return needs_a_file, lacks_a_sample, endpoint.effect != "read", len(needed), route
