"""What API commands need around them: client.py, the setup, and its import in their group."""

from mkcmd_agent.api.model import Access
from mkcmd_agent.api.read_http_line import parse_endpoint
from mkcmd_agent.api.settings import ApiSettings
from mkcmd_agent.api.update.group_setups import setup_in, with_import
from mkcmd_agent.api.write.command import endpoint_module
from mkcmd_agent.api.write.setup import SETUP_FILE, SETUP_NAME, setup_import, setup_module
from mkcmd_agent.api.write.tests import endpoint_test
from mkcmd_agent.changes.plan import Plan
from mkcmd_agent.codegen.formatting import formatted
from mkcmd_agent.project.layout import Project
from mkcmd_agent.project.modules import keyword_texts
from mkcmd_agent.project.runtime_files import (
    CLIENT_FILE,
    read_header,
    require_current,
    shipped_file,
)
from mkcmd_agent.runtime.core import CliError
from mkcmd_agent.runtime.core.run.app import env_prefix


def current(plan: Plan, path: str) -> bytes | None:
    """Return a file's content as it will be once the plan is applied."""
    return plan.writes[path] if path in plan.writes else plan.read(path)


def plan_client(project: Project, plan: Plan) -> None:
    """Plan to write client.py, unless the project has it already."""
    path = f"{project.source}/{CLIENT_FILE}"
    present = plan.read(path)
    if (present is not None and not read_header(present)) or (plan.root / path[:-3]).is_dir():
        message = f"The HTTP client must be written to {path}, but the project uses that name."
        raise CliError(message, code="name_taken", hint="Rename your module.")
    if present is None:
        source = shipped_file(CLIENT_FILE)
        if project.is_embedded:  # the owner's formatter runs over it
            source = formatted(source.decode(), path, plan.root)
        plan.write(path, source)


def url_prefix(setup: bytes) -> str | None:
    """Return the `MY_CLI` of the `MY_CLI_URL` variable that a setup's source reads, if any."""
    variables = keyword_texts(setup, "Param", "env")
    return next((each.removesuffix("_URL") for each in variables if each.endswith("_URL")), None)


def variable_prefix(project: Project, plan: Plan, setup_file: str) -> str:
    """Return the prefix for an API's variables.

    A second API gets its own, so it cannot get the first one's token.
    """
    if own := url_prefix(plan.read(setup_file) or b""):
        return own
    prefix = env_prefix(project.bin)
    others = (plan.root / project.commands).rglob(SETUP_FILE)
    if all(url_prefix(file.read_bytes()) != prefix for file in others):
        return prefix
    group = setup_file.removeprefix(project.commands).split("/")[1:-1]
    return env_prefix("_".join([prefix, *(each.strip("_") for each in group or ["api"])]))


def read_settings(project: Project, group: str) -> ApiSettings:
    """Read `api.toml` for the project's first API, and `api.GROUP.toml` for any other."""
    plan, own_file = Plan(project.root), f"api.{'-'.join(group.split()) or 'root'}.toml"
    prefix = variable_prefix(project, plan, f"{project.stem(group)}/{SETUP_FILE}")
    is_first = prefix == env_prefix(project.bin) or not group
    file = "api.toml" if is_first and plan.read(own_file) is None else own_file
    return ApiSettings(file, plan.read(file))


def setup_of(project: Project, plan: Plan, group: str) -> str | None:
    """Return what `setup_in` finds in a group's `__init__.py`.

    The whole program is the group "".
    """
    source = current(plan, f"{project.stem(group)}/__init__.py")
    return setup_in(source or b"", SETUP_NAME)


def gives_api(setup: str | None) -> bool:
    return setup not in (None, "other")


def attach_setup(project: Project, plan: Plan, group: str, setup_file: str) -> None:
    path = f"{project.stem(group)}/__init__.py"
    plan.write(path, with_import(current(plan, path) or b"", setup_import(project, setup_file)))


def http_command(
    project: Project, plan: Plan, route: str, groups: list[str], summary: str, template: str
) -> tuple[str, str]:
    """Return the module and the test for `add --http`, and plan the other files that they need."""
    endpoint = parse_endpoint(template, route, summary)
    require_current(project.core_file)
    prefix = plan_hand_written_access(project, plan, groups)
    module = endpoint_module(project, route, endpoint, None)
    return module, endpoint_test(project, route, endpoint, prefix)


def plan_hand_written_access(project: Project, plan: Plan, groups: list[str]) -> str:
    """Plan a setup that gives the last of these groups an `Api`. Return its variables' prefix."""
    plan_client(project, plan)
    setup_file = f"{project.commands}/{SETUP_FILE}"
    found = {group: setup_of(project, plan, group) for group in ["", *groups]}
    for group, kind in found.items():
        if gives_api(kind):
            own_file = f"{project.stem(group)}/{'__init__.py' if kind == 'api' else SETUP_FILE}"
            return variable_prefix(project, plan, own_file if plan.read(own_file) else setup_file)
    prefix = variable_prefix(project, plan, setup_file)
    free = [group for group in groups if found[group] is None]
    if not free:
        message = f"`{groups[-1]}` has a setup of its own, and a group can have only one."
        raise CliError(message, code="route_collision", hint="Put the command in another group.")
    if plan.read(setup_file) is None:
        source = setup_module(project, prefix, Access())
        plan.write(setup_file, formatted(source, setup_file, plan.root))
    attach_setup(project, plan, free[0], setup_file)
    return prefix
