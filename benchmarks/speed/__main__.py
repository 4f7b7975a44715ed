"""Time whypath's features, each beside its baseline in the same run, and print a Markdown table.

Run it from the repository's root, with the `dev` extra installed. Everything is loaded into a
scratch folder. The exit status is 1 if a row fails or misses its target.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed import graph_rows, model_rows, scale_rows, server_rows, text_rows
from benchmarks.speed.bench import Bench, MissingInput
from benchmarks.speed.table import HEADER

GROUPS = {
    "core": {
        "retrieve": graph_rows.retrieve,
        "path-search": graph_rows.path_search,
        "answer": model_rows.answer,
        "train": model_rows.train,
        "ask": model_rows.cold_ask,
        "start": graph_rows.start,
        "growth": scale_rows.growth,
        "hubs": scale_rows.hubs,
    },
    "features": {
        "load": graph_rows.load,
        "explore": graph_rows.explore,
        "subgraphs": graph_rows.subgraphs,
        "text": text_rows.load_and_search,
        "extract": text_rows.extract,
        "evaluate": model_rows.evaluate,
        "python": model_rows.python,
        "serve": model_rows.serve,
    },
    "servers": {"neo4j": server_rows.neo4j, "opensearch": server_rows.opensearch},
}
ROWS = {name: row for group in GROUPS.values() for name, row in group.items()}


def parse_options():
    parser = argparse.ArgumentParser(
        "python -m benchmarks.speed",
        description=__doc__,
        epilog="\n".join(f"{group}: {' '.join(rows)}" for group, rows in GROUPS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="rows or groups  [default: core features]")
    add("--conceptnet", type=Path, metavar="FILE")
    add("--train", type=Path, metavar="FILE", help="CommonsenseQA's training questions")
    add("--dev", type=Path, metavar="FILE", help="its dev questions")
    add("--wikipedia", type=Path, metavar="DIR", help="WikiExtractor's JSON")
    add("--atomic", type=Path, metavar="FILE", action="append", help="repeat it for each file")
    add("--model", default="default", metavar="DIR")
    add("--scale", type=float, default=1.0, help="of inputs and samples; 0.02 is a quick check")
    add("--keep", type=Path, metavar="DIR", help="keep the generated dumps here, for later runs")
    options = parser.parse_args()
    if unknown := set(options.names) - {*ROWS, *GROUPS}:
        parser.error(f"nothing is called {', '.join(sorted(unknown))}")
    return options


def main():
    options, succeeded = parse_options(), True
    wanted = options.names or ["core", "features"]
    print(HEADER, flush=True)
    with TemporaryDirectory() as scratch:
        bench = Bench(options, Path(scratch).resolve())
        for name in dict.fromkeys(row for given in wanted for row in GROUPS.get(given, [given])):
            start = time.monotonic()
            try:
                for line in ROWS[name](bench):
                    print(line.markdown(name), flush=True)
                    succeeded &= line.met
            except (MissingInput, subprocess.SubprocessError) as error:
                print(f"{name} did not finish: {error}", file=sys.stderr)
                succeeded = False
            print(f"{name} took {time.monotonic() - start:.0f} s.", file=sys.stderr)
    sys.exit(not succeeded)


main()
