"""An evaluation as one page, from which each question's explanation opens."""

import base64
import gzip
from typing import NamedTuple

from cli.evaluation_view import CAUSES, EXPLANATIONS, rows_of
from kgstore.progress import progress
from reasoning.answer import Answer
from reasoning.evaluation import Cause, Evaluation
from reasoning.views.explanation import explanation
from reasoning.views.rendering import Templates


class Row(NamedTuple):
    answer: Answer
    cause: Cause | None  # None if the answer is right
    packed: str  # the explanation, gzipped and in Base64, for the browser to unpack when it opens


def evaluation_page(evaluation: Evaluation, name: str) -> str:
    """The evaluation must have kept its answers. `name` says which questions they were."""
    rows = []
    with progress("explanations", len(evaluation.answers), "question") as bar:
        for answer, cause in evaluation.answers:
            packed = gzip.compress(explanation(answer, listed=0).encode(), mtime=0)
            rows.append(Row(answer, cause, base64.b64encode(packed).decode()))
            bar.update()
    templates = Templates("cli.web")
    body = templates.render(
        "evaluation.html",
        name=name,
        evaluation=evaluation,
        rows_of=rows_of,
        causes=CAUSES,
        chance=sum(1 / len(row.answer.choices) for row in rows) / len(rows),
        measures=[(words, evaluation.explanations[key]) for key, words in EXPLANATIONS.items()],
        rows=rows,
    )
    return templates.page(f"Evaluation of {name}", body, extra="evaluation")
