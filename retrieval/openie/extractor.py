"""Sentences to statements, with a cache on disk. A sentence is parsed once, whoever asks first."""

import hashlib
import sqlite3
import threading
import zlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import orjson

from kgstore.manifest import Source
from kgstore.progress import log
from retrieval.openie.arguments import Argument
from retrieval.openie.parsers import open_parser, parser_version
from retrieval.openie.statements import Statement, statements_of
from retrieval.sentences.store import Sentence, SentenceIndex

_SETUP = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS records (number INTEGER PRIMARY KEY, record BLOB, checksum INTEGER);
"""
_PARSING = threading.Lock()  # Neither parser promises to be safe between threads.


def analyse(parser: str, sentences: Sequence[str]) -> list[bytes]:
    """For each sentence, a record of its statements and of its counts by stage."""
    records = []
    with _PARSING:
        for tree in open_parser(parser).parse(sentences):
            counts: Counter[str] = Counter()
            records.append(orjson.dumps([statements_of(tree, counts), counts], default=tuple))
    return records


def fingerprint(parser: str) -> str:
    """A hash of all that shapes a record: the parser's version, and the rules' source."""
    made_by = hashlib.sha256(parser_version(parser).encode())
    here = Path(__file__).parent
    for module in (*sorted(here.glob("*.py")), here.parent / "words.py"):
        made_by.update(module.read_bytes())
    return made_by.hexdigest()[:16]


def read_record(record: bytes) -> tuple[list[Statement], dict[str, int]]:
    rows, counts = orjson.loads(record)
    return [
        Statement(_argument(*head), relation, _argument(*tail), confidence)
        for head, relation, tail, confidence in rows
    ], counts


def _argument(text: str, names: list[str], parts: list[str], is_action: bool) -> Argument:
    return Argument(text, tuple(names), tuple(parts), is_action)


class Text:
    """A loaded text, with its index and its cache under `folder`."""

    def __init__(self, source: Source, index: SentenceIndex, folder: Path, parser: str) -> None:
        self.source, self.index, self.parser = source, index, parser
        self.cache = RecordCache(folder, parser)

    def read(self, numbers: Sequence[int]) -> dict[int, tuple[Sentence, list[Statement]]]:
        """Some sentences with their statements. The parser is loaded only if one is new."""
        sentences = dict(zip(numbers, self.index.sentences(numbers), strict=True))
        records = self.cache.get(numbers)
        if missing := [number for number in numbers if number not in records]:
            texts = [sentences[number].text for number in missing]
            fresh = dict(zip(missing, analyse(self.parser, texts), strict=True))
            self.cache.put(fresh)
            records |= fresh
        return {number: (sentences[number], read_record(records[number])[0]) for number in numbers}


class RecordCache:
    """One text's records by sentence number. Losing it, or a full disk, only costs time."""

    def __init__(self, folder: Path, parser: str) -> None:
        self.path = folder / f"statements-{fingerprint(parser)}.sqlite"

    def get(self, numbers: Sequence[int]) -> dict[int, bytes]:
        query = "SELECT * FROM records WHERE number IN (SELECT value FROM json_each(?))"
        rows = self._run(lambda db: db.execute(query, [orjson.dumps(list(numbers)).decode()]))
        return {
            number: record
            for number, record, checksum in rows
            if isinstance(record, bytes) and checksum == zlib.crc32(record)
        }

    def put(self, records: Mapping[int, bytes]) -> None:
        rows = ((number, record, zlib.crc32(record)) for number, record in records.items())
        self._run(
            lambda db: db.executemany("INSERT OR REPLACE INTO records VALUES (?, ?, ?)", rows)
        )

    def _run(self, statement: Callable[[sqlite3.Connection], sqlite3.Cursor]) -> list[Any]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
                database.executescript(_SETUP)
                return statement(database).fetchall()
        except (OSError, sqlite3.OperationalError) as error:
            log.debug("Could not use %s: %s", self.path, error)
        except sqlite3.DatabaseError:  # It is damaged, and starts afresh.
            self.path.unlink(missing_ok=True)
        return []
