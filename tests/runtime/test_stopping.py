"""After a signal the command unwinds, the envelope is written, and nothing more happens."""

import json
import os
import signal
import sqlite3
import time
from contextlib import closing, contextmanager

import pytest

from support import (
    IS_WINDOWS,
    child_pid,
    default_sigint,
    is_running,
    succeed,
    wait_until,
    write_tree,
)

if IS_WINDOWS:
    pytest.skip("these are POSIX signals", allow_module_level=True)

COMMANDS = {
    "do": """
        def ready():
            Path("pid").write_text(str(os.getpid()))
        def run(ctx: Context, code: str, /):
            exec(compile(code, "", "exec"), scope := {**globals(), **locals()})
            return scope.get("result")
    """,
    "pool": """
        from concurrent import futures
        def work(n):
            time.sleep(0.3)
            Path(f"done-{n}").touch()
            Path("pid").write_text("1")
        def run(kind: str, /):
            with getattr(futures, kind)(1) as pool:
                list(futures.as_completed([pool.submit(work, n) for n in range(100)]))
    """,
    "offload": """
        async def run():
            Path("pid").write_text(str(os.getpid()))
            await asyncio.to_thread(time.sleep, 600)
    """,
}
POOL = """
from concurrent.futures import ThreadPoolExecutor
def delete(file):
    if file.name == "10":
        ready()
    if int(file.name) >= 10:
        time.sleep(2)
    file.unlink()
pool = ThreadPoolExecutor(1)
try:
    for future in [pool.submit(delete, Path("files", str(n))) for n in range(100)]:
        future.result()
except KeyboardInterrupt:
    %s
"""


@contextmanager
def started(lab, folder, *words):
    with lab.at(folder).start("--json", *words, preexec_fn=default_sigint) as process:
        try:
            child_pid(folder / "pid")
            yield process
        finally:
            process.kill()


def ending(process):
    stdout, _ = process.communicate(timeout=30)
    return process.returncode, json.loads(stdout).get("error", {}).get("code")


@pytest.mark.parametrize(
    ("number", "reaction", "outcome"),
    [
        (signal.SIGTERM, "raise", (-signal.SIGTERM, "interrupted")),
        (signal.SIGHUP, "raise", (-signal.SIGHUP, "interrupted")),
        (signal.SIGINT, "raise CliError('Stopped.', exit_code=7)", (7, "error")),
        (signal.SIGINT, "pass", (0, None)),
    ],
)
def test_threads_do_no_more_work(lab, tmp_path, number, reaction, outcome):
    write_tree(tmp_path / "files", {str(n): "" for n in range(100)})
    with started(lab, tmp_path, "do", POOL % reaction) as process:
        process.send_signal(number)
        assert ending(process) == outcome
    assert len(os.listdir(tmp_path / "files")) == 90


@pytest.mark.parametrize("kind", ["ThreadPoolExecutor", "ProcessPoolExecutor"])
def test_a_pool_drops_its_queue(lab, tmp_path, kind):
    with started(lab, tmp_path, "pool", kind) as process:
        process.terminate()
        assert ending(process) == (-signal.SIGTERM, "interrupted")
    assert len(list(tmp_path.glob("done-*"))) < 10


def test_a_pools_processes_end_with_it(lab, tmp_path):
    code = "import multiprocessing as m\n"
    code += "p = m.get_context('spawn').Process(target=time.sleep, args=[600])"
    with started(
        lab, tmp_path, "do", f"{code}\np.start(); Path('pid').write_text(str(p.pid)); p.join()"
    ) as process:
        process.terminate()
        assert ending(process) == (-signal.SIGTERM, "interrupted")
    wait_until(lambda: not is_running(child_pid(tmp_path / "pid")))


def test_clean_up_may_run_a_program(lab, tmp_path):
    code = "try: ready(); time.sleep(600)\nfinally: ctx.exec(['touch', 'a']); Path('b').touch()"
    with started(lab, tmp_path, "do", code) as process:
        process.terminate()
        assert ending(process) == (-signal.SIGTERM, "interrupted")
    assert (tmp_path / "a").exists() and (tmp_path / "b").exists()


def test_nor_does_it_wait_for_those_of_asyncio(lab, tmp_path):
    with started(lab, tmp_path, "offload") as process:
        process.terminate()
        assert ending(process) == (-signal.SIGTERM, "interrupted")


@pytest.mark.parametrize("signals", [[signal.SIGTERM], [signal.SIGINT, signal.SIGINT]])
def test_a_wait_inside_c_code_is_cut_short(lab, tmp_path, signals):
    connect = "import sqlite3; db = sqlite3.connect('db', timeout=600)"
    code = f"{connect}; ready(); db.execute('BEGIN EXCLUSIVE')"
    with closing(sqlite3.connect(tmp_path / "db")) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        with started(lab, tmp_path, "do", code) as process:
            for number in signals:
                time.sleep(0.7)  # for it to reach the lock; and sooner would count as one signal
                process.send_signal(number)
            assert ending(process) == (-number, "interrupted")


UNWINDING = """
try:
    ready(); time.sleep(600)
finally:
    Path("unwinding").touch(); time.sleep(%s); Path("clean").touch()
"""


def test_one_that_is_unwinding_may_finish(lab, tmp_path):
    with started(lab, tmp_path, "do", UNWINDING % 2.5) as process:
        process.terminate()
        assert ending(process) == (-signal.SIGTERM, "interrupted")
    assert (tmp_path / "clean").exists()


def test_a_second_signal_ends_it(lab, tmp_path):
    with started(lab, tmp_path, "do", UNWINDING % 600) as process:
        process.terminate()
        wait_until((tmp_path / "unwinding").exists)
        time.sleep(0.7)
        process.terminate()
        assert ending(process) == (-signal.SIGTERM, "interrupted")


def test_a_commands_own_handler_and_its_forks_are_left_alone(lab, tmp_path):
    code = """
import signal, warnings
warnings.simplefilter("ignore")
child = os.fork() or time.sleep(600)
os.kill(child, signal.SIGTERM); os.waitpid(child, 0)
signal.signal(signal.SIGTERM, lambda *_: None)
ready(); time.sleep(2.5)
"""
    with started(lab, tmp_path, "do", code) as process:
        process.terminate()
        assert ending(process) == (0, None)


def test_a_program_gets_to_clean_up(lab, tmp_path):
    succeed("git", "init", tmp_path)
    write_tree(tmp_path, {"a": "a", ".git/hooks/pre-commit": "#!/bin/sh\necho $$ > pid\nsleep 600"})
    (tmp_path / ".git/hooks/pre-commit").chmod(0o755)
    succeed("git", "add", "a", cwd=tmp_path)
    with started(lab, tmp_path, "do", "ctx.exec(['git', 'commit', '-am', 'x'])") as process:
        assert (tmp_path / ".git/index.lock").exists()
        process.send_signal(signal.SIGINT)
        assert ending(process) == (-signal.SIGINT, "interrupted")
    assert not (tmp_path / ".git/index.lock").exists()
    (tmp_path / "pid").unlink()
    lab.at(tmp_path).error(
        "do", "ctx.exec(['git', 'commit', '-am', 'x'], timeout=2)", code="program_timeout"
    )
    assert not (tmp_path / ".git/index.lock").exists() and not is_running(
        child_pid(tmp_path / "pid")
    )


def test_a_signal_just_as_a_program_starts_does_not_lose_it(lab, tmp_path):
    code = """
import signal
import subprocess
class Unlucky(subprocess.Popen):
    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        Path("pid").write_text(str(self.pid))
        signal.raise_signal(signal.SIGTERM)
subprocess.Popen = Unlucky
ctx.exec(["sleep", "600"])
"""
    with started(lab, tmp_path, "do", code) as process:
        assert ending(process) == (-signal.SIGTERM, "interrupted")
    assert not is_running(child_pid(tmp_path / "pid"))
