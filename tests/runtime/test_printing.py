"""Ordinary Unix tools: what they print is their result, and their exit codes are their own."""

import gzip
import json
import os
import signal
import subprocess

import pytest

from support import at_terminal, default_sigint, one_envelope, posix_only, wait_until

RUN_CODE = "    exec(code, scope := {**globals(), **locals()})\n    return scope.get('result')"
TOKEN = "0123456789-abcdefghij"
COMMANDS = {
    "log": "print('at import')\nEARLY = sys.stdout\n"
    + f"def run(ctx: Context, code: str, /) -> None:\n{RUN_CODE}",
    "bare": f"def run(ctx: Context, code: str, /):\n{RUN_CODE}",
    "names": f"@command(render=' '.join)\ndef run(code: str, /) -> list[str]:\n{RUN_CODE}",
    "wait": "async def run() -> None:\n    await asyncio.sleep(0)\n    print('awaited')",
    "secret": """
        def run(code: str, /, token: Annotated[str, Param(env="TOKEN", secret=True)]) -> None:
            exec(code)
    """,
    "lines": """
        @command(render=lambda line: None if line == "skip" else line)
        def run() -> Iterator[str]:
            yield from ["a", "", "skip", "b"]
    """,
    "ratio": "def run() -> dict[str, float]: return {'r': float('nan')}",
    "ratios": "def run() -> Iterator[list[Any]]: yield [float('inf'), {'r': float('nan')}]",
    "journal": """
        import gzip
        if sys.argv[1] == "journal":
            FILE, ZIPPED = open("journal.txt", "w"), gzip.open("journal.gz", "wt")
        @command(mcp=False)
        def run() -> int:
            FILE.write("kept\\n"), ZIPPED.write("kept\\n")
            Path("ready").touch()
            time.sleep(600)
    """,
}
MIXED = """
import subprocess
print('é', end=' ')
subprocess.run([sys.executable, '-c', 'print(end="child ")'])
ctx.log('note')
print('b', file=EARLY, end=' ')
print('c', file=ctx.stdout)
"""


def test_what_a_command_prints_is_its_result_in_every_mode(lab):
    done = lab("log", MIXED)
    assert (done.stdout, done.stderr.split()) == ("é child b c\n", ["at", "import", "note"])
    assert lab.result("log", MIXED) == "é child b c\n"
    assert json.loads(lab("log", MIXED, "--json-lines").stdout) == "é child b c\n"
    assert (lab.result("log", ""), lab.result("wait")) == (None, "awaited\n")
    assert lab.describe("log")["commands"][0]["prints"]
    with lab.serve() as server:
        reply = server.call("log", code=MIXED)
        assert reply["content"] == [{"type": "text", "text": "é child b c\n"}]
        assert reply["structuredContent"] == {"result": "é child b c\n"}
        assert server.result("log", code="sys.stdout.close()") is None
        assert server.result("log", code="print('again')") == "again\n"


@posix_only
def test_it_has_the_terminal_itself(lab):
    code = "print(sys.stdout.isatty(), end=' '); os.system('test -t 1 && echo child')"
    for name in ("log", "bare"):
        assert at_terminal(lab, name, code).endswith("True child\n")


@posix_only
def test_bytes_and_the_output_of_c_code(lab):
    code = "import ctypes; sys.stdout.buffer.write(b'\\xff'); ctypes.CDLL(None).puts(b'C')"
    for name in ("log", "bare"):
        assert lab.start(name, code).communicate()[0] == b"\xffC\n"
    assert lab.result("log", code) == "\udcffC\n"


def test_with_no_annotation_prints_are_the_result_only_if_there_is_no_other(lab):
    for code, stdout, stderr in [
        ("print('text')", "text\n", ""),
        ("print('debug'); result = 7", "7\n", "debug\n"),
        ("print('found'); sys.exit(1)", "found\n", ""),
        ("print('debug'); raise CliError('No.')", "", "debug\nerror: No.\n"),
    ]:
        done = lab("bare", code)
        assert (done.stdout, done.stderr) == (stdout, stderr), code
    assert lab.result("bare", "print('text')") == "text\n"
    assert lab.result("bare", "print('debug'); result = 7") == 7


def test_after_a_failure_the_printed_text_is_in_the_details(lab):
    code = "print('a.py:1: unused'); sys.exit(3)"
    done = lab("log", code)
    assert (done.returncode, done.stdout, done.stderr) == (3, "a.py:1: unused\n", "at import\n")
    assert lab.error("log", code, code="error")["details"] == "a.py:1: unused\n"
    own = lab("log", "print('early'); raise CliError('No.', details=[1])", "--json")
    assert one_envelope(own)["error"]["details"] == [1] and "early" in own.stderr
    with lab.serve() as server:
        assert server.error("log", code=code)["details"] == "a.py:1: unused\n"
        kept = server.error("log", code="print('x' * 999_999); 1 / 0")["details"]["spooled"]
        assert (kept["bytes"], kept["preview"][:3]) == (1_000_000, "xxx")


def test_exit_codes(lab):
    for code, status, has_line in [
        ("sys.exit(0)", 0, False),
        ("sys.exit(127)", 127, False),
        ("sys.exit(-1)", 255, False),
        ("sys.exit(256)", 1, True),
        ("sys.exit(2)", 1, True),
        ("sys.exit('text')", 1, True),
        ("raise CliError('No.', exit_code=130)", 130, True),
    ]:
        done = lab("names", code)
        assert (done.returncode, "error:" in done.stderr, done.stdout) == (status, has_line, "")
    assert lab.result("names", "sys.exit()") is None
    with lab.serve() as server:  # null would not fit the tool's schema
        assert server.call("names", code="sys.exit()")["structuredContent"] == {}


def test_a_secret_stays_in_a_result_on_argv_but_in_no_failure(lab):
    env = {"TOKEN": TOKEN}
    assert lab("secret", "print(token)", env=env).stdout == f"{TOKEN}\n"
    assert lab.result("secret", "print(token)", env=env) == f"{TOKEN}\n"
    assert (
        lab.error("secret", "print(token); 1 / 0", code="internal", env=env)["details"] == "***\n"
    )
    assert TOKEN not in lab("secret", "print(token, file=sys.stderr)", env=env).stderr


@posix_only
def test_a_closed_pipe_ends_it_quietly_but_a_closed_socket_does_not(lab):
    with lab.start("log", "while True: print('y' * 99_999)") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"at import\n", 141)
    assert "BrokenPipeError" in lab("log", "raise BrokenPipeError").stderr


LATE = """
import threading
threading.Thread(target=lambda late=print, wait=wait: (wait(), late('late'))).start()
print('main')
"""


def test_a_thread_that_outlives_its_command_prints_to_no_other_result(lab):
    assert lab("log", "wait = lambda: time.sleep(0.2)" + LATE).stdout == "main\nlate\n"
    with lab.serve() as server:
        code = "import threading; sys.go = threading.Event(); wait = sys.go.wait" + LATE
        assert server.result("log", code=code) == "main\n"
        second = "sys.go.set(); time.sleep(0.2); import asyncio as a; a.run(a.to_thread(print, 2))"
        assert server.result("log", code=second) == "2\n"


def test_nor_does_an_earlier_job_of_a_pool_that_both_calls_use(lab):
    first = """
import threading, concurrent.futures
sys.go, sys.busy = threading.Event(), threading.Event()
sys.pool = concurrent.futures.ThreadPoolExecutor(1)
def job():
    sys.busy.set(), sys.go.wait(), print('a'), sys.stdout.buffer.write(b'b')
    __import__('subprocess').run([sys.executable, '-c', 'print("c")'])
sys.pool.submit(job)
sys.busy.wait()
"""
    with lab.serve() as server:
        assert server.result("log", code=first) is None
        second = "sys.go.set(); sys.pool.submit(print, 'mine').result()"
        assert server.result("log", code=second) == "mine\n"


def test_nor_does_an_earlier_timer(lab):
    with lab.serve() as server:
        start = "import threading; sys.timer = threading.Timer(1, print, ['x']); sys.timer.start()"
        assert server.result("log", code=start) is None
        assert server.result("log", code="sys.timer.join(); print('mine')") == "mine\n"


EARLIER_WORK = """
import concurrent.futures, subprocess, threading
sys.go, sys.done = threading.Event(), threading.Event()
sys.pool = concurrent.futures.ThreadPoolExecutor(1)
def last(): print('theirs'), sys.done.set()
sys.pool.submit(sys.go.wait)
sys.pool.submit(print, 'theirs')
sys.pool.submit(os.system, 'echo theirs')
sys.pool.submit(os.write, 1, b'theirs')
sys.pool.submit(subprocess.run, [sys.executable, '-c', 'print("theirs")'], stdout=sys.stdout)
sys.pool.submit(threading.Thread(target=last).start)
"""
LATER_CALL = """
import subprocess, threading
print('a', end=' '), sys.go.set(), sys.done.wait()
sys.pool.submit(print, 'b', end=' ').result()
thread = threading.Thread(target=print, args='c', kwargs={'end': ' ', 'file': EARLY})
thread.start(), thread.join()
subprocess.run([sys.executable, '-c', 'print(end="d ")'], stdout=sys.stdout)
print(os.system('echo e&& exit 3') in (3, 3 << 8))
"""


def test_with_no_earlier_work_all_that_reaches_descriptor_1_is_in_the_result(lab):
    with lab.serve() as server:
        assert [server.result("log", code="os.write(1, b'x')") for _ in range(2)] == ["x", "x"]


def test_only_what_is_known_to_be_a_calls_own_is_in_its_result(lab):
    with lab.serve() as server:
        assert server.result("log", code=EARLIER_WORK) is None
        text, note = [block["text"] for block in server.call("log", code=LATER_CALL)["content"]]
        assert text.split() == ["a", "b", "c", "d", "e", "True"] and "server's log" in note
        assert len(server.call("log", code="print('alone')")["content"]) == 1
        failure = server.call("log", code="print('mine'); os.write(1, b'unknown'); 1 / 0")
        error, note = [block["text"] for block in failure["content"]]
        assert json.loads(error)["details"] == "mine\n" and "server's log" in note
    log = b"".join(server.stderr)
    assert (log.count(b"theirs"), log.count(b"unknown")) == (5, 1)


@posix_only
def test_reopening_dev_stdout_erases_nothing(lab):
    child = "print('a'); os.system('echo b; echo c > /dev/stdout; echo d > /dev/stdout'); print(1)"
    own = "print('a'); print('b', file=(f := open('/dev/stdout', 'w'))); f.close(); print('c')"
    lingering = "print('a'); os.system('(sleep 2; echo late) 2>&- &'); print('b')"
    for code, text in {child: "a\nb\nc\nd\n1\n", own: "a\nb\nc\n", lingering: "a\nb\n"}.items():
        assert (lab.result("log", code), lab("bare", code).stdout) == (text, text)
    with lab.serve() as server:
        thread = (
            "import threading; threading.Thread(target=time.sleep, args=[99], daemon=1).start()"
        )
        for before in ("pass", thread):
            server.call("log", code=before)
            assert server.result("log", code=child) == "a\nb\nc\nd\n1\n"


@posix_only
def test_a_child_that_never_stops_printing_does_not_hold_up_the_result(lab):
    code = "print('a'); os.system('timeout 1 seq 3000000 2>&- &'); time.sleep(0.01)"
    numbers = "".join(f"{n}\n" for n in range(1, 3_000_001))
    assert f"a\n{numbers}".startswith(result := lab.result("log", code)) and result


@posix_only
def test_output_that_cannot_be_held_is_an_error(lab):
    limit = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (9999, 9999)); "
    lab.error("log", limit + "os.system('seq 999999'); print('end')", code="write_failed")


KEPT_WRITERS = {
    "child": "from subprocess import *; p = Popen(['sh', '-c', 'read a; echo $a'], 0, stdin=PIPE)"
    "; sys.write = p.communicate",
    "copy": "sys.write = open(os.dup(1), 'wb', 0).write",
    "path": "sys.write = open('/dev/stdout', 'ab', 0).write",
}


@posix_only
@pytest.mark.parametrize("kind", KEPT_WRITERS)
def test_what_goes_to_an_earlier_calls_stdout_is_logged_and_the_reply_says_so(lab, kind):
    with lab.serve() as server:
        assert server.result("log", code=KEPT_WRITERS[kind] + "; print('first')") == "first\n"
        reply = server.call("log", code="print('second'); sys.write(b'late\\n')")
        text, note = [block["text"] for block in reply["content"]]
        assert text == "second\n" and "server's log" in note
    assert server.stderr.count(b"late\n") == 1 and b"first\n" not in server.stderr


@pytest.mark.skipif(not os.path.exists("/proc/self/fd"), reason="it needs /proc")
@posix_only
def test_the_files_of_earlier_calls_are_closed(lab):
    count = "os.system('true'); print(len(os.listdir('/proc/self/fd')))"
    with lab.serve() as server:
        assert len({server.result("log", code=count) for _ in range(9)}) == 1


def test_a_command_may_detach_stdout(lab):
    code = "import io; sys.stdout = io.TextIOWrapper(sys.stdout.detach(), newline=''); print('x')"
    assert (lab("log", code).stdout, lab.result("log", code)) == ("x\n", "x\n")
    with lab.serve() as server:
        assert [server.result("log", code=code) for _ in range(2)] == ["x\n", "x\n"]


@posix_only
def test_exec_works_in_text_mode_and_is_refused_where_output_would_be_lost(lab):
    code = "os.execvp('echo', ['echo', 'new'])"
    assert lab("log", code).stdout == "new\n"
    assert "replace its process" in lab.json("log", code)["error"]["message"]
    assert "replace its process" in lab("bare", code).stderr


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="it needs /dev/full")
@posix_only
def test_a_full_disk_is_named(lab):
    for words in (["lines"], ["log", "print('x')"], ["bare", "print('x')"]):
        with open("/dev/full", "w") as full, lab.start(*words, stdout=full) as process:
            message = process.stderr.read().decode()
        assert "error: Cannot write" in message and "No space left" in message, words
        assert process.returncode == 1


def peak_mebibytes(pid):
    with open(f"/proc/{pid}/status") as status:
        return int(status.read().partition("VmHWM:")[2].split()[0]) / 1024


@posix_only
@pytest.mark.slow
def test_a_hundred_megabytes_in_flat_memory(lab, tmp_path):
    code = "for _ in range(10_000): print('é' * 4_999, '', sep='\"')"
    with open(tmp_path / "out", "wb") as out:
        process = lab.start(
            "log", code, "--json", stdout=out, stdin=None, stderr=subprocess.DEVNULL
        )
        peaks = []
        while process.poll() is None:
            try:
                peaks.append(peak_mebibytes(process.pid))
            except (OSError, IndexError):
                pass
    assert max(peaks) < 40
    assert json.loads((tmp_path / "out").read_bytes())["result"] == ("é" * 4_999 + '"\n') * 10_000
    with lab.serve() as server:
        kept = server.call("log", code=code)["structuredContent"]["spooled"]
        worker = server.result("bare", code="result = os.getpid()")
        assert kept["bytes"] == 10**8
        assert max(map(peak_mebibytes, (worker, server.process.pid))) < 40


def test_a_blank_line_of_a_stream_is_printed_and_nan_is_spelled(lab):
    assert lab("lines").stdout == "a\n\nb\n"
    assert (lab("ratio").stdout, lab("ratios").stdout) == ("r: nan\n", 'inf\t{"r":NaN}\n')
    lab.error("ratio", code="invalid_output")


@posix_only
def test_ctrl_c_writes_out_the_files_that_are_open(lab, tmp_path):
    with lab.at(tmp_path).start("journal", preexec_fn=default_sigint) as process:
        wait_until((tmp_path / "ready").exists)
        process.send_signal(signal.SIGINT)
    assert (tmp_path / "journal.txt").read_text() == "kept\n"
    assert gzip.decompress((tmp_path / "journal.gz").read_bytes()) == b"kept\n"
