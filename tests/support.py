"""Running the generator and generated programs as their users do."""

import atexit
import contextlib
import functools
import json
import os
import queue
import re
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import textwrap
import threading
from pathlib import Path

import pytest

REPO = Path(__file__).parents[1]
IS_WINDOWS = sys.platform == "win32"
posix_only = pytest.mark.skipif(IS_WINDOWS, reason="it is about POSIX signals, shells or files")
BIN = Path(sys.executable).parent
# The interpreter for generated programs. Set it to test the runtime on another Python.
RUNTIME_PYTHON = os.environ.get("RUNTIME_PYTHON", sys.executable)
TIMEOUT_SECONDS = 300
ENV = {
    **{key: value for key, value in os.environ.items() if not key.startswith(("PYTHON", "PYTEST"))},
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_SYSTEM": os.devnull,
    **dict.fromkeys(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"], "Test"),
    **dict.fromkeys(["GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"], "test@example.invalid"),
    "LC_ALL": "C.UTF-8",
    "PIP_COMPILE": "false",  # a test imports few of the modules that it installs
}
# A project's own tests need none of the pytest plugins that are installed here.
NO_PLUGINS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
# What a test's command may use without importing it.
PRELUDE = """\
import asyncio, json, os, subprocess, sys, time
from dataclasses import dataclass, field
from collections.abc import AsyncIterator, Iterator
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, NamedTuple, NotRequired, TypeVar, TypedDict
from uuid import UUID
from {package}.core import CliError, Context, Flag, Media, Param, UsageError, command, setup
"""
# Those that code may use which a command passes to `eval` or `exec`. It must import any other.
NAMES_FOR_EVAL = "json os sys time date datetime timedelta Decimal Path CliError UsageError".split()


def run(*argv, env=None, input="", timeout=TIMEOUT_SECONDS, **options):
    return subprocess.run(
        [str(word) for word in argv],
        env={**ENV, **(env or {})},
        input=input,
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
        **options,
    )


def succeed(*argv, **options):
    done = run(*argv, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def need(available, what):
    """In CI, which installs everything, a test may not skip. Under Wine there is only Python."""
    if not available:
        (pytest.fail if os.environ.get("CI") and not IS_WINDOWS else pytest.skip)(f"needs {what}")


def snapshot(folder):
    """Each file's bytes by its path, and None for anything else. `rglob` is far slower."""
    found = {}
    for entry in list(os.scandir(folder)):
        if entry.is_file():
            with open(entry, "rb", buffering=0) as file:
                found[entry.name] = file.read()
        elif entry.name != "__pycache__":
            found[entry.name] = None
            if entry.is_dir(follow_symlinks=False):
                found |= {f"{entry.name}/{name}": data for name, data in snapshot(entry).items()}
    return found


def write_tree(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text), "utf-8")


def with_imports(source, prelude=PRELUDE, package="my_cli"):
    """The source, after those of the prelude's imports that it names: all would triple a call."""
    wanted = {*re.findall(r"\w+", source), "*", "annotations"}
    if re.search(r"(?<![.\w])(eval|exec)\(", source):
        wanted.update(NAMES_FOR_EVAL)
    lines = []
    for line in prelude.format(package=package).splitlines():
        start, _, names = line.partition("import ")
        if used := [name for name in names.split(", ") if name in wanted]:
            lines.append(f"{start}import {', '.join(used)}\n")
    return "".join(lines) + textwrap.dedent(source)


@functools.cache
def mypy_cache():
    """One for all projects, so that mypy checks again only the modules that differ."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    return folder


def one_envelope(done):
    assert done.stdout.endswith("\n") and len(done.stdout.splitlines()) == 1, done
    envelope = json.loads(done.stdout, parse_constant=pytest.fail)
    assert list(envelope) == ["ok", "command", "result" if envelope["ok"] else "error"]
    assert envelope["ok"] == (done.returncode == 0)
    return envelope


class Program:
    def __init__(self, argv, cwd, env=None):
        self.argv, self.cwd, self.env = [str(word) for word in argv], cwd, env or {}

    def __call__(self, *args, env=None, **options):
        options.setdefault("cwd", self.cwd)
        return run(*self.argv, *args, env={**self.env, **(env or {})}, **options)

    def json(self, *args, **options):
        return one_envelope(self("--json", *args, **options))

    def result(self, *args, **options):
        envelope = self.json(*args, **options)
        assert envelope["ok"], envelope
        return envelope["result"]

    def error(self, *args, code="usage", **options):
        done = self("--json", *args, **options)
        envelope = one_envelope(done)
        assert envelope.get("error", {}).get("code") == code, envelope
        assert (done.returncode == 2) == (code == "usage")
        return envelope["error"]

    def describe(self, *topic, **options):
        done = self("describe", *topic, **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def start(self, *args, env=None, **options):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen(
            [*self.argv, *map(str, args)],
            cwd=self.cwd,
            env={**ENV, **self.env, **(env or {})},
            **{**pipes, **options},
        )

    def serve(self, *args, **options):
        return McpSession(self, *args, **options)


class ForkedGenerator(Program):
    """The generator, without the imports that are most of a short call's time.

    Each call is still a process of its own that runs `main`, but forked from one that has them.
    A call starts the executable instead if it has any option but `cwd`, or an argument that is not
    ASCII, which Python's start-up must decode; and so does each call on Windows.
    """

    def __init__(self, cwd):
        super().__init__([BIN / "mkcmd-agent"], cwd)

    def __call__(self, *args, **options):
        argv = [*self.argv, *map(str, args)]
        if IS_WINDOWS or self.env or options.keys() - {"cwd"} or not "".join(argv).isascii():
            return super().__call__(*args, **options)
        server = fork_server()
        scratch = functools.partial(tempfile.NamedTemporaryFile, "r", encoding="utf-8")
        with scratch() as stdout, scratch() as stderr:
            call = {"argv": argv, "cwd": str(options.get("cwd", self.cwd))}
            call |= {"stdout": stdout.name, "stderr": stderr.name}
            server.stdin.write(json.dumps(call).encode() + b"\n")
            if not select.select([server.stdout], [], [], TIMEOUT_SECONDS)[0]:
                os.killpg(server.pid, signal.SIGKILL)
                fork_server.cache_clear()
                raise subprocess.TimeoutExpired(argv, TIMEOUT_SECONDS)
            status = int(server.stdout.readline())
            return subprocess.CompletedProcess(argv, status, stdout.read(), stderr.read())


@functools.cache
def fork_server():
    script = Program([sys.executable, "-P", REPO / "tests/fork_server.py"], REPO)
    server = script.start(stderr=None, bufsize=0, start_new_session=True)
    atexit.register(server.communicate)
    return server


class Project(Program):
    """A generated project, run from its source."""

    def __init__(self, root, package="my_cli"):
        self.root, self.package = root, package
        self.source = root / "src" / package
        self.commands = self.source / "commands"
        argv = [RUNTIME_PYTHON, "-W", "error", "-m", package]
        super().__init__(argv, root, {"PYTHONPATH": str(root / "src")})

    def compile(self):
        """Bytecode for the runtime, which copies share. It has a hash, so an edit outdates it."""
        options = ["-q", "--invalidation-mode", "checked-hash"]
        for python in {sys.executable, RUNTIME_PYTHON}:
            succeed(python, "-m", "compileall", *options, "core.py", "surfaces", cwd=self.source)
        return self

    def copy(self, root):
        shutil.copytree(self.root, root)
        return Project(root, self.package)

    def at(self, cwd):
        return Program(self.argv, cwd, self.env)

    def as_script(self):
        return f'#!/bin/sh\nPYTHONPATH={self.root}/src exec {" ".join(self.argv)} "$@"\n'

    def define(self, commands, prelude=PRELUDE):
        """Write and register commands. A key is a route, or `route = file`."""
        # Python would take bytecode for current if its source kept its size within a second.
        shutil.rmtree(self.commands / "__pycache__", ignore_errors=True)
        routes = []
        for key, source in commands.items():
            route, _, file = key.partition(" = ")
            words = [word.replace("-", "_") for word in route.split() if word[0] != "<"]
            text = with_imports(source, prelude, self.package)
            write_tree(self.commands, {file or "/".join(words) + ".py": text})
            routes.append(route)
        self.register("hello", *routes)
        return self

    def register(self, *routes):
        (self.commands / "__init__.py").write_text(f"COMMANDS = {json.dumps(routes)}\n")

    def assert_green(self):
        """Its own tests, linter, formatter and type checker, with its own settings."""
        succeed(BIN / "ruff", "check", "--no-cache", "--ignore-noqa", cwd=self.root)
        succeed(BIN / "ruff", "format", "--diff", "--no-cache", cwd=self.root)
        succeed(BIN / "mypy", "--cache-dir", mypy_cache(), cwd=self.root)
        succeed(BIN / "pytest", "-q", cwd=self.root, env=NO_PLUGINS)


def new_project(folder, name, *flags):
    Program([BIN / "mkcmd-agent"], folder).result("init", "--name", name, *flags)
    return Project(folder / name, name.replace("-", "_")).compile()


def released_generator(commit, folder):
    """The generator as it was at a commit, with today's dependencies."""
    folder.mkdir()
    succeed("git", "archive", "-o", folder / "tar", commit, "mkcmd_agent", "template", cwd=REPO)
    succeed("tar", "-xf", "tar", cwd=folder)
    argv = [sys.executable, "-P", "-m", "mkcmd_agent"]
    return Program(argv, folder.parent, {"PYTHONPATH": str(folder)})


class McpSession:
    """The wire itself, for what an official client would never send."""

    def __init__(self, program, *args, version="2025-11-25", env=None, words=("mcp", "serve")):
        self.process = program.start(*words, *args, env=env)
        self.lines, self.stderr, self.last_id = queue.Queue(), [], 0
        self.received = []
        self.readers = [
            threading.Thread(target=lambda: [*map(self.lines.put, self.process.stdout)]),
            threading.Thread(target=lambda: self.stderr.extend(self.process.stderr)),
        ]
        for reader in self.readers:
            reader.start()
        if version:
            self.opening = self.request("initialize", protocolVersion=version)["result"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.finish()
        finally:
            self.process.kill()
            for reader in self.readers:
                reader.join()
            self.process.__exit__(None, None, None)

    def finish(self):
        """Close stdin, and return every message that has not been received yet."""
        self.process.stdin.close()
        self.process.wait(60)
        self.readers[0].join()
        return [self.receive() for _ in range(self.lines.qsize())]

    def write(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def send(self, method, **params):
        self.last_id += 1
        message = {"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}
        self.write(json.dumps(message).encode())
        return self.last_id

    def begin(self, tool, /, **arguments):
        return self.send("tools/call", name=tool, arguments=arguments)

    def cancel(self, id):
        notice = {"jsonrpc": "2.0", "method": "notifications/cancelled"}
        self.write(json.dumps({**notice, "params": {"requestId": id}}).encode())

    def receive(self):
        self.received[:] = [*self.received[-99:], json.loads(self.lines.get(timeout=60))]
        return self.received[-1]

    def request(self, method, **params):
        id = self.send(method, **params)
        reply = self.receive()
        assert reply["id"] == id
        return reply

    def tools(self):
        return {tool["name"]: tool for tool in self.request("tools/list")["result"]["tools"]}

    def call(self, tool, /, **arguments):
        return self.request("tools/call", name=tool, arguments=arguments)["result"]

    def result(self, tool, /, **arguments):
        reply = self.call(tool, **arguments)
        assert "isError" not in reply, reply
        text, result = reply["content"][0]["text"], reply["structuredContent"]["result"]
        assert text == result if type(result) is str else json.loads(text) == {"result": result}
        return result

    def error(self, tool, /, **arguments):
        reply = self.call(tool, **arguments)
        assert reply.get("isError") and "structuredContent" not in reply, reply
        return json.loads(reply["content"][0]["text"])


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        threading.Event().wait(0.01)
    pytest.fail("waited 30 seconds in vain")


def is_running(pid):
    if IS_WINDOWS:
        import _winapi

        try:
            handle = subprocess.Handle(_winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid))
        except OSError:
            return False
        return _winapi.WaitForSingleObject(handle, 0) == _winapi.WAIT_TIMEOUT
    state = run("ps", "-o", "stat=", "-p", pid).stdout.strip()
    return bool(state) and not state.startswith("Z")


def child_pid(file):
    wait_until(lambda: file.exists() and file.read_text().strip())
    return int(file.read_text())


def default_sigint():
    """For `preexec_fn`: a background shell job starts with it ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def at_terminal(program, *args, **options):
    """All that a program writes to a terminal."""
    tty = pytest.importorskip("tty", reason="it needs a POSIX terminal")
    screen, terminal = os.openpty()
    tty.setraw(terminal)
    with program.start(*args, stdout=terminal, stderr=terminal, **options):
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError), open(screen, "rb", buffering=0) as stream:
            while more := stream.read(65536):
                shown += more
    return shown.decode()
