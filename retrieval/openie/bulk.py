"""Extracting a whole text into the graph, on all cores or on a cluster.

Each chunk's statements are cached as soon as they are found, so a job that was stopped goes on
from there. The graph changes once, at the end.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from kgstore.cores import CORES
from kgstore.errors import ModelError
from kgstore.loading import described
from kgstore.manifest import Source
from kgstore.progress import progress
from kgstore.tables import FACT_SCHEMA, tidy_facts
from retrieval.lexicon import Lexicon
from retrieval.openie.arguments import Argument
from retrieval.openie.extractor import Text, analyse, fingerprint, read_record
from retrieval.openie.linking import form_of, known_concept, linking_name, weight_of
from retrieval.openie.statements import CLAUSES
from retrieval.sentences.store import Sentence
from retrieval.workers import open_workers

CHUNK = 1000  # sentences

_Chunk = tuple[range, list[Sentence], dict[int, bytes]]


class _End(NamedTuple):
    name: str
    id: str | None
    is_shortened: bool
    is_known: bool


@dataclass(frozen=True)
class ExtractReport:
    source: Source
    stages: dict[str, int]  # what each stage gave, in order
    dropped: dict[str, int]


def extract_facts(
    text: Text, lexicon: Lexicon, workers: int | None = None
) -> tuple[pl.DataFrame, ExtractReport]:
    """A text's tidy facts, linked to the concepts of `lexicon`."""
    counts: Counter[str] = Counter()
    stages = Counter({"sentences": text.source.sentences, "sentences parsed now": 0, CLAUSES: 0})
    chunks = _analysed(text, workers or CORES, stages)
    facts = tidy_facts(_tables(chunks, lexicon, stages, counts), counts)
    stages[CLAUSES] = counts.pop(CLAUSES, 0)
    stages["facts"] = len(facts)
    return facts, ExtractReport(described(text.source, facts), stages, dict(counts.most_common()))


def _analysed(text: Text, processes: int, stages: Counter[str]) -> Iterator[_Chunk]:
    """The chunks in order, each with a record for every sentence."""
    total, rules = text.source.sentences, fingerprint(text.parser)

    def submitted(pool: Executor) -> Iterator[tuple[_Chunk, list[int], Future[list[bytes]] | None]]:
        for start in range(0, total, CHUNK):
            numbers = range(start, min(start + CHUNK, total))
            sentences, records = text.index.sentences(numbers), text.cache.get(numbers)
            missing = [number for number in numbers if number not in records]
            texts = [sentences[number - start].text for number in missing]
            parsing = pool.submit(_analyse_alike, text.parser, rules, texts) if missing else None
            yield (numbers, sentences, records), missing, parsing

    try:
        with (
            open_workers(min(processes, -(-total // CHUNK))) as workers,
            progress(text.source.name, total, " sentences") as bar,
        ):
            for chunk, missing, parsing in workers.kept_busy(submitted(workers.executor)):
                if parsing:
                    fresh = dict(zip(missing, parsing.result(), strict=True))
                    text.cache.put(fresh)
                    chunk[2].update(fresh)
                stages["sentences parsed now"] += len(missing)
                bar.update(len(chunk[0]))
                yield chunk
    except BrokenProcessPool:
        raise ModelError(
            "A parser's process was killed, perhaps for want of memory. Run extract again, with "
            "fewer --workers: it goes on from where it stopped."
        ) from None


def _analyse_alike(parser: str, expected: str, sentences: list[str]) -> list[bytes]:
    """Another machine's records may enter the cache only if this one would have made the same."""
    if fingerprint(parser) != expected:
        raise ModelError(
            f"A worker has another version of whypath or of {parser}. Install the same everywhere."
        )
    return analyse(parser, sentences)


def _tables(
    chunks: Iterable[_Chunk], lexicon: Lexicon, stages: Counter[str], counts: Counter[str]
) -> Iterator[pl.DataFrame]:
    new_names: dict[str, str] = {}  # "Glorps" and "a glorp" are one concept.

    @lru_cache(maxsize=1 << 16)
    def link(argument: Argument) -> _End:
        name = linking_name(argument, lexicon)
        if concept := known_concept(name, lexicon):
            return _End(concept.name, concept.id, name != argument.text, True)
        return _End(new_names.setdefault(form_of(name), name), None, name != argument.text, False)

    for numbers, sentences, records in chunks:
        rows, fruitful, linked = [], 0, 0
        for number, sentence in zip(numbers, sentences, strict=True):
            statements, own_counts = read_record(records[number])
            for reason, count in own_counts.items():
                counts[reason] += count
            fruitful += bool(statements)
            for head, relation, tail, confidence in statements:
                start, end = link(head), link(tail)
                weight = weight_of(confidence, start.is_shortened + end.is_shortened)
                concepts = start.name, end.name, start.id, end.id
                rows.append((head.text, relation, tail.text, weight, *concepts, *sentence))
                linked += start.is_known or end.is_known
        stages.update(
            {
                "sentences with a statement": fruitful,
                "statements": len(rows),
                "statements linked to a known concept": linked,
            }
        )
        yield pl.DataFrame(rows, FACT_SCHEMA, orient="row")
