"""The embedded store's folder.

    manifest.json           what is loaded; replacing it commits a load
    facts/DIGEST.parquet    one source's facts, never changed once written
    cache/VERSION/          derived from those, and safe to delete

Heavy libraries are imported where they are used, so that reading the manifest stays instant.
"""

from __future__ import annotations

import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from kgstore.atomic_write import PARTIAL, replacing
from kgstore.errors import StoreError
from kgstore.manifest import Manifest, Selection, Source, version_of
from kgstore.progress import log

if TYPE_CHECKING:
    import polars as pl

    from kgstore.cypher import Console
    from kgstore.embedded.graph import IndexedGraph

OWN_FILES = "[0-9a-f]" * 16 + "*"  # The home may be a folder that also holds the user's files.


class EmbeddedStore:
    """A `GraphStore` in a local folder. Any number of processes may read beside one writer."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.location = str(home)

    def manifest(self) -> Manifest:
        path = self.home / "manifest.json"
        try:
            return Manifest.from_json(path.read_bytes(), str(path))
        except FileNotFoundError:
            return Manifest()

    def graph(self, selection: Selection) -> IndexedGraph:
        while True:
            manifest = self.manifest()
            try:
                return self._open(manifest.select_some(selection))
            except StoreError:
                if self.manifest().commits == manifest.commits:  # Else a writer removed the files.
                    raise

    def facts(self, source: Source) -> pl.DataFrame:
        """A source's table, as `tidy_facts` made it."""
        import polars as pl

        from kgstore.tables import digest_of

        path = self._file(source)
        try:
            facts = pl.read_parquet(path.read_bytes())
        except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise self._damaged(source, str(error)) from error
        if digest_of(facts) != source.digest:
            raise self._damaged(source, "its content has changed")
        return facts

    def console(self, selection: Selection) -> Console:
        from kgstore.embedded.console import EmbeddedConsole

        sources = self.manifest().select_some(selection)
        return EmbeddedConsole(self.home / "cache", sources, self.facts)

    def faults(self) -> list[str]:
        faults = []
        for source in self.manifest().sources:
            try:
                self.facts(source)
            except StoreError as error:
                faults.append(str(error))
        return faults

    @contextmanager
    def writing(self) -> Iterator[None]:
        from filelock import FileLock, Timeout

        self.home.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.home / "write.lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            log.info("Waiting for another whypath process that is writing to %s.", self.home)
            lock.acquire()
        try:
            yield
        finally:
            with suppress(OSError, StoreError):
                self._sweep()
            lock.release()

    def commit(self, put: Mapping[Source, pl.DataFrame], removed: Collection[str] = ()) -> Manifest:
        import polars as pl

        before = self.manifest()
        sources = before.changed(put, removed)
        try:
            for source, facts in put.items():
                with replacing(self._file(source)) as scratch, scratch.open("wb") as file:
                    facts.write_parquet(file)
            # Indexing comes first: it counts the concepts, and readers never wait for it.
            concepts = len(self._open(sources, put).concepts()) if sources else 0
            manifest = Manifest(sources, concepts, before.commits + 1)
            with replacing(self.home / "manifest.json") as scratch:
                scratch.write_text(manifest.to_json(), encoding="utf-8")
        except (OSError, pl.exceptions.ComputeError) as error:
            raise StoreError(
                f"Could not write to {self.home}: {error}. Free some space, or choose another "
                "--home. The knowledge there is as it was."
            ) from error
        return manifest

    def _open(
        self, sources: Sequence[Source], at_hand: Mapping[Source, pl.DataFrame] | None = None
    ) -> IndexedGraph:
        from kgstore.embedded.graph import IndexedGraph

        tables = at_hand or {}
        return IndexedGraph.cached(
            self.home / "cache", sources, lambda s: tables[s] if s in tables else self.facts(s)
        )

    def _file(self, source: Source) -> Path:
        return self.home / "facts" / f"{source.digest}.parquet"

    def _damaged(self, source: Source, cause: str) -> StoreError:
        return StoreError(
            f"Cannot read {self._file(source)}: {cause}. Restore it from a backup, or load the "
            f"source {source.name!r} again."
        )

    def _sweep(self) -> None:
        """Delete what the manifest does not name: replaced files, and a killed load's remains."""
        sources = self.manifest().sources
        for path in {*self.home.glob(f"facts/{OWN_FILES}")} - set(map(self._file, sources)):
            path.unlink()
        for path in self.home.glob(f"manifest.json.*{PARTIAL}"):
            path.unlink()
        for folder in self.home.glob(f"cache/{OWN_FILES}"):
            if folder.name != version_of(sources):
                shutil.rmtree(folder)
