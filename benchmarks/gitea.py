"""A real Gitea on loopback, with one user. The tests use it too."""

import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

USER = "ada"
SETTINGS = """\
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = MEMORY
[security]
INSTALL_LOCK = true
[log]
LEVEL = error
[cron.update_checker]
ENABLED = false
"""


def find_gitea() -> str | None:
    """`.ci/run` installs one beside the tests' own environment."""
    return shutil.which(
        "gitea", path=f"{Path(__file__).parents[1]}/.venv/gitea/bin"
    ) or shutil.which("gitea")


@contextlib.contextmanager
def running_gitea() -> Iterator[tuple[str, str]]:
    """Gives its URL, and the user's token."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as home:
        (Path(home) / "custom/conf").mkdir(parents=True)
        (Path(home) / "custom/conf/app.ini").write_text(SETTINGS.format(port=port))
        program = shutil.copy(
            find_gitea() or "gitea", home
        )  # another user may not reach where it lies
        env = {"HOME": home, "GITEA_WORK_DIR": home, "PATH": "/usr/local/bin:/usr/bin:/bin"}
        options: dict[str, Any] = {
            "cwd": home,
            "env": env | {"USER": os.environ.get("USER", "nobody")},
        }
        if os.geteuid() == 0:  # it refuses to run as root
            subprocess.run(["chown", "-R", "nobody", home], check=True)
            options |= {"user": "nobody", "env": env | {"USER": "nobody"}}
        for step in (
            "migrate",
            f"admin user create --username {USER} --email a@example.invalid --random-password"
            " --must-change-password=false --admin",
            f"admin user generate-access-token --username {USER} --scopes all --raw",
        ):
            printed = subprocess.check_output([program, *step.split()], text=True, **options)
        with subprocess.Popen([program, "web"], stdout=subprocess.DEVNULL, **options) as server:
            try:
                yield wait_for(f"http://127.0.0.1:{port}"), printed.split()[-1]
            finally:
                server.kill()


def download(url: str) -> bytes:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        url, timeout=30
    ) as reply:
        return bytes(reply.read())


def wait_for(url: str) -> str:
    for _ in range(600):
        with contextlib.suppress(OSError):
            download(f"{url}/api/v1/version")
            return url
        time.sleep(0.05)
    raise TimeoutError("Gitea did not start")
