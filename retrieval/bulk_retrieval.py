"""`retrieve` over a cluster's workers, which each open the same knowledge for themselves."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import orjson

from kgstore.errors import StoreError
from kgstore.manifest import Selection
from kgstore.paths import PathBudget
from kgstore.servers import Servers
from retrieval.evidence import Evidence
from retrieval.knowledge import KnowledgeBase
from retrieval.question import Question
from retrieval.retriever import CHUNK, Retriever, chunked
from retrieval.workers import CLUSTER


@dataclass(frozen=True)
class Record:
    """An `Evidence` that a worker has already written out."""

    text: bytes

    def as_json(self) -> orjson.Fragment:
        return orjson.Fragment(self.text)


@dataclass(frozen=True)
class _Reading:
    """All that a worker needs to open the caller's retriever."""

    home: Path
    servers: Servers
    parser: str
    selection: Selection
    budget: PathBudget
    version: str


def retrieve_all(
    knowledge: KnowledgeBase,
    selection: Selection,
    budget: PathBudget,
    questions: Iterable[Question],
) -> Iterator[Evidence | Record]:
    """Each question's evidence, in order and in level memory: on the cluster, if there is one."""
    retriever = knowledge.retriever(selection, budget)  # This also builds what workers will read.
    if (workers := CLUSTER.get()) is None:
        return retriever.stream(questions)
    selection = Selection(tuple(selection.only), tuple(selection.excluded))
    reading = _Reading(
        knowledge.home, knowledge.servers, knowledge.parser, selection, budget, retriever.version
    )
    tasks = (workers.executor.submit(_records, reading, c) for c in chunked(questions, CHUNK))
    return (record for task in workers.kept_busy(tasks) for record in task.result())


def _records(reading: _Reading, questions: list[Question]) -> list[Record]:
    return [Record(orjson.dumps(e.as_json())) for e in _retriever(reading).retrieve(questions)]


@lru_cache(maxsize=1)
def _retriever(reading: _Reading) -> Retriever:
    knowledge = KnowledgeBase(reading.home, reading.servers)
    knowledge.parser = reading.parser
    retriever = knowledge.retriever(reading.selection, reading.budget)
    if retriever.version != reading.version:
        raise StoreError(
            f"{knowledge.store.location} holds other knowledge than the command began with. Mount "
            "or copy the home folder to the same path on every node, and load nothing meanwhile."
        )
    return retriever
