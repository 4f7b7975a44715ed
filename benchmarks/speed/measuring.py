"""Timing processes from start to exit."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

MB = 1e6 if sys.platform == "darwin" else 1e6 / 1024  # in the unit of `ru_maxrss`
SAMPLE_SECONDS = 0.05


class Cost(NamedTuple):
    seconds: float
    peak_mb: float  # of the largest single process, mapped files included
    own_mb: float = 0.0  # the same without mapped files, which the system can drop; sampled


def measured(*commands, output=os.devnull, **variables):
    """Run commands side by side, with none of the user's own whypath settings."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("WHYPATH_")} | variables
    with Path(output).open("wb") as file:
        start = time.perf_counter()
        running = [
            subprocess.Popen(list(map(str, command)), env=environment, stdout=file)
            for command in commands
        ]
        own = 0
        with ThreadPoolExecutor(1) as pool:
            ending = pool.submit(_ended, running)
            while wait([ending], SAMPLE_SECONDS).not_done:
                own = max(own, *map(_own_memory, running))
    ended, end = ending.result()
    if any(status for _, status, _ in ended):
        raise subprocess.SubprocessError(f"{' '.join(map(str, commands[0]))} failed.")
    return Cost(end - start, max(usage.ru_maxrss for _, _, usage in ended) / MB, own / 1e6)


def _ended(processes):
    return [os.wait4(process.pid, 0) for process in processes], time.perf_counter()


def _own_memory(process):
    with suppress(psutil.Error):
        memory = psutil.Process(process.pid).memory_info()
        return memory.rss - getattr(memory, "shared", 0)
    return 0


def medians(runs, *measures):
    """Each measure's median cost. They take turns, so drift cancels, after one untimed round."""
    rounds = [[measure() for measure in measures] for _ in range(1 + runs)][1:]
    return [sorted(costs)[runs // 2] for costs in zip(*rounds, strict=True)]
