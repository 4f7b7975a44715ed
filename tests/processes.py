"""The command in a process of its own, which can be killed or starved of memory or disk."""

import subprocess
import sys

_PROGRAM = """
import os, resource, signal, sys
for name, limit in {limits}.items():
    if limit is not None:
        resource.setrlimit(getattr(resource, name), (limit, limit))
def kill(frame, event, argument):
    if f"{{event}} {{frame.f_code.co_qualname}}" == {kill_at!r}:
        os.kill(os.getpid(), signal.SIGKILL)
from cli.main import main
{prelude}
if {kill_at!r}:
    sys.setprofile(kill)
main()
"""


def run_apart(*arguments, memory=None, file_size=None, kill_at=None, prelude="", **settings):
    """Run `whypath`, and check that it shows no traceback.

    `file_size` stands in for a full disk. `kill_at` is "call" or "return" and a function's name.
    """
    limits = {"RLIMIT_DATA": memory, "RLIMIT_FSIZE": file_size}
    program = _PROGRAM.format(limits=limits, kill_at=kill_at, prelude=prelude)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "-B", "-c", program, *map(str, arguments)]
    result = subprocess.run(command, **streams | settings, check=False)
    assert "Traceback" not in result.stderr and "Exception" not in result.stderr, result.stderr
    return result
