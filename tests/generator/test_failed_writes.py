"""Fail each step of each job's writing in turn. The disk must be as it was."""

import errno
import functools
import itertools
import os
import resource
import shutil
import signal
import sys

import pytest

from mkcmd_agent.jobs import add, init, upgrade
from mkcmd_agent.runtime.core import CliError, Context
from support import run, snapshot

JOBS = {
    "init": lambda root: init.init_project(
        Context(), "new", "Other.", root / "a/b", force=False, dry_run=False, install=False
    ),
    "init --force": lambda root: init.init_project(
        Context(), "my-cli", "Other.", root, force=True, dry_run=False, install=False
    ),
    "add": lambda root: add.add_command(
        Context(), "hello big world", None, root, None, force=False, dry_run=False
    ),
    "upgrade": lambda root: upgrade.upgrade_project(Context(), root, dry_run=False, force=True),
}
STEPS = [(os, "open"), (os, "mkdir"), (os, "replace"), (shutil, "copy2"), (shutil, "copymode")]


def fail_with(number):
    def fault(step):
        raise OSError(number, os.strerror(number))

    return fault


def interrupt(step):
    outcome = step()
    signal.raise_signal(signal.SIGINT)  # the worst moment: done, and not yet noted
    return outcome


@pytest.fixture
def ctrl_c():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("fault", [fail_with(errno.ENOSPC), fail_with(errno.EACCES), interrupt])
@pytest.mark.parametrize("job", JOBS)
@pytest.mark.slow
def test_each_step(project, monkeypatch, ctrl_c, job, fault):
    for name in ("core.py", "surfaces/skill.py"):
        (project.source / name).write_text("edited = True\n")
    monkeypatch.setattr(init, "render", functools.cache(init.render))
    for name, folder in (("new", "a/b"), ("my-cli", "")):  # so that no fault falls on Copier
        init.init_project(
            Context(),
            name,
            "Other.",
            project.root / folder,
            force=True,
            dry_run=True,
            install=False,
        )
    monkeypatch.setattr(os, "fsync", lambda _: None)  # else it takes most of the time
    before = snapshot(project.root)
    for turn in itertools.count():
        steps = itertools.count()

        def failing(real, turn=turn, steps=steps):
            def step(*args, **options):
                if args[0] == project.root or next(steps) != turn:  # the first is the lock
                    return real(*args, **options)
                return fault(lambda: real(*args, **options))

            return step

        with monkeypatch.context() as patch:
            for module, name in STEPS:
                patch.setattr(module, name, failing(getattr(module, name)))
            try:
                JOBS[job](project.root)
                break
            except (CliError, KeyboardInterrupt) as error:
                assert getattr(error, "code", "write_failed") == "write_failed"
        assert snapshot(project.root) == before, turn
    assert turn == next(steps) > 8, "a failure was swallowed"
    assert snapshot(project.root) != before and not list(project.root.rglob(".mkcmd-staging"))


def test_a_write_that_the_system_cuts_short(mkcmd, project):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    (project.source / "core.py").write_text("edited = True\n")
    before = snapshot(project.root.parent)
    for words in (["init", "--name", "new"], ["upgrade", "--force", "--dir", project.root]):
        env = {"PYTHONDONTWRITEBYTECODE": "1"}
        mkcmd.error(*words, code="write_failed", preexec_fn=limit, env=env)
        assert snapshot(project.root.parent) == before


KILLED_AT_A_RENAME = """
import itertools, os, sys
from mkcmd_agent.__main__ import main
real, turns, last = os.replace, itertools.count(), int(sys.argv.pop())
os.replace = lambda *paths: os.kill(os.getpid(), 9) if next(turns) == last else real(*paths)
main()
"""


def test_after_kill_9_at_any_rename_the_second_try_works(mkcmd, pristine, tmp_path):
    words = ["add", "--name", "hello world"]
    expected = pristine.copy(tmp_path / "expected")
    mkcmd.result(*words, cwd=expected.root)
    for turn in itertools.count():
        root = pristine.copy(tmp_path / str(turn)).root
        if run(sys.executable, "-c", KILLED_AT_A_RENAME, *words, turn, cwd=root).returncode == 0:
            break
        mkcmd.result(*words, cwd=root)
        assert snapshot(root) == snapshot(expected.root), turn
    assert turn > 5


def test_a_file_that_was_edited_after_the_kill_stays(mkcmd, project):
    run(sys.executable, "-c", KILLED_AT_A_RENAME, "add", "--name", "sync", 2, cwd=project.root)
    assert (project.commands / "sync.py").exists()
    (project.commands / "sync.py").write_text("mine")
    mkcmd.error("add", "--name", "sync", cwd=project.root, code="command_exists")
    assert (project.commands / "sync.py").read_text() == "mine"


def test_a_killed_init_can_be_run_again(mkcmd, tmp_path):
    assert run(
        sys.executable, "-c", KILLED_AT_A_RENAME, "init", "--name", "x", 9, cwd=tmp_path
    ).returncode
    assert mkcmd.json("init", "--name", "x")["ok"]
