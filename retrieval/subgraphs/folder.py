"""A folder of subgraphs.

subgraphs.json       the relations, the settings, the coverage and the checksums; written last
concepts.parquet     every concept of the knowledge, by id
questions.jsonl      the questions, in order
NNNNN.safetensors    the arrays of `SHARD` questions
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import orjson
import safetensors.numpy
from numpy.typing import NDArray

from kgstore.atomic_write import PARTIAL
from kgstore.cache import checksum_of
from kgstore.errors import InputError
from kgstore.manifest import Selection
from kgstore.paths import PathBudget
from kgstore.progress import log
from retrieval.knowledge import EVERYTHING, KnowledgeBase
from retrieval.question import Question
from retrieval.retriever import Retriever, chunked
from retrieval.subgraphs.coverage import Coverage
from retrieval.subgraphs.cutting import ChoiceGraph, Cutter

FORMAT = 1
SHARD = 1024
CONTENTS, CONCEPTS, QUESTIONS = "subgraphs.json", "concepts.parquet", "questions.jsonl"
NODE_ARRAYS = ("concept_id", "question_mask", "choice_mask")
EDGE_ARRAYS = ("edge_index", "edge_type", "edge_weight")
NO_LABEL = -1


@dataclass(frozen=True)
class Contents:
    knowledge_version: str  # Folders of one version share their concept and relation ids.
    settings: dict[str, Any]
    coverage: dict[str, float | None]
    concepts: int
    relations: list[str]
    checksums: dict[str, str]

    @property
    def shards(self) -> list[str]:
        return [name for name in self.checksums if name.endswith(".safetensors")]

    @classmethod
    def read(cls, folder: Path) -> "Contents":
        """What a folder holds, once each of its files has been checked."""
        remedy = "Write it with: whypath retrieve FILE --subgraphs DIR"
        try:
            record = json.loads((folder / CONTENTS).read_bytes())
            if record.pop("format") != FORMAT:
                raise InputError(f"{folder} is from another version of whypath. {remedy}")
            contents = cls(**record)
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{folder} has no readable {CONTENTS}. {remedy}") from error
        for name, checksum in contents.checksums.items():
            if not (folder / name).is_file() or checksum_of(folder / name) != checksum:
                raise InputError(f"{folder / name} is missing or has changed. {remedy}")
        return contents


def write_subgraphs(
    knowledge: KnowledgeBase,
    questions: Iterable[Question],
    folder: Path,
    max_nodes: int,
    selection: Selection = EVERYTHING,
    budget: PathBudget | None = None,
) -> Contents:
    """Fill a new or empty folder, in level memory. After a failure it is as it was."""
    graph = knowledge.graph(selection)
    if texts := [source.name for source in graph.sources if source.sentences and not source.facts]:
        log.info(
            "Subgraphs hold stored facts only. For a text's, run: whypath extract %s", texts[0]
        )
    # No sentences are searched: facts found on the fly would have no stable ids.
    stored = Retriever(graph, knowledge.lexicon(graph), budget or PathBudget())
    with _filling(folder) as scratch:
        cutter, coverage = Cutter(graph, max_nodes), Coverage()
        with (scratch / QUESTIONS).open("wb") as lines:

            def cut_each() -> Iterator[tuple[Question, list[ChoiceGraph]]]:
                for evidence in stored.stream(questions):
                    coverage.add(evidence, graphs := cutter.cut(evidence))
                    lines.write(_line(evidence.question))
                    yield evidence.question, graphs

            for number, shard in enumerate(chunked(cut_each(), SHARD)):
                content = safetensors.numpy.save(_arrays(shard))
                (scratch / f"{number:05}.safetensors").write_bytes(content)
        with (scratch / CONCEPTS).open("wb") as file:
            cutter.concepts.with_row_index("id").write_parquet(file)
        sources = [source.name for source in graph.sources]
        contents = Contents(
            knowledge_version=graph.version,
            settings={"sources": sources, "max_nodes": max_nodes, **vars(stored.budget)},
            coverage=coverage.summary(),
            concepts=len(cutter.concepts),
            relations=cutter.relations,
            checksums={path.name: checksum_of(path) for path in sorted(scratch.iterdir())},
        )
        text = json.dumps({"format": FORMAT, **asdict(contents)}, indent=1)
        (scratch / CONTENTS).write_text(text + "\n", encoding="utf-8")
    return contents


@contextmanager
def _filling(folder: Path) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` if all goes well, `CONTENTS` last."""
    is_new = not folder.exists()
    if not is_new and not (folder.is_dir() and all(p.suffix == PARTIAL for p in folder.iterdir())):
        raise InputError(f"{folder} is in use. Name a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(PARTIAL, dir=folder) as scratch:
            yield Path(scratch)
            for path in sorted(Path(scratch).iterdir(), key=lambda path: path.name == CONTENTS):
                path.replace(folder / path.name)
    finally:
        if is_new and not any(folder.iterdir()):
            folder.rmdir()


def _arrays(shard: list[tuple[Question, list[ChoiceGraph]]]) -> dict[str, NDArray[Any]]:
    graphs = [graph for _, own in shard for graph in own]
    arrays = {
        name: np.concatenate([getattr(graph, name) for graph in graphs])
        for name in (*NODE_ARRAYS, *EDGE_ARRAYS)
    }
    return arrays | {
        "label": np.array([NO_LABEL if q.answer is None else q.answer for q, _ in shard]),
        "choice_starts": np.cumsum([0, *(len(own) for _, own in shard)]),
        "node_starts": np.cumsum([0, *(len(graph.concept_id) for graph in graphs)]),
        "edge_starts": np.cumsum([0, *(len(graph.edge_type) for graph in graphs)]),
    }


def _line(question: Question) -> bytes:
    """The question in the Hugging Face layout, which whypath reads too."""
    record = {
        "id": question.id,
        "question": question.text,
        "choices": {"label": question.labels, "text": question.choices},
        "answerKey": None if question.answer is None else question.labels[question.answer],
    }
    return orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)
