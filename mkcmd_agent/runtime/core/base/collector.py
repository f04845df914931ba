"""Keeping the garbage collector out of short runs, where it would take a fifth of the time."""

from __future__ import annotations

import _thread
import gc
import io
import sys

# These hold no data, and so lose nothing at exit.
UNBUFFERED_TYPES = {"_io.FileIO", "socket.socket", "ssl.SSLSocket", f"{__name__}.RedactingStream"}
FIRST_COLLECTION_AT = 50_000  # new objects; imports make thousands, and none is garbage


def postpone_first_collection() -> None:
    """Raise the collector's threshold until its first run, then restore the usual one."""
    usual_thresholds = gc.get_threshold()

    def resume(*_: object) -> None:
        gc.callbacks.remove(resume)
        if gc.get_threshold()[0] == FIRST_COLLECTION_AT:
            gc.set_threshold(*usual_thresholds)

    if 0 < usual_thresholds[0] < FIRST_COLLECTION_AT:
        gc.set_threshold(FIRST_COLLECTION_AT)
        gc.callbacks.append(resume)


postpone_first_collection()  # now, or loading the rest of core.py would trigger collections


def skip_collecting_start_up() -> None:
    """Freeze the objects that start-up has made, so that no collection has to look at them."""
    # At exit, Python clears the modules that are still alive, which flushes their open files. It
    # never clears a frozen module that is no longer referenced. This list holds itself, and so
    # keeps each module alive until then. Holding our own globals too saves freeing them at exit.
    keep_alive: list[object] = list(sys.modules.values())
    keep_alive += [keep_alive, dict(globals())]
    gc.freeze()
    postpone_first_collection()


def skip_collecting_at_exit() -> None:
    """Skip Python's last collection, unless an object such as an open file needs finalising."""
    if _thread._count() > 1:  # one is our signal thread; any other could still open a file
        return
    objects = gc.get_objects()
    kinds = {kind for kind in set(map(type, objects)) if hasattr(kind, "__del__")}
    kinds = {kind for kind in kinds if f"{kind.__module__}.{kind.__name__}" not in UNBUFFERED_TYPES}
    finalised = (each for each in objects if type(each) in kinds) if kinds else ()
    try:
        if all(isinstance(each, io.BufferedIOBase) and each.closed for each in finalised):
            gc.freeze()
    except ValueError:  # a stream that was detached from its file
        pass
