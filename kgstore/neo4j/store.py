"""The Neo4j store.

A load writes its facts in batches under a new number, which readers ignore. One small transaction
then names that number in the manifest, and the facts that it replaces are deleted afterwards.
Heavy libraries are imported where they are used, so that `stats` needs only the driver.
"""

from __future__ import annotations

import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from kgstore.errors import InputError, StoreError
from kgstore.manifest import Manifest, Selection, Source, version_of
from kgstore.neo4j import queries
from kgstore.neo4j.connection import Connection
from kgstore.neo4j.state import State, Writer, committed
from kgstore.progress import log
from kgstore.servers import SEARCHES

if TYPE_CHECKING:
    import polars as pl

    from kgstore.cypher import Console
    from kgstore.neo4j.graph import ServerGraph


class Neo4jStore:
    """A `GraphStore` in a database that may also hold other data, if `shared` allows that.

    `search` is one of `SEARCHES`. Snapshots are kept in the folder `cache`.
    """

    def __init__(
        self, connection: Connection, cache: Path, shared: bool = False, search: str = "auto"
    ) -> None:
        if search not in SEARCHES:
            raise InputError(f"WHYPATH_NEO4J_SEARCH must be one of: {', '.join(SEARCHES)}.")
        self.connection = connection
        self.location = connection.location
        self._cache, self._shared, self._search = cache, shared, search
        self._writer = Writer(connection)

    def manifest(self) -> Manifest:
        return State.read(self.connection).manifest

    def graph(self, selection: Selection) -> ServerGraph:
        from kgstore.neo4j.graph import ServerGraph

        state = State.read(self.connection)
        loads = {state.loads[s.name]: s for s in state.manifest.select_some(selection)}
        return ServerGraph(self.connection, loads, self._cache, self._search)

    def facts(self, source: Source) -> pl.DataFrame:
        graph = self.graph(Selection([source.name]))
        if graph.sources != (source,):
            raise StoreError(f"{source.name!r} was loaded again meanwhile. Run the command again.")
        return graph.facts(source)

    def console(self, selection: Selection) -> Console:
        from kgstore.neo4j.console import ServerConsole

        if selection.only or selection.excluded:
            raise InputError(
                "On a server, Cypher sees every source. Filter in the query: WHERE r.source = '…'."
            )
        return ServerConsole(self.connection)

    def faults(self) -> list[str]:
        self.connection.check_version()
        state, faults = State.read(self.connection), []
        if state.unfinished:
            faults.append(
                f"A load into {self.location} is under way or was cut short. Answers ignore it. "
                "To clear what it left, run: whypath doctor --repair"
            )
        with suppress(StoreError):  # A read-only account may not list them.
            constraints = self.connection.read(queries.SHOW_CONSTRAINTS)
            if state.manifest.sources and not any(["whypath_key"] in row for row in constraints):
                faults.append(
                    f"{self.location} has no index of concepts, so every query is slow. "
                    "Run: whypath doctor --repair"
                )
        return faults

    @contextmanager
    def writing(self) -> Iterator[None]:
        self.connection.check_version()
        state = State.read(self.connection)
        ours = self._shared or state.manifest.sources
        if not ours and self.connection.read(queries.FOREIGN_NODE):
            raise InputError(
                f"{self.location} holds data that whypath did not load. To add whypath's facts "
                "beside it, give --neo4j-shared. To copy that data instead, use: whypath load neo4j"
            )
        for query in (*queries.CONSTRAINTS, queries.CREATE_STATE):
            self.connection.change(query)
        with self._writer.leased():
            self._sweep()
            yield

    def commit(self, put: Mapping[Source, pl.DataFrame], removed: Collection[str] = ()) -> Manifest:
        from kgstore.neo4j.transfer import upload

        state = State.read(self.connection)
        sources, loads = state.manifest.changed(put, removed), dict(state.loads)
        stored = {(source.name, source.digest) for source in state.manifest.sources}
        new = [source for source in put if (source.name, source.digest) not in stored]
        numbers = range(state.counter + 1, state.counter + 1 + len(new))
        try:
            unfinished = [*state.unfinished, *numbers]
            self._writer.update(counter=state.counter + len(new), unfinished=unfinished)
            for source, number in zip(new, numbers, strict=True):
                upload(self._writer, source, put[source], number)
                loads[source.name] = number
            loads = {source.name: loads[source.name] for source in sources}
            [[concepts]] = self.connection.read(queries.COUNT_CONCEPTS, loads=list(loads.values()))
        except StoreError as error:
            raise StoreError(f"{error} The knowledge there is as it was.") from error
        manifest = Manifest(sources, concepts, state.manifest.commits + 1)
        old = sorted({*unfinished, *state.loads.values()} - set(loads.values()))
        self._writer.update(**committed(manifest, loads), unfinished=old)
        if (version := version_of(state.manifest.sources)) != version_of(sources):
            shutil.rmtree(self._cache / version, ignore_errors=True)
        try:
            self._sweep()
        except StoreError as error:
            log.warning("The change is made, but old facts remain until the next one. %s", error)
        return manifest

    def _sweep(self) -> None:
        """Delete the loads that the manifest does not name: replaced ones, and killed ones."""
        if unfinished := State.read(self.connection).unfinished:
            from kgstore.neo4j.transfer import delete

            delete(self.connection, self._writer, list(unfinished))
            self._writer.update(unfinished=[])
