"""The file that the CommonsenseQA and OpenBookQA leaderboards take."""

import csv
import io
import re
from collections.abc import Iterable

from kgstore.sheets import FORMULA


def leaderboard_csv(predictions: Iterable[tuple[str, str | None]]) -> str:
    """A line `id,label` for each question, with no header. A withheld label is left empty."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [re.sub(f"^(?={FORMULA})", "'", cell or "") for cell in row] for row in predictions
    )
    return text.getvalue()
