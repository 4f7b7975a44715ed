"""Starting vectors for names, from a text file in the layout of GloVe or Numberbatch."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from kgstore.errors import InputError
from kgstore.facts import fold
from kgstore.files import text_lines

Vectors = NDArray[np.float32]


def name_vectors(path: Path, names: Sequence[str], width: int) -> Vectors:
    """[names, width]: a folded name's own vector, else the mean of its words', else zeros.

    Wider vectors are projected on their principal axes, and narrower ones are padded.
    """
    known = _read(path, {*names, *(word for name in names for word in name.split())})
    if not known:
        raise InputError.at(path, None, "none of its words is in the loaded graph. Is it English?")
    table = np.stack(list(known.values()))
    if table.shape[1] > width:
        table = table @ np.linalg.eigh(table.T @ table).eigenvectors[:, -width:]
    rows = dict(zip(known, table, strict=True))
    vectors = np.zeros((len(names), width), np.float32)
    for vector, name in zip(vectors, names, strict=True):
        if parts := [rows[w] for w in ([name] if name in rows else name.split()) if w in rows]:
            vector[: table.shape[1]] = sum(parts) / len(parts)
    return vectors


def _read(path: Path, wanted: Collection[str]) -> dict[str, Vectors]:
    """The wanted terms' vectors. Of two spellings of one term, the first counts."""
    found: dict[str, Vectors] = {}
    width = 0
    for number, line in enumerate(text_lines(path), 1):
        if not (line := line.rstrip()):
            continue
        if not width:
            fields = line.split(" ")
            is_header = len(fields) == 2 and all(field.isdecimal() for field in fields)
            width = int(fields[1]) if is_header else len(fields) - 1
            if is_header:
                continue
        term, *values = line.rsplit(" ", width)  # A few of GloVe's terms hold spaces.
        term = fold(term.removeprefix("/c/en/"))
        is_new = term in wanted and term not in found
        try:
            vector = np.array(values if is_new else [], np.float32)
            if not 0 < len(values) == width or not np.isfinite(vector).all():
                raise ValueError(line)
        except ValueError:
            cause = f"expected a word and {width or 'its'} numbers, with spaces between them."
            raise InputError.at(path, number, cause) from None
        if is_new:
            found[term] = vector
    return found
