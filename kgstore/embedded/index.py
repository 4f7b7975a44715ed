"""The arrays that path search reads, derived from the sources' facts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kgstore.costs import concept_costs, fact_costs
from kgstore.facts import Kind
from kgstore.manifest import Source
from kgstore.paths import Numbers
from kgstore.tables import ENDS, concept_name

LAYOUT = 1  # Raise it when the arrays or the costs change, so that cached ones are rebuilt.


@dataclass(frozen=True)
class Index:
    """Concepts are numbered in key order, and facts in fact order."""

    concepts: pl.DataFrame  # the fields of `Concept`
    concept_costs: Numbers
    reach: NDArray[np.int64]  # a concept's walks of two steps
    offsets: Numbers  # concept `c` has the steps from `offsets[c]` up to `offsets[c + 1]`
    steps: Numbers  # [2 facts, 3]: neighbour, fact, and the cost of both; cheapest first
    ends: Numbers  # [facts, 2]
    labels: pl.DataFrame  # the distinct (relation, source)
    fact_labels: Numbers
    weights: NDArray[np.float64]
    details: pl.DataFrame  # the few facts with a sentence, or not worded as their concepts are

    @cached_property
    def least_cost(self) -> int:
        """Of any fact."""
        return int(fact_costs(self.weights.max(initial=0)))


def build_index(sources: Sequence[tuple[Source, pl.DataFrame]]) -> Index:
    """Index at least one source. Sources come in name order, with tables from `tidy_facts`."""
    facts = pl.concat(
        table.with_columns(
            source=pl.lit(number, pl.Int32),
            own=source.kind == Kind.USER,
            extracted=source.kind == Kind.EXTRACTED,
        )
        for number, (source, table) in enumerate(sources)
    )
    concepts = (
        pl.concat(
            facts.lazy().select("own", "extracted", key=f"{e}_key", name=concept_name(e))
            for e in ENDS
        )
        .group_by("key")
        .agg(
            pl.col("name").min(),
            pl.len().alias("degree"),
            specific=pl.col("own").any() | pl.col("extracted").all(),
        )
        .sort("key")
        .collect()
    )
    numbered = pl.Enum(concepts["key"])
    facts = facts.with_columns(
        pl.col(f"{end}_key").cast(numbered).to_physical().cast(pl.Int32) for end in ENDS
    ).sort("head_key", "tail_key", "relation", "source", maintain_order=True)
    labels = facts.select("relation", "source").unique().sort("relation", "source")
    fact_labels = facts.select("relation", "source").join(
        labels.with_row_index(), on=["relation", "source"], maintain_order="left"
    )["index"]
    reworded = (pl.col(e) != pl.lit(concepts["name"]).gather(pl.col(f"{e}_key")) for e in ENDS)
    details = (
        facts.with_row_index("fact")
        .filter(pl.any_horizontal(*reworded, pl.col("sentence").is_not_null()))
        .select("fact", "head", "tail", "sentence", "title", "url")
    )

    ends = np.ascontiguousarray(facts.select("head_key", "tail_key").to_numpy(), dtype=np.int32)
    weights, degrees = facts["weight"].to_numpy(), concepts["degree"].to_numpy()
    costs = concept_costs(degrees)
    origins, neighbors = ends.ravel(), ends[:, ::-1].ravel()
    step_costs = np.repeat(fact_costs(weights), 2) + costs[neighbors]
    order = np.argsort(origins.astype(np.int64) << 8 | step_costs)
    steps = np.column_stack([neighbors[order], (order // 2).astype(np.int32), step_costs[order]])
    return Index(
        concepts=concepts,
        concept_costs=costs,
        reach=np.bincount(origins, degrees[neighbors]).astype(np.int64),
        offsets=np.concatenate([[0], np.cumsum(degrees)]).astype(np.int32),
        steps=steps,
        ends=ends,
        labels=labels,
        fact_labels=fact_labels.to_numpy().astype(np.int32),
        weights=weights,
        details=details,
    )
