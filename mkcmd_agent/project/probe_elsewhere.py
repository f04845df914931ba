"""Run probe.py as if on another machine, a year on. It takes the same arguments.

A declaration that comes out differently here depends on this machine, and so must not be built in.
"""

import datetime
import gc
import os
import platform
import runpy
import shutil
import sys
import time
import uuid
from collections.abc import Callable
from types import FrameType
from typing import Any

# Each part of a date and a time changes, and so does the day of the week.
SHIFT = datetime.timedelta(days=400, hours=1, minutes=1, seconds=1)
FILE_EVENTS = {"open", "os.listdir", "os.scandir", "sqlite3.connect"}
PROGRAM_EVENTS = {"subprocess.Popen", "os.system", "socket.connect"}
# The functions that describe a machine or its user, by module.
MACHINE_FUNCTIONS = {
    os: "uname getuid geteuid getgid getegid getlogin sysconf",
    platform: "node platform machine processor release version python_version",
    shutil: "which disk_usage",
    uuid: "getnode",
}
SYSTEM_FILES = ("/usr/share/", "/usr/lib/", "/dev/", os.devnull)  # such as the time zones


def shift_the_clock() -> None:
    real_time, real_now, seconds = time.time, datetime.datetime.now, SHIFT.total_seconds()

    def at_that_time(convert: Callable[[float], Any]) -> Any:
        return lambda moment=None: convert(time.time() if moment is None else moment)

    real_strftime = time.strftime
    vars(time).update(
        time=lambda: real_time() + seconds,
        time_ns=lambda: int(time.time() * 1e9),
        gmtime=at_that_time(time.gmtime),
        localtime=at_that_time(time.localtime),
        strftime=lambda form, moment=None: real_strftime(form, moment or time.localtime()),
    )
    # `datetime` reads the clock in C, and a subclass would not pass for it in annotations.
    methods = gc.get_referents(vars(datetime.datetime))[0]
    methods["now"] = classmethod(lambda _, tz=None: real_now(tz) + SHIFT)
    methods["utcnow"] = classmethod(lambda kind: kind.now(datetime.UTC).replace(tzinfo=None))
    gc.get_referents(vars(datetime.date))[0]["today"] = classmethod(
        lambda kind: kind.fromtimestamp(time.time())
    )
    (vars(sys).get("_clear_internal_caches") or vars(sys)["_clear_type_cache"])()


def change_the_hardware() -> None:
    import _socket

    count = (os.cpu_count() or 1) + 1
    vars(os).update(cpu_count=lambda: count, sched_getaffinity=lambda _: set(range(count)))
    vars(os).update(process_cpu_count=os.cpu_count)
    vars(_socket).update(gethostname=lambda: "elsewhere")


def change_the_identity(package: str) -> None:
    """Give the project's own code other answers. Libraries need the true ones, to load."""

    def disguised(function: Callable[..., object]) -> Callable[..., object]:
        def call(*args: object, **options: object) -> object:
            caller = str(sys._getframe(1).f_globals.get("__name__"))
            answer = function(*args, **options)
            return changed(answer) if is_of_package(caller, package) else answer

        return call

    for module, names in MACHINE_FUNCTIONS.items():
        for name in set(names.split()) & vars(module).keys():
            setattr(module, name, disguised(vars(module)[name]))
    folder, program = os.path.split(sys.executable)
    sys.executable = os.path.join(folder, os.pardir, os.path.basename(folder), program)


def changed(value: Any) -> Any:
    """Return a different value of the same type."""
    if isinstance(value, tuple):
        return getattr(value, "_make", type(value))(list(map(changed, value)))
    return value + 1 if isinstance(value, int) else f"{value}0"


def is_of_package(module: str, package: str) -> bool:
    return module.partition(".")[0] == package.partition(".")[0]


def is_importing(package: str) -> bool:
    """Whether the innermost import that is running is of one of the project's own modules."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_name not in ("<module>", "_find_and_load"):
        frame = frame.f_back
    is_module = frame is not None and frame.f_code.co_name == "<module>"
    name = str(frame.f_globals.get("__name__")) if frame and is_module else ""
    return is_of_package(name, package)


def hide_this_machine(package: str) -> None:
    """Make files and programs outside the code itself seem missing to the project's imports."""

    def check(event: str, arguments: tuple[Any, ...]) -> None:
        if event in FILE_EVENTS and isinstance(arguments[0], (str, bytes, os.PathLike)):
            path = os.path.abspath(os.fsdecode(arguments[0]))
            own = (*filter(None, sys.path), sys.prefix, sys.base_prefix, os.getcwd())
            if not path.startswith((*own, *SYSTEM_FILES)) and is_importing(package):
                raise FileNotFoundError(2, "No such file or directory", path)
        elif event in PROGRAM_EVENTS and is_importing(package):
            raise FileNotFoundError(2, "No such file or directory")

    sys.addaudithook(check)


if __name__ == "__main__":
    shift_the_clock()
    change_the_hardware()
    change_the_identity(sys.argv[1])
    hide_this_machine(sys.argv[1])
    runpy.run_path(os.path.join(os.path.dirname(__file__), "probe.py"), run_name="__main__")
