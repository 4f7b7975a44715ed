"""What every graph store offers: `GraphStore` to change knowledge, `Graph` to read one version."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    import polars as pl

    from kgstore.adjacency import Adjacency
    from kgstore.cypher import Console
    from kgstore.facts import Concept, Fact
    from kgstore.manifest import Manifest, Selection, Source
    from kgstore.paths import PathBudget, PathQuery, Subgraph


class Graph(Protocol):
    """Some sources at one version. It reads as if no other source had ever been loaded."""

    @property
    def version(self) -> str: ...

    @property
    def sources(self) -> tuple[Source, ...]: ...

    def concepts(self) -> pl.DataFrame:
        """Every concept, sorted by key, with the fields of `Concept` as columns."""

    def find(self, name: str) -> list[Concept]:
        """The concepts of this name, by key. Only concepts with ids can share one."""

    def neighbors(self, key: str) -> list[Fact]:
        """The facts that hold a concept at either end, heaviest first, then in fact order."""

    def paths(self, requests: Sequence[Sequence[PathQuery]], budget: PathBudget) -> list[Subgraph]:
        """For each request, one subgraph with the paths that `budget` allows its queries."""

    def adjacency(self) -> Adjacency:
        """Every fact as numbers. Concepts are numbered as the rows of `concepts`."""


class GraphStore(Protocol):
    """Where facts are kept."""

    @property
    def location(self) -> str:
        """The folder or address, fit to be shown."""

    def manifest(self) -> Manifest:
        """What the last finished load left."""

    def graph(self, selection: Selection) -> Graph: ...

    def facts(self, source: Source) -> pl.DataFrame:
        """A loaded source's table, as `tidy_facts` made it."""

    def console(self, selection: Selection) -> Console:
        """Cypher over the selected sources."""

    def faults(self) -> list[str]:
        """What is wrong with the stored knowledge, each with its remedy."""

    def writing(self) -> AbstractContextManager[object]:
        """Be the only writer, and clear what killed ones left. `commit` is called inside this."""

    def commit(self, put: Mapping[Source, pl.DataFrame], removed: Collection[str] = ()) -> Manifest:
        """Add or replace, and remove, sources in one step that readers see whole or not at all.

        Each table comes from `tidy_facts`.
        """
