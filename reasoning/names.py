"""Vectors for concepts, relations and words, from their names alone."""

import re
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import orjson
import torch
import torch.nn.functional as F
import xxhash
from torch import Tensor

from kgstore.cache import cached
from reasoning.devices import upload
from reasoning.encoder import Encoder
from reasoning.packing import Tokens, pack
from retrieval.retriever import chunked

CAPACITY = 200_000  # names, besides the prepared ones; 300 MB at MiniLM's width
NAMES_PER_CALL = 512
WORTH_THREADS = 64  # names. For fewer, the tokenizer's threads only get in the way of torch's.


class NameEmbedder:
    """A frozen sentence encoder that embeds each name once. The empty name is the zero vector."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        encoder.tokenizer.enable_truncation(encoder.max_tokens)
        self.width, self.device = encoder.width, encoder.device
        self._rows = {"": 0}
        self._prepared = {""}
        self._vectors = torch.zeros(1, self.width, device=self.device)
        self._lock = threading.Lock()

    def __call__(self, names: Sequence[str]) -> Tensor:
        """Unit vectors, as [names, width]."""
        with self._lock:
            if len(self._rows) > len(self._prepared) + CAPACITY:
                kept = list(self._prepared)
                self._vectors[: len(kept)] = self._known(kept)
                self._rows = {name: row for row, name in enumerate(kept)}
            new = [name for name in dict.fromkeys(names) if name not in self._rows]
            for chunk in chunked(sorted(new, key=len), NAMES_PER_CALL):
                self._add(chunk, self._encode(chunk))
            return self._known(names)

    def preparations(self, names: Iterable[str], cache: Path | None) -> list[Callable[[], object]]:
        """Short tasks that embed these names for good.

        Their vectors are kept under the folder `cache`, by the encoder's revision, so the tasks
        of a later process only read them.
        """
        distinct = dict.fromkeys(names)
        return [partial(self._prepare, chunk, cache) for chunk in chunked(distinct, NAMES_PER_CALL)]

    def _prepare(self, names: list[str], cache: Path | None) -> None:
        def build() -> dict[str, Any]:
            return {"vectors": self._encode(names).cpu().numpy()}

        with self._lock:
            if cache is None:
                parts = build()
            else:
                digest = xxhash.xxh3_128_hexdigest(orjson.dumps(names))
                parts = cached(cache / f"names-{self._encoder.revision}" / digest, build)
            new = [number for number, name in enumerate(names) if name not in self._rows]
            vectors = upload(torch.from_numpy(parts["vectors"][new]), self.device)
            self._add([names[number] for number in new], vectors)
            self._prepared.update(names)

    @torch.inference_mode()
    def _encode(self, names: list[str]) -> Tensor:
        tokenizer, many = self._encoder.tokenizer, len(names) >= WORTH_THREADS
        encoded = tokenizer.encode_batch_fast(names) if many else map(tokenizer.encode, names)
        packed = pack([Tokens(encoding.ids) for encoding in encoded], self.device)
        return F.normalize(packed.means(self._encoder(packed)))

    def _add(self, names: list[str], vectors: Tensor) -> None:
        start, stop = len(self._rows), len(self._rows) + len(names)
        if stop > len(self._vectors):  # Rows that are not yet written take no memory.
            larger = self._vectors.new_empty(2 * stop, self.width)
            larger[:start] = self._vectors[:start]
            self._vectors = larger
        self._vectors[start:stop] = vectors
        self._rows.update(zip(names, range(start, stop), strict=True))

    def _known(self, names: Sequence[str]) -> Tensor:
        wanted = torch.tensor([self._rows[name] for name in names], dtype=torch.long)
        return self._vectors.index_select(0, upload(wanted, self.device))


@lru_cache(maxsize=1 << 14)
def relation_phrase(relation: str) -> str:
    """A relation in words: `suppliedBy`, `SUPPLIED_BY` and `ex:supplied-by` are "supplied by"."""
    local = re.split(r"[#/]|(?<=\w):(?=\w)", relation.rstrip("/"))[-1]
    if "/" in relation and not re.match(r"\w+://|/", relation):  # "reads/writes" is no address.
        local = relation
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[_./-]", " ", local)
    return " ".join(spaced.lower().split()) or relation
