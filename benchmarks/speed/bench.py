"""What the rows share: their inputs, and whatever has been loaded or timed already."""

import json
import sys
import sysconfig
from functools import cached_property
from pathlib import Path

from benchmarks.speed.measuring import Cost, measured

DUMP_ROWS = 34_000_000  # as ConceptNet 5.7 has; a tenth of them are English
QUESTION = "What do you need to open a locked door?"
CHOICES = "key", "spoon", "pillow", "ladder", "candle"


class MissingInput(Exception):
    """A row needs something that the command was not given."""


class Bench:
    def __init__(self, options, scratch):
        self.options, self.scratch = options, scratch
        self._costs = {}

    def given(self, name):
        if not (value := getattr(self.options, name)):
            raise MissingInput(f"give --{name}")
        return value

    def scaled(self, count):
        return max(2, round(count * self.options.scale))

    def whypath(self, home, *arguments, **settings):
        """Time a command, with its knowledge in the scratch folder called `home`."""
        command = Path(sysconfig.get_path("scripts"), "whypath")
        return measured([command, "--home", self.scratch / home, *arguments], **settings)

    def once(self, home, *arguments):
        """The same, but rows that need one command share one run of it."""
        if (key := (home, *arguments)) not in self._costs:
            self._costs[key] = self.whypath(*key)
        return self._costs[key]

    def printed(self, home, *arguments, **settings):
        """A command's cost, and its lines of JSON."""
        cost = self.whypath(home, *arguments, output=self.scratch / "output", **settings)
        return cost, list(map(json.loads, (self.scratch / "output").read_bytes().splitlines()))

    def command(self, program, *arguments):
        module = f"benchmarks.speed.programs.{program}"
        return [sys.executable, "-m", module, json.dumps(arguments, default=str)]

    def program(self, program, *arguments, **variables):
        """The cost of one of `programs`, and its result."""
        output = self.scratch / "output"
        cost = measured(self.command(program, *arguments), output=output, **variables)
        return cost, json.loads(output.read_bytes().splitlines()[-1])

    def inner(self, program, *arguments):
        """The seconds that a program reports, with its peak memory."""
        cost, seconds = self.program(program, *arguments)
        return Cost(seconds, cost.peak_mb)

    def load_conceptnet(self, home="conceptnet"):
        return self.once(home, "load", "conceptnet", self.given("conceptnet"))

    @cached_property
    def home(self):
        """A home with ConceptNet loaded, and the search kernel compiled."""
        self.load_conceptnet()
        self.whypath("conceptnet", "paths", "guitar", "music")
        return self.scratch / "conceptnet"

    def questions(self, name, share=1.0):
        """Evenly spaced questions of `--train` or `--dev`, as a file, and their number."""
        lines = self.given(name).read_bytes().splitlines()
        count = min(len(lines), self.scaled(len(lines) * share))
        path = self.scratch / f"{name}-{count}.jsonl"
        path.write_bytes(b"\n".join(lines[n * len(lines) // count] for n in range(count)))
        return path, count

    def dump(self, share=1.0):
        """A generated ConceptNet dump. It is kept for later runs if `--keep` is given."""
        rows = self.scaled(DUMP_ROWS * share)
        path = (self.options.keep or self.scratch) / f"dump-{rows}.csv.gz"
        if not path.exists():
            self.program("dump", path, rows)
        return path

    def load_dump(self, share=1.0):
        """The home that holds a generated dump, and the cost of loading it."""
        return f"dump-{share}", self.once(f"dump-{share}", "load", "conceptnet", self.dump(share))

    def articles(self, share=1.0):
        """`--wikipedia`, or evenly spaced articles of it."""
        share = min(1, share * self.options.scale)
        path = self.scratch / f"articles-{share}.jsonl"
        if not path.exists():
            self.program("articles", self.given("wikipedia"), path, share)
        return path

    def load_text(self, share=1.0):
        """The home that holds some articles, the cost of loading them, and their sentences."""
        home = f"text-{share}"
        cost = self.once(home, "load", "text", self.articles(share), "--source", "text")
        return home, cost, self.count(home, "sentences")

    def count(self, home, what):
        return self.printed(home, "stats", "--json")[1][0][what]
