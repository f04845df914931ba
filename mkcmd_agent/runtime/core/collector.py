"""Keeping the garbage collector out of a short run, of which its passes would be a fifth."""

from __future__ import annotations

import _thread
import gc
import sys

FIRST_COLLECTION_AT = 50_000  # new objects; imports make thousands, and none is garbage


def postpone_first_collection() -> None:
    usual = gc.get_threshold()

    def resume(*_: object) -> None:
        gc.callbacks.remove(resume)
        if gc.get_threshold()[0] == FIRST_COLLECTION_AT:
            gc.set_threshold(*usual)

    if 0 < usual[0] < FIRST_COLLECTION_AT:
        gc.set_threshold(FIRST_COLLECTION_AT)
        gc.callbacks.append(resume)


postpone_first_collection()  # now, as the rest of this file would set off several


def skip_collecting_start_up() -> None:
    # Python empties the modules that are still alive at exit, which flushes any file that they
    # hold. A frozen module that had died would hold it for ever, so this cycle keeps them alive.
    keepers: list[object] = list(sys.modules.values())
    keepers += [keepers, dict(globals())]  # and there is no need to take our own code apart
    gc.freeze()
    postpone_first_collection()


def skip_collecting_at_exit() -> None:
    """Unless something, such as a file that was left open, waits to be finalised."""
    if _thread._count() <= 1:  # any but the one that hears signals may yet make such a thing
        kinds = set(map(type, gc.get_objects()))
        if not any(hasattr(kind, "__del__") for kind in kinds):
            gc.freeze()
