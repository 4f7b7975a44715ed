"""The manifest: which sources are loaded. Swapping it is what commits a load."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import asdict, dataclass, field

from kgstore.errors import InputError, StoreError
from kgstore.facts import Kind

FORMAT = 1


@dataclass(frozen=True)
class Source:
    name: str
    kind: Kind
    origin: tuple[str, ...] = ()  # the files or addresses that it was read from
    facts: int = 0
    digest: str = ""  # of its facts, so that equal content has an equal version
    sentences: int = 0
    sentence_digest: str = ""  # names them in the sentence store, so one manifest covers both


@dataclass(frozen=True)
class Selection:
    """Which sources to read: those in `only` (all, if it is empty), less those in `excluded`."""

    only: Collection[str] = ()
    excluded: Collection[str] = ()


@dataclass(frozen=True)
class Manifest:
    sources: tuple[Source, ...] = ()  # sorted by name
    concepts: int = 0
    # Tells a reader of changes that have been undone again, and that took files with them.
    commits: int = field(default=0, compare=False)

    def select(self, selection: Selection) -> tuple[Source, ...]:
        for name in (*selection.only, *selection.excluded):
            self.source(name)
        return tuple(
            source
            for source in self.sources
            if source.name not in selection.excluded
            and (not selection.only or source.name in selection.only)
        )

    def select_some(self, selection: Selection) -> tuple[Source, ...]:
        """The same, for a reader that needs at least one."""
        if sources := self.select(selection):
            return sources
        raise InputError("No source is left to read. Exclude fewer, or load one.")

    def source(self, name: str) -> Source:
        for source in self.sources:
            if source.name == name:
                return source
        loaded = ", ".join(source.name for source in self.sources) or "none"
        raise InputError(f"No source is called {name!r}. The loaded sources are: {loaded}.")

    def changed(self, put: Collection[Source], removed: Collection[str]) -> tuple[Source, ...]:
        """The sources once those in `put` are added or replaced, and those in `removed` gone."""
        by_name = {source.name: source for source in (*self.sources, *put)}
        return tuple(by_name[name] for name in sorted(by_name) if name not in removed)

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=1)

    @classmethod
    def from_json(cls, text: str | bytes, where: str) -> "Manifest":
        try:
            record = json.loads(text)
            if record["format"] > FORMAT:
                raise StoreError(
                    f"{where} has format {record['format']}, and this whypath reads up to "
                    f"{FORMAT}. Upgrade whypath."
                )
            sources = (
                Source(**source | {"kind": Kind(source["kind"]), "origin": tuple(source["origin"])})
                for source in record["sources"]
            )
            return cls(tuple(sources), record["concepts"], int(record.get("commits", 0)))
        except (ValueError, KeyError, TypeError) as error:
            raise StoreError(
                f"{where} is damaged ({error}). Restore it from a backup, or load your sources "
                "again into a new place."
            ) from error


def version_of(sources: Collection[Source]) -> str:
    """A short hash that changes whenever the knowledge in `sources` does."""
    content = json.dumps([(s.name, s.kind, s.digest, s.sentence_digest) for s in sources])
    return hashlib.sha256(content.encode()).hexdigest()[:16]
