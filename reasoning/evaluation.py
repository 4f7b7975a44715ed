"""Accuracy on labelled questions, beside the controls that say what the graph adds."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import compress
from typing import Any, Literal, get_args

import numpy as np

from kgstore.progress import progress
from reasoning.answer import Answer, Scored, Settings
from reasoning.baselines.counter import PathCounter
from reasoning.faithfulness import Faithfulness
from reasoning.reasoner import Reasoner
from reasoning.rewiring import rewired, with_shuffled_relations
from reasoning.significance import Accuracy, Comparison, accuracy_of, compare
from retrieval.question import Question
from retrieval.retriever import CHUNK, chunked

CALIBRATION_BINS = 10
ALONE = {"text_alone": Settings(eta=0.0), "graph_alone": Settings(eta=1.0)}

Cause = Literal["no_path", "wrong_path", "text"]  # of a wrong answer


@dataclass(frozen=True)
class Bin:
    """Answers of similar confidence."""

    questions: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class Results(Accuracy):
    """The model's accuracy on some questions, beside each control's on the same ones."""

    questions: int
    controls: dict[str, Comparison]


@dataclass(frozen=True)
class Evaluation(Results):
    """Shares run from 0 to 1."""

    negative: Results | None  # on the negative questions, if there are any
    errors: dict[Cause, int]
    answers_with_path: float
    right_answers_with_path: float | None
    calibration_error: float
    reliability: list[Bin]
    explanations: dict[str, float | int | None]
    knowledge_version: str
    model: str
    # Only if asked for: each answer, with the cause if it is wrong.
    answers: list[tuple[Answer, Cause | None]] = field(default_factory=list, repr=False)

    def as_json(self) -> dict[str, Any]:
        record = asdict(replace(self, answers=[]))
        return {name: value for name, value in record.items() if name != "answers"}


def evaluate(
    reasoner: Reasoner,
    questions: Sequence[Question],
    eta: float | None = None,
    quick: bool = False,
    keep_answers: bool = False,
    counter: PathCounter | None = None,
) -> Evaluation:
    """Score labelled questions. `quick` leaves out what needs more passes of the graph model."""
    settings = Settings(eta)
    marks: dict[str, list[bool]] = defaultdict(list)
    causes: list[Cause | None] = []
    confidences, has_path, kept = [], [], []
    faithfulness = Faithfulness(reasoner, random.Random(0))
    rewiring = None if quick else rewired(reasoner.knowledge, reasoner.retriever)

    def mark(name: str, chunk: Sequence[Scored], settings: Settings) -> list[Answer]:
        answers = [reasoner.settle(scored, settings) for scored in chunk]
        marks[name] += map(is_right, answers)
        return answers

    with progress("evaluate", len(questions), "question") as bar:
        for chunk in chunked(reasoner.score(questions), CHUNK):
            evidence = [scored.evidence for scored in chunk]
            answers = mark("model", chunk, settings)
            for name, alone in ALONE.items():
                mark(name, chunk, alone)
            causes += map(cause_of_error, answers)
            for answer in answers:
                same = (c.probability for c in answer.choices if c.text == answer.best.text)
                confidences.append(sum(same))
                has_path.append(bool(answer.best.paths))
            kept += answers if keep_answers else []
            right = [pair for pair in zip(chunk, answers, strict=True) if is_right(pair[1])]
            faithfulness.compare_with_gold(answers, [answer for _, answer in right])
            if rewiring:
                faithfulness.remove_paths(right)
                texts = [scored.text_scores for scored in chunk]
                shuffled = list(map(with_shuffled_relations, evidence))
                mark("shuffled_relations", reasoner.rescore(shuffled, texts), settings)
                scrambled = rewiring.retrieve([item.question for item in evidence])
                mark("rewired", reasoner.rescore(scrambled, texts), settings)
            if counter:
                marks["path_counter"] += map(counter.is_right, evidence)
            bar.update(len(chunk))
    correct, negative = marks["model"], [question.negative for question in questions]
    reliability = _reliability(confidences, correct)
    of_right = list(compress(has_path, correct))
    of_negative = {name: list(compress(row, negative)) for name, row in marks.items()}
    return Evaluation(
        **vars(_results(marks)),
        negative=_results(of_negative) if any(negative) else None,
        errors={cause: causes.count(cause) for cause in get_args(Cause)},
        answers_with_path=sum(has_path) / len(correct),
        right_answers_with_path=sum(of_right) / len(of_right) if of_right else None,
        calibration_error=sum(b.questions * abs(b.confidence - b.accuracy) for b in reliability)
        / len(correct),
        reliability=reliability,
        explanations=faithfulness.summary(),
        knowledge_version=reasoner.retriever.version,
        model=reasoner.model.description.hash,
        answers=list(zip(kept, causes, strict=keep_answers)),
    )


def is_right(answer: Answer) -> bool:
    question = answer.evidence.question
    return question.answer is not None and answer.answer == question.choices[question.answer]


def cause_of_error(answer: Answer) -> Cause | None:
    """Why an answer to a labelled question is wrong, or None if it is right.

    Retrieval found no path to the right choice; or it did, and the graph score still preferred the
    answer; or the graph score did not, and so the text decided.
    """
    question = answer.evidence.question
    if question.answer is None or is_right(answer):
        return None
    if question.slots[question.answer] not in answer.evidence.path_choices:
        return "no_path"
    preferred = answer.best.graph_score > answer.choices[question.answer].graph_score
    return "wrong_path" if preferred else "text"


def _results(marks: Mapping[str, Sequence[bool]]) -> Results:
    model = marks["model"]
    controls = {name: compare(model, row) for name, row in marks.items() if name != "model"}
    return Results(**vars(accuracy_of(model)), questions=len(model), controls=controls)


def _reliability(confidences: Sequence[float], correct: Sequence[bool]) -> list[Bin]:
    sure, right = np.array(confidences), np.array(correct)
    bins = np.minimum(sure * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    members = (bins == number for number in np.unique(bins))
    return [Bin(int(m.sum()), float(sure[m].mean()), float(right[m].mean())) for m in members]
