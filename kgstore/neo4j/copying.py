"""Copying a graph that has labels and properties of its own. Its database is only ever read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import polars as pl

from kgstore.errors import InputError
from kgstore.facts import Kind, fold
from kgstore.loading import LoadJob, read_source
from kgstore.neo4j import queries
from kgstore.neo4j.connection import Connection
from kgstore.progress import log, progress
from kgstore.readers.cells import MAX_NAME, batches, checked

NAME_PROPERTIES = ("name", "title", "label")
LABEL_RELATION = "IsA"
FIELDS = ("head", "relation", "tail", "weight", "head_id", "tail_id")


@dataclass(frozen=True)
class GraphCopier:
    """A `Reader` of one database. A property is given as `property`, or as `Label.property`."""

    connection: Connection
    name_properties: Sequence[str] = ()  # the first that a node has is its name
    fact_properties: Sequence[str] = ()  # each becomes a fact: node, property, value
    weight_property: str | None = None
    label_facts: bool = False
    by_name: bool = False  # else every node is a concept of its own

    def job(self, name: str, named: bool) -> LoadJob:
        return LoadJob(name, Kind.USER, [self.connection.location], self, named, fetch=nullcontext)

    def __call__(self, location: str, dropped: Counter[str]) -> Iterator[pl.DataFrame]:
        for cells in batches(enumerate(self._facts(dropped), 1), FIELDS):
            yield checked(location, cells, dropped)

    def _facts(self, dropped: Counter[str]) -> Iterator[Sequence[str | None]]:
        names: dict[str, str] = {}
        with self.connection.looking() as transaction, progress("Copying", None, "row") as bar:
            naming = [*self.name_properties, *NAME_PROPERTIES]
            wanted = sorted(
                {p for given in (*naming, *self.fact_properties) for p in _readings(given)}
            )
            seen: set[str] = set()
            nameless: Counter[str] = Counter()
            for node, labels, values, keys in transaction.run(
                queries.COPY_NODES, properties=wanted
            ):
                bar.update()
                seen.update(keys, (f"{label}.{key}" for label in labels for key in keys))
                own = dict(zip(wanted, values, strict=True))
                found = (text for p in naming for text in _texts(_held(p, labels, own)[1]))
                if (name := next(filter(_is_name, found), None)) is None:
                    nameless[":".join(labels) or "unlabelled"] += 1
                    continue
                names[node] = name
                about = [_held(given, labels, own) for given in self.fact_properties]
                for relation, value in [*about, (LABEL_RELATION, labels * self.label_facts)]:
                    for text in _texts(value):
                        if _is_name(text):
                            yield name, relation, text, None, self._id(node), None
                        else:
                            dropped["a value that is blank, or too long for a name"] += 1
            self._check(seen, nameless)
            rows = transaction.run(
                queries.COPY_RELATIONSHIPS, weight=self.weight_property or "weight"
            )
            weighed = False
            for head, relation, tail, weight in rows:
                bar.update()
                weighed |= weight is not None
                if head in names and tail in names:
                    number = self._weight(weight)
                    yield names[head], relation, names[tail], number, self._id(head), self._id(tail)
                else:
                    dropped["a relationship of a node with no name"] += 1
            if self.weight_property and not weighed:
                raise InputError(
                    f"No relationship has the property {self.weight_property!r}. Check its case."
                )

    def _weight(self, value: Any) -> str | None:
        """A property that was not asked for by name counts only where it is a number."""
        if type(value) in (int, float):
            return repr(float(value))
        return str(value) if self.weight_property and value is not None else None

    def _id(self, node: str) -> str | None:
        return None if self.by_name else node

    def _check(self, seen: set[str], nameless: Counter[str]) -> None:
        known = ", ".join(sorted(name for name in seen if "." in name)[:40] or sorted(seen)[:40])
        for given in (*self.name_properties, *self.fact_properties):
            if given not in seen:
                raise InputError(f"No node has the property {given!r}. Choose from: {known}.")
        if nameless:
            counts = ", ".join(f"{count:,} {label}" for label, count in nameless.most_common(10))
            log.info("Nodes with no name: %s. Give --name-property, from: %s.", counts, known)


def preview(job: LoadJob) -> tuple[list[tuple[str, int, str, str]], dict[str, int]]:
    """Each relation with its count and one example's ends, and the counts of what is dropped."""
    dropped: Counter[str] = Counter()
    _, facts = read_source(job, dropped)
    relations = facts.group_by("relation").agg(pl.len(), pl.col("head", "tail").first())
    return relations.sort("len", "relation", descending=[True, False]).rows(), dict(dropped)


def _readings(given: str) -> set[str]:
    """A property's own name may hold a dot too."""
    return {given, given.partition(".")[2] or given}


def _held(given: str, labels: Sequence[str], values: dict[str, Any]) -> tuple[str, Any]:
    """The property that `given` means on one node, and its value there."""
    label, _, name = given.partition(".")
    meant = name if name and label in labels else given
    return meant, values[meant]


def _texts(value: Any) -> list[str]:
    values = [] if value is None else value if isinstance(value, list) else [value]
    return [str(part).lower() if isinstance(part, bool) else str(part) for part in values]


def _is_name(text: str) -> bool:
    return bool(fold(text)) and len(text.encode()) <= MAX_NAME and "\0" not in text
