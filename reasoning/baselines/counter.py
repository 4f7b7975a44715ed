"""The relation-path counter: a baseline that sees no words, no concepts and no weights.

    score(choice) = Σ_p w_p log(1 + the choice's candidate paths of pattern p)

A path has several patterns: its whole sequence of relations, with their directions, and each of
its steps alone, with the others left open. The softmax over the choices is fitted by L-BFGS. The
problem is convex, so there is no seed.

    counter = train_counter(retriever.stream(train), retriever.stream(dev))
    alone = counter.accuracy(retriever.stream(test))
    scaled = counter.beside(retriever.stream(dev), dev_text_scores)
    with_text = scaled.accuracy(retriever.stream(test), test_text_scores)
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
import orjson
from numpy.typing import NDArray
from scipy.optimize import minimize, minimize_scalar
from scipy.sparse import csr_array

from kgstore.errors import InputError, ModelError
from retrieval.evidence import Evidence
from retrieval.question import Question

Scores = NDArray[np.float64]
Pattern = tuple[str, ...]  # steps such as "→IsA" and "←UsedFor"

FORMAT = 1
ANY = "*"
PENALTIES = (100.0, 30.0, 10.0, 3.0, 1.0)  # on the squared weights; the dev questions pick one
MIN_CHOICES = 3  # A pattern of fewer training choices gets no weight.


@dataclass(frozen=True)
class PathCounter:
    weights: dict[Pattern, float]

    def scores(self, evidence: Evidence) -> Scores:
        """The score of each of the question's distinct choices."""
        totals = (
            sum(self.weights.get(pattern, 0.0) * value for pattern, value in row.items())
            for row in _features(evidence)
        )
        return np.fromiter(totals, np.float64)

    def is_right(self, evidence: Evidence, text_scores: Scores | float = 0.0) -> bool:
        return int(np.argmax(self.scores(evidence) + text_scores)) == _key(evidence.question)

    def accuracy(
        self, evidence: Iterable[Evidence], text_scores: Sequence[Scores] | None = None
    ) -> float:
        """The share of right answers, alone or added to each question's text scores."""
        if text_scores is None:
            return fmean(map(self.is_right, evidence))
        return fmean(self.is_right(*pair) for pair in zip(evidence, text_scores, strict=True))

    def beside(self, dev: Iterable[Evidence], text_scores: Sequence[Scores]) -> "PathCounter":
        """This counter, scaled to be added to a text model's scores of the distinct choices."""
        table = _Table.of(dev, list(self.weights))
        own = table.features @ np.array(list(self.weights.values()))
        text = np.concatenate(text_scores)
        scale = minimize_scalar(lambda scale: table.loss(text + scale * own)[0], bounds=(0, 4)).x
        return PathCounter({pattern: float(scale * w) for pattern, w in self.weights.items()})

    def to_json(self) -> str:
        """The weights, largest first, so that the file shows what was learned."""
        weights = sorted(self.weights.items(), key=lambda item: -abs(item[1]))
        rows = b",\n".join(orjson.dumps(row) for row in weights).decode()
        return f'{{"format": {FORMAT}, "path_counter": [\n{rows}\n]}}\n'

    @classmethod
    def read(cls, path: Path) -> "PathCounter":
        try:
            record = orjson.loads(path.read_bytes())
            if record["format"] > FORMAT:
                raise ModelError(f"{path} is from a newer whypath. Upgrade, or train it again.")
            return cls({tuple(steps): float(weight) for steps, weight in record["path_counter"]})
        except (ValueError, KeyError, TypeError, IsADirectoryError) as error:
            remedy = "Give the file that `whypath counter train` wrote."
            raise ModelError(f"{path} is not a path counter, or is damaged. {remedy}") from error


def train_counter(train: Iterable[Evidence], dev: Iterable[Evidence]) -> PathCounter:
    """Fit a counter to labelled questions, with the penalty that makes `dev` most likely."""
    table = _Table.of(train)
    if not table.patterns:
        raise InputError(
            "Too few training questions have a path to count. Load the knowledge that they are "
            "about, or give more questions."
        )
    held_out = _Table.of(dev, table.patterns)

    def objective(weights: Scores, penalty: float) -> tuple[float, Scores]:
        loss, slopes = table.loss(table.features @ weights)
        size = float(weights @ weights)
        return loss + penalty * size / 2, slopes @ table.features + penalty * weights

    fits = [np.zeros(len(table.patterns))]
    for penalty in PENALTIES:
        fits.append(minimize(objective, fits[-1], (penalty,), "L-BFGS-B", jac=True, tol=1e-7).x)
    best = min(fits[1:], key=lambda weights: held_out.loss(held_out.features @ weights)[0])
    return PathCounter(dict(zip(table.patterns, best.tolist(), strict=True)))


@dataclass(frozen=True)
class _Table:
    """Labelled questions, with a row for each distinct choice."""

    patterns: list[Pattern]
    features: csr_array  # [choices, patterns]
    starts: NDArray[np.int64]  # [questions + 1]
    right: NDArray[np.int64]  # [questions]: the row of the right choice

    @classmethod
    def of(cls, evidence: Iterable[Evidence], patterns: list[Pattern] | None = None) -> "_Table":
        """With these patterns, or else with those that are common enough."""
        numbers = {pattern: number for number, pattern in enumerate(patterns or ())}
        columns: list[int] = []
        values: list[float] = []
        bounds, starts, right = [0], [0], []
        for item in evidence:
            right.append(starts[-1] + _key(item.question))
            for row in _features(item):
                columns += [numbers.setdefault(pattern, len(numbers)) for pattern in row]
                values += row.values()
                bounds.append(len(columns))
            starts.append(len(bounds) - 1)
        if patterns is None:
            common = np.bincount(columns, minlength=len(numbers)) >= MIN_CHOICES
            patterns = sorted(pattern for pattern, number in numbers.items() if common[number])
        features = csr_array((values, columns, bounds), (starts[-1], len(numbers)), np.float64)
        kept = features[:, [numbers[pattern] for pattern in patterns]]
        return cls(patterns, kept, np.array(starts), np.array(right))

    def loss(self, scores: Scores) -> tuple[float, Scores]:
        """The summed cross-entropy, and its gradient for the scores."""
        totals = np.logaddexp.reduceat(scores, self.starts[:-1])
        slopes = np.exp(scores - np.repeat(totals, np.diff(self.starts)))
        slopes[self.right] -= 1
        return float((totals - scores[self.right]).sum()), slopes


def _features(evidence: Evidence) -> list[dict[Pattern, float]]:
    """For each distinct choice, its patterns' damped counts."""
    subgraph = evidence.subgraph
    names = [arrow + fact.relation for fact in subgraph.facts for arrow in "←→"]
    steps = (2 * subgraph.path_facts + subgraph.forward).tolist()
    counts: list[Counter[Pattern]] = [Counter() for _ in evidence.choice_groundings]
    for choice, row in zip(evidence.path_choices.tolist(), steps, strict=True):
        whole = tuple([names[step] for step in row if step >= 0])
        blank = (ANY,) * len(whole)
        parts = [(*blank[:n], step, *blank[n + 1 :]) for n, step in enumerate(whole)]
        counts[choice].update(dict.fromkeys([whole, *parts]).keys())
    return [
        dict(zip(count, np.log1p(list(count.values())).tolist(), strict=True)) for count in counts
    ]


def _key(question: Question) -> int:
    if question.answer is None:
        raise InputError(f"Question {question.id} has no answer, so it cannot be scored.")
    return question.slots[question.answer]
