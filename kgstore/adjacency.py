"""A whole graph as numbers, from which induced subgraphs are cut."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kgstore.paths import Numbers


@dataclass(frozen=True)
class Adjacency:
    """Facts are in fact order, and so grouped by head."""

    relations: list[str]  # the distinct ones, sorted
    starts: NDArray[np.intp]  # concept `c` heads the facts from `starts[c]` up to `starts[c + 1]`
    tails: Numbers  # [facts]
    fact_relations: Numbers  # [facts]: positions in `relations`
    weights: NDArray[np.float64]  # [facts]

    def induced(self, concepts: Numbers) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The facts with both ends among some distinct concepts.

        Returns their numbers, and [facts, 2] their heads and tails as positions in `concepts`.
        """
        counts = self.starts[concepts + 1] - self.starts[concepts]
        heads = np.repeat(np.arange(len(concepts)), counts)
        facts = np.arange(len(heads)) + (self.starts[concepts] - counts.cumsum() + counts)[heads]
        inside = np.isin(self.tails[facts], concepts, kind="table")
        facts, order = facts[inside], concepts.argsort()
        tails = order[np.searchsorted(concepts, self.tails[facts], sorter=order)]
        return facts, np.column_stack([heads[inside], tails])
