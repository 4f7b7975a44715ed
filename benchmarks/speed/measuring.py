"""Timing processes from start to exit."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

MB = 1e6 if sys.platform == "darwin" else 1e6 / 1024  # in the unit of `ru_maxrss`


class Cost(NamedTuple):
    seconds: float
    peak_mb: float  # of the largest single process, mapped files included


def measured(*commands, output=os.devnull, **variables):
    """Run commands side by side, with none of the user's own whypath settings."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("WHYPATH_")} | variables
    with Path(output).open("wb") as file:
        start = time.perf_counter()
        running = [
            subprocess.Popen(list(map(str, command)), env=environment, stdout=file)
            for command in commands
        ]
        ended = [os.wait4(process.pid, 0) for process in running]
        seconds = time.perf_counter() - start
    if any(status for _, status, _ in ended):
        raise subprocess.SubprocessError(f"{' '.join(map(str, commands[0]))} failed.")
    return Cost(seconds, max(usage.ru_maxrss for _, _, usage in ended) / MB)


def medians(runs, *measures):
    """Each measure's median cost. They take turns, so drift cancels, after one untimed round."""
    rounds = [[measure() for measure in measures] for _ in range(1 + runs)][1:]
    return [sorted(costs)[runs // 2] for costs in zip(*rounds, strict=True)]
