"""A frozen encoder's vectors, computed once for each question."""

import threading
from collections.abc import MutableMapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import torch
from cachetools import LRUCache
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor
from xxhash import xxh3_128_hexdigest

from kgstore.atomic_write import replacing
from kgstore.progress import progress
from reasoning.paper.encoders import Encode, TextSide
from retrieval.question import Question
from retrieval.retriever import chunked

QUESTIONS_PER_CALL = 8
QUESTIONS_PER_FILE = 128
RECENT_QUESTIONS = 1024


class ChoiceVectors:
    """Questions to their `s`, each as [distinct choices, width] on the CPU.

    With a `cache` folder, vectors are kept there by the encoder's identity and the question's
    wording, and the encoder is loaded only for what is missing. Else recent ones are remembered.
    """

    def __init__(
        self, side: TextSide, weights: bytes, device: torch.device, cache: Path | None = None
    ) -> None:
        self.side, self.weights, self._device = side, weights, device
        self.identity = _identity(side, weights)
        self._folder = cache / self.identity if cache else None
        self._known: MutableMapping[str, Tensor] = (
            _stored(self._folder) if self._folder else LRUCache(RECENT_QUESTIONS)
        )
        self._lock = threading.Lock()

    @cached_property
    def encode(self) -> Encode:
        return self.side.open(self.weights, self._device)

    def __call__(self, questions: Sequence[Question]) -> list[Tensor]:
        keys = [_digest(question.text, question.distinct_choices) for question in questions]
        with self._lock, torch.no_grad():
            found = {key: self._known[key] for key in keys if key in self._known}
            new = {key: q for key, q in zip(keys, questions, strict=True) if key not in found}
            with progress("encoder vectors", len(new), "question") as bar:
                by_length = sorted(new, key=lambda key: len(new[key].text))
                for part in chunked(by_length, QUESTIONS_PER_FILE):
                    made = dict(zip(part, self._compute([new[key] for key in part]), strict=True))
                    if self._folder:
                        file = self._folder / f"{_digest(part)}.safetensors"
                        with suppress(OSError), replacing(file) as scratch:  # It is only a cache.
                            scratch.write_bytes(save(made))
                    self._known.update(made)
                    found |= made
                    bar.update(len(part))
        return [found[key] for key in keys]

    def _compute(self, questions: Sequence[Question]) -> list[Tensor]:
        return [
            rows.to("cpu", torch.float32, copy=True)
            for batch in chunked(questions, QUESTIONS_PER_CALL)
            for rows in self.encode(batch).split([len(q.distinct_choices) for q in batch])
        ]


def _identity(side: TextSide, weights: bytes) -> str:
    """A folder has no revision, so the sizes and times of its files stand for one."""
    files = [] if side.encoder.revision else sorted(Path(side.encoder.name).iterdir())
    stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    encoder = side.encoder
    return _digest(encoder.name, encoder.revision, stamps, side.tuning, xxh3_128_hexdigest(weights))


def _stored(folder: Path) -> dict[str, Tensor]:
    vectors: dict[str, Tensor] = {}
    for path in sorted(folder.glob("*.safetensors")):
        try:
            vectors |= load_file(path)
        except SafetensorError:  # It is only a cache.
            path.unlink()
    return vectors


def _digest(*parts: object) -> str:
    return xxh3_128_hexdigest(repr(parts).encode())
