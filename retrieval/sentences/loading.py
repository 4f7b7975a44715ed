"""A text's loading job: write its sentences, then commit the source that names them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from kgstore.download import PIPED, is_address, local_file, shown
from kgstore.errors import InputError, StoreError
from kgstore.facts import Kind
from kgstore.loading import LoadReport, check_name, described, stem_of
from kgstore.manifest import Source
from kgstore.progress import log, progress
from kgstore.store import GraphStore
from kgstore.tables import tidy_facts
from retrieval.corpora.reading import read_sentences, text_files
from retrieval.sentences.digests import SentenceDigest
from retrieval.sentences.store import Sentence, SentenceStore

BATCH = 50_000  # sentences


@dataclass(frozen=True)
class TextJob:
    origins: Sequence[str]  # files, folders or addresses
    name: str | None = None  # else the first one's stem, which never displaces other files


def load_text(graph_store: GraphStore, store: SentenceStore, job: TextJob) -> LoadReport:
    """Load a text in place of any source of its name. The caller is the only writer."""
    origin = tuple(map(shown, job.origins))
    name = stem_of(origin[0]) if job.name is None else job.name
    replaced = check_name(graph_store, name, origin, job.name is not None)
    dropped: Counter[str] = Counter()
    digest, sentences = SentenceDigest(), _sentences(job.origins, dropped)
    with store.drafting() as draft, progress(name, None, " sentences") as bar:
        try:
            while batch := list(islice(sentences, BATCH)):
                draft.add(batch)
                digest.add(batch)
                bar.update(len(batch))
        except InputError as error:
            raise InputError(f"{error} Nothing was loaded.") from error
        if not digest.count:
            reasons = "; ".join(f"{count:,}: {reason}" for reason, count in dropped.items())
            cause = f"found no sentences (dropped {reasons})" if dropped else "found no sentences"
            raise InputError(f"{', '.join(origin)}: {cause}. Check the path. Nothing was loaded.")
        draft.publish(digest.value)
    facts = tidy_facts([], dropped)
    source = described(Source(name, Kind.EXTRACTED, origin), facts)
    source = replace(source, sentences=digest.count, sentence_digest=digest.value)
    if replaced and (earlier := graph_store.manifest().source(name)).sentences and earlier.facts:
        if earlier.sentence_digest == source.sentence_digest:
            with suppress(StoreError):  # Loading again must also mend damaged facts.
                source = described(source, facts := graph_store.facts(earlier))
        if not source.facts:
            log.info("The facts extracted from %r go with its old text. Run extract again.", name)
    graph_store.commit({source: facts})
    return LoadReport(source, store.location, dict(dropped.most_common()), replaced)


def _sentences(origins: Sequence[str], dropped: Counter[str]) -> Iterator[Sentence]:
    seen: set[Path] = set()
    for origin in origins:
        with local_file(origin) as path:
            for file in text_files(path, dropped):
                if (whole := file.resolve()) not in seen:
                    seen.add(whole)
                    url = shown(origin) if is_address(origin) else whole.as_uri()
                    piped = origin == PIPED or file.is_fifo()  # It will not be there to cite.
                    yield from read_sentences(file, None if piped else url, dropped)
