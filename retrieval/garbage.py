"""When garbage is searched for, and how freed memory is used again."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

M_ARENA_MAX = -8  # as in glibc's malloc.h


def collect_garbage_rarely() -> None:
    """At Python's usual rate, a parser's process spends a tenth of its time searching for it."""
    gc.set_threshold(50_000)


@contextmanager
def collection_put_off() -> Iterator[None]:
    """For a short step that makes thousands of objects.

    Those that outlive a few collections count as old, and enough of them set off a search of the
    whole process, which takes longer than the step does.
    """
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def share_one_heap() -> None:
    """For a whole process, before it starts threads that take turns to need much memory.

    glibc would give each a heap of its own, which keeps the most that the thread has ever used.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
