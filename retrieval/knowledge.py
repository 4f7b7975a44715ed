"""The knowledge base: everything that is loaded, behind one object.

Heavy libraries are imported where they are used, so that `stats` stays instant.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from platformdirs import user_data_path

from kgstore.connecting import open_graph_store
from kgstore.errors import InputError, ModelError, StoreError
from kgstore.manifest import Manifest, Selection, Source, version_of
from kgstore.progress import log
from kgstore.servers import Servers
from kgstore.settings import setting

if TYPE_CHECKING:
    from kgstore.cypher import Console
    from kgstore.loading import LoadJob, LoadReport
    from kgstore.paths import PathBudget
    from kgstore.store import Graph, GraphStore
    from retrieval.lexicon import Lexicon
    from retrieval.openie.bulk import ExtractReport
    from retrieval.openie.extractor import Text
    from retrieval.retriever import Retriever
    from retrieval.sentences.loading import TextJob
    from retrieval.sentences.ranking import Hit
    from retrieval.sentences.store import SentenceStore

Result = TypeVar("Result")

EVERYTHING = Selection()


class KnowledgeBase:
    """The knowledge in `home`, else in `WHYPATH_HOME`, else in the platform's data folder."""

    def __init__(self, home: Path | str | None = None, servers: Servers | None = None) -> None:
        home = home or setting("HOME") or user_data_path("whypath", appauthor=False)
        self.home = Path(home).expanduser().resolve()
        self.servers = servers or Servers.from_environment()
        self.store: GraphStore = open_graph_store(self.home, self.servers)
        self.parser = (setting("PARSER") or "spacy").lower()

    def load(self, job: LoadJob) -> LoadReport:
        """Load files or addresses as one source of facts, all or nothing."""
        from kgstore.loading import load

        had_text = any(source.sentences for source in self.store.manifest().sources)
        report = load(self.store, job)
        if had_text and report.replaced:
            self.repair()
        self.lexicon(self.graph())  # Built now, so that the first question does not wait for it.
        return report

    def load_text(self, job: TextJob) -> LoadReport:
        """Load files, folders or addresses as one source of sentences, all or nothing."""
        from retrieval.openie.parsers import parser_version
        from retrieval.sentences.loading import load_text

        with self.store.writing():
            store = self._sentence_stores(writing=True)[0]
            try:
                report = load_text(self.store, store, job)
            except BaseException:
                self._sweep_sentences(quietly=True)
                raise
            self._sweep_sentences()
        self.lexicon(self.graph())
        try:
            parser_version(self.parser)
        except ModelError as missing:
            log.info("%s", missing)
        return report

    def extract(self, name: str, workers: int | None = None) -> ExtractReport:
        """Put all of a text's facts in the graph, linked to the other sources' concepts.

        Worker processes import the main module, so a script calls this under its `__main__` guard.
        """
        from kgstore.memory import graph_of
        from kgstore.tables import FACT_SCHEMA
        from retrieval.lexicon import Lexicon
        from retrieval.openie.bulk import extract_facts

        manifest = self.store.manifest()
        source = manifest.source(name)
        if not source.sentences:
            raise InputError(f"{name!r} has no sentences. Load a text with: whypath load text PATH")
        [text] = self._texts([source])
        others = [other.name for other in manifest.sources if other.facts and other != source]
        if not source.facts:  # The whole graph is then just the others, and its lexicon is cached.
            lexicon = self.lexicon(self.graph())
        elif others:
            lexicon = self.lexicon(self.graph(Selection(others)))
        else:
            lexicon = Lexicon.of(graph_of({source: FACT_SCHEMA.to_frame()}))
        facts, report = extract_facts(text, lexicon, workers)
        with self.store.writing():  # Parsing may take hours, so other writers do not wait for it.
            if self.store.manifest().source(name).sentence_digest != source.sentence_digest:
                raise StoreError(f"{name!r} was loaded anew in the meantime. Run extract again.")
            self.store.commit({report.source: facts})
        self.lexicon(self.graph())
        return report

    def unload(self, name: str) -> Source:
        """Remove a source, and return what it was."""
        with self.store.writing():
            source = self.store.manifest().source(name)
            self.store.commit({}, [name])
            if source.sentences:
                self._sweep_sentences()
        return source

    def repair(self) -> None:
        """Clear what killed or replaced loads left behind."""
        with self.store.writing():
            self._sweep_sentences()

    def graph(self, selection: Selection = EVERYTHING) -> Graph:
        """The selected sources as they are now, or the starter graph if nothing is loaded."""
        if self.store.manifest().sources:
            return self.store.graph(selection)
        from kgstore.memory import starter_graph

        starter = starter_graph()
        if not Manifest(starter.sources).select(selection):
            return self.store.graph(EVERYTHING)  # Says that no source is left.
        log.info(
            "Nothing is loaded, so this uses the small, model-written starter graph. "
            "For real coverage, run: whypath load conceptnet"
        )
        return starter

    def console(self, selection: Selection = EVERYTHING) -> Console:
        """Cypher over what `graph` reads."""
        if self.store.manifest().sources:
            return self.store.console(selection)
        from kgstore.memory import starter_console

        self.graph(selection)  # Says that this is the starter, and checks the selection.
        return starter_console(self.home / "cache")

    def lexicon(self, graph: Graph) -> Lexicon:
        from retrieval.lexicon import Lexicon

        stored = all(source.origin for source in graph.sources)
        return Lexicon.of(graph, self.home / "cache" if stored else None)

    def retriever(
        self, selection: Selection = EVERYTHING, budget: PathBudget | None = None
    ) -> Retriever:
        """A retriever that keeps reading today's version, whatever is loaded later."""
        from kgstore.paths import PathBudget
        from retrieval.retriever import Retriever

        def opened() -> Retriever:
            graph = self.graph(selection)
            lexicon, finder = self.lexicon(graph), None
            if sources := [source for source in graph.sources if source.sentences]:
                from retrieval.text_facts import TextFactFinder

                finder = TextFactFinder(self._texts(sources), graph, lexicon)
            return Retriever(graph, lexicon, budget or PathBudget(), finder)

        return self._despite_writers(opened)

    def search(self, text: str, limit: int = 10, selection: Selection = EVERYTHING) -> list[Hit]:
        """The sentences that best match some words, best first."""
        from retrieval.sentences.ranking import search

        def found() -> list[Hit]:
            if sources := [s for s in self.store.manifest().select(selection) if s.sentences]:
                return search(self._sentence_stores()[0], sources, text, limit)
            raise InputError("There is no text to search. Load one with: whypath load text PATH")

        return self._despite_writers(found)

    def stats(self, selection: Selection = EVERYTHING) -> dict[str, Any]:
        manifest = self.store.manifest()
        sources, concepts = manifest.sources, manifest.concepts
        if not sources or selection != EVERYTHING:
            graph = self.graph(selection)
            sources, concepts = graph.sources, len(graph.concepts())
        return {
            "concepts": concepts,
            "facts": sum(source.facts for source in sources),
            "sentences": sum(source.sentences for source in sources),
            "sources": [
                {
                    key: getattr(source, key)
                    for key in ("name", "kind", "facts", "sentences", "origin")
                }
                for source in sources
            ],
            "version": version_of(sources),
            "location": self.store.location,
        }

    def _despite_writers(self, read: Callable[[], Result]) -> Result:
        """Read again if a writer has replaced, and so deleted, a text that was being opened."""
        while True:
            before = self.store.manifest().commits
            try:
                return read()
            except (StoreError, OSError, ValueError):  # tantivy's are ValueErrors
                if self.store.manifest().commits == before:
                    raise

    def _texts(self, sources: Sequence[Source]) -> list[Text]:
        from retrieval.openie.extractor import Text
        from retrieval.sentences.embedded import derived_folder

        store = self._sentence_stores()[0]
        return [
            Text(s, store.open(s), derived_folder(self.home, s.sentence_digest), self.parser)
            for s in sources
        ]

    def _sentence_stores(self, writing: bool = False) -> list[SentenceStore]:
        from retrieval.sentences.connecting import sentence_stores

        return sentence_stores(self.home, self.servers, self.store, writing)

    def _sweep_sentences(self, quietly: bool = False) -> None:
        """Delete what the manifest does not name: unloaded texts, and a killed load's remains."""
        keep = {source.sentence_digest for source in self.store.manifest().sources}
        for store in self._sentence_stores():
            try:
                store.sweep(keep)
            except (OSError, StoreError) as error:
                if not quietly:
                    log.info("Unused sentences remain until the next `load text`. %s", error)
