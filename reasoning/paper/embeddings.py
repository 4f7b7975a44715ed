"""The TransE tables, and finding a concept's or a relation's row in them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from kgstore.facts import fold

WIDTH = 100
SPARE_ROWS = 1024

Codes = NDArray[np.int64]


def concept_codes(keys: Iterable[str]) -> Codes:
    """63-bit hashes. They stand for the keys, so that a model needs no list of names."""
    return np.fromiter((xxh3_64_intdigest(key.encode()) >> 1 for key in keys), np.int64)


def relation_codes(relations: Iterable[str]) -> Codes:
    return concept_codes(map(fold, relations))


@dataclass(frozen=True)
class Table:
    """What TransE did not see, such as a concept from Wikipedia alone, gets a random spare row."""

    codes: Codes  # sorted
    vectors: NDArray[np.float16]  # [codes + SPARE_ROWS, WIDTH], with a mean square of about 1

    @classmethod
    def of(cls, codes: Codes, vectors: NDArray[np.float32], rng: np.random.Generator) -> "Table":
        order = codes.argsort()
        scale = np.sqrt(np.square(vectors).mean()) if len(codes) else 1
        rows = np.concatenate([vectors[order] / scale, rng.normal(size=(SPARE_ROWS, WIDTH))])
        return cls(codes[order], rows.astype(np.float16))

    def rows(self, codes: Codes) -> NDArray[np.int64]:
        first, past = self.codes.searchsorted(codes), self.codes.searchsorted(codes, "right")
        return np.where(past > first, first, len(self.codes) + codes % SPARE_ROWS)


@dataclass(frozen=True)
class Embeddings:
    concepts: Table
    relations: Table

    def arrays(self) -> dict[str, NDArray[np.generic]]:
        return {
            f"{name}-{part}": array
            for name, table in vars(self).items()
            for part, array in vars(table).items()
        }

    @classmethod
    def of(cls, arrays: dict[str, NDArray[np.generic]]) -> "Embeddings":
        concepts, relations = (
            Table(np.array(arrays[f"{n}-codes"], np.int64), np.array(arrays[f"{n}-vectors"], "f2"))
            for n in ("concepts", "relations")
        )
        return cls(concepts, relations)

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save(self.arrays())

    @classmethod
    def from_bytes(cls, content: bytes) -> "Embeddings":
        return cls.of(safetensors.numpy.load(content))
