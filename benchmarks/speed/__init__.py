"""The speed benchmark. `python -m benchmarks.speed --help` says how to run it."""
