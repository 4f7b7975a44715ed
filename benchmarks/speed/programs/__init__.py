"""Baselines, inner timings and input generators. Each runs as a process of its own.

A child's peak memory starts from its parent's, so the benchmark itself imports nothing heavy.
"""

import json
import sys


def run(main):
    """Call `main` with the arguments that `Bench.program` sent, and print its result."""
    print(json.dumps(main(*json.loads(sys.argv[1]))))
