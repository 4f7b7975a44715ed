"""Split articles with the library that `load text` uses, and keep nothing."""

from pathlib import Path

import orjson
import sentencex

from benchmarks.speed.programs import run


def main(articles):
    with Path(articles).open("rb") as lines:
        return sum(len(sentencex.segment("en", orjson.loads(line)["text"])) for line in lines)


run(main)
