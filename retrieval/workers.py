"""Where a bulk job's chunks run: in this machine's processes, or on a cluster."""

import atexit
import gc
import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Thread
from typing import NamedTuple, TypeVar

from kgstore.cores import CORES
from retrieval.garbage import collect_garbage_rarely

Item = TypeVar("Item")


class Workers(NamedTuple):
    executor: Executor
    size: int

    def kept_busy(self, submissions: Iterable[Item]) -> Iterator[Item]:
        """The items in order, drawn early enough that each worker has a next task waiting."""
        waiting: deque[Item] = deque()
        for item in submissions:
            waiting.append(item)
            if len(waiting) > 2 * self.size:
                yield waiting.popleft()
        yield from waiting


CLUSTER: ContextVar[Workers | None] = ContextVar("cluster", default=None)


@contextmanager
def open_workers(processes: int) -> Iterator[Workers]:
    """The cluster inside `ray_cluster`, and else this many local workers."""
    if cluster := CLUSTER.get():
        yield cluster
        return
    # Polars' and tantivy's threads do not survive a fork.
    spawn = multiprocessing.get_context("spawn")
    pool = (
        ProcessPoolExecutor(processes, spawn, _start, (processes,))
        if processes > 1
        else ThreadPoolExecutor(1)
    )
    try:
        yield Workers(pool, processes)
    finally:
        pool.shutdown(cancel_futures=True)


def _start(processes: int) -> None:
    os.environ["OMP_NUM_THREADS"] = "1"  # The workers already fill the cores.
    os.environ["NUMBA_NUM_THREADS"] = str(max(1, CORES // processes))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_garbage_rarely()
    atexit.register(gc.freeze)  # The parent need not wait for a last search for garbage.

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    Thread(target=end_with_parent, daemon=True).start()
