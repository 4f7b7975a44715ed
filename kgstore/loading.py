"""A loading job: read a source whole, then commit it in one step."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from kgstore.download import PIPED, is_address, local_file, shown
from kgstore.errors import InputError, StoreError
from kgstore.facts import Kind
from kgstore.files import plain_name
from kgstore.manifest import Source
from kgstore.store import GraphStore
from kgstore.tables import KIND, digest_of, tidy_facts

MAX_SOURCE_NAME = 200

# A reader streams one file's facts, and counts the rows that it leaves out, by reason.
Reader = Callable[[Any, Counter[str]], Iterable[pl.DataFrame]]


@dataclass(frozen=True)
class LoadJob:
    name: str
    kind: Kind  # unless the files state their own
    origins: Sequence[str]  # paths or addresses
    read: Reader
    named: bool = True  # else `name` is only a default, which never displaces other files
    # What `read` is given for an origin. A database has no local file.
    fetch: Callable[[str], AbstractContextManager[Any]] = local_file


@dataclass(frozen=True)
class LoadReport:
    source: Source
    destination: str
    dropped: dict[str, int]
    replaced: bool


def load(store: GraphStore, job: LoadJob) -> LoadReport:
    """Load files or addresses as one source, in place of any earlier source of that name."""
    dropped: Counter[str] = Counter()
    with store.writing():
        replaced = check_name(store, job.name, tuple(map(shown, job.origins)), job.named)
        source, facts = read_source(job, dropped)
        store.commit({source: facts})
    return LoadReport(source, store.location, dict(dropped.most_common()), replaced)


def read_source(job: LoadJob, dropped: Counter[str]) -> tuple[Source, pl.DataFrame]:
    """What a job would load. It writes nothing."""
    kinds: set[str] = set()

    def batches() -> Iterator[pl.DataFrame]:
        for origin in job.origins:
            with job.fetch(origin) as fetched:
                for batch in job.read(fetched, dropped):
                    stated = batch[KIND].unique() if KIND in batch else [None]
                    kinds.update(kind or job.kind for kind in stated)
                    yield batch.drop(KIND, strict=False)

    try:
        facts = tidy_facts(batches(), dropped)
        kind = _one_kind(kinds or {job.kind})
    except (InputError, StoreError) as error:
        raise type(error)(f"{error} Nothing was loaded.") from error
    source = described(Source(job.name, kind, tuple(map(shown, job.origins))), facts)
    if facts.is_empty():
        reasons = "; ".join(f"{count:,} {reason}" for reason, count in dropped.items())
        cause = f"every row was dropped ({reasons})" if dropped else "it holds no facts"
        raise InputError(f"{', '.join(source.origin)}: {cause}. Check it. Nothing was loaded.")
    return source, facts


def _one_kind(kinds: set[str]) -> Kind:
    """The model trusts each kind differently, so facts never take on another."""
    if not kinds <= set(Kind):
        raise InputError(f"The column {KIND} may hold only: {', '.join(Kind)}. Mend or cut it.")
    if len(kinds) > 1:
        mixed = " and ".join(sorted(kinds))
        raise InputError(f"These are {mixed} facts. Load each kind as a source of its own.")
    return Kind(*kinds)


def check_name(store: GraphStore, name: str, origin: tuple[str, ...], named: bool) -> bool:
    """Whether a load replaces a source. Unless the user `named` it, only its own files may."""
    if not name.strip() or not name.isprintable() or len(name) > MAX_SOURCE_NAME:
        raise InputError(
            f"A source's name needs 1 to {MAX_SOURCE_NAME} printable characters. "
            "Give one with --source."
        )
    if PIPED in origin and not named:
        raise InputError("Standard input has no name. Give the source one with --source.")
    earlier = next((source for source in store.manifest().sources if source.name == name), None)
    if earlier and not named and not set(earlier.origin) <= set(origin):
        raise InputError(
            f"The source {name!r} was loaded from {', '.join(earlier.origin)}. Give --source with "
            f"another name to keep both, or --source {shlex.quote(name)} to replace it. "
            "Nothing was loaded."
        )
    return earlier is not None


def stem_of(origin: str) -> str:
    """The name that a source gets from its file."""
    return plain_name(Path(shown(origin) if is_address(origin) else origin)).stem


def described(source: Source, facts: pl.DataFrame) -> Source:
    """The source with the count and the digest of its tidy facts."""
    return replace(source, facts=len(facts), digest=digest_of(facts))
