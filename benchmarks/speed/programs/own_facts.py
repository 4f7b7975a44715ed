"""Generate a user's own facts, of equal weight, whose concepts follow a power law."""

import numpy as np
import polars as pl

from benchmarks.speed.programs import run

RELATIONS = 20
FACTS_PER_CONCEPT = 11


def main(path: str, facts: int) -> None:
    rng = np.random.default_rng(0)

    def named(prefix: str, numbers: np.ndarray) -> pl.Series:
        return prefix + pl.Series(numbers.astype(np.int64)).cast(pl.String)

    heads, tails = facts // FACTS_PER_CONCEPT * rng.random((2, facts)) ** 3
    relations = named("r", rng.integers(RELATIONS, size=facts))
    columns = {"head": named("c", heads), "relation": relations, "tail": named("c", tails)}
    pl.DataFrame(columns).write_parquet(path)


run(main)
