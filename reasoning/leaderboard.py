"""The file that the CommonsenseQA and OpenBookQA leaderboards take."""

import csv
import io
from collections.abc import Iterable

from kgstore.sheets import inert


def leaderboard_csv(predictions: Iterable[tuple[str, str | None]]) -> str:
    """A line `id,label` for each question, with no header. A withheld label is left empty."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [inert(cell or "") for cell in row] for row in predictions
    )
    return text.getvalue()
