"""Whatever a command does, stdout keeps the contract."""

import os
import signal
import subprocess

import pytest

from support import (
    ENV,
    RUNTIME_PYTHON,
    child_pid,
    default_sigint,
    is_running,
    one_envelope,
    posix_only,
    run,
    wait_until,
)

COMMANDS = {
    "noisy": """
        import atexit, ctypes
        print("at import")
        atexit.register(print, "at exit")
        def run(ctx: Context):
            print("print")
            print("dunder", file=sys.__stdout__)
            os.write(1, b"descriptor\\n")
            os.system("echo child")
            ctypes.CDLL(None).puts(b"libc")
            ctx.log("log")
            return "result"
    """,
    "do": """
        def run(ctx: Context, code: str, /,
                token: Annotated[str, Param(env="TOKEN", secret=True)] = "a default") -> Any:
            exec(compile(code, "", "exec"), scope := {**globals(), **locals()})
            return scope.get("result")
    """,
    "wait": """
        async def run(ctx: Context, file: str, /, block: bool = False):
            try:
                if block:
                    ctx.exec(["sh", "-c", f"sleep 600 & echo $! > {file}; wait"])
                Path(file).write_text(str(os.getpid()))
                await asyncio.sleep(600)
            finally:
                print("cleaned up")
    """,
    "partial": """
        class Done(TypedDict):
            count: int
        @command(render=lambda done: f"Did {done['count']}")
        def run(details: dict[str, Any]) -> Done:
            raise CliError("Stopped.", code="partial", hint="Retry.", exit_code=7, details=details)
    """,
    "keys": """
        @command(render=lambda details: details[0][:12])
        def run(keys: Annotated[dict[str, str], Param(env="KEYS", secret=True)],
                id: Annotated[UUID, Param(env="ID", secret=True)]):
            raise CliError(f"{id} {keys['pem'].splitlines()[1]}", details=[keys["pem"]])
    """,
    "login": "def run(pin: Annotated[int, Param(env='PIN', secret=True)]): return pin + 1",
}
IN_A_GROUP = """
try:
    while True: print('y', file=ctx.stdout)
except BaseException as error:
    raise BaseExceptionGroup('tasks', [error])
"""
NOISE = ["at import", "print", "dunder", "descriptor", "child", "libc", "log", "at exit"]


@posix_only
def test_all_other_output_goes_to_stderr(lab):
    done = lab("noisy", "--json")
    assert one_envelope(done)["result"] == "result"
    assert sorted(done.stderr.splitlines()) == sorted(NOISE)
    assert lab("noisy").stdout == "result\n"
    assert lab.describe()["name"] == "my-cli"


@pytest.mark.parametrize(
    ("code", "status", "error"),
    [
        ("sys.exit(3)", 3, "error"),
        ("sys.exit(2)", 1, "error"),
        ("sys.exit(256)", 1, "error"),
        ("sys.exit('why')", 1, "error"),
        ("sys.exit(0)", 0, None),
        ("1 / 0", 1, "internal"),
        ("raise BrokenPipeError('a socket')", 1, "internal"),
        ("import asyncio; raise asyncio.CancelledError", 1, "internal"),
        ("raise KeyboardInterrupt", 130, "interrupted"),
        ("raise UsageError('No.')", 2, "usage"),
        ("raise CliError('No.', exit_code=0)", 1, "error"),
        ("raise CliError('No.', code='mine', details={1, float('nan')})", 1, "mine"),
        ("raise ExceptionGroup('tasks', [CliError('No.', code='mine')])", 1, "mine"),
        ("raise ExceptionGroup('tasks', [KeyError()])", 1, "internal"),
        ("raise type('Mine', (CliError,), {'__init__': lambda self: None})()", 1, "error"),
        ("raise CliError('No.', details=[10**9999])", 1, "error"),
        ("raise KeyError(10**9999)", 1, "internal"),
        ("sys.stdout.close(); sys.stderr.close(); 1 / 0", 1, "internal"),
        pytest.param("os.wait() if os.fork() else None", 0, None, marks=posix_only),
        ("ctx.stdout.write('streamed')", 0, None),
        ("result = 'a\\u2028b\\x85c\\udcff'", 0, None),
        ("ctx.exec(['no-such-program'])", 1, "program_not_found"),
        ("ctx.exec(['true'], cwd='absent')", 1, "program_failed"),
        ("ctx.exec([sys.executable, 'a\\0'])", 1, "program_failed"),
    ],
)
def test_one_envelope_however_it_ends(lab, code, status, error):
    done = lab("do", code, "--json")
    assert (done.returncode, one_envelope(done).get("error", {}).get("code")) == (status, error)


def test_a_traceback_only_on_request(lab):
    assert "Traceback" not in lab("do", "1 / 0").stderr
    assert "Traceback" in lab("do", "1 / 0", env={"MY_CLI_DEBUG": "1"}).stderr


def test_details_go_through_render_where_they_fit(lab):
    done = lab("partial", "--details", '{"count": 2}')
    assert (done.returncode, done.stdout) == (7, "Did 2\n")
    assert done.stderr == "error: Stopped.\nhint: Retry.\n"
    assert lab("partial", "--details", '{"count": "two"}').stdout == "count: two\n"


def test_text_mode_streams(lab):
    assert lab("do", "print('first', file=ctx.stdout); result = 'last'").stdout == "first\nlast\n"


@pytest.mark.parametrize(
    "code", ["result = list(range(500_000))", "while True: print('y', file=ctx.stdout)", IN_A_GROUP]
)
def test_a_reader_that_leaves_early(lab, code):
    with lab.start("do", code) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_command_cannot_close_stdout(lab):
    assert lab("do", "with ctx.stdout: result = 1").stdout == "1\n"


@posix_only
def test_a_large_result_on_a_non_blocking_pipe(lab):
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with lab.start("do", "result = 'x' * 9_000_000", stdout=writer), open(reader) as pipe:
        os.close(writer)
        assert len(pipe.read()) == 9_000_001


@posix_only
@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_stdout_is_a_failure(lab):
    with open("/dev/full", "w") as full, lab.start("do", "result = 1", stdout=full) as process:
        assert process.stderr.read() == b"error: Cannot write to stdout: No space left on device.\n"
        assert process.wait() == 1


@posix_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("block", ["--block", "--no-block"])
def test_a_signal_unwinds_the_command_and_ends_its_children(lab, tmp_path, number, block):
    words = ["wait", tmp_path / "pid", block, "--json"]
    with lab.start(*words, text=True, preexec_fn=default_sigint) as process:
        pid = child_pid(tmp_path / "pid")
        process.send_signal(number)
        stdout, stderr = process.communicate(timeout=30)
    done = subprocess.CompletedProcess([], process.returncode, stdout, stderr)
    assert one_envelope(done)["error"]["code"] == "interrupted"
    assert (done.returncode, stderr) == (-number, "cleaned up\n")
    wait_until(lambda: not is_running(pid))


@posix_only
@pytest.mark.parametrize(
    ("ending", "code"), [("wait", "program_timeout"), ("exit 3", "program_failed")]
)
def test_a_failed_program_keeps_its_words_and_leaves_no_child(lab, tmp_path, ending, code):
    # With job control on, the background job gets a process group of its own.
    script = f"set -m; echo its words >&2; sleep 600 >&- 2>&- & echo $! > {tmp_path}/pid; {ending}"
    error = lab.error("do", f"ctx.exec(['bash', '-c', {script!r}], timeout=2)", code=code)
    assert "its words" in error["message"]
    wait_until(lambda: not is_running(child_pid(tmp_path / "pid")))


@posix_only
def test_exec_options(lab):
    call = "ctx.exec(['sh', '-c', 'cat; echo $A$B; pwd; exit 3'], check=False, cwd='/', %s)"
    code = f"done = {call}; result = [done.returncode, done.stdout]"
    assert lab.result("do", code % "input='é\\r\\n', env={'A': '1'}", env={"B": "2"}) == [
        3,
        "é\r\n12\n/\n",
    ]
    assert lab.result("do", code % "", input="not for the child") == [3, "\n/\n"]


@pytest.mark.parametrize(
    "code",
    [
        "raise ValueError(token)",
        "raise KeyError(token)",
        "raise KeyError(repr(token))",
        "raise ValueError(token.strip())",
        "raise ValueError(token.encode())",
        "raise CliError('x', hint=token, details={token: [json.dumps(token)]})",
        "import urllib.parse as p; ctx.log(p.quote(token)); ctx.log(p.urlencode({'t': token}))",
        "ctx.exec([sys.executable, '-c', 'import os; exit(os.environ[\"TOKEN\"] + \"x\" * 3985)'])",
        "sys.exit(token)",
        "import threading; threading.Thread(target={}.pop, args=[token]).start()",
        "import logging; logging.error('%s', token); print(token)",
    ],
)
@pytest.mark.parametrize("mode", [[], ["--json"]])
def test_a_secret_stays_out_of_errors_and_logs(lab, code, mode):
    done = lab("do", code, *mode, env={"TOKEN": " hun\\ter'2\" é/zzz\n", "MY_CLI_DEBUG": "1"})
    said = done.stdout + done.stderr
    assert "***" in said and "hun" not in said and "zzz" not in said


def test_the_parts_and_converted_forms_of_a_secret_are_hidden(lab):
    env = {"KEYS": '{"pem": "first line\\nsecond line"}', "ID": "ABCDEF01" * 4}
    done = lab("keys", env=env)
    assert (done.stdout, done.stderr) == ("***\n", "error: *** ***\n")


def test_a_secret_comes_only_from_its_variable(lab):
    assert lab.result("login", env={"PIN": "1"}) == 2
    assert lab.error("login")["message"] == "Missing required environment variable: PIN."
    assert "hunter2" not in str(lab.error("login", env={"PIN": "hunter2"}))
    assert "hunter2" not in str(lab.error("login", "--pin=hunter2"))
    lab.error("login", "--json-input", '{"pin": 1}', env={"PIN": "1"})
    assert lab.describe("login")["commands"][0]["inputSchema"]["properties"] == {}
    assert "a default" not in lab("describe").stdout


@posix_only
def test_progress_is_a_bar_only_at_a_terminal(lab):
    code = "ctx.progress(1, 4, 'busy'); ctx.log('note'); ctx.progress(4, 4); result = 1"
    assert lab("do", code).stderr == "note\n"
    screen, terminal = os.openpty()
    with lab.start("do", code, stderr=terminal, env={"TERM": "xterm"}) as process:
        assert process.stdout.read() == b"1\n"
    drawn = os.read(screen, 9999).decode()
    os.close(screen), os.close(terminal)
    assert "[######------------------]  25% 1/4 busy" in drawn and "100% 4/4" in drawn
    assert "\r\x1b[Knote" in drawn and drawn.endswith("\r\x1b[K")


@posix_only
def test_reading_stdin_never_waits_for_a_terminal(lab):
    screen, terminal = os.openpty()
    with lab.start("do", "--json-input", "-", stdin=terminal) as process:
        assert b"terminal" in process.stderr.read() and process.wait() == 2
    os.close(screen), os.close(terminal)


@pytest.mark.parametrize("module", ["__init__.py", "commands/hello.py"])
def test_a_file_that_is_left_open_is_still_written(project, module):
    with (project.source / module).open("a") as source:
        source.write("LOG = open('log', 'w')\nLOG.write('kept')\ndef cycle(): ...\n")
    project("hello", "--name", "Ada")
    assert (project.root / "log").read_text() == "kept"


def test_start_up_imports_next_to_nothing(pristine):
    def modules(code, *args):
        report = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); "
        done = run(RUNTIME_PYTHON, "-S", "-c", report + code, *args, env={**ENV, **pristine.env})
        return set((done.stdout + done.stderr).split("\n")[-2].split())

    hello = "from my_cli.__main__ import main; main()", "hello", "--name", "Ada"
    own = {f"my_cli{end}" for end in ("", ".__main__", ".core", ".commands", ".commands.hello")}
    assert modules(*hello) - modules("import io, os, time") == own | {"__future__", "gc"}
    assert modules(*hello, "--json") - modules("import io, os, time, _json, __future__, gc") == own


def test_a_file_that_only_a_cycle_holds_is_still_written(project):
    source = "class Held: ...\ndef run():\n Held.log = open('log', 'w')\n Held.log.write('kept')"
    project.define({"keep": source}, prelude="")
    project("keep")
    assert (project.root / "log").read_text() == "kept"
