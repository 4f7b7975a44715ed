"""The embedded sentence store: Parquet files, and a tantivy index derived from them.

sentences/OWNER-DIGEST/N.parquet    one text's sentences, never changed once written
cache/sentences/DIGEST/index-N/     their index, which is safe to delete
"""

import json
import re
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import orjson
import polars as pl
import tantivy
from filelock import FileLock
from tantivy import Occur, Query

from kgstore.atomic_write import replacing
from kgstore.cache import CHECKSUMS, checksum_of
from kgstore.errors import StoreError
from kgstore.manifest import Source
from kgstore.progress import log
from retrieval.sentences.digests import SentenceDigest
from retrieval.sentences.store import Match, Sentence, absent
from retrieval.sentences.terms import indexed_terms

INDEX = "index-2"  # Raise it when the schema or the terms change, so that indexes are rebuilt.
K1 = 1.2
COLUMNS = {"sentence": pl.String, "title": pl.String, "url": pl.String}
SCHEMA = (
    tantivy.SchemaBuilder()
    .add_integer_field("number", stored=True, indexed=True, fast=True)
    .add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    .add_bytes_field("sentence", stored=True)
    .build()
)
_OWN = re.compile("draft|[0-9a-f]{32}")  # The home may also hold the user's own folders.


class TantivyStore:
    """A `SentenceStore` in a local folder. `owner` tells apart graph stores that share one."""

    def __init__(self, home: Path, owner: str) -> None:
        self.location = str(home)
        self._home, self._owner = home, owner

    def open(self, source: Source) -> "TantivyIndex":
        folder = derived_folder(self._home, source.sentence_digest) / INDEX
        with suppress(OSError, ValueError):
            return TantivyIndex(folder)
        parts = next(self._home.glob(f"sentences/*-{source.sentence_digest}"), None)
        if parts is None:
            raise absent(source, self.location)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            with suppress(OSError, ValueError):  # Another reader may just have built it.
                return TantivyIndex(folder)
            log.info("Indexing the sentences of %r again.", source.name)
            with _writing(self._home), _Indexer(folder) as indexer:
                for sentences in _read_parts(parts, source):
                    indexer.add(sentences)
                indexer.finish()
        return TantivyIndex(folder)

    @contextmanager
    def drafting(self) -> Iterator["_Draft"]:
        folder = self._home / "sentences" / f"{self._owner}-draft"
        shutil.rmtree(folder, ignore_errors=True)
        with _writing(self._home):
            indexer = _Indexer(folder / INDEX)
        with indexer:
            yield _Draft(self._home, folder, indexer)

    def sweep(self, keep: Collection[str]) -> None:
        for folder in self._home.glob(f"sentences/{self._owner}-*"):
            name = folder.name.removeprefix(f"{self._owner}-")
            if _OWN.fullmatch(name) and name not in keep:
                shutil.rmtree(folder)
        for folder in derived_folder(self._home, "").glob("*"):
            name = folder.name
            held = name in keep or any(self._home.glob(f"sentences/*-{name}"))
            if _OWN.fullmatch(name) and not held:
                shutil.rmtree(folder)


def derived_folder(home: Path, digest: str) -> Path:
    """Where everything derived from a text is kept, until the text is unloaded."""
    return home / "cache" / "sentences" / digest


class TantivyIndex:
    def __init__(self, folder: Path) -> None:
        # tantivy trusts its files, and a flipped bit would be a panic or a wrong answer.
        if json.loads((folder / CHECKSUMS).read_bytes()) != _checksums(folder):
            raise ValueError(f"{folder} has changed")
        index = tantivy.Index.open(str(folder))
        index.config_reader("manual")
        self._searcher = index.searcher()

    def matches(self, queries: Sequence[Sequence[str]], depth: int) -> list[list[Match]]:
        return [self._matches(terms, depth) for terms in queries]

    def sentences(self, numbers: Sequence[int]) -> list[Sentence]:
        if not numbers:
            return []
        query = Query.term_set_query(SCHEMA, "number", numbers)
        found = {}
        for _, address in self._searcher.search(query, len(numbers), count=False).hits:
            stored = self._searcher.doc(address)
            found[stored["number"][0]] = Sentence(*orjson.loads(stored["sentence"][0]))
        return [found[number] for number in numbers]

    def _matches(self, terms: Sequence[str], depth: int) -> list[Match]:
        query = Query.boolean_query(
            [(Occur.Should, Query.term_query(SCHEMA, "terms", term, "freq")) for term in terms]
        )
        hits = self._searcher.search(query, depth, count=False).hits
        numbers = self._searcher.fast_field_values("number", [address for _, address in hits])
        return [
            Match(int(number or 0), score / (K1 + 1))
            for number, (score, _) in zip(numbers, hits, strict=True)
        ]


class _Indexer:
    def __init__(self, folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        index = tantivy.Index(SCHEMA, str(folder))
        self.folder, self.count = folder, 0
        self._writer = index.writer(heap_size=32_000_000, num_threads=1)

    def __enter__(self) -> "_Indexer":
        return self

    def __exit__(self, *_: object) -> None:
        del self._writer  # Its threads stop, so that nothing writes behind a sweep.

    def add(self, sentences: Sequence[Sentence]) -> None:
        for number, sentence in enumerate(sentences, self.count):
            document = tantivy.Document()
            document.add_integer("number", number)
            document.add_text("terms", indexed_terms(sentence.text))
            document.add_bytes("sentence", orjson.dumps(tuple(sentence)))
            self._writer.add_document(document)
        # Segments of one size merge evenly, and the writer's memory starts afresh with each.
        self._writer.commit()
        self.count += len(sentences)

    def finish(self) -> None:
        self._writer.wait_merging_threads()
        checksums = json.dumps(_checksums(self.folder))
        with replacing(self.folder / CHECKSUMS) as scratch:
            scratch.write_text(checksums)


class _Draft:
    def __init__(self, home: Path, folder: Path, indexer: _Indexer) -> None:
        self._home, self._folder, self._indexer = home, folder, indexer

    def add(self, sentences: Sequence[Sentence]) -> None:
        part = self._folder / f"{self._indexer.count:012}.parquet"
        with _writing(self._home):
            with replacing(part) as scratch, scratch.open("wb") as file:
                pl.DataFrame(sentences, COLUMNS, orient="row").write_parquet(file)
            self._indexer.add(sentences)

    def publish(self, digest: str) -> None:
        index = derived_folder(self._home, digest) / INDEX
        parts = self._folder.with_name(self._folder.name.replace("draft", digest))
        with _writing(self._home):
            self._indexer.finish()
            # The same text may be in use, so its files are replaced one by one and never missing.
            parts.mkdir(exist_ok=True)
            for part in self._folder.glob("*.parquet"):
                part.replace(parts / part.name)
            index.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(index.with_suffix(".lock")):
                shutil.rmtree(index, ignore_errors=True)
                shutil.move(self._indexer.folder, index)


def _read_parts(folder: Path, source: Source) -> Iterator[list[Sentence]]:
    digest = SentenceDigest()
    with suppress(OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        for part in sorted(folder.glob("*.parquet")):
            sentences = list(map(Sentence._make, pl.read_parquet(part.read_bytes()).iter_rows()))
            digest.add(sentences)
            yield sentences
    if digest.value != source.sentence_digest:
        raise StoreError(
            f"{folder} is damaged. Restore it from a backup, or load {source.name!r} again."
        )


def _checksums(folder: Path) -> dict[str, str]:
    files = (file for file in folder.iterdir() if file.name[0] != "." and file.name != CHECKSUMS)
    return {file.name: checksum_of(file) for file in files}


@contextmanager
def _writing(home: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, pl.exceptions.ComputeError) as error:  # tantivy's are ValueErrors
        raise StoreError(
            f"Could not write to {home}: {error}. Free some space, or choose another --home. "
            "The knowledge there is as it was."
        ) from error
