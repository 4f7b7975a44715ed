"""Keeping Python's garbage collector from searching objects that form no cycles."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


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
